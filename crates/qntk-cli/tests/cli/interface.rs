//! Scripts rely on the flags and the JSON keys, so a change to either must be deliberate.
//!
//! `QNTK_UPDATE_SNAPSHOTS=1 cargo test -p qntk-cli snapshot` rewrites the snapshots.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{FLIP, Sandbox, repository};

const COMMANDS: [&str; 12] = [
    "kernel",
    "predict",
    "train",
    "compare",
    "minimize",
    "evaluate",
    "apply",
    "inspect",
    "audit",
    "merge",
    "ansatz",
    "completions",
];

#[track_caller]
fn assert_snapshot(name: &str, found: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/snapshots").join(name);
    if std::env::var_os("QNTK_UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, found).unwrap();
    }
    assert_eq!(
        found,
        std::fs::read_to_string(path).unwrap().replace('\r', ""),
        "{name} has changed"
    );
}

/// A command's arguments and flags, each with its value's name.
fn flags(sandbox: &Sandbox, command: &str) -> BTreeSet<String> {
    let help = sandbox.ok(&format!("{command} -h")).stdout;
    // Lines of description are indented further.
    let entries = help.lines().filter(|line| !line.starts_with("        ")).map(str::trim);
    let flags = entries.filter(|line| line.starts_with(['-', '<', '[']));
    flags.filter_map(|line| line.split("  ").next()).map(String::from).collect()
}

#[test]
fn flags_match_their_snapshot() {
    let sandbox = Sandbox::new();
    let section = |command| {
        format!("{command}\n  {}\n", Vec::from_iter(flags(&sandbox, command)).join("\n  "))
    };
    assert_snapshot("flags.txt", &String::from_iter(COMMANDS.map(section)));
}

#[test]
fn the_manual_and_the_completions_have_every_flag() {
    let sandbox = Sandbox::new();
    let manual = std::fs::read_to_string(repository().join("docs/reference.md")).unwrap();
    let script = sandbox.ok("completions bash").stdout;
    // Whole names, or `--train-rotations` would stand in for `--train`.
    let names = |text: &str| {
        let is_break = |sign: char| !sign.is_ascii_alphanumeric() && sign != '-';
        BTreeSet::from_iter(text.split(is_break).map(String::from))
    };
    let (manual, script) = (names(&manual), names(&script));
    for flag in COMMANDS.iter().flat_map(|command| flags(&sandbox, command)) {
        for name in flag.split(' ').filter(|word| word.starts_with("--")) {
            assert!(manual.contains(name) && script.contains(name), "{name}");
        }
    }
}

fn add_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| add_keys(field, &format!("{path}.{key}"), keys))
        }
        Value::Array(items) if !items.is_empty() => add_keys(&items[0], &format!("{path}[]"), keys),
        _ => drop(keys.insert(format!("{path}\n"))),
    }
}

#[test]
fn json_keys_match_their_snapshot() {
    let sandbox = Sandbox::new().with_regression();
    sandbox.write("sizes.csv", "1,0,0,0,big\n0,1,0,1,small\n0,0,1,0,big\n");
    sandbox.write("rows.csv", "1,0,0,0\n");
    for (name, qubits) in [("two.qasm", 2), ("three.qasm", 3)] {
        let command = format!("ansatz brickwork --qubits {qubits} --depth 1 --encoding angle");
        sandbox.write(name, sandbox.ok(&command).stdout);
    }
    let net = "net.qasm --observable sum-z";
    let mut keys = BTreeSet::new();
    for command in [
        format!("kernel {FLIP} --inputs bits.csv --method sample --epsilon 0.1"),
        format!("kernel {FLIP} --inputs bits.csv --checkpoint run"),
        "merge run".into(),
        format!("inspect {FLIP} --inputs bits.csv"),
        format!(
            "predict {net} --train train.csv --test test.csv --ridge auto --baselines --check 2 --save fitted"
        ),
        format!(
            "predict {net} --train sizes.csv --test sizes.csv --classify --method sample --epsilon 0.1 --ridge 0"
        ),
        format!("train {net} --train train.csv --test test.csv --steps 3 --starts 2 --compare"),
        format!("train {net} --train sizes.csv --test sizes.csv --classify --steps 3 --compare"),
        format!("train {net} --train train.csv --validation test.csv --batch 2 --steps 3"),
        format!("compare {net} --train train.csv --test test.csv --steps 3"),
        "compare net.qasm two.qasm three.qasm --observable sum-z --inputs rows.csv".into(),
        format!("minimize {net} --data none --steps 3 --words 1"),
        format!("predict {net} --train train.csv --test test.csv --time 1e5 --ridge 0 --words 1"),
        "apply fitted --test test.csv".into(),
        format!("train {net} --train train.csv --steps 1 --output theta.csv"),
        format!(
            "evaluate {net} --weights theta.csv --inputs rows.csv --gradient --data-gradient --words 1"
        ),
        format!("audit {net} --train train.csv --hide 0 --ridge 0.1 --check"),
    ] {
        add_keys(&sandbox.json(&command), command.split(' ').next().unwrap(), &mut keys);
    }
    assert_snapshot("json-keys.txt", &String::from_iter(keys));
}
