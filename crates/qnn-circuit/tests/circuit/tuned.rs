//! The tuned state vector against the plain one, and that against dense simulation.

use approx::assert_abs_diff_eq;
use qnn_circuit::clifford_sim::sliced::Simd;
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::simulation::Tuning;
use qnn_circuit::{Init, Model, Network, ansatz};

use crate::dense;
use crate::random::{self, Kind};

const KINDS: [Kind; 5] =
    [Kind::Cliffords, Kind::General, Kind::Shared, Kind::Formulas, Kind::Amplitudes];

fn tuned(network: &Network, tuning: Tuning) -> Network {
    Network::tuned(network.bound().clone(), tuning).unwrap()
}

fn in_tiles(network: &Network, tile_qubits: Option<usize>) -> Network {
    tuned(network, Tuning { tile_qubits, ..Tuning::default() })
}

fn assert_agree(tuned: &Network, plain: &Network, theta: &[f64], rows: &[usize]) {
    let [found, expected] =
        [tuned, plain].map(|network| network.values_and_gradients(theta, rows).unwrap());
    let values = tuned.values(theta, rows).unwrap();
    for ((found, expected), value) in found.iter().zip(&expected).zip(values) {
        assert_eq!(value, found.0);
        assert_abs_diff_eq!(found.0, expected.0, epsilon = 1e-12);
        assert_abs_diff_eq!(found.1[..], expected.1[..], epsilon = 1e-12);
    }
}

#[test]
fn the_plain_state_vector_equals_dense_simulation() {
    for kind in KINDS {
        for seed in 0..60 {
            let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 3, 5);
            let plain = in_tiles(&Network::new(model.bind(&inputs).unwrap()).unwrap(), None);
            let theta = Init::Normal(1.0).draw(5, seed, 0).unwrap();
            for (row, input) in inputs.iter().enumerate() {
                let (value, gradient) = plain.value_and_gradient(&theta, row).unwrap();
                assert_abs_diff_eq!(value, dense::value(&model, &theta, input), epsilon = 1e-12);
                let expected = dense::gradient(&model, &theta, input);
                assert_abs_diff_eq!(gradient[..], expected[..], epsilon = 1e-8);
            }
        }
    }
}

/// Small tiles make a few qubits take every path that wide states do.
#[test]
fn the_tuned_state_vector_equals_the_plain_one_in_tiles_of_every_size() {
    let mut widest = 0;
    for kind in KINDS {
        for seed in 0..80 {
            let parameters = 3 + seed as usize % 30;
            let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 7, parameters);
            let network = Network::new(model.bind(&inputs).unwrap()).unwrap();
            widest = network
                .bound()
                .cones()
                .iter()
                .fold(widest, |most, cone| most.max(cone.qubits().len()));
            let theta = Init::Normal(1.0).draw(parameters, seed, 0).unwrap();
            for tile in [3, 4, 10] {
                let tuned = in_tiles(&network, Some(tile));
                assert_agree(&tuned, &in_tiles(&network, None), &theta, &[2, 0, 1, 1, 0, 2]);
            }
        }
    }
    assert!(widest >= 8, "{widest}");
}

/// Brickwork, then a rotation about a word on all qubits, and terms on all of them.
fn wide(qubits: usize) -> (Network, Vec<f64>) {
    let word = |shift: usize| {
        let mut word = PauliWord::identity();
        (0..qubits).for_each(|qubit| {
            word.set(qubit, [Letter::X, Letter::Y, Letter::Z][(qubit + shift) % 3])
        });
        word
    };
    let mut circuit = ansatz::brickwork(qubits, 3, ansatz::Encoding::Angle).unwrap();
    circuit.trainable(word(0)).trainable(PauliWord::x(0));
    let terms = [(30.0, word(1)), (30.0, word(2)), (1.0, PauliWord::y(0))];
    let model = Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap();
    let inputs: Vec<_> = (0..2).map(|row| Init::Uniform.draw(qubits, 1, row).unwrap()).collect();
    let theta = Init::Uniform.draw(model.parameters(), 2, 0).unwrap();
    (Network::new(model.bind(&inputs).unwrap()).unwrap(), theta)
}

#[test]
fn a_rotation_on_more_qubits_than_a_tile_is_right() {
    for qubits in [11, 13] {
        let (network, theta) = wide(qubits);
        assert!(network.gradient(&theta, 0).unwrap()[theta.len() - 2].abs() > 1e-4);
        assert_agree(&network, &in_tiles(&network, None), &theta, &[0, 1]);
    }
}

#[test]
fn no_bit_depends_on_the_instruction_set_or_the_threads() {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for (qubits, rows) in [(6, 900), (16, 1)] {
        let (network, theta) = wide(qubits);
        let rows: Vec<usize> = (0..rows).map(|row| row % 2).collect();
        let run = |network: &Network| {
            network.values_and_weighted_gradient(&theta, &rows, |_, value| value - 0.3).unwrap()
        };
        let expected = run(&tuned(&network, Tuning { uses_threads: false, ..Tuning::default() }));
        assert_eq!(on(3).install(|| run(&network)), expected);
        for simd in Simd::all() {
            assert_eq!(
                run(&tuned(&network, Tuning { simd, ..Tuning::default() })),
                expected,
                "{simd:?}"
            );
        }
    }
}

#[test]
fn a_weighted_gradient_is_the_sum_of_the_rows_own() {
    let (model, inputs) = random::model(Kind::Formulas, 3, 4, 12);
    let network = Network::new(model.bind(&inputs).unwrap()).unwrap();
    let (theta, rows) = (Init::Normal(1.0).draw(12, 0, 0).unwrap(), [2, 0, 1, 1, 2]);
    let weight = |place: usize, value: f64| place as f64 - value;
    let mut expected = [0.0; 12];
    for (place, row) in rows.into_iter().enumerate() {
        let (value, gradient) = network.value_and_gradient(&theta, row).unwrap();
        expected
            .iter_mut()
            .zip(gradient)
            .for_each(|(sum, derivative)| *sum += weight(place, value) * derivative);
    }
    let (values, found) = network.values_and_weighted_gradient(&theta, &rows, weight).unwrap();
    assert_eq!(values, network.values(&theta, &rows).unwrap());
    assert!(expected.iter().any(|derivative| derivative.abs() > 0.01));
    assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-12);
}
