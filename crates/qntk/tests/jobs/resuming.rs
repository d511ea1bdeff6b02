//! Training that is saved, stopped and taken up again.

use std::ops::ControlFlow;
use std::sync::Mutex;

use qntk::ansatz::Encoding;
use qntk::qntk_kernel::context::Stage;
use qntk::{
    Estimator, Init, Keeper, Labels, Loss, Optimizer, Settings, Split, TrainOptions, TrainReport,
};
use test_support::wide;

use crate::models::{brickwork, json, kinds, repository, uniform};

/// Keeps the last checkpoint, and asks for one at every step if it `is_eager`.
#[derive(Default)]
struct InMemory {
    saved: Option<Vec<u8>>,
    kept: Mutex<Vec<u8>>,
    is_eager: bool,
}

impl Keeper for InMemory {
    fn saved(&self) -> Option<&[u8]> {
        self.saved.as_deref()
    }

    fn is_due(&self) -> bool {
        self.is_eager
    }

    fn keep(&self, checkpoint: &[u8]) -> ControlFlow<()> {
        *self.kept.lock().unwrap() = checkpoint.to_vec();
        ControlFlow::Continue(())
    }
}

/// Three classes on nine rows.
fn train(
    estimator: &Estimator,
    options: &TrainOptions,
    keeper: &InMemory,
) -> qntk::Result<TrainReport> {
    let (rows, labels) = (
        uniform(9, estimator.model().features(), 1.5, 0),
        Labels::classes((0..9).map(|row| row % 3)),
    );
    qntk::train_resumably(
        estimator,
        Split::new(rows.as_ref(), &labels, rows.as_ref())?,
        options,
        keeper,
    )
}

/// The report and the checkpoint of a run that is cancelled once all networks have taken so many `steps` in all.
fn stopped(
    estimator: &Estimator,
    options: &TrainOptions,
    saved: Option<Vec<u8>>,
    steps: u64,
) -> (TrainReport, Vec<u8>) {
    let estimator = estimator.clone().with_progress(move |progress| {
        match progress.stage == Stage::Training && progress.done >= steps {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    });
    let keeper = InMemory { saved, ..InMemory::default() };
    (train(&estimator, options, &keeper).unwrap(), keeper.kept.into_inner().unwrap())
}

#[track_caller]
fn assert_resumes(estimator: &Estimator, options: &TrainOptions) -> TrainReport {
    let whole = train(estimator, options, &InMemory::default()).unwrap();
    let mut saved = None;
    for steps in [1, 7, 13] {
        let (so_far, checkpoint) = stopped(estimator, options, saved, steps);
        assert_eq!(kinds(&so_far.warnings)[0], "interrupted");
        assert!(
            so_far.steps > 0 && so_far.theta.is_all_finite() && so_far.training_loss.is_finite()
        );
        assert_eq!(so_far.simulation_error.is_some(), whole.words.is_none());
        saved = Some(checkpoint);
    }
    for is_eager in [false, true] {
        let resumed = train(
            estimator,
            options,
            &InMemory { saved: saved.clone(), is_eager, ..InMemory::default() },
        );
        assert_eq!(json(&resumed.unwrap()), json(&whole));
    }
    whole
}

fn adam() -> TrainOptions {
    TrainOptions::default().with_optimizer(Optimizer::Adam).with_steps(20)
}

fn narrow() -> Estimator {
    brickwork(4, 2, Encoding::Angle, Settings::default())
}

#[test]
fn a_resumed_run_has_the_bits_of_an_unbroken_one() {
    let validation = (uniform(3, 4, 1.5, 1), Labels::classes([0, 1, 2]));
    for options in [
        adam().with_batch(4).with_starts(3).with_ridge(0.1),
        adam()
            .with_loss(Loss::CrossEntropy)
            .with_validation(validation.0.as_ref(), validation.1.clone()),
        adam().with_optimizer(Optimizer::Lbfgs).with_starts(2),
        adam().with_optimizer(Optimizer::Gd).with_ridge(qntk::Ridge::Auto),
    ] {
        assert_resumes(&narrow(), &options);
    }
}

#[test]
fn a_stopped_run_tells_of_the_networks_that_lag() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let message = |starts, steps| {
        let options = adam().with_starts(starts).with_steps(10_000);
        one_thread.install(|| stopped(&narrow(), &options, None, steps)).0.warnings[0].to_string()
    };
    let (early, later) = (message(5, 1), message(1, 1000));
    assert!(early.contains("after 0 to ") && early.contains("in 1 of 5 starts"), "{early}");
    assert!(later.contains("after 256 to "), "{later}");
}

