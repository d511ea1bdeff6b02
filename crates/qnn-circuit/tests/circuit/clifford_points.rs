use approx::assert_abs_diff_eq;
use qnn_circuit::bound::CliffordView;
use qnn_circuit::clifford_sim::sliced::{LANES, Lanes, Simd};
use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::simulation::Sweep;
use qnn_circuit::{Circuit, Grid, Model, ansatz};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

use crate::{dense, random};

fn point(random: &mut ChaCha8Rng, parameters: usize) -> Vec<u8> {
    (0..parameters).map(|_| random.next_u32() as u8 & 3).collect()
}

#[test]
fn values_and_both_gradients_equal_dense_simulation() {
    let mut moved = 0;
    for (kind, seed) in
        random::ON_GRID.into_iter().flat_map(|kind| (0..60).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 3, 7);
        let bound = model.bind(&inputs).unwrap();
        let grid = Grid::new(&bound).unwrap();
        let point = point(&mut ChaCha8Rng::seed_from_u64(seed), 7);
        let theta = grid.theta(&point).unwrap();
        for (row, input) in inputs.iter().enumerate() {
            let (value, gradient) =
                (dense::value(&model, &theta, input), dense::gradient(&model, &theta, input));
            assert_abs_diff_eq!(grid.value(&point, row).unwrap(), value, epsilon = 1e-12);
            assert_abs_diff_eq!(
                grid.parameter_shift(&point, row).unwrap()[..],
                gradient[..],
                epsilon = 1e-9
            );
            assert_abs_diff_eq!(
                grid.gradient(&point, row).unwrap()[..],
                gradient[..],
                epsilon = 1e-9
            );
            moved += gradient.iter().filter(|derivative| derivative.abs() > 1e-3).count();
        }
    }
    assert!(moved > 500, "only {moved} derivatives were not zero");
}

#[test]
fn proposition_1_holds_over_all_clifford_points() {
    for (kind, seed) in
        random::ON_GRID.into_iter().flat_map(|kind| (0..6).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 2, 4);
        let (bound, truth) = (model.bind(&inputs).unwrap(), dense::truth(&model, &inputs, 3));
        let grid = Grid::new(&bound).unwrap();
        let (mut ntk, mut mean, mut product) = (vec![0.0; 9], vec![0.0; 3], 0.0);
        for number in 0..=255u8 {
            let point = [0, 2, 4, 6].map(|shift| number >> shift & 3);
            let values = [0, 1, 2].map(|row| grid.value(&point, row).unwrap());
            let sample = grid.empirical_ntk(&point).unwrap().concat();
            ntk.iter_mut().zip(sample).for_each(|(sum, entry)| *sum += entry / 256.0);
            mean.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / 256.0);
            product += values[0] * values[2] / 256.0;
        }
        assert_abs_diff_eq!(ntk[..], truth.ntk.concat()[..], epsilon = 1e-9);
        assert_abs_diff_eq!(mean[..], truth.mean[..], epsilon = 1e-12);
        assert_abs_diff_eq!(product - mean[0] * mean[2], truth.covariance[0][2], epsilon = 1e-11);
        let trace = (ntk[0] + ntk[4] + ntk[8]) / 3.0;
        assert_abs_diff_eq!(trace, truth.gradient_variance.iter().sum::<f64>(), epsilon = 1e-9);
    }
}

#[test]
fn every_lane_at_every_simd_width_equals_the_plain_parameter_shift() {
    let circuit = ansatz::hardware_efficient(5, 2, ansatz::Encoding::Basis).unwrap();
    let model = Model::new(circuit, PauliSum::sum_z(5)).unwrap();
    let bound = model.bind(&[[1.0, 0.0, 1.0, 1.0, 0.0]]).unwrap();
    let (grid, mut random) = (Grid::new(&bound).unwrap(), ChaCha8Rng::seed_from_u64(1));
    let points: Vec<_> = (0..LANES).map(|_| point(&mut random, 30)).collect();
    let plain: Vec<_> =
        points.iter().map(|point| grid.parameter_shift(point, 0).unwrap()).collect();
    assert!(plain.concat().iter().any(|&derivative| derivative < 0.0));
    let planes = |parameter: usize| {
        [1, 2].map(|bit| Lanes::from_fn(|lane| points[lane][parameter] & bit != 0))
    };
    let planes: Vec<_> = (0..30).map(planes).collect();

    for simd in Simd::all() {
        for engine in [Sweep::gradients, Sweep::shifted_gradients] {
            let mut sliced = vec![vec![0.0; 30]; LANES];
            let mut record = |parameter: usize, derivatives: &[f64; LANES], lanes: Lanes| {
                lanes.ones().for_each(|lane| sliced[lane][parameter] = derivatives[lane]);
            };
            let values = engine(
                &Sweep::new(&CliffordView::new(&bound).unwrap(), simd),
                &planes,
                0,
                Lanes::ALL,
                &mut record,
            )
            .unwrap();
            assert_abs_diff_eq!(sliced.concat()[..], plain.concat()[..], epsilon = 1e-15);
            assert_eq!(values[77], grid.value(&points[77], 0).unwrap());
        }
    }
}

#[test]
fn a_chain_carries_the_gradient_across_word_boundaries() {
    for qubits in [63, 64, 65, 129, 1000] {
        let mut circuit = Circuit::new(qubits, 0);
        circuit.trainable(PauliWord::y(0));
        for qubit in 1..qubits {
            circuit.cx(qubit - 1, qubit);
        }
        let bound = Model::new(circuit, PauliWord::z(qubits - 1)).unwrap().bind(&[[]]).unwrap();
        let derivatives =
            [0, 1, 2, 3].map(|turns| Grid::new(&bound).unwrap().gradient(&[turns], 0).unwrap()[0]);
        assert_eq!(derivatives, [0.0, -1.0, 0.0, 1.0]);
    }
}
