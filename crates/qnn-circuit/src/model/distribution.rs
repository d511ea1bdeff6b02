//! The distribution of one parameter, and the averages that the engines take over it.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// An angle this close to a multiple of π differs from one only by the rounding of a product.
const ROUNDING: f64 = 1e-12;

/// Below this half-width the variances of a uniform angle come from their series, since the closed
/// forms would lose half of their digits.
const NARROW: f64 = 0.02;

/// A parameter is its `centre` plus a deviation δ, which is as likely as −δ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distribution {
    /// Its mean.
    pub centre: f64,
    /// The distribution of δ.
    pub spread: Spread,
}

/// The distribution of a deviation about zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// Uniform, up to this far on either side.
    Uniform(f64),
    /// Normal, with this standard deviation.
    Normal(f64),
}

/// The moments of cos sδ and sin sδ. The sine has the mean zero, and the two are uncorrelated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// E cos sδ.
    pub mean_cos: f64,
    /// The variance of cos sδ.
    pub variance_cos: f64,
    /// The variance of sin sδ.
    pub variance_sin: f64,
}

impl Distribution {
    /// Uniform on [0, 2π).
    pub const FULL_TURN: Self = Self { centre: PI, spread: Spread::Uniform(PI) };

    /// One value, from independent numbers that `unit` draws uniformly from [0, 1).
    pub fn draw(&self, mut unit: impl FnMut() -> f64) -> f64 {
        match self.spread {
            Spread::Uniform(half_width) => self.centre - half_width + 2.0 * half_width * unit(),
            // Box and Muller's transform, written out so that no library update changes a seed.
            Spread::Normal(sigma) => {
                self.centre + sigma * (-2.0 * (1.0 - unit()).ln()).sqrt() * (TAU * unit()).cos()
            }
        }
    }

    /// Its variance.
    pub fn variance(&self) -> f64 {
        match self.spread {
            Spread::Uniform(half_width) => half_width * half_width / 3.0,
            Spread::Normal(sigma) => sigma * sigma,
        }
    }

    /// Whether it is uniform over whole turns.
    pub fn is_full_turn(&self) -> bool {
        matches!(self.spread, Spread::Uniform(half_width) if sinc(half_width) == 0.0)
    }

    /// Whether it has no spread, so that every draw is its centre.
    pub fn is_point(&self) -> bool {
        matches!(self.spread, Spread::Uniform(0.0) | Spread::Normal(0.0))
    }

    /// The characteristic function E exp(i·frequency·θ).
    pub fn characteristic(&self, frequency: f64) -> Complex64 {
        Complex64::from_polar(self.spread.mean_cos(frequency), frequency * self.centre)
    }
}

/// One value of each distribution. Each pair of `seed` and `index` gives an independent draw.
pub fn draw_each(distributions: &[Distribution], seed: u64, index: u64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(index);
    let mut unit = || (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
    distributions.iter().map(|each| each.draw(&mut unit)).collect()
}

impl Spread {
    fn mean_cos(self, scale: f64) -> f64 {
        match self {
            Self::Uniform(half_width) => sinc(scale * half_width),
            Self::Normal(sigma) => (-(scale * sigma).powi(2) / 2.0).exp(),
        }
    }

    /// The moments for the scale s.
    pub fn moments(self, scale: f64) -> Moments {
        let mean_cos = self.mean_cos(scale);
        let (variance_cos, variance_sin) = match self {
            Self::Normal(sigma) => {
                let variance = (scale * sigma).powi(2);
                ((-variance).exp_m1().powi(2) / 2.0, -(-2.0 * variance).exp_m1() / 2.0)
            }
            Self::Uniform(half_width) if (scale * half_width).abs() < NARROW => {
                let square = (scale * half_width).powi(2);
                (
                    square * square * (1.0 / 45.0 - square / 315.0),
                    square * (1.0 / 3.0 - square / 15.0 + 2.0 * square * square / 315.0),
                )
            }
            Self::Uniform(_) => {
                let double = self.mean_cos(2.0 * scale);
                ((1.0 + double) / 2.0 - mean_cos * mean_cos, (1.0 - double) / 2.0)
            }
        };
        Moments { mean_cos, variance_cos, variance_sin }
    }
}

impl Moments {
    /// Those of an angle that is uniform over whole turns.
    pub const FULL_TURN: Self = Self { mean_cos: 0.0, variance_cos: 0.5, variance_sin: 0.5 };
}

/// sin(angle)/angle, which is exactly zero at the multiples of π.
fn sinc(angle: f64) -> f64 {
    let half_turns = (angle / PI).round();
    if angle == 0.0 {
        1.0
    } else if half_turns != 0.0 && (angle / PI - half_turns).abs() <= ROUNDING * half_turns.abs() {
        0.0
    } else {
        angle.sin() / angle
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn moments_equal_their_integrals() {
        const POINTS: usize = 40_000;
        let spreads = [0.005, 0.0133, 0.0134, 1.0, PI].map(Spread::Uniform);
        for spread in spreads.into_iter().chain([1e-3, 0.4].map(Spread::Normal)) {
            let average = |function: &dyn Fn(f64) -> f64| {
                let (mut sum, mut mass) = (0.0, 0.0);
                for point in 0..POINTS {
                    let place = 2.0 * (point as f64 + 0.5) / POINTS as f64 - 1.0;
                    let (deviation, density) = match spread {
                        Spread::Uniform(half_width) => (half_width * place, 1.0),
                        Spread::Normal(sigma) => {
                            (9.0 * sigma * place, (-40.5 * place * place).exp())
                        }
                    };
                    (sum, mass) = (sum + density * function(1.5 * deviation), mass + density);
                }
                sum / mass
            };
            let (found, mean) = (spread.moments(1.5), average(&f64::cos));
            assert_relative_eq!(found.mean_cos, mean, max_relative = 1e-6);
            let variance = average(&|angle| (angle.cos() - mean).powi(2));
            assert_relative_eq!(found.variance_cos, variance, max_relative = 1e-6, epsilon = 0.0);
            let variance = average(&|angle| angle.sin().powi(2));
            assert_relative_eq!(found.variance_sin, variance, max_relative = 1e-6, epsilon = 0.0);
        }
        assert_eq!(Distribution::FULL_TURN.spread.moments(-3.0), Moments::FULL_TURN);
    }
}
