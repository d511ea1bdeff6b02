//! The features Ψ = Φ W^½ of a prior, on its training and test rows.

use super::entrywise::{scale_columns, scale_rows};
use super::{Meter, Result, Stream, Untrained};
use crate::dense::add_lower_product;
use crate::setting::{check_not_negative, check_positive};
use crate::{Error, Features, Mat, MatRef};

/// The features of a prior, with their weights checked.
#[derive(Clone, Debug)]
pub struct Weighted<'a> {
    /// The diagonal of W.
    pub weights: &'a [f64],
    /// The diagonal of W₀.
    pub covariance_weights: &'a [f64],
    /// Φ on the training rows.
    pub train: Stream<'a>,
    /// Φ on the test rows.
    pub test: Stream<'a>,
    /// W^½.
    pub scales: Vec<f64>,
    /// The features that only K₀ has.
    pub untrained: Option<Untrained<'a>>,
}

impl<'a> Weighted<'a> {
    pub(super) fn new(
        features: &'a dyn Features,
        train: usize,
        test: usize,
        meter: &Meter,
    ) -> Result<Self> {
        let (weights, covariance_weights) = (features.weights(), features.covariance_weights());
        Error::check_shape("weights of the covariance", weights.len(), covariance_weights.len())?;
        weights.iter().try_for_each(|&weight| check_positive("weight of a feature", weight))?;
        for &weight in covariance_weights {
            check_not_negative("variance of a feature", weight)?;
        }
        let untrained =
            features.untrained().map(|own| Untrained::new(own, train, test, meter)).transpose()?;
        let [train, test] =
            [0..train, train..train + test].map(|rows| Stream::new(features, rows, meter));
        let scales = weights.iter().map(|weight| weight.sqrt()).collect();
        Ok(Self { weights, covariance_weights, train, test, scales, untrained })
    }

    /// The numbers that a pass holds: a piece of Φ, and one made from it.
    pub fn numbers(&self) -> f64 {
        2.0 * self.train.numbers().max(self.test.numbers())
    }

    /// W^½ B.
    pub fn scaled(&self, coefficients: MatRef<'_, f64>) -> Mat<f64> {
        scale_rows(&self.scales, coefficients)
    }

    /// Ψᵀ Z.
    pub fn moments(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.scaled(self.train.transpose_times(vectors)?.as_ref()))
    }

    /// Ψ B on the training rows.
    pub fn outputs(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.train.times(self.scaled(coefficients).as_ref())
    }

    /// √(w₀/w) for each feature: the spread of its coefficient at the start.
    pub fn spreads(&self) -> Vec<f64> {
        let weights = self.covariance_weights.iter().zip(&self.scales);
        weights.map(|(initial, scale)| initial.sqrt() / scale).collect()
    }

    /// The standard error of each weight over that weight. An exact kernel has none.
    pub fn relative_errors(&self) -> Result<Vec<f64>> {
        let errors = self.train.features.weight_errors();
        if !errors.is_empty() {
            Error::check_shape("errors of the weights", self.weights.len(), errors.len())?;
        }
        Ok(errors.iter().zip(self.weights).map(|(error, weight)| error / weight).collect())
    }

    /// vᵀK₀v for each of some vectors on the training rows.
    pub fn initial_variances(&self, vectors: MatRef<'_, f64>) -> Result<Vec<f64>> {
        let mut variances = vec![0.0; vectors.ncols()];
        for part in self.train.parts() {
            let (columns, part) = part?;
            let along = self.train.block_times(part.transpose(), vectors)?;
            for (variance, along) in variances.iter_mut().zip(along.col_iter()) {
                let terms = along.iter().zip(&self.covariance_weights[columns.clone()]);
                *variance += terms.map(|(along, weight)| weight * along * along).sum::<f64>();
            }
        }
        Ok(variances)
    }

    /// The sampling noise δw/w, as features × batches. An exact kernel has no batches.
    pub fn relative_deviations(&self) -> Result<Mat<f64>> {
        let (weights, batches) = (self.weights, self.train.features.weight_deviations());
        for batch in &batches {
            Error::check_shape("weights of a deviation", weights.len(), batch.len())?;
        }
        Ok(Mat::from_fn(weights.len(), batches.len(), |i, batch| batches[batch][i] / weights[i]))
    }

    /// The sampling noise of the mean on the training rows and on the test rows, unless it is exact.
    pub fn mean_deviations(&self) -> Result<Option<[MatRef<'a, f64>; 2]>> {
        let Some(all) = self.train.features.mean_deviations() else { return Ok(None) };
        Error::check_shape(
            "means of a deviation",
            self.train.rows() + self.test.rows(),
            all.nrows(),
        )?;
        Ok(Some(all.split_at_row(self.train.rows()).into()))
    }

    /// The lower triangle of K.
    pub(super) fn lower_kernel(&self) -> Result<Mat<f64>> {
        let rows = self.train.rows();
        let mut lower = Mat::zeros(rows, rows);
        for part in self.train.parts() {
            let (columns, part) = part?;
            let weighted = scale_columns(part.as_ref(), &self.weights[columns]);
            add_lower_product(lower.as_mut(), part.as_ref(), weighted.transpose());
            self.train.meter.add_product(rows, part.ncols(), rows / 2)?;
        }
        Ok(lower)
    }
}
