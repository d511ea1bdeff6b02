//! `minimize`, against energies that are known in closed form.

use std::f64::consts::PI;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use qntk::{Estimator, Init, MinimizeOptions, Model, Optimizer, Settings};
use test_support::{dense, wide};

#[test]
fn an_ising_chain_of_ten_reaches_its_ground_energy() {
    // That of an open chain at the critical field, by its free fermions, for each qubit.
    let ground = (1.0 - 1.0 / (PI / 42.0).sin()) / 10.0;
    let model = wide::ising([1, 10], 16, 1.0);
    let estimator = Estimator::new(model.clone(), Settings::default().with_init(Init::Normal(0.3)));
    let report =
        qntk::minimize(&estimator, &MinimizeOptions::default().with_starts(2).with_steps(400))
            .unwrap();
    assert_relative_eq!(report.energy, ground, max_relative = 1e-3);
    assert!(report.energies.iter().all(|&energy| energy >= report.energy && energy > ground));
    assert_abs_diff_eq!(
        dense::value(&model, report.weights().best().unwrap(), &[]),
        report.energy,
        epsilon = 1e-10
    );
    assert_eq!(
        (report.loss.loss.last(), report.optimizer),
        (Some(&report.energy), Optimizer::Lbfgs)
    );
    assert!(report.warnings.is_empty() && report.simulation_error == Some(0.0));
}

#[test]
fn every_optimiser_finds_the_least_energy_that_noise_leaves() {
    let qasm = "OPENQASM 3; input float t; qubit q; ry(t) q;";
    let mut options = qntk::qnn_qasm::Options::default();
    options.noise = vec!["depolarizing:0.2@ry".into()];
    let circuit = qntk::qnn_qasm::read_circuit(qasm, &options).unwrap();
    let model =
        Model::new(circuit, qntk::qnn_qasm::read_observable("3 Z0 + 4 X0", 1).unwrap()).unwrap();
    let estimator = Estimator::new(model, Settings::default());
    for optimizer in [Optimizer::Gd, Optimizer::Adam, Optimizer::Lbfgs] {
        let report =
            qntk::minimize(&estimator, &MinimizeOptions::default().with_optimizer(optimizer))
                .unwrap();
        assert_abs_diff_eq!(report.energy, -4.0, epsilon = 1e-5);
    }
}

#[test]
fn what_is_no_energy_is_refused() {
    let plain = qntk::read_model("input float t; qubit q; ry(t) q;", "Z0").unwrap();
    let twice = Model::measuring_each(plain.circuit().clone(), [plain.observables(); 2].concat());
    for (model, cause) in [
        (
            qntk::read_model("input float x; input float t; qubit q; ry(x + t) q;", "Z0").unwrap(),
            "takes data (x)",
        ),
        (twice.unwrap(), "give their sum"),
        (plain.with_bias(true), "no least value"),
    ] {
        let error = qntk::minimize(
            &Estimator::new(model, Settings::default()),
            &MinimizeOptions::default(),
        );
        assert!(error.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
