//! Families of parameters, identity blocks, and what saved files hold of starts and noise.

use std::f64::consts::{FRAC_PI_2, PI};

use qntk::ntk_estimate::Checkpoint;
use qntk::pauli::PauliWord;
use qntk::{Circuit, Estimator, Init, Labels, Mat, Method, Model, Predictor, Settings, Split};

use crate::models::{repository, unchecked};

const TWO_FAMILIES: &str =
    "input float x; input float w_0; input float w_1; input float b; qubit[3] q;
    ry(x) q; ry(w_0) q[0]; ry(w_1) q[1]; ry(b) q[2];";

fn two_families(inits: &[&str]) -> qntk::Result<Estimator> {
    let model = qntk::read_model(TWO_FAMILIES, "Z0 + 2 Z1 + 4 Z2")?;
    Ok(Estimator::new(model, Settings::default().with_inits(inits)?))
}

#[test]
fn each_family_has_its_own_distribution_in_every_engine() {
    let inits = ["w[1]=normal:pi:0", "uniform:0:pi/2", "w=normal:0.5:0.3"];
    let expected = 0.5f64.cos() * (-0.045f64).exp() - 2.0 + 4.0 * 2.0 / PI;
    let estimator = two_families(&inits).unwrap();
    for method in [Method::Exact, Method::Sample, Method::Statevector] {
        let settings = estimator.settings().clone().with_method(method).with_samples(4000);
        let estimator = estimator.clone().with_settings(settings);
        let report = qntk::kernel(&estimator, Mat::zeros(1, 1).as_ref(), None).unwrap();
        assert!(
            (report.mean[0] - expected).abs() < 4.0 * report.mean_stderr[0] + 1e-12,
            "{method}"
        );
        assert!(report.mean_stderr[0] < 0.03);
    }
    let theta =
        estimator.settings().draw(estimator.model().circuit().parameter_names(), 0).unwrap();
    assert!(theta[1] == PI && (0.0..FRAC_PI_2).contains(&theta[2]));
}

#[test]
fn a_range_of_whole_turns_keeps_the_engines_for_uniform_parameters() {
    let kernel = |init| {
        let estimator = two_families(&[init]).unwrap();
        let settings = estimator.settings().clone().with_method(Method::Chain);
        qntk::kernel(&estimator.with_settings(settings), Mat::zeros(1, 1).as_ref(), None)
    };
    assert_eq!(kernel("uniform:-pi:3pi").unwrap().ntk, kernel("uniform").unwrap().ntk);
    let refusal = kernel("w=uniform:0:pi").unwrap_err().to_string();
    assert!(refusal.contains("needs uniform parameters") && refusal.contains("w=uniform:0:3.14"));
}

#[test]
fn a_start_that_cannot_be_is_named() {
    for (inits, cause) in [
        (&["uniform:2:2"][..], "from 2 to 2 is empty"),
        (&["uniform:nan:1"], "from NaN to 1"),
        (&["normal:inf:1"], "the mean is inf"),
        (&["w=normal:-1"], "standard deviation is -1"),
        (&["uniform:1"], "`uniform:1` is no distribution"),
        (&["v=uniform"], "family `v`; choose from w, b"),
        (&["x=uniform"], "family `x`"),
        (&["=uniform"], "family ``"),
        (&["w_1=uniform", "w[1]=normal:1"], "named twice"),
        (&["uniform", "normal:1"], "both uniform and normal:1"),
    ] {
        let run = |estimator| qntk::kernel(&estimator, Mat::zeros(1, 1).as_ref(), None);
        let error = two_families(inits).and_then(run).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Blocks that undo themselves leave the gradients of a single block, however many there are.
#[test]
fn identity_blocks_keep_their_gradients_at_any_depth() {
    let diagonal = |blocks: usize| {
        let (mut circuit, mut centre) = (Circuit::new(3, 0), Vec::new());
        for block in 0..blocks {
            let angles = [0.4, 1.3, 2.2].map(|angle| angle + block as f64);
            (0..3).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
            circuit.cx(0, 1).cx(1, 2).cx(1, 2).cx(0, 1);
            (0..3).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
            centre.extend(angles.into_iter().chain(angles.map(|angle| -angle)));
        }
        let settings = Settings::default().with_init(Init::Normal(0.0)).with_centre(centre);
        let estimator = Estimator::new(Model::new(circuit, PauliWord::x(1)).unwrap(), settings);
        let report = qntk::kernel(&estimator, Mat::zeros(1, 0).as_ref(), None).unwrap();
        assert!(report.mean[0].abs() < 1e-12);
        report.ntk[(0, 0)]
    };
    assert!((diagonal(1) - 2.0).abs() < 1e-9 && (diagonal(5) - 10.0).abs() < 1e-9);
}

fn noisy_families() -> Estimator {
    let qasm = format!("{TWO_FAMILIES} cx q[0], q[1];\npragma qntk noise damping:0.2 0,1\n");
    let settings = two_families(&["uniform:-1:2", "w=normal:0.5:0.3"]).unwrap().settings().clone();
    Estimator::new(qntk::read_model(&qasm, "Z1 + X2").unwrap(), settings.with_centre(vec![0.1; 3]))
}

#[test]
fn a_predictor_of_version_3_keeps_its_starts_and_its_noise() {
    let (rows, labels) = (Mat::from_fn(3, 1, |row, _| row as f64), Labels::values(&[0.3, -0.2]));
    let split = Split::new(rows.subrows(0, 2), &labels, rows.as_ref()).unwrap();
    let options = unchecked().with_time(1.0);
    let (predictor, report) = Predictor::fit(&noisy_families(), split, &options).unwrap();
    let path = repository().join("crates/qntk/tests/jobs/stored/noisy-families-v3.qntk");
    for (version, bytes) in [(5, predictor.to_bytes().unwrap()), (3, std::fs::read(path).unwrap())]
    {
        assert_eq!(bytes[8], version);
        let loaded = Predictor::from_bytes(&bytes).unwrap();
        assert!((loaded.mean(rows.as_ref()).unwrap() - &report.mean).norm_max() < 1e-9);
    }
}

#[test]
fn a_checkpoint_belongs_to_its_families() {
    let start = |inits: &[&str]| {
        let estimator = two_families(inits).unwrap();
        let settings = estimator.settings().clone().with_method(Method::Sample).with_samples(2);
        estimator.with_settings(settings).start(Mat::zeros(1, 1).as_ref()).unwrap()
    };
    let mut run = start(&["w=normal:0.3"]);
    while run.advance().unwrap() {}
    let saved = || Checkpoint::from_bytes(&run.checkpoint().to_bytes().unwrap()).unwrap();
    assert!(start(&["w=normal:0.3"]).resume(saved()).is_ok());
    assert!(start(&["b=normal:0.3"]).resume(saved()).is_err());
}
