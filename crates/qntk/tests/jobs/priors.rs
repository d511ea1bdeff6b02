//! Kernels from elsewhere, the kernel of one network, and jobs that share a context.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use qntk::pauli::PauliSum;
use qntk::qnn_circuit::Network;
use qntk::qntk_kernel::Linear;
use qntk::report::Report;
use qntk::{
    AuditOptions, Context, Estimator, GivenPrior, Init, Kernel, Labels, Mat, Method, Model,
    PredictOptions, Regime, Settings, Split, TrainOptions, WarningKind, ansatz,
};

fn estimator(qubits: usize, settings: Settings) -> Estimator {
    let circuit = ansatz::brickwork(qubits, 3, ansatz::Encoding::Angle).unwrap();
    Estimator::new(Model::new(circuit, PauliSum::sum_z(qubits)).unwrap(), settings)
}

/// Nine training rows and three test rows.
fn inputs(columns: usize) -> Mat<f64> {
    Mat::from_fn(12, columns, |row, column| ((1 + row * (column + 2)) as f64).sin())
}

fn classes() -> Labels {
    Labels::classes((0..9).map(|row| ["even", "odd"][row % 2]))
}

#[test]
fn a_given_prior_gets_the_report_of_its_circuit_but_for_the_verdict() {
    let (inputs, labels) = (inputs(4), classes());
    let (train, test) = inputs.split_at_row(9);
    let split = Split::new(train, &labels, test).unwrap();
    let estimator = estimator(4, Settings::default().with_method(Method::Sample));
    let options = PredictOptions::default().with_baselines(true).with_ridge(0.1);
    let prior = estimator.prior(train, test).unwrap();
    let given = qntk::predict(&GivenPrior::new("quantum", &*prior), split, &options).unwrap();
    assert!(given.regime == Regime::Unknown && given.stderr.norm_max() > 0.0);
    assert!(
        given.summary().to_string().starts_with("method         the kernel `quantum`, as given")
    );

    let own = serde_json::json!(qntk::predict(&estimator, split, &options).unwrap());
    let given = serde_json::json!(given);
    let differs = |key: &&String| given[key] != own[key];
    let mut different = Vec::from_iter(given.as_object().unwrap().keys().filter(differs));
    different.retain(|key| *key != "warnings");
    assert_eq!(different, ["kernel", "regime"]);
    assert_eq!(given["baselines"].as_array().unwrap().len(), 3);

    let short = Linear::new(1.0).unwrap().prior(train, test.subrows(0, 2)).unwrap();
    let refusal = |prior, options| {
        qntk::predict(&GivenPrior::new("k", prior), split, options).unwrap_err().to_string()
    };
    assert_eq!(refusal(&*short, &options), "test rows of the prior: expected 3, found 2");
    let checked = options.clone().with_check(2);
    assert!(refusal(&*prior, &checked).contains("`check` trains a circuit"));
}

#[test]
fn the_empirical_kernel_at_one_point_is_a_prior() {
    let (inputs, estimator) = (inputs(4), estimator(4, Settings::default()));
    let theta = Init::Uniform.draw(estimator.model().parameters(), 5, 0).unwrap();
    let bound = estimator.model().bind(&inputs).unwrap();
    let network = Network::new(bound).unwrap();
    let (train, test) = inputs.split_at_row(9);
    let prior = estimator.at(theta.clone()).prior(train, test).unwrap();
    let expected = network.empirical_ntk(&theta).unwrap();
    assert_abs_diff_eq!(prior.cross().unwrap()[(2, 5)], expected[11][5], epsilon = 1e-12);
    assert_abs_diff_eq!(prior.mean()[10], network.value(&theta, 10).unwrap(), epsilon = 1e-12);

    // Labels that the network already gives leave it as it is.
    let labels = Labels::values(&prior.mean()[..9]);
    let (given, split) = (GivenPrior::new("empirical", &*prior), Split::new(train, &labels, test));
    let report = qntk::predict(&given, split.unwrap(), &PredictOptions::default()).unwrap();
    assert_abs_diff_eq!(report.mean[(1, 0)], prior.mean()[10], epsilon = 1e-12);
}

#[test]
fn jobs_that_share_a_budget_stop_refining_where_it_ends() {
    const LIMIT: f64 = 3e7;
    let (inputs, shared) = (inputs(6), Context::default().with_work_limit(LIMIT));
    let settings = Settings::default().with_method(Method::Statevector).with_precision(1e-4);
    let estimator = estimator(6, settings).with_context(shared.clone());
    let [first, second] =
        [(); 2].map(|()| qntk::kernel(&estimator, inputs.as_ref(), None).unwrap());
    assert!(first.samples > 1000 && second.samples < first.samples / 4, "{first:?}, {second:?}");
    assert!((0.8 * LIMIT..1.3 * LIMIT).contains(&shared.work_spent()), "{}", shared.work_spent());
    assert_eq!(second.warnings[0].kind(), WarningKind::PrecisionNotReached);
}

#[test]
fn every_kind_of_job_counts_its_work_alike_on_any_threads_and_can_be_cancelled() {
    let (inputs, labels) = (inputs(4), classes());
    let (train, test) = inputs.split_at_row(9);
    let split = Split::new(train, &labels, test).unwrap();
    let attack = AuditOptions::default().with_hide([0]).with_ridge(0.1);
    let run = |job: usize, context: &Context| {
        let by = |method| {
            estimator(4, Settings::default().with_method(method)).with_context(context.clone())
        };
        match job {
            0 => qntk::predict(&by(Method::Sample), split, &PredictOptions::default()).map(drop),
            1 => qntk::kernel(&by(Method::Exact), train, None).map(drop),
            2 => qntk::kernel(&by(Method::Chain), train, None).map(drop),
            3 => qntk::train(&by(Method::Auto), split, &TrainOptions::default().with_steps(5))
                .map(drop),
            // Here the estimator's errors pass through the trait `Kernel`.
            _ => qntk::audit(&by(Method::Sample), train, &labels, &attack).map(drop),
        }
    };
    for job in 0..5 {
        let [on_one, on_three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let context = Context::default();
            pool.install(|| run(job, &context)).unwrap();
            context.work_spent()
        });
        assert!(on_one > 0.0 && on_one == on_three, "job {job}: {on_one}, {on_three}");
        let stopped = Context::default().with_progress(|_| ControlFlow::Break(()));
        assert!(run(job, &stopped).unwrap_err().is_cancelled(), "job {job}");
    }
}
