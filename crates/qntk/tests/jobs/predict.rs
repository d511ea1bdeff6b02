//! Predictions, baselines and warnings.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use qntk::ansatz::Encoding;
use qntk::{
    Error, Estimator, Labels, Mat, Method, PredictOptions, Ridge, Settings, Split, predict,
};

use crate::models::{
    assert_close, bits, brickwork, column, flip, json, kinds, method, predict_from, read,
    repository, table, unchecked,
};

/// The paper's μ∞.
fn without_ridge() -> PredictOptions {
    unchecked().with_ridge(0.0)
}

/// f = cos(x + t), for which K = K₀ = cos(x − x′)/2.
fn wave() -> Estimator {
    Estimator::new(
        read("input float x; qubit q; ry(x) q; ry(t) q;", "Z0").unwrap(),
        Settings::default(),
    )
}

#[test]
fn one_row_follows_the_closed_forms() {
    let labels = Labels::Values(qntk::rows(&[2.0, -1.0], 2).unwrap().to_owned());
    let truth = Labels::Values(Mat::zeros(1, 2));
    let split = Split::new(column(&[0.0]), &labels, column(&[1.0]))
        .unwrap()
        .with_test_labels(&truth)
        .unwrap();
    let options = unchecked().with_time(3.0).with_learning_rate(0.5);
    let report = predict(&wave(), split, &options).unwrap();

    let left = |time: f64| (-0.25 * time).exp();
    let influence = 1_f64.cos() * (1.0 - left(3.0));
    assert_close(report.mean.transpose(), column(&[2.0 * influence, -influence]));
    let variance = 0.5 - influence * 1_f64.cos() + 0.5 * influence * influence;
    assert_close(column(&report.variance), column(&[variance]));
    assert_abs_diff_eq!(report.rmse.unwrap(), 2.5_f64.sqrt() * influence, epsilon = 1e-12);
    let loss = Vec::from_iter(report.loss.time.iter().map(|&time| 3.0 * left(time).powi(2)));
    assert_close(column(&report.loss.loss), column(&loss));
    assert_eq!(
        (report.loss.time.last(), report.loss.loss.last()),
        (Some(&3.0), Some(&report.training_loss))
    );
    assert_abs_diff_eq!(report.max_learning_rate.unwrap(), 4.0, epsilon = 1e-12);
    assert!(report.bound.is_none() && report.classes.is_none());
}

#[test]
fn classes_keep_their_names_and_go_in_numeric_order() {
    let (labels, truth) = (Labels::classes([10, 9]), Labels::classes(["9", "10", "ten"]));
    let split = Split::new(column(&[0.0, 1.5]), &labels, column(&[1.4, 0.1, 0.0])).unwrap();
    let report =
        predict(&wave(), split.with_test_labels(&truth).unwrap(), &without_ridge()).unwrap();
    let keys = json(&report);
    assert_eq!(keys["classes"], serde_json::json!(["9", "10"]));
    assert_eq!(keys["predicted"], serde_json::json!(["9", "10", "10"]));
    assert_eq!(
        (report.accuracy, kinds(&report.warnings)),
        (Some(2.0 / 3.0), vec!["unseen-class", "not-lazy"])
    );
    assert_eq!(keys["mean"][2][1], report.mean[(2, 1)]);
    assert!(keys["warnings"][0]["message"].as_str().unwrap().contains("(ten)"));
    let bound = report.bound.unwrap();
    assert!(bound.uniform_samples > bound.pointwise_samples && !bound.estimated_kernel);
}

#[test]
fn doubtful_predictions_carry_warnings() {
    let warnings = |estimator: &Estimator, train: Mat<f64>, labels: &[f64]| {
        let labels = Labels::values(labels);
        let split = Split::new(train.as_ref(), &labels, train.as_ref()).unwrap();
        kinds(&predict(estimator, split, &without_ridge()).unwrap().warnings)
    };
    let repeated = warnings(&flip(Settings::default()), bits(&[0, 1, 0], 1), &[1.0, -1.0, 2.0]);
    assert_eq!(
        repeated,
        ["unfittable-labels", "conflicting-rows", "labels-out-of-range", "not-lazy"]
    );
    let phase = read("input float x; qubit q; rz(x) q; ry(t) q;", "Z0").unwrap();
    let phase = Estimator::new(phase, Settings::default());
    assert_eq!(warnings(&phase, bits(&[0, 1], 1), &[1.0, 1.0]), ["constant-kernel", "not-lazy"]);

    let labels = Vec::from_iter((0..20).map(|row| f64::from(row * row % 7)));
    let sampled = |samples| {
        let estimator =
            brickwork(8, 4, Encoding::Basis, method(Method::Sample).with_samples(samples));
        warnings(&estimator, bits(&Vec::from_iter((0..20).map(|row| row * 37 % 256)), 8), &labels)
    };
    assert!(sampled(32).contains(&"noisy-spectrum"));
    assert_eq!(sampled(20_000), ["not-lazy"]);
}

