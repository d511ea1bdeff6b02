//! Real networks that are trained as a prediction assumes.

use qnn_sim::{Accuracy, Resources};

use super::budget::{Budget, CheckStarts, Unchecked, Work};
use crate::labels::Targets;
use crate::train::course::Schedule;
use crate::train::finish::Finished;
use crate::train::task::Task;
use crate::train::trainer::{Trained, Trainer};
use crate::{Error, Estimator, Optimizer, Result, Split, TrainOptions, Training};

/// Gradient flow is followed in at least this many steps, which err by 1% at most.
const LEAST_STEPS: f64 = 30.0;

/// And in at most this many.
const MOST_STEPS: f64 = 1e5;

/// The steps of L-BFGS that stand for training to convergence.
const CONVERGENCE_STEPS: usize = 300;

/// After this many lifetimes of its slowest mode, a linearised network has converged.
const LIFETIMES: f64 = 10.0;

/// A verdict turns on gaps of a tenth and more, so truncated outputs need be no finer than this.
const SIMULATION_PRECISION: f64 = 0.03;

/// A check that nobody asked for keeps this many words where it truncates, so that its work is known.
const UNASKED_WORDS: usize = 4096;

/// It is given up once it has taken this many times its budget.
const OVERRUN: f64 = 1.5;

/// The gradient flow of a prediction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub(crate) training: Training,
    /// The largest eigenvalue of the kernel, and the least that is not zero.
    pub(crate) fastest: f64,
    pub(crate) slowest: f64,
}

impl Flow {
    /// The steps of gradient descent that follow it where this rate is `safe`, unless L-BFGS is to.
    fn descent_steps(self, safe: f64) -> Option<f64> {
        let steps = (self.length() / safe).ceil();
        let has_converged = self.length() * (self.slowest + self.training.ridge()) >= LIFETIMES;
        let suits_lbfgs =
            self.length().is_infinite() || has_converged && steps > CONVERGENCE_STEPS as f64;
        (!suits_lbfgs).then_some(steps.max(LEAST_STEPS))
    }

    /// The steps that a network with the prediction's kernel would take.
    pub(super) fn likely_steps(self) -> f64 {
        let safe = (self.fastest + self.training.ridge()).recip();
        self.descent_steps(safe).unwrap_or(CONVERGENCE_STEPS as f64)
    }

    fn length(self) -> f64 {
        self.training.time() * self.training.learning_rate()
    }
}

/// The real networks of a check, before they are trained.
#[derive(Clone, Copy)]
pub(crate) struct Networks<'a> {
    pub(crate) estimator: &'a Estimator,
    pub(crate) split: Split<'a>,
    pub(crate) targets: &'a Targets,
    /// Gives the training rows of a start, unless each takes all.
    pub(crate) rows_of: Option<&'a dyn Fn(usize) -> Result<Vec<usize>>>,
}

/// The same afterwards.
pub(crate) struct Followed<'a> {
    pub(crate) trainer: Trainer<'a>,
    pub(crate) schedule: Schedule,
    pub(crate) starts: Vec<Trained>,
    pub(crate) finished: Finished,
}

/// What a check has found, or why it was left out. There is neither if none was wanted.
pub(crate) struct Outcome<T> {
    pub(crate) found: Option<T>,
    pub(crate) unchecked: Option<Unchecked>,
}

impl<T> Outcome<T> {
    pub(crate) const NONE: Self = Self { found: None, unchecked: None };
}

impl<'a> Networks<'a> {
    /// Refuses all that can be refused before the kernel is known, if a number of starts is `wanted`.
    pub(crate) fn check(self, wanted: CheckStarts) -> Result<()> {
        let CheckStarts::Fixed(starts @ 1..) = wanted else { return Ok(()) };
        let task = self.task(starts)?;
        self.trainer(&task, &self.resources()?).map(drop)
    }

    /// Trains as many as are `wanted`, and gives what `judge` makes of them.
    pub(crate) fn follow<T>(
        self,
        wanted: CheckStarts,
        budget: Budget,
        flow: Flow,
        judge: impl FnOnce(&Followed<'_>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let found = match wanted {
            CheckStarts::Fixed(0) => return Ok(Outcome::NONE),
            CheckStarts::Fixed(starts) => {
                let task = self.task(starts)?;
                Ok(judge(&follow(self.trainer(&task, &self.resources()?)?, flow)?)?)
            }
            CheckStarts::Auto if self.obstacle().is_some() => return Ok(Outcome::NONE),
            CheckStarts::Auto => match self.within(budget, flow, judge) {
                Err(error) if !error.is_cancelled() => Err(Unchecked::because(error)),
                found => found?,
            },
        };
        Ok(Outcome { unchecked: found.as_ref().err().cloned(), found: found.ok() })
    }

