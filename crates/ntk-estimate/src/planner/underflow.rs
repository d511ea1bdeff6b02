//! Exact kernels that are too small for a double.
//!
//! The exact engines add plain doubles, so on a large cone or behind much noise their zeros may be
//! underflows. A tensor train keeps the exponents of different qubits and layers apart, and mostly tells
//! which it is.

use std::ops::Range;
use std::sync::Arc;

use ntk_engines::{Error, Matrices, Mean, Role, Solution};
use qnn_circuit::Network;
use qnn_circuit::bound::{StateInFront, Step, quarters};
use qntk_kernel::faer::{unzip, zip};
use qntk_kernel::{Deviation, MatRef};

use super::choice::{self, BRIEF};
use crate::estimate::UNDERFLOW;
use crate::task::Task;
use crate::{Estimate, precision};

/// A cone of fewer steps cannot halve a weight often enough to underflow.
const MANY_STEPS: usize = 900;

/// Whether a zero from an exact engine may be an underflow.
pub(crate) fn may_underflow(task: &Task) -> bool {
    let bound = task.bound();
    let is_large =
        bound.has_long_cones() || bound.cones().iter().any(|cone| cone.steps().len() > MANY_STEPS);
    is_large && !is_one_plain_network(task) || may_fade(task)
}

/// Whether the start is one network whose gates leave nothing tiny: it is narrow, or all Clifford.
fn is_one_plain_network(task: &Task) -> bool {
    let bound = task.bound();
    let is_clifford = |step: &Step| match step {
        Step::Clifford(_) | Step::Noise(_) => true,
        Step::Rotation { angle, .. } => angle.values().iter().all(|&own| quarters(own).is_some()),
        Step::Trainable { parameter, scale, offset, .. } => {
            let centre = task.problem.distributions()[*parameter].centre;
            scale.values().iter().all(|scale| quarters(scale * centre + offset).is_some())
        }
        Step::Formula { .. } => false,
    };
    let is_narrow = || {
        !bound.has_long_cones()
            && bound.cones().iter().all(|cone| cone.qubits().len() <= Network::MAX_WIDTH)
    };
    let has_stabilizer_state = matches!(bound.facts().state, StateInFront::Stabilizer);
    task.problem.starts_at_one_point()
        && (is_narrow() || has_stabilizer_state && bound.steps().iter().all(is_clifford))
}

/// Whether the noise in some cone can take a weight halfway to an underflow, with the rotations to
/// do the rest. That may happen within one qubit and layer, so not even a tensor train's zero is certain.
pub(crate) fn may_fade(task: &Task) -> bool {
    let bound = task.bound();
    // A weight takes the square of each factor.
    let log10_factor = |step: &Step| match step {
        Step::Noise(noise) => 2.0 * noise.faintest().log10(),
        _ => 0.0,
    };
    let factors = Vec::from_iter(bound.steps().iter().map(log10_factor));
    let fades = |log10: f64| log10 < UNDERFLOW / 2.0;
    fades(bound.seen_steps().map(|(at, _)| factors[at]).sum())
        && (bound.has_long_cones()
            || bound.cones().iter().any(|cone| fades(cone.steps().map(|at| factors[at]).sum())))
}

/// The same estimate, which no longer claims to be certain if it has underflowed.
pub(crate) fn checked(estimate: Estimate, task: &Task) -> Result<Estimate, crate::Error> {
    let exact = Arc::clone(&estimate.solution);
    if estimate.samples > 0 || exact.log10_size().is_some() || !may_underflow(task) {
        return Ok(estimate);
    }
    let mut seen = 0.0;
    for block in precision::watched(&*exact) {
        seen = exact.block(block.rows, block.columns)?.ntk.norm_max().max(seen);
        if seen.log10() >= UNDERFLOW {
            return Ok(estimate);
        }
    }
    let truncated = match choice::of_role(Role::Truncating, task).next() {
        Some(truncating) if estimate.method() == truncating.method => Some(Arc::clone(&exact)),
        Some(truncating) => choice::try_within(truncating, task, task.limit(task.granted(BRIEF)))?
            .map(|solved| solved.solution),
        None => None,
    };
    let truncated = match truncated.as_ref().map(|truncated| truncated.log10_size()) {
        Some(Some(UNDERFLOW..)) => return Ok(estimate),
        Some(None) if !may_fade(task) => return Ok(estimate),
        Some(Some(_)) => truncated,
        Some(None) | None => None,
    };
    let underflowed = Arc::new(Underflowed { exact, seen, truncated });
    Ok(Estimate::new(estimate.metadata, 0, estimate.guarantee, underflowed))
}

/// An exact result whose entries may have lost any of their digits.
#[derive(Debug)]
struct Underflowed {
    exact: Arc<dyn Solution>,
    /// Its largest entry of K that was looked at.
    seen: f64,
    /// The same kernel with its size, if a truncating engine finds that.
    truncated: Option<Arc<dyn Solution>>,
}

impl Solution for Underflowed {
    fn mean(&self) -> &Mean {
        self.exact.mean()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        let mut block = self.exact.block(rows, columns)?;
        for errors in [&mut block.stderr, &mut block.covariance_stderr] {
            zip!(errors).for_each(|unzip!(error)| *error = f64::MIN_POSITIVE);
        }
        Ok(block)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        self.exact.deviations(vectors)
    }

    fn bytes(&self) -> u64 {
        self.exact.bytes()
    }

    fn log10_size(&self) -> Option<f64> {
        let own = self.seen.max(f64::MIN_POSITIVE).log10();
        self.truncated.as_ref().map_or(Some(own), |truncated| truncated.log10_size())
    }

    fn magnified(&self) -> Option<Arc<dyn Solution>> {
        self.truncated.as_ref()?.magnified()
    }
}
