//! Every engine that takes noise against density matrices, and the refusals of the others.

use std::f64::consts::{FRAC_PI_2, TAU};

use ntk_estimate::{Checkpoint, Estimator, Method, Settings};
use qnn_circuit::pauli::Letter::{self, I, X, Y, Z};
use qnn_circuit::pauli::{Observable, PauliSum, PauliWord};
use qnn_circuit::{Channel, Circuit, Class, Expr, Grid, Init, Model, Network, Operation, ansatz};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::dense::Truth;
use crate::{angles, by, density, matrices, matrix, on_threads, scores};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Cliffords and Pauli noise.
    Pauli,
    /// Any angles and any noise.
    Any,
}

fn word(factors: &[(usize, Letter)]) -> PauliWord {
    PauliWord::new(factors.iter().copied()).unwrap()
}

fn on_two(p: f64) -> Channel {
    let pairs = [I, X, Y, Z].into_iter().flat_map(|a| [I, X, Y, Z].map(|b| (p / 16.0, vec![a, b])));
    Channel::Pauli(pairs.collect())
}

/// Three qubits, with noise in the state in front, between rotations that could merge, and at the end.
fn random(seed: u64, kind: Kind) -> (Model, Vec<Vec<f64>>) {
    let (mut dice, mut circuit) = (ChaCha8Rng::seed_from_u64(seed), Circuit::new(3, 3));
    let mut pick = |count: usize| dice.random_range(0..count as u32) as usize;
    let channels = [
        Channel::Depolarizing(0.2),
        Channel::Dephasing(0.15),
        Channel::Pauli(vec![(0.1, vec![X]), (0.6, vec![Y])]),
        Channel::Pauli(vec![(0.1, vec![X, Z]), (0.05, vec![I, Y])]),
        on_two(0.3),
        Channel::Damping(0.3),
        density::tilted_damping(),
    ];
    let usable = if kind == Kind::Pauli { 5 } else { channels.len() };
    for qubit in 0..3 {
        circuit.ry(Expr::input(qubit), qubit).noise(&channels[[0, 5, 6][pick(3)]], [qubit]);
    }
    for _ in 0..4 {
        let (a, letter) = (pick(3), [X, Y, Z][pick(3)]);
        let (b, channel) = ((a + 1 + pick(2)) % 3, &channels[pick(usable)]);
        let axis = if pick(3) == 0 { word(&[(a, letter), (b, Z)]) } else { word(&[(a, letter)]) };
        let angle = if kind == Kind::Pauli { FRAC_PI_2 } else { 0.7 };
        circuit.trainable(axis.clone()).noise(channel, [a, b]).rotate(angle, axis).h(b).cx(b, a);
        circuit.noise(&channels[pick(usable)], [b, a]);
    }
    let readout = Channel::Readout { zero_as_one: 0.1, one_as_zero: [0.1, 0.25][pick(2)] };
    circuit.noise(&readout, 0..pick(3));
    let terms = [
        (0.4, PauliWord::identity()),
        (1.0, word(&[(0, [X, Y, Z][pick(3)])])),
        (-0.7, word(&[(1, Z), (2, [X, Y, Z][pick(3)])])),
    ];
    let inputs = vec![vec![0.3, 1.1, -0.6], vec![0.8, 0.9, 2.0]];
    (Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap(), inputs)
}

fn assert_holds(model: &Model, inputs: &[Vec<f64>], settings: Settings, truth: &Truth, seed: u64) {
    let (what, rows) = (format!("{} {seed}", settings.method), matrix(inputs));
    let estimator = Estimator::new(model.clone(), settings);
    let (estimate, diagnosis) = estimator.estimate_and_diagnose(rows.as_ref()).unwrap();
    let found = estimate.matrices().unwrap();
    for (values, stderr, truth) in [
        (&found.ntk, &found.stderr, &truth.ntk),
        (&found.covariance, &found.covariance_stderr, &truth.covariance),
    ] {
        assert!(scores(values, stderr, &matrix(truth)).iter().all(|&score| score < 5.0), "{what}");
        assert!(stderr.norm_max() < 0.01, "{what}");
    }
    let means = estimate.mean().iter().zip(&truth.mean);
    means.for_each(|(found, truth)| assert!((found - truth).abs() < 1e-8, "{what}"));
    for (parameter, truth) in truth.gradient_variance.iter().enumerate() {
        let gap = (diagnosis.gradient_variance[parameter] - truth).abs();
        assert!(gap < 5.0 * diagnosis.gradient_variance_stderr[parameter] + 1e-8, "{what}");
    }
}

