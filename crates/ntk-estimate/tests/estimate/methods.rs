use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use approx::assert_abs_diff_eq;
use ntk_estimate::{Error, Estimator, Method, Settings};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Angle, Circuit, Class, Gate, Init, Model};
use qntk_kernel::{Kernel, Mat, Spectrum};

use crate::random::{self, Kind};
use crate::{bits, brickwork, by, dense, matrices, matrix, scores};

#[test]
fn both_exact_methods_equal_dense_simulation() {
    for (kind, seed) in
        random::ON_GRID.into_iter().flat_map(|kind| (0..40).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 2, 4);
        let truth = dense::truth(&model, &inputs, 3);
        let by_paths = Estimator::new(model, by(Method::Exact));
        for estimator in [by_paths.clone().with_sweep(), by_paths] {
            let estimate = estimator.estimate(matrix(&inputs).as_ref()).unwrap();
            let found = estimate.matrices().unwrap();
            assert!((found.ntk - matrix(&truth.ntk)).norm_max() < 1e-9, "{kind:?} {seed}");
            assert!(
                (found.covariance - matrix(&truth.covariance)).norm_max() < 1e-10,
                "{kind:?} {seed}"
            );
            assert_abs_diff_eq!(estimate.mean()[..], truth.mean[..], epsilon = 1e-12);
            assert_eq!(found.stderr.norm_max(), 0.0);
        }
    }
}

#[test]
fn every_sampling_method_scatters_about_the_exact_kernel_by_its_error_bars() {
    for (method, sweep) in [
        (Method::Sample, false),
        (Method::Sample, true),
        (Method::ParameterShift, false),
        (Method::Statevector, false),
    ] {
        let mut all = Vec::new();
        for (kind, seed) in
            random::ON_GRID.into_iter().flat_map(|kind| (0..25).map(move |seed| (kind, seed)))
        {
            let (model, inputs) = random::model(kind, seed, 4, 12);
            if method == Method::ParameterShift && !matches!(kind, Kind::Flips | Kind::Cliffords) {
                continue;
            }
            let inputs = matrix(&inputs);
            let exact = matrices(&model, by(Method::Exact), &inputs);
            let samples = if method == Method::Statevector { 500 } else { 3000 };
            let estimator = Estimator::new(model, by(method).with_samples(samples).with_seed(seed));
            let estimator = if sweep { estimator.with_sweep() } else { estimator };
            let found = estimator.estimate(inputs.as_ref()).unwrap().matrices().unwrap();
            all.extend(scores(&found.ntk, &found.stderr, &exact.ntk));
            all.extend(scores(&found.covariance, &found.covariance_stderr, &exact.covariance));
        }
        let rms = (all.iter().map(|score| score * score).sum::<f64>() / all.len() as f64).sqrt();
        assert!((0.8..1.2).contains(&rms), "{method}: {rms}");
        assert!(all.iter().all(|&score| score < 5.0), "{method}");
    }
}

#[test]
fn state_vectors_take_the_general_and_shared_classes() {
    for (kind, seed) in [Kind::General, Kind::Shared]
        .into_iter()
        .flat_map(|kind| (0..10).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 2, 3);
        let truth = dense::truth(&model, &inputs, 7);
        let estimator =
            Estimator::new(model, by(Method::Statevector).with_samples(2000).with_seed(seed));
        let estimate = estimator.estimate(matrix(&inputs).as_ref()).unwrap();
        let found = estimate.matrices().unwrap();
        let ntk = scores(&found.ntk, &found.stderr, &matrix(&truth.ntk));
        let covariance =
            scores(&found.covariance, &found.covariance_stderr, &matrix(&truth.covariance));
        assert!(ntk.iter().chain(&covariance).all(|&score| score < 4.5), "{kind:?} {seed}");
        assert!((estimate.mean()[1] - truth.mean[1]).abs() < 4.5 * estimate.mean_stderr()[1]);
    }
}

#[test]
fn one_sweep_gives_the_samples_of_the_parameter_shift_rule() {
    let (model, inputs) = (brickwork(6, 3, Encoding::Basis), bits(4, 6));
    let shifted = matrices(&model, by(Method::ParameterShift).with_samples(700), &inputs);
    let swept = Estimator::new(model, by(Method::Sample).with_samples(700)).with_sweep();
    let swept = swept.estimate(inputs.as_ref()).unwrap().matrices().unwrap();
    assert!((swept.ntk - shifted.ntk).norm_max() < 1e-14);
}

