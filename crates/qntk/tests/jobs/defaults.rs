//! What a prediction gives when no option is set: its ridge, a bias beside a small kernel, and the
//! verdict near a stationary point.

use qntk::ansatz::{self, Encoding};
use qntk::pauli::{Observable, PauliSum, PauliWord};
use qntk::{
    AuditOptions, Estimator, Init, Labels, Mat, Model, Optimizer, PredictOptions, Predictor,
    Regime, Settings, Solver, Split, TrainOptions, predict, predict_mean,
};

use crate::models::{bits, brickwork, column, kinds, read, unchecked, uniform};

/// 0.4 cos 2x₀, with Gaussian noise of 0.05.
fn noisy_cosine(inputs: &Mat<f64>, seed: u64) -> Labels {
    let noise = Init::Normal(0.05).draw(inputs.nrows(), seed, 0).unwrap();
    Labels::Values(Mat::from_fn(inputs.nrows(), 1, |i, _| {
        0.4 * (2.0 * inputs[(i, 0)]).cos() + noise[i]
    }))
}

#[test]
fn noisy_labels_get_a_ridge_at_infinite_time_and_none_at_a_finite_one() {
    let (train, test) = (uniform(55, 4, 1.5, 1), uniform(60, 4, 1.5, 2));
    let (labels, truth) = (noisy_cosine(&train, 3), noisy_cosine(&test, 4));
    let split = Split::new(train.as_ref(), &labels, test.as_ref())
        .unwrap()
        .with_test_labels(&truth)
        .unwrap();
    let (estimator, options) = (brickwork(4, 2, Encoding::Angle, Settings::default()), unchecked());
    let chosen = predict(&estimator, split, &options).unwrap();
    assert!(chosen.ridge > 0.0 && chosen.rmse.unwrap() < 0.1, "{:?}", chosen.rmse);
    assert_eq!(predict_mean(&estimator, None, split, &options).unwrap().mean, chosen.mean);
    let interpolated = predict(&estimator, split, &options.clone().with_ridge(0.0)).unwrap();
    assert!(interpolated.rmse.unwrap() > 3.0 * chosen.rmse.unwrap());
    assert_eq!(predict(&estimator, split, &options.with_time(5.0)).unwrap().ridge, 0.0);
}

#[test]
fn copies_of_rows_do_not_pass_for_clean_labels() {
    let estimator = brickwork(4, 2, Encoding::Angle, Settings::default());
    let (train, test) = (uniform(55, 4, 1.5, 1), uniform(20, 4, 1.5, 2));
    let Labels::Values(values) = noisy_cosine(&train, 3) else { unreachable!() };
    let repeated = |times: usize| {
        let repeat =
            |all: &Mat<f64>| Mat::from_fn(55 * times, all.ncols(), |i, j| all[(i % 55, j)]);
        (repeat(&train), Labels::Values(repeat(&values)))
    };
    let options = unchecked();
    let [once, twice] = [1, 2].map(repeated).map(|(train, labels)| {
        let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
        predict(&estimator, split, &options.clone().with_baselines(true)).unwrap()
    });
    assert!(once.ridge > 0.0 && (&twice.mean - &once.mean).norm_max() < 1e-8);
    for (once, twice) in once.baselines.unwrap().iter().zip(twice.baselines.unwrap()) {
        assert!((twice.ridge / once.ridge - 2.0).abs() < 1e-9, "{}", once.kernel);
    }
    // These are more than a part.
    let (train, labels) = repeated(20);
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let alone = predict_mean(&estimator, None, split, &options).unwrap();
    assert!((&alone.mean - &once.mean).norm_max() < 1e-6);
}

