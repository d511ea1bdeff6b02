//! The tensor train against the exact method, against closed forms, and against itself.

use std::ops::ControlFlow;

use approx::assert_relative_eq;
use ntk_estimate::{Error, Estimator, Matrices, Method, Status};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Gate, Model};
use qntk_kernel::Mat;
use qntk_kernel::solve::{Meter, System};

use crate::random::{self, Kind};
use crate::{angles, brickwork, by, layered, matrices, matrix, on_threads};

fn parity(qubits: usize) -> PauliSum {
    PauliWord::new((0..qubits).map(|qubit| (qubit, Letter::Z))).unwrap().into()
}

/// Checks that every error covers the true one, and returns the largest relative to the kernel.
fn assert_covers(found: &Matrices, truth: &Matrices, what: &str) -> f64 {
    for (values, errors, truths) in [
        (&found.ntk, &found.stderr, &truth.ntk),
        (&found.covariance, &found.covariance_stderr, &truth.covariance),
    ] {
        for (row, column) in (0..values.nrows()).flat_map(|row| (0..=row).map(move |to| (row, to)))
        {
            let (miss, error) =
                ((values[(row, column)] - truths[(row, column)]).abs(), errors[(row, column)]);
            assert!(miss <= error + 1e-14, "{what}: off by {miss:e}, with the error {error:e}");
        }
    }
    found.stderr.norm_max() / truth.ntk.norm_max()
}

#[test]
fn it_equals_the_exact_method_on_random_circuits_with_terms_that_interfere() {
    let mut rounded = 0;
    for (kind, seed) in [Kind::Flips, Kind::Product]
        .into_iter()
        .flat_map(|kind| (0..60).map(move |seed| (kind, seed)))
    {
        let (model, inputs) =
            random::model(kind, seed, 2 + seed as usize % 5, 3 + seed as usize % 17);
        let (inputs, what) = (matrix(&inputs), format!("{kind:?} {seed}"));
        let [chain, exact] =
            [Method::Chain, Method::Exact].map(|method| Estimator::new(model.clone(), by(method)));
        let [found, truth] =
            [&chain, &exact].map(|estimator| estimator.estimate(inputs.as_ref()).unwrap());
        let error = assert_covers(&found.matrices().unwrap(), &truth.matrices().unwrap(), &what);
        rounded += usize::from(error > 1e-9);
        for (found, truth) in found.mean().iter().zip(truth.mean()) {
            assert!((found - truth).abs() < 1e-12, "{what}");
        }

        let [found, truth] =
            [chain, exact].map(|estimator| estimator.diagnose(inputs.as_ref()).unwrap());
        for (parameter, truth) in truth.gradient_variance.iter().enumerate() {
            let miss = (found.gradient_variance[parameter] - truth).abs();
            assert!(
                miss <= found.gradient_variance_stderr[parameter] + 1e-14,
                "{what}: {parameter}"
            );
        }
    }
    assert!((10..100).contains(&rounded), "{rounded} of the circuits were rounded");
}

#[test]
fn its_error_covers_the_true_one_on_deep_lines_rings_ladders_and_trees() {
    let scrambled = |qubit: usize| (3 * qubit + 5) % 8;
    let ring: Vec<[usize; 2]> = (0..8).map(|qubit| [qubit, (qubit + 1) % 8]).collect();
    let ladder =
        (0..6).map(|qubit| [qubit, qubit + 2]).chain((0..4).map(|rung| [2 * rung, 2 * rung + 1]));
    let tree = (1..8).map(|qubit| [(qubit - 1) / 2, qubit]);
    for (name, links) in [
        ("line", ring[..7].to_vec()),
        ("ring", ring),
        ("ladder", ladder.collect()),
        ("tree", tree.collect()),
    ] {
        let links: Vec<_> = links.iter().map(|link| link.map(scrambled)).collect();
        let halves =
            [0, 1].map(|half| links.iter().copied().skip(half).step_by(2).collect::<Vec<_>>());
        for observable in [PauliWord::z(3).into(), parity(8)] {
            let model = Model::new(layered(8, halves.iter().cycle().take(10)), observable).unwrap();
            let [found, truth] = [Method::Chain, Method::Exact]
                .map(|method| matrices(&model, by(method), &angles(3, 8)));
            let error = assert_covers(&found, &truth, name);
            assert!((1e-11..2e-3).contains(&error), "{name}: {error:e}");
        }
    }
}

