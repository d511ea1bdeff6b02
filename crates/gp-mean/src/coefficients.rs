use qntk_kernel::solve::{Cost, Meter, Side, System, Weighted};
use qntk_kernel::{Bias, Error as KernelError, Mat, MatRef, Prior};

use crate::prediction::test_mean;
use crate::{Result, Task};

/// The mean m(x) + K(x, X) α on the test rows, from the [coefficients](crate::Fit::coefficients)
/// of an earlier fit to the same training rows.
///
/// The kernel must be the same as in that fit. A sampled one must come from the same samples:
/// coefficients amplify any mismatch by up to the condition number.
///
/// # Errors
/// Unless there is a row of coefficients for each training row and each bias, or if the mean overflows.
pub fn apply_coefficients(prior: &dyn Prior, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
    applied(prior, coefficients, &Meter::default())
}

fn applied(prior: &dyn Prior, coefficients: MatRef<'_, f64>, meter: &Meter) -> Result<Mat<f64>> {
    let system = on_rows(prior, coefficients, meter)?;
    let (coefficients, biases) = coefficients.split_at_row(system.size());
    let learnt = with_biases(prior, system.reach(coefficients)?, biases);
    let mean = test_mean(prior, learnt.as_ref())?;
    meter.expect(0.0)?;
    Ok(mean)
}

fn with_biases(prior: &dyn Prior, outputs: Mat<f64>, biases: MatRef<'_, f64>) -> Mat<f64> {
    match prior.bias() {
        Some(bias) => bias.add(outputs, biases),
        None => outputs,
    }
}

/// The system that these `coefficients` belong to, without any bias, and ready for a product with its kernel.
fn on_rows<'a>(
    prior: &'a dyn Prior,
    coefficients: MatRef<'_, f64>,
    meter: &Meter,
) -> Result<System<'a>> {
    let rows = prior.shape().0 + prior.bias().map_or(0, Bias::outputs);
    KernelError::check_shape("rows of the coefficients", rows, coefficients.nrows())?;
    let system = System::new(prior.without_bias(), meter)?.on(Side::Rows);
    let numbers = system.features().map_or(system.cost().numbers, Weighted::numbers);
    meter.begin(Cost { flops: system.pass(coefficients.ncols()), numbers })?;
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
}
