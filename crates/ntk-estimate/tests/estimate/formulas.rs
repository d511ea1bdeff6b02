//! Sums of words on angles that are not affine.

use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::pauli::PauliSum;
use qnn_circuit::{Circuit, Expr, Function, Init, Model};
use qntk_kernel::Mat;
use rayon::prelude::*;

use crate::random::{self, Kind};
use crate::{angles, by, matrices, matrix, rms, scores};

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
        let estimator = |settings: Settings| {
            Estimator::new(model.clone(), settings.with_init(init).with_seed(seed))
        };
        let of_states = by(Method::Statevector).with_samples(2048);
        let [walks, states] = [by(Method::Sample).with_precision(0.05), of_states.clone()]
            .map(|settings| estimator(settings).estimate(inputs.as_ref()).unwrap());
        let means = (walks.mean()[0] - states.mean()[0]).abs()
            / (walks.mean_stderr()[0].hypot(states.mean_stderr()[0]) + 1e-9);
        let [walks, states] = [walks, states].map(|estimate| estimate.matrices().unwrap());
        let error = walks.stderr.norm_max().max(states.stderr.norm_max());
        assert!(error <= 0.07 * states.ntk.norm_max(), "{seed}: {error}");
        let joint = |a: &Mat<f64>, b: &Mat<f64>| {
            Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].hypot(b[(i, j)]))
        };
        let mut all = scores(&walks.ntk, &joint(&walks.stderr, &states.stderr), &states.ntk);
        let errors = joint(&walks.covariance_stderr, &states.covariance_stderr);
        all.extend(scores(&walks.covariance, &errors, &states.covariance));

        let [walks, states] = [by(Method::Sample).with_samples(256), of_states]
            .map(|settings| estimator(settings).diagnose(inputs.as_ref()).unwrap());
        all.extend((0..model.parameters()).map(|at| {
            let error =
                walks.gradient_variance_stderr[at].hypot(states.gradient_variance_stderr[at]);
            (walks.gradient_variance[at] - states.gradient_variance[at]).abs() / (error + 1e-9)
        }));
        assert!(means < 3.5 && all.iter().all(|&score| score < 3.5), "{seed}: {means} {all:?}");
        // A value that is certain has no error bar to judge.
        all.retain(|&score| score > 1e-4);
        all
    };
    let all: Vec<f64> = (0..14).into_par_iter().flat_map(compare).collect();
    assert!((0.8..1.2).contains(&rms(&all)), "{}", rms(&all));
}

#[test]
fn auto_takes_a_formula_past_the_width_of_state_vectors() {
    let (inputs, settings) = (angles(3, 3), Settings::default().with_samples(16));
    let estimate = Estimator::new(dressed(40), settings.clone()).estimate(inputs.as_ref()).unwrap();
    assert_eq!(estimate.method(), Method::Propagation);
    let found = estimate.matrices().unwrap();
    assert!(found.stderr[(0, 0)] < 0.5 * found.ntk[(0, 0)]);
    assert_eq!(crate::on_threads(1, || matrices(&dressed(40), settings, &inputs)), found);
}
