//! What each part of OpenQASM means.

use std::f64::consts::{E, PI};

use approx::assert_abs_diff_eq;
use qnn_circuit::{Circuit, Model};
use qnn_qasm::{Options, feature_number, read_circuit, read_observable};

use crate::dense::angles;
use crate::read;

fn operations(circuit: &Circuit) -> Vec<String> {
    circuit
        .instructions()
        .iter()
        .map(|instruction| format!("{:?}", instruction.operation))
        .collect()
}

#[test]
fn constant_expressions() {
    for (version, expression, wanted) in [
        (3, "1 - 2 - 3", -4.0),
        (3, "8 / 4 / 2", 1.0),
        (3, "1 + 2 * 3 % 4", 3.0),
        (3, "-2 ** 2", -4.0),
        (3, "2 ** 3 ** 2", 512.0),
        (3, "2 ** -1 * 3", 1.5),
        (2, "-2 ^ 2 * 3 + +1", -11.0),
        (2, "1/2", 0.5),
        (3, "(1/2) * π + τ - tau", PI / 2.0),
        (3, "log(euler) + ln(ℇ) + exp(1)", 2.0 + E),
        (3, "1e-2 + .5 + 2. + 1_000 + 1E+1", 1012.51),
        (3, "0x1F + 0b11 + 0o17 + \"1_01\"", 54.0),
        (3, "pow(2, 3) + mod(7, 4) + sqrt(4) + floor(-0.5) + ceiling(0.5) + sign(-3)", 12.0),
        (3, "arcsin(1) + arccos(0) + 4 * arctan(1)", 2.0 * PI),
        (3, "(1 << 3 | 5 & 6) + (9 >> 1)", 16.0),
        (3, "int(-2.7) + int[32](n / 2) + float(n) / 2 + bool(n)", 5.5),
        (3, "(n + 1) / 2 + half", 7.0),
        (3, "(1 < 2) + (2 <= 1) + (true || false && false) + !n", 2.0),
    ] {
        let text = format!(
            "OPENQASM {version}.0; const int n = 7; const uint half = n / 2; rx({expression}) $0;"
        );
        assert_abs_diff_eq!(angles(&read(&text), &[], &[])[0], wanted, epsilon = 1e-12);
    }
}

#[test]
fn angles_are_affine_in_the_parameters_and_free_in_the_data() {
    let text = "input float a; input float x0; input angle[32] b; input int x1;
        rx(2 * (a - x0 * b) / 4 - a * sin(x0) + x0 ** 2 + int(x1 / 2) - int(x0 * -9)) $0;";
    let wanted = (0.3 - 0.5 * 0.7) / 2.0 - 0.3 * 0.5f64.sin() + 0.25 + 3.0 + 4.0;
    assert_abs_diff_eq!(angles(&read(text), &[0.3, 0.7], &[0.5, 7.0])[0], wanted, epsilon = 1e-12);
}

#[test]
fn each_program_equals_its_plain_form() {
    for (program, plain) in [
        ("qreg a[2]; qubit[2] b; cx a, b;", "cx $0, $2; cx $1, $3;"),
        ("qubit a; qubit[2] b; cx a, b; cx b, a;", "cx $0, $1; cx $0, $2; cx $1, $0; cx $2, $0;"),
        ("qubit[4] q; h q[-1]; x q[1:2]; y q[{3, 0}];", "h $3; x $1; x $2; y $3; y $0;"),
        ("qubit[3] q; cx q[:-2], q[1:]; h q[:-2:];", "cx $0, $1; cx $1, $2; h $2; h $0;"),
        (
            "const int n = 5; qubit[n] q; for uint i in [0:2:n-2] cx q[i], q[i+1];",
            "cx $0, $1; cx $2, $3; barrier $4;",
        ),
        ("qubit[3] q; for i in [2:-1:1] for int j in [i:1] { h q[i/2]; } x q[2];", "h $0; x $2;"),
        (
            "for float a in {0.5, 1/4} { for int a in {3} rx(a) $0; ry(a) $0; }",
            "rx(3) $0; ry(0.5) $0; rx(3) $0; ry(0.25) $0;",
        ),
        (
            "qubit[3] q; for int i in [0:2] if (i % 2 == 0) h q[i]; else x q[i];",
            "h $0; x $1; h $2;",
        ),
        (
            "gate g(a) q { for int i in [1:2] rx(i * a / 2) q; barrier q; } g(1) $0;",
            "rx(0.5) $0; rx(1) $0;",
        ),
        (
            "const float a = 2; gate g(pi) q { rx(pi * a) q; } gate f(a) q { g(a + 1) q; } f(3) $0;",
            "rx(8) $0;",
        ),
        (
            "gate h q { x q; } gate p(a) q { y q; } h $0; p(1) $0; u1(1) $0;",
            "x $0; y $0; rz(1) $0;",
        ),
        ("gate nothing() {} nothing; gphase(1); gphase(1) $0;; {x() $0,;}", "x $0;"),
        (
            "OPENQASM 2.0; gate inv a { x a; } gate box a { y a; } qreg in[1]; inv in; box in;",
            "x $0; y $0;",
        ),
        (
            "qubit[2] q; bit[2] c; reset q; h q[0]; reset q[1]; barrier; c[0] = measure q[0]; x q[1]; measure q -> c;",
            "h $0; x $1;",
        ),
        ("qubit[2] q; h q; bit[2] c = measure q; barrier q; measure q[0];", "h $0; h $1;"),
        (
            "\u{feff}// a\r\nOPENQASM/* b */3;include 'stdgates.inc';\r\n\trx/*\n*/(// c\r1)\u{a0}$0; // d",
            "rx(1) $0;",
        ),
    ] {
        let (found, wanted) = (read(program), read(plain));
        assert_eq!(
            (found.qubits(), operations(&found)),
            (wanted.qubits(), operations(&wanted)),
            "{program}"
        );
    }
}