#[test]
fn real_training_to_convergence_does_not_lose_a_small_circuit_beside_its_bias() {
    let (train, test) = (uniform(6, 4, 3.0, 1), uniform(5, 4, 3.0, 2));
    let Labels::Values(values) = noisy_cosine(&train, 3) else { unreachable!() };
    let plain = brickwork(4, 2, Encoding::Angle, Settings::default());
    let trained = |size: f64, offset: f64| {
        let observable = PauliSum::new([(size, PauliWord::z(1))]).unwrap();
        let model = Model::new(plain.model().circuit().clone(), observable).unwrap();
        let labels = Labels::Values(Mat::from_fn(6, 1, |i, _| offset + size * values[(i, 0)]));
        let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
        let estimator = Estimator::new(model.with_bias(true), Settings::default());
        let options = TrainOptions::default().with_optimizer(Optimizer::Lbfgs).with_steps(300);
        qntk::train(&estimator, split, &options).unwrap().training_loss / (size * size)
    };
    for (size, offset) in [(1.0, 0.0), (1e-4, 0.0), (1e-7, 0.5), (1e-15, 0.0)] {
        let loss = trained(size, offset);
        assert!(loss < 1e-6, "{size}: {loss}");
    }
}

#[test]
fn bits_and_rows_that_were_measured_anew_are_no_copies() {
    let kept = |inputs: &[f64], labels: &[f64]| {
        qntk::gp_mean::rows_without_copies(column(inputs), column(labels))
    };
    assert_eq!(kept(&[0.0, 1.0, 1.0, 0.0], &[3.0, 4.0, 4.0, 3.0]), [0, 1, 2, 3]);
    let inputs = [0.1, 0.2, 0.3, 0.1, 0.2, 0.2];
    assert_eq!(kept(&inputs, &[1.0, 2.0, 3.0, 1.0, 2.0, 2.5]), [0, 1, 2, 4, 5]);
}

#[test]
fn solvers_that_need_a_ridge_get_one_where_none_would_be_best() {
    let estimator = Estimator::new(
        read("input float x0; qubit q; ry(x0) q; ry(t) q;", "Z0").unwrap(),
        Settings::default(),
    );
    let (inputs, new) = ([0.1_f64, 0.7, 1.3, 2.0, 2.6], [1.0]);
    let labels = Labels::values(&inputs.map(|x| 3.0 * x.cos()));
    let split = Split::new(column(&inputs), &labels, column(&new)).unwrap();
    for solver in [Solver::Auto, Solver::Cholesky, Solver::Cg] {
        let options = unchecked().with_solver(solver);
        let report = predict_mean(&estimator, None, split, &options).unwrap();
        assert_eq!(report.ridge == 0.0, solver == Solver::Auto);
        assert!((report.mean[(0, 0)] - 3.0 * 1f64.cos()).abs() < 1e-4);
        assert!(kinds(&report.warnings).contains(&"labels-out-of-range"));
    }
}

#[test]
fn the_mean_alone_chooses_its_ridge_on_a_part_of_the_rows() {
    // Every second label is far larger, so a part that took every second row would be misled.
    let (train, test) = (uniform(2048, 4, 1.5, 1), uniform(60, 4, 1.5, 2));
    let Labels::Values(clean) = noisy_cosine(&train, 3) else { unreachable!() };
    let noise = Init::Normal(0.5).draw(2048, 5, 0).unwrap();
    let labels = Labels::Values(Mat::from_fn(2048, 1, |i, _| {
        2.0 + clean[(i, 0)] + (i % 2) as f64 * noise[i]
    }));
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let model =
        brickwork(4, 2, Encoding::Angle, Settings::default()).model().clone().with_bias(true);
    let (estimator, options) = (Estimator::new(model, Settings::default()), unchecked());
    let whole = predict(&estimator, split, &options).unwrap();
    for solver in [Solver::Auto, Solver::Cholesky, Solver::Cg] {
        let part =
            predict_mean(&estimator, None, split, &options.clone().with_solver(solver)).unwrap();
        let ratio = part.leave_one_out_error.unwrap() / whole.leave_one_out_error.unwrap();
        assert!(ratio != 1.0 && (0.8..1.25).contains(&ratio), "{ratio}");
        assert!((&part.mean - &whole.mean).norm_max() < 0.08);
    }
}

