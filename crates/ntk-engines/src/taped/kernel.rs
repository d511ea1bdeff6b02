//! The kernel of the larger tapes, with error bars that hold the bias of truncation.

use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::{Covariance, Deviation, Mat, MatRef, Prior, dense};

use crate::{Matrices, Mean, Result, Solution};

/// The changes of the diagonal are read so many rows at a time.
const STRIP: usize = 64;

/// Adds to some standard errors the bias of the fine values.
pub(super) fn widen(stderr: &mut [f64], [fine, coarse]: [&[f64]; 2], extrapolation: f64) {
    for (stderr, (fine, coarse)) in stderr.iter_mut().zip(fine.iter().zip(coarse)) {
        *stderr = stderr.hypot(extrapolation * (fine - coarse));
    }
}

#[derive(Debug)]
pub(super) struct TruncatedKernel {
    fine: Arc<dyn Solution>,
    coarse: Arc<dyn Solution>,
    /// The bias of the fine results is about this many times their difference from the coarse ones.
    extrapolation: f64,
    mean: Mean,
}

impl TruncatedKernel {
    pub(super) fn new(
        fine: Arc<dyn Solution>,
        coarse: Arc<dyn Solution>,
        extrapolation: f64,
    ) -> Self {
        let mut mean = fine.mean().clone();
        widen(&mut mean.stderr, [&mean.values, &coarse.mean().values], extrapolation);
        Self { fine, coarse, extrapolation, mean }
    }

    /// For each of some rows, the roots of the changes of K(x, x) and of K₀(x, x).
    fn roots_of_changes(&self, rows: Range<usize>) -> Result<Vec<[f64; 2]>> {
        let mut roots = Vec::new();
        for strip in dense::strips(rows, STRIP) {
            let [fine, coarse] =
                [&self.fine, &self.coarse].map(|it| it.block(strip.clone(), strip.clone()));
            let (fine, coarse) = (fine?, coarse?);
            let changes = [fine.ntk - coarse.ntk, fine.covariance - coarse.covariance];
            roots.extend(
                (0..strip.len())
                    .map(|row| changes.each_ref().map(|change| change[(row, row)].abs().sqrt())),
            );
        }
        Ok(roots)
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

    fn features(&self) -> usize {
        self.fine.features()
    }

    fn is_thinned(&self) -> bool {
        self.fine.is_thinned()
    }

    fn is_slow_to_read(&self) -> bool {
        self.fine.is_slow_to_read()
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        let (fine, coarse) =
            (self.fine.feature_prior(train_rows)?, self.coarse.feature_prior(train_rows)?);
        Some(Box::new(TruncatedPrior { fine, coarse, extrapolation: self.extrapolation }))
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
        let means = [&self.mean.values[..], &self.coarse.mean().values];
        let mut deviations = self.fine.deviations(vectors)?;
        deviations.push(bias(change.as_ref(), vectors, means, self.extrapolation)?);
        Ok(deviations)
    }
}

/// The deviation that stands for the bias, from the `change` of K(all rows, X) and from both means.
fn bias(
    change: MatRef<'_, f64>,
    vectors: MatRef<'_, f64>,
    [fine, coarse]: [&[f64]; 2],
    extrapolation: f64,
) -> Result<Deviation, qntk_kernel::Error> {
    let mean = fine.iter().zip(coarse).map(|(fine, coarse)| extrapolation * (fine - coarse));
    Ok(Deviation::new(dense::product(change, vectors)? * extrapolation, mean.collect()))
}

/// The matrices of the fine features. It does not show those, as the bias is no noise of their weights.
#[derive(Debug)]
struct TruncatedPrior {
    fine: Box<dyn Prior>,
    coarse: Box<dyn Prior>,
    extrapolation: f64,
}

impl Prior for TruncatedPrior {
    fn shape(&self) -> (usize, usize) {
        self.fine.shape()
    }

    fn train(&self) -> Result<Mat<f64>, qntk_kernel::Error> {
        self.fine.train()
    }

    fn cross(&self) -> Result<Mat<f64>, qntk_kernel::Error> {
        self.fine.cross()
    }

    fn mean(&self) -> &[f64] {
        self.fine.mean()
    }

    fn covariance(&self) -> Result<Option<Covariance>, qntk_kernel::Error> {
        self.fine.covariance()
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, qntk_kernel::Error> {
        let whole =
            |prior: &dyn Prior| dense::stack(prior.train()?.as_ref(), prior.cross()?.as_ref());
        let change = whole(&*self.fine)? - whole(&*self.coarse)?;
        let mut deviations = self.fine.deviations(vectors)?;
        deviations.push(bias(
            change.as_ref(),
            vectors,
            [self.mean(), self.coarse.mean()],
            self.extrapolation,
        )?);
        Ok(deviations)
    }
}
