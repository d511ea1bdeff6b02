//! Real networks at any width: `evaluate`, and `train` and `--check` by propagation.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_close, numbers};

/// f = cos(x + a) and cos(b), one on each qubit.
const TWO: &str = "OPENQASM 3; input float x; input float a; input float b; qubit[2] q;
    ry(x) q[0]; ry(a) q[0]; rx(b) q[1];";

fn with_two_qubits() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("two.qasm", TWO);
    sandbox.write("rows.csv", "x\n0.5\n1\n");
    sandbox
}

/// A ready-made circuit with a table of 12 rows, whose labels follow their first column.
fn with_ansatz(name: &str, qubits: usize, depth: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let circuit =
        sandbox.ok(&format!("ansatz {name} --qubits {qubits} --depth {depth} --encoding angle"));
    sandbox.write("model.qasm", circuit.stdout);
    let cells = |row: usize| {
        (0..qubits).map(move |column| format!("{}", ((row + 1) * (column + 3) % 13) as f64 / 20.0))
    };
    let line = |row: usize| Vec::from_iter(cells(row)).join(",");
    sandbox.write("rows.csv", String::from_iter((0..12).map(|row| line(row) + "\n")));
    let label = |row: usize| ((row + 1) * 3 % 13) as f64 / 20.0;
    sandbox.write(
        "train.csv",
        String::from_iter((0..12).map(|row| format!("{},{}\n", line(row), label(row)))),
    );
    sandbox
}

fn has_warning(report: &Value, kind: &str) -> bool {
    report["warnings"].as_array().unwrap().iter().any(|warning| warning["kind"] == kind)
}

#[test]
fn values_and_gradients_follow_the_rows_the_outputs_and_the_names_of_the_weights() {
    let sandbox = with_two_qubits();
    sandbox.write("weights.csv", "b,a\n0.2,0.3\n");
    for simulator in ["statevector", "propagation"] {
        let report = sandbox.json(&format!(
            "evaluate two.qasm --observable each-z --weights weights.csv --inputs rows.csv --gradient \
             --data-gradient --simulator {simulator} --output all.csv"
        ));
        let [first, second, other] = [0.8f64, 1.3, 0.2];
        assert_close(&report["values"], &[first, other, second, other].map(f64::cos), 1e-14);
        let gradients = [first, 0.0, 0.0, other, second, 0.0, 0.0, other].map(|angle| -angle.sin());
        assert_close(&report["gradients"], &gradients, 1e-14);
        assert_close(&report["data_gradients"], &[-first.sin(), 0.0, -second.sin(), 0.0], 1e-14);
        assert_eq!(
            (&report["simulator"], &report["simulation_error"]),
            (&simulator.into(), &0.0.into())
        );
        assert!(
            sandbox
                .text("all.csv")
                .starts_with("value_0,value_1,d_value_0/d_a,d_value_0/d_b,d_value_1/d_a")
        );
    }
}

#[test]
fn the_weights_of_a_readout_and_a_bias_tell_the_outputs() {
    let sandbox = with_two_qubits();
    let evaluate = "evaluate two.qasm --observable each-z --readout --bias --weights weights.csv --inputs rows.csv";
    sandbox.write("weights.csv", "0.3\n0.2\n2\n-1\n5\n");
    let report = sandbox.json(&format!("{evaluate} --gradient"));
    assert_close(
        &report["values"],
        &[0.8f64, 1.3].map(|angle| 2.0 * angle.cos() - 0.2f64.cos() + 5.0),
        1e-14,
    );
    assert_close(
        &report["gradients"][0],
        &[-2.0 * 0.8f64.sin(), 0.2f64.sin(), 0.8f64.cos(), 0.2f64.cos(), 1.0],
        1e-14,
    );

    sandbox.write("weights.csv", "0.3\n0.2\n2\n-1\n0\n1\n5\n7\n");
    assert_close(&sandbox.json(evaluate)["values"][1][1], &[0.2f64.cos() + 7.0], 1e-14);
    sandbox.write("weights.csv", "0.3\n0.2\n2\n");
    sandbox
        .run(evaluate)
        .exits(1)
        .says("3 weights given; give the circuit's 2, and then 3 for each output");
}