#[test]
fn a_bias_does_not_hide_the_kernel_of_a_projector_on_many_qubits() {
    let circuit = ansatz::real_amplitudes(24, 3, Encoding::Angle).unwrap();
    let model = Model::new(circuit, Observable::all_zero(24)).unwrap().with_bias(true);
    let estimator = Estimator::new(model, Settings::default());
    let class = |row: usize| usize::from(row.is_multiple_of(3));
    let inputs = uniform(15, 24, 0.2, 1) + Mat::from_fn(15, 24, |i, _| 0.9 * class(i) as f64);
    let (train, test) = inputs.split_at_row(9);
    let (labels, truth) = (Labels::classes((0..9).map(class)), Labels::classes((9..15).map(class)));
    let split = Split::new(train, &labels, test).unwrap().with_test_labels(&truth).unwrap();
    let report = predict(&estimator, split, &unchecked()).unwrap();
    assert_eq!((report.accuracy, report.rank, report.regime), (Some(1.0), 9, Regime::Outside));
}

#[test]
fn a_kernel_of_ten_to_the_minus_thirty_serves_every_job_beside_a_bias() {
    let (train, test) = (uniform(14, 4, 1.5, 1), uniform(5, 4, 1.5, 2));
    let classes = Labels::classes((0..14).map(|row| train[(row, 0)] > 0.6));
    // One output, and two that are coupled.
    for sums in [&["Z0"][..], &["Z0", "Z0 + Z1"]] {
        let results = [1e-4, 1e-15].map(|size: f64| {
            let scaled = |text: &&str| {
                let sum = qntk::qnn_qasm::read_observable(text, 4).unwrap();
                PauliSum::new(sum.words().terms().iter().map(|(c, word)| (size * c, word.clone())))
                    .unwrap()
                    .into()
            };
            let circuit = ansatz::brickwork(4, 2, Encoding::Angle).unwrap();
            let model =
                Model::measuring_each(circuit, Vec::from_iter(sums.iter().map(scaled))).unwrap();
            let estimator = Estimator::new(model.with_bias(true), Settings::default());
            let split = Split::new(train.as_ref(), &classes, test.as_ref()).unwrap();
            let (predictor, report) = Predictor::fit(&estimator, split, &unchecked()).unwrap();
            assert_eq!(report.regime, Regime::Outside);
            let stored = Predictor::from_bytes(&predictor.to_bytes().unwrap()).unwrap();
            let applied = stored.predict_mean(test.as_ref(), None).unwrap();
            assert!(applied.solver.is_none() && (applied.mean - &report.mean).norm_max() < 1e-6);
            let options = AuditOptions::default().with_hide([0]).with_ridge(0.01 * size * size);
            let audit =
                qntk::audit_circuit(&estimator, train.as_ref(), &classes, &options).unwrap();
            let spectrum = qntk::inspect(&estimator, train.as_ref()).unwrap().eigenvalues;
            assert_eq!(qntk::kernel(&estimator, train.as_ref(), None).unwrap().warnings, []);
            let mut figures = vec![report.ridge / size / size, spectrum[sums.len()] / size / size];
            figures
                .extend(report.mean.col(1).iter().chain(&audit.alignment).chain(&audit.stability));
            (report.rank, figures)
        });
        let [(rank, expected), (found_rank, found)] = results;
        assert!(rank == found_rank && rank > 2 * sums.len());
        for (found, expected) in found.iter().zip(&expected) {
            assert!((found - expected).abs() < 1e-4, "{found} against {expected}");
        }
    }
}

/// The regime that the signals give, and the gap of eight real networks.
fn expected_and_real(
    estimator: &Estimator,
    split: Split<'_>,
    options: &PredictOptions,
) -> (Regime, f64) {
    let report = predict(estimator, split, options).unwrap();
    let names_it = |warning: &qntk::Warning| warning.to_string().contains("stationary point");
    assert_eq!(
        report.warnings.iter().any(names_it),
        report.regime != Regime::Lazy,
        "{:?}",
        kinds(&report.warnings)
    );
    let check = predict(estimator, split, &options.clone().with_check(8)).unwrap().check.unwrap();
    (report.regime, check.gap.unwrap())
}

