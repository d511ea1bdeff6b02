//! How well each training row is predicted from the others, and the ridge that does that best.

use qntk_kernel::dense::check_finite;
use qntk_kernel::setting::check_positive;
use qntk_kernel::{Error as KernelError, rows};
use serde::{Deserialize, Serialize};

use crate::tally::Tally;
use crate::{Fit, Result};

/// The ridges tried beside 0, from 10⁻⁶ to 10³ times the mean eigenvalue: from an exact fit to almost none.
const RIDGE_STEPS: std::ops::RangeInclusive<i32> = -24..=12;
pub(crate) const RIDGES: i32 = *RIDGE_STEPS.end() - *RIDGE_STEPS.start() + 2;
/// The error changes little between ridges this close.
const STEPS_PER_DECADE: f64 = 4.0;

/// The smallest ridge, as a share of λ_max, at which the closed form keeps a few digits.
const SMALLEST_RIDGE: f64 = 1e-12;

/// The error with no ridge is the limit of small ones. It is taken at this share of the smallest
/// eigenvalue that is not zero, or of the mean one if that is less.
const NO_RIDGE: f64 = 1e-8;

/// Errors that differ by less than this share are equal, and the smaller ridge wins.
const TIE: f64 = 1e-9;

/// A ridge, and how well it predicts each training row from the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeaveOneOut {
    /// The ridge.
    pub ridge: f64,
    /// The mean square of the error, over rows and outputs.
    pub error: f64,
}

impl LeaveOneOut {
    /// As [`Fit::best_ridge`], with one ridge for several `fits`. Each comes with the number of
    /// outputs among which its rows take turns. The rows of one input are left out together, as one
    /// would give another away.
    ///
    /// Ridges below `least` times the mean eigenvalue are not tried.
    ///
    /// # Errors
    /// If the error overflows, or the outputs of a fit do not divide its rows.
    pub fn best_of(fits: &[(&Fit<'_>, usize)], least: f64) -> Result<Self> {
        let processes = || fits.iter().map(|(fit, _)| fit.process);
        let train_rows: usize = fits.iter().map(|(fit, _)| fit.residuals.nrows()).sum();
        let mean = processes().map(|process| process.trace).sum::<f64>() / train_rows as f64;
        let scale = processes().map(|process| process.scale).fold(0.0, f64::max);
        let unit = if mean > 0.0 { mean } else { 1.0 };
        let grid = RIDGE_STEPS.map(|step| unit * 10_f64.powf(f64::from(step) / STEPS_PER_DECADE));
        let ridges = [0.0].into_iter().chain(grid.filter(|&ridge| ridge > SMALLEST_RIDGE * scale));
        let ridges = Vec::from_iter(ridges.filter(|&ridge| ridge >= least * unit));

        let scores = Self::scores(fits, &ridges)?.into_iter();
        // Rounding may leave no number for the ridge 0, which then loses.
        let best = scores.fold(Self { ridge: unit, error: f64::INFINITY }, |best, score| {
            if score.error < (1.0 - TIE) * best.error { score } else { best }
        });
        check_finite("the leave-one-out error", rows(&[best.error], 1)?)?;
        Ok(best)
    }

    /// The error of each ridge, over all the `fits`.
    fn scores(fits: &[(&Fit<'_>, usize)], ridges: &[f64]) -> Result<Vec<Self>> {
        let (mut squares, mut entries) = (vec![0.0; ridges.len()], 0);
        for &(fit, coupled) in fits {
            let own = fit.squared_errors(ridges, coupled)?;
            squares.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            entries += fit.residuals.nrows() * fit.residuals.ncols();
        }
        let score =
            |(&ridge, squares): (&f64, f64)| Self { ridge, error: squares / entries as f64 };
        Ok(ridges.iter().zip(squares).map(score).collect())
    }
}

impl Fit<'_> {
    /// The leave-one-out error at infinite time for each ridge, in closed form: with
    /// M = (K + r)⁻¹, row i errs by [M(Y − m)]ᵢ/Mᵢᵢ.
    ///
    /// # Errors
    /// Unless each ridge is finite and above 10⁻¹² λ_max, or if the error overflows.
    pub fn leave_one_out(&self, ridges: &[f64]) -> Result<Vec<LeaveOneOut>> {
        let smallest = SMALLEST_RIDGE * self.process.scale;
        for &ridge in ridges {
            check_positive("ridge", ridge)?;
            let range = "above 1e-12 times the largest eigenvalue, to leave a row out";
            KernelError::check_setting("ridge", ridge, ridge > smallest, range)?;
        }
        let scores = LeaveOneOut::scores(&[(self, 1)], ridges)?;
        let errors = Vec::from_iter(scores.iter().map(|score| score.error));
        check_finite("the leave-one-out error", rows(&errors, 1)?)?;
        Ok(scores)
    }

    /// The ridge with the least leave-one-out error, of 0 and four to a decade between 10⁻⁶ and 10³
    /// times the mean eigenvalue without any bias. The grid scales with the kernel, so all kernels
    /// are tuned alike.
    ///
    /// # Errors
    /// If the error overflows.
    pub fn best_ridge(&self) -> Result<LeaveOneOut> {
        LeaveOneOut::best_of(&[(self, 1)], 0.0)
    }

    /// The sum of the squared errors for each ridge, where so many rows are `coupled`.
    fn squared_errors(&self, ridges: &[f64], coupled: usize) -> Result<Vec<f64>> {
        let suits = coupled > 0 && self.residuals.nrows().is_multiple_of(coupled);
        let range = "a divisor of the training rows";
        KernelError::check_setting("number of outputs", coupled as f64, suits, range)?;
        let space = &self.process.space;
        let mean = self.process.trace / self.residuals.nrows() as f64;
        let sizes = space.values().last().into_iter().chain([&mean]).filter(|&&size| size > 0.0);
        let least = NO_RIDGE * sizes.copied().reduce(f64::min).unwrap_or(1.0);
        let ridges = ridges.iter().map(|&ridge| if ridge > 0.0 { ridge } else { least });
        let mut tally =
            Tally { squares: vec![0.0; ridges.len()], ridges: ridges.collect(), coupled };
        space.leave_one_out(self.residuals.as_ref(), self.modes.as_ref(), &mut tally)?;
        Ok(tally.squares)
    }
}
