//! The error of a truncated result, from the way in which it changes as the tapes grow.
//!
//! One change is no guide, since a result may rest for a while and then move on. But the recorder
//! knows the scores of the words that it drops, and their sum falls smoothly. Each change tells what a
//! unit of score is worth on this circuit. The largest of the last few, times all that is still
//! dropped, stands for the error.

use crate::Evaluation;

/// An error needs the results of this many tapes, and rests on no more changes than this.
pub(super) const LEAST_LEVELS: usize = 3;
const CHANGES: usize = 3;

/// Dropped words do not cancel as independent ones would, so their forecast gets this factor.
const MARGIN: f64 = 2.0;

/// A tape counts as having taken in at least this share of the score that the one before it dropped.
const LEAST_GAIN: f64 = 0.1;

/// An error above this share of the result says only that it has not settled.
const UNSETTLED: f64 = 0.3;

/// No error of a truncated result is below this share of it, which rounding may take.
const ROUNDING: f64 = 1e-14;

/// The result of one tape.
#[derive(Debug)]
pub(super) struct Level {
    /// The sum of the scores of the words that it dropped.
    pub(super) dropped: f64,
    pub(super) found: Vec<Evaluation>,
}

/// The rms errors over the rows, where they are known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Errors {
    pub(super) of_values: Option<f64>,
    /// Of the length of a row's gradient.
    pub(super) of_gradients: Option<f64>,
    /// The same of the results themselves.
    values: f64,
    gradients: f64,
}

impl Errors {
    pub(super) fn are_within(&self, precision: f64, has_gradients: bool) -> bool {
        let is_within =
            |error: Option<f64>, size| error.is_some_and(|error| error <= precision * size);
        is_within(self.of_values, self.values)
            && (!has_gradients || is_within(self.of_gradients, self.gradients))
    }
}

/// The errors of the last of some `levels`. The observable's `constant` is no part of a value's size.
pub(super) fn errors(levels: &[Level], constant: f64) -> Errors {
    let last = &levels[levels.len() - 1].found;
    let values = rms(last.iter().map(|row| (row.value - constant).powi(2)));
    // Where a network has been trained its gradient may vanish, while the error of that does not.
    let gradients =
        rms(last.iter().map(|row| row.gradient.iter().map(|it| it * it).sum())).max(values);
    let error = |size: f64, square: fn(&Evaluation, &Evaluation) -> f64| {
        let change = |pair: &[Level]| {
            rms(pair[0].found.iter().zip(&pair[1].found).map(|(a, b)| square(a, b)))
        };
        let changes = Vec::from_iter(levels.windows(2).map(change));
        let dropped = Vec::from_iter(levels.iter().map(|level| level.dropped));
        truncation_error(&changes, &dropped, size)
    };
    Errors {
        of_values: error(values, |a, b| (a.value - b.value).powi(2)),
        of_gradients: error(gradients, |a, b| {
            a.gradient.iter().zip(&b.gradient).map(|(a, b)| (a - b).powi(2)).sum()
        }),
        values,
        gradients,
    }
}

/// The error of a result of some `size`, unless it has not settled. It comes from tapes of growing
/// size, with the scores that each has `dropped` and the `changes` from each to the next.
fn truncation_error(changes: &[f64], dropped: &[f64], size: f64) -> Option<f64> {
    let (&last_change, &still_dropped) = changes.last().zip(dropped.last())?;
    let forecast = |(change, pair): (&f64, &[f64])| {
        let gained = (pair[0] - pair[1]).max(LEAST_GAIN * pair[0]).max(f64::MIN_POSITIVE);
        MARGIN * change * (still_dropped / gained).sqrt()
    };
    let forecasts = changes.iter().zip(dropped.windows(2)).rev().take(CHANGES).map(forecast);
    let error = forecasts.fold(last_change.max(ROUNDING * size), f64::max);
    (dropped.len() >= LEAST_LEVELS && size > 0.0 && error <= UNSETTLED * size).then_some(error)
}

/// The root of the mean of some squares.
pub(super) fn rms(squares: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = squares.len().max(1) as f64;
    (squares.sum::<f64>() / count).sqrt()
}
