//! The exact kernel behind an entangling encoding.

use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Model};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{angles, by, dense, matrices, matrix, on_threads, scores};

fn zz_map(circuit: &mut Circuit, qubits: usize) {
    (0..qubits).for_each(|qubit| _ = circuit.h(qubit).rz(Expr::input(qubit), qubit));
    for (a, b) in (0..qubits).flat_map(|b| (0..b).map(move |a| (a, b))) {
        circuit.cx(a, b).rz(Expr::input(a) * Expr::input(b), b).cx(a, b);
    }
}

/// Three rotations among Cliffords on three qubits. They are so few that terms often travel together
/// or meet none of them.
fn random(seed: u64) -> Model {
    let (mut dice, mut circuit) = (ChaCha8Rng::seed_from_u64(seed), Circuit::new(3, 3));
    if seed.is_multiple_of(2) {
        circuit.amplitudes([2, 0]);
    }
    zz_map(&mut circuit, 3);
    circuit.rx(Expr::input(1), 0).ry(0.3, 2);
    let mut word = || {
        let letters = [Letter::I, Letter::X, Letter::Y, Letter::Z];
        let letters = (0..3).map(|qubit| (qubit, letters[dice.random_range(0..4u32) as usize]));
        PauliWord::new(letters.filter(|factor| factor.1 != Letter::I)).unwrap()
    };
    for (qubit, scale) in [1.0, -2.0, 1.0].into_iter().enumerate() {
        let angle = circuit.parameter() * scale + 0.2;
        circuit.rotate(angle, word()).h(qubit).cx(qubit, (qubit + 1) % 3).s(qubit);
    }
    let terms = [0.4, 1.0, -0.7, 0.5, 0.9, -0.3].map(|coefficient| (coefficient, word()));
    Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap()
}

#[test]
fn the_table_of_all_words_equals_dense_simulation() {
    let inputs = [vec![0.3, -0.8, 1.1], vec![1.4, 0.2, -0.5], vec![-0.9, 0.7, 0.4]];
    for seed in 0..20 {
        let (model, rows) = (random(seed), matrix(&inputs));
        let truth = dense::truth(&model, &inputs, 5);
        let estimate = Estimator::new(model, by(Method::Exact)).estimate(rows.as_ref()).unwrap();
        let found = estimate.matrices().unwrap();
        assert!((found.ntk - matrix(&truth.ntk)).norm_max() < 1e-9, "{seed}");
        assert!((found.covariance - matrix(&truth.covariance)).norm_max() < 1e-9, "{seed}");
        approx::assert_abs_diff_eq!(estimate.mean()[..], truth.mean[..], epsilon = 1e-9);
    }
}

#[test]
fn auto_is_exact_behind_a_zz_map_on_all_pairs() {
    let (qubits, inputs) = (7, angles(5, 7));
    let mut circuit = Circuit::new(qubits, qubits);
    (0..2).for_each(|_| zz_map(&mut circuit, qubits));
    for _ in 0..4 {
        (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
        (1..qubits).for_each(|qubit| _ = circuit.cx(qubit - 1, qubit));
    }
    let model = Model::new(circuit, PauliSum::sum_z(qubits)).unwrap();
    let estimate = Estimator::new(model.clone(), Settings::default()).estimate(inputs.as_ref());
    let (estimate, sampled) =
        (estimate.unwrap(), matrices(&model, by(Method::Statevector), &inputs));
    assert_eq!(estimate.method(), Method::Exact);
    let exact = estimate.matrices().unwrap();
    assert!(scores(&sampled.ntk, &sampled.stderr, &exact.ntk).iter().all(|&score| score < 4.0));
    assert_eq!(on_threads(1, || matrices(&model, by(Method::Exact), &inputs)), exact);
}
