//! Whether a gradient vanishes because of the circuit, or only because of where it starts.

use ntk_engines::{Method, Variances};
use qnn_circuit::Distribution;
use qnn_circuit::bound::Angles;
use qnn_circuit::distribution::Spread;

use super::{Diagnosis, RESOLVED, Status};
use crate::Result;
use crate::planner::{choice, variances};
use crate::task::Task;

/// A formula may be undefined far from its start, so there the start is only widened to this
/// standard deviation.
const WIDE: f64 = 0.3;

/// The status of each parameter, where these are the `variances` at the start. Those after the first
/// `own` stand for a readout, and do not say whether the circuit's gradient vanishes.
pub(super) fn statuses(task: &Task, variances: &Variances, own: usize) -> Result<Vec<Status>> {
    let mut all = Status::of_each(variances);
    let starts_flat = !task.problem.starts_uniform() && is_flat(task, variances, own);
    // A derivative that is zero on an open set is zero everywhere. But one point proves nothing, and
    // close to a stationary point a zero may be an underflow.
    let has_point = task.problem.distributions().iter().any(|distribution| distribution.is_point());
    let is_unproven = (has_point || starts_flat) && all.contains(&Status::Dead);
    if !is_unproven && !starts_flat {
        return Ok(all);
    }
    let wide = match from_wide_starts(task) {
        Err(error) if error.is_cancelled() => return Err(error),
        wide => wide.ok(),
    };
    let elsewhere = wide.as_ref().map_or(vec![Status::BelowResolution; all.len()], Status::of_each);
    let only_starts_flat = starts_flat
        && elsewhere.contains(&Status::Alive)
        && wide.is_some_and(|wide| !is_flat(task, &wide, own));
    for (here, elsewhere) in all.iter_mut().zip(elsewhere) {
        *here = match (*here, elsewhere) {
            (Status::Dead, _) if !is_unproven => Status::Dead,
            (Status::Dead, Status::Alive) => Status::Stationary,
            (Status::Dead, elsewhere) => elsewhere,
            (Status::Alive, _) | (_, Status::Alive) if only_starts_flat => Status::Stationary,
            (here, _) => here,
        };
    }
    Ok(all)
}

/// Whether the first `count` mean square gradients are as small as on a [plateau](Diagnosis::PLATEAU).
fn is_flat(task: &Task, variances: &Variances, count: usize) -> bool {
    let terms = task.bound().measured().all_terms().filter(|term| !term.1.factors().is_empty());
    let limit = Diagnosis::PLATEAU * terms.map(|term| term.0 * term.0).fold(0.0, f64::max);
    let (values, stderr) = variances.squares();
    (0..count).all(|at| variances.plain(at, values[at] + RESOLVED * stderr[at]) < limit)
}

/// The variances of the same circuit from starts that are spread out.
fn from_wide_starts(task: &Task) -> Result<Variances> {
    let mut distributions = task.problem.distributions().to_vec();
    for distribution in &mut distributions {
        match (&task.bound().facts().angles, distribution.spread) {
            (Angles::Affine, _) => *distribution = Distribution::FULL_TURN,
            (_, Spread::Normal(..WIDE) | Spread::Uniform(..WIDE)) => {
                distribution.spread = Spread::Normal(WIDE);
            }
            (Angles::Formula(_), _) => {}
        }
    }
    let wide = task.starting_from(distributions, |settings| {
        (settings.method, settings.samples, settings.epsilon) = (Method::Auto, None, None);
    })?;
    let exact = Method::Exact.engines().find(|&listed| choice::accepts(listed, &wide));
    let by = exact.map_or_else(|| choice::sampler(&wide), Ok)?;
    Ok(variances::find(Some(by), &wide)?.0)
}
