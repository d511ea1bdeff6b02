//! Goes from engine to engine until the kernel has a precision, or the budget ends.
//!
//! `auto` tries the exact method, and gives a truncating engine a second, since that errs far less
//! than it is asked to. Then it takes a pilot run of a sampler. If that would take long to finish,
//! hits are rare. It then truncates for longer, which is enough on most lines, then resamples, which
//! suits grids, and then truncates with all that is left.

use std::sync::Arc;

use ntk_engines::{Budget, Cost, Listed, Method, Role, Solution};

use super::choice::{self, BRIEF, QUICK, Solved};
use super::current_error::CurrentError;
use crate::estimate::metadata::Metadata;
use crate::task::Task;
use crate::{Draws, Error, Estimate, Guarantee, Result, Run};

/// The matrices of a truncating engine take at least this many operations for each qubit and squared row.
const READING: f64 = 15.0;

/// From this relative error on, a sampler has seen next to nothing.
const BLIND: f64 = 0.5;

/// A sampler that stays blind gives up at this multiple of its first samples, and so does a
/// resampling engine whose populations disagree.
const PATIENCE: u64 = 16;

/// A sample that is not bit-sliced takes this many operations to be drawn and added, however small
/// its circuit.
const LEAST_SAMPLE: f64 = 200.0;

/// An estimate, and the engine that made it.
pub(crate) struct Finished {
    /// There is none for the one network of a start with no spread.
    pub(crate) by: Option<Listed>,
    pub(crate) estimate: Estimate,
    /// The operations of the budget that are gone.
    pub(crate) spent: f64,
}

impl Finished {
    pub(super) fn at_once(by: Option<Listed>, solution: Arc<dyn Solution>, task: &Task) -> Self {
        let (settings, method) = (task.settings(), by.map_or(Method::Exact, |by| by.method));
        let certain = Guarantee { epsilon: 0.0, delta: settings.delta, operator_norm: 0.0 };
        let metadata = Metadata::new(task.bound(), method, settings.seed);
        let guarantee = settings.epsilon.map(|_| certain);
        let estimate = Estimate::new(metadata, solution.samples(), guarantee, solution);
        Self { by, estimate, spent: 0.0 }
    }
}

impl Finished {
    /// The result on all rows of its task, if it was found on a few, with what its engine has settled on.
    pub(super) fn completed(mut self, task: &Task) -> Result<Self> {
        let (Some(by), Estimate { metadata, samples, guarantee, solution, .. }) =
            (self.by, &mut self.estimate)
        else {
            return Ok(self);
        };
        let precision = solution.settled_precision().or(task.settings().precision);
        let draws = Draws::new(by.method)
            .with_samples(Some(*samples).filter(|&samples| samples > 0))
            .with_words(by.engine.words(&task.problem)?)
            .with_precision(precision.filter(|_| by.engine.role() == Role::Truncating));
        metadata.draws = vec![draws];
        let on_all_rows = by.as_features(&task.problem, Arc::clone(solution), *samples)?;
        if !Arc::ptr_eq(&on_all_rows, solution) {
            let is_the_same = !on_all_rows.is_thinned();
            let mut estimate = Estimate::new(metadata.clone(), *samples, *guarantee, on_all_rows);
            // Other rows would give a slightly different figure from the one at which sampling stopped.
            if is_the_same {
                estimate.precision = std::mem::take(&mut self.estimate.precision);
            }
            self.estimate = estimate;
        }
        Ok(self)
    }
}

/// A sampler's run, and where it stands.
struct Sampling {
    run: Run,
    current: CurrentError,
}

pub(super) struct Selection<'a> {
    task: &'a Task,
    /// The engine that truncates, if one accepts the task.
    truncating: Option<Listed>,
    target: f64,
    spent: f64,
    /// The result with the least error so far, and that error.
    best: Option<(Finished, f64)>,
    /// Why the last engine that gave up did so.
    failure: Option<Error>,
    /// A truncated result that has converged, but whose matrices seemed to take too long at the time.
    unread: Option<Solved>,
    /// The first samples, if they were taken elsewhere.
    begun: Option<Run>,
}

impl<'a> Selection<'a> {
    pub(super) fn new(task: &'a Task, target: f64, spent: f64) -> Self {
        let truncating = choice::of_role(Role::Truncating, task).next();
        Self {
            task,
            truncating,
            target,
            spent,
            best: None,
            failure: None,
            unread: None,
            begun: None,
        }
    }

    /// If it comes to sampling, it takes this run further, and begins none of its own.
    pub(super) fn going_on_from(self, begun: Option<Run>) -> Self {
        Self { begun, ..self }
    }

