//! `predict` and `apply`.

use serde_json::json;

use crate::sandbox::{FLIP, Sandbox, assert_close, numbers};

const NET: &str = "predict net.qasm --observable sum-z --train train.csv";

#[test]
fn time_and_rate_follow_the_gradient_flow() {
    let sandbox = Sandbox::new();
    let part = 1.0 - (-1.0_f64).exp();
    for (flags, mean) in [
        ("--time 0", 0.0),
        ("--time 1", part),
        ("--time 4 --learning-rate 0.25", part),
        ("--time 1e300", 1.0),
        ("--time inf", 1.0),
        ("--ridge 1", 0.5),
    ] {
        let report = sandbox.json(&format!(
            "predict {FLIP} --train signs.csv --test bits.csv --method exact {flags}"
        ));
        assert_close(&report["mean"], &[mean, -mean], 1e-12);
    }
}

#[test]
fn labels_that_cannot_be_fitted_get_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("ones.csv", "0,1\n1,1\n");
    sandbox
        .ok(&format!("predict {FLIP} --train ones.csv --test bits.csv"))
        .says("warning: ")
        .says("fit");
}

#[test]
fn a_rate_at_which_descent_would_diverge_gets_a_warning() {
    let sandbox = Sandbox::new();
    let command =
        format!("predict {FLIP} --train signs.csv --test bits.csv --time 1 --method exact -q");
    let stable = sandbox.ok(&format!("{command} --learning-rate 1.9")).stderr;
    assert!(stable.lines().all(|line| line.starts_with("warning: real networks")), "{stable}");
    sandbox.ok(&format!("{command} --learning-rate 2.1")).says("stable only below 2");
}

#[test]
fn several_labels_are_several_outputs() {
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", "p,x,q\n1,0,3\n-1,1,-3\n");
    let flags = "--train two.csv --test two.csv --label q --label p --output out.csv";
    let report = sandbox.json(&format!("predict {FLIP} {flags} --method exact"));
    assert_close(&report["mean"], &[3.0, 1.0, -3.0, -1.0], 1e-12);
    assert!(sandbox.text("out.csv").starts_with("mean_q,mean_p,stderr_q,stderr_p,variance\n"));
}

#[test]
fn class_names_stay_text_in_every_output() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.csv", "x,class\n0,=1+1\n1,\"<b>&, \x1b[31m\"\n");
    let command = format!("predict {FLIP} --train odd.csv --test odd.csv --classify");
    let report = sandbox.json(&format!("{command} --output out.csv --plot out.svg"));
    assert_eq!(report["predicted"], json!(["=1+1", "<b>&, \x1b[31m"]));
    assert_eq!(report["accuracy"], 1.0);

    let (table, plot) = (sandbox.text("out.csv"), sandbox.text("out.svg"));
    assert!(table.contains("\n'=1+1,") && table.contains("\n\"<b>&, "), "{table}");
    assert!(plot.contains("&lt;b&gt;&amp;") && !plot.contains(['\x1b']) && !plot.contains("<b>"));
    assert!(!sandbox.ok(&command).stdout.contains('\x1b'));
}

#[test]
fn a_saved_predictor_gives_the_same_predictions_on_reordered_columns() {
    let sandbox = Sandbox::new().with_regression();
    let reverse = |line: &str| Vec::from_iter(line.rsplit(',')).join(",") + "\n";
    sandbox.write("reversed.csv", String::from_iter(sandbox.text("test.csv").lines().map(reverse)));
    for method in ["exact", "sample", "statevector"] {
        let command = format!("{NET} --method {method} --ridge 0.05 --time 30");
        let direct = sandbox.json(&format!("{command} --test test.csv"));
        sandbox.ok(&format!("{command} --save fitted"));
        let applied = sandbox.json("apply fitted --test reversed.csv");
        for key in ["mean", "stderr", "variance", "rmse"] {
            assert_close(&applied[key], &numbers(&direct[key]), 1e-8);
        }
    }
    let saved = sandbox.read("fitted");
    sandbox.write("fitted", &saved[..saved.len() - 1]);
    sandbox.run("apply fitted --test test.csv").exits(1).says("error: fitted: ");
}

