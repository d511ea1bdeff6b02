//! The verdict on a prediction, and its check by real training.

use std::fs;

use qntk::ansatz::Encoding;
use qntk::ntk_estimate::Checkpoint;
use qntk::{
    Estimator, Labels, Mat, Method, PredictOptions, PredictReport, Regime, Settings, Split,
    TrainOptions,
};

use crate::models::{brickwork, kinds, method, repository, table, unchecked};

/// Rows of smooth angles, with the signs of one column as labels. The last 20 are for testing.
fn predict(
    estimator: &Estimator,
    rows: usize,
    options: &PredictOptions,
) -> qntk::Result<PredictReport> {
    let (inputs, labels) = task(estimator, rows);
    let (train, test) = inputs.split_at_row(rows);
    qntk::predict(estimator, Split::new(train, &labels, test)?, options)
}

fn task(estimator: &Estimator, rows: usize) -> (Mat<f64>, Labels) {
    let draw = |row| qntk::Init::Uniform.draw(10, 7, row as u64).unwrap();
    let inputs =
        Mat::from_fn(rows + 20, estimator.model().features(), |row, at| draw(row)[at % 10] / 2.0);
    let signs = Vec::from_iter((0..rows).map(|row| inputs[(row, 0)].cos().signum()));
    (inputs, Labels::values(&signs))
}

fn network(qubits: usize, depth: usize) -> Estimator {
    brickwork(qubits, depth, Encoding::Angle, Settings::default())
}

fn doubt(report: &PredictReport) -> String {
    let warning = report.warnings.iter().find(|warning| warning.kind().name() == "not-lazy");
    assert_eq!(warning.is_some(), report.regime != Regime::Lazy);
    warning.map_or(String::new(), ToString::to_string)
}

#[test]
fn a_wide_network_is_lazy_and_real_training_bears_that_out() {
    for options in [unchecked().with_time(3.0), unchecked().with_ridge(0.1)] {
        let report = predict(&network(200, 1), 8, &options).unwrap();
        assert_eq!((report.regime, kinds(&report.warnings)), (Regime::Lazy, vec![]));
        assert!(report.signals.unwrap().change > 0.2);
        let check = predict(&network(200, 1), 8, &options.with_check(6)).unwrap().check.unwrap();
        assert!(check.gap.unwrap() + check.gap_noise.unwrap() < 0.1, "{check:?}");
        assert!(check.gap_noise < check.noise, "{check:?}");
    }
}

#[test]
fn ten_qubits_on_forty_rows_are_not_lazy() {
    for depth in [2, 3] {
        let converged = predict(&network(10, depth), 40, &unchecked()).unwrap();
        assert!(doubt(&converged).contains("ridge"), "{:?}", converged.signals);
        let rate = converged.max_learning_rate.unwrap() / 2.0;
        let early = unchecked().with_time(30.0).with_learning_rate(rate);
        let early = predict(&network(10, depth), 40, &early).unwrap();
        assert_ne!(early.regime, Regime::Lazy, "{:?}", early.signals);
    }
    let crowded = predict(&network(6, 1), 40, &unchecked().with_ridge(1e-3)).unwrap();
    assert!(doubt(&crowded).contains("degrees of freedom"), "{:?}", crowded.signals);
    let checked = predict(&network(10, 2), 40, &unchecked().with_check(8)).unwrap();
    assert!(checked.check.as_ref().unwrap().distance > 0.3 && doubt(&checked).contains("measured"));
}

#[test]
fn the_digits_turn_the_rotations_too_far_to_be_lazy() {
    let folder = repository().join("data/digits");
    let model = qntk::read_model(&fs::read_to_string(folder.join("angle.qasm")).unwrap(), "sum-z");
    let rows = table(&folder.join("train.csv"));
    let labels = Labels::classes(rows.col(64).iter());
    let split = Split::new(rows.subcols(0, 64), &labels, rows.submatrix(0, 0, 0, 64)).unwrap();
    let options = unchecked().with_ridge(0.01);
    let report =
        qntk::predict(&Estimator::new(model.unwrap(), Settings::default()), split, &options);
    assert!(doubt(&report.unwrap()).contains("radians"));
}

#[test]
fn outputs_beyond_the_observable_are_outside() {
    let qasm = fs::read_to_string(repository().join("data/iris/circuit.qasm")).unwrap();
    let estimator = Estimator::new(qntk::read_model(&qasm, "Z0").unwrap(), Settings::default());
    let (inputs, _) = task(&estimator, 10);
    let labels = Labels::values(&[14.0; 30]);
    let split = Split::new(inputs.as_ref(), &labels, inputs.as_ref()).unwrap();
    let report = qntk::predict(&estimator, split, &unchecked().with_ridge(0.01)).unwrap();
    assert_eq!(report.regime, Regime::Outside);
    assert!(doubt(&report).contains("range, -1 to 1") && doubt(&report).contains("smaller labels"));
}

#[test]
fn the_distance_is_that_of_the_networks_that_train_gives() {
    let (estimator, options) = (network(6, 1), unchecked().with_time(2.0));
    let report = predict(&estimator, 5, &options.with_check(3)).unwrap();
    let check = report.check.unwrap();
    let (inputs, labels) = task(&estimator, 5);
    let (train, test) = inputs.split_at_row(5);
    let same = TrainOptions::default().with_starts(3).with_steps(check.steps);
    let same = same.with_learning_rate(2.0 / check.steps as f64);
    let real = qntk::train(&estimator, Split::new(train, &labels, test).unwrap(), &same).unwrap();
    // The labels are ±1, so their rms is 1.
    let distance = (real.mean - report.mean).norm_l2() / 20f64.sqrt();
    assert!((check.distance - distance).abs() < 1e-12 && distance > 0.01);
}

#[test]
fn a_network_that_does_not_settle_gets_a_verdict_and_no_check() {
    let settings = method(Method::Sample).with_samples(512).with_words(2048);
    let estimator = brickwork(60, 14, Encoding::Angle, settings);
    let options = unchecked().with_time(0.5);
    assert_eq!(predict(&estimator, 4, &options).unwrap().regime, Regime::Lazy);
    let error = predict(&estimator, 4, &options.with_check(2)).unwrap_err().to_string();
    assert!(error.contains("`check`") && error.contains("15 qubits at a time"), "{error}");
}

#[test]
fn an_estimate_from_bytes_needs_its_estimator_for_a_verdict() {
    let estimator = brickwork(100, 1, Encoding::Angle, method(Method::Sample));
    let ((inputs, labels), options) = (task(&estimator, 4), unchecked().with_time(1.0));
    let (train, test) = inputs.split_at_row(4);
    let split = Split::new(train, &labels, test).unwrap();
    let mut run = estimator.start(inputs.as_ref()).unwrap();
    while run.advance().unwrap() {}
    let read = || {
        Checkpoint::from_bytes(&run.checkpoint().to_bytes().unwrap()).unwrap().estimate().unwrap()
    };

    let direct = qntk::predict(&estimator, split, &options).unwrap();
    let with = crate::models::predict_from(&estimator, read(), split, &options).unwrap();
    assert_eq!((with.regime, with.signals), (Regime::Lazy, direct.signals));
}