    pub(super) fn finish(mut self) -> Result<Finished> {
        match self.task.settings().method {
            Method::Auto => self.by_any_method()?,
            method => self.by(choice::serving(method, self.task)?)?,
        }
        match self.best {
            Some((mut finished, error)) => {
                if error > self.target {
                    finished.estimate.metadata.method_to_go_on = choice::for_rare_hits(self.task);
                }
                Ok(Finished { spent: self.spent, ..finished })
            }
            None => {
                Err(self.failure.unwrap_or(ntk_engines::Error::tensor_train_budget(None).into()))
            }
        }
    }

    fn by(&mut self, named: Listed) -> Result<()> {
        match named.engine.role() {
            Role::Exact => self.exact().map(drop),
            Role::Truncating => {
                self.truncating = Some(named);
                self.truncate(self.left(), f64::INFINITY).map(drop)
            }
            Role::Resampling => self.resample(named, f64::INFINITY),
            Role::BitSliced | Role::Branching | Role::Simulating | Role::Reference => {
                let sampling = self.pilot(named)?;
                self.sample_on(sampling)
            }
        }
    }

    /// Tries what `auto` tries before it samples, and says whether it ends with that.
    pub(super) fn needs_no_samples(&mut self) -> Result<bool> {
        let (bound, can_truncate) = (self.task.bound(), self.truncating.is_some());
        if can_truncate && bound.facts().projectors.is_some() {
            self.truncate(self.left(), f64::INFINITY)?;
            if self.best.is_some() || choice::sampler(self.task).is_err() {
                return Ok(true);
            }
        }
        // Long cones cost the other engines the square of the qubits before they even start.
        if bound.has_long_cones() {
            self.truncate(self.task.budget() / 2.0, self.task.budget())?;
        }
        if self.is_done() || self.exact()? {
            return Ok(true);
        }

        let quick = self.task.granted(QUICK);
        let least_reading = READING * (bound.rows().pow(2) * bound.qubits()) as f64;
        if can_truncate && !bound.has_long_cones() && least_reading < quick {
            // What is cut short here may still converge in its longer try.
            if self.truncate(quick, quick)? {
                return Ok(true);
            }
            self.best = None;
        }
        Ok(false)
    }

    fn by_any_method(&mut self) -> Result<()> {
        if self.needs_no_samples()? {
            return Ok(());
        }
        let task = self.task;
        let sampling = self.pilot(choice::sampler(task)?)?;
        let is_blind = sampling.current.error >= BLIND;
        let needed = if is_blind { f64::INFINITY } else { sampling.current.needed(self.target) };
        let rival = Cost { operations: needed.min(self.left()), ..self.budget() };
        if !self.is_done() && self.take_solved(choice::solve_within(task, rival)?)? {
            return Ok(());
        }
        if !self.is_done() && needed > task.granted(QUICK) {
            let reading = if is_blind { f64::INFINITY } else { needed.min(self.left()) };
            if !task.bound().has_long_cones() {
                self.truncate(needed.min(task.granted(BRIEF)), reading)?;
            }
            if let Some(resampling) = choice::of_role(Role::Resampling, task).next()
                && !self.is_done()
                && needed > self.left()
            {
                self.resample(resampling, needed)?;
            }
            if !self.is_done() && is_blind {
                self.truncate(self.left(), reading)?;
            }
        }
        self.sample_on(sampling)
    }

    /// The operations that are left of its own budget, and of any that it shares.
    fn left(&self) -> f64 {
        (self.task.budget() - self.spent).clamp(0.0, self.task.setup.context.work_left())
    }

    fn budget(&self) -> Cost {
        Cost { operations: self.left(), ..Cost::within(self.task.problem.memory().left()) }
    }

