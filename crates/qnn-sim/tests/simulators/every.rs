//! Every simulator of the list against dense simulation. A new one is tested here with no new test.

use std::sync::Arc;

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliSum;
use qnn_circuit::{Init, Model};
use qnn_sim::{Resources, Simulator, SimulatorChoice, Together, Wanted};
use qntk_kernel::Mat;
use test_support::random::{self, Kind};
use test_support::{dense, wide};

/// Out of order, and with one row twice.
const ROWS: [usize; 4] = [2, 0, 1, 2];

/// Its values lie within twice its error of the truth. If it is exact, so do its gradients.
fn check(simulator: &dyn Simulator, model: &Model, inputs: &[Vec<f64>], theta: &[f64]) {
    let error = simulator
        .estimate(theta, &ROWS, Wanted::Values)
        .unwrap()
        .accuracy
        .error
        .unwrap_or(f64::INFINITY);
    let (values, rows) = (simulator.values(theta, &ROWS), simulator.gradients(theta, &ROWS));
    let (values, rows) = (values.unwrap(), rows.unwrap());
    let weight = |place: usize, value: f64| value - place as f64;
    let (mut sum, mut squares) = (vec![0.0; theta.len()], 0.0);
    for (place, (found, row)) in rows.iter().zip(ROWS).enumerate() {
        assert_abs_diff_eq!(found.value, values[place], epsilon = 1e-12);
        squares += (found.value - dense::value(model, theta, &inputs[row])).powi(2);
        if error == 0.0 {
            let expected = dense::gradient(model, theta, &inputs[row]);
            assert_abs_diff_eq!(found.gradient[..], expected[..], epsilon = 1e-8);
        }
        let parts = sum.iter_mut().zip(&found.gradient);
        parts.for_each(|(sum, derivative)| *sum += weight(place, found.value) * derivative);
    }
    assert!((squares / ROWS.len() as f64).sqrt() <= 2.0 * error + 1e-12, "{}", simulator.name());
    let weighted = simulator.weighted_gradient(theta, &ROWS, &weight).unwrap();
    assert_abs_diff_eq!(weighted.values[..], values[..], epsilon = 1e-12);
    assert_abs_diff_eq!(weighted.gradient[..], sum[..], epsilon = 1e-10);
}

#[test]
fn each_simulator_is_right_wherever_it_does_not_refuse() {
    for choice in SimulatorChoice::ALL {
        let mut taken = 0;
        for kind in [Kind::Cliffords, Kind::General, Kind::Shared, Kind::Formulas, Kind::Amplitudes]
        {
            for seed in 0..12 {
                let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 3, 5);
                let bound = Arc::new(model.bind(&inputs).unwrap());
                let Ok(simulator) = choice.prepare(&bound, &Resources::default()) else { continue };
                let theta = Init::Normal(1.0).draw(model.parameters(), seed, 0).unwrap();
                check(&*simulator, &model, &inputs, &theta);
                assert!(simulator.gradients(&theta[1..], &ROWS).is_err());
                assert!(simulator.values(&theta, &[inputs.len()]).is_err());
                taken += 1;
            }
        }
        assert!(taken > 0, "the simulator {choice} took no circuit");
    }
}

/// What all rows share is then replayed once, and on few qubits that is nearly everything.
#[test]
fn propagation_for_many_rows_at_once_is_right_too() {
    let many = Resources { rows_at_once: 256, ..Resources::default() };
    let costs = |(model, inputs): (Model, Vec<Vec<f64>>), seed| {
        let bound = Arc::new(model.bind(&inputs).unwrap());
        let theta = Init::Normal(1.0).draw(model.parameters(), seed, 0).unwrap();
        [&many, &Resources::default()].map(|resources| {
            let simulator = SimulatorChoice::Propagation.prepare(&bound, resources).unwrap();
            check(&*simulator, &model, &inputs, &theta);
            simulator.cost().operations
        })
    };
    for kind in [Kind::ProductAndCliffords, Kind::General, Kind::Shared, Kind::Formulas] {
        for seed in 0..24 {
            costs(random::model(kind, seed, 2 + seed as usize % 4, 12), seed);
        }
    }
    // Only a head makes a row cheaper among many, so these show that one was checked.
    for model in [wide::ring(4, 3), wide::crx_rings(4, 3), wide::brickwork(4, 8)] {
        let inputs = Vec::from_iter((0..3).map(|row| Init::Uniform.draw(4, 1, row).unwrap()));
        let [together, apart] = costs((model, inputs), 0);
        assert!(together < apart, "{together} {apart}");
    }
}

/// Eleven qubits are cut into tiles, and fewer keep a row in each lane.
#[test]
fn observables_together_equal_dense_simulation_of_each() {
    let texts: [&[(f64, &str)]; 3] =
        [&[(1.0, "Z0"), (0.3, "I")], &[(-2.0, "Z0"), (0.5, "X1 Y2")], &[(1.5, "Y0 Z1 X2")]];
    let observables = texts.map(|terms| {
        PauliSum::new(terms.iter().map(|(share, word)| (*share, word.parse().unwrap())))
            .unwrap()
            .into()
    });
    let tiled = (wide::ring(11, 1), vec![vec![0.3; 11], vec![-1.0; 11], vec![0.8; 11]]);
    let narrow =
        [Kind::General, Kind::Formulas, Kind::Amplitudes].map(|kind| random::model(kind, 4, 4, 8));
    for (model, inputs) in narrow.into_iter().chain([tiled]) {
        let model = Model::measuring_each(model.circuit().clone(), observables.clone()).unwrap();

        let together =
            Together::new(&model, |all| all.bind(&inputs), &Resources::default()).unwrap();
        let theta = Init::Normal(1.0).draw(model.parameters(), 1, 0).unwrap();
        let rows = [2, 0, 1, 2, 0];
        let weights =
            Mat::from_fn(rows.len(), 3, |place, at| (1.0 + (3 * place + at) as f64).sin());
        let (values, mut expected) =
            (together.values(&theta, &rows).unwrap(), vec![0.0; theta.len()]);
        for (place, at) in (0..rows.len()).flat_map(|place| (0..3).map(move |at| (place, at))) {
            let (alone, input) = (model.select(&[at]), &inputs[rows[place]]);
            assert_abs_diff_eq!(
                values[(place, at)],
                dense::value(&alone, &theta, input),
                epsilon = 1e-12
            );
            let parts = expected.iter_mut().zip(dense::gradient(&alone, &theta, input));
            parts.for_each(|(sum, derivative)| *sum += weights[(place, at)] * derivative);
        }
        let found = together.weighted_gradient(&theta, &rows, weights.as_ref()).unwrap();
        assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-7);
    }
}