#[test]
fn baselines_are_scored_on_the_same_rows() {
    let sandbox = Sandbox::new().with_regression();
    let command = format!("{NET} --test test.csv --ridge auto --baselines --method exact");
    let report = sandbox.json(&command);
    assert_close(&report["baselines"][0]["rmse"], &numbers(&report["rmse"]), 1e-9);
    let summary = sandbox.ok(&command).stdout;
    assert!(
        ["quantum", "linear", "rbf"].iter().all(|kernel| summary.contains(kernel)),
        "{summary}"
    );
}

#[test]
fn the_digits_reach_the_accuracy_of_an_independent_exact_kernel() {
    let sandbox = Sandbox::new();
    for (circuit, tables, ridge, accuracy) in
        [("angle", "", 0.01, 0.9523), ("basis", "_bits", 0.1, 0.9021)]
    {
        let report = sandbox.json(&format!(
            "predict data/digits/{circuit}.qasm --observable sum-z --train data/digits/train{tables}.csv \
             --test data/digits/test{tables}.csv --classify --ridge {ridge} --method exact --check 0"
        ));
        assert_close(&report["accuracy"], &[accuracy], 5e-5);
    }
}

/// It was fitted on a table with the columns y, x1 and x0. Never write it again.
#[test]
fn a_predictor_of_version_1_keeps_its_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("fitted", include_bytes!("version-1.predictor"));
    sandbox.write("rows.csv", "x0,y,x1\n0.9,-1,1.5\n0.1,1,0.5\n");
    let report = sandbox.json("apply fitted --test rows.csv");
    assert_close(&report["mean"], &[-1.0, 1.0], 1e-9);
    assert_close(&report["rmse"], &[0.0], 1e-9);
}

#[test]
fn the_mean_alone_is_that_of_the_whole_report_in_every_form() {
    let sandbox = Sandbox::new().with_regression();
    let command = format!("{NET} --test test.csv --ridge 0.1");
    let whole = sandbox.json(&command);
    for solver in ["eigen", "cholesky", "cg"] {
        let flags = format!(
            "--mean-only --solver {solver} --save net.predictor --output out.csv --plot out.svg"
        );
        let fitted = sandbox.json(&format!("{command} {flags}"));
        let applied = sandbox.json("apply net.predictor --test test.csv --mean-only");
        assert_eq!((&fitted["solver"], &applied["solver"]), (&json!(solver), &json!(null)));
        for report in [fitted, applied] {
            assert_close(&report["mean"], &numbers(&whole["mean"]), 1e-7);
            assert_close(&report["rmse"], &numbers(&whole["rmse"]), 1e-7);
            assert!(
                ["stderr", "variance", "rank", "loss", "regime"]
                    .iter()
                    .all(|key| report.get(key).is_none())
            );
        }
        assert!(
            sandbox.text("out.csv").starts_with("mean\n")
                && sandbox.text("out.svg").contains("Predictions")
        );
    }
    assert_eq!(sandbox.json("apply net.predictor --test test.csv")["variance"], whole["variance"]);
    sandbox.run(&format!("{command} --solver cg")).exits(1).says("needs --mean-only");
    sandbox.run(&format!("{command} --mean-only --baselines")).exits(2);
    sandbox
        .run(&format!("{command} --solver lu"))
        .exits(2)
        .says("choose one of auto, eigen, cholesky, cg");
}

#[test]
fn a_check_of_no_networks_trains_nothing_and_goes_with_every_flag() {
    let (sandbox, command) = (Sandbox::new(), format!("predict {FLIP} --train signs.csv"));
    for flags in ["--test bits.csv", "--test bits.csv --mean-only", "--save fit"] {
        let mut plain = sandbox.json(&format!("{command} {flags}"));
        let check = plain.as_object_mut().unwrap().remove("check");
        assert_eq!(check.is_some(), flags == "--test bits.csv");
        let unchecked = sandbox.json(&format!("{command} {flags} --check 0"));
        plain["warnings"] = unchecked["warnings"].clone();
        assert_eq!(unchecked, plain);
    }
    sandbox
        .run(&format!("{command} --test bits.csv --mean-only --check 1"))
        .exits(2)
        .says("--mean-only");
    sandbox.run(&format!("{command} --save fit --check 1")).exits(2).says("add --test");
}
