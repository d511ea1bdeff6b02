//! Angles that are flat at most draws of θ and steep at a few, as a saturated tanh is.
//!
//! Samples cannot show what the few would add until they have come. But a formula is cheap to
//! evaluate without its circuit, and where it is steep can be sought: most saturate because their
//! weights are large, so the search shrinks those.

use std::collections::BTreeMap;
use std::sync::Arc;

use qnn_circuit::Distribution;
use qnn_circuit::bound::{Formula, Step};
use qnn_circuit::distribution::{Spread, draw_each};

use crate::{MAX_NTK, Problem, Result};

/// An angle saturates if no more than [`STEEP_DRAWS`] of so many draws reach this share of its
/// largest squared gradient.
const DRAWS: u64 = 32;
const STEEP_DRAWS: usize = 2;
const STEEP: f64 = 1.0 / 16.0;

/// So many of those draws are also shrunk by this factor, so many times over.
const SHRUNK_DRAWS: usize = 4;
const SHRINKING: f64 = 4.0;
const SHRINKINGS: i32 = 7;

/// A squared gradient that the last shrinking still multiplies by this is on its way to a pole.
const TOWARDS_A_POLE: f64 = 2.0;

/// No draw of a normal distribution lies further out than this many standard deviations.
const REACH: f64 = 6.0;

/// For each step that saturates on some row, the largest derivative by each of its parameters there.
pub(super) struct Saturating(pub(super) BTreeMap<usize, BTreeMap<usize, f64>>);

pub(super) fn saturating(problem: &Problem) -> Result<Arc<Saturating>> {
    problem.compiled(|| {
        let (bound, mut search, mut steps) = (&problem.bound, None, BTreeMap::new());
        for (index, step) in bound.seen_steps() {
            let Step::Formula { angle, .. } = step else { continue };
            let search = search.get_or_insert_with(|| Search::new(&problem.distributions));
            for (parameter, derivative) in
                (0..bound.rows()).flat_map(|row| search.derivatives(angle, row))
            {
                let derivatives: &mut BTreeMap<usize, f64> = steps.entry(index).or_default();
                let most = derivatives.entry(parameter).or_default();
                *most = most.max(derivative.abs());
            }
        }
        Ok(Saturating(steps))
    })
}

/// About what one draw adds to K if it meets a saturating angle where that is steep, or else zero.
///
/// # Errors
/// If an angle is undefined at the start.
pub fn rare_draw(problem: &Problem) -> Result<f64> {
    let (bound, Saturating(steps)) = (&problem.bound, &*saturating(problem)?);
    if steps.is_empty() {
        return Ok(0.0);
    }
    let mut coefficients = vec![0.0; bound.steps().len()];
    for (term, cone) in bound.cones().iter().enumerate() {
        let size = bound.coefficient(term).abs();
        cone.steps().for_each(|step| coefficients[step] = size.max(coefficients[step]));
    }
    // The angles of one parameter may be steep together. Others seldom are.
    let mut totals = vec![0.0; bound.parameters()];
    for (&step, derivatives) in steps {
        derivatives
            .iter()
            .for_each(|(&at, derivative)| totals[at] += coefficients[step] * derivative);
    }
    let added =
        |derivatives: &BTreeMap<usize, f64>| derivatives.keys().map(|&at| totals[at].powi(2)).sum();
    Ok(steps.values().map(added).fold(0.0, f64::max).min(MAX_NTK))
}

/// The values of θ at which formulas are tried. No seed changes them.
struct Search {
    draws: Vec<Vec<f64>>,
    /// From the least shrunk to the most.
    shrunk: Vec<Vec<f64>>,
}

impl Search {
    fn new(distributions: &[Distribution]) -> Self {
        let draws = Vec::from_iter((0..DRAWS).map(|index| draw_each(distributions, 0, index)));
        let shrink = |theta: &Vec<f64>, times: i32| {
            let pairs = theta.iter().zip(distributions.iter().map(nearest_to_zero));
            pairs.map(|(value, least)| least + (value - least) / SHRINKING.powi(times)).collect()
        };
        let each = |times| draws[..SHRUNK_DRAWS].iter().map(move |theta| shrink(theta, times));
        Self { shrunk: (1..=SHRINKINGS).flat_map(each).collect(), draws }
    }

    /// The derivatives of an angle where it is steepest, if it saturates on this row.
    fn derivatives(&self, angle: &Formula, row: usize) -> Vec<(usize, f64)> {
        // The sample that meets a derivative that is not finite names it.
        let derivatives =
            |theta| angle.derivatives(theta, row).filter(|(_, derivative)| derivative.is_finite());
        let thetas = Vec::from_iter(self.draws.iter().chain(&self.shrunk));
        let square = |at: usize| {
            derivatives(thetas[at]).map(|(_, derivative)| derivative * derivative).sum::<f64>()
        };
        let squares = Vec::from_iter((0..thetas.len()).map(square));
        let last = squares.len() - 1;
        let has_pole = squares[last] > TOWARDS_A_POLE * squares[last - SHRUNK_DRAWS];
        let steepest = (0..=last).max_by(|&a, &b| squares[a].total_cmp(&squares[b])).unwrap_or(0);
        let is_steep = |square: &&f64| **square >= STEEP * squares[steepest];
        let is_common = squares[..self.draws.len()].iter().filter(is_steep).count() > STEEP_DRAWS;
        if has_pole || is_common { Vec::new() } else { derivatives(thetas[steepest]).collect() }
    }
}

/// The value nearest to zero that a parameter can draw.
fn nearest_to_zero(distribution: &Distribution) -> f64 {
    let reach = match distribution.spread {
        Spread::Uniform(half_width) => half_width,
        Spread::Normal(sigma) => REACH * sigma,
    };
    0f64.clamp(distribution.centre - reach, distribution.centre + reach)
}
