//! Whether a gradient vanishes because of the circuit, or only because of where it starts.

use std::sync::Arc;

use qnn_circuit::Distribution;
use qnn_circuit::bound::Angles;
use qnn_circuit::distribution::Spread;

use super::{Diagnosis, RESOLVED, Status, status, variances};
use crate::engine::{Variances, choice};
use crate::problem::Problem;
use crate::{Error, Method};

/// A formula may be undefined far from its start, so there the start is only widened to this
/// standard deviation.
const WIDE: f64 = 0.3;

/// The status of each parameter, where these are the `variances` at the start. Those after the first
/// `own` stand for a readout, and do not say whether the circuit's gradient vanishes.
pub(super) fn statuses(
    problem: &Problem,
    variances: &Variances,
    own: usize,
) -> Result<Vec<Status>, Error> {
    let mut all = status(variances);
    let starts_flat = !problem.starts_uniform() && is_flat(problem, variances, own);
    // A derivative that is zero on an open set is zero everywhere. But one point proves nothing, and
    // close to a stationary point a zero may be an underflow.
    let has_point = problem.laws.iter().any(|law| law.is_point());
    let is_unproven = (has_point || starts_flat) && all.contains(&Status::Dead);
    if !is_unproven && !starts_flat {
        return Ok(all);
    }
    let wide = match from_wide_starts(problem) {
        Err(error) if error.is_cancelled() => return Err(error),
        wide => wide.ok(),
    };
    let elsewhere = wide.as_ref().map_or(vec![Status::BelowResolution; all.len()], status);
    let only_starts_flat = starts_flat
        && elsewhere.contains(&Status::Alive)
        && wide.is_some_and(|wide| !is_flat(problem, &wide, own));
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
fn is_flat(problem: &Problem, variances: &Variances, count: usize) -> bool {
    let terms = problem.bound.measured().all_terms().filter(|term| !term.1.factors().is_empty());
    let limit = Diagnosis::PLATEAU * terms.map(|term| term.0 * term.0).fold(0.0, f64::max);
    let (values, stderr) = variances.squares();
    (0..count).all(|at| variances.plain(at, values[at] + RESOLVED * stderr[at]) < limit)
}

/// The variances of the same circuit from starts that are spread out.
fn from_wide_starts(problem: &Problem) -> Result<Variances, Error> {
    let mut setup = problem.setup.clone();
    let settings = &mut setup.settings;
    (settings.method, settings.samples, settings.epsilon) = (Method::Auto, None, None);
    let mut wide = Problem::new(Arc::clone(&problem.bound), setup)?;
    for law in &mut wide.laws {
        match (&problem.bound.facts().angles, law.spread) {
            (Angles::Affine, _) => *law = Distribution::FULL_TURN,
            (_, Spread::Normal(..WIDE) | Spread::Uniform(..WIDE)) => {
                law.spread = Spread::Normal(WIDE);
            }
            (Angles::Formula(_), _) => {}
        }
    }
    let exact = choice::of_method(Method::Exact, &wide).next();
    variances(exact.map_or_else(|| choice::sampler(&wide), Ok)?, &wide)
}
