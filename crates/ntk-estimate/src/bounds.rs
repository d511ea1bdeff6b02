//! The paper's sample counts, each in both directions.
//!
//! | Result | Samples for an accuracy | Accuracy for a number of samples |
//! |---|---|---|
//! | Theorem 6, Corollary 1 | [`Bernstein::samples`] | [`Bernstein::accuracy`] |
//! | Theorem 3, corrected | [`Scale::entry_samples`] | [`Scale::entry_accuracy`] |
//! | Theorem 5 | [`Scale::operator_samples`] | [`Scale::operator_accuracy`] |
//!
//! Each holds with probability at least 1 − δ. Counts are whole numbers held in an `f64`, as they
//! overflow 64 bits.
//!
//! ```
//! use ntk_estimate::bounds::Scale;
//!
//! // 1,000 rotations, and the observable Σ Z_q / √100.
//! let samples = Scale::new(1000.0, 10.0).entry_samples(0.01, 0.05)?;
//! assert!(samples > 9e14);
//! # Ok::<(), qntk_kernel::Error>(())
//! ```

use qntk_kernel::Error;
use qntk_kernel::setting::{check_not_negative, check_positive};
use serde::{Deserialize, Serialize};

/// The matrix Bernstein inequality, for independent random matrices of mean zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernstein {
    dimension: f64,
    range: f64,
    variance: f64,
}

impl Bernstein {
    /// Matrices of the given shape, with ‖X‖ ≤ `range` and the variance statistic (A.3).
    ///
    /// `variance` is that of one matrix. As printed, Corollary 1 takes that of the sum.
    ///
    /// # Errors
    /// [`Error::Setting`] for an empty shape, or a number that is negative or not finite.
    pub fn new(rows: usize, columns: usize, range: f64, variance: f64) -> Result<Self, Error> {
        check_positive("number of rows", rows as f64)?;
        check_positive("number of columns", columns as f64)?;
        check_not_negative("range", range)?;
        check_not_negative("variance", variance)?;
        Ok(Self { dimension: rows as f64 + columns as f64, range, variance })
    }

    /// Theorem 6, (A.4): a bound on the probability that the sum of `terms` matrices has a norm
    /// of at least `deviation`. For matrices that differ in distribution, give [`new`](Self::new) the
    /// statistic of their sum, and take one term.
    ///
    /// # Errors
    /// [`Error::Setting`] unless both arguments are positive and finite.
    pub fn tail(&self, terms: f64, deviation: f64) -> Result<f64, Error> {
        check_positive("number of terms", terms)?;
        check_positive("deviation", deviation)?;
        let exponent = deviation / 2.0 / (terms * self.variance / deviation + self.range / 3.0);
        Ok((self.dimension * (-exponent).exp()).min(1.0))
    }

    /// Corollary 1: the samples that bring the norm of their mean below `epsilon`.
    ///
    /// # Errors
    /// [`Error::Setting`] unless ε > 0, 0 < δ < 1 and the count is finite.
    pub fn samples(&self, epsilon: f64, delta: f64) -> Result<f64, Error> {
        check_positive("epsilon", epsilon)?;
        let spread = self.variance / epsilon + self.range / 3.0;
        count(2.0 * spread / epsilon * confidence(self.dimension, delta)?, epsilon)
    }

    /// Corollary 1: the norm below which the mean of `samples` matrices stays.
    ///
    /// # Errors
    /// [`Error::Setting`] unless there is a sample and 0 < δ < 1.
    pub fn accuracy(&self, samples: f64, delta: f64) -> Result<f64, Error> {
        check_samples(samples)?;
        let rate = confidence(self.dimension, delta)? / samples;
        let linear = self.range * rate / 3.0;
        Ok(linear + linear.hypot((2.0 * rate).sqrt() * self.variance.sqrt()))
    }
}

/// The two sizes of a model on which the paper's bounds depend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    weight: f64,
    norm: f64,
}

