//! Messages advise only what would work for the model at hand, and summaries show no theory.

use crate::sandbox::Sandbox;

const IRIS: &str = "data/iris/circuit.qasm --observable sum-z --train data/iris/train.csv \
                    --test data/iris/test.csv --classify";

/// Two layers of RY on so many qubits, around a ladder of CX. The first qubit takes `x`.
fn ladder(qubits: usize) -> String {
    format!(
        "OPENQASM 3; const int n = {qubits}; input float x; qubit[n] q; ry(x) q[0];
         input array[float, n] a; input array[float, n] b;
         for int i in [0:n - 1] ry(a[i]) q[i];
         for int i in [0:n - 2] cx q[i], q[i + 1];
         for int i in [0:n - 1] ry(b[i]) q[i];"
    )
}

/// The message of the one warning of a `kind`.
#[track_caller]
fn warning(sandbox: &Sandbox, command: &str, kind: &str) -> String {
    let report = sandbox.json(command);
    let found = report["warnings"].as_array().unwrap().iter().find(|each| each["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind}: {}", report["warnings"]))["message"].to_string()
}

#[test]
fn an_advised_check_runs_with_noise_and_at_any_width() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "x,y\n1,1\n2,-1\n");
    let predict = "predict ladder.qasm --observable parity --train rows.csv --test rows.csv";
    for (qubits, flags) in
        [(6, ""), (6, "--noise depolarizing:0.01"), (6, "--amplitudes 1"), (30, "")]
    {
        sandbox.write("ladder.qasm", ladder(qubits));
        let predict = format!("{predict} --ridge 0 {flags}");
        assert!(
            warning(&sandbox, &format!("{predict} --check 0"), "not-lazy").contains("`check = 8`"),
            "{predict}"
        );
        assert_eq!(sandbox.json(&format!("{predict} --check 2"))["check"]["simulation_error"], 0.0);
    }
}

#[test]
fn classes_are_not_to_be_scaled_and_a_bias_is_not_to_be_added_twice() {
    let sandbox = Sandbox::new();
    let verdict = warning(&sandbox, &format!("predict {IRIS}"), "not-lazy");
    assert!(verdict.contains("larger coefficients") && !verdict.contains("smaller labels"));

    for (bias, is_advised) in [("", true), ("--bias", false)] {
        let unfitted =
            warning(&sandbox, &format!("predict {IRIS} --time 1 {bias}"), "unfittable-labels");
        assert_eq!(unfitted.contains("`bias`"), is_advised, "{unfitted}");
    }
}

#[test]
fn a_plateau_is_blamed_on_what_the_model_has() {
    let sandbox = Sandbox::new();
    sandbox.write("ladder.qasm", ladder(40));
    let inspect = "inspect ladder.qasm --inputs bits.csv --observable";
    let global = warning(&sandbox, &format!("{inspect} parity"), "barren-plateau");
    assert!(global.contains("fewer qubits") && !global.contains("noise"), "{global}");
    let noisy = format!("{inspect} Z0 --noise depolarizing:0.99@1q");
    let noisy = warning(&sandbox, &noisy, "barren-plateau");
    assert!(noisy.contains("less noise") && !noisy.contains("fewer qubits"), "{noisy}");
}

#[test]
fn the_counts_of_the_theorems_are_in_the_json_and_in_inspect_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("one.csv", "x,y\n0,1\n");
    let predict = "predict flip.qasm --observable Z0 --train one.csv --test bits.csv --ridge 0 \
                   --method sample --epsilon 0.1";
    let report = sandbox.json(predict);
    assert!(report["bound"].is_object() && report["guarantee"]["paper_samples"].is_number());
    assert!(!sandbox.ok(predict).stdout.contains("Theorem"));
    assert!(
        sandbox
            .ok("inspect flip.qasm --observable Z0 --inputs bits.csv")
            .stdout
            .contains("Theorem 3")
    );
}

#[test]
fn a_kernel_of_zero_is_not_blamed_on_data_that_the_circuit_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write("idle.qasm", "OPENQASM 3; input float t; qubit q; rz(t) q;");
    let message = warning(&sandbox, "inspect idle.qasm --observable Z0", "constant-kernel");
    assert!(message.contains("the kernel is zero") && !message.contains("rows"), "{message}");
}

#[test]
fn samples_that_go_to_the_variances_have_an_effect() {
    let sandbox = Sandbox::new();
    sandbox.write("twice.qasm", "OPENQASM 3; input float t; qubit q; rx(t) q; ry(t) q;");
    let inspect = "inspect twice.qasm --observable Z0 --samples 3000";
    let report = sandbox.json(inspect);
    assert!(
        report["method"] == "exact" && report["variance_samples"].as_u64() > Some(0),
        "{report}"
    );
    assert!(!sandbox.ok(inspect).stderr.contains("no effect"));
}
