//! Gradients that look smaller than they are: steady ones, those at a stationary start, those that
//! underflow, and those that rare draws carry.

use approx::assert_abs_diff_eq;
use qntk::ansatz::{self, Encoding};
use qntk::ntk_estimate::Status;
use qntk::pauli::PauliSum;
use qntk::report::Report;
use qntk::{Estimator, InspectReport, Mat, Method, Model, Settings};

use crate::models::{json, kinds, method, read, repository};

fn starting(model: &Model, way: Method, init: &str) -> Estimator {
    Estimator::new(model.clone(), method(way).with_inits(&[init]).unwrap())
}

/// The report on one row of zeros.
fn inspect(estimator: &Estimator) -> InspectReport {
    qntk::inspect(estimator, Mat::zeros(1, estimator.model().features()).as_ref()).unwrap()
}

#[test]
fn the_steepest_gradient_is_alive_however_little_it_varies() {
    let model = read("qubit q; ry(t) q;", "Z0").unwrap();
    for way in [Method::Auto, Method::Sample, Method::Statevector] {
        for init in ["normal:pi/2:0.01", "normal:pi/2:0", "uniform:1.57:1.572"] {
            let report = inspect(&starting(&model, way, init));
            assert_eq!(report.status, [Status::Alive], "{way} {init}");
            assert_eq!(report.warnings, [], "{way} {init}");
            assert_abs_diff_eq!(report.gradient_mean_square[0], 1.0, epsilon = 2e-4);
            assert!(report.gradient_variance[0] < 1e-7);
            assert_abs_diff_eq!(report.shots[0].unwrap(), 0.5, epsilon = 1e-3);
        }
    }
}

#[test]
fn small_angles_on_iris_are_no_plateau() {
    let qasm = std::fs::read_to_string(repository().join("data/iris/circuit.qasm")).unwrap();
    let rows = qntk::rows(&[0.6375, 0.4375, 0.175, 0.025, 0.8, 0.35, 0.6, 0.2], 4).unwrap();
    for observable in ["sum-z", "Z0 - X3"] {
        let model = qntk::read_model(&qasm, observable).unwrap();
        let estimator = starting(&model, Method::Auto, "normal:0.001");
        let report = qntk::inspect(&estimator, rows).unwrap();
        assert!(!kinds(&report.warnings).contains(&"barren-plateau"), "{observable}");
        assert!(report.gradient_mean_square.iter().any(|&square| square > 0.05), "{observable}");
        assert!(report.summary().to_string().contains("Mean square gradient by layer"));
    }
}

#[test]
fn a_stationary_start_is_told_from_a_dead_parameter_and_from_a_plateau() {
    // The last two are large enough for a zero to be taken for an underflow.
    for (qubits, depth, init) in [
        (4, 2, "normal:0"),
        (4, 2, "normal:pi:0"),
        (4, 2, "normal:0.0001"),
        (3, 200, "normal:0"),
        (140, 1, "normal:0"),
    ] {
        let circuit = ansatz::real_amplitudes(qubits, depth, Encoding::Basis).unwrap();
        let model = Model::new(circuit, PauliSum::sum_z(qubits)).unwrap();
        let report = inspect(&starting(&model, Method::Auto, init));
        assert_eq!(
            report.status,
            vec![Status::Stationary; qubits * (depth + 1)],
            "{qubits} {init}"
        );
        let found = kinds(&report.warnings);
        assert!(found.contains(&"stationary-start"), "{init}");
        let wrong = ["dead-parameters", "barren-plateau", "underflow"];
        assert!(!found.iter().any(|kind| wrong.contains(kind)), "{qubits} {init}: {found:?}");
    }

    let gates = "input float a; input float b; qubit[2] q; ry(t) q[0]; rz(a) q[1]; ry(b + 1) q[1];";
    let report = inspect(&starting(&read(gates, "Z0 + Z1").unwrap(), Method::Auto, "normal:0"));
    assert_eq!(report.status, [Status::Stationary, Status::Dead, Status::Alive]);
    assert_eq!(kinds(&report.warnings), ["dead-parameters"]);
}

