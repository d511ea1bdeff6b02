//! Whether a sampled kernel lacks features that matter.

use super::System;
use super::entrywise::row_products;
use crate::{Error, Mat, MatRef};

/// Where some features had no more hits than this, others like them may have had none.
const FEW_HITS: f64 = 16.0;

/// So many of the rarest features are looked at.
const RAREST: usize = 32;

/// A feature whose leverage has these odds moves a fit four times as far as it does to first order.
const SATURATED: f64 = 3.0;

impl System<'_> {
    /// Whether the prior has any sampling noise.
    pub fn is_sampled(&self) -> Result<bool, Error> {
        Ok(match self.features() {
            Some(features) => features.relative_deviations()?.ncols() > 0,
            None => !self.prior.deviations(Mat::zeros(self.size(), 1).as_ref())?.is_empty(),
        })
    }

    /// Whether features that no sample has hit would move a fit by far more than its standard error.
    /// `gain` multiplies vectors on the training rows by the fit's g(K), such as (K + ridge)⁻¹.
    ///
    /// The rarest features that were hit stand for them. The *leverage* ℓ = ψᵀ g(K) ψ of a feature
    /// is the share of it that training uses, and its odds ℓ/(1 − ℓ) grow with its weight. If one hit
    /// brings ℓ close to 1, the fit no longer depends on that weight, and so shows no noise. But it
    /// jumps with the first hit.
    pub fn misses_features<E: From<Error>>(
        &self,
        gain: impl FnOnce(MatRef<'_, f64>) -> Result<Mat<f64>, E>,
    ) -> Result<bool, E> {
        let Some(features) = self.features() else { return Ok(false) };
        let deviations = features.relative_deviations()?;
        // The relative variance of a weight is one over its hits.
        let hits =
            Vec::from_iter(deviations.row_iter().map(|noise| noise.squared_norm_l2().recip()));
        let mut rare = Vec::from_iter((0..hits.len()).filter(|&feature| hits[feature] <= FEW_HITS));
        rare.sort_by(|&a, &b| hits[a].total_cmp(&hits[b]));
        rare.truncate(RAREST);
        if rare.is_empty() {
            return Ok(false);
        }
        let choice = Mat::from_fn(hits.len(), rare.len(), |i, j| f64::from(i == rare[j]));
        let values = features.outputs(choice.as_ref())?;
        let leverages = row_products(values.transpose(), gain(values.as_ref())?.transpose());
        let mut rare = rare.into_iter().zip(leverages);
        Ok(rare.any(|(feature, leverage)| leverage > SATURATED * hits[feature] * (1.0 - leverage)))
    }
}
