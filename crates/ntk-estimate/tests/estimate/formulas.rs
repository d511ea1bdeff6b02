//! Sums of words on angles that are not affine.

use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::pauli::PauliSum;
use qnn_circuit::{Circuit, Expr, Function, Init, Model};
use rayon::prelude::*;

use crate::random::{self, Kind};
use crate::{angles, by, matrices, matrix, scores};

/// A dense layer with tanh makes the angles of each qubit from the first three inputs.
fn dressed(qubits: usize) -> Model {
    let mut circuit = Circuit::new(qubits, 3);
    for qubit in 0..qubits {
        let products = (0..3).map(|column| circuit.parameter().into_expr() * Expr::input(column));
        let dense = products.reduce(|sum, product| sum + product).unwrap();
        let turn = circuit.parameter();
        circuit.h(qubit).ry(dense.apply(Function::Tanh), qubit).rx(turn, qubit);
    }
    (1..qubits).for_each(|qubit| _ = circuit.cx(qubit - 1, qubit));
    Model::new(circuit, PauliSum::sum_z(qubits)).unwrap()
}

#[test]
fn walks_through_formulas_agree_with_state_vectors() {
    let compare = |seed: u64| {
        let (model, inputs) = match seed {
            0 | 1 => (dressed(4), angles(3, 3)),
            _ => {
                let (model, inputs) = random::model(Kind::Formulas, seed, 3, 4);
                (model, matrix(&inputs))
            }
        };
        let init = if seed.is_multiple_of(2) { Init::Normal(0.6) } else { Init::Uniform };
        let estimator = |method, samples| {
            let settings = by(method).with_init(init).with_seed(seed);
            Estimator::new(model.clone(), settings.with_samples(samples))
        };
        let both = [estimator(Method::Sample, 256), estimator(Method::Statevector, 2048)];
        let [walks, states] =
            both.each_ref().map(|estimator| estimator.estimate(inputs.as_ref()).unwrap());
        let means = (walks.mean()[0] - states.mean()[0]).abs()
            / (walks.mean_stderr()[0].hypot(states.mean_stderr()[0]) + 1e-9);
        let [walks, states] = [walks, states].map(|estimate| estimate.matrices().unwrap());
        assert!(walks.stderr.norm_max() <= 0.3 * states.ntk.norm_max() + 1e-6, "{seed}");
        let mut all = scores(&walks.ntk, &(&walks.stderr + &states.stderr), &states.ntk);
        let errors = &walks.covariance_stderr + &states.covariance_stderr;
        all.extend(scores(&walks.covariance, &errors, &states.covariance));

        let [walks, states] = both.map(|estimator| estimator.diagnose(inputs.as_ref()).unwrap());
        all.extend((0..model.parameters()).map(|at| {
            let error = walks.gradient_variance_stderr[at] + states.gradient_variance_stderr[at];
            (walks.gradient_variance[at] - states.gradient_variance[at]).abs() / (error + 1e-9)
        }));
        assert!(means < 4.0 && all.iter().all(|&score| score < 4.0), "{seed}: {means} {all:?}");
    };
    (0..14).into_par_iter().for_each(compare);
}

#[test]
fn auto_takes_a_formula_past_the_width_of_state_vectors() {
    let (inputs, settings) = (angles(3, 3), Settings::default().with_samples(16));
    let estimate = Estimator::new(dressed(40), settings.clone()).estimate(inputs.as_ref()).unwrap();
    assert_eq!(estimate.method(), Method::Sample);
    let found = estimate.matrices().unwrap();
    assert!(found.stderr[(0, 0)] < 0.5 * found.ntk[(0, 0)]);
    assert_eq!(crate::on_threads(1, || matrices(&dressed(40), settings, &inputs)), found);
}
