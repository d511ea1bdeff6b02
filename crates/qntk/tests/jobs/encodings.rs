//! Kernels with amplitudes, with angles that are not affine, and around a centre.

use std::fs;

use qntk::ntk_estimate::{Checkpoint, Status};
use qntk::qnn_qasm::{Options, read_circuit, read_observable};
use qntk::{Estimator, Init, KernelReport, Labels, Mat, Method, Model, Predictor, Settings, Split};
use serde_json::Value;

use crate::models::{assert_within, column, repository, table, unchecked};

/// A folder of `cases/networks`.
struct Case {
    model: Model,
    inputs: Mat<f64>,
    expected: Value,
}

impl Case {
    fn read(name: &str, options: &Options) -> Self {
        let folder = repository().join("cases/networks").join(name);
        let text = |name| fs::read_to_string(folder.join(name)).unwrap();
        let circuit = read_circuit(&text("circuit.qasm"), options).unwrap();
        let observable = read_observable(&text("observable.txt"), circuit.qubits()).unwrap();
        Self {
            model: Model::new(circuit, observable).unwrap(),
            inputs: table(&folder.join("inputs.csv")),
            expected: serde_json::from_str(&text("expected.json")).unwrap(),
        }
    }

    fn amplitudes() -> Self {
        Self::read("amplitudes", &Options::default().with_amplitudes("0-2"))
    }

    fn estimator(&self, settings: Settings) -> Estimator {
        Estimator::new(self.model.clone(), settings)
    }

    fn assert_holds(&self, settings: Settings) {
        let estimator = self.estimator(settings.with_samples(8000));
        let report = qntk::kernel(&estimator, self.inputs.as_ref(), None).unwrap();
        let rows = self.inputs.nrows();
        let matrix =
            |key: &str| Mat::from_fn(rows, rows, |i, j| self.expected[key][i][j].as_f64().unwrap());
        let mean: Vec<f64> = serde_json::from_value(self.expected["mean"].clone()).unwrap();
        let KernelReport { ntk, stderr, covariance, covariance_stderr, .. } = &report;
        assert_within(ntk.as_ref(), stderr.as_ref(), matrix("ntk").as_ref(), "ntk");
        assert_within(
            covariance.as_ref(),
            covariance_stderr.as_ref(),
            matrix("covariance").as_ref(),
            "covariance",
        );
        assert_within(column(&report.mean), column(&report.mean_stderr), column(&mean), "mean");
        assert!(stderr.norm_max() < 0.02);
    }
}

fn around_the_centre() -> Settings {
    let centre = table(&repository().join("cases/networks/centre/centre.csv"));
    Settings::default().with_init(Init::Normal(0.2)).with_centre(centre.col_as_slice(0).to_vec())
}

fn one_qubit(angle: &str, settings: Settings) -> Estimator {
    let qasm = format!("input float x; input float a; qubit q; ry({angle}) q;");
    Estimator::new(qntk::read_model(&qasm, "Z0").unwrap(), settings)
}

#[test]
fn the_cases_of_amplitudes_and_of_a_centre_hold() {
    for method in [Method::Exact, Method::Statevector] {
        Case::amplitudes().assert_holds(Settings::default().with_method(method));
    }
    Case::read("centre", &Options::default()).assert_holds(around_the_centre());
}

#[test]
fn the_kernel_of_a_formula_equals_its_integral() {
    let (inputs, settings) = ([0.3, -0.1], Settings::default().with_samples(8000));
    let estimator = one_qubit("2*tanh(a*x)", settings);
    let report = qntk::kernel(&estimator, qntk::rows(&inputs, 1).unwrap(), None).unwrap();
    let slope = |a: f64, x: f64| -(2.0 * (a * x).tanh()).sin() * 2.0 * x / (a * x).cosh().powi(2);
    let points = (0..4000).map(|point| (f64::from(point) + 0.5) * std::f64::consts::TAU / 4000.0);
    let expected = Mat::from_fn(2, 2, |i, j| {
        points.clone().map(|a| slope(a, inputs[i]) * slope(a, inputs[j]) / 4000.0).sum()
    });
    assert_within(report.ntk.as_ref(), report.stderr.as_ref(), expected.as_ref(), "ntk");
    assert!(report.stderr.norm_max() < 0.02 * expected.norm_max());

    let inspected = qntk::inspect(&estimator, qntk::rows(&inputs, 1).unwrap()).unwrap();
    assert_eq!(
        (&inspected.status[..], inspected.sample_counts.entry),
        (&[Status::Alive][..], None)
    );
}

