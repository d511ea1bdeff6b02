//! Algorithm 2, and how often error bars from the real samplers hold the truth.

use gp_mean::{Prediction, Process, Training, algorithm_2};
use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::pauli::PauliSum;
use qnn_circuit::{Model, ansatz};
use qntk_kernel::{Kernel, Mat};
use rayon::prelude::*;

use crate::network::{assert_close, random, training};

const SEEDS: u64 = 1000;

fn estimator(encoding: ansatz::Encoding, settings: Settings) -> Estimator {
    let circuit = ansatz::brickwork(3, 2, encoding).unwrap();
    Estimator::new(Model::new(circuit, PauliSum::sum_z(3)).unwrap(), settings)
}

fn bits(numbers: &[usize]) -> Mat<f64> {
    Mat::from_fn(numbers.len(), 3, |i, j| (numbers[i] >> j & 1) as f64)
}

#[test]
fn algorithm_2_interpolates_and_stays_within_theorem_4() {
    let (inputs, labels) = (bits(&[0, 3, 5, 6]), random(3, 1, 5));
    let run = |method| {
        let estimator = estimator(ansatz::Encoding::Basis, Settings::default().with_method(method));
        algorithm_2(&estimator, inputs.subrows(0, 3), labels.as_ref(), inputs.as_ref()).unwrap()
    };
    let (exact, sampled) = (run(Method::Exact), run(Method::Sample));
    assert_eq!((exact.rank, exact.samples, sampled.samples), (3, 0, 16_384));
    let Prediction { mean, stderr, .. } = sampled.prediction;
    assert_close(mean.subrows(0, 3), labels.as_ref(), 1e-12);
    assert!(stderr.subrows(0, 3).norm_max() < 1e-12 && stderr[(3, 0)] > 1e-4);
    assert_close(mean.as_ref(), exact.prediction.mean.as_ref(), 5.0 * stderr[(3, 0)]);
    assert!(exact.bound.unwrap().samples(5.0 * stderr[(3, 0)], 0.05).unwrap() > 16_384.0);
}

/// Asserts that 95% intervals on each test row hold the exact prediction for 92% to 97% of seeds.
fn check_coverage(
    method: Method,
    samples: u64,
    encoding: ansatz::Encoding,
    train: Mat<f64>,
    test: Mat<f64>,
) {
    let labels = random(train.nrows(), 1, 5);
    let flows = [training(1.5, 0.0), Training::default().with_ridge(0.1).unwrap()];
    let predict = |settings| {
        let prior = estimator(encoding, settings).prior(train.as_ref(), test.as_ref()).unwrap();
        let process = Process::new(&*prior).unwrap();
        let fit = process.fit(labels.as_ref()).unwrap();
        flows.map(|flow| fit.predict(&flow).unwrap())
    };
    let truth = predict(Settings::default().with_method(Method::Exact));
    let settings = Settings::default().with_method(method).with_samples(samples);
    let runs: Vec<_> =
        (0..SEEDS).into_par_iter().map(|seed| predict(settings.clone().with_seed(seed))).collect();
    for (flow, row) in
        (0..flows.len()).flat_map(|flow| (0..test.nrows()).map(move |row| (flow, row)))
    {
        let holds = |run: &&[Prediction; 2]| {
            let error = run[flow].mean[(row, 0)] - truth[flow].mean[(row, 0)];
            error.abs() <= 1.96 * run[flow].stderr[(row, 0)]
        };
        let share = runs.iter().filter(holds).count() as f64 / SEEDS as f64;
        assert!((0.92..=0.97).contains(&share), "{share} on row {row} for {:?}", flows[flow]);
    }
}

#[test]
fn intervals_cover_on_bits() {
    check_coverage(
        Method::Sample,
        2048,
        ansatz::Encoding::Basis,
        bits(&[0, 3, 5, 4]),
        bits(&[6, 1]),
    );
}

#[test]
fn intervals_cover_when_rows_outnumber_features() {
    let train = bits(&[0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5]);
    let sampler =
        estimator(ansatz::Encoding::Basis, Settings::default().with_method(Method::Sample));
    let prior = sampler.prior(train.as_ref(), bits(&[6, 1]).as_ref()).unwrap();
    assert!(prior.features().unwrap().weights().len() < train.nrows());
    check_coverage(Method::Sample, 2048, ansatz::Encoding::Basis, train, bits(&[6, 1]));
}

#[test]
fn intervals_cover_on_angles() {
    check_coverage(
        Method::Sample,
        2048,
        ansatz::Encoding::Angle,
        3.0 * random(4, 3, 7),
        3.0 * random(2, 3, 8),
    );
}

#[test]
fn intervals_cover_with_state_vectors() {
    check_coverage(
        Method::Statevector,
        128,
        ansatz::Encoding::Angle,
        3.0 * random(3, 3, 7),
        3.0 * random(1, 3, 8),
    );
}
