//! Gradient variances from samples. Each input gets draws of its own, so that the cost does not
//! grow with many inputs.

use derive_more::AddAssign;
use qntk_kernel::context::{Progress, Stage};
use rayon::prelude::*;

use super::ranges::live_ranges;
use crate::statistics::{rests_on_few_draws, unseen_stderr};
use crate::{Budget, Mean, Problem, Result, Variances};

/// The samples asked for are taken this many times over, or once for each input if that is less.
const REPEATS: usize = 4;

/// However small the budget, so many tasks are taken.
const FEWEST_TASKS: usize = 16;

/// Progress is reported after this many tasks.
const TASKS_AT_ONCE: usize = 32;

/// Rounding leaves a derivative of about 1e-16 of its range where the true one is zero. A mean
/// square below this share of the squared range is no more than that.
const ROUNDING: f64 = 1e-26;

/// With fewer effective draws than this, the error also covers the draws that have not come.
const ENOUGH_DRAWS: f64 = 10.0;

/// Unbiased estimates of the variance and of the mean square of one derivative.
#[derive(Clone, Copy, Debug, Default, AddAssign)]
pub(crate) struct Estimates {
    variance: PowerSums,
    mean_square: PowerSums,
}

impl Estimates {
    pub(crate) fn add(&mut self, variance: f64, mean_square: f64) {
        let of = |estimate: f64| PowerSums { sum: estimate, squares: estimate * estimate };
        *self += Self { variance: of(variance), mean_square: of(mean_square) };
    }
}

/// The sum of some estimates, and that of their squares.
#[derive(Clone, Copy, Debug, Default, AddAssign)]
struct PowerSums {
    sum: f64,
    squares: f64,
}

/// How an engine takes its estimates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) default_samples: u64,
    /// The estimates of each variance that one task gives. Those that are zero need not be added.
    pub(crate) per_task: usize,
    /// The operations of one task.
    pub(crate) operations: f64,
    /// If an estimate is a sum of many walks, about what one of them adds. Otherwise infinity.
    pub(crate) step: f64,
}

/// `task` takes its own number and a row, and adds to the estimates of each parameter. Unless the request
/// fixes the samples, they stop where the `budget` ends.
pub(crate) fn sample(
    problem: &Problem,
    plan: Plan,
    budget: &Budget,
    task: impl Fn(u64, usize, &mut [Estimates]) -> Result<()> + Sync,
) -> Result<Variances> {
    let (bound, Plan { per_task, .. }) = (&problem.bound, plan);
    let (rows, parameters) = (bound.rows(), bound.parameters());
    let samples = problem.request.samples.unwrap_or(plan.default_samples) as usize;
    let mut tasks = rows * (samples * rows.min(REPEATS)).div_ceil(rows * per_task);
    if problem.request.samples.is_none() {
        let affordable = ((budget.limit.operations / plan.operations) as usize).max(FEWEST_TASKS);
        tasks =
            tasks.min(if affordable < rows { affordable } else { affordable - affordable % rows });
    }
    budget.spend(tasks as f64 * plan.operations);
    // Too few tasks for all rows are spread over them.
    let row = |number: usize| number * rows / tasks.min(rows) % rows;
    let run = |number: usize| {
        let mut estimates = vec![Estimates::default(); parameters];
        task(number as u64, row(number), &mut estimates).map(|()| estimates)
    };

    let mut totals = vec![Estimates::default(); parameters];
    for first in (0..tasks).step_by(TASKS_AT_ONCE) {
        let [done, total] = [first, tasks].map(|tasks| (tasks * per_task) as u64);
        problem.report_progress(Progress::new(Stage::Variances, done, total))?;
        let numbers = first..tasks.min(first + TASKS_AT_ONCE);
        for part in numbers.into_par_iter().map(run).collect::<Result<Vec<_>>>()? {
            totals.iter_mut().zip(part).for_each(|(total, part)| *total += part);
        }
    }

    let count = (tasks * per_task) as f64;
    let summary = |PowerSums { sum, squares }, range: f64| {
        let (mean, range) = (sum / count, range * range);
        let stderr = ((squares / count - mean * mean).max(0.0) / (count - 1.0).max(1.0)).sqrt();
        let unseen = unseen_stderr(range.min(plan.step), count);
        match mean > ROUNDING * range && range > 0.0 {
            true if rests_on_few_draws(mean, stderr, count, ENOUGH_DRAWS) => {
                (mean, stderr.hypot(unseen))
            }
            true if stderr > 0.0 => (mean, stderr),
            true => (mean, unseen),
            // An estimate below zero still has its scatter.
            false => (0.0, if mean < 0.0 { unseen.max(stderr) } else { unseen }),
        }
    };
    let ranges = live_ranges(problem)?;
    let summaries = |pick: fn(&Estimates) -> PowerSums| {
        totals.iter().zip(&ranges).map(|(total, &range)| summary(pick(total), range)).unzip()
    };
    let (values, stderr) = summaries(|total| total.mean_square);
    let mean_squares = Some(Mean { values, stderr });
    let (values, stderr) = summaries(|total| total.variance);
    let samples = count as u64;
    Ok(Variances { values, stderr, mean_squares, exponents: Vec::new(), samples, is_exact: false })
}
