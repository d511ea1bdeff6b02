//! The exports of Qiskit, PennyLane and Cirq in `cases/`, by every method.

use std::fs;
use std::path::Path;

use qntk::qnn_qasm::{Options, read_circuit, read_observable};
use qntk::{Estimator, KernelReport, Mat, Method, Model, Settings};
use serde_json::Value;

use crate::models::{assert_within, column, json, kinds, method, repository, table};

struct Case {
    name: String,
    model: Model,
    inputs: Mat<f64>,
    expected: Value,
}

/// The values that a case gives a flag.
fn values_of(flag: &str, expected: &Value) -> Vec<String> {
    let pairs = expected["flags"].as_array().into_iter().flat_map(|flags| flags.windows(2));
    pairs.filter(|pair| pair[0] == flag).map(|pair| pair[1].as_str().unwrap().into()).collect()
}

impl Case {
    fn settings(&self, chosen: Method) -> Settings {
        method(chosen).with_inits(&values_of("--init", &self.expected)).unwrap()
    }

    fn read(folder: &Path) -> Self {
        let text = |name| fs::read_to_string(folder.join(name)).unwrap();
        let expected: Value = serde_json::from_str(&text("expected.json")).unwrap();
        let mut options =
            Options::default().with_train_rotations(expected["flags"][0] == "--train-rotations");
        options.noise = values_of("--noise", &expected);
        let circuit = read_circuit(&text("circuit.qasm"), &options).unwrap();
        let observable = read_observable(&text("observable.txt"), circuit.qubits()).unwrap();
        let inputs = folder.join("inputs.csv");
        Self {
            name: folder.file_name().unwrap().to_string_lossy().into_owned(),
            model: Model::new(circuit, observable).unwrap(),
            inputs: if inputs.exists() { table(&inputs) } else { Mat::zeros(1, 0) },
            expected,
        }
    }

    fn all() -> Vec<Self> {
        let folders = fs::read_dir(repository().join("cases/circuits")).unwrap();
        let folders = folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
        let cases: Vec<Self> = folders.map(|folder| Self::read(&folder)).collect();
        assert!(cases.len() >= 12);
        cases
    }

    /// The class after merging, which the transpiled circuit has only then.
    fn class(&self) -> &str {
        if self.name == "transpiled_ecr_default" {
            "clifford"
        } else {
            self.expected["class"].as_str().unwrap()
        }
    }

    fn matrix(&self, key: &str) -> Mat<f64> {
        let rows = self.inputs.nrows();
        Mat::from_fn(rows, rows, |i, j| self.expected[key][i][j].as_f64().unwrap())
    }

    fn run(&self, settings: Settings) -> qntk::Result<KernelReport> {
        qntk::kernel(&Estimator::new(self.model.clone(), settings), self.inputs.as_ref(), None)
    }

    fn check_values(&self, report: &KernelReport) {
        let what = |key| format!("{key} of {} by {}", self.name, report.method);
        let (ntk, covariance) = (self.matrix("ntk"), self.matrix("covariance"));
        let mean: Vec<f64> = serde_json::from_value(self.expected["mean"].clone()).unwrap();
        assert_within(report.ntk.as_ref(), report.stderr.as_ref(), ntk.as_ref(), &what("ntk"));
        assert_within(
            column(&report.mean),
            column(&report.mean_stderr),
            column(&mean),
            &what("mean"),
        );
        let (found, stderr) = (report.covariance.as_ref(), report.covariance_stderr.as_ref());
        assert_within(found, stderr, covariance.as_ref(), &what("covariance"));
        // Error bars that are exact, or too narrow to hide a wrong kernel.
        let widest = if report.method == Method::Exact { 0.0 } else { 0.05 * ntk.norm_max() };
        assert!(report.stderr.norm_max() <= widest, "{}", what("stderr"));
    }

    fn check(&self, report: &KernelReport) {
        self.check_values(report);
        let what = |key| format!("{key} of {} by {}", self.name, report.method);
        let keys = json(report);
        assert_eq!(keys["class"], self.class(), "{}", what("class"));
        assert_eq!(
            (&keys["qubits"], &keys["parameters"]),
            (&self.expected["qubits"], &self.expected["parameters"])
        );
        let constant = self.name == "constant_kernel_on_purpose";
        assert_eq!(
            kinds(&report.warnings),
            &["constant-kernel"][..constant.into()],
            "{}",
            what("warnings")
        );
    }
}

/// Each case of these classes must match, and each other one must be refused with a line.
fn check_all(settings: &Settings, classes: &[&str]) {
    for case in Case::all() {
        match (case.run(settings.clone()), classes.contains(&case.class())) {
            (Ok(report), true) => case.check(&report),
            (Err(error), false) => assert!(error.line().is_some(), "{}: {error}", case.name),
            (outcome, _) => panic!("{} by {}: {outcome:?}", case.name, settings.method),
        }
    }
}

