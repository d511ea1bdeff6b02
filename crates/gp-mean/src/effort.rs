//! How much training asks of a network.

use crate::{Fit, Result, Training};

/// What it takes one linearised network to be trained. Where there are several outputs, each has a
/// network of its own, and this is their mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effort {
    /// ‖θ − θ₀‖², averaged over the initialisation. It is αᵀKα for α = g(K)(Y − f₀).
    pub squared_move: f64,
    /// tr(K g(K)): how many directions of the kernel are fitted.
    pub degrees_of_freedom: f64,
    /// The mean square, over the training rows, of the change in the mean output.
    pub squared_change: f64,
}

impl Fit<'_> {
    /// How far training goes. The numbers may be infinite.
    ///
    /// # Errors
    /// If the prior's covariance would not fit in memory.
    pub fn effort(&self, training: &Training) -> Result<Effort> {
        Ok(self.measure()?.effort(training))
    }
}
