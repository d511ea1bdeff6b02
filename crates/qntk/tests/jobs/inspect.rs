//! The report on trainability.

use approx::assert_abs_diff_eq;
use qntk::ntk_estimate::Status;
use qntk::pauli::{Letter, PauliWord};
use qntk::report::Report;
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

#[test]
fn variances_that_are_sampled_beside_an_exact_kernel_say_so() {
    let statements = "input bit x; qubit q; ry(t) q; if (x) s q; h q;";
    let estimator = Estimator::new(read(statements, "Z0").unwrap(), method(Method::Exact));
    // The plain table of pairs gives no variances of its own.
    let report = inspect(&estimator.with_sweep(), column(&[0.0, 1.0])).unwrap();
    assert_eq!((report.method, report.kernel_error), (Method::Exact, Some(0.0)));
    assert_eq!((report.variance_method, report.variance_samples), (Method::Sample, 32_768));
    let summary = report.summary().to_string();
    assert!(summary.contains("sample, 32,768 samples") && summary.contains("errors up to"));

    // One network's kernel is sin² t, whose spread is 1/√2 of its mean.
    let report = inspect(&flip(method(Method::Exact)), column(&[0.0, 1.0])).unwrap();
    assert_eq!(report.variance_method, Method::Exact);
    let (found, stderr) = report.fluctuation.zip(report.fluctuation_stderr).unwrap();
    assert!((0.05..0.2).contains(&stderr) && (found - 0.5f64.sqrt()).abs() < 3.0 * stderr);
}

#[test]
fn an_exact_kernel_that_underflows_is_not_zero_for_certain() {
    let mut circuit = qntk::Circuit::new(1100, 0);
    (0..1100).for_each(|qubit| _ = circuit.trainable(PauliWord::x(qubit)));
    let parity = PauliWord::new((0..1100).map(|qubit| (qubit, Letter::Z))).unwrap();
    let model = qntk::Model::new(circuit, parity).unwrap();
    let (no_data, log10_variance) = (qntk::Mat::zeros(1, 0), -1100.0 * 2f64.log10());
    for settings in [method(Method::Exact), Settings::default().with_samples(512)] {
        let estimator = Estimator::new(model.clone(), settings);
        let size = estimator.estimate(no_data.as_ref()).unwrap().underflow().unwrap();
        assert_abs_diff_eq!(size, log10_variance + 1100f64.log10(), epsilon = 1e-6);
        let kernel = qntk::kernel(&estimator, no_data.as_ref(), None).unwrap();
        assert!(kernel.stderr[(0, 0)] > 0.0 && kinds(&kernel.warnings) == ["underflow"]);

        let report = inspect(&estimator, no_data.as_ref()).unwrap();
        assert_eq!((report.rank, report.variance_method), (1, Method::Chain));
        for found in report.log10_gradient_variance {
            assert_abs_diff_eq!(found.unwrap(), log10_variance, epsilon = 1e-6);
        }
    }
}

#[test]
fn a_huge_term_that_does_not_move_hides_no_other() {
    for gates in ["rx(t) q[0];", "x q[1]; rx(t) q[0]; cx q[1], q[0];"] {
        for observable in ["Z0 + 1e17 Z1", "Z0 + 1e17"] {
            let model = read(&format!("qubit[2] q; {gates}"), observable).unwrap();
            for way in Method::all() {
                let estimator = Estimator::new(model.clone(), method(way));
                let found =
                    qntk::kernel(&estimator, qntk::Mat::zeros(1, 0).as_ref(), None).unwrap();
                let what = format!("{way} on {gates} with {observable}");
                assert_within(found.ntk.as_ref(), found.stderr.as_ref(), column(&[0.5]), &what);
                assert!(found.stderr[(0, 0)] < 0.03, "{what}");
            }
        }
    }
}
