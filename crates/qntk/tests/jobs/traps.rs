//! Tiny inputs on which other quantum and kernel tools have gone wrong.

use qntk::qntk_kernel::Spectrum;
use qntk::{
    Estimator, Init, KernelReport, Labels, Mat, Method, Model, Settings, Split, ansatz, rows,
};

use crate::models::{
    assert_close, assert_within, bits, brickwork, column, flip, json, kinds, method, read,
    unchecked,
};

const ALL: [Method; 5] =
    [Method::Auto, Method::Exact, Method::Sample, Method::ParameterShift, Method::Statevector];

/// The kernel on x = 0, 1, or on the one empty input of a model with no data.
fn kernel(model: &Model, settings: Settings) -> qntk::Result<KernelReport> {
    let inputs = if model.features() == 0 { Mat::zeros(1, 0) } else { bits(&[0, 1], 1) };
    qntk::kernel(&Estimator::new(model.clone(), settings), inputs.as_ref(), None)
}

#[track_caller]
fn check_by(methods: &[Method], init: Init, statements: &str, observable: &str, expected: &[f64]) {
    let (model, expected) =
        (read(statements, observable).unwrap(), rows(expected, expected.len().isqrt()).unwrap());
    for &chosen in methods {
        let report = kernel(&model, method(chosen).with_init(init).with_samples(8192)).unwrap();
        assert_within(report.ntk.as_ref(), report.stderr.as_ref(), expected, &chosen.to_string());
        assert!(report.stderr.norm_max() <= 0.02 * expected.norm_max().max(0.1), "{chosen}");
    }
}

#[track_caller]
fn check(statements: &str, observable: &str, expected: &[f64]) {
    check_by(&ALL, Init::Uniform, statements, observable, expected);
}

#[test]
fn a_lost_sign() {
    check("input bit x; qubit q; ry(t) q; if (x) x q;", "Z0", &[0.5, -0.5, -0.5, 0.5]);
}

#[test]
fn qubit_order() {
    check("qubit[2] q; rx(t) q[0];", "Z0", &[0.5]);
    check("qubit[2] q; rx(t) q[0];", "Z1", &[0.0]);
}

#[test]
fn a_qubit_twice_in_a_term_or_missing() {
    for term in ["Z0 Z0", "X0 Y0", "Z5"] {
        let error = read("qubit[2] q; rx(t) q[0];", term).unwrap_err();
        assert!(error.to_string().contains(term), "{error}");
    }
}

#[test]
fn equal_terms() {
    check("qubit q; rx(t) q;", "Z0 + Z0", &[2.0]);
    check("qubit q; rx(t) q;", "Z0 - Z0", &[0.0]);
}

#[test]
fn a_zero_that_is_certain_differs_from_one_that_no_sample_resolved() {
    let settings = method(Method::Sample).with_samples(100);
    let certain = kernel(&read("qubit q; rx(t) q;", "Z0 - Z0").unwrap(), settings).unwrap();
    assert_eq!((certain.stderr.norm_max(), kinds(&certain.warnings)), (0.0, vec![]));

    // A product of 40 cosines, whose gradient is zero at nearly every Clifford point.
    let layer = "input array[float, 40] w; qubit[40] q; for int i in [0:39] { rx(w[i]) q[i]; }";
    let parity = String::from_iter((0..40).map(|q| format!("Z{q} ")));
    let settings = method(Method::ParameterShift).with_samples(100);
    let faint = kernel(&read(layer, &parity).unwrap(), settings).unwrap();
    assert!(faint.ntk[(0, 0)] == 0.0 && faint.stderr[(0, 0)] > 0.0);
    assert_eq!(kinds(&faint.warnings), ["no-hits"]);
}

#[test]
fn terms_that_interfere() {
    check(
        "input bit x; qubit[2] q; if (x) x q[1]; ry(t) q[0];",
        "Z0 + Z0 Z1",
        &[2.0, 0.0, 0.0, 0.0],
    );
}

