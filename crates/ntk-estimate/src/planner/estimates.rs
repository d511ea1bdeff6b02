//! From a job to its estimate, by whichever engines serve it.

use ntk_engines::{Listed, Method, Role, WORK_LIMIT};
use qntk_kernel::context::Stage;

use super::choice::{self, BRIEF};
use super::selection::{Finished, Selection};
use super::{point, underflow};
use crate::job::Job;
use crate::task::Task;
use crate::{Error, Estimate, Result, Run};

/// A finer estimate repeats the work so far, so it is tried only while this share of the budget
/// is left.
const FRESH_START: f64 = 2.0 / 3.0;

/// A solve takes about this many operations for each cubed row.
const SOLVE: f64 = 0.02;

/// The estimate of a job, which goes on from a run that has `begun`.
pub(crate) fn estimate(job: &Job, begun: Option<Run>) -> Result<Estimate> {
    match begun {
        Some(run) if job.settings().aim().is_none() => run.finish(),
        begun => Ok(join(job, &finish_each(job, begun)?)),
    }
}

/// The estimate of a job, and the engine that gave that of each task.
pub(crate) fn with_engines(job: &Job) -> Result<(Estimate, Vec<Option<Listed>>)> {
    let finished = finish_each(job, None)?;
    Ok((join(job, &finished), finished.iter().map(|finished| finished.by).collect()))
}

/// The engine that would give the estimate of a task, found with as little work as can be.
pub(crate) fn engine_of(task: &Task) -> Result<Option<Listed>> {
    if point::solve(task)?.is_some() {
        return Ok(None);
    }
    // Only the whole search for a precision shows whether it ends with truncation or resampling.
    if task.settings().aim().is_some() && choice::of_role(Role::Truncating, task).next().is_some() {
        return Ok(finish(task, None)?.by);
    }
    choice::solve(task)?.map_or_else(|| choice::sampler(task), |solved| Ok(solved.by)).map(Some)
}

/// One run for all tasks of a job. With a precision to aim at, it is the pilot run.
pub(crate) fn start_pilot(job: &Job) -> Result<Run> {
    let mut run = Run::start(job.clone())?;
    if job.settings().aim().is_some() {
        run.aim_at_pilot()?;
    }
    Ok(run)
}

/// Whether a job is to be held as features, where its sampler would keep sums for all pairs of rows.
pub(crate) fn ends_in_features(job: &Job) -> bool {
    let sums_pairs = |task: &Task| choice::sampler(task).is_ok_and(|by| by.engine.sums_pairs());
    job.tasks.iter().any(|task| task.problem.wants_features() && sums_pairs(task))
}

/// That run, unless the estimate has no use for it.
pub(crate) fn first_run(job: &Job) -> Result<Option<Run>> {
    let holds_for_each = |test: &dyn Fn(&Task) -> Result<bool>| {
        job.tasks.iter().try_fold(true, |holds, task| Ok::<_, Error>(holds && test(task)?))
    };
    if holds_for_each(&point::is_solvable)? {
        return Ok(None);
    }
    let (Method::Auto, Some(target)) = (job.settings().method, job.settings().aim()) else {
        return start_pilot(job).map(Some);
    };
    let has_projectors = job.tasks.iter().any(|task| task.bound().facts().projectors.is_some());
    match start_pilot(job) {
        // To find out whether these are needed may take longer than they do. Beside many projectors they seldom are.
        Ok(run) if run.operations() <= BRIEF && !has_projectors => Ok(Some(run)),
        _ if holds_for_each(&|task| Selection::new(task, target, 0.0).needs_no_samples())? => {
            Ok(None)
        }
        started => started.map(Some),
    }
}

/// See [`Estimator::refining`](crate::Estimator::refining).
pub(crate) fn refining<T, E: From<Error>>(
    job: &Job,
    begun: Option<Run>,
    mut solve: impl FnMut(Estimate) -> Result<(T, Option<f64>), E>,
) -> Result<T, E> {
    let Some(mut target) = job.settings().aim().filter(|_| job.settings().precision.is_none())
    else {
        return Ok(solve(estimate(job, begun)?)?.0);
    };
    let mut finished = finish_each(job, begun)?;
    let rows = job.tasks.iter().map(|task| task.bound().rows()).max().unwrap_or(0);
    loop {
        let estimate = join(job, &finished);
        let reached = estimate.precision()?;
        let (result, factor) = solve(estimate)?;
        let spent = finished.iter().map(|finished| finished.spent).sum::<f64>()
            + SOLVE * (rows as f64).powi(3);
        let left = (WORK_LIMIT - spent).min(job.setup.context.work_left());
        let has_room = 0.0 < reached && reached <= target && left > FRESH_START * (left + spent);
        let Some(factor) = factor.filter(|_| has_room) else { return Ok(result) };
        target = reached / factor;
        let finer = |task: &Task| {
            let task = task.with(|settings| settings.precision = Some(target))?;
            Selection::new(&task, target, spent / job.tasks.len() as f64).finish()?.completed(&task)
        };
        finished = job.tasks.iter().map(finer).collect::<Result<_, _>>()?;
        if join(job, &finished).precision()? >= reached {
            return Ok(result);
        }
    }
}

fn join(job: &Job, finished: &[Finished]) -> Estimate {
    job.join(&Vec::from_iter(finished.iter().map(|finished| finished.estimate.clone())))
}

/// The tasks of a job, which go on from their shares of a run that has `begun`.
fn finish_each(job: &Job, begun: Option<Run>) -> Result<Vec<Finished>> {
    let mut shares = begun.map(Run::into_groups).transpose()?.into_iter().flatten();
    job.tasks.iter().map(|task| finish(task, shares.next().flatten())).collect()
}

/// Only a task with a precision to aim at has a run that has `begun`.
fn finish(task: &Task, begun: Option<Run>) -> Result<Finished> {
    task.announce(Stage::Kernel)?;
    let mut finished = compute(task, begun).and_then(|finished| finished.completed(task));
    if task.settings().method == Method::Auto {
        // A rare walk may outgrow its budget where the trial samples did not.
        finished = choice::or_by_simulation(task, finished, |simulating| {
            let aim = task.settings().aim();
            let task = task.with(|it| (it.method, it.precision) = (simulating.method, aim))?;
            compute(&task, None)?.completed(&task)
        });
    }
    let finished = finished?;
    Ok(Finished { estimate: underflow::checked(finished.estimate, task)?, ..finished })
}

fn compute(task: &Task, begun: Option<Run>) -> Result<Finished> {
    if let Some(network) = point::solve(task)? {
        return Ok(Finished::at_once(None, network, task));
    }
    if let Some(target) = task.settings().aim() {
        return Selection::new(task, target, 0.0).going_on_from(begun).finish();
    }
    if let Some(solved) = choice::solve(task)? {
        return Ok(Finished::at_once(Some(solved.by), solved.solution, task));
    }
    let run = Run::start(task.clone().into())?;
    Ok(Finished { by: Some(run.engine()), estimate: run.finish()?, spent: 0.0 })
}
