//! A bias as a term of its own, against a 1 that is added to the entries.

use gp_mean::{LeaveOneOut, Process, Solution, Solver, Task, apply_coefficients};
use qntk_kernel::faer::linalg::solvers::Solve;
use qntk_kernel::{Biased, Mat, Prior};

use crate::network::{Network, assert_close, column, random, training};

/// Without features, of full rank and singular, among the rows, and among the features.
const SHAPES: [(usize, usize, bool); 4] =
    [(12, 20, false), (12, 5, false), (12, 20, true), (30, 7, true)];

/// A sampled kernel of about this `size`.
fn network((train, features, explicit): (usize, usize, bool), size: f64) -> Network {
    let mut network = Network::new(train, 6, features, explicit);
    network.weights.iter_mut().for_each(|weight| *weight *= size);
    for seed in [10, 11, 12] {
        let noise = random(features, 1, seed);
        let weights = network.weights.iter().zip(noise.col(0).iter()).map(|(w, e)| w * e / 100.0);
        let mean = random(train + 6, 1, seed + 3) * if explicit { 0.0 } else { 0.01 };
        network.batches.push((weights.collect(), mean.col_as_slice(0).to_vec()));
    }
    network
}

/// The same with the biases as plain features, whose products are summed into matrices.
fn summed(mut network: Network, outputs: usize) -> Network {
    let (rows, features) = network.features.shape();
    let constant = |i: usize, j: usize| f64::from(i % outputs == j - features);
    network.features.resize_with(rows, features + outputs, constant);
    network.weights.resize(features + outputs, 1.0);
    network.initial.resize(features + outputs, 0.0);
    network.batches.iter_mut().for_each(|batch| batch.0.resize(features + outputs, 0.0));
    Network { explicit: false, ..network }
}

/// Times and ridges in units of the kernel.
const FLOWS: [(f64, f64); 4] = [(f64::INFINITY, 0.0), (f64::INFINITY, 0.1), (2.0, 0.0), (0.5, 0.1)];

/// Each size of a kernel, with one that the sum can still hold and the gap between the two.
const SIZES: [(f64, f64, f64); 4] =
    [(1.0, 1.0, 1e-9), (1e-3, 1e-3, 1e-8), (1e-30, 1e-7, 3e-5), (1e-100, 1e-7, 3e-5)];

fn solve<'a>(task: Task<'a>, solver: Solver) -> Solution<'a> {
    task.with_coefficients(true).with_solver(solver).solve().unwrap()
}

#[test]
fn every_solver_fits_a_kernel_of_any_size_beside_a_bias() {
    let cases = SHAPES.into_iter().flat_map(|shape| [1, 3].map(|outputs| (shape, outputs)));
    for ((shape, outputs), (size, held, tolerance)) in
        cases.flat_map(|case| SIZES.map(|size| (case, size)))
    {
        let labels = random(shape.0, 2, 5) + 3.0 * Mat::<f64>::ones(shape.0, 2);
        let biased = Biased::new(Box::new(network(shape, size)), outputs).unwrap();
        let plain = summed(network(shape, held), outputs);
        for (time, ridge) in FLOWS {
            let flow = |size: f64| training(time / size, ridge * size);
            let expected = solve(Task::new(&plain, labels.as_ref(), flow(held)), Solver::Eigen);
            let (task, exact) =
                (Task::new(&biased, labels.as_ref(), flow(size)), expected.details.unwrap());
            let has_shift = ridge > 0.0 || time.is_finite();
            for (solver, suits, mean_only) in [
                (Solver::Eigen, true, false),
                (Solver::Cholesky, has_shift, time.is_finite()),
                (Solver::Cg, has_shift && shape.2, true),
            ] {
                let Some(task) = suits.then(|| task.clone().with_mean_only(mean_only)) else {
                    continue;
                };
                let (found, tolerance) = (
                    solve(task.clone(), solver),
                    if solver == Solver::Cg { tolerance.max(1e-6) } else { tolerance },
                );
                assert_close(found.mean.as_ref(), expected.mean.as_ref(), tolerance);
                let coefficients = found.coefficients.unwrap();
                let applied = apply_coefficients(&biased, coefficients.as_ref()).unwrap();
                assert_close(applied.as_ref(), expected.mean.as_ref(), 10.0 * tolerance);

                let Some(details) = found.details else { continue };
                assert_eq!(details.rank, exact.rank);
                assert_close(details.stderr.as_ref(), exact.stderr.as_ref(), tolerance);
                assert_close(column(&details.variance), column(&exact.variance), 10.0 * tolerance);
                let [loss, expected] = [(&details, size), (&exact, held)]
                    .map(|(details, size)| details.loss(&[0.0, 0.3 / size, time / size]).unwrap());
                // The draws of a quadrature leave the loss an estimate.
                let slack = details.loss_stderr().map_or(100.0 * tolerance, |_| 0.05 * expected[1]);
                assert_close(column(&loss), column(&expected), slack);
            }
        }
    }
}

