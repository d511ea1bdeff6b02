//! What an engine finds of the gradients at initialisation.

use crate::Mean;

/// For each parameter, the variance of its derivative and the standard error of that.
#[derive(Debug)]
pub struct Variances {
    /// The variances.
    pub values: Vec<f64>,
    /// Their standard errors.
    pub stderr: Vec<f64>,
    /// The mean squares of the derivatives, unless their means are zero.
    pub mean_squares: Option<Mean>,
    /// All are in units of 2 to these powers, if there are any.
    pub exponents: Vec<i64>,
    /// The samples that gave them.
    pub samples: u64,
    /// Whether nothing was sampled or truncated.
    pub is_exact: bool,
}

impl Variances {
    /// Variances with no error, of derivatives whose means are zero.
    pub fn exact(values: Vec<f64>) -> Self {
        let stderr = vec![0.0; values.len()];
        let (mean_squares, exponents) = (None, Vec::new());
        Self { values, stderr, mean_squares, exponents, samples: 0, is_exact: true }
    }

    /// The mean squares, and their standard errors.
    pub fn squares(&self) -> (&[f64], &[f64]) {
        match &self.mean_squares {
            Some(Mean { values, stderr }) => (values, stderr),
            None => (&self.values, &self.stderr),
        }
    }

    /// The power of 2 that is the unit of a parameter's numbers.
    pub fn exponent(&self, parameter: usize) -> f64 {
        self.exponents.get(parameter).map_or(0.0, |&exponent| exponent as f64)
    }

    /// One of a parameter's numbers as a plain double.
    pub fn plain(&self, parameter: usize, value: f64) -> f64 {
        // In two steps, as the power alone may be out of range where the product is not.
        let half = self.exponent(parameter) / 2.0;
        value * half.floor().exp2() * half.ceil().exp2()
    }
}
