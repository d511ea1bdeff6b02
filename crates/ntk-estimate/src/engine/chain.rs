//! The weights of all Pauli paths as a tensor train along a line of the qubits.
//!
//! The [paths](super::paths) engines list the words in which paths end. On a barren plateau there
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

pub(crate) use kernel::Kernel;
use meter::{Meter, WORK_IN_AN_OPERATION};
use plan::Plan;
use reading::{Inputs, Rows};
use settling::settle;
use site::Degree;
use terms::Terms;
use train::Scaled;

use super::turns::Turns;
use super::{Cost, Engine, Outcome, Refusal, Role, Variances};
use crate::estimate::solution::Mean;
use crate::precision::BUDGET;
use crate::problem::Problem;
use crate::{Error, Method};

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

impl Chain {
    /// The kernel within so many `operations`, and how many of them it took or failed in.
    pub(crate) fn run(problem: &Problem, operations: f64) -> (Result<Arc<Kernel>, Error>, f64) {
        let mut meter = meter(problem, operations);
        (kernel(problem, &mut meter).map(Arc::new), meter.spent / WORK_IN_AN_OPERATION)
    }

    /// Whether a kernel has its full margin, so that its budget did not cut it short.
    pub(crate) fn has_settled(kernel: &Kernel, problem: &Problem) -> bool {
        kernel.settled.error <= target(problem)
    }

    /// The gradient variances. If the kernel has not settled yet, it may take so many `operations`.
    pub(crate) fn variances(problem: &Problem, operations: f64) -> Result<Variances, Error> {
        let compiled = compiled(problem)?;
        let Compiled { turns, terms, plan, inputs } = &*compiled;
        let settled = || {
            settle(plan, Degree::Counted, inputs, target(problem), &mut meter(problem, operations))
        };
        let level = problem.compiled(|| Ok(SettledAt(settled()?.level)))?.0;
        let mut meter = meter(problem, BUDGET);
        meter.allowed *= VARIANCE_BUDGETS;
        let found = variance::variances(
            plan,
            level,
            terms.interfere,
            inputs,
            turns.parameters,
            &mut meter,
        )?;
        Ok(Variances {
            values: found.iter().map(|variance| variance.value).collect(),
            stderr: found.iter().map(|variance| variance.error).collect(),
            mean_squares: None,
            exponents: found.iter().map(|variance| variance.exponent).collect(),
            method: Method::Chain,
            samples: 0,
        })
    }
}

impl Engine for Chain {
    fn method(&self) -> Method {
        Method::Chain
    }

    fn role(&self) -> Role {
        Role::Rounded
    }

    fn suits(&self, problem: &Problem) -> Result<(), Refusal> {
        Turns::suit(problem)
    }

    fn cost(&self, _: &Problem) -> Result<Cost, Error> {
        Ok(Cost::default())
    }

    fn begin(&self, problem: &Problem, budget: Cost) -> Result<Outcome, Error> {
        Ok(Outcome::Solved(Self::run(problem, budget.operations).0?))
    }

    fn gradient_variances(&self, problem: &Problem) -> Result<Variances, Error> {
        Self::variances(problem, BUDGET)
    }
}

fn target(problem: &Problem) -> f64 {
    MARGIN * problem.settings().target()
}

fn kernel(problem: &Problem, meter: &mut Meter<'_>) -> Result<Kernel, Error> {
    let (compiled, target) = (compiled(problem)?, target(problem));
    let Compiled { terms, plan, inputs, .. } = &*compiled;
    let projectors = projector_mean(&compiled, target, meter)?;
    let settled = settle(plan, Degree::Counted, inputs, target, meter)?;
    if settled.error <= problem.settings().target() {
        problem.compiled(|| Ok(SettledAt(settled.level)))?;
    }
    // Narrowing saves more than it takes.
    meter.allowed = meter.allowed.max(WORK_IN_AN_OPERATION * BUDGET);
    let settled = Arc::new(settled.for_all_pairs(inputs, target, meter)?);
    let values =
        terms.steady.iter().zip(&projectors.values).map(|(steady, more)| steady + more).collect();
    let mean = Mean { values, stderr: projectors.stderr.clone() };
    Ok(Kernel { settled, inputs: Arc::clone(inputs), mean, projectors, unit: 0 })
}

/// A meter for so many `operations`, and for no more than the whole budget.
fn meter(problem: &Problem, operations: f64) -> Meter<'_> {
    let operations = operations.min(BUDGET);
    Meter::new(WORK_IN_AN_OPERATION * operations, problem.settings().memory, problem)
}

fn compiled(problem: &Problem) -> Result<Arc<Compiled>, Error> {
    problem.compiled(|| {
        let turns = Turns::new(&problem.clifford()?);
        let terms = Terms::new(&turns, problem.bound.measured())?;
        let plan = Plan::new(&turns, &terms.couples, &mut meter(problem, f64::INFINITY))?;
        let inputs = Arc::new(Inputs {
            states: turns.states.clone(),
            rows: turns.rows,
            simd: problem.setup.simd,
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
