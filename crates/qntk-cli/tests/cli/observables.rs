//! Several observables, `--bias` and `--readout`.

use crate::sandbox::{Sandbox, assert_close, case, numbers};

const CASE: &str = "cases/networks/outputs";

fn three_outputs() -> String {
    format!(
        "{} --observable {CASE}/observable1.txt --observable {CASE}/observable2.txt",
        case(CASE)
    )
}

#[test]
fn each_observable_is_an_output_of_the_kernel() {
    let (sandbox, model) = (Sandbox::new(), three_outputs());
    let expected: serde_json::Value =
        serde_json::from_str(&sandbox.text(&format!("{CASE}/expected.json"))).unwrap();
    for against in [String::new(), format!("--against {CASE}/inputs.csv")] {
        let found = sandbox.json(&format!("kernel {model} {against}"));
        assert_eq!(found["outputs"], 3);
        for key in ["ntk", "covariance", "mean"] {
            assert_close(&found[key], &numbers(&expected[key]), 1e-12);
        }
    }
    assert_eq!(sandbox.json(&format!("kernel {model} --readout"))["outputs"], 1);
    assert!(sandbox.ok(&format!("inspect {model}")).stdout.contains("9 of 9"));
}

/// Every release must open this file. Never write it again.
#[test]
fn a_checkpoint_of_version_3_keeps_its_groups_and_its_bias() {
    let (sandbox, model) = (Sandbox::new(), three_outputs());
    sandbox.write("old.run", include_bytes!("version-3-outputs.run"));
    let exact = numbers(&sandbox.json(&format!("kernel {model} --bias"))["ntk"]);
    assert_close(&sandbox.json("merge old.run")["ntk"], &exact, 0.15);
    let longer = format!("kernel {model} --samples 60000 --checkpoint old.run");
    sandbox.run(&longer).exits(1).says("another run");
    assert_close(&sandbox.json(&format!("{longer} --bias"))["ntk"], &exact, 0.02);
}

#[test]
fn columns_of_labels_belong_to_the_outputs_and_far_ones_need_a_bias() {
    let sandbox = Sandbox::new();
    sandbox.write("far.csv", "x,a,b\n0,10.5,-7\n1,9.5,-8\n");
    let command =
        "predict flip.qasm --observable Z0 --observable X0 --train far.csv --test far.csv";
    sandbox.run(command.replace("far.csv", "signs.csv").as_str()).exits(1).says("2 outputs");
    sandbox.ok(&format!("{command} --label a --label b")).says("add --bias");
    let fitted = sandbox.json(&format!("{command} --label b --label a --bias").replace("X0", "Z0"));
    assert_close(&fitted["mean"], &[-7.0, 10.5, -8.0, 9.5], 1e-9);
}