#[test]
fn small_angles_on_the_parity_of_four_bits_are_not_lazy() {
    let qasm = "OPENQASM 3; input bit[4] x; input array[float, 24] w; qubit[4] q;
        for int i in [0:3] { if (x[i]) U(pi, 0, pi) q[i]; }
        for int layer in [0:1] {
            for int i in [0:3] {
                rz(w[12*layer + 3*i]) q[i]; ry(w[12*layer + 3*i + 1]) q[i]; rz(w[12*layer + 3*i + 2]) q[i];
            }
            for int i in [0:3] { cx q[i], q[(i + 1) % 4]; }
        }";
    let model = qntk::read_model(qasm, "Z0").unwrap().with_bias(true);
    let estimator = Estimator::new(model, Settings::default().with_init(Init::Normal(0.01)));
    let numbers = [8, 4, 2, 10, 6, 14, 1, 9, 13, 15];
    let labels = Labels::values(
        &numbers.map(|number: usize| 2.0 * f64::from(number.count_ones() % 2) - 1.0),
    );
    let (train, test) = (bits(&numbers, 4), bits(&[0, 12, 5, 3, 11, 7], 4));
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let (regime, gap) = expected_and_real(&estimator, split, &unchecked().with_time(10.0));
    assert!(regime == Regime::Outside && gap > 0.5, "{regime} with the gap {gap}");
}

#[test]
fn a_start_on_a_hilltop_is_lazy_only_until_it_rolls_off() {
    // f = cos x cos t, and the labels ask for cos t = −0.5.
    let model = read("input float x; qubit q; ry(x) q; rx(t) q;", "Z0").unwrap();
    let (train, test) = (uniform(6, 1, 0.8, 1), uniform(4, 1, 0.8, 2));
    let labels = Labels::Values(Mat::from_fn(6, 1, |i, _| -0.5 * train[(i, 0)].cos()));
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    for init in [Init::Normal(1e-6), Init::Range { low: 0.0, high: 1e-4 }] {
        let estimator = Estimator::new(model.clone(), Settings::default().with_init(init));
        let at = |time| expected_and_real(&estimator, split, &unchecked().with_time(time));
        let ((early, small), (late, large)) = (at(0.01), at(4.0));
        assert_eq!((early, late), (Regime::Lazy, Regime::Outside));
        assert!(small < 0.01 && large > 1.0, "{small} and {large}");
    }
}

#[test]
fn a_kernel_that_rare_draws_carry_gives_unknown_errors_and_no_lazy_verdict() {
    let statements = "input float x; qubit q; ry(pi * tanh(t * x)) q;";
    let settings = Settings::default().with_method(qntk::Method::Statevector).with_samples(64);
    let estimator = Estimator::new(read(statements, "Z0").unwrap(), settings);
    let (rows, labels) = (qntk::rows(&[30.0, 40.0], 1).unwrap(), Labels::values(&[-1.0, -0.9]));
    let (split, options) = (Split::new(rows, &labels, rows).unwrap(), unchecked().with_time(1.0));
    let report = predict(&estimator, split, &options).unwrap();
    assert_eq!(kinds(&report.warnings), ["unknown-error", "not-lazy"]);
    assert_eq!(report.stderr.col_as_slice(0), [f64::INFINITY; 2]);
    assert_eq!(
        kinds(&predict_mean(&estimator, None, split, &options).unwrap().warnings),
        ["unknown-error"]
    );
    let options = AuditOptions::default().with_hide([0]).with_ridge(0.1);
    let audit = qntk::audit_circuit(&estimator, rows, &labels, &options).unwrap();
    assert_eq!(
        (kinds(&audit.warnings), &audit.alignment_stderr[..]),
        (vec!["unknown-error", "not-lazy"], &[f64::INFINITY; 2][..])
    );
}
