//! Outputs with a kernel between them are *coupled*. Those of one input are left out together, so
//! that [A⁻¹]ᵢᵢ and F(queryᵢ, zᵢ) are small matrices, and Sᵢ(zᵢ) = [A⁻¹]ᵢᵢ⁻¹ cᵢ.

use qntk_kernel::dense::{product, strips};
use qntk_kernel::solve::{Cost, Meter};
use qntk_kernel::{Prior, Spectrum};

use crate::figures::{Figure, Figures};
use crate::{Interpolator, Mat, MatRef, Result, paired};

/// The entries of one deviation that are held at a time.
const ENTRIES_AT_ONCE: usize = 1 << 16;

/// An [`Interpolator`] of n rows holds about this many n × n matrices, and takes this many times n³
/// flops.
const MATRICES: f64 = 6.0;
const CUBES: f64 = 12.0;

/// The figures of outputs that share a prior with the row *input × outputs + output*.
pub(super) fn figures(
    prior: &dyn Prior,
    labels: MatRef<'_, f64>,
    ridge: f64,
    meter: &Meter,
) -> Result<Figures> {
    let (inputs, outputs) = labels.shape();
    let long = Mat::from_fn(inputs * outputs, 1, |at, _| labels[(at / outputs, at % outputs)]);
    let mut figures = paired::figures(prior, long.as_ref(), ridge, meter)?;
    if outputs > 1 {
        let size = long.nrows() as f64;
        meter.begin(Cost { flops: CUBES * size.powi(3), numbers: MATRICES * size * size })?;
        let model = Interpolator::new(prior, long.as_ref(), ridge)?;
        leave_out_inputs(&mut figures.entries, prior, &model, outputs)?;
        meter.expect(0.0)?;
    }
    let entries = Mat::from_fn(inputs, outputs, |i, j| figures.entries[(i * outputs + j, 0)]);
    Ok(Figures { entries, ..figures })
}

/// Turns the figures of one long column into those of leaving out so many `outputs` at once.
fn leave_out_inputs(
    figures: &mut Mat<Figure>,
    prior: &dyn Prior,
    model: &Interpolator,
    outputs: usize,
) -> Result<()> {
    let (inverse, coefficients) = model.solved();
    let rows = inverse.nrows();
    for strip in strips(0..rows, (ENTRIES_AT_ONCE / rows).max(1).next_multiple_of(outputs)) {
        let batches = prior.deviations(inverse.get(.., strip.clone()))?;
        for first in strip.clone().step_by(outputs) {
            let (own, columns) = (first..first + outputs, inverse.subcols(first, outputs));
            let block = Spectrum::new(columns.get(own.clone(), ..))?;
            let stability = block.solve(coefficients.get(own.clone(), ..), 0.0)?;

            // δS = −[A⁻¹]ᵢᵢ⁻¹ [A⁻¹(δK c′ + δm)]ᵢ, where c′ are the coefficients without the input.
            let without = coefficients - product(columns, stability.as_ref())?;
            let mut pulls = Mat::zeros(outputs, batches.len());
            for (mut pull, batch) in pulls.col_iter_mut().zip(&batches) {
                let deviation = batch.product.submatrix(0, first - strip.start, rows, outputs);
                let mean = qntk_kernel::rows(&batch.mean[..rows], 1)?;
                let sum = product(deviation.transpose(), without.as_ref())?
                    + product(columns.transpose(), mean)?;
                pull.copy_from(sum.col(0));
            }
            let shifts = block.solve(pulls.as_ref(), 0.0)?;
            let leak =
                product(model.alignment().get(own.clone(), own.clone()), stability.as_ref())?;
            for (output, row) in own.enumerate() {
                let figure = &mut figures[(row, 0)];
                figure.stability = stability[(output, 0)];
                figure.leak = leak[(output, 0)];
                // An error that is unknown stays so.
                if figure.stability_stderr.is_finite() {
                    figure.stability_stderr = shifts.row(output).norm_l2();
                }
            }
        }
    }
    Ok(())
}
