use std::ops::Range;

use crate::dense::{check_finite, gram, product};
use crate::{Error, Features, Mat, Prior, Result};

/// A [`Prior`] K = ΦΦᵀ made of explicit features, with no covariance. Its mean is zero unless one is set.
#[derive(Clone, Debug)]
pub struct Factored {
    features: Mat<f64>,
    train_rows: usize,
    mean: Vec<f64>,
    weights: Vec<f64>,
    covariance_weights: Vec<f64>,
}

impl Factored {
    /// Φ on the training rows, which are the first `train_rows`, and then on the test rows.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn new(features: Mat<f64>, train_rows: usize) -> Result<Self> {
        let (rows, columns) = features.shape();
        Error::check_enough("training rows of the features", train_rows, rows)?;
        check_finite("the features", features.as_ref())?;
        let (weights, covariance_weights) = (vec![1.0; columns], vec![0.0; columns]);
        Ok(Self { features, train_rows, mean: vec![0.0; rows], weights, covariance_weights })
    }

    /// Sets the mean, on the training rows and then the test rows.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn with_mean(self, mean: Vec<f64>) -> Result<Self> {
        Error::check_shape("means, for training and test rows", self.mean.len(), mean.len())?;
        check_finite("the mean", crate::rows(&mean, 1)?)?;
        Ok(Self { mean, ..self })
    }
}

impl Prior for Factored {
    fn shape(&self) -> (usize, usize) {
        (self.train_rows, self.features.nrows() - self.train_rows)
    }

    fn train(&self) -> Result<Mat<f64>> {
        gram(self.features.subrows(0, self.train_rows))
    }

    fn cross(&self) -> Result<Mat<f64>> {
        let (train, test) = self.features.split_at_row(self.train_rows);
        product(test, train.transpose())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn features(&self) -> Option<&dyn Features> {
        Some(self)
    }
}

impl Features for Factored {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.covariance_weights
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>> {
        Error::check_enough("rows of the features", rows.end, self.features.nrows())?;
        Error::check_enough("features, at least", columns.end, self.features.ncols())?;
        let [rows, columns] = [rows, columns].map(|range| range.start.min(range.end)..range.end);
        Ok(self.features.get(rows, columns).to_owned())
    }
}
