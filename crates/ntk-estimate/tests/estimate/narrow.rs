//! Sampling with the narrow paths summed exactly.

use ntk_estimate::{Checkpoint, Estimator, Method, Shard};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Gate, Model};
use qntk_kernel::Mat;
use rayon::prelude::*;

use crate::{angles, bits, brickwork, by, complete, matrices, scores};

/// A ring with CZ, rotations about pairs, a scaled parameter, a flip in the middle, and terms that
/// travel together.
fn varied() -> Model {
    let (qubits, mut circuit) = (9, Circuit::new(10, 9));
    (0..qubits).for_each(|qubit| _ = circuit.gate_if(qubit, Gate::X, [qubit; 2]));
    circuit.gate_if(0, Gate::X, [qubits; 2]);
    for layer in 0..4 {
        for qubit in 0..qubits {
            let angle = circuit.parameter() * if qubit == layer { 2.0 } else { 1.0 };
            circuit.ry(angle, qubit).trainable(PauliWord::z(qubit));
        }
        for (a, b) in (layer % 2..qubits).step_by(2).map(|a| (a, (a + 1) % qubits)) {
            match (a + layer) % 3 {
                0 => circuit.cz(a, b),
                1 => circuit.trainable(PauliWord::new([(a, Letter::X), (b, Letter::Y)]).unwrap()),
                _ => circuit.cx(b, a),
            };
        }
        if layer == 1 {
            circuit.rx(Expr::input(1) * std::f64::consts::PI, 6);
        }
    }
    let together = PauliWord::new([(3, Letter::Z), (qubits, Letter::Z)]).unwrap();
    let terms = (0..qubits).map(|qubit| (1.0, PauliWord::z(qubit))).chain([(-0.6, together)]);
    Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap()
}

fn cases() -> [(Model, Mat<f64>); 4] {
    let ladder = ansatz::real_amplitudes(70, 1, Encoding::Angle).unwrap();
    let near_the_end = PauliSum::new((64..70).map(|qubit| (1.0, PauliWord::z(qubit)))).unwrap();
    [
        (brickwork(10, 5, Encoding::Basis), bits(3, 10)),
        (brickwork(8, 4, Encoding::Angle), angles(3, 8)),
        (Model::new(ladder, near_the_end).unwrap(), angles(3, 70)),
        (varied(), bits(3, 9)),
    ]
}

/// Whether its tally is of paths beyond windows, by the record's fields up to the kind of tally.
fn has_windows(checkpoint: &Checkpoint) -> bool {
    type Model = ([u8; 32], [u32; 2], [u64; 4], [f64; 2]);
    type Run = (u64, Option<f64>, u64, Vec<Option<u64>>);
    let bytes = checkpoint.to_bytes().unwrap();
    let (_, _, kind): (Model, Run, u32) = postcard::from_bytes(&bytes[12..]).unwrap();
    kind == 4
}

#[test]
fn both_parts_add_up_to_the_exact_kernel_within_honest_errors() {
    for (number, (model, inputs)) in cases().into_iter().enumerate() {
        let exact = matrices(&model, by(Method::Exact), &inputs);
        let run = |seed| {
            let estimator = Estimator::new(
                model.clone(),
                by(Method::Sample).with_samples(2048).with_seed(seed),
            );
            let checkpoint = complete(estimator.start(inputs.as_ref()).unwrap());
            assert!(has_windows(&checkpoint), "case {number} has no window");
            let found = checkpoint.estimate().unwrap().matrices().unwrap();
            let of_covariance =
                scores(&found.covariance, &found.covariance_stderr, &exact.covariance);
            [scores(&found.ntk, &found.stderr, &exact.ntk), of_covariance].concat()
        };
        let all: Vec<f64> = (0..40).into_par_iter().flat_map(run).collect();
        let rms = (all.iter().map(|score| score * score).sum::<f64>() / all.len() as f64).sqrt();
        assert!((0.75..1.25).contains(&rms), "case {number}: {rms}");
    }
}

#[test]
fn shards_count_the_narrow_paths_once_and_features_hold_them() {
    let (model, inputs) = (brickwork(8, 4, Encoding::Angle), angles(3, 8));
    let estimator = Estimator::new(model, by(Method::Sample).with_samples(1500));
    let start = || estimator.start(inputs.as_ref()).unwrap();
    let shard = |index| complete(start().with_shard(Shard::new(index, 2).unwrap()).unwrap());
    let estimate = shard(0).merge(shard(1)).unwrap().estimate().unwrap();
    let found = estimate.matrices().unwrap();
    assert_eq!(found, start().finish().unwrap().matrices().unwrap());
    assert!((estimate.into_prior(3).unwrap().train().unwrap() - found.ntk).norm_max() < 1e-12);
}

/// Never write these files again.
#[test]
fn files_open_with_and_without_windows_and_only_the_first_go_on() {
    let (model, inputs) = (brickwork(8, 4, Encoding::Basis), bits(3, 8));
    let exact = matrices(&model, by(Method::Exact), &inputs);
    let files = [
        ("1-unfenced", [0.25057942708333325, 0.008770406368346043]),
        ("3-fenced", [0.2530940110981464, 0.007169391604518652]),
    ];
    let [unfenced, fenced] = files.map(|(name, stored)| {
        let path = format!("{}/tests/fixtures/version-{name}.run", env!("CARGO_MANIFEST_DIR"));
        let checkpoint = Checkpoint::from_bytes(&std::fs::read(path).unwrap()).unwrap();
        let found = checkpoint.clone().estimate().unwrap().matrices().unwrap();
        let found = [found.ntk[(1, 0)], found.stderr[(1, 0)]];
        approx::assert_relative_eq!(found[..], stored[..], max_relative = 1e-12);

        let longer = Estimator::new(model.clone(), by(Method::Auto).with_samples(20_000));
        longer.start(inputs.as_ref()).unwrap().resume(checkpoint)
    });
    // The older file has drawn the paths that are now summed exactly.
    assert!(unfenced.unwrap_err().to_string().contains("only `merge` reads them"));
    let longer = complete(fenced.unwrap());
    assert!(has_windows(&longer));
    let found = longer.estimate().unwrap().matrices().unwrap();
    assert!(scores(&found.ntk, &found.stderr, &exact.ntk).iter().all(|&score| score < 4.0));
}
