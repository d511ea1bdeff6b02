//! A fit fixes its kernel, so a row's prediction is its own, on any number of rows.

use std::ops::ControlFlow;

use qntk::ansatz::Encoding;

use qntk::{
    AuditOptions, Estimator, Init, Labels, Mat, MatRef, Method, Predictor, Settings, Solver, Split,
};

use crate::models::{
    assert_close, assert_within, brickwork, column, kinds, method, read, repository, unchecked,
    uniform,
};

const QUBITS: usize = 4;

fn labels_of(rows: MatRef<'_, f64>) -> Labels {
    Labels::Values(Mat::from_fn(rows.nrows(), 1, |i, _| (rows[(i, 0)] - rows[(i, 1)]).cos() / 2.0))
}

/// An estimator for each engine, and whether its rows are bits.
fn engines() -> Vec<(&'static str, Estimator, bool)> {
    let (angle, again, zz) = (Encoding::Angle, Encoding::Reuploading(1.0), Encoding::Zz(1.0));
    let by = |chosen, samples| method(chosen).with_samples(samples).with_seed(5);
    let deep = |depth, encoding, settings| brickwork(QUBITS, depth, encoding, settings);
    let of = |encoding, settings| deep(2, encoding, settings);
    let tied = "input float x0; input float x1; input float x2; input float x3; qubit[2] q;
        ry(x0) q[0]; ry(x1 + x2) q[1]; rx(t) q[0]; cx q[0], q[1]; ry(t * x3) q[1]; rx(t) q[0];";
    let composite = "input float x0; input float x1; input float x2; input float x3; input float u; input float v; qubit[3] q;
        ry(x0) q[0]; ry(x1) q[1]; rx(x2) q[2]; cry(t) q[0], q[1]; ecr q[1], q[2]; rzz(x3) q[0], q[2]; crx(u) q[2], q[0];
        iswap q[0], q[1]; ry(v) q[1]; ry(v) q[2]; rx(u * x0) q[0];";
    let switched = "input bit x0; input bit x1; input bit x2; input bit x3; input float u; input float v; qubit[2] q;
        if (x0) x q[0]; if (x1) h q[1]; ry(t) q[0]; if (x2) cz q[0], q[1]; rx(u) q[0]; if (x3) s q[1]; rz(v) q[1];";
    let tied = |settings| Estimator::new(read(tied, "Z0 + Z1").unwrap(), settings);
    vec![
        ("exact paths", of(angle, method(Method::Exact)), false),
        ("pairs of words", tied(method(Method::Exact)), false),
        ("the whole register", of(zz, method(Method::Exact)), false),
        ("sampled paths", of(angle, by(Method::Sample, 64)), false),
        (
            "one sweep",
            Estimator::new(read(switched, "Z0 + X1").unwrap(), by(Method::Sample, 64)),
            true,
        ),
        ("parameter shift", of(Encoding::Basis, by(Method::ParameterShift, 64)), true),
        ("sliced walks", deep(4, again, by(Method::Sample, 8)), false),
        ("walks into a tail", deep(4, zz, by(Method::Sample, 8)), false),
        (
            "walks from small angles",
            of(again, by(Method::Sample, 8).with_init(Init::Normal(0.4))),
            false,
        ),
        ("walks at drawn angles", tied(by(Method::Sample, 16)), false),
        (
            "walks through gates that a file must define",
            Estimator::new(read(composite, "Z0 + Z1 + Z2").unwrap(), by(Method::Sample, 16)),
            false,
        ),
        ("state vectors", of(again, by(Method::Statevector, 16)), false),
        ("exact tapes", of(again, by(Method::Propagation, 16)), false),
        ("the tensor train", deep(3, angle, method(Method::Chain)), false),
        (
            "words of the tensor train",
            deep(3, angle, method(Method::Chain).with_max_features(40)),
            false,
        ),
        ("populations", of(angle, by(Method::Population, 8192)), false),
        ("one network", of(again, Settings::default()).at(vec![0.7; 6 * QUBITS]), false),
        ("auto", deep(3, again, Settings::default().with_precision(0.05)), false),
    ]
}

