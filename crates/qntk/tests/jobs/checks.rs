//! Predictions that check themselves, and audits of real networks.

use approx::assert_abs_diff_eq;
use qntk::ansatz::Encoding;
use qntk::report::Report;
use qntk::{
    AuditOptions, Context, Estimator, Fill, Labels, PredictOptions, PredictReport, Regime, Ridge,
    Settings, Split, TrainOptions,
};
use test_support::wide;

use crate::models::{assert_close, brickwork, json, kinds, uniform};

/// The class is the sign of the first column's cosine.
fn predict(estimator: &Estimator, rows: usize, options: &PredictOptions) -> PredictReport {
    let [train, test] = [0, 1].map(|seed| uniform(rows, estimator.model().features(), 3.0, seed));
    let [labels, truth] =
        [&train, &test].map(|rows| Labels::classes(rows.col(0).iter().map(|x| x.cos() > 0.0)));
    let split =
        Split::new(train.as_ref(), &labels, test.as_ref()).unwrap().with_test_labels(&truth);
    qntk::predict(estimator, split.unwrap(), options).unwrap()
}

#[test]
fn a_prediction_that_real_networks_miss_leads_with_their_score() {
    let estimator = brickwork(4, 2, Encoding::Angle, Settings::default());
    let (checked, plain) = (
        predict(&estimator, 60, &PredictOptions::default()),
        predict(&estimator, 60, &PredictOptions::default().with_check(0)),
    );
    assert_eq!((&checked.mean, checked.accuracy), (&plain.mean, plain.accuracy));
    assert!(plain.check.is_none() && plain.unchecked.is_none());
    let summary = checked.summary().to_string();
    assert!(summary.starts_with("method") && summary.contains("real accuracy"), "{summary}");
    assert_eq!(
        checked.check,
        predict(&estimator, 60, &PredictOptions::default().with_check(8)).check
    );

    let ring = Estimator::new(wide::ring(12, 2), Settings::default());
    let missed = predict(&ring, 40, &PredictOptions::default());
    let (check, summary) = (missed.check.as_ref().unwrap(), missed.summary().to_string());
    assert!(check.disagrees && summary.starts_with("real accuracy"), "{summary}");
    assert_eq!((missed.regime, kinds(&missed.warnings)), (Regime::Lazy, vec!["other-score"]));
}

#[test]
fn the_check_is_the_same_on_any_threads() {
    let estimator = brickwork(6, 2, Encoding::Angle, Settings::default());
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| predict(&estimator, 20, &PredictOptions::default()))
    });
    assert_eq!(json(&one), json(&three));
    assert_eq!(one.check.unwrap().accuracies.unwrap().len(), 8);
}

#[test]
fn a_check_that_is_too_dear_says_what_it_would_cost() {
    let context = Context::default().with_work_limit(f64::INFINITY);
    let estimator =
        brickwork(200, 1, Encoding::Angle, Settings::default()).with_context(context.clone());

    let report = predict(
        &estimator,
        1000,
        &PredictOptions::default().with_time(100.0).with_learning_rate(0.3),
    );
    let unchecked = report.unchecked.as_ref().unwrap_or_else(|| panic!("{:?}", report.check));
    assert!(report.check.is_none() && unchecked.core_seconds > Some(4.0), "{unchecked}");
    assert!(
        report.summary().to_string().contains("one start would take about")
            && context.work_spent() < 4e8
    );
}

fn audit(estimator: &Estimator, rows: usize, options: AuditOptions) -> qntk::AuditReport {
    let train = uniform(rows, estimator.model().features(), 3.0, 0);
    let labels = Vec::from_iter(uniform(rows, 1, 1.0, 1).col(0).iter().map(|u| (u - 0.5).signum()));
    qntk::audit_circuit(
        estimator,
        train.as_ref(),
        &Labels::values(&labels),
        &options.with_hide([0]),
    )
    .unwrap()
}

#[test]
fn real_networks_that_memorise_random_labels_give_them_away() {
    let estimator = brickwork(40, 1, Encoding::Angle, Settings::default());
    let options = AuditOptions::default().with_fill(Fill::Resample).with_check(4);
    let real = audit(&estimator, 40, options.clone().with_ridge(0.01)).check.unwrap();
    assert!(
        real.attack_accuracy > 0.95 && (0.3..0.7).contains(&real.baseline_accuracy),
        "{real:?}"
    );
    assert!(real.leak > 3.0 * real.leak_stderr.unwrap(), "{real:?}");
    // Untrained networks have every row on both sides, and know nothing.
    let untrained = audit(&estimator, 40, options.with_time(0.0)).check.unwrap();
    assert!(untrained.leak.abs() < 2.0 * untrained.leak_stderr.unwrap(), "{untrained:?}");
}

