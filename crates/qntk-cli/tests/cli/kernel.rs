//! `kernel`, `inspect` and `ansatz` give the right numbers.

use std::fs;

use serde_json::Value;

use crate::sandbox::{CLIFFORD, FLIP, GENERAL, PRODUCT, Sandbox, assert_close, case, numbers};

#[test]
fn every_exported_circuit_gives_the_kernel_of_dense_simulation() {
    let sandbox = Sandbox::new();
    let folders =
        Vec::from_iter(fs::read_dir(sandbox.path("cases/circuits")).unwrap().map(Result::unwrap));
    assert!(folders.len() >= 12);
    for folder in folders.iter().filter(|entry| entry.path().is_dir()) {
        let folder = format!("cases/circuits/{}", folder.file_name().display());
        let expected: Value =
            serde_json::from_str(&sandbox.text(&format!("{folder}/expected.json"))).unwrap();
        let has_symbols = sandbox.text(&format!("{folder}/circuit.qasm")).contains("input ");
        let flag = if has_symbols { "" } else { "--train-rotations" };
        let report = sandbox.json(&format!("kernel {} {flag}", case(&folder)));

        assert_eq!(report["parameters"], expected["parameters"], "{folder}");
        let [found, errors, truth] =
            [&report["ntk"], &report["stderr"], &expected["ntk"]].map(numbers);
        assert_eq!(found.len(), truth.len(), "{folder}");
        for ((found, error), truth) in found.iter().zip(errors).zip(truth) {
            assert!(
                (found - truth).abs() <= 5.0 * error + 1e-9,
                "{folder}: {found} ± {error} is not {truth}"
            );
        }
    }
}

#[test]
fn a_rectangular_kernel_is_a_block_of_the_square_one() {
    let sandbox = Sandbox::new();
    sandbox.write("one.csv", "1\n");
    let command = format!("kernel {FLIP} --inputs bits.csv --against one.csv");
    let report = sandbox.json(&format!("{command} --method exact"));
    assert_close(&report["ntk"], &[-0.5, 0.5], 1e-12);
    assert_eq!(report["ntk"].as_array().unwrap().len(), 2);

    let sampled = format!("{command} --method sample");
    assert_eq!(sandbox.json(&sampled), sandbox.json(&format!("{sampled} --checkpoint run")));
}

#[test]
fn threads_never_change_the_output_and_the_seed_does() {
    let sandbox = Sandbox::new().with_regression();
    for command in [
        format!("kernel {} --method sample --samples 5001", case(CLIFFORD)),
        format!("kernel {} --method parameter-shift --samples 601", case(CLIFFORD)),
        format!("kernel {} --method sample --samples 5001", case(PRODUCT)),
        format!("inspect {} --samples 101", case(GENERAL)),
        "predict net.qasm --observable sum-z --train train.csv --test test.csv \
         --method sample --ridge auto"
            .into(),
        "audit --features rf --activation relu --width 300 --train train.csv --hide 0-1".into(),
    ] {
        let output = |flags| sandbox.ok(&format!("{command} --json {flags}")).stdout;
        let one = output("--threads 1");
        assert_eq!([output("--threads 2"), output("--threads 5")], [one.as_str(); 2], "{command}");
        assert_ne!(output("--seed 1").replace("\"seed\":1", "\"seed\":0"), one, "{command}");
    }
}

#[test]
fn epsilon_is_reached() {
    let report = Sandbox::new().json(&format!(
        "kernel {FLIP} --inputs bits.csv --method sample --epsilon 0.02 --delta 0.01"
    ));
    assert!(numbers(&report["guarantee"]["epsilon"])[0] <= 0.02);
    assert_eq!(report["guarantee"]["delta"], 0.01);
    assert_close(&report["ntk"], &[0.5, -0.5, -0.5, 0.5], 0.02);
}

#[test]
fn model_flags_reach_the_model() {
    let sandbox = Sandbox::new();
    sandbox.write("offset.qasm", "OPENQASM 3.0; input float t; qubit q; rx(t + 1) q;");
    let report =
        sandbox.json("kernel offset.qasm --observable -Z0 --init normal:0.3 --samples 4000");
    assert_close(&report["ntk"], &[(1.0 - (-0.18_f64).exp() * 2.0_f64.cos()) / 2.0], 0.02);

    sandbox.write(
        "z.qasm",
        "OPENQASM 3.0; input float x0; input float z0; qubit q; ry(x0) q; rx(pi*z0) q;",
    );
    let outcome = sandbox.ok("kernel z.qasm --observable Z0 --data z --inputs bits.csv");
    outcome.says("data (1): z0").says("trainable (1): x0");
}

#[test]
fn circuits_and_observables_may_be_in_any_encoding() {
    let sandbox = Sandbox::new();
    let windows = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    sandbox.write("flip.qasm", windows(&sandbox.text("flip.qasm")));
    sandbox.write("observable.txt", windows("Z0\nZ0\n"));
    let report = sandbox
        .json("kernel flip.qasm --observable observable.txt --inputs bits.csv --method exact");
    assert_close(&report["ntk"], &[2.0, -2.0, -2.0, 2.0], 1e-12);
}

#[test]
fn inspect_finds_the_dead_parameter() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.qasm",
        "OPENQASM 3.0; input float a; input float b; qubit[2] q; rx(a) q[1]; rx(b) q[0];",
    );
    let command = "inspect two.qasm --observable Z0 --method exact";
    let report = sandbox.json(&format!("{command} --output table.csv"));
    assert_close(&report["gradient_variance"], &[0.0, 0.5], 1e-12);
    assert_close(&report["max_learning_rate"], &[4.0], 1e-12);
    assert!(sandbox.text("table.csv").contains("\na,0,0.0,0.0,dead\nb,0,0.5,0.0,alive\n"));
    assert!(sandbox.ok(command).stdout.contains("1 parameter: a"));
}

#[test]
fn the_digit_circuits_are_the_ansatz_that_they_name() {
    let sandbox = Sandbox::new();
    for (circuit, table) in [("angle", "test"), ("basis", "test_bits")] {
        let source = sandbox.text(&format!("data/digits/{circuit}.qasm"));
        let command = source.lines().find_map(|line| line.split_once(": qntk ")).unwrap().1;
        sandbox.write("written.qasm", sandbox.ok(command).stdout);
        let rows = sandbox.text(&format!("data/digits/{table}.csv"));
        sandbox.write("rows.csv", Vec::from_iter(rows.lines().take(4)).join("\n"));
        let kernel = |file: &str| {
            sandbox
                .json(&format!("kernel {file} --observable sum-z --inputs rows.csv --method exact"))
                ["ntk"]
                .take()
        };
        assert_close(
            &kernel("written.qasm"),
            &numbers(&kernel(&format!("data/digits/{circuit}.qasm"))),
            1e-12,
        );
    }
}

#[test]
fn each_ansatz_has_its_parameters() {
    let sandbox = Sandbox::new();
    sandbox.write("row.csv", "0,1,0\n");
    for (name, parameters, gates) in
        [("brickwork", 18, 2), ("hardware-efficient", 18, 4), ("real-amplitudes", 9, 4)]
    {
        let source = sandbox.ok(&format!("ansatz {name} --qubits 3 --depth 2")).stdout;
        assert_eq!(source.matches("cx ").count(), gates, "{name}");
        sandbox.write("ansatz.qasm", source);
        assert_eq!(
            sandbox.json("kernel ansatz.qasm --observable sum-z --inputs row.csv")["parameters"],
            parameters
        );
    }
}
