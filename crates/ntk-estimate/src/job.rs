//! From a problem to its estimate, by whichever engine serves it.

mod pursuit;

pub(crate) use pursuit::{BRIEF, Finished};
use std::sync::Arc;

use pursuit::Pursuit;

use crate::engine::{choice, faint, point};
use crate::precision::BUDGET;
use crate::problem::Problem;
use crate::{Error, Estimate, Method, Run};

/// A finer estimate repeats the work so far, so it is tried only while this share of the budget
/// is left.
const FRESH_START: f64 = 2.0 / 3.0;

/// A solve takes about this many operations for each cubed row.
const SOLVE: f64 = 0.02;

pub(crate) fn estimate(problem: Problem) -> Result<Estimate, Error> {
    Ok(finish(&problem)?.estimate)
}

pub(crate) fn finish(problem: &Problem) -> Result<Finished, Error> {
    let finished = finish_once(problem);
    if problem.settings().method != Method::Auto {
        return finished;
    }
    // A rare walk may outgrow its budget where the trial samples did not.
    choice::or_by_state_vectors(problem, finished, |engine| {
        let mut setup = problem.setup.clone();
        (setup.settings.method, setup.settings.precision) =
            (engine.method(), problem.settings().aim());
        finish_once(&Problem::new(Arc::clone(&problem.bound), setup)?)
    })
}

pub(crate) fn finish_each(problems: &[Problem]) -> Result<Vec<Finished>, Error> {
    problems.iter().map(finish).collect()
}

fn finish_once(problem: &Problem) -> Result<Finished, Error> {
    let finished = compute(problem)?;
    Ok(Finished { estimate: faint::checked(finished.estimate, problem)?, ..finished })
}

fn compute(problem: &Problem) -> Result<Finished, Error> {
    if let Some(solved) = point::solve(problem)? {
        return Ok(Finished::at_once(solved, problem));
    }
    if let Some(target) = problem.settings().aim() {
        return Pursuit::new(problem, target, 0.0).finish();
    }
    if let Some(solved) = choice::solve(problem)? {
        return Ok(Finished::at_once(solved, problem));
    }
    let engine = choice::sampler(problem)?;
    Ok(Finished { engine, estimate: Run::by(engine, problem)?.finish()?, spent: 0.0 })
}

/// See [`Estimator::refining`](crate::Estimator::refining). The `problems` share their settings, and
/// each has a budget of its own. `join` makes one estimate of their results.
pub(crate) fn refining<T, E: From<Error>>(
    problems: &[Problem],
    join: impl Fn(&[Finished]) -> Estimate,
    mut solve: impl FnMut(Estimate) -> Result<(T, Option<f64>), E>,
) -> Result<T, E> {
    let (settings, mut finished) = (problems[0].settings(), finish_each(problems)?);
    let Some(mut target) = settings.aim().filter(|_| settings.precision.is_none()) else {
        return Ok(solve(join(&finished))?.0);
    };
    let rows = problems.iter().map(|problem| problem.bound.rows()).max().unwrap_or(0);
    loop {
        let estimate = join(&finished);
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
        if join(&finished).precision()? >= reached {
            return Ok(result);
        }
    }
}
