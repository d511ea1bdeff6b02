//! `qntk compare`: files that fail, tables for circuits of several widths, pipes and outputs.

use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::sandbox::{Outcome, Sandbox, assert_close};

/// With `NAME.qasm` for each name and the arguments of `qntk ansatz`.
fn with_circuits(circuits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new().with_regression();
    for (name, arguments) in circuits {
        let qasm = sandbox.ok(&format!("ansatz brickwork --encoding angle {arguments}")).stdout;
        sandbox.write(&format!("{name}.qasm"), qasm);
    }
    sandbox
}

fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["candidates"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

#[test]
fn files_that_fail_get_their_reasons_in_every_form() {
    let sandbox = with_circuits(&[("two", "--qubits 2 --depth 1")]);
    sandbox.write("=bad<b>.qasm", "OPENQASM 3;\nqubit q;\nnonsense q;\n");
    let command = "compare '=bad<b>.qasm' missing.qasm two.qasm net.qasm --observable sum-z \
                   --train train.csv --test test.csv --steps 5";
    let report =
        sandbox.json(&format!("{command} --output all.csv --output all.npy --plot all.svg"));
    assert_eq!(report["candidates"][0]["name"], "net.qasm");
    for (name, cause) in [
        ("=bad<b>.qasm", "line 3"),
        ("missing.qasm", "cannot read"),
        ("two.qasm", "with --columns"),
    ] {
        assert!(row(&report, name)["error"].as_str().unwrap().contains(cause), "{report}");
    }
    assert!(sandbox.text("all.csv").contains("\n'=bad<b>.qasm,,,,,false,"));
    assert!(sandbox.text("all.svg").contains("1 net.qasm"));
    let summary = sandbox.ok(command).says("warning: missing.qasm: cannot read").stdout;
    assert!(summary.contains("refused"), "{summary}");

    let others = "--observable sum-z --train train.csv";
    sandbox
        .run(&format!("compare missing.qasm two.qasm {others}"))
        .exits(1)
        .says("missing.qasm")
        .says("2 data symbols");
    sandbox.run(&format!("compare net.qasm net.qasm {others}")).exits(1).says("twice");
    sandbox.run(&format!("compare net.qasm {others} --folds 1")).exits(2).says("--folds is 1");
    sandbox.run(&format!("compare net.qasm {others} --inputs test.csv")).exits(2);
    sandbox.run("compare net.qasm --observable sum-z --steps 3").exits(2).says("--train");
}

#[test]
fn each_circuit_takes_its_own_columns_even_from_a_pipe() {
    let sandbox = with_circuits(&[("two", "--qubits 2 --depth 1")]);
    let table = sandbox.text("train.csv").replace("a,b,c,d", "x3,x2,x1,x0");
    sandbox.write("named.csv", &table);
    let flags = "--observable sum-z --steps 5 --starts 1";
    let mut command =
        sandbox.command(&format!("compare two.qasm net.qasm {flags} --train - --json"));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(table.as_bytes()).unwrap();
    let piped = Outcome::new("compare", child.wait_with_output().unwrap()).exits(0).stdout;
    let both: Value = serde_json::from_str(&piped).unwrap();
    let alone = sandbox.json(&format!("compare two.qasm {flags} --train train.csv --columns d,c"));
    assert!(row(&alone, "two.qasm")["score"].is_f64());
    assert_eq!(row(&both, "two.qasm")["score"], row(&alone, "two.qasm")["score"]);
}

#[test]
fn noise_shrinks_the_gradient_and_takes_more_shots() {
    let sandbox = with_circuits(&[]);
    let [clean, noisy] = ["", "--noise depolarizing:0.3"].map(|noise| {
        let command =
            format!("compare net.qasm --observable sum-z --train train.csv --steps 3 {noise}");
        sandbox.json(&command)["candidates"][0].take()
    });
    assert_eq!((&clean["two_qubit_gates"], &noisy["two_qubit_gates"]), (&2.into(), &2.into()));
    assert!(noisy["gradient"].as_f64() < clean["gradient"].as_f64());
    assert!(noisy["shots_per_step"].as_f64() > clean["shots_per_step"].as_f64());
}

#[test]
fn without_labels_the_widths_of_an_ansatz_share_one_table() {
    let circuits = [
        ("one", "--qubits 1 --depth 0"),
        ("two", "--qubits 2 --depth 0"),
        ("four", "--qubits 4 --depth 0"),
    ];
    let sandbox = with_circuits(&circuits);
    sandbox.write("rows.csv", "0.1,0.2,0.3,0.4\n1,2,3,4\n");
    let command = "compare one.qasm two.qasm four.qasm --observable mean-z";
    let report = sandbox.json(&format!("{command} --inputs rows.csv --plot decay.svg"));
    assert_close(&row(&report, "four.qasm")["score"], &[0.5 / 16.0], 1e-12);
    assert_eq!(report["decay"]["kind"], "polynomial");
    assert_close(&report["decay"]["rate"], &[-2.0], 1e-9);
    assert!(sandbox.text("decay.svg").contains("polynomial fit"));
    sandbox.run(command).exits(1).says("--inputs");
}
