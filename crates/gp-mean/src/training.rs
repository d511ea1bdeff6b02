use std::str::FromStr;

use derive_more::{Display, From};
use qntk_kernel::Error as KernelError;
use qntk_kernel::setting::{check_not_negative, check_positive};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Gradient flow (2.13) on the loss ½ Σ (f − y)² + ½ r ‖θ − θ₀‖², with rate η for a time t.
///
/// The default is t = ∞, η = 1 and r = 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Training {
    time: f64,
    learning_rate: f64,
    ridge: f64,
}

impl Default for Training {
    fn default() -> Self {
        Self { time: f64::INFINITY, learning_rate: 1.0, ridge: 0.0 }
    }
}

impl Training {
    /// Sets the time t, which may be infinite.
    ///
    /// # Errors
    /// If it is negative or NaN.
    pub fn with_time(self, time: f64) -> Result<Self> {
        KernelError::check_setting("time", time, time >= 0.0, "at least 0")?;
        Ok(Self { time, ..self })
    }

    /// Sets the learning rate η.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn with_learning_rate(self, learning_rate: f64) -> Result<Self> {
        check_positive("learning rate", learning_rate)?;
        Ok(Self { learning_rate, ..self })
    }

    /// Sets the ridge r, which is added to every eigenvalue.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_ridge(self, ridge: f64) -> Result<Self> {
        check_not_negative("ridge", ridge)?;
        Ok(Self { ridge, ..self })
    }

    /// The time t.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The learning rate η.
    pub fn learning_rate(&self) -> f64 {
        self.learning_rate
    }

    /// The ridge r.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    /// ηt(λ + r), for an eigenvalue λ > 0.
    pub(crate) fn exponent(&self, value: f64) -> f64 {
        self.learning_rate * self.time * (value + self.ridge)
    }

    /// g(λ) = (1 − e^(−ηt(λ + r)))/(λ + r).
    pub(crate) fn gain(&self, value: f64) -> f64 {
        match value + self.ridge {
            0.0 => self.learning_rate * self.time,
            shifted => -(-self.exponent(value)).exp_m1() / shifted,
        }
    }

    /// 1/g(0): the ridge that would hold the slowest modes back as far as this training does.
    pub(crate) fn effective_ridge(&self) -> f64 {
        self.gain(0.0).recip()
    }

    /// g(λ) for each eigenvalue.
    pub(crate) fn gains(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.gain(value)).collect()
    }

    /// 1 − λg(λ): the share of a mode's residual that training leaves.
    pub(crate) fn remainder(&self, value: f64) -> f64 {
        (self.ridge + value * (-self.exponent(value)).exp()) / (value + self.ridge)
    }
}

/// A ridge, or the wish to have it chosen. As text it is a number or `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, From)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ridge {
    /// This ridge, in the units of the kernel.
    #[from]
    Fixed(f64),
    /// The ridge of [`Fit::best_ridge`](crate::Fit::best_ridge).
    #[display("auto")]
    Auto,
}

impl Default for Ridge {
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl FromStr for Ridge {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(ridge) if check_not_negative("ridge", ridge).is_ok() => Ok(Self::Fixed(ridge)),
            _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(Error::Ridge(text.to_owned())),
        }
    }
}
