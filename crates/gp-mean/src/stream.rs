//! Products with the feature matrix Φ, which is never held whole.

use std::ops::Range;

use qntk_kernel::dense::{add_product, check_finite, check_size, product};
use qntk_kernel::{Error as KernelError, Features, Mat, MatRef};

use crate::Result;

/// The rows of Φ that are in memory at a time.
pub(crate) const BLOCK: usize = 4096;

/// Some rows of Φ.
pub(crate) struct Stream<'a> {
    features: &'a dyn Features,
    rows: Range<usize>,
}

impl<'a> Stream<'a> {
    /// The training rows and the test rows.
    pub(crate) fn split(features: &'a dyn Features, (train, test): (usize, usize)) -> [Self; 2] {
        [0..train, train..train + test].map(|rows| Self { features, rows })
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn columns(&self) -> usize {
        self.features.weights().len()
    }

    /// Calls `visit` with each block, and the number of this stream's rows before it.
    pub(crate) fn for_each(
        &self,
        mut visit: impl FnMut(usize, Mat<f64>) -> Result<()>,
    ) -> Result<()> {
        for first in self.rows.clone().step_by(BLOCK) {
            let rows = first..self.rows.end.min(first + BLOCK);
            let block = self.features.values(rows.clone())?;
            KernelError::check_shape("rows of the features", rows.len(), block.nrows())?;
            KernelError::check_shape("features", self.columns(), block.ncols())?;
            visit(first - self.rows.start, block)?;
        }
        Ok(())
    }

    /// Stacks the images of the blocks, which have `columns` columns.
    pub(crate) fn map(
        &self,
        columns: usize,
        image: impl Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        check_size(self.rows(), columns)?;
        let mut stacked = Mat::zeros(self.rows(), columns);
        self.for_each(|first, block| {
            stacked.subrows_mut(first, block.nrows()).copy_from(image(block.as_ref())?);
            Ok(())
        })?;
        check_finite("a product with the features", stacked.as_ref())?;
        Ok(stacked)
    }

    /// Φ B.
    pub(crate) fn times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.map(right.ncols(), |block| Ok(product(block, right)?))
    }

    /// Φᵀ Z.
    pub(crate) fn transpose_times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut sum = Mat::zeros(self.columns(), right.ncols());
        self.for_each(|first, block| {
            Ok(add_product(&mut sum, block.transpose(), right.subrows(first, block.nrows()))?)
        })?;
        Ok(sum)
    }
}