const CLASSES: [&str; 4] = ["clifford", "product", "general", "shared"];

#[test]
fn by_exact() {
    check_all(&method(Method::Exact), &CLASSES);
}

#[test]
fn by_sample() {
    for case in Case::all() {
        // A sample of sums of words is many walks, and its default samples are enough.
        let mut settings = method(Method::Sample);
        settings.samples = CLASSES[..2].contains(&case.class()).then_some(100_000);
        case.check(&case.run(settings).unwrap());
    }
}

#[test]
fn by_parameter_shift() {
    check_all(&method(Method::ParameterShift).with_samples(4096), &CLASSES[..1]);
}

#[test]
fn by_statevector() {
    check_all(&method(Method::Statevector).with_samples(4096), &CLASSES);
}

#[test]
fn by_auto() {
    check_all(&Settings::default(), &CLASSES);
}

#[test]
fn a_hundred_qubits_with_cones_as_wide_as_the_register() {
    let case = Case::read(&repository().join("cases/wide/efficient_su2_100"));
    let report = case.run(method(Method::Sample)).unwrap();
    let (theirs, rows) = (case.matrix("stderr"), case.inputs.nrows());
    let both = Mat::from_fn(rows, rows, |i, j| theirs[(i, j)].hypot(report.stderr[(i, j)]));
    assert_within(report.ntk.as_ref(), both.as_ref(), case.matrix("ntk").as_ref(), "ntk");
    assert!(both.norm_max() < 2e-3);
    assert_eq!((report.qubits, report.parameters), (100, 800));
    assert_eq!(json(&report)["class"], case.class());
    let refusal = case.run(method(Method::Statevector)).unwrap_err();
    assert!(refusal.to_string().contains("light cone"), "{refusal}");
}

#[test]
fn networks_beyond_the_class_of_the_paper() {
    for name in ["controlled", "reupload", "scaled", "zz", "normal", "centre", "range", "noisy"] {
        let folder = repository().join("cases/networks").join(name);
        let case = Case::read(&folder);
        let mut settings = case.settings(Method::Auto);
        if let Ok(text) = fs::read_to_string(folder.join("centre.csv")) {
            let numbers = text.split([',', '\n']).filter_map(|number| number.trim().parse().ok());
            settings = settings.with_centre(numbers.collect());
        }
        for chosen in [Method::Exact, Method::Sample] {
            case.check_values(&case.run(settings.clone().with_method(chosen)).unwrap());
        }
    }
}

/// The first rows of a wide case, against a reference with standard errors of its own.
fn check_wide(case: &Case, widest: f64) {
    let rows = case.expected["ntk"].as_array().unwrap().len();
    let estimator =
        Estimator::new(case.model.clone(), case.settings(Method::Sample).with_samples(512));
    let report = qntk::kernel(&estimator, case.inputs.subrows(0, rows), None).unwrap();
    let theirs = |key: &str, i: usize, j: usize| case.expected[key][i][j].as_f64().unwrap();
    let both = Mat::from_fn(rows, rows, |i, j| theirs("stderr", i, j).hypot(report.stderr[(i, j)]));
    let ntk = Mat::from_fn(rows, rows, |i, j| theirs("ntk", i, j));
    assert_within(report.ntk.as_ref(), both.as_ref(), ntk.as_ref(), &case.name);
    assert!(both.norm_max() < widest * ntk.norm_max(), "{}: {}", case.name, both.norm_max());
}

#[test]
fn a_hundred_qubits_with_any_encoding() {
    for name in
        ["reupload-100x4", "reupload-100x12", "zz-100x4", "controlled-100x6", "scaled-100x4"]
    {
        let case = Case::read(&repository().join("cases/wide").join(name));
        check_wide(&case, 0.04);
    }
}

#[test]
fn a_hundred_qubits_with_small_angles_or_noise() {
    for name in ["normal-100x4", "normal-100x12", "noisy-100x6"] {
        check_wide(&Case::read(&repository().join("cases/wide").join(name)), 0.04);
    }
}

#[test]
fn a_transpiled_circuit_has_the_kernel_of_the_plain_one() {
    check_wide(&Case::read(&repository().join("cases/wide/efficient_su2_100_transpiled")), 0.05);
}

#[test]
fn a_rectangular_kernel_is_a_block_of_the_square_one() {
    for case in Case::all().iter().filter(|case| case.inputs.nrows() > 2) {
        let estimator = Estimator::new(case.model.clone(), Settings::default());
        let (x, y) = case.inputs.split_at_row(2);
        let report = qntk::kernel(&estimator, x, Some(y)).unwrap();
        let expected = case.matrix("ntk");
        assert_within(
            report.ntk.as_ref(),
            report.stderr.as_ref(),
            expected.get(..2, 2..),
            &case.name,
        );
        assert_eq!(report.mean.len(), 2);
        assert!(qntk::kernel(&estimator, x, Some(y.subrows(0, 0))).is_err());
    }
}
