//! Which engine gives the gradient variances.

use ntk_engines::{Budget, Listed, Method, Role, Variances};

use super::choice::{self, BRIEF};
use super::{point, underflow};
use crate::task::Task;
use crate::{Error, Result, Status};

/// The variances of a task whose kernel comes `by` this engine, or from one network, and the method
/// that gave them. A truncating engine steps in where they would say too little.
pub(crate) fn find(by: Option<Listed>, task: &Task) -> Result<(Variances, Method)> {
    let (mut variances, mut source) = match (by, point::solve(task)?) {
        (Some(by), _) => first_that_gives(by, task).map(|(found, by)| (found, Some(by)))?,
        (None, network) => (network.expect("one network gave the kernel").variances(), None),
    };
    let count = |wanted| Status::of_each(&variances).iter().filter(|&&it| it == wanted).count();
    let is_blind = task.settings().aim().is_some()
        && task.settings().method == Method::Auto
        && count(Status::BelowResolution) > count(Status::Alive);
    // Exact tables hold plain doubles, and on a large cone their zeros may be underflows.
    let may_underflow =
        variances.is_exact && underflow::may_underflow(task) && count(Status::Dead) > 0;
    let truncates = |by: Option<Listed>| by.is_some_and(|by| by.engine.role() == Role::Truncating);
    if (is_blind || may_underflow)
        && !truncates(by)
        && let Some(truncating) = choice::of_role(Role::Truncating, task).next()
    {
        match truncating
            .gradient_variances(&task.problem, &Budget::new(task.limit(task.granted(BRIEF))))
        {
            Ok(Some(found)) => (variances, source) = (found, Some(truncating)),
            Err(error) if !error.is_over_budget() => return Err(error.into()),
            Ok(None) | Err(_) => {}
        }
    }
    let zeros_are_unsure =
        if truncates(source) { underflow::may_fade(task) } else { may_underflow };
    if zeros_are_unsure {
        make_zeros_uncertain(&mut variances, task);
    }
    let method = source.filter(|_| !variances.is_exact).map_or(Method::Exact, |by| by.method);
    Ok((variances, method))
}

/// Asks an engine, and then each sampler in the order of the list.
fn first_that_gives(first: Listed, task: &Task) -> Result<(Variances, Listed)> {
    let ask = |listed: Listed| {
        let found =
            listed.gradient_variances(&task.problem, &Budget::new(task.limit(task.budget())))?;
        Ok(found.map(|found| (found, listed)))
    };
    let can_sample =
        |&it: &Listed| it.engine.role().samples_in_steps() && choice::accepts(it, task);
    for listed in [first].into_iter().chain(choice::all().filter(can_sample)) {
        if let Some(found) = choice::or_by_simulation(task, ask(listed), ask)? {
            return Ok(found);
        }
    }
    let cause = "no method gives the gradient variances of this circuit; use a smaller one";
    Err(Error::Setting(cause.into()))
}

/// Gives the least error to each parameter in a light cone, so that no zero reads as certain.
fn make_zeros_uncertain(variances: &mut Variances, task: &Task) {
    for parameter in task.bound().seen_steps().flat_map(|(_, step)| step.parameters()) {
        let of_squares = variances.mean_squares.as_mut().map(|squares| &mut squares.stderr);
        for stderr in of_squares.into_iter().chain([&mut variances.stderr]) {
            stderr[parameter] = stderr[parameter].max(f64::MIN_POSITIVE);
        }
    }
}
