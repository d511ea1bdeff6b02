//! Which engine serves a problem.

use std::sync::Arc;

use qnn_circuit::bound::StateInFront;

use super::list::{ENGINES, TAKE_PROJECTORS};
use super::{Cost, Engine, Outcome, Refusal, Role};
use crate::estimate::solution::Solution;
use crate::method::choice_of;
use crate::problem::Problem;
use crate::{Error, Method};

/// `auto` always gives an exact engine this many operations, a fraction of a second.
const FREE_OPERATIONS: f64 = 3e7;

/// It also accepts this many multiplications, a second's worth, to form the exact matrix.
const FREE_PRODUCTS: f64 = 1e10;

/// However few the rows, no more features than this come free, since each must be held.
const FREE_FEATURES: f64 = 1e6;

/// A distant epsilon must be announced early, so it earns an exact engine the work of no more
/// samples than this.
const SAMPLES_FOR_EPSILON: f64 = 1e6;

/// The result of an engine that takes no samples.
pub(crate) struct Solved {
    pub(crate) engine: &'static dyn Engine,
    pub(crate) solution: Arc<dyn Solution>,
}

/// The exact result, if the settings ask for it or `auto` finds it cheap.
pub(crate) fn solve(problem: &Problem) -> Result<Option<Solved>, Error> {
    let settings = problem.settings();
    if settings.method != Method::Auto {
        let engine = serving(settings.method, problem)?;
        return match engine.role().samples_in_steps() {
            true => Ok(None),
            false => solve_by(engine, problem, Cost::within(settings.memory)),
        };
    }
    // Where no sampler takes the problem, as with a projector on many qubits, the chain may.
    if let Some(engine) = suited(Role::Rounded, problem).next()
        && sampler(problem).is_err()
    {
        return solve_by(engine, problem, Cost::within(settings.memory));
    }
    for engine in suited(Role::Exact, problem) {
        match solve_by(engine, problem, budget_of_sampling(engine, problem)?) {
            Err(Error::ExactBudget { .. }) => {}
            solved => return solved,
        }
    }
    Ok(None)
}

/// The exact result, if an engine foresees that it takes no more than the `budget`.
pub(crate) fn solve_within(problem: &Problem, budget: Cost) -> Result<Option<Solved>, Error> {
    for engine in suited(Role::Exact, problem) {
        let cost = engine.cost(problem)?;
        if cost.is_foreseen() && cost.fits(&budget) {
            return solve_by(engine, problem, budget);
        }
    }
    Ok(None)
}

/// The engine that takes the samples.
pub(crate) fn sampler(problem: &Problem) -> Result<&'static dyn Engine, Error> {
    let method = problem.settings().method;
    if method != Method::Auto {
        return serving(method, problem);
    }
    if let Some(engine) = suited(Role::Sliced, problem).next() {
        return Ok(engine);
    }
    let (mut cheapest, mut failure): (Option<(f64, &dyn Engine)>, _) = (None, None);
    for engine in suited(Role::General, problem) {
        // An engine may find only in a trial that the problem is too much for it.
        match engine.effort(problem) {
            Ok(effort) if cheapest.is_some_and(|(least, _)| least <= effort) => {}
            Ok(effort) => cheapest = Some((effort, engine)),
            Err(error) => failure = Some(error),
        }
    }
    match (cheapest, failure) {
        (Some((_, engine)), _) => Ok(engine),
        (None, Some(error)) => or_by_state_vectors(problem, Err(error), Ok),
        // State vectors take every class, so their refusal is the one that tells why nothing does.
        (None, None) => serving(Method::Statevector, problem),
    }
}

/// What was `attempted`, unless a sum of words has outgrown its budget there. State vectors then do
/// the work `again`, or the failure says that they are no way out.
pub(crate) fn or_by_state_vectors<T>(
    problem: &Problem,
    attempted: Result<T, Error>,
    again: impl FnOnce(&'static dyn Engine) -> Result<T, Error>,
) -> Result<T, Error> {
    let Err(Error::SumBudget { gates, words, .. }) = attempted else { return attempted };
    match serving(Method::Statevector, problem) {
        Ok(engine) => again(engine),
        Err(_) => Err(Error::SumBudget { gates, words, is_too_wide: true }),
    }
}

/// The engines of a method that suit a problem, best first.
pub(crate) fn of_method(
    method: Method,
    problem: &Problem,
) -> impl Iterator<Item = &'static dyn Engine> {
    let engines = ENGINES.iter().copied();
    engines.filter(move |engine| engine.method() == method && suits(*engine, problem).is_ok())
}

