//! The weights of all Pauli paths as a tensor train, or matrix product state (MPS), along a line of
//! the qubits.
//!
//! The [paths](crate::paths) engines list the words in which paths end. On a barren plateau there
//! are 4ⁿ of them, each nearly invisible. But their weights are weakly correlated along a line, so
//! a product of small matrices, one for each qubit and letter, holds them all. That gives errors
//! relative to the kernel, however small it is, and a projector is as cheap as a word.
//!
//! | Step | Modules |
//! |---|---|
//! | The observable twice over becomes a few trains | [`terms`], [`start`] |
//! | The circuit becomes layers of sparse tensors on a line | [`mpo`], [`order`], [`layer`], [`site`], joined in a [`plan`] |
//! | The trains pass the layers, at finer and finer levels | [`truncation`], [`convergence`], within a [`meter`]'s budget |
//! | The inputs are put in | [`reading`], [`kernel`], [`variance`] |
//! | For many rows, words are drawn from them | [`words`] |

mod convergence;
mod environment;
mod kernel;
mod layer;
mod meter;
mod mpo;

mod pair;
mod plan;
mod reading;
mod site;
mod start;
mod terms;
mod train;
mod truncation;
mod variance;
mod words;

use std::sync::Arc;

use convergence::{Converged, converge};
use kernel::TrainKernel;
use meter::{TrainMeter, WORK_IN_AN_OPERATION};
use plan::LayerPlan;
use reading::{Inputs, Rows};
use site::Degree;
use terms::Terms;
use train::Scaled;

use crate::features::explicit::ExplicitKernel;
use crate::features::explicit::terms::Terms as FeatureTerms;
use crate::features::explicit::words::{Words, most_words};
use crate::problem::clifford_view;
use crate::solution::of_engine;
use crate::turns::Turns;
use crate::{
    Accepted, Budget, Engine, Mean, Outcome, Problem, Refusal, Result, Role, Solution, Takes,
    Variances, WORK_LIMIT,
};

/// The tensor train converges to this share of the precision that is asked for. One more level costs
/// little, and fitting amplifies the errors of a kernel.
const MARGIN: f64 = 0.1;

/// Gradient variances may take this many budgets, since the pass of each of a few rows takes about
/// as long as the kernel did.
const VARIANCE_BUDGETS: f64 = 4.0;

/// The engine.
#[derive(Debug)]
pub(crate) struct TensorTrain;

/// A problem as the tensor train sees it.
struct CompiledTrain {
    turns: Turns,
    terms: Terms,
    plan: LayerPlan,
    inputs: Arc<Inputs>,
    /// Those by which the train is converged and narrowed.
    typical: Inputs,
}

/// The level at which the kernel has converged.
struct ConvergedAt(usize);

impl Engine for TensorTrain {
    fn role(&self) -> Role {
        Role::Truncating
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: true, any_cones: true }.check(problem)?;
        Turns::suit(problem).map(|()| accepted)
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let kernel = metered(problem, budget, |meter| kernel(problem, meter))?;
        Ok(Outcome::Solved(Arc::new(kernel)))
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        _: u64,
    ) -> Result<Arc<dyn Solution>> {
        let TrainKernel { words: Some(words), inputs, mean, .. } = of_engine(&*found) else {
            return Ok(found);
        };
        let basis = Arc::new(Words {
            sites: inputs.states.as_slice().into(),
            features: words.features.clone(),
        });
        let is_thinned = words.terms.iter().any(|term| !term.noise.is_empty());
        let terms =
            FeatureTerms { trained: words.terms.clone(), is_thinned, ..FeatureTerms::default() };
        Ok(Arc::new(ExplicitKernel::new(
            problem,
            basis,
            terms,
            mean.values.clone(),
            Some(&*found),
        )?))
    }

    /// The `budget` is for the kernel, if that has not converged yet.
    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        let compiled = compiled(problem)?;
        let CompiledTrain { turns, terms, plan, inputs, typical } = &*compiled;
        metered(problem, budget, |meter| {
            let mut level =
                || Ok(converge(plan, Degree::Counted, typical, target(problem), meter)?.level);
            let level = problem.compiled(|| level().map(ConvergedAt))?.0;
            meter.allowed = meter.spent + VARIANCE_BUDGETS * WORK_IN_AN_OPERATION * WORK_LIMIT;
            variance::variances(plan, level, terms.interfere, inputs, turns.parameters, meter)
                .map(Some)
        })
    }
}

