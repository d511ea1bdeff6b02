//! The report on trainability.

use approx::assert_abs_diff_eq;
use qntk::ntk_estimate::Status;
use qntk::{Estimator, Method, Settings, inspect};

use crate::models::{assert_close, assert_within, column, flip, json, kinds, method, read};

#[test]
fn a_dead_parameter_and_a_singular_kernel_are_named() {
    let statements =
        "input float idle; input float x; qubit[2] q; ry(x) q[0]; ry(2*t) q[0]; rx(idle) q[1];";
    let estimator = Estimator::new(read(statements, "Z0").unwrap(), Settings::default());
    // K = 2 cos(x − x′), at three angles spread evenly.
    let angles = [0.0, 1.0, 2.0].map(|turn| turn * std::f64::consts::TAU / 3.0);
    let report = inspect(&estimator, column(&angles)).unwrap();

    assert_close(column(&report.eigenvalues), column(&[3.0, 3.0, 0.0]));
    assert_eq!((report.rank, json(&report)["class"].as_str()), (2, Some("product")));
    assert_abs_diff_eq!(report.max_learning_rate.unwrap(), 2.0 / 3.0, epsilon = 1e-12);
    assert_abs_diff_eq!(report.condition_number.unwrap(), 1.0, epsilon = 1e-12);
    let (variance, stderr) =
        (column(&report.gradient_variance), column(&report.gradient_variance_stderr));
    assert_within(variance, stderr, column(&[2.0, 0.0]), "the gradient variance");
    assert!(matches!(report.status[..], [Status::Alive, Status::Dead]));
    assert_eq!((report.cones[0].qubits, report.cones[0].parameters), (1, 1));
    assert_eq!(kinds(&report.warnings), ["singular-kernel", "dead-parameters"]);
    assert!(report.warnings[1].to_string().contains("(idle)"));
    assert_eq!(report.sample_counts.standard_error, None);
}

#[test]
fn the_counts_are_for_the_accuracy_asked_and_start_no_long_run() {
    let settings = method(Method::ParameterShift).with_epsilon(1e-7);
    let report = inspect(&flip(settings), column(&[0.0, 1.0])).unwrap();
    let counts = report.sample_counts;
    assert_abs_diff_eq!(counts.entry.unwrap() / 1e14, 8.0 / 3.0 * 40_f64.ln(), epsilon = 1e-9);
    assert_abs_diff_eq!(
        counts.operator_norm.unwrap() / 1e14,
        32.0 / 3.0 * 80_f64.ln(),
        epsilon = 1e-9
    );
    // One sample is 0 or 1 with equal chance, so its variance is ¼.
    assert_abs_diff_eq!(counts.standard_error.unwrap() / 1e14, 0.25, epsilon = 0.15);
    assert!(inspect(&flip(Settings::default().with_epsilon(-1.0)), column(&[0.0])).is_err());
}
