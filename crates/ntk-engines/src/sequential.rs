//! Sequential Monte Carlo: populations of Pauli paths that are resampled on their way, for plateaus
//! that no line is narrow enough for.
//!
//! Plain sampling needs about 1/K paths to see one. A population spends its [`walkers`] on the rare
//! words that will be seen. Independent populations give the error bars, and show when the method
//! fails: their estimates then spread over orders of magnitude, and most lie far too low.

mod course;
mod estimate;
mod walkers;

use std::sync::Arc;

use course::Course;
use estimate::{POPULATIONS, PopulationEstimate};
use rayon::prelude::*;
use walkers::{End, History, Walkers};

use crate::features::explicit::words::{self, most_words};
use crate::problem::clifford_view;
use crate::solution::of_engine;
use crate::turns::Turns;
use crate::{
    Accepted, Budget, Cost, Engine, Error, Outcome, Problem, Purpose, Refusal, Result, Role,
    Solution, Takes, Variances, stream,
};

/// The walkers of all populations together, unless the settings say otherwise.
const DEFAULT_WALKERS: u64 = 1 << 18;

/// The operations of a [`Cost`] that one walker takes for a letter of an axis, and in each stage
/// for itself and for each wire. They were measured on grids.
const LETTER: f64 = 0.018;
const STAGE: f64 = 1.8;
const WIRE: f64 = 0.07;

/// What a walker takes beside its letters, while it is copied.
const WALKER_BYTES: u64 = 64;

/// A population ends in so many words: as many as leave the matrices a few seconds' work.
const ENDS: std::ops::RangeInclusive<usize> = 256..=8192;
const PRODUCTS: f64 = 5e10;

/// For gradient variances a population remembers this many bytes of its past at most, and
/// no more than half the memory holds.
const HISTORY_BYTES: usize = 1 << 27;

/// The engine.
#[derive(Debug)]
pub(crate) struct SequentialMonteCarlo;

struct CompiledCourse {
    turns: Turns,
    /// The same on the [typical](Problem::typical) rows.
    typical: Turns,
    course: Course,
}

/// The walkers of each population, in the first run that resolved the kernel.
struct Resolving(usize);