#[test]
fn paths_and_the_chain_equal_density_matrices_under_pauli_noise() {
    (0..24).into_par_iter().for_each(|seed| {
        let (model, inputs) = random(seed, Kind::Pauli);
        assert_eq!(model.bind(&inputs).unwrap().class(), Class::Product);
        let truth = density::truth(&model, &inputs, [0.0, TAU]);
        for method in [Method::Exact, Method::Sample, Method::Chain] {
            assert_holds(&model, &inputs, by(method), &truth, seed);
        }
    });
}

#[test]
fn sums_and_pairs_equal_density_matrices_under_any_noise_and_range() {
    (0..24).into_par_iter().for_each(|seed| {
        let (model, inputs) = random(seed, Kind::Any);
        let [low, high] = if seed % 2 == 0 { [0.0, TAU] } else { [-0.3, 1.2] };
        let truth = density::truth(&model, &inputs, [low, high]);
        for method in [Method::Exact, Method::Sample] {
            let settings = by(method).with_init(Init::Range { low, high });
            assert_holds(&model, &inputs, settings, &truth, seed);
        }
    });
}

/// Brickwork with a channel after each CX.
fn brickwork(qubits: usize, depth: usize, channel: &Channel) -> Circuit {
    let plain = ansatz::brickwork(qubits, depth, ansatz::Encoding::Angle).unwrap();
    let (parameters, features) = (plain.parameter_names().into(), plain.feature_names().into());
    let mut circuit = Circuit::with_names(qubits, parameters, features);
    for instruction in plain.instructions() {
        circuit.push(instruction.operation.clone(), instruction.origin.clone());
        if let Operation::Gate(_, qubits) = instruction.operation {
            circuit.noise(channel, qubits);
        }
    }
    circuit
}

#[test]
fn sampled_paths_keep_their_error_bars_and_their_bits_under_noise() {
    let uneven = Channel::Pauli(vec![(0.03, vec![X, Z]), (0.01, vec![I, Y])]);
    for channel in [Channel::Depolarizing(0.05), uneven] {
        let model = Model::new(brickwork(12, 4, &channel), PauliSum::sum_z(12)).unwrap();
        let (inputs, sampled) = (angles(2, 12), by(Method::Sample).with_samples(700));
        let truth = matrices(&model, by(Method::Exact), &inputs).ntk;
        let square = |seed| {
            let found = matrices(&model, sampled.clone().with_seed(seed), &inputs);
            scores(&found.ntk, &found.stderr, &truth)[1].powi(2)
        };
        let mean_square = (0..200).into_par_iter().map(square).sum::<f64>() / 200.0;
        assert!((0.7..1.35).contains(&mean_square), "{channel}: {mean_square}");

        // Only paths have features, and a run that stops within a block of lanes goes on alike.
        let estimator = Estimator::new(model.clone(), sampled.clone());
        assert!(estimator.feature_map(inputs.as_ref()).is_ok());
        let short = Estimator::new(model.clone(), sampled.clone().with_samples(100));
        let mut first = short.start(inputs.as_ref()).unwrap();
        while first.advance().unwrap() {}
        let saved = Checkpoint::from_bytes(&first.checkpoint().to_bytes().unwrap()).unwrap();
        let resumed = estimator.start(inputs.as_ref()).unwrap().resume(saved.clone()).unwrap();
        let whole = on_threads(1, || matrices(&model, sampled.clone(), &inputs));
        assert_eq!(resumed.finish().unwrap().matrices().unwrap(), whole);

        let other = Model::new(brickwork(12, 4, &Channel::Depolarizing(0.06)), PauliSum::sum_z(12));
        let other = Estimator::new(other.unwrap(), sampled).start(inputs.as_ref()).unwrap();
        assert!(other.resume(saved).is_err());
    }
}

#[test]
fn a_rounded_chain_equals_the_exact_table_under_noise() {
    let model = Model::new(brickwork(6, 12, &on_two(0.05)), PauliWord::z(3)).unwrap();
    let [exact, chain] =
        [Method::Exact, Method::Chain].map(|m| matrices(&model, by(m), &angles(2, 6)));
    assert!((&chain.ntk - &exact.ntk).norm_max() < 1e-3 * exact.ntk.norm_max());
}

#[test]
fn readout_acts_on_a_projector_of_many_qubits() {
    let (qubits, flip) = (12, 0.1);
    let mut circuit = Circuit::new(qubits, 0);
    (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::x(qubit)));
    circuit.noise(&Channel::Readout { zero_as_one: flip, one_as_zero: flip }, 0..qubits);
    let model = Model::new(circuit, Observable::all_zero(qubits)).unwrap();
    let found = matrices(&model, Settings::default(), &qntk_kernel::Mat::zeros(1, 0)).ntk[(0, 0)];
    // Each qubit gives (1 + λ·cos θ)/2.
    let derivative = (1.0 - 2.0 * flip).powi(2) / 8.0;
    assert!((found / (12.0 * derivative * (0.25 + derivative).powi(11)) - 1.0).abs() < 1e-6);
}

