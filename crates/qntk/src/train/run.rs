//! One whole run of training: the simulator that it takes, its rate, and its final figures.

use qnn_sim::{Resources, SimulatorChoice};

use super::TrainOptions;
use super::checkpoint::{Job, Keeper, Record};
use super::course::Schedule;
use super::finish::Finished;
use super::task::Task;
use super::trainer::{MAX_HALVINGS, Trained, Trainer};
use crate::wording::rough;
use crate::{Error, Estimator, LossCurve, Mat, Optimizer, PredictOptions, Result};

/// Adam's rate unless one is given, in radians a step.
pub(super) const ADAM_RATE: f64 = 0.05;

/// Where exact training would take more operations than this, about ten minutes of one core, truncated
/// tapes get a try first if they are so many times as quick. They count only if they end precise.
const LONG: f64 = 6e10;
const SHORTCUT: f64 = 30.0;

/// Truncation may misjudge the last loss by this share of the first without a warning.
const MISJUDGED: f64 = 0.05;

/// A run that is to be made. Of its options, the task has taken in all but the schedule.
pub(crate) struct Request<'a> {
    pub(crate) estimator: &'a Estimator,
    pub(crate) task: &'a Task,
    pub(crate) options: &'a TrainOptions,
    pub(crate) keeper: Option<&'a dyn Keeper>,
}

/// All starts, trained to their end or until they were interrupted.
pub(crate) struct Run<'a> {
    pub(crate) trainer: Trainer<'a>,
    pub(crate) schedule: Schedule,
    pub(crate) starts: Vec<Trained>,
    pub(crate) finished: Finished,
    pub(super) has_keeper: bool,
    pub(super) is_interrupted: bool,
}

impl<'a> Request<'a> {
    /// The `ridge` is asked for unless a checkpoint has it.
    pub(crate) fn run(&self, ridge: impl FnOnce() -> Result<f64>) -> Result<Run<'a>> {
        let Self { estimator, task, options, keeper } = *self;
        let (model, settings) = (estimator.model(), estimator.settings());
        let job =
            keeper.map(|_| Job::new(estimator, task, options)).transpose()?.unwrap_or_default();
        let saved =
            keeper.and_then(Keeper::saved).map(|bytes| Record::read(bytes, &job, options.steps));
        let mut saved = saved.transpose()?;

        let trainer = |simulator, resources: &Resources| {
            Trainer::new(estimator, task.learner(model, simulator, resources)?, task)
        };
        let resources = Resources {
            rows_at_once: task.rows_a_step(),
            ..settings.resources(estimator.context())?
        };
        let mut chosen = trainer(settings.simulator, &resources)?;
        chosen.ridge = saved.as_ref().map_or_else(ridge, |saved| Ok(saved.ridge))?;

