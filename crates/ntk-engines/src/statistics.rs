//! How far a sampled kernel may lie from the truth.

/// What the samples show of their own spread. One sample's entries lie within ±`range`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Spread {
    /// The largest mean square of a diagonal entry bounds every entry's sample variance.
    Empirical { range: f64, mean_square: f64 },
    /// Every entry's variance is at most `factor` times the largest true diagonal entry.
    SelfBounding { range: f64, factor: f64, diagonal: f64 },
}

impl Spread {
    /// A spread that holds for the entries of both.
    #[must_use]
    pub fn covering(self, other: Self) -> Self {
        use Spread::{Empirical, SelfBounding};
        match (self, other) {
            (Empirical { range, mean_square }, Empirical { range: wider, mean_square: more }) => {
                Empirical { range: range.max(wider), mean_square: mean_square.max(more) }
            }
            (
                SelfBounding { range, factor, diagonal },
                SelfBounding { range: wider, factor: more, diagonal: larger },
            ) => SelfBounding {
                range: range.max(wider),
                factor: factor.max(more),
                diagonal: diagonal.max(larger),
            },
            // No square exceeds that of the range.
            (Empirical { range, .. }, SelfBounding { range: other, .. })
            | (SelfBounding { range, .. }, Empirical { range: other, .. }) => {
                let range = range.max(other);
                Empirical { range, mean_square: range * range }
            }
        }
    }
}

/// Coefficients add up to at most 1e50, so no sound file holds a larger kernel than this.
pub const MAX_NTK: f64 = 1e150;

/// What none of n samples has met adds less than 3·range/n, at 95% confidence (the rule of three).
/// That is two standard errors, so one is this many times range/n.
const UNSEEN: f64 = 1.5;

/// The standard error of a mean of `samples` values within `range`, of which none was seen to differ.
pub(crate) fn unseen_stderr(range: f64, samples: f64) -> f64 {
    UNSEEN * range / samples
}

/// However many the samples, a mean that they carry in a smaller share than this is skewed.
const RARE: f64 = 0.125;

/// Whether a mean of `samples` values that are not negative rests on rare draws, of which fewer than
/// `enough` have come. Its `stderr` is then too small, as it cannot show the larger ones yet to come.
pub(crate) fn rests_on_few_draws(mean: f64, stderr: f64, samples: f64, enough: f64) -> bool {
    // This is the effective sample size, (Σ x)²/Σ x².
    let effective = ((stderr / mean).powi(2) + samples.recip()).recip();
    mean > 0.0 && effective < enough.min(RARE * samples)
}
