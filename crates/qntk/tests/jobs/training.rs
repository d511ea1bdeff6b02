//! Real training, against a dense simulation of its own.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use approx::assert_abs_diff_eq;
use qntk::ansatz::Encoding;
use qntk::{
    Estimator, Init, Labels, Loss, Mat, Optimizer, Ridge, Settings, Split, TrainOptions,
    TrainReport,
};

use crate::models::{brickwork, kinds};

const QASM: &str = "input float x0; input float x1; input array[float, 3] t; qubit[2] q;
    ry(x0) q[0]; ry(x1) q[1]; ry(t[0]) q[0]; cx q[0], q[1]; ry(t[1]) q[1]; ry(tanh(t[2]*x1)) q[0];";
pub(crate) const ROWS: [[f64; 2]; 5] =
    [[0.1, 0.9], [1.2, -0.4], [-0.7, 0.3], [2.0, 1.5], [0.5, -1.1]];
pub(crate) const VALUES: [f64; 5] = [0.5, -0.3, 0.8, -1.0, 0.1];
pub(crate) const CLASSES: [usize; 5] = [0, 1, 0, 2, 1];

/// The network of [`QASM`] with the observable Z0 + 2 Z1. All its amplitudes are real.
pub(crate) fn dense(theta: &[f64], x: [f64; 2]) -> f64 {
    let ry = |state: [f64; 4], bit: usize, angle: f64| {
        let (sin, cos) = (angle / 2.0).sin_cos();
        let sign = |index: usize| if index & bit == 0 { -1.0 } else { 1.0 };
        std::array::from_fn(|index| cos * state[index] + sign(index) * sin * state[index ^ bit])
    };
    let mut state = ry(ry([1.0, 0.0, 0.0, 0.0], 1, x[0] + theta[0]), 2, x[1]);
    state.swap(1, 3);
    let state = ry(ry(state, 2, theta[1]), 1, (theta[2] * x[1]).tanh());
    state
        .iter()
        .zip([3.0, 1.0, -1.0, -3.0])
        .map(|(amplitude, value)| amplitude * amplitude * value)
        .sum()
}

fn square_loss(theta: &[f64]) -> f64 {
    ROWS.iter().zip(VALUES).map(|(&x, label)| (dense(theta, x) - label).powi(2) / 2.0).sum()
}

/// Of one network for each class, whose parameters stand one after the other.
fn cross_entropy(theta: &[f64]) -> f64 {
    let of_row = |(&x, class): (&[f64; 2], usize)| {
        let outputs = Vec::from_iter(theta.chunks(3).map(|network| dense(network, x)));
        outputs.iter().map(|output| output.exp()).sum::<f64>().ln() - outputs[class]
    };
    ROWS.iter().zip(CLASSES).map(of_row).sum()
}

/// By central differences of fourth order.
pub(crate) fn gradient(loss: impl Fn(&[f64]) -> f64, theta: &[f64]) -> Vec<f64> {
    const STEP: f64 = 5e-4;
    let slope = |parameter: usize| {
        let at = |steps: f64| {
            let mut theta = theta.to_vec();
            theta[parameter] += steps * STEP;
            loss(&theta)
        };
        (8.0 * (at(1.0) - at(-1.0)) - at(2.0) + at(-2.0)) / (12.0 * STEP)
    };
    (0..theta.len()).map(slope).collect()
}

pub(crate) fn settings() -> Settings {
    Settings::default().with_seed(3).with_init(Init::Normal(0.5)).with_centre(vec![1.0, -0.5, 0.2])
}

pub(crate) fn estimator() -> Estimator {
    Estimator::new(qntk::read_model(QASM, "Z0 + 2 Z1").unwrap(), settings())
}

pub(crate) fn try_train(
    estimator: &Estimator,
    labels: &Labels,
    options: &TrainOptions,
) -> qntk::Result<TrainReport> {
    let rows = qntk::rows(ROWS.as_flattened(), 2).unwrap();
    qntk::train(estimator, Split::new(rows, labels, rows)?.with_test_labels(labels)?, options)
}

pub(crate) fn train(options: TrainOptions) -> TrainReport {
    try_train(&estimator(), &Labels::values(&VALUES), &options).unwrap()
}

pub(crate) fn theta(report: &TrainReport, start: usize) -> Vec<f64> {
    report.theta.row(start).iter().copied().collect()
}