#[test]
fn a_resumed_run_predicts_as_a_plain_one_and_reports_its_guarantee() {
    let (train, test, labels) =
        (bits(&[0, 3, 5], 3), bits(&[6], 3), Labels::values(&[1.0, 0.0, 2.0]));
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let (inputs, options) = (split.inputs().unwrap(), without_ridge());
    let estimator = brickwork(3, 2, Encoding::Basis, method(Method::Sample).with_epsilon(0.05));
    let mut run = estimator.start(inputs.as_ref()).unwrap();
    run.advance().unwrap();
    let resumed = estimator.start(inputs.as_ref()).unwrap().resume(run.checkpoint()).unwrap();
    let report = predict_from(&estimator, resumed.finish().unwrap(), split, &options).unwrap();
    assert_eq!(json(&report), json(&predict(&estimator, split, &options).unwrap()));
    let guarantee = report.guarantee.unwrap();
    assert!(
        guarantee.epsilon <= 0.05
            && guarantee.paper_samples.unwrap() > 100.0 * report.samples as f64
    );
    assert!(report.bound.unwrap().estimated_kernel);

    let foreign = estimator.estimate(train.as_ref()).unwrap();
    assert!(matches!(predict_from(&estimator, foreign, split, &options), Err(Error::Data(_))));
    let stopped = estimator.with_progress(|_| ControlFlow::Break(()));
    assert!(predict(&stopped, split, &options).unwrap_err().is_cancelled());
}

#[test]
fn baselines_tell_which_kernel_suits_the_labels_in_any_units() {
    let compare = |unit: f64, law: fn(f64) -> f64| {
        let angles = Vec::from_iter((0..40).map(|row| f64::from(row * 7 % 40) / 4.0));
        let inputs = Vec::from_iter(angles.iter().map(|angle| unit * (angle + 5.0)));
        let values = Vec::from_iter(angles.into_iter().map(law));
        let (labels, truth) = (Labels::values(&values[..30]), Labels::values(&values[30..]));
        let split = Split::new(column(&inputs[..30]), &labels, column(&inputs[30..])).unwrap();
        let model =
            read(&format!("input float x; qubit q; ry(x / {unit}) q; ry(t) q;"), "Z0").unwrap();
        let options = unchecked().with_baselines(true).with_ridge(Ridge::Auto);
        let estimator = Estimator::new(model, Settings::default());
        let report =
            predict(&estimator, split.with_test_labels(&truth).unwrap(), &options).unwrap();
        let baselines = report.baselines.unwrap();
        assert_eq!(
            Vec::from_iter(baselines.iter().map(|b| b.kernel)),
            ["quantum", "linear", "rbf"]
        );
        assert_eq!((baselines[0].ridge, baselines[0].rmse), (report.ridge, report.rmse));
        Vec::from_iter(baselines.iter().map(|baseline| baseline.rmse.unwrap()))
    };
    let (wave, line) = (compare(1.0, f64::sin), compare(1.0, |x| 2.0 * x + 1.0));
    assert!(wave[0] < 1e-5 && wave[1] > 0.3 && wave[2] < 0.05, "{wave:?}");
    assert!(line[0] > 3.0 && line[1] < 1e-4 && line[2] < 0.05, "{line:?}");
    assert_close(column(&compare(1000.0, f64::sin)), column(&wave));
}

#[test]
fn rows_labels_and_options_that_do_not_fit_are_refused() {
    let (one, two, labels) = (column(&[0.0]), column(&[0.0, 1.0]), Labels::values(&[1.0]));
    assert!(matches!(Split::new(two, &labels, one), Err(Error::Data(_))));
    assert!(matches!(Split::new(one, &labels, two.transpose()), Err(Error::Data(_))));
    assert!(Split::new(column(&[]), &Labels::values(&[]), one).is_err());
    assert!(Split::new(one, &Labels::values(&[f64::NAN]), one).is_err());
    assert!(Split::new(one, &labels, column(&[f64::INFINITY])).is_err());
    let split = Split::new(one, &labels, one).unwrap();
    assert!(matches!(split.with_test_labels(&Labels::classes(["a"])), Err(Error::Data(_))));
    let options = unchecked;
    for options in
        [options().with_time(-1.0), options().with_ridge(-1.0), options().with_delta(1.0)]
    {
        assert!(predict(&wave(), split, &options).is_err());
    }
}

#[test]
fn the_digits_reach_the_reference_accuracies() {
    let folder = repository().join("data/digits");
    let grey = Encoding::ScaledAngle(std::f64::consts::PI / 32.0);
    for (suffix, encoding, depth, ridge, accuracy) in [
        ("_bits", Encoding::Basis, 4, 0.1, 0.9021),
        ("_bits", Encoding::Basis, 4, 0.0, 0.8068),
        ("", grey, 3, 0.01, 0.9523),
    ] {
        let [train, test] =
            ["train", "test"].map(|part| table(&folder.join(format!("{part}{suffix}.csv"))));
        let [labels, truth] = [&train, &test].map(|table| Labels::classes(table.col(64).iter()));
        let split = Split::new(train.subcols(0, 64), &labels, test.subcols(0, 64)).unwrap();
        let estimator = brickwork(64, depth, encoding, method(Method::Exact));
        let options = unchecked().with_ridge(ridge);
        let report =
            predict(&estimator, split.with_test_labels(&truth).unwrap(), &options).unwrap();
        assert_abs_diff_eq!(report.accuracy.unwrap(), accuracy, epsilon = 5e-5);
        assert!(suffix.is_empty() || report.rank == 438, "rank {}", report.rank);
    }
}
