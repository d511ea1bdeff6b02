use qntk_kernel::dense::check_finite;
use qntk_kernel::solve::entrywise::shift_rows;
use qntk_kernel::solve::{Meter, Side, System};
use qntk_kernel::{Error as KernelError, Mat, MatRef, Prior};

use crate::Result;

/// The mean m(x) + K(x, X) α on the test rows, from the [coefficients](crate::Fit::coefficients)
/// of an earlier fit to the same training rows.
///
/// The kernel must be the same as in that fit. A sampled one must come from the same samples:
/// coefficients amplify any mismatch by up to the condition number.
///
/// # Errors
/// Unless there is a row of coefficients for each training row, or if the mean overflows.
pub fn apply_coefficients(prior: &dyn Prior, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let train = prior.shape().0;
    KernelError::check_shape("rows of the coefficients", train, coefficients.nrows())?;
    let learnt = System::new(prior, &Meter::default())?.on(Side::Rows).reach(coefficients)?;
    let mean = shift_rows(learnt.as_ref(), 1.0, &prior.mean()[train..]);
    check_finite("the prediction", mean.as_ref())?;
    Ok(mean)
}
