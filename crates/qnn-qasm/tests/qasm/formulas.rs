//! Angles that are not affine, amplitudes, and circuits with their parameters put in.

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::{Circuit, Model, Network};
use qnn_qasm::{Error, Options, read_circuit, write_circuit, write_trained};

use crate::{read, refusal};

const HEAD: &str = "input float x; input float a; input float b; qubit[3] q;\n";

fn model(circuit: Circuit) -> Model {
    Model::new(circuit, PauliWord::z(0)).unwrap()
}

fn value(circuit: Circuit, theta: &[f64], x: f64) -> f64 {
    Network::new(model(circuit).bind(&[[x]]).unwrap()).unwrap().value(theta, 0).unwrap()
}

#[test]
fn a_differentiable_angle_is_read_written_and_bound() {
    let (a, b, x): (f64, f64, f64) = (0.4, 0.7, -1.3);
    for (gates, angle) in [
        ("ry(a*b) q[0];", a * b),
        ("ry(pi*tanh(a*x + b) - a) q[0];", std::f64::consts::PI * (a * x + b).tanh() - a),
        ("ry(x/(1 + a**2) + 2**-b) q[0];", x / (1.0 + a * a) + (-b).exp2()),
        ("ry((a - x)*(b + 1)/-b) q[0];", (a - x) * (b + 1.0) / -b),
        ("ry(a*tanh(1000*x)) q[0]; ry(b) q[0];", b - a),
        ("gate g(s) p { ry(s*s) p; } inv @ g(a + x) q[0]; ry(b) q[0];", b - (a + x).powi(2)),
        ("x q[1]; if (x < 0) ctrl @ ry(sin(a)) q[1], q[0];", a.sin()),
    ] {
        let circuit = read(&format!("{HEAD}{gates}"));
        let written = read(&write_circuit(&circuit).unwrap());
        let trained = write_trained(&model(circuit.clone()), &[a, b]).unwrap();
        assert!(!trained.contains("tanh"), "{trained}");
        let mut trained = read(&trained);
        assert!(trained.parameter_names().is_empty());
        trained.trainable(PauliWord::z(0));
        for found in
            [value(circuit, &[a, b], x), value(written, &[a, b], x), value(trained, &[0.0], x)]
        {
            assert_abs_diff_eq!(found, angle.cos(), epsilon = 1e-14);
        }
    }
}

#[test]
fn amplitudes_come_from_the_options_or_a_pragma_and_are_written_back() {
    let with = |text: &str, list| read_circuit(text, &Options::default().with_amplitudes(list));
    for (list, qubits) in [("0-2", &[0, 1, 2][..]), ("2-1, 0", &[2, 1, 0]), ("1", &[1])] {
        let circuit = with(HEAD, list).unwrap();
        let text = write_circuit(&circuit).unwrap();
        for circuit in [circuit, read(&text), with(&text, list).unwrap()] {
            assert_eq!(circuit.amplitude_qubits(), qubits);
        }
        assert!(with(&text, "2,0").unwrap_err().to_string().contains("other qubits"));
    }
    for (list, cause) in
        [("0-3", "qubit 3 does not exist"), ("0,0", "twice"), ("", "no list"), ("-1", "no list")]
    {
        let error = with(HEAD, list).unwrap_err();
        assert!(
            matches!(error, Error::Setting { .. }) && error.to_string().contains(cause),
            "{error}"
        );
        assert_eq!(refusal(&format!("{HEAD}pragma qntk amplitudes {list}\n")).line(), Some(2));
    }
    let twice = format!("{HEAD}pragma qntk amplitudes 0 // one\npragma qntk amplitudes 1");
    assert_eq!(refusal(&twice).line(), Some(3));
}
