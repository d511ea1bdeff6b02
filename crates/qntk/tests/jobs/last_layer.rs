//! A readout and a bias that start from distributions of their own.

use qntk::gp_mean::Process;
use qntk::qnn_qasm::read_observable;
use qntk::qntk_kernel::{Blocks, Covariance};
use qntk::{
    Estimator, Labels, Mat, Method, Model, Predictor, Settings, Solver, Split, TrainOptions,
    Training, ansatz,
};

use crate::models::{assert_close, assert_within, column, method, unchecked};

const ROWS: usize = 8;
const TRAIN: usize = 6;

fn model() -> Model {
    let circuit = ansatz::brickwork(3, 1, ansatz::Encoding::Angle).unwrap();
    let observables = ["Z0 + 0.2", "Z0 - 0.5 Z1"].map(|text| read_observable(text, 3).unwrap());
    Model::measuring_each(circuit, observables).unwrap()
}

fn inputs() -> Mat<f64> {
    Mat::from_fn(ROWS, 3, |i, j| 1.5 * (1.0 + (i * (j + 2)) as f64 * (1.0 + j as f64).sqrt()).sin())
}

fn starting(settings: Settings, inits: &[&str]) -> Estimator {
    Estimator::new(model().with_readout(true).with_bias(true), settings.with_inits(inits).unwrap())
}

/// K, K₀ and the mean of Σ wᵢ fᵢ + b from those of the fᵢ, for the means and the variances of w and b.
fn expected([mean, variance]: [f64; 2], [of_bias, bias_variance]: [f64; 2]) -> [Mat<f64>; 3] {
    let each =
        qntk::kernel(&Estimator::new(model(), method(Method::Exact)), inputs().as_ref(), None)
            .unwrap();
    let second = |a: usize, b: usize| each.covariance[(a, b)] + each.mean[a] * each.mean[b];
    let over = |entry: &dyn Fn(usize, usize, f64) -> f64| {
        let pairs = [(0, 0), (0, 1), (1, 0), (1, 1)];
        Mat::from_fn(ROWS, ROWS, |x, y| {
            pairs.map(|(i, j)| entry(2 * x + i, 2 * y + j, f64::from(i == j))).iter().sum::<f64>()
        })
    };
    let ones = Mat::from_fn(ROWS, ROWS, |_, _| 1.0);
    [
        over(&|a, b, same| {
            (mean * mean + same * variance) * each.ntk[(a, b)] + same * second(a, b)
        }) + &ones,
        over(&|a, b, same| mean * mean * each.covariance[(a, b)] + same * variance * second(a, b))
            + bias_variance * &ones,
        Mat::from_fn(ROWS, 1, |x, _| mean * (each.mean[2 * x] + each.mean[2 * x + 1]) + of_bias),
    ]
}

#[test]
fn the_kernel_follows_the_moments_of_any_start() {
    let readouts = [
        ("normal:0.1", [0.0, 0.01]),
        ("normal:0.3:0.7", [0.3, 0.49]),
        ("normal:0.001", [0.0, 1e-6]),
        ("uniform:-1:5", [2.0, 3.0]),
        ("normal:1:0", [1.0, 0.0]),
        ("normal:0", [0.0, 0.0]),
    ];
    for (readout, moments) in readouts {
        let estimator =
            starting(Settings::default(), &[&format!("readout={readout}"), "bias=normal:0.4:2"]);
        let found = qntk::kernel(&estimator, inputs().as_ref(), None).unwrap();
        let [ntk, covariance, mean] = expected(moments, [0.4, 4.0]);
        assert_within(found.ntk.as_ref(), found.stderr.as_ref(), ntk.as_ref(), readout);
        assert_within(
            found.covariance.as_ref(),
            found.covariance_stderr.as_ref(),
            covariance.as_ref(),
            readout,
        );
        assert_within(column(&found.mean), column(&found.mean_stderr), mean.as_ref(), readout);
        assert!(found.stderr.norm_max() < 0.02 * ntk.norm_max(), "{readout}");
    }
}

