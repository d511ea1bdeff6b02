//! Projectors, held as products, against the same operators written as words.

use approx::assert_relative_eq;
use ntk_estimate::{Estimator, Method, Settings, Status};
use qnn_circuit::pauli::{Factor, Letter, Observable, Product};
use qnn_circuit::simulation::Tuning;
use qnn_circuit::{Circuit, Grid, Model, Network};
use qntk_kernel::Mat;

use crate::random::{self, Kind};
use crate::{by, matrices, matrix};

/// A random circuit with two products on so many `qubits` among its terms, and the same in words.
fn both_forms(
    kind: Kind,
    seed: u64,
    qubits: usize,
    parameters: usize,
) -> ([Model; 2], Vec<Vec<f64>>) {
    let (model, inputs) = random::model(kind, seed, qubits, parameters);
    let product = |salt: usize| {
        let factor = |qubit: usize| {
            Factor::PROJECTORS[(seed as usize / 2 * (qubit + salt) + qubit * salt) % 6]
        };
        let last = [Factor::Pauli(Letter::Z), Factor::One][salt % 2];
        Product::new((0..qubits).map(|qubit| (qubit, factor(qubit))).chain([(qubits, last)]))
            .unwrap()
    };
    let words = model.observables()[0]
        .words()
        .terms()
        .iter()
        .map(|(coefficient, word)| (*coefficient, word.into()));
    let observable =
        Observable::new(words.chain([(20.0, product(0)), (-30.0, product(1))])).unwrap();
    // Half of the products on the first qubit outlive its rotation, and all on the idle one.
    let mut circuit = model.circuit().clone();
    for qubit in 0..qubits {
        let angle = circuit.parameter();
        circuit.ry(angle, qubit);
        if qubit > 0 {
            let angle = circuit.parameter();
            circuit.rx(angle, qubit);
        }
    }
    let forms = [observable.clone(), observable.written_out(usize::MAX).unwrap()];
    (forms.map(|observable| Model::new(circuit.clone(), observable).unwrap()), inputs)
}

#[test]
fn the_chain_takes_products_as_the_exact_method_takes_their_words() {
    for seed in 0..12 {
        let ([products, words], inputs) = both_forms(Kind::Product, seed, 5, 2 + seed as usize / 2);
        let estimate = |model, method| {
            Estimator::new(model, by(method)).estimate(matrix(&inputs).as_ref()).unwrap()
        };
        let (found, truth) = (estimate(products, Method::Chain), estimate(words, Method::Exact));
        for row in 0..inputs.len() {
            assert!(
                (found.mean()[row] - truth.mean()[row]).abs() <= found.mean_stderr()[row] + 1e-13,
                "{seed}"
            );
        }
        let (found, truth) = (found.matrices().unwrap(), truth.matrices().unwrap());
        assert!((&found.ntk - &truth.ntk).norm_max() <= found.stderr.norm_max(), "{seed}");
        assert!(
            (found.covariance - truth.covariance).norm_max() <= found.covariance_stderr.norm_max(),
            "{seed}"
        );
        assert!(found.stderr.norm_max() < 2e-3 * truth.ntk.norm_max(), "{seed}");
    }
}

#[test]
fn state_vectors_take_products_as_they_take_their_words() {
    for (seed, tiles) in [(2, 10), (3, 4), (4, 12)] {
        let (models, inputs) = both_forms(Kind::Shared, seed, 9, 12);
        let [products, words] =
            models.map(|model| Network::new(model.bind(&inputs).unwrap()).unwrap());
        assert_eq!(products.bound().projectors().len(), 2);
        let theta: Vec<f64> = (0..29).map(|parameter| 0.7 * f64::from(parameter) + 0.2).collect();
        let (value, gradient) = words.value_and_gradient(&theta, 2).unwrap();
        for tile_qubits in [Some(tiles), None] {
            let tuning = Tuning { tile_qubits, ..Tuning::default() };
            let network = Network::tuned(products.bound().clone(), tuning).unwrap();
            let found = network.value_and_gradient(&theta, 2).unwrap();
            assert_relative_eq!(found.0, value, epsilon = 1e-12);
            assert_relative_eq!(found.1[..], gradient[..], epsilon = 1e-12);
        }
    }
}

/// The global cost of Cerezo et al.: one RX on each qubit, and the projector on all zeros.
fn global_cost(qubits: usize) -> Model {
    let mut circuit = Circuit::new(qubits, 0);
    for qubit in 0..qubits {
        let angle = circuit.parameter();
        circuit.rx(angle, qubit);
    }
    Model::new(circuit, Observable::all_zero(qubits)).unwrap()
}

#[test]
fn the_global_cost_has_its_known_variance_at_any_width() {
    for qubits in [3, 12, 200, 2000] {
        let estimator = Estimator::new(global_cost(qubits), Settings::default());
        let (estimate, diagnosis) =
            estimator.estimate_and_diagnose(Mat::zeros(1, 0).as_ref()).unwrap();
        let log10 = (1.0f64 / 8.0).log10() + (qubits - 1) as f64 * (3.0f64 / 8.0).log10();
        assert_eq!(diagnosis.status, vec![Status::Alive; qubits]);
        assert_eq!(diagnosis.cones.len(), 1);
        for found in diagnosis.log10_gradient_variance {
            assert_relative_eq!(found.unwrap(), log10, epsilon = 1e-10);
        }
        assert_eq!(estimate.underflow().is_some(), qubits == 2000);
        let [mean, square] = [0.5f64, 0.375].map(|base| base.powi(qubits as i32));
        let found = estimate.matrices().unwrap();
        assert_relative_eq!(estimate.mean()[0], mean, epsilon = 0.0, max_relative = 1e-10);
        assert_relative_eq!(
            found.covariance[(0, 0)],
            square - mean * mean,
            epsilon = 0.0,
            max_relative = 1e-10
        );
        assert_relative_eq!(
            diagnosis.gradient_variance[0],
            10f64.powf(log10),
            epsilon = 0.0,
            max_relative = 1e-10
        );
    }
}

#[test]
fn every_method_takes_a_few_projectors_and_takes_or_names_many() {
    let none = Mat::zeros(1, 0);
    for method in Method::all() {
        for qubits in [3, 9] {
            let model = global_cost(qubits);
            if qubits > 8
                && ![Method::Auto, Method::Chain, Method::Statevector, Method::Propagation]
                    .contains(&method)
            {
                let refusal = Estimator::new(model, by(method))
                    .estimate(none.as_ref())
                    .unwrap_err()
                    .to_string();
                assert!(
                    refusal.contains("9 projectors of the term `zero0")
                        && refusal.contains("`chain`"),
                    "{refusal}"
                );
                continue;
            }
            let found = matrices(
                &model,
                by(method).with_samples(if qubits > 8 { 30_000 } else { 4096 }),
                &none,
            );
            let truth = qubits as f64 / 8.0 * 0.375f64.powi(qubits as i32 - 1);
            assert!(
                (found.ntk[(0, 0)] - truth).abs() <= 4.0 * found.stderr[(0, 0)] + 1e-15,
                "{method}"
            );
            assert!(found.stderr[(0, 0)] < 0.1 * truth, "{method}");
        }
    }
    let bound = global_cost(9).bind(&[[0.0; 0]]).unwrap();
    assert!(Grid::new(&bound).unwrap_err().to_string().contains("projectors"));
}
