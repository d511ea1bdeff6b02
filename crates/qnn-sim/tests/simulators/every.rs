//! Every simulator of the list against dense simulation. A new one is tested here with no new test.

use std::sync::Arc;

use approx::assert_abs_diff_eq;
use qnn_circuit::{Init, Model};
use qnn_sim::{Resources, Simulator, SimulatorChoice, Wanted};
use test_support::dense;
use test_support::random::{self, Kind};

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
