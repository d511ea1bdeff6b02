//! How far a sampled kernel may lie from the truth.

pub mod bounds;
pub(crate) mod guarantee;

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
