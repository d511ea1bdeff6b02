//! Feature space against the dual form, and streamed rows against the normal equations.

use gp_mean::Process;
use qntk_kernel::Mat;
use qntk_kernel::faer::linalg::solvers::Solve;

use crate::network::{Network, assert_close, column, random, training};

#[test]
fn both_spaces_agree_when_features_repeat_or_vanish() {
    let mut dual = Network::new(60, 7, 20, false);
    for row in 0..60 {
        (dual.features[(row, 3)], dual.features[(row, 4)]) = (0.0, -dual.features[(row, 5)]);
    }
    let explicit = Network { explicit: true, ..dual.clone() };
    let [dual, explicit] = [&dual, &explicit].map(|network| Process::new(network).unwrap());
    assert_eq!((dual.rank(), explicit.rank()), (18, 18));
    assert_close(column(explicit.eigenvalues()), column(dual.eigenvalues()), 1e-12);
    let labels = random(60, 3, 5);
    for flow in [training(0.5, 0.0), training(f64::INFINITY, 0.0), training(f64::INFINITY, 0.1)] {
        let [a, b] = [&dual, &explicit].map(|process| {
            let fit = process.fit(labels.as_ref()).unwrap();
            (fit.predict(&flow).unwrap(), fit.coefficients(&flow).unwrap())
        });
        assert_close(a.0.mean.as_ref(), b.0.mean.as_ref(), 1e-11);
        assert_close(column(&a.0.variance), column(&b.0.variance), 1e-11);
        assert_close(a.1.as_ref(), b.1.as_ref(), 1e-11);
        assert_eq!(a.0.warnings.len(), b.0.warnings.len());
    }
}

#[test]
fn blocks_of_signs_and_of_reals_solve_the_normal_equations_on_any_thread_count() {
    let (train, test) = (9001, 4100);
    let mut network = Network::new(train, test, 25, true);
    // The first block and the last, short one are signs; one entry spoils the second.
    network.features =
        Mat::from_fn(train + test, 25, |i, j| network.features[(i, j)].signum() * j as f64);
    network.features[(5000, 7)] = 0.25;
    network.mean.fill(0.0);
    let labels = random(train, 2, 5);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let process = Process::new(&network).unwrap();
            let fit = process.fit(labels.as_ref()).unwrap();
            let prediction = fit.predict(&training(f64::INFINITY, 2.0)).unwrap();
            (prediction.mean, prediction.variance, fit.best_ridge().unwrap())
        })
    };
    let factor = network.factor(&network.weights);
    let (rows, new) = factor.split_at_row(train);
    let normal = rows.transpose() * rows + 2.0 * Mat::<f64>::identity(25, 25);
    let expected = new * normal.partial_piv_lu().solve(rows.transpose() * &labels);
    let one = on(1);
    assert_close(one.0.as_ref(), expected.as_ref(), 1e-11);
    assert!(one == on(3));
}

#[test]
fn many_rows_do_not_raise_the_rank() {
    let mut network = Network::new(200_000, 1, 3, true);
    network.features = Mat::from_fn(200_001, 3, |_, j| [0.1, 0.7, -0.3][j]);
    let process = Process::new(&network).unwrap();
    assert_eq!(process.rank(), 1);
    assert_eq!(process.warning().unwrap(), Some(gp_mean::Warning::ConstantKernel));
}
