//! A trainable constant on each output. It adds 1 to K, and the variance of its start to K₀.

use std::ops::Range;

use crate::{Bias, Covariance, Deviation, Error, Features, Mat, MatRef, Prior, Result, dense};

/// A prior with a bias on each output: K + BBᵀ, where B has a column for each output, with a 1 in
/// each of its rows.
///
/// Rounding would lose a small K beside that 1. So the solves do not read the sum, but take the two
/// terms apart through [`Prior::bias`].
#[derive(Debug)]
pub struct Biased<'a> {
    prior: Box<dyn Prior + 'a>,
    outputs: usize,
    variance: f64,
    /// The weights of the prior's features, if it has any, and then those of the biases.
    weights: Vec<f64>,
    covariance_weights: Vec<f64>,
}

impl<'a> Biased<'a> {
    /// The rows of the `prior` take turns among so many `outputs`.
    ///
    /// # Errors
    /// Unless the training rows and the test rows each make whole turns, and the prior has no bias yet.
    pub fn new(prior: Box<dyn Prior + 'a>, outputs: usize) -> Result<Self> {
        let (train, test) = prior.shape();
        let suits = outputs > 0 && train % outputs == 0 && test % outputs == 0;
        let range = "a divisor of the training and the test rows, for a prior without a bias";
        let name = "number of outputs";
        Error::check_setting(name, outputs as f64, suits && prior.bias().is_none(), range)?;
        let extended = |own: Option<&[f64]>, bias: f64| {
            [own.unwrap_or_default(), &vec![bias; outputs]].concat()
        };
        let weights = extended(prior.features().map(Features::weights), 1.0);
        let covariance_weights = extended(prior.features().map(Features::covariance_weights), 0.0);
        Ok(Self { prior, outputs, variance: 0.0, weights, covariance_weights })
    }

    /// The biases start with this variance, and not all from one value. Unless it is 0, the prior then has no
    /// features, since a solve that keeps the bias apart would miss it among those.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_variance(self, variance: f64) -> Result<Self> {
        let is_valid = variance >= 0.0 && variance.is_finite();
        Error::check_setting(
            "variance of the bias",
            variance,
            is_valid,
            "finite and not negative",
        )?;

        Ok(Self { variance, ..self })
    }

    /// Some `columns` of Φ on these `rows`. Those of the prior come from `evaluate`.
    fn beside_biases(
        &self,
        rows: &[usize],
        columns: Range<usize>,
        evaluate: impl FnOnce(&dyn Features, Range<usize>) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        Error::check_enough("features, at least", columns.end, self.weights.len())?;
        dense::check_size(rows.len(), columns.len())?;
        let first_bias = self.weights.len() - self.outputs;
        let others = columns.start.min(first_bias)..columns.end.min(first_bias);
        let own = self.prior.features().map(|features| evaluate(features, others));
        let mut values = own.transpose()?.unwrap_or_else(|| Mat::zeros(rows.len(), 0));
        values.resize_with(rows.len(), columns.len(), |row, column| {
            f64::from(rows[row] % self.outputs == columns.start + column - first_bias)
        });
        Ok(values)
    }

    fn added_to(&self, block: Mat<f64>) -> Mat<f64> {
        let ones =
            Mat::from_fn(self.outputs, block.ncols(), |i, j| f64::from(j % self.outputs == i));
        Bias { rest: &*self.prior, outputs: self.outputs }.add(block, ones.as_ref())
    }
}

impl Prior for Biased<'_> {
    fn shape(&self) -> (usize, usize) {
        self.prior.shape()
    }

    fn train(&self) -> Result<Mat<f64>> {
        Ok(self.added_to(self.prior.train()?))
    }

    fn cross(&self) -> Result<Mat<f64>> {
        Ok(self.added_to(self.prior.cross()?))
    }

    fn mean(&self) -> &[f64] {
        self.prior.mean()
    }

    fn covariance(&self) -> Result<Option<Covariance>> {
        let Some(Covariance { train, cross, test }) = self.prior.covariance()? else {
            return Ok(None);
        };
        let of_bias =
            |i: usize, j: usize| self.variance * f64::from(i % self.outputs == j % self.outputs);
        let [train, cross] = [train, cross].map(|mut block| {
            for (j, column) in block.col_iter_mut().enumerate() {
                column.iter_mut().enumerate().for_each(|(i, entry)| *entry += of_bias(i, j));
            }
            block
        });
        Ok(Some(Covariance {
            train,
            cross,
            test: test.iter().map(|own| own + self.variance).collect(),
        }))
    }

    fn features(&self) -> Option<&dyn Features> {
        self.prior.features().filter(|_| self.variance == 0.0).map(|_| self as _)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        self.prior.deviations(vectors)
    }

    fn rounding(&self) -> f64 {
        self.prior.rounding()
    }

    fn bias(&self) -> Option<Bias<'_>> {
        Some(Bias { rest: &*self.prior, outputs: self.outputs })
    }
}

impl Features for Biased<'_> {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.covariance_weights
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>> {
        self.beside_biases(&Vec::from_iter(rows.clone()), columns, |own, columns| {
            own.part(rows, columns)
        })
    }

    fn scattered(&self, rows: &[usize], columns: Range<usize>) -> Result<Mat<f64>> {
        self.beside_biases(rows, columns, |own, columns| own.scattered(rows, columns))
    }

    fn flops(&self) -> f64 {
        self.prior.features().map_or(0.0, Features::flops)
    }

    fn untrained(&self) -> Option<&dyn Features> {
        self.prior.features()?.untrained()
    }

    fn mean_deviations(&self) -> Option<MatRef<'_, f64>> {
        self.prior.features()?.mean_deviations()
    }

    fn weight_errors(&self) -> Vec<f64> {
        let mut errors = self.prior.features().map_or(Vec::new(), Features::weight_errors);
        if !errors.is_empty() {
            errors.resize(self.weights.len(), 0.0);
        }
        errors
    }

    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        let mut batches = self.prior.features().map_or(Vec::new(), Features::weight_deviations);
        batches.iter_mut().for_each(|batch| batch.resize(self.weights.len(), 0.0));
        batches
    }
}