        let is_long = chosen.operations_a_step() * options.steps as f64 > LONG;
        let may_truncate = settings.simulator == SimulatorChoice::Auto
            && model.circuit().amplitude_qubits().is_empty()
            && chosen.learner.is_exact();
        if saved.as_ref().map_or(is_long && may_truncate, |saved| saved.is_shortcut) {
            // No exact tape beats a rival that is free, so propagation truncates.
            let mut quick =
                trainer(SimulatorChoice::Propagation, &Resources { rival: 0.0, ..resources })?;
            quick.ridge = chosen.ridge;
            if saved.is_some()
                || SHORTCUT * quick.learner.operations() < chosen.learner.operations()
            {
                match self.by(quick, saved.take(), &job, true) {
                    Ok(run)
                        if !run.is_interrupted
                            && (run.is_misled() || !run.finished.accuracy.is_precise) => {}
                    Err(Error::Simulator(qnn_sim::Error::OutOfReach { .. })) => {}
                    outcome => return outcome,
                }
            }
        }
        self.by(chosen, saved, &job, false)
    }

    fn by(
        &self,
        trainer: Trainer<'a>,
        saved: Option<Record>,
        job: &Job,
        is_shortcut: bool,
    ) -> Result<Run<'a>> {
        let begin = || {
            trainer.check_starts()?;
            let (job, ridge, rate) = (job.clone(), trainer.ridge, self.first_rate(&trainer)?);
            let courses = vec![None; trainer.groups.len()];
            Ok::<_, Error>(Record { job, is_shortcut, ridge, rate, halvings: 0, courses })
        };
        let mut record = saved.map_or_else(begin, Ok)?;
        let has_ended = self.descend(&trainer, &mut record)?;
        let schedule = self.schedule(record.rate);
        let mut starts = trainer.results(schedule, &record.courses)?;
        let finished = match has_ended.then(|| trainer.finish(&mut starts)).transpose() {
            Err(error) if error.is_cancelled() && self.keeper.is_some() => None,
            finished => finished?,
        };
        let is_interrupted = finished.is_none();
        let finished = finished.map_or_else(|| trainer.finish_at_once(&mut starts), Ok)?;
        Ok(Run {
            trainer,
            schedule,
            starts,
            finished,
            has_keeper: self.keeper.is_some(),
            is_interrupted,
        })
    }

    fn schedule(&self, rate: f64) -> Schedule {
        Schedule { optimizer: self.options.optimizer, steps: self.options.steps, rate }
    }

    fn first_rate(&self, trainer: &Trainer<'_>) -> Result<f64> {
        Ok(match (self.options.optimizer, self.options.learning_rate) {
            (_, Some(rate)) => rate,
            (Optimizer::Lbfgs, None) => 0.0,
            (Optimizer::Adam, None) => ADAM_RATE,
            // A prediction's default, so that steps and time agree wherever that is stable.
            (Optimizer::Gd, None) => {
                round(trainer.safe_rate()?.min(PredictOptions::default().learning_rate))
            }
        })
    }

    /// Takes all steps, again at half the rate while one that was not given diverges. It gives `false` if
    /// it is interrupted.
    fn descend(&self, trainer: &Trainer<'_>, record: &mut Record) -> Result<bool> {
        let keeper = self.keeper;
        loop {
            let schedule = self.schedule(record.rate);
            let is_due = || keeper.is_some_and(Keeper::is_due);
            let (has_ended, is_cancelled) =
                match trainer.pursue(schedule, &mut record.courses, &is_due) {
                    Err(error) if error.is_cancelled() && keeper.is_some() => (false, true),
                    has_ended => (has_ended?, false),
                };
            let is_refused = match keeper {
                Some(keeper) => keeper.keep(&record.to_bytes()?).is_break(),
                None => false,
            };
            if is_cancelled || is_refused {
                return Ok(false);
            }
            if !has_ended {
                continue;
            }
            let may_halve = self.options.learning_rate.is_none() && record.halvings < MAX_HALVINGS;
            let has_diverged =
                record.courses.iter().flatten().any(|course| course.descent.has_diverged());
            let Some(softer) = halve(schedule).filter(|_| may_halve && has_diverged) else {
                return Ok(true);
            };
            (record.rate, record.halvings) = (softer.rate, record.halvings + 1);
            record.courses.fill(None);
        }
    }
}

impl Run<'_> {
    /// Whether the tapes of training were too small to show the loss.
    pub(super) fn is_misled(&self) -> bool {
        self.finished.misjudged > MISJUDGED && !self.is_interrupted
    }

    /// The result of `work` that only adds to the report, unless the run is interrupted before or during it.
    pub(super) fn unless_interrupted<T>(
        &mut self,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Option<T>> {
        match (!self.is_interrupted).then(|| work(self)).transpose() {
            Err(error) if error.is_cancelled() && self.has_keeper => {
                self.is_interrupted = true;
                Ok(None)
            }
            result => result,
        }
    }

    /// The most steps that a start has taken.
    pub(crate) fn steps(&self) -> usize {
        self.starts[0].steps()
    }

    /// L-BFGS has none.
    pub(crate) fn learning_rate(&self) -> Option<f64> {
        (self.schedule.optimizer != Optimizer::Lbfgs).then_some(self.schedule.rate)
    }

    /// The parameters, with a row for each start.
    pub(crate) fn theta(&self) -> Mat<f64> {
        Mat::from_fn(self.starts.len(), self.starts[0].theta.len(), |start, at| {
            self.starts[start].theta[at]
        })
    }

    /// That with the least loss on any validation rows, and else on the training rows with the ridge's term.
    pub(crate) fn best_start(&self) -> usize {
        let cost = |number: usize| {
            let Trained { loss, penalty, validation, .. } = &self.starts[number];
            validation.as_ref().map_or(loss + penalty, |watched| watched.least())
        };
        (0..self.starts.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0)
    }
}

/// The mean of some `curves` by step. One that is shorter keeps its last value.
pub(crate) fn mean_curve<'a>(curves: impl Iterator<Item = &'a [f64]> + Clone) -> LossCurve {
    let (count, steps) =
        (curves.clone().count() as f64, curves.clone().map(<[f64]>::len).max().unwrap_or(0));
    let mean =
        |step: usize| curves.clone().map(|curve| curve[step.min(curve.len() - 1)] / count).sum();
    LossCurve {
        time: (0..steps).map(|step| step as f64).collect(),
        loss: (0..steps).map(mean).collect(),
    }
}

pub(super) fn halve(schedule: Schedule) -> Option<Schedule> {
    Some(Schedule { rate: round(schedule.rate / 2.0), ..schedule })
        .filter(|schedule| schedule.rate > 0.0)
}

/// A rate as a message prints it, so that typing it in gives the same run.
pub(super) fn round(rate: f64) -> f64 {
    rough(rate).to_string().parse().unwrap_or(rate)
}
