//! The error of a truncated result, from the way in which it changes as the tapes grow.
//!
//! One change is no guide, since a result may rest for a while and then move on. But the recorder
//! knows the scores of the words that it drops, and their sum falls smoothly. Each change tells what a
//! unit of score is worth on this circuit. The largest of the last few, times all that is still
//! dropped, stands for the error.

use crate::Evaluation;

/// An error needs the results of this many tapes, and rests on no more changes than this.
const LEAST_TAPES: usize = 3;
const CHANGES: usize = 3;

/// Dropped words do not cancel as independent ones would, so their forecast gets this factor.
const MARGIN: f64 = 2.0;

/// A tape counts as having taken in at least this share of the score that the one before it dropped.
const LEAST_GAIN: f64 = 0.1;

/// An error above this share of the result says only that it has not settled.
const UNSETTLED: f64 = 0.3;

/// No error of a truncated result is below this share of it, which rounding may take.
const ROUNDING: f64 = 1e-14;

/// The results of tapes of growing size, each on all rows.
#[derive(Debug, Default)]
pub(super) struct History {
    /// For each tape, the sum of the scores of the words that it dropped.
    dropped: Vec<f64>,
    /// The rms changes from each to the next.
    value_changes: Vec<f64>,
    gradient_changes: Vec<f64>,
    pub(super) last: Vec<Evaluation>,
}

/// The rms size of a result over the rows, and its rms error unless that is unknown.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judged {
    pub(super) error: Option<f64>,
    size: f64,
}

impl Judged {
    pub(super) fn is_within(self, precision: f64) -> bool {
        self.error.is_some_and(|error| error <= precision * self.size)
    }

    /// The same with so much more error.
    pub(super) fn plus(self, more: f64) -> Self {
        let error = self.error.map(|error| error + more);
        Self {
            error: error.filter(|&error| self.size > 0.0 && error <= UNSETTLED * self.size),
            ..self
        }
    }
}

impl History {
    pub(super) fn push(&mut self, dropped: f64, found: Vec<Evaluation>) {
        if !self.dropped.is_empty() {
            let pairs = || self.last.iter().zip(&found);
            let squared_distance =
                |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
            self.value_changes.push(rms(pairs().map(|(a, b)| (a.value - b.value).powi(2))));
            self.gradient_changes
                .push(rms(pairs().map(|(a, b)| squared_distance(&a.gradient, &b.gradient))));
        }
        self.dropped.push(dropped);
        self.last = found;
    }

    /// Whether there have been enough tapes for an error.
    pub(super) fn is_long_enough(&self) -> bool {
        self.dropped.len() >= LEAST_TAPES
    }

    /// The last values. The observable's `constant` is no part of their size.
    pub(super) fn values(&self, constant: f64) -> Judged {
        self.judge(
            &self.value_changes,
            rms(self.last.iter().map(|row| (row.value - constant).powi(2))),
        )
    }

    /// The lengths of the last gradients, which have not settled unless the `values` have.
    pub(super) fn gradients(&self, values: Judged) -> Judged {
        let length = rms(self.last.iter().map(|row| row.gradient.iter().map(|it| it * it).sum()));
        // Where a network has been trained its gradient may vanish, while the error of that does not.
        let judged = self.judge(&self.gradient_changes, length.max(values.size));
        Judged { error: values.error.and(judged.error), ..judged }
    }

    fn judge(&self, changes: &[f64], size: f64) -> Judged {
        let error =
            changes.last().zip(self.dropped.last()).map(|(&last_change, &still_dropped)| {
                let forecast = |(change, pair): (&f64, &[f64])| {
                    let gained =
                        (pair[0] - pair[1]).max(LEAST_GAIN * pair[0]).max(f64::MIN_POSITIVE);
                    MARGIN * change * (still_dropped / gained).sqrt()
                };
                let forecasts =
                    changes.iter().zip(self.dropped.windows(2)).rev().take(CHANGES).map(forecast);
                forecasts.fold(last_change.max(ROUNDING * size), f64::max)
            });
        Judged { error: error.filter(|_| self.is_long_enough()), size }.plus(0.0)
    }
}

/// The root of the mean of some squares.
pub(super) fn rms(squares: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = squares.len().max(1) as f64;
    (squares.sum::<f64>() / count).sqrt()
}
