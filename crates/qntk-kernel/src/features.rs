//! A kernel as weighted features, which a solve can stream in place of its matrix.

use std::ops::Range;

use faer::MatMut;
use rayon::prelude::*;

use crate::{Mat, MatRef, Result};

/// One entry of Φ takes about as long as this many flops of a matrix product, if it is a short product.
const FLOPS_AN_ENTRY: f64 = 100.0;

/// Features that give K = Φ diag(w) Φᵀ and K₀ = Φ diag(w₀) Φᵀ.
pub trait Features: Sync {
    /// The weights w, which are positive.
    fn weights(&self) -> &[f64];

    /// The weights w₀.
    fn covariance_weights(&self) -> &[f64];

    /// Some rows and columns of Φ. Rows are counted through the training rows and then the test rows.
    ///
    /// # Errors
    /// If a row or a column lies past the last, or the matrix would be too large.
    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>>;

    /// All columns of some rows.
    ///
    /// # Errors
    /// As [`part`](Self::part).
    fn values(&self, rows: Range<usize>) -> Result<Mat<f64>> {
        self.part(rows, 0..self.weights().len())
    }

    /// The same for rows in any order. Override it if single rows are slow.
    ///
    /// # Errors
    /// As [`part`](Self::part).
    fn scattered(&self, rows: &[usize], columns: Range<usize>) -> Result<Mat<f64>> {
        let of_row = |&row: &usize| self.part(row..row + 1, columns.clone());
        let each = rows.par_iter().map(of_row).collect::<Result<Vec<_>>>()?;
        Ok(Mat::from_fn(each.len(), columns.len(), |i, j| each[i][(0, j)]))
    }

    /// The time of one entry of Φ, in flops of a matrix product.
    fn flops(&self) -> f64 {
        FLOPS_AN_ENTRY
    }

    /// Further features that K₀ has and K lacks, so that training does not move their coefficients. Their
    /// [`weights`](Self::weights) are those in K₀.
    fn untrained(&self) -> Option<&dyn Features> {
        None
    }

    /// The sampling noise of the mean, as all rows × the batches of the weights, unless the mean is exact.
    fn mean_deviations(&self) -> Option<MatRef<'_, f64>> {
        None
    }

    /// The sampling noise of w, one vector for each batch, scaled as a [`Deviation`](crate::Deviation) is.
    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// A quicker way to the entries of K than a product of the features, if there is one.
    fn shortcut(&self) -> Option<&dyn Shortcut> {
        None
    }

    /// The standard error of each weight, or none if they are exact. It is the root of the sum of the
    /// squares of those deviations. Override it to save their memory.
    fn weight_errors(&self) -> Vec<f64> {
        let hypot = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a.hypot(b)).collect();
        let lengths = self.weight_deviations().into_iter().reduce(hypot).unwrap_or_default();
        lengths.into_iter().map(f64::abs).collect()
    }
}

/// A quicker way to the entries of K than a product of its features.
pub trait Shortcut: Sync {
    /// The time of one entry, in flops of a matrix product.
    fn flops(&self) -> f64;

    /// Writes K between these `rows` and `columns`, which count all rows, into a `block` of that shape.
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, block: MatMut<'_, f64>);
}
