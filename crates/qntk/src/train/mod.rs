//! Real training. A [task] says what is to be made small. A [trainer] follows a [course] on it for each
//! start, within a [run] that can be [saved](checkpoint), and [finishes](finish) with the outputs.

pub(crate) mod batches;
mod checkpoint;
mod counter;
pub(crate) mod course;
mod doubts;
pub(crate) mod ensemble;
pub(crate) mod finish;
mod options;
mod report;
pub(crate) mod run;
pub(crate) mod task;
pub(crate) mod trainer;

pub use checkpoint::Keeper;
pub use options::{Loss, TrainOptions};
pub(crate) use report::circuit;
pub use report::{Forecast, TrainReport, Validated};

use crate::labels::Targets;
use crate::regime::range;
use crate::{
    Estimator, Optimizer, PredictOptions, PredictReport, Result, Ridge, Solver, Split, Warning,
    WarningKind, predict, weights,
};
use ensemble::Ensemble;
use run::{Request, Run, mean_curve};
use task::Task;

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
    train_with(estimator, split, options, None)
}

/// The same with a [`Keeper`], so that the run can be saved, stopped and taken up again.
///
/// # Errors
/// As [`train`], and [`Error::Checkpoint`](crate::Error::Checkpoint) if the keeper's is of another job.
pub fn train_resumably(
    estimator: &Estimator,
    split: Split<'_>,
    options: &TrainOptions,
    keeper: &dyn Keeper,
) -> Result<TrainReport> {
    train_with(estimator, split, options, Some(keeper))
}

fn train_with(
    estimator: &Estimator,
    split: Split<'_>,
    options: &TrainOptions,
    keeper: Option<&dyn Keeper>,
) -> Result<TrainReport> {
    options.check()?;
    let model = estimator.model();
    let targets = Targets::new(split.labels, model)?;
    let task = &Task::fitting(model, split, &targets, options)?;
    let predicted = |prediction: PredictOptions| {
        let at = options.weights.as_ref().map(|weights| weights.one_network(model)).transpose()?;
        let estimator = at.map_or_else(|| estimator.clone(), |at| estimator.clone().at(at));
        predict(&estimator, split, &prediction.with_check(0))
    };
    let mut run = Request { estimator, task, options, keeper }.run(|| match options.ridge {
        Ridge::Fixed(ridge) => Ok(ridge),
        ridge => Ok(predicted(PredictOptions::default().with_ridge(ridge))?.ridge),
    })?;

    let compares = options.compare && options.loss == Loss::Square;
    let forecast =
        run.unless_interrupted(|run| compares.then(|| forecast(run, predicted)).transpose())?;
    let mut warnings = run.warnings()?;
    warnings.extend(targets.unseen_classes(split.test_labels));
    warnings.extend(range::advice(&split.breadth(model)?, targets.matrix.as_ref()));
    let forecast =
        forecast.flatten().and_then(|it| it.map_err(|warning| warnings.push(warning)).ok());

    let Run { trainer, starts, finished, .. } = &run;
    let outputs = Ensemble::new(&finished.outputs);
    let score = targets.score(outputs.mean.as_ref(), split.test_labels)?;
    let scores = targets.scores(&finished.outputs, split.test_labels)?;
    Ok(TrainReport {
        optimizer: options.optimizer,
        objective: options.loss,
        steps: run.steps(),
        batch: task.batch,
        learning_rate: run.learning_rate(),
        ridge: trainer.ridge,
        seed: estimator.settings().seed,
        qubits: model.qubits(),
        parameters: trainer.shape().parameters(),
        networks: trainer.networks(),
        shape: trainer.shape(),
        weight_names: weights::names(model, trainer.shape()),
        train_rows: task.train.len(),
        theta: run.theta(),
        best_start: run.best_start(),
        predicted: targets.decide(outputs.mean.as_ref()),
        mean: targets.reported(outputs.mean.as_ref()),
        variance: outputs.variance,
        output_names: (0..task.labels.ncols()).map(|output| output.to_string()).collect(),
        classes: targets.classes.clone(),
        accuracy: score.accuracy,
        accuracies: scores.accuracies,
        rmse: score.rmse,
        rmses: scores.rmses,
        training_loss: starts.iter().map(|start| start.loss / starts.len() as f64).sum(),
        loss: mean_curve(starts.iter().map(|start| &start.losses[..])),
        validation: Validated::new(starts, task.validation.len()),
        simulator: trainer.learner.simulator(),
        simulation_error: finished.accuracy.error,
        words: finished.accuracy.words,
        forecast,
        warnings,
    })
}

/// What the kernel predicts. If it cannot be had, the trained networks are still worth reporting.
fn forecast(
    run: &Run<'_>,
    predicted: impl Fn(PredictOptions) -> Result<PredictReport>,
) -> Result<Result<Forecast, Warning>> {
    // Any other solver would only estimate the loss.
    let mut options =
        PredictOptions::default().with_ridge(run.trainer.ridge).with_solver(Solver::Eigen);
    if run.schedule.optimizer == Optimizer::Gd {
        options = options.with_time(run.steps() as f64).with_learning_rate(run.schedule.rate);
    }
    match predicted(options) {
        Ok(prediction) => Ok(Ok(Forecast::new(prediction))),
        Err(error) if error.is_cancelled() => Err(error),
        Err(error) => {
            let message = format!("there is no prediction to compare with: {error}");
            Ok(Err(Warning::new(WarningKind::ForecastSkipped, message)))
        }
    }
}
