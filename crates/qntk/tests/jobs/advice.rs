//! A job that gives up names a method that takes its circuit.

use qntk::qnn_qasm::{Options, read_observable};
use qntk::{Context, Estimator, Mat, Method, Model, Settings, WarningKind};

/// Sequential Monte Carlo takes no noise.
const NOISE_AND_METHOD: [(&str, &str); 2] =
    [("", "`population`"), ("pragma qntk noise dephasing:0.01 20\n", "`sample`")];

/// The parity of eight ladders, which is on a barren plateau.
fn estimator(noise: &str, settings: Settings) -> Estimator {
    let qasm = format!(
        "OPENQASM 3; qubit[60] q; input array[float, 540] a;
         for int layer in [0:7] {{
           for int i in [0:59] ry(a[60*layer + i]) q[i];
           for int i in [0:58] cx q[i], q[i + 1];
         }}
         {noise}for int i in [0:59] ry(a[480 + i]) q[i];"
    );
    let circuit = Options::default().read(&qasm).unwrap().circuit;
    Estimator::new(Model::new(circuit, read_observable("parity", 60).unwrap()).unwrap(), settings)
}

#[test]
fn a_chain_that_is_out_of_memory() {
    for (noise, method) in NOISE_AND_METHOD {
        let cramped = Settings::default().with_method(Method::Chain).with_memory(1000);
        let error = estimator(noise, cramped).estimate(Mat::zeros(1, 0).as_ref()).unwrap_err();
        assert!(error.to_string().ends_with(method), "{error}");
    }
}

#[test]
fn a_sampler_that_has_not_resolved_the_kernel() {
    for (noise, method) in NOISE_AND_METHOD {
        let settings = Settings::default().with_method(Method::Sample).with_precision(0.01);
        let hurried =
            estimator(noise, settings).with_context(Context::default().with_work_limit(1.0));
        let warnings = qntk::kernel(&hurried, Mat::zeros(1, 0).as_ref(), None).unwrap().warnings;
        let missed = warnings.iter().find(|each| each.kind() == WarningKind::PrecisionNotReached);
        assert!(missed.unwrap().to_string().ends_with(method), "{warnings:?}");
    }
}