/// The mean square error of fits that lack all outputs of one input.
fn refit(network: &Network, labels: &Mat<f64>, outputs: usize, ridge: f64) -> f64 {
    let (kernel, rows) = (network.matrix(&network.weights), network.train);
    let residual = |i: usize| labels[(i, 0)] - network.mean[i];
    let errors = (0..rows).map(|out| {
        let kept = Vec::from_iter((0..rows).filter(|row| row / outputs != out / outputs));
        let entry = |i: usize, j: usize| kernel[(kept[i], kept[j])] + ridge * f64::from(i == j);
        let right = Mat::from_fn(kept.len(), 1, |i, _| residual(kept[i]));
        let solved = Mat::from_fn(kept.len(), kept.len(), entry).partial_piv_lu().solve(right);
        let guess: f64 =
            kept.iter().zip(solved.col(0).iter()).map(|(&j, c)| kernel[(out, j)] * c).sum();
        (guess - residual(out)).powi(2)
    });
    errors.sum::<f64>() / rows as f64
}

#[test]
fn the_ridge_and_the_alignment_are_those_of_the_kernel_alone() {
    for (shape, outputs) in
        SHAPES.into_iter().flat_map(|shape| [1, 3].map(|outputs| (shape, outputs)))
    {
        let signal = &network(shape, 1.0).features * random(shape.1, 1, 5);
        let noise = random(shape.0, 1, 6);
        let labels = Mat::from_fn(shape.0, 1, |i, _| 3.0 + signal[(i, 0)] + noise[(i, 0)]);
        let judge = |prior: &dyn Prior| {
            let process = Process::new(prior).unwrap();
            let fit = process.fit(labels.as_ref()).unwrap();
            (
                LeaveOneOut::best_of(&[(&fit, outputs)], 1e-6).unwrap(),
                fit.alignment().unwrap().unwrap(),
            )
        };
        let (best, alignment) =
            judge(&Biased::new(Box::new(network(shape, 1e-30)), outputs).unwrap());
        assert!((alignment - judge(&network(shape, 1.0)).1).abs() < 1e-12);
        let (plain, ridge) = (summed(network(shape, 1e-7), outputs), best.ridge * 1e23);
        assert!((refit(&plain, &labels, outputs, ridge) / best.error - 1.0).abs() < 1e-4);
        for factor in [0.01, 10.0] {
            assert!(refit(&plain, &labels, outputs, factor * ridge) > 0.999 * best.error);
        }
    }
}

#[test]
fn a_constant_kernel_beside_a_bias_has_no_modes_made_of_rounding() {
    let mut constant = Network::new(12, 6, 1, false);
    (constant.features, constant.weights) = (Mat::ones(18, 1), vec![0.3e-30]);
    let biased = Biased::new(Box::new(constant), 1).unwrap();
    let process = Process::new(&biased).unwrap();
    assert_eq!(
        (process.rank(), process.warning().unwrap().unwrap().kind()),
        (1, gp_mean::WarningKind::ConstantKernel)
    );
    drop(process);
    assert!(Biased::new(Box::new(biased), 1).is_err());
    assert!(Biased::new(Box::new(Network::new(12, 5, 1, false)), 3).is_err());
}
