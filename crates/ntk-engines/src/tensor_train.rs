//! The weights of all Pauli paths as a tensor train along a line of the qubits.
//!
//! The [paths](crate::paths) engines list the words in which paths end. On a barren plateau there
//! are 4ⁿ of them, each nearly invisible. But their weights are weakly correlated along a line, so
//! a product of small matrices, one for each qubit and letter, holds them all. That gives errors
//! relative to the kernel, however small it is, and a projector is as cheap as a word.
//!
//! | Step | Modules |
//! |---|---|
//! | The observable twice over becomes a few trains | [`terms`], [`start`] |
//! | The circuit becomes layers of sparse tensors on a line | [`web`], [`order`], [`layer`], [`site`], joined in a [`plan`] |
//! | The trains pass the layers, at finer and finer levels | [`rounding`], [`settling`], within a [`meter`]'s budget |
//! | The inputs are put in | [`reading`], [`kernel`], [`variance`] |

mod edge;
mod kernel;
mod layer;
mod meter;
mod order;
mod pair;
mod plan;
mod reading;
mod rounding;
mod settling;
mod site;
mod start;
mod terms;
mod train;
mod variance;
mod web;

use std::sync::Arc;

use kernel::Kernel;
use meter::{Meter, WORK_IN_AN_OPERATION};
use plan::Plan;
use reading::{Inputs, Rows};
use settling::settle;
use site::Degree;
use terms::Terms;
use train::Scaled;

use crate::Error;
use crate::engine::{Accepted, Budget, Engine, Outcome, Refusal, Role, Takes, WORK_LIMIT};
use crate::problem::Problem;
use crate::solution::Mean;
use crate::turns::Turns;
use crate::variances::Variances;

/// The chain settles to this share of the precision that is asked for. One more level costs
/// little, and fitting amplifies the errors of a kernel.
const MARGIN: f64 = 0.1;

/// Gradient variances may take this many budgets, since the pass of each of a few rows takes about
/// as long as the kernel did.
const VARIANCE_BUDGETS: f64 = 4.0;

/// The engine.
#[derive(Debug)]
pub(crate) struct Chain;

/// A problem as the chain sees it.
struct Compiled {
    turns: Turns,
    terms: Terms,
    plan: Plan,
    inputs: Arc<Inputs>,
}

/// The level at which the kernel has settled.
struct SettledAt(usize);

impl Engine for Chain {
    fn role(&self) -> Role {
        Role::Truncating
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: true, any_cones: true }.check(problem)?;
        Turns::suit(problem).map(|()| accepted)
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Error> {
        let kernel = metered(problem, budget, |meter| kernel(problem, meter))?;
        Ok(Outcome::Solved(Arc::new(kernel)))
    }

    /// The `budget` is for the kernel, if that has not settled yet.
    fn gradient_variances(
        &self,
        problem: &Problem,
        budget: &Budget,
    ) -> Result<Option<Variances>, Error> {
        let compiled = compiled(problem)?;
        let Compiled { turns, terms, plan, inputs } = &*compiled;
        let found = metered(problem, budget, |meter| {
            let mut level =
                || Ok(settle(plan, Degree::Counted, inputs, target(problem), meter)?.level);
            let level = problem.compiled(|| level().map(SettledAt))?.0;
            meter.allowed = meter.spent + VARIANCE_BUDGETS * WORK_IN_AN_OPERATION * WORK_LIMIT;
            variance::variances(plan, level, terms.interfere, inputs, turns.parameters, meter)
        })?;
        Ok(Some(Variances {
            values: found.iter().map(|variance| variance.value).collect(),
            stderr: found.iter().map(|variance| variance.error).collect(),
            mean_squares: None,
            exponents: found.iter().map(|variance| variance.exponent).collect(),
            samples: 0,
            is_exact: false,
        }))
    }
}

fn target(problem: &Problem) -> f64 {
    MARGIN * problem.request.precision
}

fn kernel(problem: &Problem, meter: &mut Meter<'_>) -> Result<Kernel, Error> {
    let (compiled, target) = (compiled(problem)?, target(problem));
    let Compiled { terms, plan, inputs, .. } = &*compiled;
    let projectors = projector_mean(&compiled, target, meter)?;
    let settled = settle(plan, Degree::Counted, inputs, target, meter)?;
    if settled.error <= problem.request.precision {
        problem.compiled(|| Ok(SettledAt(settled.level)))?;
    }
    // Narrowing saves more than it takes.
    meter.allowed = meter.allowed.max(WORK_IN_AN_OPERATION * WORK_LIMIT);
    let settled = Arc::new(settled.for_all_pairs(inputs, target, meter)?);
    let values =
        terms.steady.iter().zip(&projectors.values).map(|(steady, more)| steady + more).collect();
    let mean = Mean { values, stderr: projectors.stderr.clone() };
    Ok(Kernel { settled, inputs: Arc::clone(inputs), mean, projectors, unit: 0, target })
}

/// Does `work` on a meter for the `budget`, and counts what it took.
fn metered<T>(problem: &Problem, budget: &Budget, work: impl FnOnce(&mut Meter<'_>) -> T) -> T {
    let mut meter = Meter::new(problem, budget.limit.operations.min(WORK_LIMIT));
    let result = work(&mut meter);
    budget.spend(meter.spent / WORK_IN_AN_OPERATION);
    result
}

fn compiled(problem: &Problem) -> Result<Arc<Compiled>, Error> {
    problem.compiled(|| {
        let turns = Turns::new(&problem.clifford()?);
        let terms = Terms::new(&turns, &problem.bound)?;
        let plan = Plan::new(&turns, &terms.couples, &mut Meter::new(problem, WORK_LIMIT))?;
        let inputs = Arc::new(Inputs {
            states: turns.states.clone(),
            rows: turns.rows,
            simd: problem.request.simd,
        });
        Ok(Compiled { turns, terms, plan, inputs })
    })
}

/// The mean of the terms that stay products, from a chain of their own.
fn projector_mean(compiled: &Compiled, target: f64, meter: &mut Meter<'_>) -> Result<Mean, Error> {
    let Compiled { turns, terms, inputs, .. } = compiled;
    if terms.projectors.is_empty() {
        return Ok(Mean::exact(vec![0.0; inputs.rows]));
    }
    let settled = settle(
        &Plan::new(turns, &terms.projectors, meter)?,
        Degree::Ignored,
        inputs,
        target,
        meter,
    )?;
    let diagonal: Vec<Rows> = (0..inputs.rows).map(|row| [row; 2]).collect();
    let means: Vec<Scaled> =
        settled.fine.read(inputs, &diagonal).iter().map(|reading| reading.moment).collect();
    let error = settled.error * Scaled::largest(means.iter().copied()).in_units(0);
    Ok(Mean {
        values: means.iter().map(|mean| mean.in_units(0)).collect(),
        stderr: vec![error; inputs.rows],
    })
}