#[test]
fn methods_for_clifford_circuits_refuse_both_by_name() {
    let case = Case::amplitudes();
    for method in [Method::Exact, Method::ParameterShift] {
        let settings = Settings::default().with_method(method);
        // From uniform parameters, `exact` takes amplitudes on a few qubits.
        let init = if method == Method::Exact { Init::Normal(0.2) } else { Init::Uniform };
        let estimator = case.estimator(settings.clone().with_init(init));
        let error = estimator.estimate(case.inputs.as_ref()).unwrap_err();
        assert!(error.to_string().contains("`amplitudes`"), "{error}");
        let error = one_qubit("sin(a)", settings).estimate(Mat::zeros(1, 1).as_ref()).unwrap_err();
        assert!(error.to_string().contains("not affine") && error.line() == Some(1), "{error}");
    }
}

#[test]
fn a_formula_gets_no_guarantee_and_a_pole_no_kernel() {
    let refusal = |angle, settings| {
        one_qubit(angle, settings).estimate(Mat::zeros(1, 1).as_ref()).unwrap_err().to_string()
    };
    assert!(refusal("sin(a)", Settings::default().with_epsilon(0.1)).contains("needs a bound"));
    assert!(refusal("1/a", Settings::default().with_samples(4000)).contains("steep"));
}

#[test]
fn a_first_rotation_about_z_is_alive_behind_amplitudes() {
    let qasm = "pragma qntk amplitudes 0\ninput float a; qubit q; rz(a) q;";
    let estimator = Estimator::new(qntk::read_model(qasm, "X0").unwrap(), Settings::default());
    let report = qntk::inspect(&estimator, Mat::ones(1, 2).as_ref()).unwrap();
    assert_eq!(report.status, [Status::Alive]);
}

#[test]
fn a_centre_that_does_not_fit_is_named() {
    for (centre, cause) in
        [(vec![], "length is 0"), (vec![0.0; 2], "length is 2"), (vec![f64::NAN], "NaN")]
    {
        let estimator = one_qubit("a", Settings::default().with_centre(centre));
        let error = estimator.estimate(Mat::zeros(1, 1).as_ref()).unwrap_err().to_string();
        assert!(error.contains("`centre`") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_checkpoint_belongs_to_its_centre_its_formula_and_its_amplitudes() {
    let settings = Settings::default().with_samples(4);
    let case = Case::amplitudes();
    let formula = |angle, centre| one_qubit(angle, settings.clone().with_centre(vec![centre]));
    let (one, other_rows) = (Mat::ones(1, 1), Mat::ones(2, 6));
    for ((first, first_rows), (second, second_rows)) in [
        ((formula("sin(a*x)", 0.0), &one), (formula("sin(a*x)", 1.0), &one)),
        ((formula("sin(a*x)", 0.0), &one), (formula("cos(a*x)", 0.0), &one)),
        (
            (case.estimator(settings.clone()), &case.inputs),
            (case.estimator(settings.clone()), &other_rows),
        ),
    ] {
        let mut run = first.start(first_rows.as_ref()).unwrap();
        while run.advance().unwrap() {}
        let saved = || Checkpoint::from_bytes(&run.checkpoint().to_bytes().unwrap()).unwrap();
        assert!(first.start(first_rows.as_ref()).unwrap().resume(saved()).is_ok());
        assert!(second.start(second_rows.as_ref()).unwrap().resume(saved()).is_err());
    }
}

#[test]
fn a_saved_predictor_keeps_all_three() {
    let (amplitudes, centre) = (Case::amplitudes(), Case::read("centre", &Options::default()));
    let two = Mat::from_fn(2, 1, |row, _| row as f64 + 0.5);
    for (estimator, rows) in [
        (amplitudes.estimator(Settings::default()), amplitudes.inputs.as_ref()),
        (centre.estimator(around_the_centre()), centre.inputs.subrows(0, 2)),
        (one_qubit("a*tanh(a*x)", Settings::default()), two.as_ref()),
    ] {
        let labels = Labels::values(&[0.3, -0.2]);
        let split = Split::new(rows, &labels, rows).unwrap();
        let options = unchecked().with_time(1.0);
        let (predictor, report) = Predictor::fit(&estimator, split, &options).unwrap();
        let loaded = Predictor::from_bytes(&predictor.to_bytes().unwrap()).unwrap();
        assert!((loaded.mean(rows).unwrap() - &report.mean).norm_max() < 1e-12);
    }
}