#[test]
fn a_prediction_a_saved_fit_and_a_checkpoint_have_the_variance_of_the_bias() {
    let inits = ["readout=normal:0.7", "bias=normal:0.4:2"];
    let (inputs, labels) = (inputs(), Labels::values(&[0.3, -0.2, 0.9, 0.1, -0.7, 0.5]));
    let split = Split::new(inputs.subrows(0, TRAIN), &labels, inputs.get(TRAIN.., ..)).unwrap();
    let [ntk, covariance, mean] = expected([0.0, 0.49], [0.4, 4.0]);
    let blocks = |all: &Mat<f64>| {
        (all.get(..TRAIN, ..TRAIN).to_owned(), all.get(TRAIN.., ..TRAIN).to_owned())
    };
    let ((train, cross), (initial, initial_cross)) = (blocks(&ntk), blocks(&covariance));
    let initial = Covariance::new(
        initial,
        initial_cross,
        (TRAIN..ROWS).map(|at| covariance[(at, at)]).collect(),
    );
    let prior =
        Blocks::new(train, cross).unwrap().with_mean(mean.col_as_slice(0).to_vec()).unwrap();
    let prior = prior.with_covariance(initial.unwrap()).unwrap();
    let (process, training) =
        (Process::new(&prior).unwrap(), Training::default().with_ridge(3.0).unwrap());
    let truth =
        process.fit(column(&[0.3, -0.2, 0.9, 0.1, -0.7, 0.5])).unwrap().predict(&training).unwrap();
    for solver in [Solver::Auto, Solver::Eigen, Solver::Cholesky] {
        let options = unchecked().with_ridge(3.0).with_solver(solver);
        let (fit, found) =
            Predictor::fit(&starting(method(Method::Exact), &inits), split, &options).unwrap();
        let again = Predictor::from_bytes(&fit.to_bytes().unwrap())
            .unwrap()
            .predict(inputs.get(TRAIN.., ..), None);
        for found in [found, again.unwrap()] {
            assert_close(found.mean.as_ref(), truth.mean.as_ref());
            assert_close(column(&found.variance), column(&truth.variance));
        }
    }

    let mut run = starting(method(Method::Sample), &inits).start(inputs.as_ref()).unwrap();
    while run.advance().unwrap() {}
    let saved =
        qntk::ntk_estimate::Checkpoint::from_bytes(&run.checkpoint().to_bytes().unwrap()).unwrap();
    let found = saved.estimate().unwrap().matrices().unwrap();
    assert_within(
        found.covariance.as_ref(),
        found.covariance_stderr.as_ref(),
        covariance.as_ref(),
        "saved",
    );
}

#[test]
fn real_networks_start_there_and_what_does_not_suit_is_refused() {
    let (inputs, labels) = (inputs(), Labels::classes((0..ROWS).map(|row| row % 3)));
    let split = Split::new(inputs.as_ref(), &labels, inputs.as_ref()).unwrap();
    let estimator = starting(Settings::default(), &["readout=uniform:2:3", "bias=normal:-5:0.01"]);
    let theta =
        qntk::train(&estimator, split, &TrainOptions::default().with_steps(0)).unwrap().theta;
    let behind = Vec::from_iter(theta.row(0).iter().copied().skip(model().parameters()));
    assert!(behind.len() == 9 && behind[..6].iter().all(|weight| (2.0..3.0).contains(weight)));
    assert!(behind[6..].iter().all(|bias| (bias + 5.0).abs() < 0.1) && behind[6] != behind[7]);

    let coupled = qntk::predict(&estimator, split, &unchecked()).unwrap_err();
    assert!(coupled.to_string().contains("couples the 3 outputs"), "{coupled}");
    let plain =
        Estimator::new(model(), Settings::default().with_inits(&["bias=normal:1"]).unwrap());
    let missing = qntk::kernel(&plain, inputs.as_ref(), None).unwrap_err();
    assert!(missing.to_string().contains("the model has no bias"), "{missing}");
}
