//! Files that are read, but may mean another model to their author.

use qnn_qasm::{Options, read_observable};

/// The number of parameters, and each warning.
fn warnings(text: &str, options: &Options) -> (usize, String) {
    let reading = options.read(text).unwrap();
    let warnings = reading
        .warnings
        .iter()
        .map(|warning| format!("{}: {}", <&str>::from(warning.kind), warning.message));
    (reading.circuit.parameter_names().len(), warnings.collect())
}

fn training() -> Options {
    Options::default().with_train_rotations(true)
}

#[test]
fn trained_multiples_of_a_quarter_of_pi_are_counted_or_kept() {
    let text = "ry(pi*0.25) $0; rx(pi*-1.0) $0; ry(pi*-0.25) $0; rz(0.3) $0;";
    let (parameters, found) = warnings(text, &training());
    assert!(parameters == 3 && found.contains("2 of the 3 trained rotations"), "{found}");
    assert_eq!(warnings(text, &training().with_keep_t_angles(true)), (1, String::new()));
    assert!(training().read("h $0;").unwrap_err().to_string().contains("decompose gates"));
    assert!(warnings("input float t; h $0;", &training()).1.starts_with("no-effect"));
}

#[test]
fn trained_copies_of_a_standard_gate_are_named() {
    let text =
        "gate ryy(t) a { rz(0.3) a; } gate ryy_1402(t) a { rz(0.4) a; } gate zz a { rz(0.5) a; }
        gate layer_1 a { zz a; } ryy(0.3) $0; ryy_1402(0.4) $0; layer_1 $0;";
    let (parameters, found) = warnings(text, &training());
    assert!(parameters == 2 && found.contains("within `ryy_1402` are trained"), "{found}");
}

#[test]
fn data_that_qiskit_renamed_is_doubted() {
    let read = |names: &str| {
        let inputs = String::from_iter(names.split(' ').map(|name| format!("input float {name};")));
        warnings(&(inputs + "h $0;"), &Options::default()).1
    };
    assert!(read("p_0 t_1 x_2 x1").starts_with("renamed-data: `x_2` is read as data column 1"));
    assert_eq!(["x_0 x1", "x_1 x_2", "x1 x2", "x_3", "_x_0_ _x_2_"].map(read), [""; 5]);
}

#[test]
fn cirqs_qubits_are_followed_or_explained() {
    let text = "OPENQASM 2.0;\r\n// Qubits: [q(1), q(0, 2)]\r\nqreg q[2];";
    let mut reading = Options::default().read(text).unwrap();
    let observable = reading.observable("0.500*Z(q(1))*X(q(0, 2))-1.000*Y(q(1))").unwrap();
    assert_eq!(observable, read_observable("0.5 Z0 X1 - Y0", 2).unwrap());
    assert!(reading.observable("Z(q(0))").unwrap_err().to_string().contains("`q(0)`"));
    reading.observable("sum-z").unwrap();
    assert_eq!(reading.warnings, []);
    reading.observable("Z1").unwrap();
    assert!(reading.warnings[0].message.contains("qubit 0 is Cirq's q(1); check"));
}
