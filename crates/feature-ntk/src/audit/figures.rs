//! What leaving out each training row does to each output.
//!
//! Outputs with a kernel between them are *coupled*. Those of one input are left out together, so
//! that [A⁻¹]ᵢᵢ and F(queryᵢ, zᵢ) are small matrices, and Sᵢ(zᵢ) = [A⁻¹]ᵢᵢ⁻¹ cᵢ.

use qntk_kernel::dense::product;
use qntk_kernel::solve::{Cost, Meter, ranges};
use qntk_kernel::{Prior, Spectrum};

use crate::paired::Paired;
use crate::{Error, Interpolator, Mat, MatRef};

/// The entries of one deviation that are held at a time.
const ENTRIES_AT_ONCE: usize = 1 << 16;

/// An [`Interpolator`] of n rows holds about this many n × n matrices, and takes this many times n³
/// flops.
const MATRICES: f64 = 6.0;
const CUBES: f64 = 12.0;

/// Each matrix is training rows × outputs.
pub(super) struct Figures {
    /// The diagonal of F(queryᵢ, zᵢ).
    pub(super) alignment: Mat<f64>,
    pub(super) alignment_stderr: Mat<f64>,
    /// Sᵢ(zᵢ).
    pub(super) stability: Mat<f64>,
    pub(super) stability_stderr: Mat<f64>,
    /// f(queryᵢ, θ*).
    pub(super) predictions: Mat<f64>,
    /// F(queryᵢ, zᵢ) Sᵢ(zᵢ): the part of that which is owed to the row.
    pub(super) leak: Mat<f64>,
    pub(super) smallest_eigenvalue: f64,
}

impl Figures {
    pub(super) fn zeros(rows: usize, outputs: usize) -> Self {
        Self::from_parts([(); 6].map(|()| Mat::zeros(rows, outputs)), f64::INFINITY)
    }

    fn from_parts(parts: [Mat<f64>; 6], smallest_eigenvalue: f64) -> Self {
        let [alignment, alignment_stderr, stability, stability_stderr, predictions, leak] = parts;
        Self {
            alignment,
            alignment_stderr,
            stability,
            stability_stderr,
            predictions,
            leak,
            smallest_eigenvalue,
        }
    }

    fn parts(&self) -> [&Mat<f64>; 6] {
        [
            &self.alignment,
            &self.alignment_stderr,
            &self.stability,
            &self.stability_stderr,
            &self.predictions,
            &self.leak,
        ]
    }

    /// For outputs that each have this prior to themselves.
    pub(super) fn new(
        prior: &dyn Prior,
        labels: MatRef<'_, f64>,
        ridge: f64,
        meter: &Meter,
    ) -> Result<Self, Error> {
        let (paired, (rows, outputs)) = (Paired::new(prior, labels, ridge, meter)?, labels.shape());
        Ok(Self {
            alignment: Mat::from_fn(rows, outputs, |row, _| paired.alignment[row]),
            alignment_stderr: Mat::from_fn(rows, outputs, |row, _| paired.alignment_stderr[row]),
            leak: Mat::from_fn(rows, outputs, |i, j| {
                paired.alignment[i] * paired.stability[(i, j)]
            }),
            stability: paired.stability,
            stability_stderr: paired.stability_stderr,
            predictions: paired.predictions,
            smallest_eigenvalue: paired.smallest_eigenvalue,
        })
    }

    /// For outputs that share a prior with the row *input × outputs + output*.
    pub(super) fn of_coupled(
        prior: &dyn Prior,
        labels: MatRef<'_, f64>,
        ridge: f64,
        meter: &Meter,
    ) -> Result<Self, Error> {
        let (inputs, outputs) = labels.shape();
        let long = Mat::from_fn(inputs * outputs, 1, |at, _| labels[(at / outputs, at % outputs)]);
        let mut figures = Self::new(prior, long.as_ref(), ridge, meter)?;
        if outputs > 1 {
            let size = long.nrows() as f64;
            meter.begin(Cost { flops: CUBES * size.powi(3), numbers: MATRICES * size * size })?;
            let model = Interpolator::new(prior, long.as_ref(), ridge)?;
            figures.leave_out_inputs(prior, &model, outputs)?;
            meter.expect(0.0)?;
        }
        let fold =
            |long: &Mat<f64>| Mat::from_fn(inputs, outputs, |i, j| long[(i * outputs + j, 0)]);
        Ok(Self::from_parts(figures.parts().map(fold), figures.smallest_eigenvalue))
    }

    /// Turns the figures of one long column into those of leaving out so many `outputs` at once.
    fn leave_out_inputs(
        &mut self,
        prior: &dyn Prior,
        model: &Interpolator,
        outputs: usize,
    ) -> Result<(), Error> {
        let (inverse, coefficients) = model.solved();
        let rows = inverse.nrows();
        for strip in ranges(rows, (ENTRIES_AT_ONCE / rows).max(1).next_multiple_of(outputs)) {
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
                    self.stability[(row, 0)] = stability[(output, 0)];
                    self.leak[(row, 0)] = leak[(output, 0)];
                    // An error that is unknown stays so.
                    if self.stability_stderr[(row, 0)].is_finite() {
                        self.stability_stderr[(row, 0)] = shifts.row(output).norm_l2();
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes in the figures of these `outputs`.
    pub(super) fn put(&mut self, outputs: &[usize], group: &Self) {
        let Self {
            alignment,
            alignment_stderr,
            stability,
            stability_stderr,
            predictions,
            leak,
            smallest_eigenvalue,
        } = self;
        let parts = [alignment, alignment_stderr, stability, stability_stderr, predictions, leak];
        for (whole, part) in parts.into_iter().zip(group.parts()) {
            for (&output, column) in outputs.iter().zip(part.col_iter()) {
                whole.col_mut(output).copy_from(column);
            }
        }
        *smallest_eigenvalue = smallest_eigenvalue.min(group.smallest_eigenvalue);
    }
}
