//! The solvers on quantum kernels: their agreement, their budget, and the errors that they claim.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use qntk::ansatz::Encoding;
use qntk::qntk_kernel::context::Stage;
use qntk::qntk_kernel::solve::{Meter, System};
use qntk::report::Report;
use qntk::{
    AuditOptions, Estimator, Labels, Mat, Method, PredictJob, Settings, Solver, Split,
    audit_circuit, predict, predict_mean,
};

use crate::models::{
    assert_close, assert_within, bits, brickwork, column, json, kinds, method, read, repository,
    table, unchecked,
};

/// Rows of six angles, and a smooth label for each.
fn waves(rows: usize) -> (Mat<f64>, Labels) {
    let inputs = Mat::from_fn(rows, 6, |i, j| 2.0 * ((i * i + 7 * i * j + j) as f64).sin());
    let labels = Mat::from_fn(rows, 2, |i, j| (inputs[(i, j)] - inputs[(i, 3)]).cos() / 4.0);
    (inputs, Labels::Values(labels))
}

#[test]
fn all_solvers_agree_and_cholesky_names_its_estimates() {
    for (chosen, rows) in [
        (Method::Exact, 40),
        (Method::Exact, 300),
        (Method::Sample, 300),
        (Method::Statevector, 40),
    ] {
        let estimator = brickwork(6, 2, Encoding::Angle, method(chosen).with_samples(200));
        let ((train, labels), test) = (waves(rows), waves(rows + 5).0);
        let split = Split::new(train.as_ref(), &labels, test.subrows(rows, 5)).unwrap();
        let options = |solver| unchecked().with_ridge(0.5).with_solver(solver);
        let [exact, found] = [Solver::Auto, Solver::Cholesky]
            .map(|solver| predict(&estimator, split, &options(solver)).unwrap());
        assert_eq!(
            (exact.solver, found.solver, found.rank),
            (Solver::Eigen, Solver::Cholesky, exact.rank)
        );
        assert_close(found.mean.as_ref(), exact.mean.as_ref());
        assert_close(found.stderr.as_ref(), exact.stderr.as_ref());
        assert_close(column(&found.variance), column(&exact.variance));
        let rates = [&found, &exact].map(|report| [report.max_learning_rate.unwrap()]);
        assert_close(column(&rates[0]), column(&rates[1]));
        let loss = [found.training_loss, found.training_loss_stderr.unwrap(), exact.training_loss]
            .map(|value| [value]);
        assert_within(column(&loss[0]), column(&loss[1]), column(&loss[2]), "the loss");
        assert_eq!(
            json(&found)["estimated"],
            serde_json::json!(["training_loss", "loss", "signals"])
        );
        assert!(
            json(&exact).get("estimated").is_none()
                && found.summary().to_string().contains("an estimate")
        );

        for solver in [Solver::Eigen, Solver::Cholesky, Solver::Cg] {
            match predict_mean(&estimator, None, split, &options(solver)) {
                Ok(report) => assert!((report.mean - &exact.mean).norm_max() < 1e-7, "{solver}"),
                Err(error) => {
                    assert_eq!((chosen, solver), (Method::Statevector, Solver::Cg), "{error}")
                }
            }
        }
    }
}

#[test]
fn stored_coefficients_serve_while_the_kernel_is_the_same() {
    let (train, labels) = waves(30);
    let test = waves(34).0.subrows(30, 4).to_owned();
    // New rows that are no bits make the paths of a sampled kernel take other turns.
    let flips = std::f64::consts::PI * bits(&Vec::from_iter(0..30), 6);
    for (chosen, train, time, is_stored) in [
        (Method::Exact, &flips, 3.0, true),
        (Method::Sample, &train, f64::INFINITY, true),
        (Method::Statevector, &train, f64::INFINITY, true),
        (Method::Sample, &train, 3.0, true),
        (Method::Sample, &flips, f64::INFINITY, false),
    ] {
        let estimator = brickwork(6, 2, Encoding::Angle, method(chosen).with_samples(200));
        let options = unchecked().with_ridge(0.01).with_time(time);
        let split = |test| Split::new(train.as_ref(), &labels, test).unwrap();
        let job = PredictJob::new(&estimator, split(test.subrows(0, 0))).with_mean_only(true);
        let predictor = job.with_predictor(true).run(&options).unwrap().predictor.unwrap();
        let applied = predictor.predict_mean(test.as_ref(), None).unwrap();
        assert_eq!(applied.solver.is_none(), is_stored, "{chosen} at the time {time}");
        assert_close(
            applied.mean.as_ref(),
            predict(&estimator, split(test.as_ref()), &options).unwrap().mean.as_ref(),
        );
    }
}