#[test]
fn a_merge_that_depends_on_the_input() {
    let (statements, across) =
        ("input bit x; qubit q; h q; rz(0.3) q; if (x) x q; rz(t) q;", 0.6_f64.cos() / 2.0);
    let methods = [Method::Auto, Method::Exact, Method::Sample, Method::Statevector];
    check_by(&methods, Init::Uniform, statements, "X0", &[0.5, across, across, 0.5]);
}

#[test]
fn an_offset_that_matters() {
    let (statements, init) = ("qubit q; rx(t + 1) q;", Init::Normal(0.3));
    let expected = (1.0 - (-0.18_f64).exp() * 2_f64.cos()) / 2.0;
    check_by(
        &[Method::Auto, Method::Exact, Method::Sample, Method::Statevector],
        init,
        statements,
        "Z0",
        &[expected],
    );
    for chosen in [Method::Chain, Method::ParameterShift] {
        assert!(kernel(&read(statements, "Z0").unwrap(), method(chosen).with_init(init)).is_err());
    }
}

#[test]
fn word_boundaries() {
    for qubits in [63, 64, 65, 129, 1000] {
        let chain: String = (1..qubits).map(|q| format!("cx q[{}], q[{q}];", q - 1)).collect();
        let statements = format!("qubit[{qubits}] q; ry(t) q[0]; {chain}");
        check_by(&ALL[..4], Init::Uniform, &statements, &format!("Z{}", qubits - 1), &[0.5]);
    }
}

#[test]
fn precedence() {
    check("qubit q; ry(t) q; rz(-pi/4 + 3*pi/4) q;", "Y0", &[0.5]);
}

#[test]
fn register_offsets() {
    check("qubit[2] b; bit c; qubit a; rx(t) a;", "Z2", &[0.5]);
}

#[test]
fn a_gate_that_the_file_does_not_define() {
    let definition = "gate ryy(p) a, b { sxdg a; sxdg b; cx a, b; rz(p) b; cx a, b; sx a; sx b; }";
    for definition in ["", definition] {
        check(&format!("{definition} qubit[2] q; ryy(t) q[0], q[1];"), "Z0", &[0.5]);
    }
}

#[test]
fn clifford_only_as_a_whole() {
    check("qubit q; ry(t) q; u3(0, pi/4, pi/4) q;", "Y0", &[0.5]);
}

#[test]
fn nearly_clifford() {
    for gate in ["rz(1.57) q[0]", "crz(pi/2) q[0], q[1]", "ccx q[0], q[1], q[2]"] {
        let layer = |first: usize| {
            String::from_iter((0..3).map(|q| format!("ry(w[{}]) q[{q}];", first + q)))
        };
        let statements =
            format!("input array[float, 6] w; qubit[3] q; {}\n{gate};\n{}", layer(0), layer(3));
        let model = read(&statements, "Z0 + Z1 + Z2").unwrap();
        let error = kernel(&model, method(Method::ParameterShift)).unwrap_err();
        assert_eq!(error.line(), Some(3), "{error}");
        assert!(error.to_string().contains(&gate[..2]), "{error}");
        // The others take the gate as it is, and agree with one another.
        let [exact, sampled, simulated] = [Method::Exact, Method::Sample, Method::Statevector]
            .map(|chosen| kernel(&model, method(chosen).with_samples(400)).unwrap());
        assert_eq!(exact.class, qntk::Class::General);
        for found in [sampled, simulated] {
            assert_within(found.ntk.as_ref(), found.stderr.as_ref(), exact.ntk.as_ref(), gate);
        }
    }
}

#[test]
fn measurement() {
    let measured = "qubit[2] q; bit c; rx(t) q[0]; barrier q; c = measure q[0];";
    check(measured, "Z0", &[0.5]);
    check(&format!("{measured} if (c) x q[1];"), "Z1", &[0.5]);
    assert_eq!(read(&format!("{measured}\nif (c) x q[0];"), "Z0").unwrap_err().line(), Some(3));
}