fn target(problem: &Problem) -> f64 {
    MARGIN * problem.request.precision
}

fn kernel(problem: &Problem, meter: &mut TrainMeter<'_>) -> Result<TrainKernel> {
    let (compiled, target) = (compiled(problem)?, target(problem));
    let CompiledTrain { terms, plan, inputs, typical, .. } = &*compiled;
    let projectors = projector_mean(&compiled, target, meter)?;
    let converged = converge(plan, Degree::Counted, typical, target, meter)?;
    let settled_precision = (converged.error > target).then_some(converged.error / MARGIN);
    if converged.error <= problem.request.precision {
        problem.compiled(|| Ok(ConvergedAt(converged.level)))?;
    }
    // Narrowing saves more than it takes.
    meter.allowed = meter.allowed.max(WORK_IN_AN_OPERATION * WORK_LIMIT);
    let converged =
        Arc::new(converged.for_all_pairs(typical, problem.deciding_rows(), target, meter)?);
    let words = match most_to_draw(problem, &converged).filter(|_| terms.projectors.is_empty()) {
        Some(most) => {
            let steering = inputs_of(&Turns::new(&problem.steering()?.clifford()?), problem);
            converged.fine.words(&steering, most, problem.request.seed, meter)?.map(Arc::new)
        }
        None => None,
    };
    let values =
        terms.steady.iter().zip(&projectors.values).map(|(steady, more)| steady + more).collect();
    let mean = Mean { values, stderr: projectors.stderr.clone() };
    Ok(TrainKernel {
        converged,
        inputs: Arc::clone(inputs),
        mean,
        projectors,
        unit: 0,
        target,
        settled_precision,
        words,
    })
}

/// The words to draw, where features are asked for or all pairs of the training rows would take too long.
fn most_to_draw(problem: &Problem, converged: &Converged) -> Option<usize> {
    let rows = problem.deciding_rows();
    let is_slow = converged.cost(rows * (rows + 1) / 2) > WORK_IN_AN_OPERATION * WORK_LIMIT / 2.0;
    most_words(problem).filter(|_| is_slow || problem.request.features.is_some())
}

fn inputs_of(turns: &Turns, problem: &Problem) -> Inputs {
    Inputs { states: turns.states.clone(), rows: turns.rows, simd: problem.request.simd }
}

/// Does `work` on a meter for the `budget`, and counts what it took.
fn metered<T>(
    problem: &Problem,
    budget: &Budget,
    work: impl FnOnce(&mut TrainMeter<'_>) -> T,
) -> T {
    let mut meter = TrainMeter::new(problem, budget.limit.operations.min(WORK_LIMIT));
    let result = work(&mut meter);
    budget.spend(meter.spent / WORK_IN_AN_OPERATION);
    result
}

fn compiled(problem: &Problem) -> Result<Arc<CompiledTrain>> {
    problem.compiled(|| {
        let turns = Turns::new(&problem.clifford()?);
        let terms = Terms::new(&turns, &problem.bound)?;
        let plan =
            LayerPlan::new(&turns, &terms.couples, &mut TrainMeter::new(problem, WORK_LIMIT))?;
        let typical = inputs_of(&Turns::new(&clifford_view(&*problem.typical()?)?), problem);
        Ok(CompiledTrain {
            inputs: Arc::new(inputs_of(&turns, problem)),
            turns,
            terms,
            plan,
            typical,
        })
    })
}

/// The mean of the terms that stay products, from a tensor train of their own.
fn projector_mean(
    compiled: &CompiledTrain,
    target: f64,
    meter: &mut TrainMeter<'_>,
) -> Result<Mean> {
    let CompiledTrain { turns, terms, inputs, typical, .. } = compiled;
    if terms.projectors.is_empty() {
        return Ok(Mean::exact(vec![0.0; inputs.rows]));
    }
    let plan = LayerPlan::new(turns, &terms.projectors, meter)?;
    let converged = converge(&plan, Degree::Ignored, typical, target, meter)?;
    let diagonal: Vec<Rows> = (0..inputs.rows).map(|row| [row; 2]).collect();
    let means: Vec<Scaled> =
        converged.fine.read(inputs, &diagonal).iter().map(|reading| reading.moment).collect();
    let error = converged.error * Scaled::largest(means.iter().copied()).in_units(0);
    Ok(Mean {
        values: means.iter().map(|mean| mean.in_units(0)).collect(),
        stderr: vec![error; inputs.rows],
    })
}
