//! The solvers against one another. The eigendecomposition is held against gradient flow elsewhere.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use gp_mean::{Error, Solution, Solver, Task, Training, Warning, apply_coefficients};
use qntk_kernel::{Blocks, Context, Mat};

use crate::network::{Network, assert_close, column, random, training};

/// A network whose eigenvalues span six decades, with a ridge in their midst.
fn network(train: usize, features: usize, explicit: bool) -> Network {
    let mut network = Network::new(train, 9, features, explicit);
    for j in 0..features {
        let decay = (1.0 + j as f64).powf(-2.2);
        network.weights[j] *= decay;
        network.initial[j] *= decay;
    }
    network
}

/// Without features, among the rows, and among the features. The factor has two tiles in each.
fn networks() -> [Network; 4] {
    [
        network(290, 330, false),
        network(290, 270, false),
        network(290, 330, true),
        network(700, 290, true),
    ]
}

const RIDGE: f64 = 1e-2;

fn solve<'a>(task: &Task<'a>, solver: Solver) -> Solution<'a> {
    let solution = task.clone().with_coefficients(true).with_solver(solver).solve().unwrap();
    assert_eq!(solution.solver, solver);
    solution
}

#[track_caller]
fn assert_within(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected, "{found} against {expected}");
}

#[test]
fn cholesky_gives_the_whole_report_of_the_eigendecomposition() {
    for network in networks() {
        let labels = random(network.train, 2, 5);
        for flow in [training(f64::INFINITY, RIDGE), training(40.0, 0.0), training(3.0, RIDGE)] {
            let task = Task::new(&network, labels.as_ref(), flow);
            let [eigen, cholesky] =
                [Solver::Eigen, Solver::Cholesky].map(|solver| solve(&task, solver));
            assert_close(cholesky.mean.as_ref(), eigen.mean.as_ref(), 1e-9);
            let applied = apply_coefficients(&network, cholesky.coefficients.unwrap().as_ref());
            assert_close(applied.unwrap().as_ref(), eigen.mean.as_ref(), 1e-8);

            let (exact, found) = (eigen.details.unwrap(), cholesky.details.unwrap());
            assert_close(column(&found.variance), column(&exact.variance), 1e-10);
            assert_eq!((found.rank, exact.loss_stderr()), (exact.rank, None));
            assert_within(found.largest, exact.largest, 1e-10);
            let times = [0.0, 0.01, 0.3, 2.0, flow.time()];
            let [losses, expected] = [&found, &exact].map(|details| details.loss(&times).unwrap());
            losses
                .iter()
                .zip(&expected)
                .for_each(|(&loss, &expected)| assert_within(loss, expected, 0.01));
            assert!((losses[4] - expected[4]).abs() < 4.0 * found.loss_stderr().unwrap());
            let (effort, expected) = (found.effort(), exact.effort());
            assert_within(effort.squared_move, expected.squared_move, 0.05);
            assert_within(effort.degrees_of_freedom, expected.degrees_of_freedom, 0.15);
            assert_within(effort.squared_change, expected.squared_change, 1e-3);
        }
    }
}

#[test]
fn a_flat_spectrum_keeps_its_whole_loss() {
    // Every vector is a mode, so the few that are found must not stand for all.
    let mut network = Network::new(300, 0, 300, true);
    (network.features, network.weights) = (Mat::identity(300, 300), vec![2.0; 300]);
    let labels = Mat::from_fn(300, 1, |i, _| network.mean[i]);
    let task = Task::new(&network, labels.as_ref(), training(f64::INFINITY, 1.0));
    let [exact, found] =
        [Solver::Eigen, Solver::Cholesky].map(|solver| solve(&task, solver).details.unwrap());
    assert_within(found.loss(&[0.5]).unwrap()[0], exact.loss(&[0.5]).unwrap()[0], 0.01);
    assert_within(found.effort().degrees_of_freedom, 200.0, 0.05);
}