#[test]
fn an_audit_has_the_ridge_and_the_verdict_of_a_prediction() {
    let crowded = brickwork(6, 1, Encoding::Angle, Settings::default());
    let report = audit(&crowded, 40, AuditOptions::default().with_ridge(1e-3));
    assert_eq!((report.regime, kinds(&report.warnings)), (Regime::Outside, vec!["not-lazy"]));
    for (qubits, rows, time) in [(200, 8, 3.0), (6, 40, f64::INFINITY)] {
        let estimator = brickwork(qubits, 1, Encoding::Angle, Settings::default());
        let report = audit(
            &estimator,
            rows,
            AuditOptions::default().with_ridge(Ridge::Auto).with_time(time),
        );
        assert_eq!(
            (report.regime, &report.check, kinds(&report.warnings)),
            (Regime::Lazy, &None, vec![])
        );

        let train = uniform(rows, qubits, 3.0, 0);
        let labels = Labels::values(&Vec::from_iter(
            uniform(rows, 1, 1.0, 1).col(0).iter().map(|u| (u - 0.5).signum()),
        ));
        let split = Split::new(train.as_ref(), &labels, train.subrows(0, 0)).unwrap();
        let chosen = qntk::train(
            &estimator,
            split,
            &TrainOptions::default().with_steps(0).with_ridge(Ridge::Auto),
        );
        assert_abs_diff_eq!(report.ridge, chosen.unwrap().ridge, epsilon = 1e-9);
    }
}

#[test]
fn the_verdict_on_many_rows_is_that_of_all_queries() {
    let (estimator, train) =
        (brickwork(3, 1, Encoding::Angle, Settings::default()), uniform(1100, 3, 3.0, 0));
    let labels = Labels::values(&Vec::from_iter(train.col(1).iter().map(|x| x.cos())));
    let options = AuditOptions::default().with_hide([0]).with_ridge(1.0);
    let audited = qntk::audit_circuit(&estimator, train.as_ref(), &labels, &options).unwrap();

    let queries =
        qntk::Mat::from_fn(1100, 3, |row, at| if at == 0 { 0.0 } else { train[(row, at)] });
    let split = Split::new(train.as_ref(), &labels, queries.as_ref()).unwrap();
    let whole =
        qntk::predict(&estimator, split, &crate::models::unchecked().with_ridge(1.0)).unwrap();
    let [some, all] = [audited.signals, whole.signals].map(Option::unwrap);
    assert_eq!(audited.regime, whole.regime);
    assert_abs_diff_eq!(some.angle, all.angle, epsilon = 1e-9);
    assert_abs_diff_eq!(some.expected_gap, all.expected_gap, epsilon = 0.1 * all.expected_gap);
}

#[test]
fn an_audit_at_a_finite_time_equals_training_again_without_the_row() {
    let circuit = qntk::ansatz::brickwork(3, 2, Encoding::Angle).unwrap();
    let each = |count| {
        let observables = (0..count).map(|qubit| qntk::pauli::PauliWord::z(qubit).into());
        qntk::Model::measuring_each(circuit.clone(), observables).unwrap()
    };
    let train = uniform(7, 3, 3.0, 0);
    let classes = [0, 1, 2, 0, 1, 2, 0];
    for model in [each(1), each(1).with_bias(true), each(3).with_bias(true)] {
        // A start that is not uniform couples the outputs.
        let estimator = Estimator::new(model.clone(), Settings::default())
            .at(qntk::Init::Uniform.draw(model.parameters(), 1, 0).unwrap());
        for (time, ridge) in [(0.0, 0.0), (0.7, 0.0), (40.0, 0.02)] {
            let options = AuditOptions::default().with_hide([1]).with_time(time).with_ridge(ridge);
            let report = qntk::audit_circuit(
                &estimator,
                train.as_ref(),
                &Labels::classes(classes),
                &options,
            )
            .unwrap();
            let (mut baseline, mut stability) = (0.0, Vec::new());
            for row in 0..7 {
                let others = Vec::from_iter((0..7).filter(|&other| other != row));
                let rest = qntk::Mat::from_fn(6, 3, |i, j| train[(others[i], j)]);
                let both =
                    qntk::Mat::from_fn(
                        2,
                        3,
                        |i, j| if (i, j) == (1, 1) { 0.0 } else { train[(row, j)] },
                    );
                let labels = Labels::classes(others.iter().map(|&other| classes[other]));
                let options =
                    PredictOptions::default().with_time(time).with_ridge(ridge).with_check(0);
                let without = qntk::predict(
                    &estimator,
                    Split::new(rest.as_ref(), &labels, both.as_ref()).unwrap(),
                    &options,
                );
                let (mean, class) = (without.unwrap().mean, classes[row]);
                stability.push(1.0 - mean[(0, class)]);
                baseline +=
                    f64::from((0..3).all(|other| {
                        other == class || mean[(1, other)] + 1e-12 < mean[(1, class)]
                    })) / 7.0;
            }
            assert_close(
                crate::models::column(&report.stability),
                crate::models::column(&stability),
            );
            assert_abs_diff_eq!(report.baseline_accuracy, baseline, epsilon = 1e-12);
        }
    }
}
