//! The mean with its spreads, and the warnings about them, from any solver.

use std::ops::Range;

use qntk_kernel::dense::{check_finite, product};
use qntk_kernel::solve::entrywise::{row_products, shift_rows};
use qntk_kernel::{Covariance, Mat, MatRef, Prior, rows};

use crate::linearisation::SamplingError;
use crate::{Result, Training, Warning};

/// A ridge asks for no exact fit, so then only the loss of most of the labels is news.
const UNFITTABLE_WITH_RIDGE: f64 = 0.5;
/// The relative noise from which standard errors are no longer to be trusted.
const NOISY: f64 = 0.2;
/// The condition number from which the same holds, as the rank then varies between seeds.
const ILL_CONDITIONED: f64 = 1e8;

/// The trained network on the test rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The mean (2.22), test rows × outputs.
    pub mean: Mat<f64>,
    /// The standard error of the mean from the sampling of the kernel. More samples shrink it.
    /// It is infinite where it is unknown, and [`Warning::UnseenFeatures`] then says why.
    pub stderr: Mat<f64>,
    /// The variance of one trained network about the mean, for each test row. Samples do not shrink it.
    pub variance: Vec<f64>,
    /// Warnings about the prediction.
    pub warnings: Vec<Warning>,
}

/// What a solver has found beside the mean.
pub(crate) struct Findings {
    pub(crate) variance: Vec<f64>,
    pub(crate) constant_kernel: Option<Warning>,
    /// The share of ‖Y − m‖² that lies in the null space.
    pub(crate) unfittable: f64,
    /// The effect of the kernel's noise, unless the kernel is exact.
    pub(crate) sampling: Option<SamplingError>,
    /// See [`System::misses_features`](qntk_kernel::solve::System::misses_features).
    pub(crate) misses_features: bool,
    /// λ_max times the largest gain.
    pub(crate) condition: f64,
}

impl Prediction {
    pub(crate) fn new(mean: Mat<f64>, training: &Training, findings: Findings) -> Result<Self> {
        let Findings { variance, unfittable: share, condition, .. } = findings;
        let mut warnings = Vec::from_iter(findings.constant_kernel);
        let tolerated = if training.ridge() > 0.0 { UNFITTABLE_WITH_RIDGE } else { 0.0 };
        warnings.extend((share > tolerated).then_some(Warning::UnfittableLabels { share }));

        // With nothing to hold it back, a feature of any weight would fit what is now left over.
        let is_unbounded = share > 0.0 && training.effective_ridge() == 0.0;
        let is_noisy = findings.sampling.as_ref().is_some_and(|error| error.noise > NOISY);
        let mut stderr = Mat::zeros(mean.nrows(), mean.ncols());
        if let Some(error) = findings.sampling {
            stderr = error.stderr;
            if is_noisy {
                warnings.push(Warning::NoisySpectrum { noise: error.noise });
            } else if condition > ILL_CONDITIONED {
                warnings.push(Warning::IllConditioned { condition });
            }
        }
        check_finite("the standard error", stderr.as_ref())?;
        if findings.misses_features || (is_unbounded && is_noisy) {
            stderr.as_mut().fill(f64::INFINITY);
            warnings.push(Warning::UnseenFeatures);
        }
        Ok(Self { mean, stderr, variance, warnings })
    }
}

/// The mean on the test rows: m(x), and what has been `learnt` there.
pub(crate) fn test_mean(prior: &dyn Prior, learnt: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let mean = shift_rows(learnt, 1.0, &prior.mean()[prior.shape().0..]);
    check_finite("the prediction", mean.as_ref())?;
    Ok(mean)
}

/// The diagonal of (2.21) on some test `rows`, for their `influence` H = K(x, X) g(K):
/// K₀(x, x) + H K₀(X, X) Hᵀ − 2 H K₀(X, x).
pub(crate) fn trained_variance(
    initial: &Covariance,
    rows: Range<usize>,
    influence: MatRef<'_, f64>,
) -> Result<Vec<f64>> {
    let cross = initial.cross.get(rows.clone(), ..);
    let change = product(influence, initial.train.as_ref())? - 2.0 * cross;
    let changes = row_products(influence, change.as_ref());
    Ok(initial.test[rows].iter().zip(changes).map(|(start, change)| start + change).collect())
}

/// Variances that are finite, with zero for those that rounding has made negative.
pub(crate) fn checked_variance(variance: Vec<f64>) -> Result<Vec<f64>> {
    check_finite("the variance", rows(&variance, 1)?)?;
    Ok(variance.into_iter().map(|variance| variance.max(0.0)).collect())
}
