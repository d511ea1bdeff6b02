//! The angle of a step at some θ, and its derivatives.

use super::column::Column;
use super::step::Step;
use crate::{Bound, Error};

impl Bound {
    /// Checks that a network can be evaluated at θ on these rows.
    ///
    /// # Errors
    /// If θ has the wrong length or is not finite, or a row does not exist.
    pub fn check_point(&self, theta: &[f64], rows: &[usize]) -> Result<(), Error> {
        let of_inputs = theta.len().saturating_sub(self.weights());
        let (count, columns) = match self.open_columns() {
            None => (self.rows(), 0),
            Some(columns) => (of_inputs.checked_div(columns).unwrap_or(usize::MAX), columns),
        };
        Error::check_length("parameters", self.weights() + count * columns, theta.len())?;
        if let Some(place) = theta.iter().position(|value| !value.is_finite()) {
            let cause = format!("parameter {place} (from 0) is {}; give finite ones", theta[place]);
            return Err(Error::Setting(cause));
        }
        let missing = rows.iter().find(|&&row| row >= count);
        missing.map_or(Ok(()), |&row| Err(Error::NoSuchRow { row, rows: count }))
    }

    /// The angle of a step for the input in a row, unless it is undefined there.
    ///
    /// # Errors
    /// If a value is not finite.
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

    /// The angles of a step on at least one row.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn angles(&self, step: usize, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let Step::Formula { angle, .. } = &self.steps()[step] else {
            return rows.iter().map(|&row| self.angle(step, theta, row)).collect();
        };
        let angles = angle.angles(theta, rows).into_iter().zip(rows);
        angles.map(|(angle, &row)| self.finite(angle, "its angle", step, row)).collect()
    }

    /// The angles of a step on at least one row, and for each of [`Step::parameters`] in turn its part
    /// of their derivatives by that parameter.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn angles_and_derivatives(
        &self,
        step: usize,
        theta: &[f64],
        rows: &[usize],
    ) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let Step::Formula { angle, .. } = &self.steps()[step] else {
            let scales =
                |(_, scale): (usize, &Column)| rows.iter().map(|&row| scale.get(row)).collect();
            let derivatives = self.steps()[step].parameter().map(scales).unwrap_or_default();
            return Ok((self.angles(step, theta, rows)?, derivatives));
        };
        let (angles, derivatives) = angle.on_rows(theta, rows);
        for (&angle, &row) in angles.iter().zip(rows) {
            self.finite(angle, "its angle", step, row)?;
        }
        if derivatives
            .iter()
            .fold(true, |are_finite, derivative| are_finite & derivative.is_finite())
        {
            return Ok((angles, derivatives));
        }
        for (parameter, part) in angle.parameters().zip(derivatives.chunks(rows.len())) {
            for (&derivative, &row) in part.iter().zip(rows) {
                self.check_derivative(derivative, parameter, step, row)?;
            }
        }
        Ok((angles, derivatives))
    }

    /// The derivative of a step's angle by a parameter, unless that is a weight and it is not finite.
    #[inline]
    pub(crate) fn check_derivative(
        &self,
        value: f64,
        parameter: usize,
        step: usize,
        row: usize,
    ) -> Result<f64, Error> {
        if value.is_finite() || parameter >= self.weights() {
            Ok(value)
        } else {
            self.finite(value, "a derivative of its angle", step, row)
        }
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
