use std::ops::ControlFlow;

use ntk_estimate::{Error, Estimator, Method};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Model};
use rayon::prelude::*;

use crate::{bits, brickwork, by, matrices};

#[test]
fn intervals_of_95_percent_hold_the_truth_92_to_97_percent_of_the_time() {
    for (method, encoding, depth, samples) in [
        (Method::Sample, Encoding::Basis, 2, 512),
        (Method::Sample, Encoding::Angle, 2, 512),
        (Method::ParameterShift, Encoding::Basis, 2, 512),
        (Method::Statevector, Encoding::Angle, 2, 128),
        // Walks this long take one and three passes.
        (Method::Sample, Encoding::Basis, 6, 512),
        (Method::Sample, Encoding::Basis, 24, 512),
    ] {
        let (model, inputs) = (brickwork(4, depth, encoding), bits(2, 4));
        let exact = matrices(&model, by(Method::Exact), &inputs);
        let run =
            |seed| matrices(&model, by(method).with_samples(samples).with_seed(seed), &inputs);
        let runs: Vec<_> = (0..1000).into_par_iter().map(run).collect();
        for at in [(0, 0), (1, 0)] {
            let held = runs
                .iter()
                .filter(|run| (run.ntk[at] - exact.ntk[at]).abs() <= 1.96 * run.stderr[at])
                .count();
            assert!((920..=970).contains(&held), "{method} {encoding:?} {depth} {at:?}: {held}");
        }
        // Neighbouring seeds are independent.
        let error = |run: &ntk_estimate::Matrices| {
            (run.ntk[(0, 0)] - exact.ntk[(0, 0)]) / run.stderr[(0, 0)]
        };
        let correlation =
            runs.windows(2).map(|pair| error(&pair[0]) * error(&pair[1])).sum::<f64>() / 999.0;
        assert!(correlation.abs() < 0.12, "{method}: {correlation}");
    }
}

#[test]
fn a_guarantee_takes_millions_of_times_fewer_samples_than_theorem_3() {
    let (model, inputs) = (brickwork(100, 4, Encoding::Basis), bits(4, 100));
    let exact = matrices(&model, by(Method::Exact), &inputs);
    let estimate = Estimator::new(model, by(Method::Sample).with_epsilon(0.01))
        .estimate(inputs.as_ref())
        .unwrap();
    let guarantee = estimate.guarantee().unwrap();
    assert!(estimate.samples() <= 5_000_000 && guarantee.epsilon <= 0.01, "{}", estimate.samples());
    assert!((estimate.matrices().unwrap().ntk - exact.ntk).norm_max() <= guarantee.epsilon);
    assert_eq!(guarantee.operator_norm, 4.0 * guarantee.epsilon);
    assert!((5e14..2e15).contains(&estimate.scale().entry_samples(0.01, 0.05).unwrap()));
}

#[test]
fn every_sampling_method_keeps_its_guarantee() {
    let (model, inputs) = (brickwork(2, 1, Encoding::Basis), bits(2, 2));
    let exact = matrices(&model, by(Method::Exact), &inputs);
    for method in [Method::Sample, Method::ParameterShift, Method::Statevector] {
        for seed in 0..10 {
            let estimator =
                Estimator::new(model.clone(), by(method).with_epsilon(0.1).with_seed(seed));
            let estimate = estimator.estimate(inputs.as_ref()).unwrap();
            let (found, reached) =
                (estimate.matrices().unwrap(), estimate.guarantee().unwrap().epsilon);
            assert!((found.ntk - &exact.ntk).norm_max() <= reached && reached <= 0.1);
            // No bound that holds for every entry can be as tight as a plain interval.
            assert!(reached > 3.0 * found.stderr.norm_max());
        }
    }
}

#[test]
fn a_distant_target_is_announced_at_the_first_look() {
    let (model, inputs) = (brickwork(4, 2, Encoding::Basis), bits(2, 4));
    let estimator =
        |epsilon| Estimator::new(model.clone(), by(Method::Sample).with_epsilon(epsilon));
    let error = estimator(1e-9).estimate(inputs.as_ref()).unwrap_err();
    assert!(
        matches!(error, Error::OutOfReach { samples, seconds, .. } if samples > 1e18 && seconds > 0.0)
    );

    let watching = estimator(1e-4).with_progress(|progress| match progress.expected_total {
        Some(samples) if samples > 1 << 28 && progress.done == 1024 => ControlFlow::Break(()),
        Some(samples) => panic!("{samples} samples were expected after {}", progress.done),
        None => ControlFlow::Continue(()),
    });
    assert!(matches!(watching.estimate(inputs.as_ref()), Err(error) if error.is_cancelled()));
}

/// One RX, and the 16 terms Z₀·(Z on any of four idle qubits). A sample is 256 or 0, and K = 128.
#[test]
fn theorem_3_as_printed_fails_more_often_than_it_allows() {
    let mut circuit = Circuit::new(5, 0);
    circuit.trainable(PauliWord::x(0));
    let term = |idle: usize| {
        let qubits = (0..5).filter(|qubit| (2 * idle + 1) >> qubit & 1 == 1);
        (1.0, PauliWord::new(qubits.map(|qubit| (qubit, Letter::Z))).unwrap())
    };
    let model = Model::new(circuit, PauliSum::new((0..16).map(term)).unwrap()).unwrap();
    let (epsilon, delta) = (0.5, 0.05f64);
    let printed = (8.0 * 16f64.powi(2) / (3.0 * epsilon * epsilon) * (2.0 / delta).ln()).ceil();
    assert_eq!(printed, 10_074.0);

    let run = |seed| {
        let settings = by(Method::ParameterShift).with_samples(printed as u64).with_seed(seed);
        Estimator::new(model.clone(), settings).estimate(bits(1, 0).as_ref()).unwrap()
    };
    let failures = (0..100)
        .filter(|&seed| (run(seed).matrices().unwrap().ntk[(0, 0)] - 128.0).abs() > epsilon);
    assert!((55..=85).contains(&failures.count()));
    // The corrected count puts ε three standard errors out, where failure is far rarer than δ.
    let corrected = run(0).scale().entry_samples(epsilon, delta).unwrap();
    assert!(epsilon / (128.0 / corrected.sqrt()) > 3.0);
}
