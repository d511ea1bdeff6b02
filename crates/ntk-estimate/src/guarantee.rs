//! A bound that holds for every entry at once, and stays valid when sampling stops on reaching it.

use ntk_engines::Spread;
use serde::{Deserialize, Serialize};

/// Each look is this much further than the last. Checkpoints rely on both numbers.
const GROWTH: f64 = 1.25;

/// The first look comes after two blocks, or after twice this many samples if that is more.
const FEWEST: f64 = 32.0;

/// With probability at least 1 − `delta`, every entry of K is within `epsilon` of the truth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guarantee {
    /// The accuracy reached.
    pub epsilon: f64,
    /// The probability of failure.
    pub delta: f64,
    /// What follows for the error of the whole matrix in operator norm: rows × `epsilon`.
    pub operator_norm: f64,
}

/// A number of samples at which the bound may be checked. They are fixed in advance, and look j,
/// from 1, gets δ/(j(j + 1)), so that all of them together fail with probability at most δ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    number: f64,
    pub(crate) samples: f64,
}

impl Look {
    /// All looks, for blocks of this width.
    pub(crate) fn all(width: u64) -> impl Iterator<Item = Self> {
        let width = width as f64;
        let next = move |look: &Self| {
            let samples = (GROWTH * look.samples / width).ceil() * width;
            samples.is_finite().then_some(Self { number: look.number + 1.0, samples })
        };
        std::iter::successors(Some(Self { number: 1.0, samples: 2.0 * width.max(FEWEST) }), next)
    }

    /// The samples at the first look that has at least `samples`.
    pub(crate) fn first_from(width: u64, samples: u64) -> u64 {
        let mut looks = Self::all(width).map(|look| look.samples as u64);
        looks.find(|&look| look >= samples).unwrap_or(samples)
    }
}

impl Guarantee {
    /// The empirical Bernstein bound for samples with this `spread`.
    pub(crate) fn new(spread: Spread, look: Look, rows: usize, delta: f64) -> Guarantee {
        let (n, rows) = (look.samples, rows as f64);
        // Each look's δ is shared among the entries, and their two tails.
        let log = (rows * (rows + 1.0) * look.number * (look.number + 1.0)).ln() - delta.ln();
        let epsilon = match spread {
            // Theorem 4 of Maurer and Pontil, "Empirical Bernstein Bounds and Sample Variance
            // Penalization", for values in an interval of length 2·range.
            Spread::Empirical { range, mean_square } => {
                let log = log + std::f64::consts::LN_2;
                (2.0 * mean_square * log / (n - 1.0)).sqrt()
                    + 14.0 * range * log / (3.0 * (n - 1.0))
            }
            // Bernstein's inequality gives ε = √(a·K) + c. Put in K ≤ diagonal + ε, and solve.
            Spread::SelfBounding { range, factor, diagonal } => {
                let (a, c) = (2.0 * factor * log / n, 4.0 * range * log / (3.0 * n));
                c + a / 2.0 + (a * a / 4.0 + a * (diagonal + c)).sqrt()
            }
        };
        Self { epsilon, delta, operator_norm: rows * epsilon }
    }
}