impl Scale {
    /// `weight` is Σ s² over the rotations by sθ + b, and stands for the paper's L. `norm` is the
    /// sum of the observable's absolute coefficients ‖c‖₁, and stands for its m.
    pub fn new(weight: f64, norm: f64) -> Self {
        Self { weight, norm }
    }

    /// Σ s², the paper's L.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// ‖c‖₁, the paper's m.
    pub fn norm(&self) -> f64 {
        self.norm
    }

    /// L‖c‖₁², which no entry of an empirical kernel can exceed.
    pub fn range(&self) -> f64 {
        self.weight * self.norm * self.norm
    }

    /// Theorem 3: N = 8L²‖c‖₁⁴/(3ε²) · ln(2/δ) samples bring one entry within `epsilon`.
    ///
    /// The paper prints m² in (3.3), but its (4.16) gives the fourth power.
    ///
    /// # Errors
    /// As [`operator_samples`](Self::operator_samples).
    pub fn entry_samples(&self, epsilon: f64, delta: f64) -> Result<f64, Error> {
        self.operator_samples(1, epsilon, delta)
    }

    /// Theorem 3: the accuracy of one entry after `samples` samples.
    ///
    /// # Errors
    /// As [`operator_accuracy`](Self::operator_accuracy).
    pub fn entry_accuracy(&self, samples: f64, delta: f64) -> Result<f64, Error> {
        self.operator_accuracy(1, samples, delta)
    }

    /// Theorem 5, (4.9): N = 8L²d²‖c‖₁⁴/(3ε²) · ln(2d/δ) samples bring the Gram matrix of d `rows`
    /// within `epsilon` in operator norm.
    ///
    /// The paper asks for ε ≤ ‖f‖∞². Its step (4.15) needs only ε ≤ Ld‖f‖∞², and no error can be
    /// larger than that, so every ε is allowed here.
    ///
    /// # Errors
    /// [`Error::Setting`] unless there is a row, ε > 0, 0 < δ < 1, and the scale and the count
    /// are finite.
    pub fn operator_samples(&self, rows: usize, epsilon: f64, delta: f64) -> Result<f64, Error> {
        check_positive("epsilon", epsilon)?;
        count((self.operator_accuracy(rows, 1.0, delta)? / epsilon).powi(2), epsilon)
    }

    /// Theorem 5: the accuracy in operator norm of a Gram matrix of `rows` rows.
    ///
    /// # Errors
    /// [`Error::Setting`] unless there is a row and a sample, 0 < δ < 1, and the scale is finite.
    pub fn operator_accuracy(&self, rows: usize, samples: f64, delta: f64) -> Result<f64, Error> {
        let rows = rows as f64;
        check_positive("number of rows", rows)?;
        check_samples(samples)?;
        check_not_negative("weight of the rotations", self.weight)?;
        check_not_negative("norm of the observable", self.norm)?;
        let accuracy =
            rows * self.range() * (8.0 * confidence(2.0 * rows, delta)? / 3.0 / samples).sqrt();
        check_not_negative("bound on the kernel", accuracy)?;
        Ok(accuracy)
    }
}

/// ln(dimension/δ).
fn confidence(dimension: f64, delta: f64) -> Result<f64, Error> {
    Error::check_setting("delta", delta, delta > 0.0 && delta < 1.0, "above 0 and below 1")?;
    Ok(dimension.ln() - delta.ln())
}

fn count(samples: f64, epsilon: f64) -> Result<f64, Error> {
    let range = "large enough for a sample count below 1e308";
    Error::check_setting("epsilon", epsilon, samples.is_finite(), range)?;
    Ok(samples.ceil().max(1.0))
}

