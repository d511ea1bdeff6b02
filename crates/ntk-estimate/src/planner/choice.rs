//! Which engine serves a task.

use std::sync::Arc;

use ntk_engines::{Budget, Cost, Listed, Method, Outcome, Refusal, Role, Solution};
use qnn_circuit::bound::StateInFront;

use crate::error::choice_of;
use crate::task::Task;
use crate::{Error, Result};

/// The operations that take about a second. Nothing faster is sought for such work.
pub(crate) const QUICK: f64 = 1e8;

/// The operations of a brief try of a truncating engine.
pub(crate) const BRIEF: f64 = 6e8;

/// `auto` always gives an exact engine this many operations, a fraction of a second.
const FREE_OPERATIONS: f64 = 3e7;

/// It also accepts this many multiplications, a second's worth, to form the exact matrix.
const FREE_PRODUCTS: f64 = 1e10;

/// However few the rows, no more features than this come free, since each must be held.
const FREE_FEATURES: f64 = 1e6;

/// A distant epsilon must be announced early, so it earns an exact engine the work of no more
/// samples than this.
const SAMPLES_FOR_EPSILON: f64 = 1e6;

/// The result of an engine that takes no samples in steps.
pub(crate) struct Solved {
    pub(crate) by: Listed,
    pub(crate) solution: Arc<dyn Solution>,
}

/// The exact result, if the settings ask for it or `auto` finds it cheap.
pub(crate) fn solve(task: &Task) -> Result<Option<Solved>> {
    let (method, unlimited) = (task.settings().method, task.limit(f64::INFINITY));
    if method != Method::Auto {
        let named = serving(method, task)?;
        return match named.engine.role().samples_in_steps() {
            true => Ok(None),
            false => solve_by(named, task, &Budget::new(unlimited)).map(Some),
        };
    }
    // Where no sampler takes the task, truncation may. It also serves a projector on more qubits than
    // a state vector holds, which next to no draw would see.
    let is_too_rare =
        || task.bound().facts().projectors.is_some() && serving(Method::Statevector, task).is_err();
    if let Some(truncating) = of_role(Role::Truncating, task).next()
        && (is_too_rare() || sampler(task).is_err())
    {
        return solve_by(truncating, task, &Budget::new(unlimited)).map(Some);
    }
    for exact in of_role(Role::Exact, task) {
        let solved = try_within(exact, task, cost_of_sampling(exact, task)?)?;
        if solved.is_some() {
            return Ok(solved);
        }
    }
    Ok(None)
}

/// The exact result, if an engine foresees that it takes no more than the `limit`.
pub(crate) fn solve_within(task: &Task, limit: Cost) -> Result<Option<Solved>> {
    for exact in of_role(Role::Exact, task) {
        let cost = exact.engine.cost(&task.problem)?;
        if cost.is_foreseen() && cost.fits(&limit) {
            return try_within(exact, task, limit);
        }
    }
    Ok(None)
}

/// The result of an engine, unless it gives up within the `limit`.
pub(crate) fn try_within(by: Listed, task: &Task, limit: Cost) -> Result<Option<Solved>> {
    match solve_by(by, task, &Budget::new(limit)) {
        Err(Error::Engine(error)) if error.is_over_budget() => Ok(None),
        solved => solved.map(Some),
    }
}

/// The result of an engine that takes no samples in steps.
pub(crate) fn solve_by(by: Listed, task: &Task, budget: &Budget) -> Result<Solved> {
    if by.engine.role() == Role::Exact && !by.engine.cost(&task.problem)?.fits(&budget.limit) {
        return Err(with_alternative(ntk_engines::Error::exact_budget(budget.limit.bytes), task));
    }
    match by.run(&task.problem, budget).map_err(|error| with_alternative(error, task))? {
        Outcome::Solved(solution) => Ok(Solved { by, solution }),
        Outcome::Sampling(_) => unreachable!("{:?} samples, against its role", by.engine),
    }
}

