//! Saved predictors and checkpoints: those of earlier releases, their names, and who may read them.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_close, numbers, repository};

#[test]
fn the_files_of_each_release_give_what_they_gave() {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&repository().join("compatibility/stored"));
    for (release, count) in [("22c450f", 7), ("05885ea", 16)] {
        let results: Vec<Value> =
            serde_json::from_slice(&sandbox.read(&format!("{release}/results.json"))).unwrap();
        assert_eq!(results.len(), count);
        for result in results {
            let (command, gave) = (result["command"].as_str().unwrap(), &result["gave"]);
            let found = sandbox.json(command);
            for (key, expected) in gave.as_object().unwrap() {
                match key.as_str() {
                    "method" | "predicted" => assert_eq!(&found[key], expected, "{command}"),
                    _ => assert_close(&found[key], &numbers(expected), 1e-9),
                }
            }
            if command.starts_with("apply") {
                let alone = sandbox.json(&format!("{command} --mean-only"));
                assert_close(&alone["mean"], &numbers(&gave["mean"]), 1e-9);
            }
        }
    }
}

#[test]
fn an_old_predictor_says_so_if_it_lost_which_parameter_has_a_start_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&repository().join("compatibility/stored"));
    let outcome = sandbox.run("apply 05885ea/one-member.predictor --test d-new.csv");
    outcome.exits(1).says("`x1` a start of its own").says("fit it anew");
}

#[test]
fn a_predictor_is_the_fit_whatever_its_symbols_are_called() {
    for (data, parameters, flags) in [
        (["d0", "d1"], ["a", "b"], "--data d"),
        (["d0", "d1"], ["x0", "x1"], "--data d --init x=normal:0.1"),
        (["d0", "d1"], ["x0", "x_1_0"], "--data d --init x=normal:0.1"),
        (["θ_3", "θ_7"], ["x0", "x1"], "--data θ --init x1=uniform:0:1"),
        (["x0", "x1"], ["t", "sin_"], "--init t=normal:0.2"),
    ] {
        let sandbox = Sandbox::new();
        let ([u, v], [a, b]) = (data, parameters);
        let inputs = String::from_iter([u, v, a, b].map(|name| format!("input float {name};")));
        let gates = format!("ry({u}) q; rx({a}) q; rz({v}) q; ry({b}) q;");
        sandbox.write("net.qasm", format!("OPENQASM 3; {inputs} qubit q; {gates}"));
        sandbox.write("train.csv", format!("{v},{u},y\n0.1,0.9,0.5\n1.2,0.3,-0.2\n2,1.4,0.1\n"));
        sandbox.write("test.csv", format!("{u},{v}\n0.4,1.7\n"));
        let fit = sandbox.json(&format!(
            "predict net.qasm --observable Z0 --train train.csv --test test.csv --ridge 0.01 --check 0 --save fit {flags}"
        ));
        assert_eq!(sandbox.json("apply fit --test test.csv"), fit, "{flags}");
        sandbox.ok("apply fit --test train.csv").says("by name");
    }
}

#[cfg(unix)]
#[test]
fn files_that_hold_training_rows_are_private() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    for name in ["old.predictor", "old.csv"] {
        sandbox.write(name, "");
        fs::set_permissions(sandbox.path(name), Permissions::from_mode(0o644)).unwrap();
    }
    let predict = format!("predict {} --train signs.csv --test bits.csv", crate::sandbox::FLIP);
    sandbox.ok(&format!("{predict} --save new.predictor --checkpoint first.run"));
    sandbox.ok(&format!("{predict} --save old.predictor --output old.csv"));
    sandbox.ok("merge first.run --checkpoint merged.run");
    assert_eq!(["new.predictor", "old.predictor", "first.run", "merged.run"].map(mode), [0o600; 4]);
    assert_eq!(mode("old.csv"), 0o644);
}

#[test]
fn a_checkpoint_of_truncated_draws_gives_what_it_gave() {
    let sandbox = Sandbox::new();
    sandbox.write("run", include_bytes!("version-4-truncated.run"));
    let merged = sandbox.json("merge run");
    assert_eq!(merged["method"], "propagation");
    assert_close(&merged["ntk"][0], &[1.58518770731791, 1.0761873279587197], 1e-12);
    assert_close(&merged["stderr"][0], &[0.3183359965587765, 0.28048375641309914], 1e-12);
}

#[test]
fn a_predictor_keeps_the_words_of_its_fit() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "net.qasm",
        sandbox.ok("ansatz brickwork --qubits 6 --depth 6 --encoding angle").stdout,
    );
    sandbox.write("train.csv", "0.1,0.5,0.2,0.9,0.3,0.4,1\n0.7,0.2,0.6,0.1,0.8,0.5,-1\n");
    sandbox.write("test.csv", "0.3,0.3,0.1,0.6,0.2,0.7\n");
    let fit = "predict net.qasm --observable sum-z --train train.csv --test test.csv --ridge 0.1 --save fit \
               --method propagation --samples 40 --init normal:0.2 --check 0";
    let exact = sandbox.json(fit);
    let truncated = sandbox.json(&format!("{fit} --words 384"));
    assert_ne!(truncated["mean"], exact["mean"]);
    assert_eq!(sandbox.json("apply fit --test test.csv"), truncated);
}