#[test]
fn brickwork_has_its_known_values() {
    let inputs = bits(2, 100);
    for (depth, ntk, covariance) in [
        (2, 0.63588379, Some(0.13293457)),
        (4, 0.58888822, Some(0.05586204)),
        (6, 0.47518082, None),
    ] {
        let exact = matrices(&brickwork(100, depth, Encoding::Basis), by(Method::Exact), &inputs);
        assert_abs_diff_eq!(exact.ntk[(1, 1)], ntk, epsilon = 1e-8);
        assert!(
            covariance.is_none_or(|known: f64| (exact.covariance[(1, 1)] - known).abs() < 1e-8)
        );
    }
    let deep = matrices(&brickwork(100, 10, Encoding::Basis), by(Method::Sample), &inputs);
    assert_abs_diff_eq!(deep.ntk[(0, 0)], 0.2667, epsilon = 4.0 * deep.stderr[(0, 0)].hypot(2e-4));
}

/// The key of a path spans several words here, and a flip of the last qubit changes its sign.
#[test]
fn keys_may_be_wider_than_a_word() {
    for qubits in [63, 64, 65, 129, 1000] {
        let mut circuit = Circuit::new(qubits, 1);
        circuit.gate_if(0, Gate::X, [qubits - 1; 2]).trainable(PauliWord::y(0));
        (1..qubits).for_each(|qubit| _ = circuit.cx(qubit - 1, qubit));
        let model = Model::new(circuit, PauliWord::z(qubits - 1)).unwrap();
        let (inputs, truth) =
            (matrix(&[vec![0.0], vec![1.0]]), matrix(&[vec![0.5, -0.5], vec![-0.5, 0.5]]));
        assert_eq!(matrices(&model, by(Method::Exact), &inputs).ntk, truth);
        let sampled = matrices(&model, by(Method::Sample), &inputs);
        assert!(scores(&sampled.ntk, &sampled.stderr, &truth).iter().all(|&score| score < 4.0));
    }
}

#[test]
fn blocks_of_many_rows_agree_with_the_whole() {
    let inputs = Mat::from_fn(1100, 4, |row, column| ((row * 4 + column) as f64).sin());
    let estimator =
        Estimator::new(brickwork(4, 1, Encoding::Angle), by(Method::Sample).with_samples(100));
    let estimate = estimator.estimate(inputs.as_ref()).unwrap();
    let (whole, block) =
        (estimate.matrices().unwrap(), estimate.block(3..1100, 1020..1030).unwrap());
    assert_eq!(whole.ntk, whole.ntk.transpose());
    assert!((whole.ntk.get(3..1100, 1020..1030) - &block.ntk).norm_max() < 1e-14);
    assert!((whole.stderr.get(3..1100, 1020..1030) - &block.stderr).norm_max() < 1e-12);
    let between = estimator.matrix(inputs.subrows(3, 1097), inputs.subrows(1020, 10)).unwrap();
    assert!((between - block.ntk).norm_max() < 1e-14);
    assert!(estimate.block(0..1101, 0..1).is_err());
}

#[test]
fn a_few_samples_give_a_symmetric_positive_kernel() {
    for method in [Method::Sample, Method::ParameterShift, Method::Statevector] {
        for samples in [1, 3] {
            let found = matrices(
                &brickwork(6, 2, Encoding::Basis),
                by(method).with_samples(samples),
                &bits(20, 6),
            );
            assert_eq!(found.ntk, found.ntk.transpose());
            assert!(Spectrum::new(found.ntk.as_ref()).is_ok());
            assert!(found.stderr.min().unwrap() > 0.0);
        }
    }
}

#[test]
fn auto_takes_the_cheapest_method_that_is_right() {
    let chosen = |model: Model, settings: Settings| {
        let inputs = bits(3, model.features());
        Estimator::new(model, settings.with_samples(64)).estimate(inputs.as_ref()).unwrap().method()
    };
    assert_eq!(chosen(brickwork(30, 3, Encoding::Angle), by(Method::Auto)), Method::Exact);
    assert_eq!(chosen(brickwork(30, 12, Encoding::Basis), by(Method::Auto)), Method::Sample);
    let normal = by(Method::Auto).with_init(Init::Normal(0.1));
    assert_eq!(chosen(brickwork(40, 4, Encoding::Basis), normal.clone()), Method::Exact);
    assert_eq!(chosen(test_support::wide::crx_rings(30, 2), normal.clone()), Method::Propagation);
    assert_eq!(chosen(brickwork(40, 14, Encoding::Basis), normal), Method::Sample);
    assert_eq!(chosen(random::model(Kind::Shared, 0, 3, 3).0, by(Method::Auto)), Method::Exact);
}

