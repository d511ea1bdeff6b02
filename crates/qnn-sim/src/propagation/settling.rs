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
    pub(super) size: f64,
}

impl Judged {
    fn new(error: Option<f64>, size: f64) -> Self {
        Self { error: error.filter(|&error| size > 0.0 && error <= UNSETTLED * size), size }
    }

    pub(super) fn is_within(self, precision: f64) -> bool {
        self.error.is_some_and(|error| error <= precision * self.size)
    }
}

/// The values, and the lengths of the gradients. Those have not settled unless the values have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judgement {
    pub(super) values: Judged,
    pub(super) gradients: Judged,
}

impl Judgement {
    /// What a band that dropped nothing adds to a [sum](Self::of_sum).
    pub(super) const EXACT: Self = {
        let nothing = Judged { error: Some(0.0), size: 0.0 };
        Self { values: nothing, gradients: nothing }
    };

    /// The `errors` are those of the values and of the gradients. The observable's `constant` is no part
    /// of their size.
    fn new(rows: &[Evaluation], constant: f64, errors: [Option<f64>; 2]) -> Self {
        let size = rms(rows.iter().map(|row| (row.value - constant).powi(2)));
        let length = rms(rows.iter().map(|row| row.gradient.iter().map(|it| it * it).sum()));
        // Where a network has been trained its gradient may vanish, while the error of that does not.
        let (length, [of_values, of_gradients]) = (length.max(size), errors);
        let values = Judged::new(of_values.map(|error| error.max(ROUNDING * size)), size);
        let of_gradients = values.error.and(of_gradients).map(|error| error.max(ROUNDING * length));
        Self { values, gradients: Judged::new(of_gradients, length) }
    }

    /// That of `rows` which are the sum of some bands, each with the reach of its terms. The value of a
    /// band that has not settled may be anywhere within that, which is little if its terms are small.
    pub(super) fn of_sum(
        rows: &[Evaluation],
        constant: f64,
        bands: impl Iterator<Item = (Self, f64)>,
    ) -> Self {
        let (mut of_values, mut of_gradients) = (0.0, Some(0.0));
        for (Self { values, gradients }, reach) in bands {
            of_values += values.error.unwrap_or(reach + values.size);
            of_gradients = of_gradients.zip(gradients.error).map(|(sum, own)| sum + own);
        }
        Self::new(rows, constant, [Some(of_values), of_gradients])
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

    /// The last results, for an observable with this `constant`.
    pub(super) fn judge(&self, constant: f64) -> Judgement {
        let errors =
            [&self.value_changes, &self.gradient_changes].map(|changes| self.error(changes));
        Judgement::new(&self.last, constant, errors)
    }

    fn error(&self, changes: &[f64]) -> Option<f64> {
        let (&last_change, &still_dropped) = changes.last().zip(self.dropped.last())?;
        let forecast = |(change, pair): (&f64, &[f64])| {
            let gained = (pair[0] - pair[1]).max(LEAST_GAIN * pair[0]).max(f64::MIN_POSITIVE);
            MARGIN * change * (still_dropped / gained).sqrt()
        };
        let forecasts =
            changes.iter().zip(self.dropped.windows(2)).rev().take(CHANGES).map(forecast);
        self.is_long_enough().then(|| forecasts.fold(last_change, f64::max))
    }
}

/// The root of the mean of some squares.
pub(super) fn rms(squares: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = squares.len().max(1) as f64;
    (squares.sum::<f64>() / count).sqrt()
}
