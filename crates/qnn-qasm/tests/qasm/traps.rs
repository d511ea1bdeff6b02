//! Tiny inputs on which other tools have gone wrong.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use qnn_circuit::{Class, Model, Network};
use qnn_qasm::read_observable;

use crate::read;

fn model(body: &str, observable: &str) -> Model {
    let circuit = read(&format!("input float t; input bit x;\n{body}"));
    let observable = read_observable(observable, circuit.qubits()).unwrap();
    Model::new(circuit, observable).unwrap()
}

/// K(0, 0), K(0, 1) and K(1, 1). Eight points integrate the frequencies here exactly.
fn kernel(body: &str, observable: &str) -> [f64; 3] {
    let network = Network::new(model(body, observable).bind(&[[0.0], [1.0]]).unwrap()).unwrap();
    let derivative =
        |point, row| network.gradient(&[TAU * f64::from(point) / 8.0], row).unwrap()[0];
    [(0, 0), (0, 1), (1, 1)]
        .map(|(a, b)| (0..8).map(|point| derivative(point, a) * derivative(point, b) / 8.0).sum())
}

#[test]
fn each_trap_has_its_kernel() {
    let ryy = "gate ryy(a) p, q { sxdg p; sxdg q; cx p, q; rz(a) q; cx p, q; sx p; sx q; } ryy(t) $0, $1;";
    for (body, observable, wanted) in [
        ("ry(t) $0; if (x) x $0;", "Z0", [0.5, -0.5, 0.5]),
        ("qubit[2] q; rx(t) q[0];", "Z0", [0.5; 3]),
        ("qubit[2] q; rx(t) q[0];", "Z1", [0.0; 3]),
        ("rx(t) $0;", "Z0 + Z0", [2.0; 3]),
        ("rx(t) $0;", "Z0 - Z0", [0.0; 3]),
        ("if (x) x $1; ry(t) $0;", "Z0 + Z0 Z1", [2.0, 0.0, 0.0]),
        ("h $0; rz(0.3) $0; if (x) x $0; rz(t) $0;", "X0", [0.5, 0.6f64.cos() / 2.0, 0.5]),
        ("ry(t) $0; rz(-pi/4 + 3*pi/4) $0;", "Y0", [0.5; 3]),
        ("qubit[2] b; bit c; qubit a; rx(t) a;", "Z2", [0.5; 3]),
        ("ryy(t) $0, $1;", "Z0", [0.5; 3]),
        (ryy, "Z0", [0.5; 3]),
        ("ry(t) $0; u3(0,pi/4,pi/4) $0;", "Y0", [0.5; 3]),
        ("qubit q; bit c; rx(t) q; barrier q; c = measure q;", "Z0", [0.5; 3]),
        ("rx(t) $0; rx(t) $0;", "Z0", [2.0; 3]),
        ("rx(2*t) $0;", "Z0", [2.0; 3]),
        ("rx(-t + pi/2) $0;", "Z0", [0.5; 3]),
    ] {
        assert_abs_diff_eq!(&kernel(body, observable)[..], &wanted[..], epsilon = 1e-12);
    }
}

#[test]
fn an_offset_is_kept() {
    assert_eq!(crate::dense::angles(&read("input float t; rx(t + 1) $0;"), &[0.25], &[]), [1.25]);
}

#[test]
fn lowering_keeps_clifford_circuits_in_their_class() {
    for gates in [
        "u3(0,pi/4,pi/4) $0;",
        "if (x) h $0; else ecr $0, $1;",
        "cp(pi) $0, $1;",
        "ctrl @ x $0, $1;",
        "pow(0.5) @ x $0;",
        "t $0; t $0;",
    ] {
        let bound = model(&format!("ry(t) $0; {gates}"), "Y0").bind(&[[0.0], [1.0]]).unwrap();
        assert_eq!(bound.class(), Class::Clifford, "{gates}");
    }
}

#[test]
fn a_nearly_clifford_gate_is_blamed_by_name_and_line() {
    for (name, call) in [
        ("rz", "rz(1.57) q[0];"),
        ("crz", "crz(pi/2) q[0], q[1];"),
        ("ccx", "ccx q[0], q[1], q[2];"),
    ] {
        let layer = |first| format!("for int i in [0:2] ry(w[{first} + i]) q[i];");
        let text =
            format!("input array[float, 6] w; qubit[3] q;\n{}\n{call}\n{}", layer(0), layer(3));
        let model = Model::new(read(&text), read_observable("sum-z", 3).unwrap()).unwrap();
        let bound = model.bind(&[[0.0; 0]]).unwrap();
        let origin = bound.obstacle().unwrap().origin();
        assert_eq!((bound.class(), origin.name(), origin.line()), (Class::General, name, Some(3)));
    }
}
