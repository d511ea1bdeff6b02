//! Weighted features as a [`Prior`], which lets training stay in feature space.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use qnn_circuit::bound::Column;
use qntk_kernel::faer::ColRef;
use qntk_kernel::solve::Shortcut;
use qntk_kernel::{Covariance, Deviation, Error, Features, Mat, MatRef, Prior, dense};

use super::merged::Merged;
use super::product_kernel::ProductKernel;

/// The deviations are multiplied out for this many features at a time.
const FEATURES_AT_ONCE: usize = 1024;

/// On fewer training rows, looking for paired letters takes longer than they save.
const ROWS_FOR_PRODUCT_KERNEL: usize = 256;

#[derive(Debug)]
pub(crate) struct FeaturePrior {
    merged: Merged,
    sites: Arc<[[Column; 3]]>,
    mean: Vec<f64>,
    train: usize,
    /// They are looked for when a solve first asks.
    product_kernel: OnceLock<Option<ProductKernel>>,
}

impl FeaturePrior {
    /// The features of these `sites`, whose first rows are to `train` on.
    pub(crate) fn new(
        merged: Merged,
        sites: Arc<[[Column; 3]]>,
        mean: Vec<f64>,
        train: usize,
    ) -> Self {
        Self { merged, sites, mean, train, product_kernel: OnceLock::new() }
    }

    fn test(&self) -> Range<usize> {
        self.train..self.mean.len()
    }

    /// The block of K or K₀ between some rows and the training rows.
    fn against_train(&self, weights: &[f64], rows: Range<usize>) -> Result<Mat<f64>, Error> {
        Ok(self.merged.product(&self.sites, weights, rows, 0..self.train)?)
    }
}

impl Prior for FeaturePrior {
    fn shape(&self) -> (usize, usize) {
        (self.train, self.test().len())
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        self.against_train(&self.merged.weights, 0..self.train)
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        self.against_train(&self.merged.weights, self.test())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn covariance(&self) -> Result<Option<Covariance>, Error> {
        let weights = &self.merged.covariance_weights;
        let (train, cross) = (
            self.against_train(weights, 0..self.train)?,
            self.against_train(weights, self.test())?,
        );
        Covariance::new(train, cross, self.merged.diagonal(&self.sites, weights, self.test()))
            .map(Some)
    }

    fn features(&self) -> Option<&dyn Features> {
        if self.merged.weights.is_empty() { None } else { Some(self) }
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        Error::check_shape("rows of the vectors", self.train, vectors.nrows())?;
        let (rows, width, noise) = (self.mean.len(), vectors.ncols(), &self.merged.deviations);
        let Some(count) = noise.first().map(|deviations| deviations.len()) else {
            return Ok(Vec::new());
        };
        dense::check_size(rows, count * width)?;
        // Φ·diag(δw)·(Φᵀ·vectors) for all deviations side by side, a few features at a time.
        let mut products = Mat::zeros(rows, count * width);
        for (first, noise) in (0..).step_by(FEATURES_AT_ONCE).zip(noise.chunks(FEATURES_AT_ONCE)) {
            let values = self.merged.values(&self.sites, first..first + noise.len(), 0..rows)?;
            let along = dense::product(values.subrows(0, self.train).transpose(), vectors)?;
            let scaled = Mat::from_fn(noise.len(), count * width, |feature, column| {
                noise[feature][column / width] * along[(feature, column % width)]
            });
            dense::add_product(&mut products, values.as_ref(), scaled.as_ref())?;
        }
        let deviation = |number| {
            Deviation::new(products.subcols(number * width, width).to_owned(), vec![0.0; rows])
        };
        Ok((0..count).map(deviation).collect())
    }
}

impl Features for FeaturePrior {
    fn weights(&self) -> &[f64] {
        &self.merged.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.merged.covariance_weights
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        let features = self.merged.weights.len();
        Error::check_enough("rows of the features", rows.end, self.mean.len())?;
        Error::check_enough("features, at least", columns.end, features)?;
        self.merged.values(&self.sites, columns.start.min(columns.end)..columns.end, rows)
    }

    fn shortcut(&self) -> Option<&dyn Shortcut> {
        // Sampling gives paired letters different weights.
        if self.train < ROWS_FOR_PRODUCT_KERNEL || !self.merged.deviations.is_empty() {
            return None;
        }
        let look = || ProductKernel::new(&self.merged, &self.sites);
        Some(self.product_kernel.get_or_init(look).as_ref()?)
    }

    fn weight_errors(&self) -> Vec<f64> {
        let length = |deviations: &[f64]| ColRef::from_slice(deviations).norm_l2();
        self.merged.deviations.iter().map(|deviations| length(deviations)).collect()
    }

    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        let noise = &self.merged.deviations;
        let count = noise.first().map_or(0, |deviations| deviations.len());
        (0..count)
            .map(|number| noise.iter().map(|deviations| deviations[number]).collect())
            .collect()
    }
}