impl Engine for SequentialMonteCarlo {
    fn role(&self) -> Role {
        Role::Resampling
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: false, projectors: false, any_cones: true }.check(problem)?;
        Turns::suit(problem).map(|()| accepted)
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let course = &compiled(problem)?.course;
        let stage = STAGE + WIRE * course.wires.len() as f64;
        let operations = LETTER * course.length() as f64 + stage * course.stages.len() as f64;
        Ok(Cost { operations, ..Cost::default() })
    }

    fn default_samples(&self) -> u64 {
        DEFAULT_WALKERS
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let walkers = budget.samples.or(problem.request.samples).unwrap_or(DEFAULT_WALKERS);
        budget.spend(walkers as f64 * self.cost(problem)?.operations);
        let compiled = compiled(problem)?;
        let CompiledCourse { turns, typical, course } = &*compiled;
        let size = walkers.div_ceil(POPULATIONS as u64) as usize;
        let lists = each_population(problem, size, 0, Purpose::Populations, |walkers| {
            estimate::features(course, walkers.walk(ends(size, problem.deciding_rows()), None))
        })?;
        let estimate = PopulationEstimate::new(lists, [turns, typical], course, size)?;
        problem.compiled(|| Ok(Resolving(size)))?;
        Ok(Outcome::Solved(Arc::new(estimate)))
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        _: u64,
    ) -> Result<Arc<dyn Solution>> {
        let Some(most) = most_words(problem) else { return Ok(found) };
        match of_engine::<PopulationEstimate>(&*found).merged() {
            merged if merged.weights.len() <= most => Ok(found),
            merged => words::thinned(problem, merged, most, &*found, |view| {
                Turns::new(view).states.into()
            }),
        }
    }

    fn gradient_variances(&self, problem: &Problem, _: &Budget) -> Result<Option<Variances>> {
        let compiled = compiled(problem)?;
        let CompiledCourse { turns, course, .. } = &*compiled;
        let size = problem.compiled(|| Ok(Resolving(DEFAULT_WALKERS as usize / POPULATIONS)))?.0;
        let remembered = 1 + course.length() + course.stages.len();
        let history = HISTORY_BYTES.min(problem.memory().left() as usize / 2);
        let size = size.min(history / remembered).max(1);
        let sums =
            each_population(problem, size, remembered, Purpose::PopulationVariances, |walkers| {
                let mut history = History::default();
                let ends = walkers.walk(ends(size, turns.rows), Some(&mut history));
                let value = |end: &End| {
                    let feature = course.groups[end.group].feature(&end.word);
                    let square = |row| turns.sum(&feature, row).powi(2);
                    end.weight * (0..turns.rows).map(square).sum::<f64>() / turns.rows as f64
                };
                history.by_parameter(ends.iter().map(value).collect(), turns.parameters)
            })?;
        let of = |parameter: usize| estimate::spread(sums.iter().map(|sums| sums[parameter]));
        let spreads: Vec<_> = (0..turns.parameters).map(of).collect();
        // A variance that the populations do not agree on may be anything up to the largest.
        let largest = spreads.iter().map(|spread| spread.mean).fold(f64::MIN_POSITIVE, f64::max);
        let error = |(spread, reached): (&estimate::Spread, bool)| match reached {
            false => 0.0,
            true if spread.mean > 0.0 && spread.is_resolved() => spread.stderr,
            true => largest,
        };
        Ok(Some(Variances {
            values: spreads.iter().map(|spread| spread.mean).collect(),
            mean_squares: None,
            exponents: Vec::new(),
            is_exact: false,
            samples: (size * POPULATIONS) as u64,
            stderr: spreads.iter().zip(course.reaches(turns.parameters)).map(error).collect(),
        }))
    }
}

fn ends(size: usize, rows: usize) -> usize {
    let affordable = PRODUCTS / (POPULATIONS * rows * rows) as f64;
    (affordable as usize).clamp(*ENDS.start(), *ENDS.end()).min(size)
}

/// What `work` makes of each population of `size` walkers, if it has `remembered` so many bytes of
/// each. There are none if no term is turned.
fn each_population<T: Send>(
    problem: &Problem,
    size: usize,
    remembered: usize,
    purpose: Purpose,
    work: impl Fn(Walkers<'_>) -> T + Sync,
) -> Result<Vec<T>> {
    let compiled = compiled(problem)?;
    let course = &compiled.course;
    let walker = WALKER_BYTES + course.wires.len() as u64 + remembered as u64;
    let needed = (size as u64).saturating_mul(walker);
    if size > u32::MAX as usize {
        return Err(Error::Setting(
            "a population holds at most 2^32 walkers; take fewer samples".into(),
        ));
    }
    problem.memory().check("the walkers of one population", needed)?;
    let at_once = problem.memory().threads(needed);
    let mut results = Vec::new();
    while results.len() < POPULATIONS && !course.groups.is_empty() {
        let [done, total] = [results.len(), POPULATIONS].map(|count| (count * size) as u64);
        problem.report(done, total)?;
        let numbers = (results.len()..POPULATIONS.min(results.len() + at_once)).into_par_iter();
        let random = |number: usize| stream(problem.request.seed, purpose, number, size as u64);
        let walkers = |number| Walkers::new(course, size, random(number), problem.request.simd);
        results.par_extend(numbers.map(walkers).map(&work));
    }
    Ok(results)
}

fn compiled(problem: &Problem) -> Result<Arc<CompiledCourse>> {
    problem.compiled(|| {
        let turns = Turns::new(&problem.clifford()?);
        let typical = Turns::new(&clifford_view(&*problem.typical()?)?);
        Ok(CompiledCourse { course: Course::new(&turns, &typical, &problem.bound), turns, typical })
    })
}
