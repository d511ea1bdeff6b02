//! The audit, on quantum and classical kernels.

use qntk::ansatz::Encoding;
use qntk::qntk_kernel::Rbf;
use qntk::{AuditOptions, Error, Labels, Mat, Method, Settings, Split, audit, predict};

use crate::models::{assert_close, bits, brickwork, column, flip, json, kinds, method, unchecked};

#[test]
fn alignment_and_stability_are_those_of_refitting_without_the_row() {
    let estimator = brickwork(4, 2, Encoding::Basis, Settings::default());
    let (train, values) = (bits(&[3, 4, 9, 14, 7], 4), [1.0, -1.0, 1.0, 1.0, -1.0]);
    let options = AuditOptions::default().with_hide([0, 1]).with_ridge(0.1);
    let report = audit(&estimator, train.as_ref(), &Labels::values(&values), &options).unwrap();

    // The last row and its query, by the models with and without that row.
    let [with, without] = [5, 4].map(|rows| {
        let (labels, test) = (Labels::values(&values[..rows]), bits(&[7, 4], 4));
        let split = Split::new(train.subrows(0, rows), &labels, test.as_ref()).unwrap();
        predict(&estimator, split, &unchecked().with_ridge(0.1)).unwrap().mean
    });
    let stability = values[4] - without[(0, 0)];
    let shift = with[(1, 0)] - without[(1, 0)];
    assert_close(
        column(&[report.stability[4], report.alignment[4]]),
        column(&[stability, shift / stability]),
    );
    assert_eq!(json(&report)["attack_accuracy"], report.attack_accuracy);

    let named = qntk::audit_circuit(&estimator, train.as_ref(), &Labels::values(&values), &options)
        .unwrap();
    assert_eq!(
        (named.header.map(|it| (it.method, it.samples)), named.audit),
        (Some((Method::Exact, 0)), report.audit)
    );
}

#[test]
fn with_nothing_hidden_every_class_is_given_away() {
    let (train, labels) = (bits(&[0, 1, 2, 3], 2), Labels::classes(["cat", "dog", "owl", "cat"]));
    let report =
        audit(&Rbf::new(1.0).unwrap(), train.as_ref(), &labels, &AuditOptions::default()).unwrap();
    assert_close(column(&report.alignment), column(&[1.0; 4]));
    assert_eq!((report.attack_accuracy, report.chance_accuracy), (1.0, 0.5));
}

#[test]
fn faults_keep_their_cause_through_the_kernel_trait() {
    let (estimator, labels) = (flip(method(Method::Sample)), Labels::values(&[1.0, -1.0]));
    let options = AuditOptions::default().with_ridge(0.1);
    assert_eq!(
        audit(&estimator, column(&[0.0, 0.5]), &labels, &options).unwrap_err().line(),
        Some(2)
    );
    let repeated = column(&[1.0, 1.0]);
    assert_eq!(
        kinds(&audit(&estimator, repeated, &labels, &options).unwrap().warnings),
        ["conflicting-rows"]
    );
    let several = Labels::Values(Mat::zeros(2, 2));
    assert!(matches!(audit(&estimator, repeated, &several, &options), Err(Error::Data(_))));
    assert!(audit(&estimator, repeated, &labels, &options.clone().with_hide([1])).is_err());
    let stopped = estimator.with_progress(|_| std::ops::ControlFlow::Break(()));
    assert!(audit(&stopped, repeated, &labels, &options).unwrap_err().is_cancelled());
}
