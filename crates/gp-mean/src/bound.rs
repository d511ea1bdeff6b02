use std::f64::consts::SQRT_2;

use qntk_kernel::setting::{check_not_negative, check_positive};
use qntk_kernel::{Error as KernelError, MatRef};

use crate::{Error, Fit, Result, Training};

/// Theorem 4: the samples with which Algorithm 2 gives the mean within ε, with probability 1 − δ.
///
/// It concerns infinite time and no ridge, and holds for each output by itself. The theorem needs
/// the true kernel. On a [`Fit`] to a sampled kernel the estimate stands in for it, and the count
/// is itself an estimate. Counts are whole numbers held in an `f64`, as they overflow 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanBound {
    rows: f64,
    inputs: f64,
    /// R of (3.7).
    range: f64,
    /// The factor of ln(4d/δ)/ε² in (3.6).
    inversion: f64,
    limit: f64,
}

impl Fit<'_> {
    /// Theorem 4 for one input, with Y − m(X) as its labels. `range` bounds every entry of one
    /// sample of the kernel: it is the paper's Lm².
    ///
    /// # Errors
    /// [`Error::Singular`] if the kernel breaks Assumption 2, or if `range` is not positive.
    pub fn bound(&self, range: f64) -> Result<MeanBound> {
        let (values, rank) = (self.process.eigenvalues(), self.process.rank());
        if rank < values.len() {
            return Err(Error::Singular { rank, rows: values.len() });
        }
        check_positive("range of the kernel", range)?;
        let longest =
            |matrix: MatRef<'_, f64>| matrix.col_iter().map(|c| c.norm_l2()).fold(0.0, f64::max);
        let solution = longest(self.learnt(&Training::default()).as_ref());
        let (labels, rows) = (longest(self.residuals.as_ref()), rank as f64);
        // Lm²‖K⁻¹‖, which does not depend on the scale of the kernel.
        let ratio = range / values[rank - 1];
        Ok(MeanBound {
            rows,
            inputs: 1.0,
            range: 2.0 * rows.sqrt() * range * solution,
            inversion: 2.0 / 3.0 * ((1.0 + SQRT_2) * ratio).powi(4) * rows.powi(3) * labels.powi(2),
            limit: rows.sqrt() * ratio * labels / 2.0,
        })
    }
}

impl MeanBound {
    /// The bound (3.10), which holds on `inputs` inputs at once. All strings of n bits are 2ⁿ.
    ///
    /// # Errors
    /// Unless `inputs` is finite and at least 1.
    pub fn uniform(self, inputs: f64) -> Result<Self> {
        check_count("number of inputs", inputs)?;
        Ok(Self { inputs, ..self })
    }

    /// The right side of condition (3.5), below which ε must lie.
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The samples N of (3.6) or (3.10).
    ///
    /// # Errors
    /// [`Error::Condition`] outside (3.5), or unless ε > 0, 0 < δ < 1 and the count is finite.
    pub fn samples(&self, epsilon: f64, delta: f64) -> Result<f64> {
        check_positive("epsilon", epsilon)?;
        let (square, linear) = self.terms(delta)?;
        let samples = (square / self.within_condition(epsilon)? + linear) / epsilon;
        check_not_negative("sample count of Theorem 4", samples)?;
        Ok(samples.ceil())
    }

    /// The accuracy ε that `samples` samples reach.
    ///
    /// # Errors
    /// [`Error::Condition`] if they are too few for (3.5), or unless 0 < δ < 1.
    pub fn accuracy(&self, samples: f64, delta: f64) -> Result<f64> {
        check_count("number of samples", samples)?;
        let (square, linear) = self.terms(delta)?;
        let half = linear / samples / 2.0;
        self.within_condition(half + half.hypot((square / samples).sqrt()))
    }

    /// a and b in N = a/ε² + b/ε.
    fn terms(&self, delta: f64) -> Result<(f64, f64)> {
        let is_probability = delta > 0.0 && delta < 1.0;
        KernelError::check_setting("delta", delta, is_probability, "above 0 and below 1")?;
        let confidence = |dimension: f64| dimension.ln() + self.inputs.ln() - delta.ln();
        let (cross, train) = (confidence(2.0 * (1.0 + self.rows)), confidence(4.0 * self.rows));
        let square = 8.0 * self.range.powi(2) * cross + self.inversion * train;
        Ok((square, 4.0 / 3.0 * self.range * cross))
    }

    fn within_condition(&self, epsilon: f64) -> Result<f64> {
        if epsilon < self.limit {
            Ok(epsilon)
        } else {
            Err(Error::Condition { epsilon, limit: self.limit })
        }
    }
}

fn check_count(name: &'static str, count: f64) -> Result<()> {
    let valid = count >= 1.0 && count.is_finite();
    Ok(KernelError::check_setting(name, count, valid, "finite and at least 1")?)
}
