//! From a problem to its estimate, by whichever engine serves it.

mod pursuit;
mod task;

use std::sync::Arc;

use pursuit::Pursuit;
pub(crate) use pursuit::{BRIEF, Finished};
pub(crate) use task::Task;

use crate::engine::{choice, faint, point};
use crate::precision::BUDGET;
use crate::problem::Problem;
use crate::{Error, Estimate, Method, Run};

/// A finer estimate repeats the work so far, so it is tried only while this share of the budget
/// is left.
const FRESH_START: f64 = 2.0 / 3.0;

/// A solve takes about this many operations for each cubed row.
const SOLVE: f64 = 0.02;

pub(crate) fn finish(problem: &Problem) -> Result<Finished, Error> {
    finish_from(problem, None)
}

/// The problems of a task, which go on from their shares of a run that has `begun`.
pub(crate) fn finish_each(
    problems: &[Problem],
    begun: Option<Run>,
) -> Result<Vec<Finished>, Error> {
    let mut shares = begun.map(Run::into_groups).transpose()?.into_iter().flatten();
    problems.iter().map(|problem| finish_from(problem, shares.next().flatten())).collect()
}

fn finish_from(problem: &Problem, begun: Option<Run>) -> Result<Finished, Error> {
    let finished = finish_once(problem, begun);
    if problem.settings().method != Method::Auto {
        return finished;
    }
    // A rare walk may outgrow its budget where the trial samples did not.
    choice::or_by_state_vectors(problem, finished, |engine| {
        let mut setup = problem.setup.clone();
        (setup.settings.method, setup.settings.precision) =
            (engine.method(), problem.settings().aim());
        finish_once(&Problem::new(Arc::clone(&problem.bound), setup)?, None)
    })
}

fn finish_once(problem: &Problem, begun: Option<Run>) -> Result<Finished, Error> {
    let finished = compute(problem, begun)?;
    Ok(Finished { estimate: faint::checked(finished.estimate, problem)?, ..finished })
}

/// Only a problem with a precision to aim at has a run that has `begun`.
fn compute(problem: &Problem, begun: Option<Run>) -> Result<Finished, Error> {
    if let Some(solved) = point::solve(problem)? {
        return Ok(Finished::at_once(solved, problem));
    }
    if let Some(target) = problem.settings().aim() {
        return Pursuit::new(problem, target, 0.0).going_on_from(begun).finish();
    }
    if let Some(solved) = choice::solve(problem)? {
        return Ok(Finished::at_once(solved, problem));
    }
    let engine = choice::sampler(problem)?;
    Ok(Finished { engine, estimate: Run::by(engine, problem)?.finish()?, spent: 0.0 })
}

/// See [`Estimator::refining`](crate::Estimator::refining). Each problem has a budget of its own.
pub(crate) fn refining<T, E: From<Error>>(
    task: &Task,
    begun: Option<Run>,
    mut solve: impl FnMut(Estimate) -> Result<(T, Option<f64>), E>,
) -> Result<T, E> {
    let (settings, problems) = (task.settings(), task.problems());
    let Some(mut target) = settings.aim().filter(|_| settings.precision.is_none()) else {
        return Ok(solve(task.estimate(begun)?)?.0);
    };
    let mut finished = finish_each(problems, begun)?;
    let rows = problems.iter().map(|problem| problem.bound.rows()).max().unwrap_or(0);
    loop {
        let estimate = task.join(&finished);
        let reached = estimate.precision()?;
        let (result, factor) = solve(estimate)?;
        let spent = finished.iter().map(|finished| finished.spent).fold(0.0, f64::max)
            + SOLVE * (rows as f64).powi(3);
        let has_room = 0.0 < reached && reached <= target && BUDGET - spent > FRESH_START * BUDGET;
        let Some(factor) = factor.filter(|_| has_room) else { return Ok(result) };
        target = reached / factor;
        let finer = |problem: &Problem| {
            let mut setup = problem.setup.clone();
            setup.settings.precision = Some(target);
            Pursuit::new(&Problem::new(Arc::clone(&problem.bound), setup)?, target, spent).finish()
        };
        finished = problems.iter().map(finer).collect::<Result<_, _>>()?;
        if task.join(&finished).precision()? >= reached {
            return Ok(result);
        }
    }
}
