//! (2.20) to (2.22) and the loss, against Runge–Kutta steps on the parameters.

use gp_mean::{Process, Training, apply_coefficients};
use qntk_kernel::Mat;

use crate::network::{Network, assert_close, column, random, training};

/// The outputs on all rows after following (2.18) from the outputs `start`.
fn integrate(network: &Network, start: &Mat<f64>, labels: &Mat<f64>, flow: &Training) -> Mat<f64> {
    let jacobian = network.factor(&network.weights);
    let train = jacobian.subrows(0, network.train);
    let derivative = |theta: &Mat<f64>| {
        let residual = start.subrows(0, network.train) + train * theta - labels;
        -flow.learning_rate() * (train.transpose() * residual + flow.ridge() * theta)
    };
    let (mut theta, step) = (Mat::zeros(jacobian.ncols(), start.ncols()), flow.time() / 2000.0);
    for _ in 0..2000 {
        let a = derivative(&theta);
        let b = derivative(&(&theta + step / 2.0 * &a));
        let c = derivative(&(&theta + step / 2.0 * &b));
        let d = derivative(&(&theta + step * &c));
        theta += step / 6.0 * (a + 2.0 * (b + c) + d);
    }
    start + &jacobian * theta
}

#[test]
fn the_closed_forms_follow_the_flow() {
    for network in Network::examples() {
        let (rows, train) = (network.mean.len(), network.train);
        let labels = random(train, 2, 5);
        let process = Process::new(&network).unwrap();
        let fit = process.fit(labels.as_ref()).unwrap();
        for flow in [training(0.0, 0.0), training(0.4, 0.0), training(3.0, 0.0), training(2.0, 0.5)]
        {
            let start = random(rows, 2, 6);
            let end = integrate(&network, &start, &labels, &flow);
            let trajectory = fit.trajectory(start.as_ref(), &flow).unwrap();
            assert_close(trajectory.as_ref(), end.get(train.., ..), 1e-9);

            // The flow is affine: the mean follows it, and so does a factor of the covariance.
            let mean = Mat::from_fn(rows, 2, |i, _| network.mean[i]);
            let mean = integrate(&network, &mean, &labels, &flow);
            let factor = network.factor(&network.initial);
            let factor = integrate(&network, &factor, &Mat::zeros(train, factor.ncols()), &flow);
            let covariance = factor.get(train.., ..) * factor.get(train.., ..).transpose();

            let prediction = fit.predict(&flow).unwrap();
            assert_close(prediction.mean.as_ref(), mean.get(train.., ..), 1e-9);
            let variance = covariance.diagonal().column_vector().as_mat();
            assert_close(column(&prediction.variance), variance, 1e-9);
            assert_eq!(prediction.stderr.norm_max(), 0.0);
            let whole =
                process.covariance(network.matrix(&network.initial).as_ref(), &flow).unwrap();
            assert_close(whole.as_ref(), covariance.as_ref(), 1e-9);

            let squares = (mean.get(..train, ..) - &labels).squared_norm_l2()
                + 2.0 * factor.get(..train, ..).squared_norm_l2();
            let loss = fit.loss(&flow, &[flow.time()]).unwrap();
            assert_close(column(&loss), column(&[squares / 2.0]), 1e-9);

            let applied = apply_coefficients(&network, fit.coefficients(&flow).unwrap().as_ref());
            assert_close(applied.unwrap().as_ref(), prediction.mean.as_ref(), 1e-12);
        }
    }
}

#[test]
fn infinite_time_is_the_end_of_the_flow() {
    for network in Network::examples() {
        let labels = random(network.train, 1, 5);
        let process = Process::new(&network).unwrap();
        let mean = process.fit(labels.as_ref()).unwrap().mean(&Training::default()).unwrap();
        let start = column(&network.mean).to_owned();
        let end = integrate(&network, &start, &labels, &training(500.0, 0.0));
        assert_close(mean.as_ref(), end.get(network.train.., ..), 1e-9);
    }
}

#[test]
fn gradient_descent_is_stable_just_below_the_largest_rate() {
    let network = Network::new(5, 0, 12, false);
    let limit = Process::new(&network).unwrap().max_learning_rate(&Training::default()).unwrap();
    let kernel = network.matrix(&network.weights);
    let left =
        |rate: f64| (0..2000).fold(random(5, 1, 5), |r, _| &r - rate * (&kernel * &r)).norm_l2();
    assert!(left(0.99 * limit) < 1e-9 && left(1.01 * limit) > 1e9);
}