/// The engine that takes the samples.
pub(crate) fn sampler(task: &Task) -> Result<Listed> {
    let method = task.settings().method;
    if method != Method::Auto {
        return serving(method, task);
    }
    if let Some(sliced) = of_role(Role::BitSliced, task).next() {
        return Ok(sliced);
    }
    let candidates = of_role(Role::Branching, task).chain(of_role(Role::Simulating, task));
    match least_effort(candidates, task)? {
        Some((listed, _)) => Ok(listed),
        // Real networks take every class, so their refusal is the one that tells why nothing does.
        None => match task.bound().facts().state {
            StateInFront::Amplitudes(_) => serving(Method::Statevector, task),
            StateInFront::Stabilizer | StateInFront::Product(_) => {
                serving(Method::Propagation, task)
            }
        },
    }
}

/// The first of some engines with the least [effort](ntk_engines::Engine::effort), and that effort.
/// An engine may find only in a trial that the task is too much for it, which is an error if all do.
pub(crate) fn least_effort(
    engines: impl Iterator<Item = Listed>,
    task: &Task,
) -> Result<Option<(Listed, f64)>, ntk_engines::Error> {
    let (mut best, mut failure): (Option<(Listed, f64)>, _) = (None, None);
    for listed in engines {
        match listed.engine.effort(&task.problem, best.map_or(f64::INFINITY, |(_, least)| least)) {
            Ok(effort) if best.is_some_and(|(_, least)| least <= effort) => {}
            Ok(effort) => best = Some((listed, effort)),
            Err(error @ ntk_engines::Error::Kernel(qntk_kernel::Error::Cancelled)) => {
                return Err(error);
            }
            Err(error) => failure = Some(error),
        }
    }
    failure.filter(|_| best.is_none()).map_or(Ok(best), Err)
}

/// One sampler for several tasks: the first that one of them would choose and that all accept.
pub(crate) fn common_sampler(tasks: &[Task]) -> Result<Listed> {
    for task in tasks {
        let listed = sampler(task)?;
        if tasks.iter().all(|task| accepts(listed, task)) {
            return Ok(listed);
        }
    }
    let cause = "no one method samples all these observables, so they cannot share a checkpoint";
    Err(Error::Setting(format!("{cause}; leave out the setting `checkpoint`")))
}

/// What was `attempted`, unless a sum of Pauli strings has outgrown its budget there. Real networks then do
/// the work `again`.
pub(crate) fn or_by_simulation<T>(
    task: &Task,
    attempted: Result<T>,
    again: impl FnOnce(Listed) -> Result<T>,
) -> Result<T> {
    if let Err(Error::Engine(ntk_engines::Error::SumBudget { .. })) = attempted
        && let Some((simulating, _)) = least_effort(of_role(Role::Simulating, task), task)?
    {
        return again(simulating);
    }
    attempted
}

/// An engine's error, with a method that can do what that engine could not.
pub(crate) fn with_alternative(mut error: ntk_engines::Error, task: &Task) -> Error {
    match &mut error {
        ntk_engines::Error::Unbounded { alternative, .. } => {
            *alternative =
                of_role(Role::Simulating, task).next().map(|listed| listed.method.name());
        }
        ntk_engines::Error::ExactBudget { alternative, .. } => {
            *alternative = any_sampling(task).map(Method::name);
        }
        ntk_engines::Error::TensorTrainBudget { alternative, .. } => {
            *alternative = for_rare_hits(task).map(Method::name);
        }
        _ => {}
    }
    error.into()
}

/// Of the methods that take samples of this task, the one that best resolves a tiny kernel.
pub(crate) fn for_rare_hits(task: &Task) -> Option<Method> {
    let resampling = of_role(Role::Resampling, task).next();
    resampling.map(|listed| listed.method).or_else(|| any_sampling(task))
}

/// A method that samples this task. Unlike [`sampler`], it takes no trial run.
fn any_sampling(task: &Task) -> Option<Method> {
    let roles = [Role::BitSliced, Role::Branching, Role::Simulating];
    roles.into_iter().find_map(|role| of_role(role, task).next()).map(|listed| listed.method)
}

pub(crate) fn accepts(listed: Listed, task: &Task) -> bool {
    listed.engine.accepts(&task.problem).is_ok()
}