#[test]
fn a_shared_parameter() {
    let statements = "qubit q; rx(t) q; rx(t) q;";
    let methods = [Method::Auto, Method::Exact, Method::Sample, Method::Statevector];
    check_by(&methods, Init::Uniform, statements, "Z0", &[2.0]);
    let error =
        kernel(&read(statements, "Z0").unwrap(), method(Method::ParameterShift)).unwrap_err();
    assert_eq!(error.line(), Some(2), "{error}");
}

#[test]
fn a_scaled_parameter() {
    check("qubit q; rx(2*t) q;", "Z0", &[2.0]);
    check("qubit q; rx(-t + pi/2) q;", "Z0", &[0.5]);
}

fn trained(chosen: Method, labels: [f64; 2], time: f64) -> qntk::PredictReport {
    let (inputs, labels) = (column(&[0.0, 1.0]), Labels::values(&labels));
    let split = Split::new(inputs, &labels, inputs).unwrap();
    let options = unchecked().with_time(time).with_ridge(0.0);
    qntk::predict(&flip(method(chosen)), split, &options).unwrap()
}

#[test]
fn a_singular_kernel() {
    for chosen in ALL {
        let fitted = trained(chosen, [1.0, -1.0], f64::INFINITY);
        assert_close(fitted.mean.as_ref(), column(&[1.0, -1.0]));
        assert_eq!((fitted.rank, kinds(&fitted.warnings)), (1, vec!["not-lazy"]));
        let unfitted = trained(chosen, [1.0, 1.0], f64::INFINITY);
        assert_close(unfitted.mean.as_ref(), column(&[0.0, 0.0]));
        assert_eq!(kinds(&unfitted.warnings), ["unfittable-labels"], "{chosen}");
    }
}

#[test]
fn long_training() {
    for chosen in ALL {
        for (time, expected) in
            [(0.0, 0.0), (1.0, 1.0 - (-1_f64).exp()), (1e300, 1.0), (f64::INFINITY, 1.0)]
        {
            let report = trained(chosen, [1.0, -1.0], time);
            let what = format!("{chosen} at time {time}");
            assert_within(
                report.mean.as_ref(),
                report.stderr.as_ref(),
                column(&[expected, -expected]),
                &what,
            );
            assert!(report.stderr.norm_max() < 0.06, "{what}");
            // JSON writes NaN and infinity as null, and only an infinite time may be that.
            let nulls = json(&report).to_string().matches("null").count();
            assert_eq!(nulls, usize::from(time.is_infinite()), "{what}");
        }
    }
}

#[test]
fn few_samples() {
    let inputs = bits(&Vec::from_iter(0..20), 5);
    for chosen in &ALL[2..] {
        let estimator = brickwork(5, 2, ansatz::Encoding::Basis, method(*chosen).with_samples(3));
        let report = qntk::kernel(&estimator, inputs.as_ref(), None).unwrap();
        assert!(report.ntk == report.ntk.transpose() && report.ntk.norm_max() > 0.0, "{chosen}");
        Spectrum::new(report.ntk.as_ref()).expect("positive semidefinite");
        assert_eq!(kinds(&report.warnings), ["few-samples"]);
    }
}

#[test]
fn seeds() {
    let inputs = bits(&[0, 5, 9], 4);
    for chosen in &ALL[2..] {
        let run = |threads, seed, samples| {
            let settings = method(*chosen).with_samples(samples).with_seed(seed);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let estimator = brickwork(4, 1, ansatz::Encoding::Basis, settings);
            pool.install(|| qntk::kernel(&estimator, inputs.as_ref(), None).unwrap())
        };
        let one = json(&run(1, 7, 1001));
        assert!(one == json(&run(2, 7, 1001)) && one == json(&run(5, 7, 1001)), "{chosen}");

        // Neighbours that shared samples would be correlated. Independent ones stay within 4/√200.
        let values: Vec<f64> = (0..200).map(|seed| run(1, seed, 101).ntk[(0, 0)]).collect();
        let mean = values.iter().sum::<f64>() / 200.0;
        let moment =
            |lag| (lag..200).map(|i| (values[i] - mean) * (values[i - lag] - mean)).sum::<f64>();
        assert!((moment(1) / moment(0)).abs() < 0.28, "{chosen}");
    }
}
