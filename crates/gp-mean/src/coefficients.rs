use qntk_kernel::dense::{check_finite, product};
use qntk_kernel::solve::entrywise::shift_rows;
use qntk_kernel::solve::{Cost, Meter, Side, System, Weighted};
use qntk_kernel::{Error as KernelError, Mat, MatRef, Prior};

use crate::fit::residuals;
use crate::{Result, Task};

/// Coefficients solve a task if K times what they leave is this share of K(Y − m). Other samples
/// of a kernel leave about their own noise.
const SOLVED: f64 = 1e-6;

/// Multiplies by K.
type Times<'t> = dyn Fn(MatRef<'_, f64>) -> std::result::Result<Mat<f64>, KernelError> + 't;

/// The mean m(x) + K(x, X) α on the test rows, from the [coefficients](crate::Fit::coefficients)
/// of an earlier fit to the same training rows.
///
/// The kernel must be the same as in that fit. A sampled one must come from the same samples:
/// coefficients amplify any mismatch by up to the condition number.
///
/// # Errors
/// Unless there is a row of coefficients for each training row, or if the mean overflows.
pub fn apply_coefficients(prior: &dyn Prior, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
    applied(prior, coefficients, &Meter::default())
}

fn applied(prior: &dyn Prior, coefficients: MatRef<'_, f64>, meter: &Meter) -> Result<Mat<f64>> {
    let system = on_rows(prior, coefficients, meter, 1.0)?;
    let mean =
        shift_rows(system.reach(coefficients)?.as_ref(), 1.0, &prior.mean()[system.size()..]);
    check_finite("the prediction", mean.as_ref())?;
    meter.expect(0.0)?;
    Ok(mean)
}

/// The system that these `coefficients` belong to, ready for so many `products` with its kernel.
fn on_rows<'a>(
    prior: &'a dyn Prior,
    coefficients: MatRef<'_, f64>,
    meter: &Meter,
    products: f64,
) -> Result<System<'a>> {
    KernelError::check_shape("rows of the coefficients", prior.shape().0, coefficients.nrows())?;
    let system = System::new(prior, meter)?.on(Side::Rows);
    let numbers = system.features().map_or(system.cost().numbers, Weighted::numbers);
    meter.begin(Cost { operations: products * system.pass(coefficients.ncols()), numbers })?;
    Ok(system)
}

impl Task<'_> {
    /// As [`apply_coefficients`], on the task's prior.
    ///
    /// # Errors
    /// The same.
    pub fn apply(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        applied(self.prior, coefficients, &self.meter)
    }

    /// Whether these coefficients are seen to be the task's own: whether (K + r) α = Y − m, apart
    /// from the null space. At a finite time there is no such equation, and the answer is no.
    ///
    /// # Errors
    /// Unless the labels suit the prior, and the coefficients have their shape.
    pub fn is_solved_by(&self, coefficients: MatRef<'_, f64>) -> Result<bool> {
        let residuals = residuals(self.prior, self.labels)?;
        KernelError::check_shape(
            "columns of the coefficients",
            residuals.ncols(),
            coefficients.ncols(),
        )?;
        if self.training.time().is_finite() {
            return Ok(false);
        }
        let system = on_rows(self.prior, coefficients, &self.meter, 6.0)?;
        let solves = |times: &Times<'_>| {
            let left = &residuals - times(coefficients)? - self.training.ridge() * coefficients;
            let (left, whole) = (times(left.as_ref())?, times(residuals.as_ref())?);
            Ok(left
                .col_iter()
                .zip(whole.col_iter())
                .all(|(left, whole)| left.norm_l2() <= SOLVED * whole.norm_l2()))
        };
        if let Some(features) = system.features() {
            return solves(&|vectors| features.outputs(features.moments(vectors)?.as_ref()));
        }
        let matrix = system.matrix()?;
        solves(&|vectors| product(matrix.as_ref(), vectors))
    }
}
