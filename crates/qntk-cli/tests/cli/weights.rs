//! The weights that `train` and `minimize` write, also when they are stopped, and what takes them back.

use std::process::Child;
use std::time::{Duration, Instant};

use crate::sandbox::{Outcome, Sandbox, assert_close, numbers};

const IRIS: &str = "data/iris/circuit.qasm --observable sum-z";
const TABLES: &str = "--train data/iris/train.csv --test data/iris/test.csv --classify";

/// The same table with its rows and its columns the other way round.
fn reversed(table: &str) -> String {
    let mut lines =
        Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(',').rev()).join(",")));
    lines[1..].reverse();
    lines.join("\r\n")
}

#[test]
fn what_train_wrote_goes_back_by_its_names() {
    let sandbox = Sandbox::new();
    for model in [
        format!("{IRIS} --bias"),
        "data/iris/circuit.qasm --observable each-z --readout --bias".into(),
    ] {
        let trained = sandbox.json(&format!(
            "train {model} {TABLES} --steps 5 --starts 3 --seed 1 --output w.csv --output w.npy --output w.json"
        ));
        sandbox.write("r.csv", reversed(&sandbox.text("w.csv")));
        let table = sandbox.text("w.csv");
        let counted = table.lines().enumerate().map(|(at, line)| match at {
            0 => format!("Unnamed: 0,{line}\n"),
            _ => format!("{},{line}\n", at - 1),
        });
        sandbox.write("counted.csv", String::from_iter(counted));
        for file in ["w.csv", "r.csv", "counted.csv", "w.npy", "w.json"] {
            let again = sandbox.json(&format!("train {model} {TABLES} --steps 0 --weights {file}"));
            assert_close(&again["mean"], &numbers(&trained["mean"]), 1e-12);
        }
        let best = numbers(&trained["theta"][trained["best_start"].as_u64().unwrap() as usize]);
        sandbox.write("best.csv", Vec::from_iter(best.iter().map(f64::to_string)).join(","));
        let evaluate =
            |file| format!("evaluate {model} --inputs data/iris/test.csv --weights {file}");
        let values = numbers(&sandbox.json(&evaluate("best.csv"))["values"]);
        assert_eq!(values.len(), 3 * 75);
        assert_close(&sandbox.json(&evaluate("w.csv"))["values"], &values, 0.0);
        sandbox.run(&evaluate("w.npy")).exits(1).says("best start");
        sandbox
            .run(&format!("train {model} {TABLES} --weights w.csv --starts 2"))
            .exits(1)
            .says("3 starts");
    }
    sandbox
        .run(&format!("train {IRIS} {TABLES} --weights w.csv"))
        .exits(1)
        .says("w.csv")
        .says("readout[0][0]")
        .says("add --readout");
    sandbox.run(&format!("train {IRIS} {TABLES} --weights w.csv --init normal:1")).exits(2);
}

#[test]
fn networks_go_by_the_names_of_their_labels() {
    let sandbox = Sandbox::new().with_regression();
    sandbox.write("two.csv", "a,b,c,d,u,v\n0,1,2,3,0.5,-1\n1,0,1,2,0.7,-0.4\n");
    let train = "train net.qasm --observable sum-z --train two.csv";
    let trained = sandbox.json(&format!("{train} --label u --label v --steps 9 --output w.csv"));
    let swapped = sandbox.json(&format!("{train} --label v --label u --steps 0 --weights w.csv"));
    assert_close(&swapped["training_loss"], &numbers(&trained["training_loss"]), 1e-12);
}

#[test]
fn a_kernel_is_taken_at_the_weights_of_one_network() {
    let sandbox = Sandbox::new().with_regression();
    let (model, tables) =
        ("net.qasm --observable each-z --readout --bias", "--train train.csv --test test.csv");
    let inputs = "--inputs test.csv --columns 0-3";
    let trained =
        numbers(&sandbox.json(&format!("train {model} {tables} --steps 9 --output w.csv"))["mean"]);
    assert_close(
        &sandbox.json(&format!("kernel {model} {inputs} --weights w.csv"))["mean"],
        &trained,
        1e-10,
    );
    let predict = format!("predict {model} {tables} --weights w.csv --time 0 --save fit");
    assert_close(&sandbox.json(&predict)["mean"], &trained, 1e-10);
    assert_close(&sandbox.json("apply fit --test test.csv")["mean"], &trained, 1e-10);
    sandbox.ok(&format!("inspect {model} {inputs} --weights w.csv"));

    sandbox.ok(&format!("train {IRIS} {TABLES} --steps 1 --output three.csv"));
    sandbox
        .run(&format!("predict {IRIS} {TABLES} --weights three.csv"))
        .exits(1)
        .says("3 networks");
}

#[test]
fn minimize_writes_its_weights_its_circuit_and_its_plot() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.qasm", "OPENQASM 3; input float a; input float b; qubit[2] q; ry(a) q[0]; ry(b) q[1]; cx q[0], q[1];");
    let model = "pair.qasm --observable 'X0 X1 + Z0 Z1'";
    let found = sandbox.json(&format!(
        "minimize {model} --starts 4 --output w.csv --save-circuit out.qasm --plot e.svg"
    ));
    assert_close(&found["energy"], &[-2.0], 1e-9);
    assert_close(
        &sandbox.json(&format!("evaluate {model} --weights w.csv"))["values"],
        &[-2.0],
        1e-9,
    );
    assert!(
        !sandbox.text("out.qasm").contains("input") && sandbox.text("e.svg").contains("Energy")
    );
    sandbox.run(&format!("minimize {IRIS}")).exits(1).says("--data");
    sandbox.run(&format!("minimize {model} --optimizer lbfgs --learning-rate 1")).exits(2);
}

/// Starts a command with the checkpoint `run`, and waits for its first save.
fn start(sandbox: &Sandbox, command: &str) -> Child {
    let (child, began) = (sandbox.command(command).spawn().unwrap(), Instant::now());
    while !sandbox.path("run").exists() {
        assert!(began.elapsed() < Duration::from_secs(120), "nothing was saved");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

#[test]
#[cfg(unix)]
fn a_signal_leaves_the_weights_so_far_and_a_run_that_goes_on() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let sandbox = Sandbox::new();
        let train =
            format!("train {IRIS} {TABLES} --optimizer adam --learning-rate 0.01 --batch 8");
        let command =
            format!("{train} --steps 10000000 --checkpoint run --output w.csv --output w.json");
        let child = start(&sandbox, &command);
        let kill = format!("kill -s {signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Outcome::new(&command, child.wait_with_output().unwrap())
            .exits(status)
            .says("weights so far")
            .says("saved in run");

        let so_far: serde_json::Value = serde_json::from_str(&sandbox.text("w.json")).unwrap();
        let again = sandbox.json(&format!("{train} --steps 0 --weights w.csv"));
        assert_close(&again["mean"], &numbers(&so_far["mean"]), 1e-12);
        let longer = format!("{train} --steps {}", so_far["steps"].as_u64().unwrap() + 20);
        assert_eq!(sandbox.json(&format!("{longer} --checkpoint run")), sandbox.json(&longer));
        sandbox
            .run(&format!("{longer} --checkpoint run --seed 1"))
            .exits(1)
            .says("run: ")
            .says("--seed was 0");
    }
}