/// Whether an engine suits a problem. Two facts are checked here, so that no engine can overlook them.
pub(crate) fn suits(engine: &dyn Engine, problem: &Problem) -> Result<(), Refusal> {
    if let Some(projectors) = &problem.bound.facts().projectors
        && !TAKE_PROJECTORS.contains(&engine.method())
    {
        return Err(Refusal::Described(projectors.clone()));
    }
    if !matches!(engine.role(), Role::Rounded | Role::Resampled) {
        problem.bound.check_cones().map_err(|error| Refusal::Other(error.into()))?;
    }
    engine.suits(problem)
}

/// The engine that serves a method, or else the refusal of the one that takes the most circuits.
pub(crate) fn serving(method: Method, problem: &Problem) -> Result<&'static dyn Engine, Error> {
    let mut last = Refusal::LeftToAnother;
    for &engine in ENGINES.iter().filter(|engine| engine.method() == method) {
        match suits(engine, problem) {
            Ok(()) => return Ok(engine),
            Err(refusal) => last = refusal,
        }
    }
    let mut alternatives = Method::all();
    alternatives.retain(|&other| of_method(other, problem).next().is_some());
    let facts = problem.bound.facts();
    let amplitudes = matches!(facts.state, StateInFront::Amplitudes(_)).then_some("amplitudes");
    if let (Some(noise), Some(other), []) =
        (facts.channels.first(), amplitudes.or(facts.projectors.as_deref()), &alternatives[..])
    {
        return Err(Error::Setting(format!(
            "no method takes noise, such as {noise}, in this circuit together with {other}; leave \
             out one of the two"
        )));
    }
    Err(match last {
        Refusal::Gate(obstacle) => Error::Unsuited { method, obstacle, alternatives },
        Refusal::Init => Error::Setting(format!(
            "the method `{method}` needs uniform parameters; for {} use {}",
            problem.settings().inits(),
            choice_of(&alternatives)
        )),
        Refusal::Described(what) => Error::Setting(format!(
            "the method `{method}` cannot take {what}; use {}",
            choice_of(&alternatives)
        )),
        Refusal::LeftToAnother => Error::Setting(format!(
            "the method `{method}` cannot take this circuit; use {}",
            choice_of(&alternatives)
        )),
        Refusal::Other(error) => error,
    })
}

/// The engines of a role that serve their method on this problem.
fn suited(role: Role, problem: &Problem) -> impl Iterator<Item = &'static dyn Engine> {
    let has_role = move |method: &Method| {
        ENGINES.iter().any(|engine| engine.method() == *method && engine.role() == role)
    };
    let methods = Method::all().into_iter().filter(has_role);
    let serving = methods.filter_map(|method| of_method(method, problem).next());
    serving.filter(move |engine| engine.role() == role)
}

fn solve_by(
    engine: &'static dyn Engine,
    problem: &Problem,
    budget: Cost,
) -> Result<Option<Solved>, Error> {
    if !engine.cost(problem)?.fits(&budget) {
        return Err(Error::ExactBudget { bytes: budget.bytes });
    }
    Ok(match engine.begin(problem, budget)? {
        Outcome::Solved(solution) => Some(Solved { engine, solution }),
        Outcome::Sampling(_) => None,
    })
}

/// What sampling would cost, which is what `auto` lets an `exact` engine try with.
fn budget_of_sampling(exact: &dyn Engine, problem: &Problem) -> Result<Cost, Error> {
    let settings = problem.settings();
    let for_epsilon = settings.epsilon.map(|epsilon| epsilon.powi(-2).min(SAMPLES_FOR_EPSILON));
    let sampler = sampler(problem)?;
    let samples =
        for_epsilon.unwrap_or(settings.samples.unwrap_or(sampler.default_samples()) as f64);
    let each = sampler.cost(problem)?;
    let free_features = (FREE_PRODUCTS / (problem.bound.rows() as f64).powi(2)).min(FREE_FEATURES);
    // On other circuits than Clifford ones a try is mostly in vain, unless they are tiny.
    let is_hopeful = sampler.role() == Role::Sliced || exact.cost(problem)?.is_foreseen();
    let most = if is_hopeful { f64::INFINITY } else { FREE_OPERATIONS };
    Ok(Cost {
        operations: FREE_OPERATIONS.max(samples * each.operations).min(most),
        features: free_features.max(samples * each.features),
        bytes: settings.memory,
    })
}
