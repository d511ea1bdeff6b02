//! Kernels that rare draws of θ carry.

use std::f64::consts::{PI, TAU};

use ntk_estimate::{Checkpoint, Estimate, Estimator, Method, Settings, Shard, Status};
use qnn_circuit::pauli::{Observable, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Function, Model};
use qntk_kernel::Mat;
use rayon::prelude::*;

use crate::{by, complete, matrix};

/// A model, its one input, and its K there.
struct Case {
    model: Model,
    input: Mat<f64>,
    truth: f64,
}

impl Case {
    /// ry(π tanh(w·x)), and so many `others` qubits with a plain rotation, under Σ Z/√n.
    fn saturating([a, b]: [f64; 2], others: usize) -> Self {
        let mut circuit = Circuit::new(1 + others, 2);
        let [first, second] = [0, 1].map(|at| circuit.parameter().into_expr() * Expr::input(at));
        circuit.ry((first + second).apply(Function::Tanh) * PI, 0);
        (1..=others).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
        // The density of u = w·x is a trapezoid. Past u = 10 the angle is flat.
        let part = |u: f64| {
            let density =
                u.min(TAU * a.min(b)).min(TAU * (a + b) - u).max(0.0) / (TAU * TAU * a * b);
            density * (a * a + b * b) * (PI * (PI * u.tanh()).sin() / u.cosh().powi(2)).powi(2)
        };
        let integral: f64 = (0..10_000).map(|step| 1e-3 * part(1e-3 * f64::from(step))).sum();
        let model = Model::new(circuit, PauliSum::sum_z(1 + others)).unwrap();
        Self {
            model,
            input: matrix(&[vec![a, b]]),
            truth: (integral + 0.5 * others as f64) / (1 + others) as f64,
        }
    }

