//! Standard errors against finite differences of the mean.

use gp_mean::{Process, Training, Warning};
use qntk_kernel::Mat;

use crate::network::{Network, assert_close, random, training};

fn with_noise(mut network: Network, size: f64) -> Network {
    let vector =
        |length, size: f64, seed| (size * random(length, 1, seed)).col_as_slice(0).to_vec();
    // The mean of a prior with features is exact.
    let mean = if network.explicit { 0.0 } else { size };
    network.batches = (10..15)
        .map(|seed| {
            (vector(network.weights.len(), size, seed), vector(network.mean.len(), mean, 9 * seed))
        })
        .collect();
    network
}

/// The mean after a step along one batch's deviation.
fn moved(
    network: &Network,
    batch: usize,
    step: f64,
    labels: &Mat<f64>,
    flow: &Training,
) -> Mat<f64> {
    let (mut moved, (weights, mean)) = (network.clone(), &network.batches[batch]);
    let values = moved.weights.iter_mut().chain(&mut moved.mean);
    values.zip(weights.iter().chain(mean)).for_each(|(value, change)| *value += step * change);
    Process::new(&moved).unwrap().fit(labels.as_ref()).unwrap().mean(flow).unwrap()
}

#[test]
fn standard_errors_are_the_derivative_along_each_batch() {
    for network in Network::examples().into_iter().chain([Network::new(40, 4, 30, true)]) {
        let network = with_noise(network, 0.01);
        let labels = random(network.train, 3, 5);
        let process = Process::new(&network).unwrap();
        let fit = process.fit(labels.as_ref()).unwrap();
        for time in [0.0, 1e-7, 0.3, 4.0, 100.0, 1e300, f64::INFINITY] {
            for flow in [training(time, 0.0), training(time, 0.2)] {
                let mut squares = Mat::<f64>::zeros(network.mean.len() - network.train, 3);
                for batch in 0..network.batches.len() {
                    let at = |step| moved(&network, batch, step, &labels, &flow);
                    let derivative = (at(1e-3) - at(-1e-3)) / 2e-3;
                    squares +=
                        Mat::from_fn(derivative.nrows(), 3, |i, j| derivative[(i, j)].powi(2));
                }
                let expected = Mat::from_fn(squares.nrows(), 3, |i, j| squares[(i, j)].sqrt());
                assert_close(fit.predict(&flow).unwrap().stderr.as_ref(), expected.as_ref(), 1e-7);
            }
        }
    }
}

#[test]
fn noise_above_the_eigenvalues_is_flagged_until_a_ridge_covers_it() {
    for network in Network::examples() {
        let labels = random(network.train, 1, 5);
        let noisy = |size, ridge| {
            let network = with_noise(network.clone(), size);
            let process = Process::new(&network).unwrap();
            let prediction = process.fit(labels.as_ref()).unwrap().predict(&training(1e9, ridge));
            prediction.unwrap().warnings.iter().any(|w| matches!(w, Warning::NoisySpectrum { .. }))
        };
        assert_eq!([noisy(0.3, 0.0), noisy(0.3, 30.0), noisy(0.01, 0.0)], [true, false, false]);
    }
}

#[test]
fn a_sampled_kernel_with_eigenvalues_near_rounding_is_flagged() {
    let mut network = Network::new(8, 2, 4, true);
    network.weights[0] = 1e-10;
    let labels = random(network.train, 1, 5);
    let flagged = |network: &Network, ridge| {
        let process = Process::new(network).unwrap();
        let flow = training(f64::INFINITY, ridge);
        let warnings = process.fit(labels.as_ref()).unwrap().predict(&flow).unwrap().warnings;
        warnings.iter().any(|warning| <&str>::from(warning.kind()) == "ill-conditioned")
    };
    let sampled = with_noise(network.clone(), 1e-13);
    let found = [flagged(&sampled, 0.0), flagged(&sampled, 1e-3), flagged(&network, 0.0)];
    assert_eq!(found, [true, false, false]);
}
