//! A comparison without labels, against closed forms.

use approx::assert_relative_eq;
use qntk::ansatz::Encoding;
use qntk::pauli::PauliWord;
use qntk::qnn_qasm::read_observable;
use qntk::{Candidate, Circuit, CompareReport, DecayKind, Estimator, Mat, Model, Settings};

use crate::models::{brickwork, uniform};

/// One RX on each qubit. The mean square gradient is (1/8)(3/8)ⁿ⁻¹ for the global cost, and 1/(8n²) for the local.
fn rotations(qubits: usize, observable: impl Fn(usize) -> String) -> Candidate {
    let mut circuit = Circuit::new(qubits, 0);
    (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::x(qubit)));
    let model = Model::new(circuit, read_observable(&observable(qubits), qubits).unwrap()).unwrap();
    Candidate::new(qubits.to_string(), Estimator::new(model, Settings::default()))
}

fn global(_: usize) -> String {
    "all-zero".into()
}

fn local(qubits: usize) -> String {
    String::from_iter((0..qubits).map(|qubit| format!("{} zero{qubit}\n", 1.0 / qubits as f64)))
}

fn compare(candidates: &[Candidate], inputs: &Mat<f64>) -> CompareReport {
    qntk::compare_trainability(candidates, inputs.as_ref(), &Default::default()).unwrap()
}

#[test]
fn the_global_cost_falls_by_three_eighths_a_qubit() {
    for sizes in [[2, 4, 6, 8], [10, 20, 40, 80], [100, 300, 600, 1000]] {
        let report = compare(&sizes.map(|qubits| rotations(qubits, global)), &Mat::new());
        for (row, qubits) in report.candidates.iter().zip(sizes) {
            let expected = (qubits - 1) as f64 * 0.375f64.log10() - 8f64.log10();
            assert_relative_eq!(row.log10_gradient.unwrap(), expected, epsilon = 0.01);
            assert_eq!(row.tied_with_best, qubits == sizes[0]);
        }
        let decay = report.decay.unwrap();
        assert_eq!((decay.kind, decay.against), (DecayKind::Exponential, "qubits"));
        assert!((decay.rate.unwrap() - 0.375).abs() < 2.0 * decay.rate_stderr.unwrap());
        assert!(decay.rate_stderr < Some(0.001), "{decay:?}");
    }
}

#[test]
fn the_local_cost_falls_with_the_square() {
    let report = compare(&[2, 4, 6, 8].map(|qubits| rotations(qubits, local)), &Mat::new());
    assert_relative_eq!(report.candidates[1].score.unwrap(), 1.0 / 128.0, max_relative = 1e-12);
    let decay = report.decay.unwrap();
    assert_eq!(decay.kind, DecayKind::Polynomial);
    assert_relative_eq!(decay.rate.unwrap(), -2.0, max_relative = 1e-9);
}

#[test]
fn few_sizes_cannot_tell_and_one_qubit_does_not_fall() {
    let kind = |candidates: &[Candidate]| compare(candidates, &Mat::new()).decay.unwrap().kind;
    assert_eq!(kind(&[2, 8].map(|qubits| rotations(qubits, global))), DecayKind::Unknown);
    assert_eq!(kind(&[30, 31, 32].map(|qubits| rotations(qubits, local))), DecayKind::Unknown);
    assert_eq!(kind(&[2, 4, 8].map(|qubits| rotations(qubits, |_| "Z0".into()))), DecayKind::None);
}

#[test]
fn the_size_is_the_qubits_or_the_layers_of_one_ansatz_unless_it_is_given() {
    let inputs = uniform(3, 8, 1.0, 0);
    let of = |qubits, depth, encoding| {
        let estimator = brickwork(qubits, depth, encoding, Settings::default());
        Candidate::new(format!("{qubits} {depth} {encoding:?}"), estimator)
    };
    let sizes = |candidates: &[Candidate]| {
        let report = compare(candidates, &inputs);
        assert!(report.candidates.iter().all(|row| row.score.is_some()));
        report.decay.map(|decay| (decay.against, decay.sizes))
    };
    let widths = [2, 4, 8].map(|qubits| of(qubits, 1, Encoding::Angle));
    assert_eq!(sizes(&widths), Some(("qubits", vec![2.0, 4.0, 8.0])));
    let depths = [0, 1, 3].map(|depth| of(8, depth, Encoding::Angle));
    assert_eq!(sizes(&depths), Some(("layers", vec![1.0, 2.0, 4.0])));
    assert_eq!(sizes(&[&widths[..], &depths[2..]].concat()), None);
    let mixed = [of(2, 1, Encoding::Reuploading(1.0)), of(3, 1, Encoding::Zz(1.0))];
    assert_eq!(sizes(&mixed), None);
    let [first, second] = mixed;
    assert_eq!(
        sizes(&[first.with_size(5.0), second.with_size(7.0)]),
        Some(("size", vec![5.0, 7.0]))
    );
}
