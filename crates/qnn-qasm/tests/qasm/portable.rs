//! A trained circuit keeps to what Qiskit reads, or says why it cannot.

use pauli::PauliWord;
use qnn_circuit::{Circuit, Model, Operation};
use qnn_qasm::{qiskit_obstacle, write_circuit, write_trained};

use crate::dense::{assert_same_up_to_phase, unitary};
use crate::read;

const ANGLE: f64 = 0.7;

fn trained(inputs: &str, gates: &str) -> (Circuit, String) {
    let circuit = read(&format!("{inputs} input float a; qubit[2] q; ry(a) q[0];\n{gates}\n"));
    let model = Model::new(circuit.clone(), PauliWord::z(0)).unwrap();
    (circuit, write_trained(&model, &[ANGLE]).unwrap())
}

#[test]
fn conditions_on_bits_become_arithmetic_on_real_inputs() {
    for (inputs, gates) in [
        ("input bool x0; input bool x1;", "if (x0) x q[0]; else h q[1];"),
        ("input float x0; input float x1;", "if (x0) cx q[0], q[1]; rx(x0 + x1) q[0];"),
        ("input bit[2] _x_;", "if (_x_[0] == 1 || !_x_[1]) ry(a) q[1];"),
        ("input bit[2] _x_;", "if (_x_[0] ^ _x_[1]) s q[0]; rx(cos(_x_[0])) q[1];"),
        ("input uint[2] x0; input int x1;", "rx(float(x0)/2 - x1) q[0];"),
    ] {
        let (circuit, text) = trained(inputs, gates);
        assert_eq!(qiskit_obstacle(&text), None, "{text}");
        assert_eq!(text.matches("input float[64] ").count(), 2, "{text}");
        for unread in ["bool", "float(", "cos", "=", "<", ">"] {
            assert!(!text.contains(unread), "{text}");
        }
        for x in [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]] {
            let (back, wanted) = (unitary(&read(&text), &[], &x), unitary(&circuit, &[ANGLE], &x));
            assert_same_up_to_phase(&back, &wanted, &text);
        }
    }
}

#[test]
fn noise_is_a_comment_that_reads_back() {
    let channels = |circuit: &Circuit| {
        Vec::from_iter(circuit.instructions().iter().filter_map(|each| match &each.operation {
            Operation::Noise(channel, qubits) => Some((channel.to_string(), qubits.clone())),
            _ => None,
        }))
    };
    for noise in ["readout:0.02:0.1 0,1", "pauli:XZ=0.1 1,0"] {
        let (circuit, text) = trained("", &format!("pragma qntk noise {noise}"));
        assert!(!text.contains("pragma") && qiskit_obstacle(&text).is_none(), "{text}");
        assert!(!channels(&circuit).is_empty());
        assert_eq!(channels(&read(&text)), channels(&circuit));
        assert!(write_circuit(&circuit).unwrap().contains("\npragma qntk noise "));
    }
    assert!(channels(&read("qubit q;\n// pragma qntk noise damping:0.1 0\n")).is_empty());
}

#[test]
fn what_qiskit_cannot_read_is_named() {
    for (gates, words) in [
        ("ry(arccos(x0)) q[0];", "`arccos`"),
        ("ry(tanh(a*x0)) q[0];", "`exp`"),
        ("ry(x0**a) q[0];", "a power"),
        ("if (x0 > 0.5) x q[0];", "a comparison"),
    ] {
        let text = trained("input float x0;", gates).1;
        assert!(qiskit_obstacle(&text).is_some_and(|cause| cause.contains(words)), "{text}");
    }
    assert_eq!(qiskit_obstacle(&trained("input float x0;", "ry(sin(a)*x0) q[0];").1), None);
}
