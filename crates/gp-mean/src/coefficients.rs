use qntk_kernel::dense::product;
use qntk_kernel::solve::{Cost, Meter, Side, System, Weighted};
use qntk_kernel::{Bias, Error as KernelError, Mat, MatRef, Prior};

use crate::fit::residuals;
use crate::prediction::test_mean;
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
/// Unless there is a row of coefficients for each training row and each bias, or if the mean overflows.
pub fn apply_coefficients(prior: &dyn Prior, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
    applied(prior, coefficients, &Meter::default())
}

fn applied(prior: &dyn Prior, coefficients: MatRef<'_, f64>, meter: &Meter) -> Result<Mat<f64>> {
    let system = on_rows(prior, coefficients, meter, 1.0)?;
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

/// The system that these `coefficients` belong to, without any bias, and ready for so many
/// `products` with its kernel.
fn on_rows<'a>(
    prior: &'a dyn Prior,
    coefficients: MatRef<'_, f64>,
    meter: &Meter,
    products: f64,
) -> Result<System<'a>> {
    let rows = prior.shape().0 + prior.bias().map_or(0, Bias::outputs);
    KernelError::check_shape("rows of the coefficients", rows, coefficients.nrows())?;
    let system = System::new(prior.without_bias(), meter)?.on(Side::Rows);
    let numbers = system.features().map_or(system.cost().numbers, Weighted::numbers);
    meter.begin(Cost { flops: products * system.pass(coefficients.ncols()), numbers })?;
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
        let (coefficients, biases) = coefficients.split_at_row(system.size());
        let solves = |times: &Times<'_>| {
            let fitted = with_biases(self.prior, times(coefficients)?, biases);
            let left = &residuals - fitted - self.training.ridge() * coefficients;
            let is_small = |left: &Mat<f64>, whole: &Mat<f64>| {
                let mut columns = left.col_iter().zip(whole.col_iter());
                columns.all(|(left, whole)| left.norm_l2() <= SOLVED * whole.norm_l2())
            };
            let suits_bias = |bias: Bias<'_>| is_small(&bias.sums(left.as_ref()), &residuals);
            Ok(self.prior.bias().is_none_or(suits_bias)
                && is_small(&times(left.as_ref())?, &times(residuals.as_ref())?))
        };
        if let Some(features) = system.features() {
            return solves(&|vectors| features.outputs(features.moments(vectors)?.as_ref()));
        }
        let matrix = system.matrix()?.entries;
        solves(&|vectors| product(matrix.as_ref(), vectors))
    }
}