#[test]
fn a_gradient_that_underflows_near_a_stationary_point_is_not_dead() {
    let model = read("input float a; qubit q; ry(t) q; rz(a) q;", "Z0").unwrap();
    for init in ["normal:1e-200", "normal:0.001"] {
        let report = inspect(&starting(&model, Method::Auto, init));
        assert_eq!(report.status, [Status::Stationary, Status::Dead], "{init}");
    }
}

#[test]
fn the_weights_of_a_readout_do_not_hide_a_stationary_start() {
    let model = read("input float a; qubit[2] q; ry(t) q[0]; ry(a) q[1];", "Z0 + Z1").unwrap();
    let report = inspect(&starting(&model.with_readout(true), Method::Auto, "normal:0.001"));
    assert_eq!(report.status, [Status::Stationary; 2]);
    assert_eq!(kinds(&report.warnings), ["stationary-start"]);
}

#[test]
fn one_fixed_point_has_no_samples_no_error_and_no_warning() {
    let gates = "qubit[2] q; ry(t) q[0]; cx q[0], q[1]; ry(t * t) q[1];";
    let settings = Settings::default().with_inits(&["normal:0"]).unwrap().with_centre(vec![0.7]);
    let estimator = Estimator::new(read(gates, "Z1").unwrap(), settings);
    let report = qntk::kernel(&estimator, Mat::zeros(1, 0).as_ref(), None).unwrap();
    // f = cos t · cos t².
    let slope = 0.7f64.sin() * 0.49f64.cos() + 1.4 * 0.7f64.cos() * 0.49f64.sin();
    assert_abs_diff_eq!(report.ntk[(0, 0)], slope * slope, epsilon = 1e-14);
    assert_eq!((report.samples, report.stderr[(0, 0)], report.mean_stderr[0]), (0, 0.0, 0.0));
    assert_eq!(report.warnings, []);
}

#[test]
fn noise_that_takes_the_kernel_below_a_double_is_an_underflow() {
    for (gates, noise, times, ways) in [
        ("h q[0];", "depolarizing:0.9", 200, &[Method::Exact, Method::Auto, Method::Chain][..]),
        // These channels are merged, and their product is itself too small.
        ("", "depolarizing:0.9", 400, &[Method::Exact]),
        ("", "damping:0.99", 200, &[Method::Exact]),
    ] {
        let noisy = format!("{gates}\npragma qntk noise {noise} 0\n").repeat(times);
        let model = read(&format!("qubit[1] q; ry(t) q[0]; {noisy}"), "Z0").unwrap();
        for &way in ways {
            let (estimator, what) =
                (Estimator::new(model.clone(), method(way)), (noise, times, way));
            let kernel = qntk::kernel(&estimator, Mat::zeros(1, 0).as_ref(), None).unwrap();
            assert_eq!(kinds(&kernel.warnings), ["underflow"], "{what:?}");
            assert!(kernel.stderr[(0, 0)] > 0.0, "{what:?}");
            let report = inspect(&estimator);
            assert_eq!(kinds(&report.warnings), ["underflow"], "{what:?}");
            assert_eq!(report.status, [Status::BelowResolution], "{what:?}");
        }
    }
}

#[test]
fn an_unknown_error_is_null_and_is_explained() {
    let gates = "input float w; qubit q; ry(pi * tanh(5.1 * t + 3.5 * w)) q;";
    let settings = method(Method::Statevector).with_seed(2);
    let estimator = Estimator::new(read(gates, "Z0").unwrap(), settings);
    let report = qntk::kernel(&estimator, Mat::zeros(1, 0).as_ref(), None).unwrap();
    assert_eq!(kinds(&report.warnings), ["unknown-error"]);
    assert!(report.stderr[(0, 0)] == f64::INFINITY && json(&report)["stderr"][0][0].is_null());
    assert!(report.summary().to_string().contains("standard errors unknown"));
    let report = inspect(&estimator);
    assert_eq!((kinds(&report.warnings), report.kernel_error), (vec!["unknown-error"], None));
    assert_eq!(report.sample_counts.standard_error, None);
}
