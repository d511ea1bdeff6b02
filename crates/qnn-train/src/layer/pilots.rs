//! The rows for which a layer's truncated tapes are recorded.
//!
//! A tape keeps the words that matter on some rows, and serves all rows that are like them. So these
//! stay while the batches change, and a new batch alone is no reason to record again.

use qntk_kernel::{Mat, MatRef};

/// They are renewed after so many calls in any case, so that training cannot learn what they miss.
const LIFETIME: usize = 20;

/// A batch is unlike them if its means lie so many standard errors off, as an rms over the columns.
const STANDARD_ERRORS: f64 = 2.5;

/// So it is if its variances are this many times as large, summed over the columns.
const WIDER: f64 = 4.0;

#[derive(Debug)]
pub(super) struct Pilots {
    rows: Mat<f64>,
    /// How many of those are different rows of a batch.
    distinct: usize,
    calls_left: usize,
}

impl Pilots {
    pub(super) const ROWS: usize = 64;

    pub(super) fn new(columns: usize) -> Self {
        Self { rows: Mat::zeros(Self::ROWS, columns), distinct: 0, calls_left: 0 }
    }

    /// Rows that are like those of the `batch`.
    pub(super) fn for_batch(&mut self, batch: MatRef<'_, f64>) -> MatRef<'_, f64> {
        if self.calls_left == 0 || !self.are_like(batch) {
            let row = |pilot: usize| pilot * batch.nrows() / Self::ROWS;
            self.rows =
                Mat::from_fn(Self::ROWS, batch.ncols(), |pilot, at| batch[(row(pilot), at)]);
            (self.distinct, self.calls_left) = (batch.nrows().min(Self::ROWS), LIFETIME);
        }
        self.calls_left -= 1;
        self.rows.as_ref()
    }

    /// The next batch replaces them.
    pub(super) fn forget(&mut self) {
        self.calls_left = 0;
    }

    fn are_like(&self, batch: MatRef<'_, f64>) -> bool {
        let [own, theirs] = [self.rows.as_ref(), batch].map(moments);
        let shift: f64 = own.iter().zip(&theirs).map(|(a, b)| (a.mean - b.mean).powi(2)).sum();
        let [variance, their_variance] =
            [own, theirs].map(|all| all.iter().map(|it| it.variance).sum::<f64>());
        let by_chance =
            variance * ((self.distinct as f64).recip() + (batch.nrows() as f64).recip());
        shift <= STANDARD_ERRORS.powi(2) * by_chance && their_variance <= WIDER * variance
    }
}

struct Moments {
    mean: f64,
    variance: f64,
}

/// Those of each column.
fn moments(table: MatRef<'_, f64>) -> Vec<Moments> {
    let count = table.nrows() as f64;
    let of_column = |column: qntk_kernel::faer::ColRef<'_, f64>| {
        let mean = column.sum() / count;
        Moments {
            mean,
            variance: column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count,
        }
    };
    table.col_iter().map(of_column).collect()
}
