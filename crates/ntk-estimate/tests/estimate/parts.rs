//! Outputs that stand alone, each on the part of the circuit that can reach it.

use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::{Channel, Init, Model};

use crate::{angles, by};

const QUBITS: usize = 14;

#[test]
fn each_output_has_the_kernel_and_the_variances_of_its_own_model() {
    let mut circuit = ansatz::brickwork(QUBITS, 1, Encoding::Reuploading(1.0)).unwrap();
    circuit.noise(&Channel::Depolarizing(0.1), [5]);
    let centre = Vec::from_iter((0..circuit.parameter_names().len()).map(|at| (at as f64).sin()));
    let (inputs, measured) = (angles(2, QUBITS), [0, 5, 13]);
    let each = measured.map(|qubit| PauliWord::z(qubit).into());
    let model = Model::measuring_each(circuit, each).unwrap();
    for settings in
        [by(Method::Exact), Settings::default().with_init(Init::Normal(0.0)).with_centre(centre)]
    {
        let of = |model: Model| {
            Estimator::new(model, settings.clone()).estimate_and_diagnose(inputs.as_ref()).unwrap()
        };
        let (estimate, diagnosis) = of(model.clone());
        let (whole, mut squares) =
            (estimate.matrices().unwrap().ntk, diagnosis.gradient_mean_square);
        for output in 0..measured.len() {
            let (own, diagnosis) = of(model.select(&[output]));
            let own = own.matrices().unwrap().ntk;
            for (i, j) in [(0, 0), (0, 1), (1, 1)] {
                assert!((whole[(3 * i + output, 3 * j + output)] - own[(i, j)]).abs() < 1e-12);
            }
            squares
                .iter_mut()
                .zip(diagnosis.gradient_mean_square)
                .for_each(|(all, own)| *all -= own / 3.0);
        }
        assert!(
            whole.norm_max() > 0.1 && squares.iter().all(|left| left.abs() < 1e-12),
            "{squares:?}"
        );
    }
}

/// The whole circuit for each of them would take 250 MB.
#[test]
fn many_outputs_share_a_small_memory() {
    let circuit = ansatz::brickwork(300, 2, Encoding::Angle).unwrap();
    let model =
        Model::measuring_each(circuit, (0..300).map(|qubit| PauliWord::z(qubit).into())).unwrap();
    let estimator = Estimator::new(model, Settings::default().with_memory(60_000_000));
    let estimate = estimator.estimate(angles(4, 300).as_ref()).unwrap();
    assert_eq!((estimate.method(), estimate.outputs()), (Method::Exact, 300));
}