#[test]
fn cholesky_carries_the_same_sampling_noise() {
    for mut network in networks() {
        let (rows, features) = network.features.shape();
        for seed in [10, 11, 12] {
            let noise = random(features, 1, seed);
            let weights =
                network.weights.iter().zip(noise.col(0).iter()).map(|(w, noise)| w * noise / 10.0);
            let mean = random(rows, 1, seed + 3) * if network.explicit { 0.0 } else { 0.01 };
            network.batches.push((weights.collect(), mean.col_as_slice(0).to_vec()));
        }
        let labels = random(network.train, 2, 5);
        let task = Task::new(&network, labels.as_ref(), training(f64::INFINITY, RIDGE));
        let [exact, found] =
            [Solver::Eigen, Solver::Cholesky].map(|solver| solve(&task, solver).details.unwrap());
        assert!(exact.stderr.norm_max() > 1e-3);
        assert_close(found.stderr.as_ref(), exact.stderr.as_ref(), 1e-9);
        let kinds = |warnings: &[Warning]| {
            Vec::from_iter(warnings.iter().map(|warning| <&str>::from(warning.kind())))
        };
        assert_eq!(kinds(&found.warnings), kinds(&exact.warnings));
    }
}

#[test]
fn conjugate_gradients_give_the_same_mean_with_any_memory_and_threads() {
    for network in [network(200, 230, true), network(500, 180, true)] {
        // Outputs that vanish, repeat or differ in size by far.
        let (noise, mean) = (random(network.train, 2, 5), &network.mean);
        let labels = Mat::from_fn(network.train, 4, |i, j| {
            mean[i] + [0.0, noise[(i, 0)], -noise[(i, 0)], 1e6 * noise[(i, 1)]][j]
        });
        for (flow, is_tight) in [
            (training(f64::INFINITY, RIDGE), true),
            (training(f64::INFINITY, RIDGE), false),
            (training(9.0, 0.0), true),
        ] {
            let task = Task::new(&network, labels.as_ref(), flow).with_mean_only(true);
            let expected = solve(&task, Solver::Eigen).mean;
            let bytes = if is_tight { least_memory(&task, Solver::Cg) } else { 1 << 30 };
            let task = task.with_context(&memory(bytes));
            let found = solve(&task, Solver::Cg);
            let applied =
                apply_coefficients(&network, found.coefficients.unwrap().as_ref()).unwrap();
            for (mean, (columns, size)) in [&found.mean, &applied]
                .into_iter()
                .flat_map(|mean| [(mean, (0..3, 1.0)), (mean, (3..4, 1e6))])
            {
                assert_close(mean.get(.., columns.clone()), expected.get(.., columns), 1e-6 * size);
            }
        }
    }
}

#[test]
fn threads_change_no_bit() {
    let network = network(1100, 600, true);
    let labels = random(network.train, 2, 5);
    let task = Task::new(&network, labels.as_ref(), training(f64::INFINITY, 1.0));
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let Solution { mean, details, .. } = solve(&task, Solver::Cholesky);
            let (details, iterated) =
                (details.unwrap(), solve(&task.clone().with_mean_only(true), Solver::Cg));
            (mean, details.loss(&[1.0]).unwrap(), details.prediction.variance, iterated.mean)
        })
    };
    assert!(on(1) == on(3));
}

fn memory(bytes: u64) -> Context {
    Context::default().with_memory(bytes)
}

/// The memory that a solver asks for when it is given none.
fn least_memory(task: &Task<'_>, solver: Solver) -> u64 {
    match task.clone().with_solver(solver).with_context(&memory(0)).solve() {
        Err(Error::Kernel(qntk_kernel::Error::Memory { needed, .. })) => needed,
        other => panic!("{other:?}"),
    }
}