#[test]
fn a_rotation_merges_only_across_a_channel_that_it_commutes_with() {
    let (x, z, zz) = (PauliWord::x(0), PauliWord::z(0), word(&[(0, Z), (1, Z)]));
    for (axis, channel, merges) in [
        (&x, Channel::Depolarizing(0.1), true),
        (&x, Channel::Dephasing(0.1), false),
        (&z, Channel::Dephasing(0.1), true),
        (&zz, Channel::Dephasing(0.1), true),
        (&zz, Channel::Depolarizing(0.1), false),
        (&zz, on_two(0.1), true),
    ] {
        let mut circuit = Circuit::new(2, 0);
        circuit.trainable(axis.clone()).noise(&channel, 0..2).rotate(0.7, axis.clone());
        let model = Model::new(circuit, PauliWord::y(0)).unwrap();
        assert_eq!(
            model.bind(&[[]]).unwrap().class() == Class::Clifford,
            merges,
            "{axis} {channel}"
        );
    }
}

#[test]
fn what_cannot_take_a_channel_names_it() {
    use Method::{Chain, ParameterShift, Population, Statevector};
    for (channel, methods) in [
        (Channel::Dephasing(0.1), &[Statevector, ParameterShift, Population][..]),
        (Channel::Damping(0.1), &[Statevector, ParameterShift, Population, Chain]),
    ] {
        let model = Model::new(brickwork(3, 2, &channel), PauliSum::sum_z(3)).unwrap();
        let bound = model.bind(&[[0.0; 3]]).unwrap();
        let mut errors = vec![Grid::new(&bound).unwrap_err().to_string()];
        errors.push(Network::new(bound).unwrap_err().to_string());
        for &method in methods {
            let estimator = Estimator::new(model.clone(), by(method));
            errors.push(estimator.estimate(angles(1, 3).as_ref()).unwrap_err().to_string());
        }
        errors.iter().for_each(|error| assert!(error.contains(channel.name()), "{error}"));
    }
}

#[test]
fn noise_behind_amplitudes_is_refused_by_every_method() {
    let mut circuit = brickwork(3, 2, &Channel::Dephasing(0.1));
    circuit.amplitudes(0..2);
    let model = Model::new(circuit, PauliSum::sum_z(3)).unwrap();
    for method in Method::all() {
        let error = Estimator::new(model.clone(), by(method)).estimate(angles(1, 3).as_ref());
        let error = error.unwrap_err().to_string();
        assert!(error.contains("`dephasing`") && error.contains("with amplitudes"), "{error}");
    }
}

#[test]
fn state_vectors_take_errors_of_readout() {
    let mut circuit = ansatz::brickwork(3, 1, ansatz::Encoding::Angle).unwrap();
    circuit.noise(&Channel::Readout { zero_as_one: 0.1, one_as_zero: 0.3 }, 0..3);
    let model = Model::new(circuit, Observable::all_zero(3)).unwrap();
    let (theta, input) = (Init::Uniform.draw(model.parameters(), 0, 0).unwrap(), [0.3, 1.0, 2.0]);
    let found = Network::new(model.bind(&[input]).unwrap()).unwrap().value(&theta, 0).unwrap();
    assert!((found - density::value(&model, &theta, &input)).abs() < 1e-12);
}

#[test]
fn a_channel_that_is_none_is_named() {
    let transpose = [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let readout = Channel::Readout { zero_as_one: 0.1, one_as_zero: 0.1 };
    for (channel, qubits, cause) in [
        (Channel::Damping(1.5), vec![0], "1.5"),
        (Channel::Dephasing(f64::NAN), vec![0], "NaN"),
        (Channel::Depolarizing(0.1), vec![2], "qubit 2 does not exist"),
        (Channel::Pauli(vec![(0.6, vec![X]), (0.6, vec![Z])]), vec![0], "add up to 1.2"),
        (on_two(0.1), vec![1, 1], "2 distinct qubits"),
        (Channel::Bloch(Box::new(transpose)), vec![0], "completely positive"),
        (readout, vec![0], "follows the readout"),
    ] {
        let mut circuit = Circuit::new(2, 0);
        circuit.noise(&channel, qubits).trainable(PauliWord::x(0));
        let error = Model::new(circuit, PauliSum::sum_z(2)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
