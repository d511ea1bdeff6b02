//! What `auto` aims at, and how it gets there.

use ntk_estimate::{Estimate, Estimator, Method, Settings};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Model};
use qntk_kernel::Mat;

use crate::population::grid;
use crate::{angles, brickwork, by};

fn estimate(model: &Model, settings: Settings) -> Estimate {
    Estimator::new(model.clone(), settings).estimate(angles(3, model.features()).as_ref()).unwrap()
}

#[test]
fn samplers_go_on_to_a_precision_and_give_the_bits_of_that_many_samples() {
    for (method, precision, model, first) in [
        (Method::Sample, 0.002, brickwork(6, 4, Encoding::Angle), 1 << 14),
        (Method::Statevector, 0.01, brickwork(3, 2, Encoding::Angle), 1 << 8),
        (Method::Population, 0.002, grid(3, 6, [4]), 1 << 18),
    ] {
        let aimed = estimate(&model, by(method).with_precision(precision));
        assert!((precision / 2.0..=precision).contains(&aimed.precision().unwrap()), "{method}");
        assert!(aimed.samples() > first, "{method}");
        let counted = estimate(&model, by(method).with_samples(aimed.samples()));
        assert_eq!(aimed.matrices().unwrap(), counted.matrices().unwrap(), "{method}");
    }
}

#[test]
fn auto_turns_to_the_chain_when_hits_are_rare_unless_samples_are_asked_for() {
    let parity = PauliWord::new((0..40).map(|qubit| (qubit, Letter::Z))).unwrap();
    let model = Model::new(ansatz::brickwork(40, 8, Encoding::Angle).unwrap(), parity).unwrap();
    let found = estimate(&model, Settings::default());
    assert_eq!((found.method(), found.samples()), (Method::Chain, 0));
    let matrices = found.matrices().unwrap();
    assert!(matrices.stderr.norm_max() < 1e-3 * matrices.ntk.norm_max());
    let finer = estimate(&model, Settings::default().with_precision(1e-4));
    assert!(finer.precision().unwrap() < 1e-4);
    assert_eq!(estimate(&model, Settings::default().with_samples(512)).method(), Method::Sample);
}

#[test]
fn a_wide_ladder_takes_the_chain_and_keeps_its_cones() {
    let model = |qubits| {
        Model::new(
            ansatz::real_amplitudes(qubits, 2, Encoding::Angle).unwrap(),
            PauliSum::sum_z(qubits),
        )
        .unwrap()
    };
    let found = estimate(&model(300), Settings::default());
    assert_eq!(found.method(), Method::Chain);
    let (found, sampled) = (
        found.matrices().unwrap(),
        estimate(&model(300), by(Method::Sample).with_samples(2048)).matrices().unwrap(),
    );
    assert!((found.ntk - sampled.ntk).norm_max() < 4.0 * sampled.stderr.norm_max());
}

#[test]
fn a_solve_that_asks_for_smaller_errors_gets_them_only_from_an_open_aim() {
    let looks = |settings: Settings| {
        let mut errors = Vec::new();
        let solve = |estimate: Estimate| {
            errors.push(estimate.precision()?);
            Ok::<_, ntk_estimate::Error>(((), (errors.len() == 1).then_some(2.0)))
        };
        Estimator::new(brickwork(24, 9, Encoding::Angle), settings)
            .refining(angles(3, 24).as_ref(), None, solve)
            .unwrap();
        errors
    };
    let errors = looks(Settings::default());
    assert!(errors.len() == 2 && errors[0] <= 0.01 && errors[1] <= errors[0] / 2.0, "{errors:?}");
    assert_eq!(looks(Settings::default().with_precision(0.01)).len(), 1);
    assert_eq!(looks(by(Method::Sample)).len(), 1);
}

#[test]
fn a_precision_is_checked_and_goes_with_no_other_aim() {
    let estimator = |settings| Estimator::new(brickwork(2, 1, Encoding::Angle), settings);
    let aimed = |precision| Settings::default().with_precision(precision);
    for settings in [
        aimed(0.0),
        aimed(1.0),
        aimed(f64::NAN),
        aimed(0.1).with_samples(9),
        aimed(0.1).with_epsilon(0.1),
    ] {
        let refusal = estimator(settings).estimate(angles(1, 2).as_ref()).unwrap_err();
        assert!(refusal.to_string().contains("precision"), "{refusal}");
    }
    assert!(
        estimator(aimed(0.1))
            .start(angles(1, 2).as_ref())
            .unwrap_err()
            .to_string()
            .contains("precision")
    );
}

/// The rms error over the rms entry of the whole matrix.
fn whole_precision(estimate: &Estimate) -> f64 {
    let found = estimate.matrices().unwrap();
    found.stderr.norm_l2() / found.ntk.norm_l2()
}

/// Only rows that are not zero turn four more qubits, which makes their kernel larger and noisier.
#[test]
fn a_precision_holds_for_rows_that_are_noisier_than_the_first() {
    let mut circuit = Circuit::new(5, 1);
    circuit.trainable(PauliWord::y(0));
    for qubit in 1..5 {
        let angle = circuit.parameter() * Expr::input(0);
        circuit.ry(angle, qubit);
    }
    let parity = PauliWord::new((0..5).map(|qubit| (qubit, Letter::Z))).unwrap();
    let settings = by(Method::Statevector).with_precision(0.04);
    let estimator = Estimator::new(Model::new(circuit, parity).unwrap(), settings);
    for (rows, noisy) in [(48, 32..48), (400, 300..316)] {
        let inputs = Mat::from_fn(rows, 1, |row, _| if noisy.contains(&row) { 20.0 } else { 0.0 });
        let reached = whole_precision(&estimator.estimate(inputs.as_ref()).unwrap());
        assert!((0.02..=0.04).contains(&reached), "{rows}: {reached}");
    }
}

#[test]
fn the_precision_of_many_rows_is_that_of_the_whole_matrix() {
    let estimator =
        Estimator::new(brickwork(4, 6, Encoding::Angle), by(Method::Sample).with_samples(512));
    // The first third of the rows are alike, and the table is the same at any length.
    let table = |rows: usize| {
        let varied = angles(rows, 4);
        Mat::from_fn(rows, 4, |row, at| if row < rows / 3 { 0.0 } else { 3.0 * varied[(row, at)] })
    };
    let [short, long] = [600, 30_000].map(|rows| estimator.estimate(table(rows).as_ref()).unwrap());
    for estimate in [&short, &long] {
        approx::assert_relative_eq!(
            estimate.precision().unwrap(),
            whole_precision(&short),
            max_relative = 0.15
        );
    }
}
