//! Bounds on what one sample can give.

use std::collections::BTreeMap;

use qnn_circuit::Bound;
use qnn_circuit::bound::{Angles, Formula, Step};

use super::saturation::{Saturating, saturating};
use crate::features::visible::{axis, is_sign};
use crate::{Error, Problem, Result};

/// Nothing bounds the derivative of a formula, so it is looked at in this many draws of θ.
const PILOT_DRAWS: u64 = 16;

/// The steepest that was seen there, times this, then stands for a bound. It costs the sums 12 of
/// their 61 bits, and a sample that passes it is an error.
const HEADROOM: f64 = 64.0;

/// The refusal of a sample that passes its range, as only an angle that is not affine can.
pub(crate) fn too_steep() -> Error {
    Error::Setting(
        "an angle is so steep at some draws of its parameters that the kernel may have no mean; \
         keep them from its poles, with the setting `init` and the setting `centre`"
            .into(),
    )
}

/// For each step, its parameters in order, each with the largest derivative of the angle by it.
pub(crate) fn angle_derivatives(problem: &Problem) -> Result<Vec<Vec<(usize, f64)>>> {
    let bound = &problem.bound;
    let pilots = match bound.facts().angles {
        Angles::Affine => 0,
        Angles::Formula(_) => PILOT_DRAWS,
    };
    let pilots = Vec::from_iter((0..pilots).map(|draw| problem.draw(draw)));
    let scales = bound.steps().iter().map(|step| match step {
        Step::Trainable { parameter, scale, .. } => vec![(*parameter, scale.largest())],
        Step::Formula { angle, .. } => formula_scales(angle, &pilots, bound.rows()),
        Step::Clifford(_) | Step::Rotation { .. } | Step::Noise(_) => Vec::new(),
    });
    let mut scales: Vec<Vec<(usize, f64)>> = scales.collect();
    // An angle that saturates can be steeper than the pilots leave room for.
    let Saturating(steps) = &*saturating(problem)?;
    for (&step, derivatives) in steps {
        for (parameter, limit) in &mut scales[step] {
            let steeper = derivatives.get(parameter).filter(|&derivative| derivative > limit);
            *limit = steeper.map_or(*limit, |derivative| HEADROOM * derivative);
        }
    }
    Ok(scales)
}

/// For each parameter, the most that |∂f| can be: Σ |s|·|c| over its rotations and the terms in
/// whose light cone they lie, where s is the derivative of the angle.
pub(crate) fn derivative_ranges(problem: &Problem) -> Result<Vec<f64>> {
    let (bound, scales) = (&problem.bound, angle_derivatives(problem)?);
    let mut ranges = vec![0.0; bound.parameters()];
    for (term, cone) in bound.cones().iter().enumerate() {
        for &(parameter, scale) in cone.steps().flat_map(|index| &scales[index]) {
            ranges[parameter] += scale * bound.coefficient(term).abs();
        }
    }
    Ok(ranges)
}

/// Each parameter of a formula, with what stands for the largest derivative by it.
fn formula_scales(angle: &Formula, pilots: &[Vec<f64>], rows: usize) -> Vec<(usize, f64)> {
    // A formula may be flat at every pilot, as a saturated tanh is, and steep elsewhere.
    let mut steepest: BTreeMap<usize, f64> =
        angle.parameters().map(|number| (number, 1.0)).collect();
    for (theta, row) in pilots.iter().flat_map(|theta| (0..rows).map(move |row| (theta, row))) {
        // The sample that meets a derivative that is not finite names it.
        for (parameter, derivative) in
            angle.derivatives(theta, row).filter(|(_, derivative)| derivative.is_finite())
        {
            steepest.entry(parameter).and_modify(|most| *most = most.max(derivative.abs()));
        }
    }
    steepest.into_iter().map(|(parameter, derivative)| (parameter, HEADROOM * derivative)).collect()
}

/// The bound B on the entries of one network's kernel.
///
/// # Errors
/// If an angle is undefined at the start.
pub fn ntk_range(problem: &Problem) -> Result<f64> {
    Ok(derivative_ranges(problem)?.iter().map(|range| range * range).sum())
}

/// About the variance of one network's kernel, over the square of K. It scatters by its own size
/// for each term, and terms average out.
pub(crate) fn network_variance(bound: &Bound) -> f64 {
    let terms = bound.observable().terms().iter().filter(|(_, word)| word.weight() > 0);
    let squares = terms.map(|(coefficient, _)| coefficient * coefficient);
    let (sum, largest) = (squares.clone().sum::<f64>(), squares.fold(0.0, f64::max));
    if sum > 0.0 { largest / sum } else { 1.0 }
}

/// The most by which two values of f can differ.
pub(crate) fn value_range(bound: &Bound) -> f64 {
    let varying = bound.observable().terms().iter().filter(|(_, word)| word.weight() > 0);
    let coefficients =
        varying.map(|term| term.0).chain(bound.projectors().iter().map(|term| term.0));
    2.0 * coefficients.fold(0.0, |sum, coefficient| sum + coefficient.abs())
}

/// The [`derivative_ranges`], with zero for a parameter that only ever turns a state about itself.
pub(crate) fn live_ranges(problem: &Problem) -> Result<Vec<f64>> {
    let bound = &problem.bound;
    let (mut untouched, mut acts) = (vec![true; bound.qubits()], vec![false; bound.parameters()]);
    let register = bound.amplitudes().into_iter().flat_map(|amplitudes| amplitudes.qubits());
    register.for_each(|&qubit| untouched[qubit] = false);
    for step in bound.steps() {
        if let Step::Trainable { axis: word, .. } | Step::Formula { axis: word, .. } = step {
            let along = |(qubit, letter): (usize, _)| {
                untouched[qubit] && is_sign(&bound.bloch(qubit)[axis(letter)])
            };
            if word.iter().all(along) {
                continue;
            }
            step.parameters().for_each(|parameter| acts[parameter] = true);
        }
        step.qubits().for_each(|qubit| untouched[qubit] = false);
    }
    let ranges = derivative_ranges(problem)?.into_iter().zip(acts);
    Ok(ranges.map(|(range, acts)| if acts { range } else { 0.0 }).collect())
}