#[test]
fn a_renumbered_line_of_a_hundred_qubits_gives_the_same_tiny_kernel() {
    let kernel = |number: fn(usize) -> usize| {
        let layer = |layer: usize| {
            (layer % 2..99).step_by(2).map(|qubit| [qubit, qubit + 1].map(number)).collect()
        };
        let layers: Vec<Vec<_>> = (0..6).map(layer).collect();
        let model = Model::new(layered(100, &layers), parity(100)).unwrap();
        matrices(&model, by(Method::Chain), &Mat::zeros(1, 100))
    };
    let (plain, renumbered) = (kernel(|qubit| qubit), kernel(|qubit| (37 * qubit + 11) % 100));
    assert_relative_eq!(plain.ntk[(0, 0)], 2.8571e-28, epsilon = 0.0, max_relative = 1e-4);
    assert_relative_eq!(
        plain.ntk[(0, 0)],
        renumbered.ntk[(0, 0)],
        epsilon = 0.0,
        max_relative = 1e-10
    );
    assert!(renumbered.stderr[(0, 0)] < 1e-38);
}

#[test]
fn a_small_term_is_not_rounded_away_beside_a_large_one_that_cannot_be_seen() {
    // The parity has all the weight while the trains are rounded, and next to none in the end.
    let circuit = ansatz::brickwork(60, 9, Encoding::Angle).unwrap();
    let local = (1e-6, PauliWord::z(30));
    let both = PauliSum::new([parity(60).terms()[0].clone(), local.clone()]).unwrap();
    let [both, global, local] =
        [both, parity(60), PauliSum::new([local]).unwrap()].map(|observable| {
            matrices(
                &Model::new(circuit.clone(), observable).unwrap(),
                by(Method::Chain),
                &angles(1, 60),
            )
            .ntk[(0, 0)]
        });
    assert_relative_eq!(both, global + local, epsilon = 0.0, max_relative = 1e-3);
}

#[test]
fn its_bits_do_not_depend_on_threads() {
    let (model, inputs) = (brickwork(12, 9, Encoding::Angle), angles(30, 12));
    let run = || matrices(&model, by(Method::Chain), &inputs);
    assert_eq!(on_threads(1, run), on_threads(3, run));
}

#[test]
fn many_rows_take_narrower_weights_whose_errors_still_cover() {
    let model =
        Model::new(ansatz::brickwork(8, 10, Encoding::Angle).unwrap(), PauliWord::z(4)).unwrap();
    let inputs = angles(3000, 8);
    let estimate =
        Estimator::new(model.clone(), by(Method::Chain)).estimate(inputs.as_ref()).unwrap();
    let truth = matrices(&model, by(Method::Exact), &inputs.subrows(1500, 40).to_owned());
    assert!(assert_covers(&estimate.block(1500..1540, 1500..1540).unwrap(), &truth, "many") < 3e-3);
    let prior = estimate.into_prior(60).unwrap();
    assert!(System::new(&*prior, &Meter::default()).unwrap().eigenvalues().unwrap().len() > 50);
}

#[test]
fn it_proves_parameters_dead_and_kernels_zero() {
    let mut circuit = Circuit::new(2, 0);
    let [a, b, c] = [(); 3].map(|()| circuit.parameter());
    circuit.rz(a, 0).rx(b, 0).rx(c, 1);
    let chain = |word: PauliWord| {
        Estimator::new(Model::new(circuit.clone(), word).unwrap(), by(Method::Chain))
    };
    let none = Mat::zeros(1, 0);
    assert_eq!(
        chain(PauliWord::z(0)).diagnose(none.as_ref()).unwrap().status,
        [Status::Dead, Status::Alive, Status::Dead]
    );
    let zero = chain(PauliWord::x(1)).estimate(none.as_ref()).unwrap().matrices().unwrap();
    assert_eq!((zero.ntk[(0, 0)], zero.stderr[(0, 0)]), (0.0, 0.0));
}

#[test]
fn it_refuses_what_it_cannot_take_and_can_be_cancelled() {
    let refusal = |circuit: Circuit, input: f64| {
        let estimator =
            Estimator::new(Model::new(circuit, PauliWord::z(0)).unwrap(), by(Method::Chain));
        estimator.estimate(matrix(&[vec![0.0], vec![input]]).as_ref()).unwrap_err().to_string()
    };
    let mut circuit = Circuit::new(2, 1);
    let [a, b] = [(); 2].map(|()| circuit.parameter());
    circuit.rx(a, 0).rx(b, 1);
    assert!(
        refusal(circuit.clone().ry(Expr::input(0), 0).clone(), 0.3).contains("no multiple of π/2")
    );
    assert!(
        refusal(circuit.gate_if(0, Gate::Cx, [1, 0]).clone(), 1.0).contains("other than Paulis")
    );

    let (deep, inputs) = (brickwork(30, 12, Encoding::Angle), angles(1, 30));
    let cramped = Estimator::new(deep.clone(), by(Method::Chain).with_memory(10_000));
    assert!(matches!(
        cramped.estimate(inputs.as_ref()),
        Err(Error::Engine(ntk_engines::Error::TensorTrainBudget { bytes: Some(10_000), .. }))
    ));
    let cancelled =
        Estimator::new(deep, by(Method::Chain)).with_progress(|_| ControlFlow::Break(()));
    assert!(matches!(cancelled.estimate(inputs.as_ref()), Err(error) if error.is_cancelled()));
}
