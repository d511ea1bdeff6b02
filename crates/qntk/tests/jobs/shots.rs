//! The shots that `inspect` reports, against simulated measurements.

use std::f64::consts::FRAC_PI_2;

use qntk::ansatz::{self, Encoding};
use qntk::pauli::{Observable, PauliSum, PauliWord};
use qntk::qnn_circuit::Network;
use qntk::{Circuit, Estimator, Init, Model, Settings};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// The rms of a derivative over that of the noise in its parameter-shift estimate, where each term
/// is measured by the shots that `inspect` reports. `outcomes` are the two values of a term.
fn signal_to_noise(
    circuit: &Circuit,
    observable: Observable,
    outcomes: [f64; 2],
    by: usize,
) -> f64 {
    const STARTS: u64 = 3000;
    let (input, parameters) = (vec![0.3; circuit.qubits()], circuit.parameter_names().len());
    let network = |(coefficient, product)| {
        let model = Model::new(circuit.clone(), Observable::new([(1.0, product)]).unwrap());
        (coefficient, Network::new(model.unwrap().bind(&[&input]).unwrap()).unwrap())
    };
    let terms = Vec::from_iter(observable.all_terms().map(network));
    let model = Model::new(circuit.clone(), observable).unwrap();
    let estimator = Estimator::new(model, Settings::default());
    let report = qntk::inspect(&estimator, qntk::rows(&input, input.len()).unwrap()).unwrap();
    let all_circuits: f64 = report.shots.iter().flatten().map(|shots| 2.0 * shots.ceil()).sum();
    assert_eq!(report.shots_per_step, Some(all_circuits));
    let shots = report.shots[by].unwrap().round() as usize;
    assert!(shots > 10);

    let (mut dice, [low, high]) = (ChaCha8Rng::seed_from_u64(0), outcomes);
    let (mut signal, mut noise) = (0.0, 0.0);
    for start in 0..STARTS {
        let (mut exact, mut measured) = (0.0, 0.0);
        for sign in [1.0, -1.0] {
            let mut theta = Init::Uniform.draw(parameters, 0, start).unwrap();
            theta[by] += sign * FRAC_PI_2;
            for (coefficient, network) in &terms {
                let value = network.value(&theta, 0).unwrap();
                let highs = (0..shots).filter(|_| dice.random_range(low..high) < value).count();
                exact += sign * coefficient * value / 2.0;
                measured +=
                    sign * coefficient * (low + (high - low) * highs as f64 / shots as f64) / 2.0;
            }
        }
        (signal, noise) = (signal + exact * exact, noise + (measured - exact).powi(2));
    }
    (signal / noise).sqrt()
}

#[test]
fn the_reported_shots_give_a_signal_to_noise_ratio_near_one() {
    let circuit = ansatz::brickwork(6, 4, Encoding::Angle).unwrap();
    for (observable, outcomes, most) in [
        (PauliSum::from(PauliWord::z(2)).into(), [-1.0, 1.0], 1.08),
        (Observable::all_zero(6), [0.0, 1.0], 1.08),
        // For several terms the count is a bound.
        (PauliSum::sum_z(6).into(), [-1.0, 1.0], 1.15),
    ] {
        let ratio = signal_to_noise(&circuit, observable, outcomes, 0);
        assert!((0.92..most).contains(&ratio), "{ratio}");
    }
}
