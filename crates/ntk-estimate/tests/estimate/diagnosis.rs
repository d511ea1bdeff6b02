use approx::assert_abs_diff_eq;
use ntk_estimate::{Diagnosis, Estimator, Method, Settings, Status};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::pauli::{Letter, PauliWord};
use qnn_circuit::{Circuit, Init, Model};

use crate::{bits, brickwork, by, dense, matrix, random};

fn diagnose(model: Model, settings: Settings) -> Diagnosis {
    let inputs = bits(2, model.features());
    Estimator::new(model, settings).diagnose(inputs.as_ref()).unwrap()
}

#[test]
fn gradient_variances_equal_dense_simulation() {
    for (kind, seed) in
        random::ON_GRID.into_iter().flat_map(|kind| (0..8).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 2, 4);
        let truth = dense::truth(&model, &inputs, 3).gradient_variance;
        for method in [Method::Auto, Method::Sample, Method::Statevector] {
            let estimator = Estimator::new(model.clone(), by(method).with_samples(1000));
            let found = estimator.diagnose(matrix(&inputs).as_ref()).unwrap();
            for (parameter, truth) in truth.iter().enumerate() {
                let tolerance = 4.5 * found.gradient_variance_stderr[parameter] + 1e-9;
                assert_abs_diff_eq!(found.gradient_variance[parameter], truth, epsilon = tolerance);
                assert_eq!(
                    found.status[parameter] == Status::Alive,
                    *truth > 1e-12,
                    "{kind:?} {seed} {method}"
                );
            }
        }
    }
}

#[test]
fn below_resolution_differs_from_zero() {
    let mut circuit = Circuit::new(41, 0);
    circuit.trainable(PauliWord::z(0));
    (0..41).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
    let global = PauliWord::new((0..40).map(|qubit| (qubit, Letter::Z))).unwrap();
    let model = Model::new(circuit, global).unwrap();

    let sampled = diagnose(model.clone(), by(Method::Sample).with_samples(512));
    assert_eq!(
        [0, 1, 41].map(|at| sampled.status[at]),
        [Status::Dead, Status::BelowResolution, Status::Dead]
    );
    let exact = diagnose(model, by(Method::Auto));
    assert_eq!((exact.status[1], exact.gradient_variance[1]), (Status::Alive, 0.5f64.powi(40)));
    assert_eq!(exact.fluctuation, None);
}

#[test]
fn the_variance_is_about_the_mean_gradient() {
    let mut circuit = Circuit::new(1, 0);
    let angle = circuit.parameter() + 1.0;
    circuit.rx(angle, 0);
    let model = Model::new(circuit, PauliWord::z(0)).unwrap();
    let [found, exact] = [Method::Statevector, Method::Auto].map(|method| {
        diagnose(model.clone(), by(method).with_init(Init::Normal(0.3)).with_samples(4000))
    });
    let truth = (1.0 - (-0.18f64).exp() * 2f64.cos()) / 2.0 - (-0.09f64).exp() * 1f64.sin().powi(2);
    assert_abs_diff_eq!(
        found.gradient_variance[0],
        truth,
        epsilon = 4.0 * found.gradient_variance_stderr[0]
    );
    assert_abs_diff_eq!(exact.gradient_variance[0], truth, epsilon = 1e-15);

    let square = (1.0 - (-0.18f64).exp() * 2f64.cos()) / 2.0;
    let stderr = found.gradient_mean_square_stderr[0];
    assert!(stderr < 0.01 && (found.gradient_mean_square[0] - square).abs() < 4.0 * stderr);
    assert_abs_diff_eq!(exact.gradient_mean_square[0], square, epsilon = 1e-15);
}

#[test]
fn layers_follow_the_entanglers_and_wide_networks_fluctuate_less() {
    let [narrow, wide] =
        [4, 64].map(|qubits| diagnose(brickwork(qubits, 2, Encoding::Basis), by(Method::Auto)));
    assert_eq!(narrow.layers, [[0; 8], [1; 8], [2; 8]].concat());
    let ratio = narrow.fluctuation.unwrap() / wide.fluctuation.unwrap();
    assert!((2.5..6.0).contains(&ratio), "{ratio}");
}

#[test]
fn layers_are_found_in_a_file_that_finishes_one_pair_before_the_next() {
    let mut circuit = Circuit::new(4, 0);
    for qubit in [0, 2] {
        circuit.trainable(PauliWord::y(qubit)).cx(qubit, qubit + 1).trainable(PauliWord::y(qubit));
    }
    let found = diagnose(Model::new(circuit, PauliWord::z(0)).unwrap(), by(Method::Auto));
    assert_eq!(found.layers, [0, 1, 0, 1]);
}