#[test]
fn memory_decides_among_the_solvers_and_each_reports_its_progress() {
    let network = network(900, 800, true);
    let labels = random(network.train, 1, 5);
    let task =
        Task::new(&network, labels.as_ref(), training(f64::INFINITY, 1.0)).with_mean_only(true);
    let mut bytes = u64::MAX;
    for expected in [Solver::Eigen, Solver::Cholesky, Solver::Cg] {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let watched = |patience: usize| {
            let reports = Arc::clone(&reports);
            memory(bytes).with_progress(move |now| {
                let mut reports = reports.lock().unwrap();
                reports.push((now.done, now.total, now.expected_seconds.unwrap()));
                match reports.len() == patience {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            })
        };
        let context = watched(usize::MAX);
        assert_eq!(task.clone().with_context(&context).solve().unwrap().solver, expected);
        let heard = std::mem::take(&mut *reports.lock().unwrap());
        assert!(heard.is_sorted_by_key(|report| report.0));
        let (first, last) = (heard[0], heard[heard.len() - 1]);
        let share_of_forecast = qntk_kernel::context::seconds(context.work_spent()) / first.2;
        assert!(
            first.0 == 0 && last.0 == last.1 && (0.1..10.0).contains(&share_of_forecast),
            "{first:?}, {last:?}"
        );

        let stopped = task.clone().with_context(&watched(heard.len() / 2)).solve();
        assert!(matches!(stopped, Err(Error::Kernel(qntk_kernel::Error::Cancelled))));
        bytes = least_memory(&task, expected) - 2;
    }
}

#[test]
fn a_solver_that_does_not_suit_is_refused_by_name_and_passed_over_by_auto() {
    let (network, labels) = (network(40, 30, true), random(40, 1, 5));
    let task = |flow| Task::new(&network, labels.as_ref(), flow);
    let ridged = task(training(f64::INFINITY, RIDGE));
    let indefinite = Blocks::new(-Mat::<f64>::identity(40, 40), Mat::zeros(0, 40)).unwrap();
    let indefinite = Task::new(&indefinite, labels.as_ref(), training(f64::INFINITY, RIDGE));
    for (task, solver, needs) in [
        (task(Training::default()), Solver::Cholesky, "a ridge, or a time"),
        (task(training(0.0, RIDGE)), Solver::Cholesky, "a ridge, or a time"),
        (task(training(f64::INFINITY, 1e-14)), Solver::Cholesky, "at least 1e-10 times the trace"),
        (ridged.clone().with_best_ridge(true), Solver::Cholesky, "given as a number"),
        (ridged, Solver::Cg, "`mean_only`"),
        (indefinite.clone().with_mean_only(true), Solver::Cg, "a kernel with features"),
    ] {
        let error = task.clone().with_solver(solver).solve().unwrap_err();
        assert!(
            matches!(error, Error::Unsuited { .. }) && error.to_string().contains(needs),
            "{error}"
        );
        let chosen =
            task.solve().map(|solution| solution.solver).map_err(|error| error.to_string());
        assert!(chosen.map_or_else(
            |error| error.contains("not positive semidefinite"),
            |solver| solver == Solver::Eigen
        ));
    }
    assert!(indefinite.with_solver(Solver::Cholesky).solve().is_err());
}

#[test]
fn an_iteration_that_does_not_converge_is_an_error() {
    // Eigenvalues spread evenly over nine decades, far more of them than the least sketch has rows.
    let mut network = Network::new(420, 1, 400, true);
    network.weights =
        (0..400).map(|j| 10_f64.powf(-9.0 * (f64::from(j) / 400.0).powi(6))).collect();
    network.features = Mat::from_fn(421, 400, |i, j| f64::from(i == j));
    let labels = random(420, 1, 5);
    let task =
        Task::new(&network, labels.as_ref(), training(f64::INFINITY, 3e-8)).with_mean_only(true);
    let tight = memory(least_memory(&task, Solver::Cg));
    let error = task.with_solver(Solver::Cg).with_context(&tight).solve().unwrap_err();
    assert!(
        matches!(error, Error::NoConvergence { .. }) && error.to_string().contains("`ridge`"),
        "{error}"
    );
}
