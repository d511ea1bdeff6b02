//! Gates that measured bits control, against the sum over the outcomes.

use approx::assert_abs_diff_eq;
use pauli::PauliSum;
use qnn_circuit::Model;
use qnn_qasm::{Options, read_circuit, read_observable};

use crate::{dense, read};

const FRONT: &str = "input float t; input float x; qubit[3] q;
    ry(0.9) q[0]; ry(x + 1.7) q[1]; rx(0.4) q[2]; cx q[0], q[2]; rz(t) q[2]; cry(0.8) q[2], q[1];";
const THETA: [f64; 1] = [0.6];
const X: [f64; 1] = [0.3];

/// X₂ + Z₀Y₂/2 after the first two qubits were measured, and the `gates` of their outcomes acted on the third.
fn over_outcomes(gates: impl Fn(bool, bool) -> &'static str) -> f64 {
    let of_outcomes = |(first, second)| {
        let [a, b] = [first, second].map(|is_one| if is_one { "one" } else { "zero" });
        let sign = if first { "-" } else { "+" };
        let observable =
            read_observable(&format!("{a}0 {b}1 X2 {sign} 0.5 {a}0 {b}1 Y2"), 3).unwrap();
        let circuit = read(&format!("{FRONT} {}", gates(first, second)));
        dense::value(&circuit, observable.written_out(2).unwrap().words(), &THETA, &X)
    };
    [(false, false), (false, true), (true, false), (true, true)].map(of_outcomes).iter().sum()
}

#[track_caller]
fn check(text: &str, gates: impl Fn(bool, bool) -> &'static str) {
    let observable: PauliSum = read_observable("X2 + 0.5 Z0 Y2", 3).unwrap().words().clone();
    let found = dense::value(&read(&format!("{FRONT} {text}")), &observable, &THETA, &X);
    assert_abs_diff_eq!(found, over_outcomes(gates), epsilon = 1e-12);
}

#[test]
fn a_gate_under_a_measured_bit_acts_for_that_outcome() {
    let only = |condition: bool| if condition { "u3(t, 0.2, x) q[2];" } else { "" };
    let measured = "bit[2] c; c[0] = measure q[0]; measure q[1] -> c[1];";
    let under = |condition: &str| format!("{measured} if ({condition}) u3(t, 0.2, x) q[2];");
    check(&under("c[0]"), |a, _| only(a));
    check(&under("!c[1]"), |_, b| only(!b));
    check(&under("c == 2"), |a, b| only(!a && b));
    check(&under("c[0] ^ c[1]"), |a, b| only(a != b));
    check(&under("c[1] || c[0] == 1"), |a, b| only(a || b));
    check(&under("c[0] && x > 0"), |a, _| only(a));
    check(&under("c[0] && x > 1"), |_, _| "");
    check(
        &format!("{measured} if (c[0]) {{ if (c[1]) h q[2]; else s q[2]; }} else ry(t) q[2];"),
        |a, b| {
            if !a {
                "ry(t) q[2];"
            } else if b {
                "h q[2];"
            } else {
                "s q[2];"
            }
        },
    );
}

#[test]
fn a_bit_holds_its_last_measurement_or_else_its_first_value() {
    let flip = |condition: bool| if condition { "h q[2];" } else { "" };
    check("creg c[3]; measure q[1] -> c[2]; if (c == 4) h q[2];", |_, b| flip(b));
    check("bit c = measure q[0]; c = measure q[1]; if (c) h q[2];", |_, b| flip(b));
    check("bit[2] c = \"10\"; c[0] = measure q[0]; if (c == 3) h q[2];", |a, _| flip(a));
    check(
        "bit a; bit[2] c; let d = c[1] ++ a; d = measure q[0:1]; if (a && !c[1]) h q[2];",
        |a, b| flip(b && !a),
    );
}

#[test]
fn what_a_controlled_gate_cannot_stand_for_is_refused() {
    let text = format!("{FRONT} bit c = measure q[0]; if (c) cx q[1], q[2];");
    let model = |observable| Model::new(read(&text), read_observable(observable, 3).unwrap());
    assert!(model("Z0 X1 + one0").is_ok());
    for observable in ["X0", "Z2 + Y0 Z1"] {
        assert!(model(observable).unwrap_err().to_string().contains("only Z"));
    }
    for (noise, cause) in
        [("depolarizing:0.1", "noise on a gate under"), ("readout:0.1", "read with errors")]
    {
        let refusal = read_circuit(&text, &Options::default().with_noise(noise)).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn the_format_of_amplitudes_is_read_and_written() {
    let circuit =
        read("pragma qntk amplitudes 1, 0 complex pad=-0.5\nqubit[2] q; input float t; ry(t) q;");
    let (format, again) =
        (circuit.amplitude_format(), read(&qnn_qasm::write_circuit(&circuit).unwrap()));
    assert_eq!(
        (format.is_complex, format.padding, again.amplitude_qubits()),
        (true, -0.5, &[1, 0][..])
    );
    assert_eq!(again.amplitude_format(), format);
    for list in ["0-1 real", "0-1 pad=nan", "complex"] {
        assert!(read_circuit("qubit[2] q;", &Options::default().with_amplitudes(list)).is_err());
    }
}