#[test]
fn a_run_resumes_whose_rate_is_halved_on_the_way() {
    let qasm = "input float x; input float t; qubit q; ry(x) q; ry(100 * t) q;";
    let estimator = Estimator::new(qntk::read_model(qasm, "Z0").unwrap(), Settings::default());
    let whole = assert_resumes(&estimator, &adam());
    assert!(
        whole.learning_rate < Some(0.05) && whole.warnings.is_empty(),
        "{:?}",
        whole.learning_rate
    );
}

#[test]
fn a_run_resumes_on_truncated_tapes() {
    let settings = Settings::default().with_init(Init::Normal(0.3)).with_words(256);
    let estimator = Estimator::new(wide::grid([3, 4], 6), settings);
    let options = adam().with_learning_rate(0.01).with_batch(4);
    let validated = options
        .clone()
        .with_validation(uniform(3, 12, 1.5, 1).as_ref(), Labels::classes([0, 1, 2]));
    for options in [options, validated] {
        assert!(assert_resumes(&estimator, &options).words.is_some());
    }
}

#[test]
fn a_checkpoint_goes_on_to_more_steps_and_serves_no_other_job() {
    let options = adam().with_learning_rate(0.05).with_batch(4);
    let keeper = InMemory::default();
    train(&narrow(), &options, &keeper).unwrap();
    let bytes = keeper.kept.into_inner().unwrap();
    let from = |bytes: &[u8]| InMemory { saved: Some(bytes.to_vec()), ..InMemory::default() };
    let longer = options.clone().with_steps(30);
    let [resumed, whole] =
        [from(&bytes), InMemory::default()].map(|it| train(&narrow(), &longer, &it).unwrap());
    assert_eq!(json(&resumed), json(&whole));

    for (estimator, options, bytes, cause) in [
        (narrow(), options.clone().with_steps(10), &bytes[..], "20 steps already"),
        (narrow(), options.clone().with_batch(3), &bytes, "`batch` was 4, and is now 3"),
        (
            brickwork(4, 1, Encoding::Angle, Settings::default()),
            options.clone(),
            &bytes,
            "its model",
        ),
        (narrow(), options.clone(), &bytes[..bytes.len() - 1], "damaged"),
        (narrow(), options.clone(), b"QNTKCKPT", "no checkpoint of training"),
    ] {
        let error = train(&estimator, &options, &from(bytes)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// They hold the state of argmin's solver, whose form a new version of that might change.
#[test]
fn checkpoints_of_format_1_go_on() {
    let options = [adam().with_optimizer(Optimizer::Lbfgs).with_steps(8), adam().with_batch(4)];
    for (name, options) in ["lbfgs", "adam"].into_iter().zip(options) {
        let path =
            repository().join(format!("crates/qntk/tests/jobs/stored/training-1-{name}.run"));

        let keeper = InMemory { saved: Some(std::fs::read(path).unwrap()), ..InMemory::default() };
        let [resumed, whole] =
            [keeper, InMemory::default()].map(|it| train(&narrow(), &options, &it).unwrap());
        assert!((resumed.theta - whole.theta).norm_max() < 1e-6);
    }
}
