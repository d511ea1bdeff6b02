use qntk_kernel::dense::{check_finite, check_size, product};
use qntk_kernel::setting::check_positive;
use qntk_kernel::{Error as KernelError, Mat, MatRef, rows};
use serde::{Deserialize, Serialize};

use crate::{Fit, Result};

/// The ridges tried, from 10⁻⁶ to 10³ times the mean eigenvalue: from an exact fit to almost none.
const RIDGE_STEPS: std::ops::RangeInclusive<i32> = -24..=12;
pub(crate) const RIDGES: i32 = *RIDGE_STEPS.end() - *RIDGE_STEPS.start() + 1;
/// The error changes little between ridges this close.
const STEPS_PER_DECADE: f64 = 4.0;

/// A ridge, and how well it predicts each training row from the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeaveOneOut {
    /// The ridge.
    pub ridge: f64,
    /// The mean square of the error, over rows and outputs.
    pub error: f64,
}

/// The smallest ridge, as a share of λ_max, at which the closed form keeps a few digits.
const SMALLEST_RIDGE: f64 = 1e-12;

impl LeaveOneOut {
    /// A ridge with its error.
    #[doc(hidden)]
    pub fn new(ridge: f64, error: f64) -> Self {
        Self { ridge, error }
    }

    /// The ridges that are tried on a kernel with this mean and this largest eigenvalue.
    #[doc(hidden)]
    pub fn ridges(mean: f64, largest: f64) -> Vec<f64> {
        let unit = if mean > 0.0 { mean } else { 1.0 };
        let grid = RIDGE_STEPS.map(|step| unit * 10_f64.powf(f64::from(step) / STEPS_PER_DECADE));
        grid.filter(|&ridge| ridge > SMALLEST_RIDGE * largest).collect()
    }
}

impl Fit<'_> {
    /// The leave-one-out error at infinite time for each ridge, in closed form: with
    /// M = (K + r)⁻¹, row i errs by [M(Y − m)]ᵢ/Mᵢᵢ.
    ///
    /// # Errors
    /// Unless each ridge is finite and above 10⁻¹² λ_max, or if the error overflows.
    pub fn leave_one_out(&self, ridges: &[f64]) -> Result<Vec<LeaveOneOut>> {
        let smallest = SMALLEST_RIDGE * self.process().eigenvalues()[0];
        for &ridge in ridges {
            check_positive("ridge", ridge)?;
            let range = "above 1e-12 times the largest eigenvalue, to leave a row out";
            KernelError::check_setting("ridge", ridge, ridge > smallest, range)?;
        }
        let mut tally = Tally { ridges: ridges.to_vec(), squares: vec![0.0; ridges.len()] };
        self.process().space().leave_one_out(self.residuals(), self.modes(), &mut tally)?;
        check_finite("the leave-one-out error", rows(&tally.squares, 1)?)?;
        let count = (self.residuals().nrows() * self.residuals().ncols()) as f64;
        let scores = ridges.iter().zip(tally.squares);
        Ok(scores.map(|(&ridge, squares)| LeaveOneOut { ridge, error: squares / count }).collect())
    }

    /// The ridge with the least leave-one-out error, from four to a decade between 10⁻⁶ and 10³
    /// times the mean eigenvalue. The grid scales with the kernel, so all kernels are tuned alike.
    ///
    /// # Errors
    /// If the error overflows.
    pub fn best_ridge(&self) -> Result<LeaveOneOut> {
        let values = self.process().eigenvalues();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let worst = LeaveOneOut { ridge: mean, error: f64::INFINITY };
        let scores = self.leave_one_out(&LeaveOneOut::ridges(mean, values[0]))?.into_iter();
        Ok(scores.fold(worst, |best, score| if score.error < best.error { score } else { best }))
    }
}

/// The squared errors of the rows so far, for each ridge.
pub(crate) struct Tally {
    ridges: Vec<f64>,
    squares: Vec<f64>,
}

impl Tally {
    /// Adds some rows, with M = U diag(weight) Uᵀ. `vectors` are their rows of U, and `along` is
    /// Uᵀ(Y − m). If their `own` residuals are given, M holds the identity as well.
    pub(crate) fn add(
        &mut self,
        vectors: MatRef<'_, f64>,
        along: MatRef<'_, f64>,
        own: Option<MatRef<'_, f64>>,
        weight: impl Fn(usize, f64) -> f64,
    ) -> Result<()> {
        let ((rows, modes), outputs) = (vectors.shape(), along.ncols());
        check_size(modes, self.ridges.len() * outputs)?;
        let weights = Mat::from_fn(modes, self.ridges.len(), |j, k| weight(j, self.ridges[k]));
        let squared = Mat::from_fn(rows, modes, |i, j| vectors[(i, j)].powi(2));
        let diagonals = product(squared.as_ref(), weights.as_ref())?;
        let weighted = Mat::from_fn(modes, self.ridges.len() * outputs, |j, column| {
            weights[(j, column / outputs)] * along[(j, column % outputs)]
        });
        for (column, errors) in product(vectors, weighted.as_ref())?.col_iter().enumerate() {
            let (ridge, output) = (column / outputs, column % outputs);
            for (i, error) in errors.iter().enumerate() {
                let (residual, one) = own.map_or((0.0, 0.0), |own| (own[(i, output)], 1.0));
                self.squares[ridge] += ((residual + error) / (one + diagonals[(i, ridge)])).powi(2);
            }
        }
        Ok(())
    }
}
