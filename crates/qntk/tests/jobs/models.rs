//! Small models, tables and comparisons for the other tests.

use std::fs;
use std::path::{Path, PathBuf};

use qntk::pauli::PauliSum;
use qntk::{Estimator, Mat, MatRef, Method, Model, Settings, Warning, ansatz};
use serde::Serialize;
use serde_json::Value;

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A CSV file of numbers under a header.
pub(crate) fn table(path: &Path) -> Mat<f64> {
    let text = fs::read_to_string(path).unwrap();
    let row = |line: &str| Vec::from_iter(line.split(',').map(|cell| cell.parse().unwrap()));
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(row).collect();
    Mat::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j])
}

pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    qntk::rows(values, 1).unwrap()
}

/// Strings of bits, each from a number with its lowest bit first.
pub(crate) fn bits(numbers: &[usize], width: usize) -> Mat<f64> {
    Mat::from_fn(numbers.len(), width, |i, j| (numbers[i] >> j & 1) as f64)
}

/// The default prediction, without the real networks that take most of its time.
pub(crate) fn unchecked() -> qntk::PredictOptions {
    qntk::PredictOptions::default().with_check(0)
}

pub(crate) fn method(method: Method) -> Settings {
    Settings::default().with_method(method)
}

pub(crate) fn brickwork(
    qubits: usize,
    depth: usize,
    encoding: ansatz::Encoding,
    settings: Settings,
) -> Estimator {
    let circuit = ansatz::brickwork(qubits, depth, encoding).unwrap();
    Estimator::new(Model::new(circuit, PauliSum::sum_z(qubits)).unwrap(), settings)
}

/// A model from the statements of an OpenQASM 3 file, with the parameter `t`. They start on line 2.
pub(crate) fn read(statements: &str, observable: &str) -> qntk::Result<Model> {
    let head = "OPENQASM 3.0; include \"stdgates.inc\"; input float t;";
    qntk::read_model(&format!("{head}\n{statements}"), observable)
}

/// f = (−1)ˣ cos t, whose kernel on x = 0, 1 is ±½ with rank 1.
pub(crate) fn flip(settings: Settings) -> Estimator {
    Estimator::new(read("input bit x; qubit q; ry(t) q; if (x) x q;", "Z0").unwrap(), settings)
}

pub(crate) fn kinds(warnings: &[Warning]) -> Vec<&'static str> {
    warnings.iter().map(|warning| warning.kind().name()).collect()
}

pub(crate) fn json(report: &impl Serialize) -> Value {
    serde_json::to_value(report).unwrap()
}

/// Asserts that each value is within five standard errors, or rounding, of the one expected.
#[track_caller]
pub(crate) fn assert_within(
    found: MatRef<'_, f64>,
    stderr: MatRef<'_, f64>,
    expected: MatRef<'_, f64>,
    what: &str,
) {
    assert_eq!(found.shape(), expected.shape(), "{what}");
    for place in (0..found.nrows()).flat_map(|i| (0..found.ncols()).map(move |j| (i, j))) {
        let (found, stderr, expected) = (found[place], stderr[place], expected[place]);
        let close = stderr.is_finite() && (found - expected).abs() <= 5.0 * stderr + 1e-9;
        assert!(close, "{what} at {place:?}: {found} ± {stderr}, but expected {expected}");
    }
}

#[track_caller]
pub(crate) fn assert_close(found: MatRef<'_, f64>, expected: MatRef<'_, f64>) {
    assert_within(found, Mat::zeros(found.nrows(), found.ncols()).as_ref(), expected, "a value");
}

/// Seeded inputs between 0 and `high`.
pub(crate) fn uniform(rows: usize, columns: usize, high: f64, seed: u64) -> Mat<f64> {
    let values = qntk::Init::Range { low: 0.0, high }.draw(rows * columns, seed, 0).unwrap();
    qntk::rows(&values, columns).unwrap().to_owned()
}

/// The whole report from a finished `estimate`.
pub(crate) fn predict_from(
    estimator: &Estimator,
    estimate: qntk::Estimate,
    split: qntk::Split<'_>,
    options: &qntk::PredictOptions,
) -> qntk::Result<qntk::PredictReport> {
    let job = qntk::PredictJob::new(estimator, split).with_estimate(Some(estimate));
    match job.run(options)?.prediction {
        qntk::Prediction::Whole(report) => Ok(*report),
        qntk::Prediction::Mean(_) => panic!("the whole report was asked for"),
    }
}