#[test]
fn steps_of_gradient_descent_equal_those_of_dense_simulation() {
    let (steps, rate, ridge) = (25, 0.03, 0.4);
    let options = TrainOptions::default().with_steps(steps).with_learning_rate(rate);
    let report = train(options.with_ridge(ridge).with_starts(2));
    let (mut ends, mut losses) = (Vec::new(), vec![0.0; steps + 1]);
    for start in 0..2 {
        let first = settings().draw(&vec![String::new(); 3], start).unwrap();
        let mut now = first.clone();
        for loss in &mut losses[..steps] {
            *loss += square_loss(&now) / 2.0;
            let slopes = gradient(square_loss, &now);
            now = (0..3)
                .map(|at| now[at] - rate * (slopes[at] + ridge * (now[at] - first[at])))
                .collect();
        }
        losses[steps] += square_loss(&now) / 2.0;
        assert_abs_diff_eq!(theta(&report, start as usize)[..], now[..], epsilon = 1e-9);
        ends.push(dense(&now, ROWS[4]));
    }
    assert_abs_diff_eq!(report.loss.loss[..], losses[..], epsilon = 1e-9);
    assert_abs_diff_eq!(report.mean[(4, 0)], (ends[0] + ends[1]) / 2.0, epsilon = 1e-9);
    assert_abs_diff_eq!(
        report.variance.unwrap()[4],
        (ends[0] - ends[1]).powi(2) / 2.0,
        epsilon = 1e-9
    );
    assert!(report.warnings.is_empty() && losses[steps] < losses[0] / 2.0, "{losses:?}");
}

