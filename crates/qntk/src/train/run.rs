//! One whole run of training: the simulator that it takes, its rate, and its final figures.

use qnn_sim::{Resources, SimulatorChoice};
use qnn_train::Learner;

use super::TrainOptions;
use super::trainer::{Finished, Schedule, Trained, Trainer};
use crate::labels::Targets;
use crate::wording::{percent, rough};
use crate::{
    Error, Estimator, Optimizer, PredictOptions, Result, Ridge, Split, Warning, WarningKind,
    predict,
};

/// Adam's rate unless one is given, in radians a step.
pub(super) const ADAM_RATE: f64 = 0.05;

/// Where exact training would take more operations than this, about ten minutes of one core, truncated
/// tapes get a try first if they are so many times as quick. They count only if they end precise.
const LONG: f64 = 6e10;
const SHORTCUT: f64 = 30.0;

/// Truncation may misjudge the last loss by this share of the first without a warning.
const MISJUDGED: f64 = 0.05;

/// All starts, trained to their end.
pub(super) struct Run<'a> {
    pub(super) trainer: Trainer<'a>,
    pub(super) schedule: Schedule,
    pub(super) starts: Vec<Trained>,
    pub(super) finished: Finished,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        estimator: &'a Estimator,
        split: Split<'_>,
        targets: &'a Targets,
        options: &TrainOptions,
    ) -> Result<Self> {
        let (model, settings, inputs) = (estimator.model(), estimator.settings(), split.inputs()?);
        let trainer = |simulator, resources: &Resources| {
            let outputs = targets.matrix.ncols();
            let learner = Learner::new(model, inputs.as_ref(), outputs, simulator, resources)?;
            Trainer::new(estimator, learner, split, targets, options.loss, options.starts)
        };
        let resources = settings.resources(estimator.context())?;
        let chosen = trainer(settings.simulator, &resources)?;
        let ridge = match options.ridge {
            Ridge::Fixed(ridge) => ridge,
            ridge => predict(estimator, split, &PredictOptions::default().with_ridge(ridge))?.ridge,
        };

        let a_row = chosen.learner().operations();
        let is_long = a_row * chosen.gradients_a_step() as f64 * options.steps as f64 > LONG;
        let may_truncate = settings.simulator == SimulatorChoice::Auto
            && model.circuit().amplitude_qubits().is_empty();
        if is_long && may_truncate && chosen.learner().is_exact() {
            // No exact tape beats a rival that is free, so propagation truncates.
            let quick =
                trainer(SimulatorChoice::Propagation, &Resources { rival: 0.0, ..resources })?;
            if SHORTCUT * quick.learner().operations() < a_row {
                match Self::by(quick, ridge, options) {
                    Ok(run) if run.warnings().next().is_some() => {}
                    Err(Error::Simulator(qnn_sim::Error::OutOfReach { .. })) => {}
                    outcome => return outcome,
                }
            }
        }
        Self::by(chosen, ridge, options)
    }

    fn by(mut trainer: Trainer<'a>, ridge: f64, options: &TrainOptions) -> Result<Self> {
        trainer.ridge = ridge;
        trainer.check_starts()?;
        let (schedule, mut starts) = at_a_stable_rate(&trainer, options)?;

        Ok(Self { finished: trainer.finish(&mut starts)?, trainer, schedule, starts })
    }

    /// What truncation has cost it.
    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> + use<> {
        Warning::imprecise_simulation(self.finished.accuracy)
            .into_iter()
            .chain(misled(&self.finished))
    }
}

/// A warning if the tapes of training were too small to show the loss.
fn misled(finished: &Finished) -> Option<Warning> {
    let message = format!(
        "training followed truncated tapes, whose last loss was off by {} of the first loss; the figures \
         reported are from a larger tape, but another start, or more words by the setting `words`, may train better",
        percent(finished.misjudged)
    );
    (finished.misjudged > MISJUDGED).then(|| Warning::new(WarningKind::Truncated, message))
}

/// Trains at the rate that was given, or else finds one.
fn at_a_stable_rate(
    trainer: &Trainer<'_>,
    options: &TrainOptions,
) -> Result<(Schedule, Vec<Trained>)> {
    let schedule = |rate| Schedule { optimizer: options.optimizer, steps: options.steps, rate };
    let schedule = match (options.optimizer, options.learning_rate) {
        (_, Some(rate)) => schedule(rate),
        (Optimizer::Lbfgs, None) => schedule(0.0),
        (Optimizer::Adam, None) => return trainer.run_until_stable(schedule(ADAM_RATE), halve),
        (Optimizer::Gd, None) => {
            // A prediction's default, so that steps and time agree wherever that is stable.
            let usual = PredictOptions::default().learning_rate;
            return trainer
                .run_until_stable(schedule(round(trainer.safe_rate()?.min(usual))), halve);
        }
    };
    Ok((schedule, trainer.run(schedule)?))
}

pub(super) fn halve(schedule: Schedule) -> Option<Schedule> {
    Some(Schedule { rate: round(schedule.rate / 2.0), ..schedule })
        .filter(|schedule| schedule.rate > 0.0)
}

/// A rate as a message prints it, so that typing it in gives the same run.
pub(super) fn round(rate: f64) -> f64 {
    rough(rate).to_string().parse().unwrap_or(rate)
}
