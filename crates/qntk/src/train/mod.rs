//! Real training. A [`Trainer`] makes an objective of `qnn-train` for each start, and follows a
//! descent on it.

mod options;
mod report;
mod run;
pub(crate) mod trainer;

pub use options::{Loss, TrainOptions};

pub use report::{Forecast, TrainReport};

use crate::labels::Targets;
use crate::regime::range;
use crate::wording::{count, value};
use crate::{
    Error, Estimator, LossCurve, Mat, Optimizer, PredictOptions, Result, Solver, Split, Warning,
    WarningKind, predict,
};
use run::{ADAM_RATE, Run, halve, round};
use trainer::{Ensemble, Schedule, Trained, Trainer};

/// A rate that is offered in place of an unstable one is first tried for up to this many steps.
const TRIAL_STEPS: usize = 200;

/// Really trains the network. Unless it has several observables or a readout, there is one for each
/// column of the labels, and one for each of three or more classes.
///
/// The starts are drawn by the estimator's seed, initialisation and centre, and its callback hears
/// of each step. Its settings also choose the simulator.
///
/// ```
/// use qntk::{Estimator, Labels, Optimizer, Split, TrainOptions};
///
/// let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;";
/// let estimator = Estimator::new(qntk::read_model(qasm, "Z0")?, Default::default());
/// let (rows, labels) = (qntk::rows(&[0.0, 1.0], 1)?, Labels::values(&[1.0, 1f64.cos()]));
/// let split = Split::new(rows, &labels, qntk::rows(&[2.0], 1)?)?;
/// let options = TrainOptions::default().with_optimizer(Optimizer::Lbfgs);
/// let report = qntk::train(&estimator, split, &options)?;
/// assert!((report.mean[(0, 0)] - 2f64.cos()).abs() < 1e-4);
/// # Ok::<(), qntk::Error>(())
/// ```
///
/// # Errors
/// If an option is out of range, the rows do not suit the circuit, or no simulator takes it. A
/// run that diverges is no error: its report has a warning of the kind `diverged`.
pub fn train(
    estimator: &Estimator,
    split: Split<'_>,
    options: &TrainOptions,
) -> Result<TrainReport> {
    options.check()?;
    let targets = Targets::new(split.labels, estimator.model())?;
    if options.loss == Loss::CrossEntropy && targets.classes.is_none() {
        let cause = "the cross-entropy needs classes, and these labels are numbers";
        return Err(Error::Training(format!(
            "{cause}; add the setting `classify`, or take the square loss"
        )));
    }
    let labels = targets.matrix.as_ref();
    let run = Run::new(estimator, split, &targets, options)?;
    let of_truncation = run.warnings();
    let Run { trainer, schedule, starts, finished } = run;

    let outputs = Ensemble::new(&finished.outputs);
    let score = targets.score(outputs.mean.as_ref(), split.test_labels)?;
    let mut warnings = Vec::from_iter(divergence(&trainer, schedule, &starts)?);
    warnings.extend(stuck(schedule, &starts));
    warnings.extend(of_truncation);
    warnings.extend(targets.unseen_classes(split.test_labels));
    warnings.extend(range::advice(&split.breadth(estimator.model())?, labels));
    let forecast = match options.compare && options.loss == Loss::Square {
        true => forecast(estimator, split, schedule, trainer.ridge, &mut warnings)?,
        false => None,
    };

    let (model, loss) = (estimator.model(), mean_loss(&starts));
    let by_cost = |&a: &usize, &b: &usize| starts[a].cost.total_cmp(&starts[b].cost);
    Ok(TrainReport {
        optimizer: schedule.optimizer,
        objective: options.loss,
        steps: loss.loss.len() - 1,
        learning_rate: (schedule.optimizer != Optimizer::Lbfgs).then_some(schedule.rate),
        ridge: trainer.ridge,
        seed: estimator.settings().seed,
        qubits: model.qubits(),
        parameters: trainer.shape().parameters(),
        networks: trainer.networks(),
        shape: trainer.shape(),
        parameter_names: model.circuit().parameter_names().to_vec(),
        train_rows: labels.nrows(),
        theta: Mat::from_fn(starts.len(), starts[0].theta.len(), |start, at| {
            starts[start].theta[at]
        }),
        best_start: (0..starts.len()).min_by(by_cost).unwrap_or(0),
        predicted: targets.decide(outputs.mean.as_ref()),
        mean: targets.reported(outputs.mean.as_ref()),
        variance: outputs.variance,
        output_names: (0..labels.ncols()).map(|output| output.to_string()).collect(),
        classes: targets.classes.clone(),
        accuracy: score.accuracy,
        rmse: score.rmse,
        training_loss: loss.loss[loss.loss.len() - 1],
        loss,
        simulator: trainer.learner().simulator(),
        simulation_error: finished.accuracy.error,
        words: finished.accuracy.words,
        forecast,
        warnings,
    })
}