/// Every engine of the list, in its order.
pub(crate) fn all() -> impl Iterator<Item = Listed> {
    Method::all().into_iter().flat_map(Method::engines)
}

/// The engines of a role that serve their method on this task.
pub(crate) fn of_role(role: Role, task: &Task) -> impl Iterator<Item = Listed> {
    let has_role = move |listed: &Listed| listed.engine.role() == role;
    let methods =
        Method::all().into_iter().filter(move |method| method.engines().any(|it| has_role(&it)));
    methods
        .filter_map(|method| method.engines().find(|&listed| accepts(listed, task)))
        .filter(has_role)
}

/// The engine that serves a method, or else the refusal of the one that takes the most circuits.
pub(crate) fn serving(method: Method, task: &Task) -> Result<Listed> {
    let mut last = Refusal::LeftToAnother;
    for listed in method.engines() {
        match listed.engine.accepts(&task.problem) {
            Ok(_) => return Ok(listed),
            Err(refusal) => last = refusal,
        }
    }
    let mut alternatives = Method::all();
    alternatives.retain(|other| other.engines().any(|listed| accepts(listed, task)));
    let facts = task.bound().facts();
    if let (Some(noise), StateInFront::Amplitudes(_), []) =
        (facts.channels.first(), &facts.state, &alternatives[..])
    {
        return Err(Error::Setting(format!(
            "no method takes noise, such as {noise}, in this circuit together with amplitudes; leave \
             out one of the two"
        )));
    }
    Err(match last {
        Refusal::Gate(obstacle) => Error::Unsuited { method, obstacle, alternatives },
        Refusal::Init => Error::Setting(format!(
            "the method `{method}` needs uniform parameters; for {} use {}",
            task.settings().inits(),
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
        Refusal::Other(error) => error.into(),
    })
}

/// What sampling would cost, which is what `auto` lets an `exact` engine try with.
fn cost_of_sampling(exact: Listed, task: &Task) -> Result<Cost> {
    let (settings, problem, sampler) = (task.settings(), &task.problem, sampler(task)?.engine);
    let for_epsilon = settings.epsilon.map(|epsilon| epsilon.powi(-2).min(SAMPLES_FOR_EPSILON));
    let samples = for_epsilon.unwrap_or(
        settings.samples.unwrap_or(sampler.default_samples().min(sampler.useful_samples(problem)?))
            as f64,
    );
    let each = sampler.cost(problem)?;
    let free_features = (FREE_PRODUCTS / (task.bound().rows() as f64).powi(2)).min(FREE_FEATURES);
    // On other circuits than Clifford ones a try is mostly in vain, unless they are tiny.
    let is_hopeful = sampler.role() == Role::BitSliced || exact.engine.cost(problem)?.is_foreseen();
    let free = task.granted(FREE_OPERATIONS);
    let most = if is_hopeful { f64::INFINITY } else { free };
    Ok(Cost {
        operations: free.max(samples * each.operations).min(most),
        features: free_features.max(samples * each.features),
        bytes: problem.memory_limit(),
    })
}

#[cfg(test)]
mod tests {

    use pauli::PauliWord;
    use qnn_circuit::{Channel, Circuit, Model};

    use super::*;
    use crate::Settings;
    use crate::task::Setup;

    /// Sequential Monte Carlo would pass over the channels, and give the kernel without noise.
    #[test]
    fn auto_has_no_resampling_engine_for_a_noisy_circuit() -> Result<(), Error> {
        let setup = Setup::new(Settings::default());
        for (noisy_qubits, engines) in [(0..0, 1), (0..1, 0)] {
            let mut circuit = Circuit::new(1, 0);
            circuit.trainable(PauliWord::y(0)).noise(&Channel::Depolarizing(0.1), noisy_qubits);
            circuit.trainable(PauliWord::x(0));
            let distributions = setup.settings.distributions(circuit.parameter_names())?;
            let bound = Model::new(circuit, PauliWord::z(0))?.bind(&[[]])?;
            let task = Task::new(bound, distributions, setup.clone(), None)?;
            assert_eq!(of_role(Role::Resampling, &task).count(), engines);
        }
        Ok(())
    }
}