fn check_samples(samples: f64) -> Result<(), Error> {
    let valid = samples >= 1.0 && samples.is_finite();
    Error::check_setting("number of samples", samples, valid, "finite and at least 1")
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn theorem_3_has_the_fourth_power_of_the_norm() -> Result<(), Error> {
        // 8 · 16⁴ / (3 · 0.25) · ln 40 = 2,578,713.6
        assert_eq!(Scale::new(1.0, 16.0).entry_samples(0.5, 0.05)?, 2_578_714.0);
        let brickwork = Scale::new(1000.0, 10.0).entry_samples(0.01, 0.05)?;
        assert_relative_eq!(brickwork, 9.837_011_877_6e14, max_relative = 1e-9);
        Ok(())
    }

    #[test]
    fn theorem_5_meets_its_tail_bound_past_64_bits() -> Result<(), Error> {
        let (rows, epsilon) = (1000.0_f64, 0.01_f64);
        let samples = Scale::new(1000.0, 10.0).operator_samples(1000, epsilon, 0.05)?;
        assert!(samples > u64::MAX as f64);
        let exponent = 3.0 * samples * epsilon.powi(2) / (8.0 * 1e6 * rows.powi(2) * 1e4);
        assert_relative_eq!(2.0 * rows * (-exponent).exp(), 0.05, max_relative = 1e-9);
        Ok(())
    }

    #[test]
    fn each_count_is_the_least_that_reaches_its_accuracy() -> Result<(), Error> {
        let (scale, bernstein) = (Scale::new(3.0, 1.5), Bernstein::new(2, 5, 4.0, 0.7)?);
        for epsilon in [0.01, 0.3, 2.0] {
            let n = scale.entry_samples(epsilon, 0.1)?;
            assert!(scale.entry_accuracy(n, 0.1)? <= epsilon);
            assert!(scale.entry_accuracy(n - 1.0, 0.1)? > epsilon);
            let n = scale.operator_samples(7, epsilon, 0.1)?;
            assert!(scale.operator_accuracy(7, n, 0.1)? <= epsilon);
            assert!(scale.operator_accuracy(7, n - 1.0, 0.1)? > epsilon);
            let n = bernstein.samples(epsilon, 0.1)?;
            assert!(bernstein.accuracy(n, 0.1)? <= epsilon);
            assert!(bernstein.accuracy(n - 1.0, 0.1)? > epsilon);
            let reached = bernstein.accuracy(n, 0.1)?;
            assert_relative_eq!(bernstein.tail(n, n * reached)?, 0.1, max_relative = 1e-9);
        }
        Ok(())
    }

    #[test]
    fn theorem_6_bounds_the_tail_of_fair_signs() -> Result<(), Error> {
        let signs = Bernstein::new(1, 1, 1.0, 1.0)?;
        for deviation in [4, 8, 12, 16] {
            let far = |draw: &u32| (2 * draw.count_ones()).abs_diff(16) >= deviation;
            let truth = (0..1 << 16).filter(far).count() as f64 / 65_536.0;
            assert!(truth <= signs.tail(16.0, deviation.into())?);
        }
        assert_relative_eq!(signs.tail(16.0, 12.0)?, 2.0 * (-3.6_f64).exp(), epsilon = 1e-15);
        Ok(())
    }

    #[test]
    fn settings_out_of_range_are_refused() -> Result<(), Error> {
        let scale = Scale::new(2.0, 1.0);
        for (epsilon, delta) in [(0.0, 0.1), (f64::NAN, 0.1), (1e-200, 0.1), (0.1, 0.0), (0.1, 1.0)]
        {
            assert!(matches!(scale.entry_samples(epsilon, delta), Err(Error::Setting { .. })));
        }
        assert!(scale.operator_samples(0, 0.1, 0.1).is_err());
        assert!(scale.entry_accuracy(0.0, 0.1).is_err());
        assert!(Scale::new(1.0, 1e200).entry_accuracy(9.0, 0.1).is_err());
        assert!(Bernstein::new(1, 1, -1.0, 1.0).is_err());
        assert_eq!(Scale::new(2.0, 0.0).entry_samples(0.1, 0.1)?, 1.0);
        Ok(())
    }
}
