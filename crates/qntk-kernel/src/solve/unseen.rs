//! Whether a sampled kernel lacks features that matter.

use super::entrywise::scale_rows;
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
            Some(features) => !features.relative_errors()?.is_empty(),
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
        // The relative variance of a weight is one over its hits.
        let hits = Vec::from_iter(features.relative_errors()?.iter().map(|error| error.powi(-2)));
        if ridge.is_infinite() || hits.iter().all(|&hits| hits > FEW_HITS) {
            return Ok(false);
        }
        // What a fit to Ψz, with noise of the ridge's variance, misses of z has the variances 1 − ℓ.
        // A bias is certain, and its draw would hide those of small features.
        let (train, mut signs, mut scales) =
            (&features.train, Signs::default(), features.scales.clone());
        if let Some(bias) = self.feature_side().and(self.prior.bias()) {
            scales[features.scales.len() - bias.outputs()..].fill(0.0);
        }
        let mut outputs = Mat::zeros(train.rows(), DRAWS);
        for part in train.parts() {
            let (columns, part) = part?;
            let draws = scale_rows(&scales[columns], signs.draw(part.ncols(), DRAWS).as_ref());
            outputs += train.block_times(part.as_ref(), draws.as_ref())?;
        }
        outputs += ridge.sqrt() * signs.draw(train.rows(), DRAWS);
        let (coefficients, mut again) = (gain(outputs.as_ref())?, Signs::default());
        for part in train.parts() {
            let (columns, part) = part?;
            let fitted = train.block_times(part.transpose(), coefficients.as_ref())?;
            let missed = again.draw(part.ncols(), DRAWS)
                - scale_rows(&features.scales[columns.clone()], fitted.as_ref());
            let unused = missed.row_iter().map(|missed| missed.squared_norm_l2() / DRAWS as f64);
            let is_saturated = |(unused, &hits): (f64, &f64)| {
                hits <= FEW_HITS && 1.0 - unused > SATURATED * hits * unused
            };
            if unused.zip(&hits[columns]).any(is_saturated) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
