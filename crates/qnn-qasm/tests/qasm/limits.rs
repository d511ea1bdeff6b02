//! Small texts that ask for too much, and long ones that must be read.

use qnn_qasm::{Error, read_observable};

use crate::dense::angles;
use crate::{read, refusal};

#[track_caller]
fn assert_limit(error: Error, unit: &str) {
    assert!(
        matches!(error, Error::Limit { .. }) && error.to_string().contains(unit),
        "{unit}: {error}"
    );
}

/// Gates `g1` to `g{levels}` above a `g0`. In their body, `G` is the gate below.
fn tower(bottom: &str, body: &str, levels: usize) -> String {
    let level = |level| {
        format!("gate g{level}(a) q {{ {} }}\n", body.replace('G', &format!("g{}", level - 1)))
    };
    let levels_text: String = (1..=levels).map(level).collect();
    format!("input float x; gate g0(a) q {{ {bottom} }} {levels_text} g{levels}(x) $0;")
}

#[test]
fn deep_nesting_is_refused() {
    for text in [
        format!("rx({}1) $0;", "(".repeat(100_000)),
        format!("rx({}1) $0;", "-".repeat(100_000)),
        format!("rx({}1) $0;", "2**".repeat(100_000)),
        format!("rx({}1) $0;", "sin(".repeat(100_000)),
        format!("rx({}1) $0;", "x[".repeat(100_000)),
        format!("rx({}1) $0;", "int[".repeat(100_000)),
        "{".repeat(100_000),
        "if (true) ".repeat(100_000),
        "if (true) x $0; else ".repeat(100_000),
        "for int i in [0:1] ".repeat(100_000),
        "inv @ ".repeat(100_000),
        tower("x q;", "G(a) q;", 10_000),
    ] {
        assert_limit(refusal(&text), "nested");
    }
    assert_limit(read_observable(&"(".repeat(100_000), 1).unwrap_err(), "nested");
}

#[test]
fn nesting_within_the_limit_is_read() {
    assert_eq!(angles(&read(&tower("rx(a) q;", "G(a + 1) q;", 95)), &[], &[0.5]), [95.5]);
    assert_eq!(
        angles(&read(&format!("rx({}1{}) $0;", "(".repeat(99), ")".repeat(99))), &[], &[]),
        [1.0]
    );
}

#[test]
fn what_is_never_expanded_costs_nothing() {
    let doubling = tower("h q;", "G(a) q; G(a) q;", 80);
    for guard in ["if (false)", "for int i in [1:0]"] {
        let text = doubling.replace("g80(x)", &format!("x $0; {guard} g80(x)"));
        assert_eq!(read(&text).instructions().len(), 1);
    }
}

#[test]
fn long_chains_are_read() {
    assert_eq!(angles(&read(&format!("rx({}1) $0;", "1+".repeat(300_000))), &[], &[]), [300_001.0]);
    assert_eq!(
        angles(&read(&format!("input float x; rx({}x) $0;", "x+".repeat(40_000))), &[], &[2.0]),
        [80_002.0]
    );
    assert_eq!(
        read_observable(&("Z0 + ".repeat(100_000) + "Z0"), 1).unwrap().one_norm(),
        100_001.0
    );
}

#[test]
fn expansion_is_bounded() {
    let controls: Vec<_> = (0..41).map(|qubit| format!("${qubit}")).collect();
    for (text, unit) in [
        (tower("", "G(a) q; G(a) q;", 80), "steps"),
        (tower("h q;", "G(a) q; G(a) q;", 80), "gates"),
        ("for int i in [0:9999] for int j in [0:9999] h $0;".into(), "gates"),
        ("for int i in [0:99] for int j in [0:i * 1000000000] {}".into(), "steps"),
        (tower("rx(a) q;", "G(a * a) q;", 80), "in one angle"),
        (format!("input float x; rx({}x) $0;", "x+".repeat(100_000)), "in one angle"),
        ("for int i in [0:1000000000000] {}".into(), "steps"),
        ("pow(1e300) @ rx(1) $0;".into(), "steps"),
        ("pow(10000000) @ h $0;".into(), "gates"),
        ("qubit[1000000] q; h q; h q; h q; h q; h q;".into(), "gates"),
        (format!("ctrl(40) @ x {};", controls.join(",")), "gates after expansion"),
        ("qubit[1000000000000] q;".into(), "qubits"),
        ("qubit[600000] q; qubit[600000] r;".into(), "qubits"),
        ("h $99999999999999999999999;".into(), "qubits"),
        ("input bit[1000000000000] x;".into(), "inputs"),
        ("h $0;".repeat(4_000_001), "statements"),
        (format!("rx({}1) $0;", "1+".repeat(5_000_000)), "tokens"),
        ("a".repeat(1000), "name"),
        (" ".repeat(129 << 20), "bytes"),
    ] {
        assert_limit(refusal(&text), unit);
    }
    let doubling: String = (0..60).map(|qubit| format!("(X{qubit} + Z{qubit})")).collect();
    assert_limit(read_observable(&doubling, 60).unwrap_err(), "in an observable");
    assert_limit(read_observable("sum-z", usize::MAX).unwrap_err(), "terms");
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let write = |qubits| qnn_qasm::write_circuit(&qnn_circuit::Circuit::new(qubits, 0));
    assert_eq!(read(&write(1_000_000).unwrap()).qubits(), 1_000_000);
    assert!(write(1_000_001).unwrap_err().to_string().contains("over 1000000 qubits"));
}