#[test]
fn conditions_choose_their_branch() {
    type Test = fn([bool; 3]) -> bool;
    let conditions: [(&str, Test); 8] = [
        ("x[0]", |x| x[0]),
        ("!x[0] && x[1] || x[-1]", |x| !x[0] && x[1] || x[2]),
        ("x[0] == 1 && x[1] != true", |x| x[0] && !x[1]),
        ("x[0] ^ x[1] ^ x[2]", |x| x[0] ^ x[1] ^ x[2]),
        ("x[0] | x[1] & x[2]", |x| x[0] | x[1] & x[2]),
        ("x[0] + x[1] + x[2] >= 2", |x| x.iter().filter(|bit| **bit).count() >= 2),
        ("x == 3 || x == \"100\"", |x| x == [true, true, false] || x == [false, false, true]),
        ("x", |x| x.contains(&true)),
    ];
    for (condition, holds) in conditions {
        let text = format!(
            "input bit[3] x; if ({condition}) rx(1) $0; else if (x[1]) {{ rx(2) $0; }} else rx(4) $0; rx(8) $0;"
        );
        for x in (0..8).map(|row| [0, 1, 2].map(|bit| row >> bit & 1 == 1)) {
            let wanted = 8.0
                + if holds(x) {
                    1.0
                } else if x[1] {
                    2.0
                } else {
                    4.0
                };
            assert_eq!(
                angles(&read(&text), &[], &x.map(f64::from)).iter().sum::<f64>(),
                wanted,
                "{condition} at {x:?}"
            );
        }
    }
}

#[test]
fn a_real_input_can_be_compared_but_is_true_only_as_a_bit() {
    let binds = |condition| {
        let circuit =
            read(&format!("input float x; input float t; if ({condition}) x $0; ry(t) $0;"));
        Model::new(circuit, read_observable("Z0", 1).unwrap()).unwrap().bind(&[[0.7]]).is_ok()
    };
    assert!(binds("x > 0.5"));
    assert!(!binds("x"));
}

#[test]
fn data_is_ordered_by_number_and_parameters_as_declared() {
    let text = "input float x10; input float z; rx(x10) $0; input float _x_2_; input array[float[64], 2] a;
        input float x_3; input float xi; input float X1; rx(_x_2_) $0; rx(x_3) $0; rx(a[1]) $0;";
    let circuit = read(text);
    assert_eq!(circuit.feature_names(), ["_x_2_", "x_3", "x10"]);
    assert_eq!(circuit.parameter_names(), ["z", "a[0]", "a[1]", "xi", "X1"]);
    assert_eq!(
        angles(&circuit, &[0.1, 0.2, 0.3, 0.4, 0.5], &[2.0, 3.0, 10.0]),
        [10.0, 2.0, 3.0, 0.3]
    );
    let other = read_circuit(text, &Options::default().with_data("a")).unwrap();
    assert_eq!(other.feature_names(), ["a[0]", "a[1]"]);
}

#[test]
fn feature_numbers() {
    for (name, family, wanted) in [
        (" X_07 ", "x", Some(7)),
        ("x 7", "x", Some(7)),
        ("_θ_12_", "Θ", Some(12)),
        ("w1[2]", "w1", Some(2)),
        ("_w1_2_", "w1", Some(2)),
        ("w12", "w1", None),
        ("x[2", "x", None),
        ("x+2", "x", None),
        ("x1_2", "x", None),
        ("x99999999999999999999", "x", None),
        ("2", "", None),
    ] {
        assert_eq!(feature_number(name, family), wanted, "{name}");
    }
}

#[test]
fn origins_name_the_outermost_call() {
    let circuit = read(
        "gate inner q { t q; }\r\ngate outer q {\n inner q; h q; }\rfor int i in [0:0] {\n inv @ outer $0;\n}\nx $0;",
    );
    let origins: Vec<_> = circuit
        .instructions()
        .iter()
        .map(|step| (step.origin.name(), step.origin.line()))
        .collect();
    assert_eq!(origins, [("outer", Some(5)), ("outer", Some(5)), ("x", Some(7))]);
}

#[test]
fn train_rotations_takes_each_application_of_a_plain_rotation() {
    for (body, parameters) in [
        ("rx(0.3) q; ry(pi/4) q[0]; rz(-7) q[1];", 4),
        ("rx(0) q; ry(1.5707963268) q; rz(-3*pi) q;", 0),
        ("rx(1.570796) q[0];", 1),
        ("for int i in [0:2] ry(0.3) q[0];", 3),
        ("gate layer(a) p { rx(a) p; rz(pi/2) p; ry(0.2) p; } layer(0.1) q[0]; layer(pi) q[1];", 3),
        ("gate rx(a) p { h p; rz(a) p; h p; } rx(0.3) q[0];", 1),
        ("t q; p(0.3) q; u3(1, 2, 3) q; crx(0.3) q[0], q[1]; rzz(0.3) q[0], q[1];", 0),
        (
            "gate half(a) p, r { h r; cx p, r; rz(a) r; cx p, r; h r; } gate ecr p, r { half(pi/4) p, r; x p; half(-pi/4) p, r; } ecr q[0], q[1];",
            0,
        ),
        ("input float x; input float t; rx(x + 0.3) q; ry(t + 0.3) q;", 1),
    ] {
        let circuit = read_circuit(
            &format!("qubit[2] q; {body}"),
            &Options::default().with_train_rotations(true),
        );
        assert_eq!(circuit.unwrap().parameter_names().len(), parameters, "{body}");
    }
}
