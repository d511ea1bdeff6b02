//! Files as other libraries export them.

use std::fs;
use std::path::{Path, PathBuf};

use approx::assert_abs_diff_eq;
use pauli::PauliSum;
use qnn_circuit::Circuit;
use qnn_qasm::{Options, read_circuit, read_observable};
use serde_json::Value;

use crate::{dense, read};

pub(crate) struct Case {
    pub(crate) text: String,
    pub(crate) circuit: Circuit,
    observable: PauliSum,
    folder: PathBuf,
    expected: Value,
}

/// The entries of a folder of `cases/`, by name.
pub(crate) fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases").join(folder);
    let mut entries: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    assert!(!entries.is_empty());
    entries
}

pub(crate) fn cases(folder: &str) -> Vec<Case> {
    let load = |folder: PathBuf| {
        let file = |name| fs::read_to_string(folder.join(name)).unwrap();
        let (text, expected) =
            (file("circuit.qasm"), serde_json::from_str::<Value>(&file("expected.json")).unwrap());
        let options =
            Options::default().with_train_rotations(expected["flags"][0] == "--train-rotations");
        let circuit = read_circuit(&text, &options).unwrap();
        let observable =
            read_observable(&file("observable.txt"), circuit.qubits()).unwrap().words().clone();
        Case { text, circuit, observable, folder, expected }
    };
    entries(folder).into_iter().filter(|entry| entry.is_dir()).map(load).collect()
}

#[test]
fn every_case_has_its_qubits_parameters_and_features() {
    for Case { circuit, observable, folder, expected, .. } in
        cases("circuits").into_iter().chain(cases("wide"))
    {
        assert_eq!(circuit.qubits(), expected["qubits"], "{folder:?}");
        assert_eq!(circuit.parameter_names().len(), expected["parameters"], "{folder:?}");
        let inputs = fs::read_to_string(folder.join("inputs.csv")).unwrap_or_default();
        let columns = inputs.lines().next().map_or(0, |header| header.split(',').count());
        assert_eq!(circuit.feature_names().len(), columns, "{folder:?}");
        assert!(!observable.terms().is_empty());
    }
}

#[test]
fn exports_have_the_values_that_their_libraries_compute() {
    let files = [include_str!("../exports/exports.json"), include_str!("../exports/others.json")];
    let exports = files.map(|file| serde_json::from_str::<Vec<Value>>(file).unwrap()).concat();
    assert_eq!(exports.len(), 19 + 12);
    for export in exports {
        let numbers = |key| serde_json::from_value::<Vec<f64>>(export[key].clone()).unwrap();
        let reading = Options::default().read(export["circuit"].as_str().unwrap());
        let mut reading = reading.unwrap_or_else(|error| panic!("{}: {error}", export["source"]));
        for observable in export["observables"].as_array().unwrap() {
            let observable = reading.observable(observable.as_str().unwrap()).unwrap();
            assert_eq!(reading.warnings, []);
            let value = dense::value(
                &reading.circuit,
                observable.words(),
                &numbers("theta"),
                &numbers("x"),
            );
            let wanted = export["value"].as_f64().unwrap();
            let tolerance = export["tolerance"].as_f64().unwrap_or(1e-10);
            assert!(wanted.abs() > 1e-3, "a zero proves little: {}", export["source"]);
            assert!(
                (value - wanted).abs() < tolerance,
                "{}: {value}, not {wanted}",
                export["source"]
            );
        }
    }
}

#[test]
fn trained_rotations_give_the_export_back_at_its_own_angles() {
    let numeric: Vec<_> =
        cases("circuits").into_iter().filter(|case| case.expected["flags"].is_array()).collect();
    assert_eq!(numeric.len(), 2);
    for Case { text, circuit, observable, .. } in numeric {
        let fixed = read(&text);
        let found = dense::value(&circuit, &observable, &dense::angles(&fixed, &[], &[]), &[]);
        assert_abs_diff_eq!(found, dense::value(&fixed, &observable, &[], &[]), epsilon = 1e-12);
    }
}
