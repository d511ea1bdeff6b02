use std::f64::consts::PI;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::distribution::{self, Distribution, Spread};
use crate::Error;

/// No number of a distribution is larger than this, so that its angles keep ten digits.
const LARGEST: f64 = 1e6;

/// The distribution from which each parameter is drawn before training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Init {
    /// Uniform on [0, 2π).
    #[default]
    #[display("uniform")]
    Uniform,
    /// Normal, with mean 0 and this standard deviation.
    #[display("normal:{_0}")]
    Normal(f64),
    /// Uniform between two numbers.
    #[display("uniform:{low}:{high}")]
    Range {
        /// The lower end.
        low: f64,
        /// The upper end.
        high: f64,
    },
    /// Normal, with any mean.
    #[display("normal:{mean}:{sigma}")]
    NormalAbout {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        sigma: f64,
    },
}

impl Init {
    /// Draws `parameters` values. Each pair of `seed` and `index` gives an independent draw.
    ///
    /// # Errors
    /// [`Error::Setting`] for an empty range, a negative standard deviation, or a number past 10⁶.
    pub fn draw(self, parameters: usize, seed: u64, index: u64) -> Result<Vec<f64>, Error> {
        Ok(distribution::draw_each(&vec![self.distribution()?; parameters], seed, index))
    }

    /// Its form for the engines.
    ///
    /// # Errors
    /// As [`draw`](Self::draw).
    pub fn distribution(self) -> Result<Distribution, Error> {
        let cause = match self {
            Self::Uniform => return Ok(Distribution::FULL_TURN),
            Self::Normal(sigma) => return Self::NormalAbout { mean: 0.0, sigma }.distribution(),
            Self::NormalAbout { sigma, .. } if !(0.0..=LARGEST).contains(&sigma) => {
                format!("the standard deviation is {sigma}, but it must be between 0 and 1e6")
            }
            Self::NormalAbout { mean, sigma } if mean.abs() <= LARGEST => {
                return Ok(Distribution { centre: mean, spread: Spread::Normal(sigma) });
            }
            Self::NormalAbout { mean, .. } => {
                format!("the mean is {mean}, but it must be between -1e6 and 1e6")
            }
            Self::Range { low, high } if low >= high => format!(
                "the range from {low} to {high} is empty; give the lower end first, or write \
                 normal:{low}:0 for one point"
            ),
            Self::Range { low, high } if -LARGEST <= low && high <= LARGEST => {
                let spread = Spread::Uniform((high - low) / 2.0);
                return Ok(Distribution { centre: (low + high) / 2.0, spread });
            }
            Self::Range { low, high } => {
                format!("the range is from {low} to {high}, but it must lie between -1e6 and 1e6")
            }
        };
        Err(Error::Setting(cause))
    }
}

impl FromStr for Init {
    type Err = Error;

    /// Reads `uniform`, `uniform:LOW:HIGH`, `normal:SIGMA` or `normal:MEAN:SIGMA`. A number may be a
    /// multiple of π, such as `-pi`, `2pi` or `pi/4`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = text.split(':').map(str::trim);
        let (name, numbers) = (parts.next(), parts.map(angle).collect::<Option<Vec<_>>>());
        let init = match (name, numbers.as_deref()) {
            (Some("uniform"), Some([])) => Self::Uniform,
            (Some("uniform"), Some(&[low, high])) => Self::Range { low, high },
            (Some("normal"), Some(&[sigma])) => Self::Normal(sigma),
            (Some("normal"), Some(&[mean, sigma])) => Self::NormalAbout { mean, sigma },
            _ => {
                return Err(Error::Setting(format!(
                    "`{text}` is no distribution; write uniform, uniform:LOW:HIGH, normal:MEAN:SIGMA, \
                     or normal:SIGMA as in normal:0.3"
                )));
            }
        };
        init.distribution().map(|_| init)
    }
}

/// A number, or a multiple of π.
fn angle(text: &str) -> Option<f64> {
    let Some((factor, divisor)) = text.split_once("pi") else { return text.parse().ok() };
    let factor: f64 = match factor {
        "" => 1.0,
        "-" => -1.0,
        _ => factor.strip_suffix('*').unwrap_or(factor).parse().ok()?,
    };
    let divisor: f64 = match divisor {
        "" => 1.0,
        _ => divisor.strip_prefix('/')?.parse().ok()?,
    };
    Some(factor * PI / divisor)
}
