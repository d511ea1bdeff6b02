//! An explicit kernel as a [`Prior`] with features.

use std::ops::Range;

use qntk_kernel::faer::ColRef;
use qntk_kernel::{Covariance, Deviation, Error, Features, Mat, MatRef, Prior};

use super::blocks::Matrix;
use super::terms::BATCHES;
use super::{ExplicitKernel, FLOPS_AN_OPERATION};
use crate::features::blocks::add_squares;

/// Copying a value that is kept takes as long as so many flops of a matrix product.
const FLOPS_OF_A_COPY: f64 = 100.0;

#[derive(Debug)]
pub(super) struct ExplicitPrior {
    kernel: ExplicitKernel,
    train: usize,
    weights: Vec<f64>,
    covariance_weights: Vec<f64>,
    untrained: UntrainedFeatures,
}

#[derive(Debug)]
struct UntrainedFeatures {
    kernel: ExplicitKernel,
    weights: Vec<f64>,
}

impl ExplicitPrior {
    pub(super) fn new(kernel: ExplicitKernel, train: usize) -> Self {
        let (weights, covariance_weights) =
            kernel.terms.trained.iter().map(|term| (term.ntk, term.covariance)).unzip();
        let untrained =
            UntrainedFeatures { weights: kernel.terms.untrained_weights(), kernel: kernel.clone() };
        Self { kernel, train, weights, covariance_weights, untrained }
    }

    fn test(&self) -> Range<usize> {
        self.train..self.kernel.rows()
    }

    /// The share by which each batch changes each weight.
    fn relative_deviations(&self) -> impl Iterator<Item = [f64; BATCHES]> {
        let terms = &self.kernel.terms;
        let sampled = if terms.is_sampled() { &terms.trained[..] } else { &[] };
        sampled.iter().map(|term| terms.deviations(term))
    }
}

impl Prior for ExplicitPrior {
    fn shape(&self) -> (usize, usize) {
        (self.train, self.test().len())
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        Ok(self.kernel.product(Matrix::Ntk, 0..self.train, 0..self.train)?)
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.kernel.product(Matrix::Ntk, self.test(), 0..self.train)?)
    }

    fn mean(&self) -> &[f64] {
        &self.kernel.mean.values
    }

    fn covariance(&self) -> Result<Option<Covariance>, Error> {
        let all = self.kernel.product(Matrix::Covariance, 0..self.kernel.rows(), 0..self.train)?;
        let (test, mut variances) = (Vec::from_iter(self.test()), vec![0.0; self.test().len()]);
        for part in self.kernel.features_of(Matrix::Covariance, &test) {
            let part = part?;
            add_squares(&mut variances, &part.values, part.weights.into_iter());
        }
        let (mut train, cross) =
            (all.get(..self.train, ..).to_owned(), all.get(self.test(), ..).to_owned());
        qntk_kernel::dense::mirror(train.as_mut());
        Covariance::new(train, cross, variances).map(Some)
    }

    fn features(&self) -> Option<&dyn Features> {
        if self.weights.is_empty() { None } else { Some(self) }
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        Error::check_shape("rows of the vectors", self.train, vectors.nrows())?;
        Ok(self.kernel.noise_times(vectors)?)
    }
}

/// Checks that there are these `rows` and `columns`, of a kernel with so many `features`.
fn checked(
    kernel: &ExplicitKernel,
    features: usize,
    rows: &[usize],
    columns: Range<usize>,
) -> Result<Range<usize>, Error> {
    Error::check_enough(
        "rows of the features",
        rows.iter().max().map_or(0, |last| last + 1),
        kernel.rows(),
    )?;
    Error::check_enough("features, at least", columns.end, features)?;
    Ok(columns.start.min(columns.end)..columns.end)
}

impl Features for ExplicitPrior {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.covariance_weights
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        self.scattered(&Vec::from_iter(rows), columns)
    }

    fn scattered(&self, rows: &[usize], columns: Range<usize>) -> Result<Mat<f64>, Error> {
        Ok(self.kernel.trained(checked(&self.kernel, self.weights.len(), rows, columns)?, rows)?)
    }

    fn flops(&self) -> f64 {
        if self.kernel.kept.is_some() { FLOPS_OF_A_COPY } else { self.untrained.flops() }
    }

    fn untrained(&self) -> Option<&dyn Features> {
        if self.untrained.weights.is_empty() { None } else { Some(&self.untrained) }
    }

    fn mean_deviations(&self) -> Option<MatRef<'_, f64>> {
        self.kernel.sampled_mean.as_ref().map(|sampled| sampled.get(.., 1..))
    }

    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        let mut batches =
            vec![Vec::new(); if self.kernel.terms.is_sampled() { BATCHES } else { 0 }];
        for (deviations, weight) in self.relative_deviations().zip(&self.weights) {
            batches
                .iter_mut()
                .zip(deviations)
                .for_each(|(batch, share)| batch.push(share * weight));
        }
        batches
    }

    fn weight_errors(&self) -> Vec<f64> {
        let error = |(deviations, weight): ([f64; BATCHES], &f64)| {
            weight * ColRef::from_slice(&deviations).norm_l2()
        };
        self.relative_deviations().zip(&self.weights).map(error).collect()
    }
}

impl Features for UntrainedFeatures {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.weights
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        let rows = Vec::from_iter(rows);
        Ok(self
            .kernel
            .untrained(checked(&self.kernel, self.weights.len(), &rows, columns)?, &rows)?)
    }

    fn flops(&self) -> f64 {
        FLOPS_AN_OPERATION * self.kernel.basis.operations()
    }
}