#[test]
fn a_row_gets_the_same_value_alone_among_others_and_after_saving() {
    // Few training rows keep sums for all pairs, and many keep features.
    for rows in [12, 260] {
        for (name, estimator, are_bits) in engines() {
            let inputs = |count, seed| {
                let real = uniform(count, QUBITS, 2.0, seed);
                if are_bits {
                    Mat::from_fn(count, QUBITS, |i, j| real[(i, j)].floor())
                } else {
                    real
                }
            };
            let (train, mut test) = (inputs(rows, 1), inputs(100, 2));
            // By itself, this row would take gates out of the circuit.
            test.row_mut(0).fill(0.0);
            let labels = labels_of(train.as_ref());
            let split = Split::new(train.as_ref(), &labels, test.subrows(0, 3)).unwrap();
            let (fitted, report) =
                Predictor::fit(&estimator, split, &unchecked().with_ridge(0.01)).unwrap();
            let loaded = Predictor::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
            let same = |found: MatRef<'_, f64>, expected: MatRef<'_, f64>, how: &str| {
                let gap = (found - expected).norm_max();
                assert!(gap < 1e-8, "{name} on {rows} rows, {how}: {gap}");
            };
            for predictor in [&fitted, &loaded] {
                let among = predictor.predict_mean(test.as_ref(), None).unwrap();
                assert_eq!(among.solver, None, "{name} on {rows} rows");
                same(among.mean.subrows(0, 3), report.mean.as_ref(), "among others");
                let alone = predictor.predict(test.subrows(0, 1), None).unwrap();
                same(alone.mean.as_ref(), report.mean.subrows(0, 1), "alone");
                same(column(&alone.variance), column(&report.variance[..1]), "its variance");
            }
        }
    }
}

#[test]
fn new_rows_need_no_solve() {
    let (train, test) = (uniform(300, QUBITS, 2.0, 1), uniform(5, QUBITS, 2.0, 2));
    let labels = labels_of(train.as_ref());
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let estimator = brickwork(
        QUBITS,
        3,
        Encoding::Reuploading(1.0),
        method(Method::Statevector).with_samples(16),
    );
    for solver in [Solver::Eigen, Solver::Cholesky] {
        let (fitted, report) =
            Predictor::fit(&estimator, split, &unchecked().with_ridge(0.1).with_solver(solver))
                .unwrap();
        let applied = fitted.predict(test.as_ref(), None).unwrap();
        // A new solve would take the eigendecomposition on so few rows.
        assert_eq!((applied.solver, applied.rank), (solver, report.rank));
        assert_close(applied.mean.as_ref(), report.mean.as_ref());
        assert_close(applied.stderr.as_ref(), report.stderr.as_ref());
        assert_close(column(&applied.variance), column(&report.variance));
    }
}

#[test]
fn a_fit_on_thinned_features_lies_within_its_errors_of_the_exact_one_and_says_so() {
    let (train, test) = (uniform(300, QUBITS, 2.0, 1), uniform(20, QUBITS, 2.0, 2));
    let labels = labels_of(train.as_ref());
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let fit = |settings| {
        let estimator = brickwork(QUBITS, 2, Encoding::Zz(1.0), settings);
        qntk::predict(&estimator, split, &unchecked().with_ridge(3.0)).unwrap()
    };
    let exact = fit(method(Method::Exact));
    let thinned = fit(method(Method::Statevector).with_samples(200).with_max_features(1000));
    assert!(kinds(&thinned.warnings).contains(&"thinned-features"));
    assert_within(thinned.mean.as_ref(), thinned.stderr.as_ref(), exact.mean.as_ref(), "the mean");
    assert!(thinned.stderr.norm_max() < 0.1 * exact.mean.norm_max());
}

