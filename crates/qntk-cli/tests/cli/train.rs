//! `train`, and the flags that came with it.

use crate::sandbox::{Sandbox, assert_close, case, numbers};

const NET: &str = "net.qasm --observable sum-z --train train.csv --test test.csv";

#[test]
fn written_parameters_start_the_same_network_again() {
    let sandbox = Sandbox::new().with_regression();
    let trained = sandbox
        .json(&format!("train {NET} --optimizer lbfgs --steps 20 --output t.csv --output t.npy"));
    assert_eq!(numbers(&trained["theta"]).len(), 16);
    for file in ["t.csv", "t.npy"] {
        let again = sandbox.json(&format!("train {NET} --steps 0 --init normal:0 --centre {file}"));
        assert_close(&again["mean"], &numbers(&trained["mean"]), 1e-14);
    }
    sandbox.run(&format!("train {NET} --centre train.csv")).exits(1).says("one column or one row");
    sandbox.run(&format!("train {NET} --centre t.csv --output t.csv")).exits(1).says("also reads");
}

#[test]
fn each_class_gets_a_circuit_and_the_plot_has_both_losses() {
    let sandbox = Sandbox::new().with_regression();
    sandbox.write("sizes.csv", "1,0,0,0,big\n0,1,0,1,small\n0,0,1,0,tiny\n");
    let command = "train net.qasm --observable sum-z --train sizes.csv --classify --steps 5";
    sandbox
        .ok(&format!("{command} --save-circuit out.qasm --plot loss.svg"))
        .says("out-1.qasm, for the class small");
    let [first, second] = ["out-0.qasm", "out-1.qasm"].map(|name| sandbox.text(name));
    assert!(first != second && first.matches("input ").count() == 4, "{first}");
    assert!(["real", "predicted"].iter().all(|name| sandbox.text("loss.svg").contains(name)));

    sandbox.write("sizes.csv", "1,0,0,0,big\n0,1,0,1,small\n0,0,1,0,big\n");
    sandbox.ok(&format!("{command} --save-circuit both.qasm")).says("wrote both.qasm\n");
    assert!(!sandbox.path("both-0.qasm").exists());
}

#[test]
fn saving_says_why_qiskit_will_not_load_a_circuit() {
    let sandbox = Sandbox::new();
    let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(arccos(x)) q; ry(t) q;";
    sandbox.write("net.qasm", qasm);
    let flags = "--observable Z0 --train signs.csv --steps 1 --save-circuit out.qasm";
    sandbox
        .ok(&format!("train net.qasm {flags}"))
        .says("Qiskit will not load out.qasm: an angle holds `arccos`");
    assert!(!sandbox.ok(&format!("train flip.qasm {flags}")).stderr.contains("Qiskit"));
}

#[test]
fn doubts_and_wrong_flags_are_named() {
    let sandbox = Sandbox::new().with_regression();
    sandbox
        .ok(&format!("train {NET} --learning-rate 5"))
        .says("diverged")
        .says("--learning-rate 0.");
    sandbox.ok(&format!("train {NET} --steps 1 --samples 9")).says("--samples has no effect");
    sandbox.run(&format!("train {NET} --optimizer lbfgs --learning-rate 1")).exits(2);
    sandbox.run(&format!("train {NET} --loss cross-entropy")).exits(1).says("--classify");
    sandbox.ok(&format!("predict {NET} --check 0")).says("real networks").says("--check 8");
}

#[test]
fn amplitudes_go_through_every_command() {
    let sandbox = Sandbox::new();
    let model = "cases/networks/amplitudes/circuit.qasm --observable sum-z --amplitudes 0-2";
    let kernel = sandbox.json(&format!(
        "kernel {} --amplitudes 0-2 --samples 4000",
        case("cases/networks/amplitudes")
    ));
    assert_close(&kernel["ntk"], &[1.3856, -0.2183, -0.2183, 1.0925], 0.04);

    sandbox.write("rows.csv", "a,b,c,y\n1,2,0,0.5\n0,1,-1,-0.5\n");
    let tables = "--train rows.csv --test rows.csv";
    let fitted =
        sandbox.json(&format!("predict {model} {tables} --time 1 --check 2 --save fitted"));
    assert_eq!(sandbox.json("apply fitted --test rows.csv")["mean"], fitted["mean"]);
    sandbox.ok(&format!("inspect {model} --inputs rows.csv"));
    sandbox.ok(&format!("audit {model} --train rows.csv --hide 0"));
    sandbox.ok(&format!("train {model} {tables} --save-circuit out.qasm")).says("does not prepare");

    sandbox.write("zero.csv", "a,b,c,y\n1,2,0,0.5\n0,0,0,1\n");
    sandbox
        .run(&format!("train {model} --train rows.csv --test zero.csv"))
        .exits(1)
        .says("zero.csv")
        .says("row 1 ");
    sandbox.write("long.csv", "1,2,3,4,5,6,7,8,9\n");
    sandbox
        .run(&format!("kernel {model} --inputs long.csv"))
        .exits(1)
        .says("row 0 ")
        .says("9 amplitudes");
    sandbox.run(&format!("kernel {model}")).exits(1).says("--inputs");
}