#[test]
fn steps_of_adam_on_the_cross_entropy_equal_those_of_dense_simulation() {
    let options =
        TrainOptions::default().with_optimizer(Optimizer::Adam).with_loss(Loss::CrossEntropy);
    let report =
        try_train(&estimator(), &Labels::classes(CLASSES), &options.with_steps(12)).unwrap();
    let mut now = [0, 1, 2]
        .map(|network| settings().draw(&vec![String::new(); 3], network).unwrap())
        .concat();
    let (mut means, mut squares) = ([0.0; 9], [0.0; 9]);
    for step in 1..=12 {
        for (at, slope) in gradient(cross_entropy, &now).into_iter().enumerate() {
            means[at] = 0.9 * means[at] + 0.1 * slope;
            squares[at] = 0.999 * squares[at] + 0.001 * slope * slope;
            let size = (squares[at] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8;
            now[at] -= 0.05 * means[at] / (1.0 - 0.9f64.powi(step)) / size;
        }
    }
    assert_abs_diff_eq!(theta(&report, 0)[..], now[..], epsilon = 1e-8);
    assert_abs_diff_eq!(report.training_loss, cross_entropy(&now), epsilon = 1e-8);
    assert_eq!((report.networks, report.variance), (3, None));
}

#[test]
fn lbfgs_ends_early_at_a_minimum_and_the_best_start_has_the_least_loss() {
    let report = train(TrainOptions::default().with_optimizer(Optimizer::Lbfgs).with_starts(6));
    let losses = Vec::from_iter((0..6).map(|start| square_loss(&theta(&report, start))));
    assert!(losses.iter().all(|loss| *loss >= losses[report.best_start] - 1e-12));
    let slopes = gradient(square_loss, &theta(&report, report.best_start));
    assert_abs_diff_eq!(slopes[..], [0.0; 3], epsilon = 1e-4);
    assert!(report.steps < 200 && report.loss.loss.is_sorted_by(|a, b| a >= b));
}

#[test]
fn a_run_that_diverges_says_so_and_names_a_stable_rate() {
    for (optimizer, rate, ridge) in
        [(Optimizer::Gd, 1.0, 0.0), (Optimizer::Gd, 1e3, 1e3), (Optimizer::Adam, 30.0, 1.0)]
    {
        let options =
            TrainOptions::default().with_optimizer(optimizer).with_ridge(ridge).with_starts(3);
        let report = train(options.clone().with_learning_rate(rate));
        assert_eq!(kinds(&report.warnings), ["diverged"], "{optimizer} at {rate}");
        assert!(report.training_loss.is_finite() && report.theta.norm_max().is_finite());
        let message = report.warnings[0].to_string();
        let named =
            message.split("learning_rate = ").nth(1).and_then(|rest| rest.split('`').next());
        let stable = train(options.clone().with_learning_rate(named.unwrap().parse().unwrap()));
        assert!(
            stable.warnings.is_empty() && stable.training_loss < stable.loss.loss[0],
            "{message}"
        );
        assert!(train(options).warnings.is_empty());
    }
}

#[test]
fn a_start_without_a_gradient_gets_a_warning() {
    let model =
        qntk::read_model("input float x0; input float x1; input float t; qubit q; ry(t) q;", "Z0");
    let estimator =
        Estimator::new(model.unwrap(), Settings::default().with_init(Init::Normal(0.0)));
    for optimizer in [Optimizer::Gd, Optimizer::Adam, Optimizer::Lbfgs] {
        let options = TrainOptions::default().with_optimizer(optimizer);
        let report = try_train(&estimator, &Labels::values(&VALUES), &options).unwrap();
        assert_eq!(kinds(&report.warnings), ["no-gradient"]);
    }
}

#[test]
fn bad_options_are_named() {
    let options = TrainOptions::default;
    for (options, cause) in [
        (options().with_starts(0), "starts"),
        (options().with_starts(usize::MAX), "fewer starts"),
        (options().with_steps(usize::MAX), "fewer steps"),
        (options().with_learning_rate(f64::NAN), "learning rate"),
        (options().with_ridge(-1.0), "ridge"),
        (options().with_optimizer(Optimizer::Lbfgs).with_learning_rate(0.1), "lbfgs"),
        (options().with_loss(Loss::CrossEntropy), "classify"),
        (options().with_loss(Loss::Hinge), "-1 and 1"),
        (options().with_batch(0), "batch"),
        (options().with_patience(0), "patience"),
        (options().with_optimizer(Optimizer::Lbfgs).with_batch(2), "same rows"),
        (options().with_weights([0.0; 4]), "4 weights given"),
        (options().with_weights([0.0, f64::NAN, 0.0]), "finite"),
        (options().with_validation(Mat::zeros(1, 3).as_ref(), Labels::values(&[1.0])), "2 columns"),
        (
            options().with_validation(Mat::zeros(1, 2).as_ref(), Labels::classes([1])),
            "differ in form",
        ),
        (options().with_loss(Loss::CrossEntropy).with_ridge(Ridge::Auto), "square loss"),
    ] {
        let error = try_train(&estimator(), &Labels::values(&VALUES), &options).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let huge = try_train(&estimator(), &Labels::values(&[1e200; 5]), &options());
    assert!(huge.unwrap_err().to_string().contains("scale the labels"));
}

#[test]
fn progress_counts_the_steps_and_can_stop_them() {
    for optimizer in [Optimizer::Adam, Optimizer::Lbfgs] {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        let watched = estimator().with_progress(move |progress| {
            log.lock().unwrap().push((progress.done, progress.total));
            ControlFlow::Continue(())
        });
        let options =
            TrainOptions::default().with_optimizer(optimizer).with_steps(40).with_starts(2);
        try_train(&watched, &Labels::values(&VALUES), &options).unwrap();
        let seen = seen.lock().unwrap();
        assert!(seen.is_sorted() && seen.last() == Some(&(80, 80)), "{seen:?}");
        let stopped = estimator().with_progress(|_| ControlFlow::Break(()));
        assert!(
            try_train(&stopped, &Labels::values(&VALUES), &options).unwrap_err().is_cancelled()
        );
    }
}

#[test]
fn a_thousand_qubits_follow_the_predicted_loss_with_the_same_bits_on_any_threads() {
    let estimator = brickwork(1000, 1, Encoding::Angle, Settings::default());
    let rows =
        Mat::from_fn(6, 1000, |row, qubit| ((row * row * 7 + qubit * (row + 1)) as f64).sin());
    let labels = Labels::values(&[4.0, -4.0, 4.0, 4.0, -4.0, -4.0]);
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
    let options = TrainOptions::default().with_steps(30).with_learning_rate(0.05).with_starts(4);
    let on = |threads, options: &TrainOptions| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| qntk::train(&estimator, split, options)).unwrap()
    };
    let (report, other) = (on(3, &options.clone().with_compare(true)), on(1, &options));
    assert_eq!((&report.theta, &report.loss), (&other.theta, &other.loss));
    let predicted = report.forecast.unwrap().training_loss;
    assert!(predicted < 0.7 * report.loss.loss[0], "{predicted}");
    assert_abs_diff_eq!(report.training_loss, predicted, epsilon = 0.15 * predicted);
}