/// A warning if some start diverged, with a rate at which none does.
fn divergence(
    trainer: &Trainer<'_>,
    schedule: Schedule,
    starts: &[Trained],
) -> Result<Option<Warning>> {
    let diverged = starts.iter().filter(|start| start.has_diverged).count();
    if diverged == 0 {
        return Ok(None);
    }
    let likely = if schedule.optimizer == Optimizer::Gd { trainer.safe_rate()? } else { ADAM_RATE };
    let trial = Schedule {
        steps: schedule.steps.min(TRIAL_STEPS),
        rate: round(likely.min(schedule.rate / 2.0)),
        ..schedule
    };
    let (trial, tried) = trainer.run_until_stable(trial, halve)?;
    let advice = match tried.iter().any(|start| start.has_diverged) {
        true => {
            format!("so did every rate down to {}; try the setting `optimizer = lbfgs`", trial.rate)
        }
        false => format!(
            "the setting `learning_rate = {}` was stable in a trial of {}",
            trial.rate,
            count(trial.steps, "step")
        ),
    };
    let message = format!(
        "training diverged at the rate {} in {diverged} of {}: the loss rose or jumped about; {advice}",
        value(schedule.rate),
        count(starts.len(), "start")
    );
    Ok(Some(Warning::new(WarningKind::Diverged, message)))
}

/// A warning if no step changed a loss that is not zero.
fn stuck(schedule: Schedule, starts: &[Trained]) -> Option<Warning> {
    /// A smaller change, relative to the loss, is rounding.
    const UNCHANGED: f64 = 1e-12;

    let is_stuck = |Trained { losses, has_diverged, .. }: &Trained| {
        !has_diverged
            && losses.iter().all(|loss| (loss - losses[0]).abs() < UNCHANGED * losses[0].abs())
    };
    let message = "training did not change the loss, as its gradient vanishes at the start; start \
                   elsewhere with the setting `init`, or let inspect look for dead parameters";
    (schedule.steps > 0 && starts.iter().all(is_stuck))
        .then(|| Warning::new(WarningKind::NoGradient, message.into()))
}

/// What the kernel predicts. If it cannot be had, the trained networks are still worth reporting.
fn forecast(
    estimator: &Estimator,
    split: Split<'_>,
    schedule: Schedule,
    ridge: f64,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Forecast>> {
    // Any other solver would only estimate the loss.
    let mut options = PredictOptions::default().with_ridge(ridge).with_solver(Solver::Eigen);
    if schedule.optimizer == Optimizer::Gd {
        options = options.with_time(schedule.steps as f64).with_learning_rate(schedule.rate);
    }
    match predict(estimator, split, &options) {
        Ok(prediction) => Ok(Some(Forecast::new(prediction))),
        Err(error) if error.is_cancelled() => Err(error),
        Err(error) => {
            let message = format!("there is no prediction to compare with: {error}");
            warnings.push(Warning::new(WarningKind::ForecastSkipped, message));
            Ok(None)
        }
    }
}

fn mean_loss(starts: &[Trained]) -> LossCurve {
    let steps = 0..starts[0].losses.len();
    let mean =
        |step: usize| starts.iter().map(|start| start.losses[step] / starts.len() as f64).sum();
    LossCurve {
        time: steps.clone().map(|step| step as f64).collect(),
        loss: steps.map(mean).collect(),
    }
}
