//! The angle of a step at some θ, and its derivatives.

use super::step::Step;
use crate::{Bound, Error};

impl Bound {
    /// The angle of a step for the input in a row, unless it is undefined there.
    #[doc(hidden)]
    pub fn angle(&self, step: usize, theta: &[f64], row: usize) -> Result<f64, Error> {
        let angle = match &self.steps()[step] {
            Step::Clifford(_) | Step::Noise(_) => 0.0,
            Step::Rotation { angle, .. } => angle.get(row),
            Step::Trainable { parameter, scale, offset, .. } => {
                scale.get(row) * theta[*parameter] + offset
            }
            Step::Formula { angle, .. } => angle.value(theta, row),
        };
        self.finite(angle, "its angle", step, row)
    }

    /// For each of [`Step::parameters`], its part of the angle's derivative by that parameter.
    #[doc(hidden)]
    pub fn slopes(
        &self,
        step: usize,
        theta: &[f64],
        row: usize,
    ) -> impl Iterator<Item = Result<(usize, f64), Error>> {
        let affine = self.steps()[step].parameter().map(|(number, scale)| (number, scale.get(row)));
        let formula = match &self.steps()[step] {
            Step::Formula { angle, .. } => Some(angle.derivatives(theta, row)),
            Step::Clifford(_) | Step::Rotation { .. } | Step::Trainable { .. } | Step::Noise(_) => {
                None
            }
        };
        affine.into_iter().chain(formula.into_iter().flatten()).map(move |(parameter, slope)| {
            Ok((parameter, self.finite(slope, "a derivative of its angle", step, row)?))
        })
    }

    fn finite(&self, value: f64, what: &str, step: usize, row: usize) -> Result<f64, Error> {
        if value.is_finite() {
            return Ok(value);
        }
        let cause = format!(
            "{what} comes to {value} at these parameters; keep them where the angle is defined, \
             with another initialisation or a smaller learning rate"
        );
        Err(Error::Input { origin: self.origin(step).clone(), row, cause })
    }
}
