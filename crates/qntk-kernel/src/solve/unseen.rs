//! Whether a sampled kernel lacks features that matter.

use super::{Signs, System};
use crate::{Error, Mat, MatRef};

/// Where some features had no more hits than this, others like them may have had none.
const FEW_HITS: f64 = 16.0;

/// The draws from which all leverages are estimated, to about a quarter of 1 − ℓ.
const DRAWS: usize = 32;

/// The odds of a leverage from which a feature is saturated. The luck of the draws may double them,
/// and the fit then still moves five times as far as it does to first order.
const SATURATED: f64 = 8.0;

impl System<'_> {
    /// Whether the prior has any sampling noise.
    pub fn is_sampled(&self) -> Result<bool, Error> {
        Ok(match self.features() {
            Some(features) => features.relative_deviations()?.ncols() > 0,
            None => !self.prior.deviations(Mat::zeros(self.size(), 1).as_ref())?.is_empty(),
        })
    }

    /// Whether features that no sample has hit would move a fit by far more than its standard error.
    /// `gain` multiplies vectors on the training rows by the fit's g(K), and the `ridge` is 1/g(0).
    ///
    /// Features that had few hits stand for them. The *leverage* ℓ = ψᵀ g(K) ψ of a feature
    /// is the share of it that training uses, and its odds ℓ/(1 − ℓ) grow with its weight. If one hit
    /// brings ℓ close to 1, the fit no longer depends on that weight, and so shows no noise. But it
    /// jumps with the first hit.
    pub fn misses_features<E: From<Error>>(
        &self,
        ridge: f64,
        gain: impl FnOnce(MatRef<'_, f64>) -> Result<Mat<f64>, E>,
    ) -> Result<bool, E> {
        let Some(features) = self.features() else { return Ok(false) };
        let deviations = features.relative_deviations()?;
        // The relative variance of a weight is one over its hits.
        let hits =
            Vec::from_iter(deviations.row_iter().map(|noise| noise.squared_norm_l2().recip()));
        if ridge.is_infinite() || hits.iter().all(|&hits| hits > FEW_HITS) {
            return Ok(false);
        }
        // What a fit to Ψz, with noise of the ridge's variance, misses of z has the variances 1 − ℓ.
        let mut signs = Signs::default();
        let (draws, noise) =
            (signs.draw(hits.len(), DRAWS), signs.draw(features.train.rows(), DRAWS));
        let outputs = features.outputs(draws.as_ref())? + ridge.sqrt() * noise;
        let missed = draws - features.moments(gain(outputs.as_ref())?.as_ref())?;
        Ok(missed.row_iter().zip(hits).any(|(missed, hits)| {
            let unused = missed.squared_norm_l2() / DRAWS as f64;
            hits <= FEW_HITS && 1.0 - unused > SATURATED * hits * unused
        }))
    }
}