#[test]
fn a_wide_noisy_network_trains_and_its_weights_give_the_same_outputs() {
    let sandbox = with_ansatz("real-amplitudes", 30, 2);
    let model = "model.qasm --observable parity --bias --noise damping:0.01";
    let trained = sandbox.json(&format!(
        "train {model} --train train.csv --test rows.csv --init normal:0.2 --optimizer lbfgs --steps 40 --output theta.csv"
    ));
    assert_eq!(
        (&trained["simulator"], &trained["simulation_error"]),
        (&"propagation".into(), &0.0.into())
    );
    let losses = numbers(&trained["loss"]["loss"]);
    assert!(losses[losses.len() - 1] < 0.1 * losses[0]);
    let evaluated =
        sandbox.json(&format!("evaluate {model} --weights theta.csv --inputs rows.csv"));
    assert_close(&evaluated["values"], &numbers(&trained["mean"]), 1e-13);
}

#[test]
fn truncated_training_reports_what_the_real_network_gives() {
    let sandbox = with_ansatz("brickwork", 12, 8);
    let trained = sandbox.json(
        "train model.qasm --observable sum-z --train train.csv --test rows.csv --init normal:0.3 --optimizer adam \
         --steps 40 --words 1024 --output theta.csv",
    );
    let evaluate = "evaluate model.qasm --observable sum-z --weights theta.csv --inputs rows.csv";
    let truth = numbers(&sandbox.json(&format!("{evaluate} --simulator statevector"))["values"]);
    let squares = numbers(&trained["mean"])
        .into_iter()
        .zip(&truth)
        .map(|(found, truth)| (found - truth).powi(2));
    let (distance, error) =
        ((squares.sum::<f64>() / 12.0).sqrt(), trained["simulation_error"].as_f64().unwrap());
    assert!(0.0 < distance && distance <= 2.0 * error, "{distance} and {error}");
    assert_eq!(trained["words"], 4096);

    let unsettled = sandbox.json(&format!("{evaluate} --words 4"));
    assert!(unsettled["simulation_error"].is_null() && has_warning(&unsettled, "truncated"));
    assert!(sandbox.ok(&format!("{evaluate} --words 4")).stdout.contains("rms error unknown"));
}

#[test]
fn what_cannot_be_done_is_refused_with_the_way_out() {
    let sandbox = with_ansatz("real-amplitudes", 30, 1);
    sandbox.write("theta.csv", "0.1\n".repeat(60));
    let evaluate = "evaluate model.qasm --observable parity --weights theta.csv --inputs rows.csv";
    sandbox
        .run(&format!("{evaluate} --simulator statevector"))
        .exits(1)
        .says("30 qubits")
        .says("--simulator propagation");
    sandbox
        .run(&format!("{evaluate} --simulator statevector --words 9"))
        .exits(1)
        .says("leave out --words");

    let sandbox = with_two_qubits();
    sandbox.write("theta.csv", "0.1\n0.2\n");
    let evaluate =
        "evaluate two.qasm --observable Z1 --weights theta.csv --inputs rows.csv --amplitudes 1";
    sandbox
        .run(&format!("{evaluate} --simulator propagation"))
        .exits(1)
        .says("--simulator statevector");
    sandbox.write("bit.qasm", "input bit x; input float t; qubit q; if (x) h q; ry(t) q;");
    sandbox.write("one.csv", "1\n");
    sandbox
        .run("evaluate bit.qasm --observable Z0 --weights one.csv --inputs one.csv --data-gradient")
        .exits(1)
        .says("no derivative by the data");
}

/// The outputs of this ladder are about 10⁻⁶, and truncated tapes hold next to nothing of that.
#[test]
fn a_network_that_truncation_cannot_follow_is_refused_with_its_width() {
    let sandbox = with_ansatz("real-amplitudes", 40, 20);
    sandbox.write("theta.csv", String::from_iter((0..840).map(|at| format!("{}\n", at * at))));
    for job in [
        "evaluate --weights theta.csv --inputs rows.csv",
        "train --train train.csv --optimizer adam --steps 3",
        "train --train train.csv --optimizer adam --steps 3 --bias",
    ] {
        let refused = sandbox.run(&format!("{job} model.qasm --observable parity"));
        refused.exits(1).says("qubits at a time").says("fewer layers").says("give --words");
    }
    // This start is not as flat, so it is refused only once training has failed to leave it.
    with_ansatz("real-amplitudes", 30, 14)
        .run("train model.qasm --observable parity --train train.csv --steps 3 --bias")
        .exits(1)
        .says("next to nothing");
}