#[test]
fn methods_refuse_what_they_would_get_wrong_or_cannot_hold() {
    let fail = |model: &Model, settings| {
        Estimator::new(model.clone(), settings)
            .estimate(bits(2, model.features()).as_ref())
            .unwrap_err()
    };
    let mut twice = Circuit::new(1, 0);
    twice.trainable(PauliWord::x(0)).rx(Angle::parameter(0), 0);
    let twice = Model::new(twice, PauliWord::z(0)).unwrap();
    for method in [Method::ParameterShift, Method::Chain] {
        assert!(
            matches!(fail(&twice, by(method)), Error::Unsuited { obstacle, .. } if obstacle.class() == Class::Shared)
        );
        assert!(
            fail(&twice, by(method).with_init(Init::Normal(1.0)))
                .to_string()
                .contains("statevector")
        );
    }
    let deep = brickwork(40, 14, Encoding::Angle);
    assert!(matches!(fail(&deep, by(Method::ParameterShift)), Error::Unsuited { .. }));
    assert!(fail(&deep, by(Method::Exact).with_memory(1 << 24)).to_string().contains("`sample`"));
    assert!(matches!(
        fail(&deep, by(Method::Sample).with_memory(1 << 10)),
        Error::Kernel(qntk_kernel::Error::Memory { .. })
    ));
    assert!(fail(&deep, by(Method::Statevector)).to_string().contains("28 qubits"));
    for bad in [
        by(Method::Auto).with_samples(0),
        by(Method::Auto).with_epsilon(f64::NAN),
        by(Method::Auto).with_delta(1.0),
    ] {
        assert!(matches!(fail(&deep, bad), Error::Setting(_)));
    }
}

#[test]
fn only_a_proven_zero_has_no_error_bar() {
    let stderr = |qubits: usize, term: PauliSum, method| {
        let mut circuit = Circuit::new(qubits + 1, 0);
        (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
        let found = matrices(
            &Model::new(circuit, term).unwrap(),
            by(method).with_samples(512),
            &bits(1, 0),
        );
        assert_eq!(found.ntk[(0, 0)], 0.0);
        found.stderr[(0, 0)]
    };
    let global = PauliWord::new((0..40).map(|qubit| (qubit, Letter::Z))).unwrap();
    for method in [Method::Sample, Method::ParameterShift] {
        assert!(stderr(40, global.clone().into(), method) > 40.0 / 2f64.powi(40));
        assert_eq!(stderr(1, PauliWord::z(1).into(), method), 0.0);
        assert_eq!(stderr(1, PauliSum::default(), method), 0.0);
    }
}

/// The exact method reports once in ten million operations of one table, and `auto` gives four
/// tables together about as many operations as the samples would take.
#[test]
fn auto_gives_up_on_a_deep_circuit_when_sampling_would_have_finished() {
    let exact_reports = |samples: u64| {
        let reports = Arc::new(AtomicUsize::new(0));
        let (counted, settings) = (Arc::clone(&reports), by(Method::Auto).with_samples(samples));
        let estimator = Estimator::new(brickwork(30, 14, Encoding::Basis), settings);
        let estimator = estimator.with_progress(move |progress| match progress.method {
            Some("exact") => ControlFlow::Continue(_ = counted.fetch_add(1, Relaxed)),
            _ => ControlFlow::Break(()),
        });
        // It is cancelled at the first report of the sampler.
        assert!(
            matches!(estimator.estimate(bits(1, 30).as_ref()), Err(error) if error.is_cancelled())
        );
        reports.load(Relaxed)
    };
    assert_eq!(exact_reports(16_384), 0);
    let patient = exact_reports(600_000);
    assert!((1..=8).contains(&patient), "{patient}");
}

#[test]
fn algorithm_1_as_printed_has_the_exact_kernel_as_its_mean() {
    let (model, inputs) = (brickwork(3, 2, Encoding::Basis), bits(3, 3));
    let bound = model.bind(&inputs).unwrap();
    let exact = matrices(&model, by(Method::Exact), &inputs).ntk;
    // One sample scatters by about the size of the kernel, so these err by some 2% of it.
    let found = ntk_estimate::algorithm_1(&bound, 3000, 1).unwrap();
    assert!((found - &exact).norm_max() < 0.08 * exact.norm_max());
    assert!(ntk_estimate::algorithm_1(&bound, 0, 1).is_err());
}