    fn within<T>(
        self,
        budget: Budget,
        flow: Flow,
        judge: impl FnOnce(&Followed<'_>) -> Result<T>,
    ) -> Result<Result<T, Unchecked>> {
        let mut resources =
            budget.limiting(self.resources()?, self.estimator.model().observables().len());
        // An account of its own counts the work of these networks alone.
        resources.context = resources.context.with_work_limit(f64::INFINITY);
        let forecast = |resources: &Resources| {
            Work::forecast(self.estimator, self.split, self.targets.matrix.ncols(), flow, resources)
        };
        let work = forecast(&resources)?;
        let mut starts = budget.starts(work);
        if !work.is_exact || starts.is_err() {
            // No exact tape beats a rival that is free, so propagation truncates.
            resources.rival = 0.0;
            resources.words.get_or_insert(UNASKED_WORDS);
            let truncated = self.truncated_starts(forecast(&resources)?, budget, &resources);
            match truncated {
                Err(error) if error.is_cancelled() => return Err(error),
                Err(_) | Ok(Err(_)) if work.is_exact => {}
                truncated => starts = truncated?,
            }
        }
        let task = match starts {
            Ok(starts) => self.task(starts)?,
            Err(unchecked) => return Ok(Err(unchecked)),
        };
        let (mut trainer, most) = (self.trainer(&task, &resources)?, OVERRUN * budget.most);
        trainer.limit = Some((resources.context.clone(), most));
        match follow(trainer, flow) {
            Err(error) if !error.is_cancelled() && resources.context.work_spent() > most => {
                Ok(Err(Unchecked::too_dear(most / task.starts as f64, "over")))
            }
            followed => judge(&followed?).map(Ok),
        }
    }

    /// The starts that the `budget` buys, where the `work` lacks the recording of truncated tapes.
    fn truncated_starts(
        self,
        work: Work,
        budget: Budget,
        resources: &Resources,
    ) -> Result<Result<usize, Unchecked>> {
        if budget.starts(work).is_ok() {
            // That records the tapes of one start, and refuses those that do not settle.
            self.trainer(&self.task(1)?, resources)?;
        }
        Ok(budget.starts(work.with_recordings(resources.context.work_spent())))
    }

    /// What leaves a check nothing to measure.
    fn obstacle(self) -> Option<&'static str> {
        if self.split.test.nrows() == 0 {
            Some("compares outputs on test rows, and there are none; give some")
        } else {
            (self.targets.rms() == 0.0)
                .then_some("measures against the size of the labels, and all are zero")
        }
    }

    fn task(self, starts: usize) -> Result<Task> {
        if let Some(cause) = self.obstacle() {
            return Err(refusal(cause));
        }
        let options = TrainOptions::default().with_starts(starts);
        let mut task = Task::fitting(self.estimator.model(), self.split, self.targets, &options)?;
        if let Some(rows_of) = self.rows_of {
            qntk_kernel::dense::check_size(starts, task.train.len())?;
            task.own_rows = (0..starts).map(rows_of).collect::<Result<_>>()?;
        }
        Ok(task)
    }

    fn resources(self) -> Result<Resources> {
        let resources = self.estimator.settings().resources(self.estimator.context())?;
        Ok(Resources {
            precision: SIMULATION_PRECISION,
            rows_at_once: self.split.train.nrows(),
            ..resources
        })
    }

    fn trainer<'t>(self, task: &'t Task, resources: &Resources) -> Result<Trainer<'t>>
    where
        'a: 't,
    {
        let estimator = self.estimator;
        let learner = task.learner(estimator.model(), estimator.settings().simulator, resources)?;
        let trainer = Trainer::new(estimator, learner, task)?;
        match trainer.initial_accuracy() {
            Ok(Accuracy { error: None, words: Some(words), width, .. })
            | Err(Error::Simulator(qnn_sim::Error::OutOfReach { width, words, .. })) => {
                Err(refusal(&format!(
                    "cannot follow this network: Pauli propagation holds {width} qubits at a time, and its \
                 outputs have not settled at {words} words; allow more with the setting `words`, or \
                 leave it out, as the verdict needs no check"
                )))
            }
            other => other.map(|_| trainer),
        }
    }
}

fn refusal(cause: &str) -> Error {
    Error::Training(format!("the setting `check` {cause}"))
}

fn follow(mut trainer: Trainer<'_>, flow: Flow) -> Result<Followed<'_>> {
    trainer.ridge = flow.training.ridge();
    let (schedule, mut starts) = train(&trainer, flow)?;
    Ok(Followed { finished: trainer.finish(&mut starts)?, trainer, schedule, starts })
}

fn train(trainer: &Trainer<'_>, flow: Flow) -> Result<(Schedule, Vec<Trained>)> {
    let safe = if flow.length().is_finite() { trainer.safe_rate()? } else { 1.0 };
    let Some(steps) = flow.descent_steps(safe) else {
        let schedule =
            Schedule { optimizer: Optimizer::Lbfgs, steps: CONVERGENCE_STEPS, rate: 0.0 };
        return Ok((schedule, trainer.run(schedule)?));
    };
    let schedule = |steps: f64| {
        let schedule = Schedule {
            optimizer: Optimizer::Gd,
            steps: steps as usize,
            rate: flow.length() / steps,
        };
        (steps <= MOST_STEPS).then_some(schedule)
    };
    // The kernel may grow on the way, and then needs shorter steps than at the start.
    let finer = |unstable: Schedule| schedule(2.0 * unstable.steps as f64);
    let run = schedule(steps).map(|first| trainer.run_until_stable(first, finer));
    let is_stable =
        |(_, starts): &(Schedule, Vec<Trained>)| !starts.iter().any(|start| start.has_diverged);
    let run = run.transpose()?;
    if run.iter().flat_map(|(_, starts)| starts).any(|start| start.is_at_an_edge) {
        return Err(refusal(
            "cannot follow this time, as training leaves the domain of an angle; take a shorter one, or \
             write the angle so that it has a value everywhere",
        ));
    }
    run.filter(is_stable).ok_or_else(|| {
        refusal(&format!(
            "would need more than {MOST_STEPS} steps to follow this time; take a shorter one, or an \
             infinite one with a ridge"
        ))
    })
}