    fn error(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.1)
    }

    fn is_done(&self) -> bool {
        self.error() <= self.target
    }

    /// Keeps a result if it is the best so far, or has more samples of the same kind.
    fn offer(&mut self, finished: Finished, error: f64) {
        let is_more_of_the_same = self
            .best
            .as_ref()
            .is_some_and(|best| best.0.estimate.method() == finished.estimate.method());
        if error <= self.error() || is_more_of_the_same && finished.estimate.samples > 0 {
            self.best = Some((finished, error));
        }
    }

    /// Says whether the exact method has answered.
    fn exact(&mut self) -> Result<bool> {
        self.take_solved(choice::solve(self.task)?)
    }

    fn take_solved(&mut self, solved: Option<Solved>) -> Result<bool> {
        let Some(Solved { by, solution }) = solved else { return Ok(false) };
        let finished = Finished::at_once(Some(by), solution, self.task);
        let error = finished.estimate.precision()?;
        self.offer(finished, error);
        Ok(true)
    }

    /// Lets any truncating engine work for so many `operations`. Its result counts only if forming
    /// the matrices takes no more than `reading`. Says whether it has converged and counts.
    fn truncate(&mut self, operations: f64, reading: f64) -> Result<bool> {
        let Some(truncating) = self.truncating else { return Ok(false) };
        let budget = Budget::new(Cost { operations: operations.min(self.left()), ..self.budget() });
        let solved =
            self.unread.take().map_or_else(|| choice::solve_by(truncating, self.task, &budget), Ok);
        self.spent += budget.spent();
        let has_converged = solved.as_ref().is_ok_and(|solved| solved.solution.has_converged());
        match solved {
            Ok(solved) if solved.solution.cost_of_matrices() <= reading => {
                return Ok(self.take_solved(Some(solved))? && has_converged && self.is_done());
            }
            Ok(solved) => self.unread = has_converged.then_some(solved),
            Err(Error::Engine(error)) if error.is_over_budget() => {
                self.failure = Some(error.into())
            }
            Err(error) => return Err(error),
        }
        Ok(false)
    }

    /// Runs larger and larger populations, unless they would take more operations than a `rival`.
    fn resample(&mut self, by: Listed, rival: f64) -> Result<()> {
        let (each, first) = (by.engine.cost(&self.task.problem)?, by.engine.default_samples());
        let mut samples = first;
        while self.best.is_none() || samples as f64 * each.operations <= self.left() {
            let mut budget = Budget::new(self.budget());
            budget.samples = Some(samples);
            let solved = choice::solve_by(by, self.task, &budget);
            self.spent += budget.spent();
            let next = match solved {
                Ok(Solved { solution, .. }) => {
                    let finished = Finished::at_once(Some(by), solution, self.task);
                    let current = CurrentError::new(&finished.estimate, samples, each)?;
                    self.offer(finished, current.error);
                    current
                        .next(self.target, self.budget())
                        .filter(|_| current.needed(self.target) < rival)
                }
                Err(
                    error @ (Error::Engine(ntk_engines::Error::BelowResolution { .. })
                    | Error::Kernel(qntk_kernel::Error::Memory { .. })),
                ) => {
                    self.failure = Some(error);
                    let more = PATIENCE * first;
                    (samples < more && more as f64 * each.operations < self.left() / 2.0)
                        .then_some(more)
                }
                Err(error) => return Err(error),
            };
            let Some(next) = next else { break };
            samples = next;
        }
        Ok(())
    }

    /// The first samples of an engine, or those of the run that has begun.
    fn pilot(&mut self, by: Listed) -> Result<Sampling> {
        let mut run =
            self.begun.take().map_or_else(|| Run::new(by, self.task.clone().into()), Ok)?;
        run.aim_at_pilot()?;
        let current = self.complete(&mut run)?;
        self.spent += current.spent();
        Ok(Sampling { run, current })
    }

    /// Takes a run to its goal.
    fn complete(&mut self, run: &mut Run) -> Result<CurrentError> {
        let by = run.engine();
        while run.advance()? {}
        // There is no room for the last round's estimate beside the one that replaces it.
        self.best.take_if(|best| best.0.estimate.method() == by.method);
        let estimate = run.estimate()?;
        let mut each = by.engine.cost(&self.task.problem)?;
        if matches!(by.engine.role(), Role::Branching | Role::Simulating) {
            each.operations = each.operations.max(LEAST_SAMPLE);
        }
        let current = CurrentError::new(&estimate, estimate.samples, each)?;
        self.offer(Finished { by: Some(by), estimate, spent: 0.0 }, current.error);
        Ok(current)
    }

    fn sample_on(&mut self, Sampling { mut run, mut current }: Sampling) -> Result<()> {
        let (first, useful) =
            (current.samples, run.engine().engine.useful_samples(&self.task.problem)?);
        while !self.is_done()
            && (current.error < BLIND
                || current.awaits_rare_draws
                || current.samples < PATIENCE * first)
        {
            // The samples so far are part of the longer run.
            let budget = Cost { operations: self.left() + current.spent(), ..self.budget() };
            let next = current.next(self.target, budget).map(|goal| goal.min(useful));
            let Some(goal) = next.filter(|&goal| goal > current.samples) else { break };
            // It may not be able to catch up with another engine.
            if current.error > self.error() && current.needed(self.error()) > budget.operations {
                break;
            }
            run.set_goal(goal);
            let before = current.spent();
            current = match self.complete(&mut run) {
                Err(Error::Kernel(qntk_kernel::Error::Memory { .. })) => break,
                current => current?,
            };
            self.spent += (current.spent() - before).max(0.0);
        }
        Ok(())
    }
}
