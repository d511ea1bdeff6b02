//! An estimate that goes on from saved samples is the plain one, whatever it aims at.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ntk_estimate::{Checkpoint, Error, Estimate, Estimator, Method, Run, Settings, Shard};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::{Observable, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Init, Model};
use qntk_kernel::Mat;

use crate::{angles, brickwork, by, complete};

fn inputs(estimator: &Estimator) -> Mat<f64> {
    angles(3, estimator.model().features())
}

fn first_run(estimator: &Estimator) -> Option<Run> {
    estimator.first_run(inputs(estimator).as_ref()).unwrap()
}

fn from(estimator: &Estimator, checkpoint: Option<Checkpoint>) -> Estimate {
    estimator.estimate_from(inputs(estimator).as_ref(), checkpoint).unwrap()
}

fn assert_same(found: &Estimate, expected: &Estimate) {
    assert_eq!((found.method(), found.samples()), (expected.method(), expected.samples()));
    assert_eq!(found.matrices().unwrap(), expected.matrices().unwrap());
}

/// A start that only sampling takes, unless the circuit is tiny.
fn off_centre(settings: Settings) -> Settings {
    settings.with_init(Init::Range { low: 0.0, high: 3.0 })
}

#[test]
fn whole_broken_and_split_runs_lead_to_the_plain_estimate() {
    let bricks = |qubits, depth| brickwork(qubits, depth, Encoding::Angle);
    let ends = [0, 7].map(|qubit| PauliSum::from(PauliWord::z(qubit)).into());
    let apart = Model::measuring_each(bricks(8, 2).circuit().clone(), ends).unwrap();
    let aimed = |method, precision| by(method).with_precision(precision);
    for (model, settings, method) in [
        (bricks(4, 2), Settings::default(), Method::Exact),
        (bricks(5, 6), off_centre(Settings::default()), Method::Propagation),
        (bricks(5, 6).with_bias(true), off_centre(Settings::default()), Method::Propagation),
        (apart.with_bias(true), aimed(Method::Statevector, 0.02), Method::Statevector),
        (bricks(6, 4).with_readout(true), aimed(Method::Sample, 0.002), Method::Sample),
    ] {
        let estimator = Estimator::new(model, settings.clone());
        let (plain, first) = (from(&estimator, None), first_run(&estimator).unwrap().goal());
        assert_eq!(plain.method(), method);
        assert!(method == Method::Exact || plain.samples() > first, "{settings:?}");

        let mut counted = settings.with_samples(first);
        counted.precision = None;
        let counted = estimator.clone().with_settings(counted);
        let shard = |index| {
            let run = counted.start(inputs(&counted).as_ref()).unwrap();
            complete(run.with_shard(Shard::new(index, 2).unwrap()).unwrap())
        };
        let whole = complete(first_run(&estimator).unwrap());
        for checkpoint in [whole, shard(1), shard(1).merge(shard(0)).unwrap()] {
            assert_same(&from(&estimator, Some(checkpoint)), &plain);
        }
    }
}

#[test]
fn saved_samples_are_not_taken_again_and_all_of_them_count() {
    for has_bias in [false, true] {
        let model = brickwork(5, 6, Encoding::Angle).with_bias(has_bias);
        let long =
            Estimator::new(model.clone(), off_centre(by(Method::Statevector)).with_samples(9000));
        let checkpoint = complete(first_run(&long).unwrap());

        let counts = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&counts);
        let open =
            Estimator::new(model, off_centre(Settings::default())).with_progress(move |now| {
                seen.lock()
                    .unwrap()
                    .extend((now.method == Some("statevector")).then_some(now.done));
                ControlFlow::Continue(())
            });
        assert_same(&from(&open, Some(checkpoint)), &from(&long, None));
        assert_eq!(counts.lock().unwrap().iter().min(), Some(&9000));
    }
}

#[test]
fn groups_of_outputs_keep_their_own_samplers() {
    // Clifford points serve the first output, and not the second, whose parameter is shared.
    let mut circuit = Circuit::new(2, 2);
    let [own, shared] = [(); 2].map(|()| circuit.parameter());
    circuit.ry(Expr::input(0), 0).ry(own, 0);
    circuit.ry(Expr::input(1), 1).ry(shared.clone(), 1).rx(shared, 1);
    let outputs = [0, 1].map(|qubit| PauliSum::from(PauliWord::z(qubit)).into());
    let model = Model::measuring_each(circuit, outputs).unwrap();
    let estimator = Estimator::new(model, by(Method::Sample).with_precision(0.02));
    let checkpoint = complete(first_run(&estimator).unwrap());
    assert_same(&from(&estimator, Some(checkpoint)), &from(&estimator, None));
}

#[test]
fn a_finer_estimate_follows_from_a_checkpoint_too() {
    let estimator = Estimator::new(brickwork(24, 9, Encoding::Angle), Settings::default());
    let looks = |checkpoint| {
        let mut looks = Vec::new();
        let solve = |estimate: Estimate| {
            looks.push(estimate.matrices()?);
            Ok::<_, Error>(((), (looks.len() == 1).then_some(2.0)))
        };
        estimator.refining(inputs(&estimator).as_ref(), checkpoint, solve).unwrap();
        looks
    };
    let plain = looks(None);
    assert_eq!(plain.len(), 2);
    assert_eq!(looks(first_run(&estimator).map(complete)), plain);
}

#[test]
fn one_point_has_no_run() {
    let model = brickwork(3, 2, Encoding::Angle);
    for settings in [Settings::default(), by(Method::Sample), by(Method::Auto).with_samples(99)] {
        for model in [model.clone(), model.clone().with_bias(true)] {
            let point = Estimator::new(model, settings.clone().with_init(Init::Normal(0.0)));
            assert!(first_run(&point).is_none(), "{settings:?}");
        }
    }
}

#[test]
fn slow_samples_are_taken_only_where_they_are_needed() {
    let all_zero = |qubits, settings| {
        let circuit = ansatz::real_amplitudes(qubits, 1, Encoding::Angle).unwrap();
        Estimator::new(Model::new(circuit, Observable::all_zero(qubits)).unwrap(), settings)
    };
    // State vectors are slow at the first width, and cannot take the second.
    for qubits in [22, 40] {
        let estimator = all_zero(qubits, Settings::default());
        assert!(first_run(&estimator).is_none());
        assert_eq!(from(&estimator, None).method(), Method::Chain);
    }
    assert!(first_run(&all_zero(22, off_centre(Settings::default()))).is_some());
    assert!(first_run(&all_zero(22, by(Method::Statevector))).is_some());
}

#[test]
fn a_checkpoint_of_another_job_is_refused_even_where_no_samples_are_needed() {
    let estimator = |depth| Estimator::new(brickwork(4, depth, Encoding::Angle), by(Method::Auto));
    let (foreign, own) = (first_run(&estimator(1)).map(complete), estimator(2));
    assert!(matches!(own.estimate_from(inputs(&own).as_ref(), foreign), Err(Error::Mismatch(_))));
}