    /// One ry on each qubit, and the probability that all read zero.
    fn all_zero(qubits: usize) -> Self {
        let mut circuit = Circuit::new(qubits, 0);
        (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
        let model = Model::new(circuit, Observable::all_zero(qubits)).unwrap();
        let truth = qubits as f64 / 8.0 * 0.375f64.powi(qubits as i32 - 1);
        Self { model, input: Mat::zeros(1, 0), truth }
    }

    fn estimate(&self, settings: Settings) -> Estimate {
        Estimator::new(self.model.clone(), settings).estimate(self.input.as_ref()).unwrap()
    }

    /// Of 200 seeds, those whose error is unknown, and those whose 95% interval misses the truth.
    fn unknown_and_missed(&self, settings: &Settings) -> (usize, usize) {
        let outcome = |seed| {
            let estimate = self.estimate(settings.clone().with_seed(seed));
            let found = estimate.matrices().unwrap();
            let (value, stderr) = (found.ntk[(0, 0)], found.stderr[(0, 0)]);
            assert_eq!(estimate.has_unknown_error(), stderr == f64::INFINITY);
            (
                usize::from(stderr.is_infinite()),
                usize::from((value - self.truth).abs() > 1.96 * stderr),
            )
        };
        (0..200).into_par_iter().map(outcome).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    }
}

#[test]
fn intervals_cover_or_are_unknown_where_rare_draws_carry_the_kernel() {
    let tanh = Case::saturating;
    assert!((tanh([5.1, 3.5], 0).truth - 0.0991).abs() < 1e-4);
    assert!((Case::all_zero(12).truth - 3.09e-5).abs() < 1e-7);
    for (name, case, method) in [
        ("tanh", tanh([5.1, 3.5], 0), Method::Sample),
        ("tanh", tanh([5.1, 3.5], 0), Method::Statevector),
        ("flatter", tanh([12.0, 15.0], 0), Method::Sample),
        ("flatter", tanh([12.0, 15.0], 0), Method::Statevector),
        ("beside a common part", tanh([12.0, 15.0], 1), Method::Statevector),
        ("12 qubits", Case::all_zero(12), Method::Statevector),
        ("5 qubits", Case::all_zero(5), Method::Statevector),
    ] {
        let (unknown, missed) = case.unknown_and_missed(&by(method));
        assert!(missed <= 20, "{name} by {method}: {missed} missed, and {unknown} unknown");
    }
}

#[test]
fn light_tails_keep_their_errors() {
    for case in [Case::saturating([0.1, 0.15], 0), Case::all_zero(2)] {
        let (unknown, missed) = case.unknown_and_missed(&by(Method::Statevector));
        assert!(unknown == 0 && (2..=20).contains(&missed), "{unknown} {missed}");
    }
}

#[test]
fn a_precision_samples_on_until_the_rare_draws_have_come() {
    for (case, method, precision) in [
        (Case::saturating([5.1, 3.5], 0), Method::Sample, 0.15),
        (Case::saturating([12.0, 15.0], 0), Method::Auto, 0.3),
        (Case::all_zero(6), Method::Statevector, 0.15),
    ] {
        let estimate = case.estimate(by(method).with_precision(precision));
        let found = estimate.matrices().unwrap();
        let (value, stderr) = (found.ntk[(0, 0)], found.stderr[(0, 0)]);
        assert!(stderr <= precision * value, "{method}: {value} ± {stderr}");
        assert!((value - case.truth).abs() < 3.0 * stderr, "{method}: {value} ± {stderr}");
    }
}

#[test]
fn a_steep_angle_that_is_bounded_is_not_taken_for_a_pole() {
    let Case { model, .. } = Case::saturating([1.0; 2], 0);
    // Where the two products cancel the angle is steep, and no pilot comes near that.
    let estimator = Estimator::new(model, by(Method::Statevector).with_samples(4000));
    let estimate = estimator.estimate(matrix(&[vec![60.0, -6.0]]).as_ref()).unwrap();
    assert!(estimate.matrices().unwrap().ntk[(0, 0)] > 0.1);
}

#[test]
fn gradient_variances_are_not_understated_either() {
    let (tanh, projector) = (Case::saturating([5.1, 3.5], 0), Case::all_zero(9));
    for (case, method) in
        [(&tanh, Method::Sample), (&tanh, Method::Statevector), (&projector, Method::Statevector)]
    {
        for seed in 0..4 {
            let estimator = Estimator::new(case.model.clone(), by(method).with_seed(seed));
            let found = estimator.diagnose(case.input.as_ref()).unwrap();
            let [value, stderr] = [found.gradient_mean_square, found.gradient_mean_square_stderr]
                .map(|each| each.iter().sum::<f64>());
            assert!((value - case.truth).abs() < 2.0 * stderr, "{method}: {value} ± {stderr}");
            assert!(!found.status.contains(&Status::Dead));
        }
    }
}

/// The fixture is of format version 4. Never write it again.
#[test]
fn a_checkpoint_knows_of_the_draws_that_have_not_come() {
    let case = Case::saturating([12.0, 15.0], 1);
    let estimator = Estimator::new(case.model.clone(), by(Method::Statevector).with_samples(40));
    let start = || estimator.start(case.input.as_ref()).unwrap();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-4-rare-draw.run");
    let stored = Checkpoint::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    assert!(stored.estimate().unwrap().has_unknown_error());

    let [first, second] = [0, 1].map(|index| {
        let shard = complete(start().with_shard(Shard::new(index, 2).unwrap()).unwrap());
        Checkpoint::from_bytes(&shard.to_bytes().unwrap()).unwrap()
    });
    assert!(first.clone().estimate().unwrap().has_unknown_error());
    let merged = first.merge(second).unwrap().estimate().unwrap();
    let (merged, whole) =
        (merged.matrices().unwrap(), start().finish().unwrap().matrices().unwrap());
    assert!((merged.ntk - whole.ntk).norm_max() < 1e-12 && merged.stderr == whole.stderr);
}
