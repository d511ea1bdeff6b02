//! The jobs on kernels of any size.

use qntk::report::Report;
use qntk::{
    AuditOptions, Estimator, Labels, Mat, Method, Predictor, Ridge, Settings, Split, Warning,
};

use crate::models::unchecked;

/// ry(x), and then so many layers of RY and a ladder of CX.
fn ladder(qubits: usize, depth: usize, observable: &str, settings: Settings) -> Estimator {
    let qasm = format!(
        "OPENQASM 3; input array[float, {qubits}] x; input array[float, {}] t; qubit[{qubits}] q;
        for int i in [0:{last}] {{ ry(x[i]) q[i]; ry(t[i]) q[i]; }}
        for int d in [1:{depth}] {{
            for int i in [{last}:-1:1] {{ cx q[i - 1], q[i]; }}
            for int i in [0:{last}] {{ ry(t[d * {qubits} + i]) q[i]; }}
        }}",
        qubits * (depth + 1),
        last = qubits - 1
    );
    Estimator::new(qntk::read_model(&qasm, observable).unwrap(), settings)
}

/// Rows that lie along a curve, and labels that vary smoothly along it.
fn data(rows: usize, columns: usize) -> (Mat<f64>, Labels) {
    let place = |row: usize| (row as f64 * 0.618).fract();
    let spread = 6.0 / (columns as f64).sqrt();
    let entry = |row, column| 1.0 + spread * (3.0 * place(row) + column as f64).sin();
    (
        Mat::from_fn(rows, columns, entry),
        Labels::Values(Mat::from_fn(rows, 1, |row, _| (4.0 * place(row)).cos())),
    )
}

fn kinds(warnings: &[Warning]) -> Vec<&str> {
    warnings.iter().map(|warning| warning.kind().name()).collect()
}

#[test]
fn nothing_depends_on_the_scale_of_the_kernel() {
    let (rows, labels) = data(16, 6);
    let test = data(20, 6).0.subrows(16, 4).to_owned();
    for method in [Method::Exact, Method::Chain, Method::Sample, Method::Population] {
        let results = ["parity", "1e-15 parity", "1e-48 parity"].map(|observable| {
            let estimator = ladder(6, 6, observable, Settings::default().with_method(method));
            let split = Split::new(rows.as_ref(), &labels, test.as_ref()).unwrap();
            let fit = |ridge: Ridge| {
                qntk::predict(&estimator, split, &unchecked().with_ridge(ridge)).unwrap()
            };
            (fit(Ridge::Auto), qntk::inspect(&estimator, rows.as_ref()).unwrap())
        });
        let (plain, inspected) = &results[0];
        for (scaled, scaled_inspected) in &results[1..] {
            assert_eq!(
                (scaled.rank, &scaled_inspected.status),
                (plain.rank, &inspected.status),
                "{method}"
            );
            assert!((&scaled.mean - &plain.mean).norm_max() < 1e-5, "{method}");
            assert!((&scaled.stderr - &plain.stderr).norm_max() < 1e-5, "{method}");
            assert_eq!(kinds(&scaled_inspected.warnings), kinds(&inspected.warnings), "{method}");
        }
    }
}

#[test]
fn a_plateau_is_named_fitted_saved_and_audited() {
    // The kernel is about 1e-200, so that its square underflows.
    let (estimator, (rows, labels)) =
        (ladder(400, 1, "1e-40 parity", Settings::default()), data(12, 400));
    let report = qntk::inspect(&estimator, rows.as_ref()).unwrap();
    assert_eq!((report.method, report.rank), (Method::Chain, 12));
    assert!(
        report.eigenvalues[0] < 1e-160 && report.summary().to_string().contains("barren plateau")
    );
    assert_eq!(kinds(&report.warnings), ["barren-plateau"]);

    let split = Split::new(rows.as_ref(), &labels, rows.as_ref())
        .unwrap()
        .with_test_labels(&labels)
        .unwrap();
    let (predictor, report) = Predictor::fit(&estimator, split, &unchecked()).unwrap();
    assert!(report.rmse.unwrap() < 1e-8);
    let opened = Predictor::from_bytes(&predictor.to_bytes().unwrap()).unwrap();
    assert_eq!(opened.mean(rows.as_ref()).unwrap(), predictor.mean(rows.as_ref()).unwrap());
    // Stored coefficients round otherwise than a new solve.
    assert!((opened.mean(rows.as_ref()).unwrap() - &report.mean).norm_max() < 1e-14);
    let chosen = qntk::predict(&estimator, split, &unchecked().with_ridge(Ridge::Auto)).unwrap();
    assert!(chosen.rmse.unwrap() < 0.1);
    let audit = qntk::audit_circuit(
        &estimator,
        rows.as_ref(),
        &labels,
        &AuditOptions::default().with_hide([0]),
    );
    assert!(audit.unwrap().mean_alignment > 0.5);
}

#[test]
fn an_underflow_is_said_and_is_never_dead() {
    let (estimator, (rows, labels)) =
        (ladder(1500, 1, "all-zero", Settings::default()), data(3, 1500));
    let report = qntk::inspect(&estimator, rows.as_ref()).unwrap();
    assert_eq!(kinds(&report.warnings), ["underflow", "barren-plateau"]);
    assert!(report.log10_gradient_variance.iter().all(|log10| log10.unwrap() < -400.0));
    assert_eq!(report.rank, 3);
    assert_eq!(
        kinds(&qntk::kernel(&estimator, rows.as_ref(), None).unwrap().warnings),
        ["underflow"]
    );
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
    let refusal = qntk::predict(&estimator, split, &unchecked()).unwrap_err();
    assert!(refusal.to_string().contains("plateau"), "{refusal}");
}

#[test]
fn a_saved_predictor_keeps_its_projectors() {
    let (estimator, (rows, labels)) =
        (ladder(12, 1, "Z0 - 3 all-zero", Settings::default()), data(5, 12));
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
    let bytes = Predictor::fit(&estimator, split, &unchecked()).unwrap().0.to_bytes().unwrap();
    let opened = Predictor::from_bytes(&bytes).unwrap();
    assert_eq!(opened.estimator().model().observables()[0], estimator.model().observables()[0]);
}

#[test]
fn a_precision_that_is_missed_is_warned_of() {
    let estimator = ladder(
        6,
        7,
        "parity",
        Settings::default().with_method(Method::Chain).with_precision(1e-15),
    );
    let report = qntk::kernel(&estimator, data(2, 6).0.as_ref(), None).unwrap();
    assert_eq!(kinds(&report.warnings), ["precision-not-reached"]);
}
