//! Gradient variances from samples. Each input gets draws of its own, so that the cost does not
//! grow with many inputs.

use rayon::prelude::*;

use super::ranges::live_ranges;
use crate::engine::Variances;
use crate::problem::Problem;
use crate::stats::unseen_stderr;
use crate::{Error, Method, Progress, Stage};

/// The samples asked for are taken this many times over, or once for each input if that is less.
const REPEATS: usize = 4;

/// Progress is reported after this many tasks.
const TASKS_AT_ONCE: usize = 32;

/// Rounding leaves a derivative of about 1e-16 of its range where the true one is zero. A mean
/// square below this share of the squared range is no more than that.
const ROUNDING: f64 = 1e-26;

/// Over some unbiased estimates of one variance, their sum and the sum of their squares.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimates {
    sum: f64,
    squares: f64,
}

impl Estimates {
    pub(crate) fn add(&mut self, estimate: f64) {
        self.sum += estimate;
        self.squares += estimate * estimate;
    }
}

/// How an engine takes its estimates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// The method that progress is reported for.
    pub(crate) method: Method,
    pub(crate) default_samples: u64,
    /// The estimates of each variance that one task gives. Those that are zero need not be added.
    pub(crate) per_task: usize,
    /// If an estimate is a sum of many walks, about what one of them adds. Otherwise infinity.
    pub(crate) step: f64,
}

/// `task` takes its own number and a row, and adds to the estimates of each parameter.
pub(crate) fn sample(
    problem: &Problem,
    plan: Plan,
    task: impl Fn(u64, usize, &mut [Estimates]) -> Result<(), Error> + Sync,
) -> Result<Variances, Error> {
    let (bound, Plan { method, per_task, .. }) = (&problem.bound, plan);
    let (rows, parameters) = (bound.rows(), bound.parameters());
    let samples = problem.settings().samples.unwrap_or(plan.default_samples) as usize;
    let tasks = rows * (samples * rows.min(REPEATS)).div_ceil(rows * per_task);
    let run = |number: usize| {
        let mut estimates = vec![Estimates::default(); parameters];
        task(number as u64, number % rows, &mut estimates).map(|()| estimates)
    };

    let mut totals = vec![Estimates::default(); parameters];
    for first in (0..tasks).step_by(TASKS_AT_ONCE) {
        let [done, total] = [first, tasks].map(|tasks| (tasks * per_task) as u64);
        let progress = Progress { stage: Stage::Variances, ..Progress::new(method, done, total) };
        problem.setup.monitor.send(progress)?;
        let numbers = first..tasks.min(first + TASKS_AT_ONCE);
        for part in numbers.into_par_iter().map(run).collect::<Result<Vec<_>, Error>>()? {
            for (total, part) in totals.iter_mut().zip(part) {
                total.sum += part.sum;
                total.squares += part.squares;
            }
        }
    }

    let count = (tasks * per_task) as f64;
    let summary = |(Estimates { sum, squares }, range): (Estimates, f64)| {
        let (mean, range) = (sum / count, range * range);
        let stderr = ((squares / count - mean * mean).max(0.0) / (count - 1.0).max(1.0)).sqrt();
        match mean > ROUNDING * range && range > 0.0 {
            true if stderr > 0.0 => (mean, stderr),
            seen => (if seen { mean } else { 0.0 }, unseen_stderr(range.min(plan.step), count)),
        }
    };
    let (values, stderr) = totals.into_iter().zip(live_ranges(problem)?).map(summary).unzip();
    Ok(Variances { values, stderr, exponents: Vec::new(), method, samples: count as u64 })
}
