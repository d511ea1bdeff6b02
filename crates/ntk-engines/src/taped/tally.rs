//! The same draws on tapes of two sizes, and error bars that hold the bias of truncation.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::{Deviation, MatRef, dense};

use super::pilot::EXTRAPOLATIONS;
use crate::gradients::batches::{Batches, Source};
use crate::gradients::tally::GradientTally;
use crate::record::{TallyRecord, TruncatedRecord};
use crate::sampler::{Taken, Tally, of_kind};
use crate::{Matrices, Mean, Result, Solution, Spread};

/// Runs with other sizes may be merged, since each draw brings its own difference.
#[derive(Clone, Debug)]
pub(crate) struct TruncatedTally {
    pub(super) fine: GradientTally,
    pub(super) coarse: GradientTally,
    /// The bias of the fine results is about this many times their difference from the coarse ones.
    pub(super) extrapolation: f64,
}

impl TruncatedTally {
    /// The tally in a file, if `samples` samples on `rows` rows can have given it.
    pub(crate) fn restore(record: TruncatedRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let TruncatedRecord { fine, coarse, extrapolation } = record;
        let [fine, coarse] = [fine, coarse]
            .map(|sums| GradientTally::restore(sums, Source::Networks, rows, samples));
        let tally = Self { fine: fine?, coarse: coarse?, extrapolation };
        let counts = |tally: &GradientTally| {
            Vec::from_iter(tally.sums.batches.iter().map(|batch| batch.count))
        };
        let are_alike =
            tally.fine.matches(&tally.coarse) && counts(&tally.fine) == counts(&tally.coarse);
        (are_alike && EXTRAPOLATIONS.contains(&extrapolation)).then_some(tally)
    }
}

impl Tally for TruncatedTally {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    fn matches(&self, other: &dyn Tally) -> bool {
        of_kind(other).is_ok_and(|other: &Self| self.fine.matches(&other.fine))
    }

    fn add(&mut self, other: &dyn Tally) -> Result<()> {
        let other: &Self = of_kind(other)?;
        self.extrapolation = self.extrapolation.max(other.extrapolation);
        self.fine.add(&other.fine)?;
        self.coarse.add(&other.coarse)
    }

    /// Nothing is proven of what was dropped.
    fn spread(&self, _: u64) -> Spread {
        Spread::Empirical { range: f64::INFINITY, mean_square: 0.0 }
    }

    fn into_solution(self: Box<Self>, taken: Taken) -> Arc<dyn Solution> {
        let Self { fine, coarse, extrapolation } = *self;
        let [fine, coarse] =
            [fine, coarse].map(|tally| Batches::new(tally.sums, tally.source, taken.rare_draw));
        let mut mean = fine.mean().clone();
        widen(&mut mean.stderr, [&mean.values, &coarse.mean().values], extrapolation);
        Arc::new(TruncatedKernel { fine, coarse, extrapolation, mean })
    }

    fn record(&self) -> TallyRecord<'_> {
        let [fine, coarse] = [&self.fine, &self.coarse].map(|tally| Cow::Borrowed(&tally.sums));
        TallyRecord::Truncated(TruncatedRecord { fine, coarse, extrapolation: self.extrapolation })
    }
}

/// Adds to some standard errors the bias of the fine values.
pub(super) fn widen(stderr: &mut [f64], [fine, coarse]: [&[f64]; 2], extrapolation: f64) {
    for (stderr, (fine, coarse)) in stderr.iter_mut().zip(fine.iter().zip(coarse)) {
        *stderr = stderr.hypot(extrapolation * (fine - coarse));
    }
}

#[derive(Debug)]
struct TruncatedKernel {
    fine: Batches,
    coarse: Batches,
    extrapolation: f64,
    mean: Mean,
}

impl TruncatedKernel {
    /// For each of some rows, the roots of the changes of K(x, x) and of K₀(x, x).
    fn roots_of_changes(&self, rows: Range<usize>) -> Result<Vec<[f64; 2]>> {
        let of_row = |row: usize| {
            let [fine, coarse] =
                [&self.fine, &self.coarse].map(|it| it.block(row..row + 1, row..row + 1));
            let (fine, coarse) = (fine?, coarse?);
            let changes = [fine.ntk - coarse.ntk, fine.covariance - coarse.covariance];
            Ok(changes.map(|change| change[(0, 0)].abs().sqrt()))
        };
        rows.map(of_row).collect()
    }
}

impl Solution for TruncatedKernel {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn has_unknown_error(&self) -> bool {
        self.fine.has_unknown_error()
    }

    fn bytes(&self) -> u64 {
        self.fine.bytes() + self.coarse.bytes()
    }

    /// The change of one entry may vanish by chance, so those of its two rows count too.
    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        let mut block = self.fine.block(rows.clone(), columns.clone())?;
        let coarse = self.coarse.block(rows.clone(), columns.clone())?;
        let (of_rows, of_columns) = (self.roots_of_changes(rows)?, self.roots_of_changes(columns)?);
        let parts = [
            (&mut block.stderr, &block.ntk, &coarse.ntk),
            (&mut block.covariance_stderr, &block.covariance, &coarse.covariance),
        ];
        for (part, (stderr, fine, coarse)) in parts.into_iter().enumerate() {
            for (i, of_row) in of_rows.iter().enumerate() {
                for (j, of_column) in of_columns.iter().enumerate() {
                    let change =
                        (fine[(i, j)] - coarse[(i, j)]).abs().max(of_row[part] * of_column[part]);
                    stderr[(i, j)] = stderr[(i, j)].hypot(self.extrapolation * change);
                }
            }
        }
        Ok(block)
    }

    /// The bias is one more deviation.
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        let (rows, columns) = (0..self.mean.values.len(), 0..vectors.nrows());
        let change = self.fine.block(rows.clone(), columns.clone())?.ntk
            - self.coarse.block(rows, columns)?.ntk;
        let product = dense::product(change.as_ref(), vectors)? * self.extrapolation;
        let means = self.mean.values.iter().zip(&self.coarse.mean().values);
        let mut deviations = self.fine.deviations(vectors)?;
        deviations.push(Deviation::new(
            product,
            means.map(|(fine, coarse)| self.extrapolation * (fine - coarse)).collect(),
        ));
        Ok(deviations)
    }
}