#[test]
fn solves_and_audits_report_progress_and_refuse_a_small_budget_with_one_that_fits() {
    let (train, _) = waves(400);
    let labels = Labels::values(train.col_as_slice(0));
    let split = Split::new(train.as_ref(), &labels, train.subrows(0, 9)).unwrap();
    for stage in [Stage::Solve, Stage::Audit] {
        let job = |estimator: &Estimator| match stage {
            Stage::Solve => predict(estimator, split, &unchecked().with_ridge(0.1)).map(drop),
            _ => audit_circuit(
                estimator,
                train.as_ref(),
                &labels,
                &AuditOptions::default().with_ridge(0.1),
            )
            .map(drop),
        };
        let within =
            |memory| brickwork(6, 3, Encoding::Angle, method(Method::Exact).with_memory(memory));
        let refusal = job(&within(4_000_000)).unwrap_err().to_string();
        assert!(refusal.contains("the matrices of this"), "{refusal}");
        let advice = refusal
            .split("`memory = ")
            .nth(1)
            .and_then(|rest| rest.split_once("M`"))
            .expect(&refusal)
            .0;
        let (memory, shares) =
            (advice.parse::<f64>().unwrap() * 1e6, Arc::new(Mutex::new(Vec::new())));
        let seen = Arc::clone(&shares);
        job(&within(memory as u64).with_progress(move |progress| {
            seen.lock()
                .unwrap()
                .extend((progress.stage == stage).then_some((progress.done, progress.total)));
            ControlFlow::Continue(())
        }))
        .unwrap();
        let shares = shares.lock().unwrap();
        assert!(
            shares.len() > 2
                && shares[0].0 == 0
                && shares.last().is_some_and(|(done, total)| done == total)
        );

        let stop = move |at: Stage| {
            if at == stage { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        assert!(
            job(&within(1 << 30).with_progress(move |progress| stop(progress.stage)))
                .unwrap_err()
                .is_cancelled()
        );
    }
}

#[test]
fn errors_are_unknown_where_unseen_features_decide() {
    let folder = repository().join("data/digits");
    let circuit = std::fs::read_to_string(folder.join("basis.qasm")).unwrap();
    let model = Arc::new(qntk::read_model(&circuit, "sum-z").unwrap());
    let [train, test] = ["train_bits.csv", "test_bits.csv"].map(|name| table(&folder.join(name)));
    let labels =
        Labels::values(&Vec::from_iter(train.col(64).iter().map(|&digit| f64::from(digit == 9.0))));
    let split = Split::new(train.subcols(0, 64), &labels, test.get(540..560, ..64)).unwrap();
    let run = |chosen, ridge| {
        let estimator = Estimator::new(Arc::clone(&model), method(chosen).with_seed(2));
        predict(&estimator, split, &unchecked().with_ridge(ridge)).unwrap()
    };
    // With no ridge the mean depends on which features were seen, and not on their weights.
    let bare = run(Method::Sample, 0.0);
    assert!(
        kinds(&bare.warnings).contains(&"unseen-features") && json(&bare)["stderr"][9][0].is_null()
    );
    assert!(bare.summary().to_string().contains("standard errors unknown"));
    let [ridged, exact] = [Method::Sample, Method::Exact].map(|chosen| run(chosen, 0.1));
    assert_within(ridged.mean.as_ref(), ridged.stderr.as_ref(), exact.mean.as_ref(), "the mean");
}

#[test]
fn a_kernel_that_was_never_seen_or_seen_once_claims_no_error() {
    let (rows, labels) = (bits(&[0, 1], 1), Labels::classes(["a", "b"]));
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref())
        .unwrap()
        .with_test_labels(&labels)
        .unwrap();
    let (options, attack) = (unchecked().with_ridge(0.1), AuditOptions::default().with_ridge(0.1));
    let turns = String::from_iter((0..40).map(|q| format!("input float w{q}; rx(w{q}) q[{q}];")));
    let unseen =
        read(&format!("input bit x; qubit[40] q; if (x) x q[0]; {turns}"), "parity").unwrap();
    let unseen = Estimator::new(unseen, method(Method::ParameterShift).with_samples(50));
    let report = predict(&unseen, split, &options).unwrap();
    assert!(kinds(&report.warnings).contains(&"no-hits") && report.accuracy.is_none());
    assert_eq!(report.stderr, Mat::full(2, 2, f64::INFINITY));
    assert_eq!(predict_mean(&unseen, None, split, &options).unwrap().accuracy, None);
    let refusal = audit_circuit(&unseen, rows.as_ref(), &labels, &attack).unwrap_err();
    assert!(refusal.to_string().contains("no sample saw a gradient"), "{refusal}");

    let once = Settings::default().with_method(Method::Statevector).with_samples(1);
    let once = crate::models::flip(once);
    let report = predict(&once, split, &options).unwrap();
    assert!(report.accuracy.is_some() && report.stderr == Mat::full(2, 2, f64::INFINITY));
    assert_eq!(
        audit_circuit(&once, rows.as_ref(), &labels, &attack).unwrap().alignment_stderr,
        [f64::INFINITY; 2]
    );
}

#[test]
fn twins_give_the_entries_that_the_features_give() {
    let (train, test) = (260, 7);
    let inputs =
        Mat::from_fn(train + test, 10, |i, j| 2.0 * ((i * i + 7 * i * j + j) as f64).sin());
    let estimator = brickwork(10, 3, Encoding::Angle, method(Method::Exact));
    let prior = estimator.estimate(inputs.as_ref()).unwrap().into_prior(train).unwrap();
    assert!(prior.features().unwrap().shortcut().is_some());
    let system = System::new(&*prior, &Meter::default()).unwrap();
    assert!((system.matrix().unwrap().entries - prior.train().unwrap()).norm_max() < 1e-13);
    assert!(
        (system.against(2..test).unwrap().transpose() - prior.cross().unwrap().get(2.., ..))
            .norm_max()
            < 1e-13
    );
}
