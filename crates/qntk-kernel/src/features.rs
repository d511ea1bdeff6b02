//! A kernel as weighted features, which a solve can stream in place of its matrix.

use std::ops::Range;

use faer::MatMut;

use crate::{Mat, Result};

/// Features that give K = Φ diag(w) Φᵀ and K₀ = Φ diag(w₀) Φᵀ, with a mean that is exact.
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
