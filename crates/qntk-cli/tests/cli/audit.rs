//! `audit`, on classical and quantum models.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_close, numbers};

#[test]
fn classical_audits_agree_with_retraining_without_each_row() {
    let sandbox = Sandbox::new();
    for (family, activation, start, key) in [
        ("rf", "relu", "zero", "init_zero"),
        ("ntk", "h0+h3", "zero", "init_zero"),
        ("ntk", "h0+h3", "weights", "init_w0"),
    ] {
        let file = |name| sandbox.text(&format!("cases/features/{family}/{name}"));
        let (inputs, labels) = (file("train.csv"), file("labels.csv"));
        let rows =
            inputs.lines().zip(labels.lines()).map(|(input, label)| format!("{input},{label}\n"));
        sandbox.write("train.csv", String::from_iter(rows));
        let report = sandbox.json(&format!(
            "audit --features {family} --activation {activation} --start {start} \
             --weights cases/features/{family}/weights.csv --train train.csv --hide 0-1"
        ));
        let expected: Value = serde_json::from_str(&file("expected.json")).unwrap();
        assert_close(&report["stability"], &numbers(&expected[key]["self_stability"]), 1e-10);
        // The case's query 3 is row 3 with these columns zeroed.
        assert_close(&report["alignment"][3], &numbers(&expected["alignment"][3][3]), 1e-10);
    }
}

#[test]
fn hiding_what_a_circuit_ignores_hides_nothing() {
    let sandbox = Sandbox::new().with_regression();
    // The light cone of Z0 holds the first two columns, and its kernel has rank above three.
    sandbox.write("few.csv", Vec::from_iter(sandbox.text("train.csv").lines().take(4)).join("\n"));
    let command = "audit net.qasm --observable Z0 --train few.csv --method exact";
    let report = sandbox.json(&format!("{command} --hide 2,3 --fill resample"));
    assert_close(&report["alignment"], &[1.0; 3], 1e-8);
    assert_eq!(report["attack_accuracy"], 1.0);

    let report = sandbox.json(&format!("{command} --hide 0-1"));
    assert!(numbers(&report["alignment"]).iter().any(|alignment| (alignment - 1.0).abs() > 0.1));
    sandbox.ok(&format!("{command} --hide 1,3")).says("hidden (2 of 4): \"b\", \"d\"");
    sandbox.run(&format!("{command} --hide 4")).exits(1).says("--hide");
}

#[test]
fn a_singular_kernel_asks_for_a_ridge() {
    let sandbox = Sandbox::new().with_regression();
    let command = "audit --features rf --activation h1 --width 50 --train train.csv --hide 0";
    sandbox.run(command).exits(1).says("rank 4").says("--ridge");
    assert_eq!(sandbox.json(&format!("{command} --ridge 0.1"))["ridge"], 0.1);
}