/// The sums for all pairs of these rows would take 4.6 GB.
#[test]
fn solves_and_audits_take_more_rows_than_pairs_would_fit() {
    let settings =
        method(Method::Sample).with_samples(16).with_max_features(200).with_memory(300_000_000);
    let estimator = brickwork(QUBITS, 3, Encoding::Reuploading(1.0), settings);
    let (train, test) = (uniform(3000, QUBITS, 2.0, 1), uniform(200, QUBITS, 2.0, 2));
    let (labels, truth) = (labels_of(train.as_ref()), labels_of(test.as_ref()));
    let split = Split::new(train.as_ref(), &labels, test.as_ref())
        .unwrap()
        .with_test_labels(&truth)
        .unwrap();
    let report = qntk::predict(&estimator, split, &unchecked().with_baselines(true)).unwrap();
    let linear = report.baselines.unwrap()[1].rmse.unwrap();
    assert!(report.rmse.unwrap() < linear / 2.0, "{:?}, {linear}", report.rmse);
    let audit =
        qntk::audit(&estimator, train.as_ref(), &labels, &AuditOptions::default().with_ridge(0.1))
            .unwrap();
    // With nothing hidden, a row's query is the row itself.
    assert_eq!(audit.alignment.len(), 3000);
    assert!(audit.alignment.iter().all(|alignment| (0.0..=1.0 + 1e-9).contains(alignment)));
}

#[test]
fn a_solve_that_cannot_fit_is_refused_before_the_samples_are_taken() {
    let settings = method(Method::Statevector).with_samples(1_000_000).with_memory(100_000_000);
    let estimator =
        brickwork(QUBITS, 3, Encoding::Reuploading(1.0), settings).with_progress(|progress| {
            if progress.total == 1_000_000 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
    let train = uniform(4000, QUBITS, 2.0, 1);
    let labels = labels_of(train.as_ref());
    let split = Split::new(train.as_ref(), &labels, train.subrows(0, 1)).unwrap();
    let error =
        qntk::predict(&estimator, split, &unchecked().with_solver(Solver::Eigen)).unwrap_err();
    assert!(error.to_string().contains("memory budget"), "{error}");
}

/// Both hold a fit of `brickwork(4, 3)` with re-uploading to 20 rows, by 16 state vectors.
#[test]
fn files_of_version_5_keep_their_decomposition() {
    let (train, test) = (uniform(20, QUBITS, 2.0, 1), uniform(3, QUBITS, 2.0, 2));
    let labels = labels_of(train.as_ref());
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let estimator = brickwork(
        QUBITS,
        3,
        Encoding::Reuploading(1.0),
        method(Method::Statevector).with_samples(16),
    );
    for solver in [Solver::Eigen, Solver::Cholesky] {
        let report =
            qntk::predict(&estimator, split, &unchecked().with_ridge(0.1).with_solver(solver))
                .unwrap();
        let path = repository()
            .join(format!("crates/qntk/tests/jobs/stored/version-5-{solver}.predictor"));

        let applied = Predictor::from_bytes(&std::fs::read(path).unwrap())
            .unwrap()
            .predict(test.as_ref(), None)
            .unwrap();
        assert_eq!(applied.solver, solver);
        assert_close(applied.mean.as_ref(), report.mean.as_ref());
        assert_close(column(&applied.variance), column(&report.variance));
    }
}

#[test]
fn features_that_have_reached_their_precision_do_not_say_that_the_budget_ended() {
    let train = uniform(300, QUBITS, 2.0, 1);
    let labels = labels_of(train.as_ref());
    let split = Split::new(train.as_ref(), &labels, train.subrows(0, 1)).unwrap();
    for seed in 0..12 {
        let settings = method(Method::Statevector).with_precision(0.04).with_seed(seed);
        let estimator = brickwork(QUBITS, 2, Encoding::Reuploading(1.0), settings);
        let report =
            qntk::predict_mean(&estimator, None, split, &unchecked().with_ridge(1.0)).unwrap();
        assert!(
            !kinds(&report.warnings).contains(&"precision-not-reached"),
            "{:?}",
            report.warnings
        );
    }
}
