//! What the feature alignment of a masked query should be, from the activation alone.
//!
//! All of it takes the paper's assumptions: the hidden and visible parts are independent, centred
//! and of fixed norm, and the query's hidden part is a fresh sample. `alpha` is the share of the
//! columns that stay visible.
//!
//! ```
//! use feature_ntk::{Activation, Family, theory};
//!
//! let relu = Activation::relu();
//! assert!((theory::ntk_limit(&relu, 0.5)? - 1.0 / 6.0).abs() < 1e-12);
//! // With only twice as many rows as columns, the alignment is still far above that limit.
//! assert!(theory::heuristic_alignment(Family::Ntk, &relu, 0.5, 2.0)? > 0.25);
//! # Ok::<(), feature_ntk::Error>(())
//! ```

mod expansion;
mod quadrature;

pub use expansion::Expansion;

use crate::{Activation, Family, Result};

/// A smaller share of the second moment is the quadrature's rounding.
const ROUNDING: f64 = 1e-12;

/// Theorem 1: the alignment of random features stays above Σ_{l≥2} μₗ²αˡ / Σ_{l≥1} μₗ², (5.4).
///
/// # Errors
/// If α is outside \[0, 1\], or the activation is linear or has no [`Expansion`].
pub fn rf_lower_bound(activation: &Activation, alpha: f64) -> Result<f64> {
    let Parts { linear, rest, shared } = Parts::new(Family::Rf, activation, alpha)?;
    Ok(shared / (linear + rest))
}

/// Theorem 2: the alignment of NTK features tends to α Σ_{l≥1} μ′ₗ²αˡ / Σ_{l≥1} μ′ₗ², (6.5).
///
/// Unless μ′₀ = 0, it gets there only with many more rows than columns. See
/// [`heuristic_alignment`].
///
/// # Errors
/// As [`rf_lower_bound`].
pub fn ntk_limit(activation: &Activation, alpha: f64) -> Result<f64> {
    let Parts { rest, shared, .. } = Parts::new(Family::Ntk, activation, alpha)?;
    Ok(shared / rest)
}

/// A **heuristic** for the mean alignment at a finite ratio N/d of rows to columns. It is not in
/// the paper, and it is checked only numerically.
///
/// The kernel is treated as a linear part of weight a, and a rest of weight b that acts as a
/// ridge and of which a query shares c with its row:
///
/// ```text
/// γ = (c + aαq) / (b + aq),  where q > 0 solves  aq² + (b + a(N/d − 1))q − b = 0
/// RF:  a = μ₁²,   b = Σ_{l≥2} μₗ²,   c = Σ_{l≥2} μₗ²αˡ
/// NTK: a = μ′₀²,  b = Σ_{l≥1} μ′ₗ²,  c = α Σ_{l≥1} μ′ₗ²αˡ
/// ```
///
/// # Errors
/// As [`rf_lower_bound`], and if the ratio is negative or not finite.
pub fn heuristic_alignment(
    family: Family,
    activation: &Activation,
    alpha: f64,
    rows_per_column: f64,
) -> Result<f64> {
    qntk_kernel::setting::check_not_negative("ratio of rows to columns", rows_per_column)?;
    let Parts { linear, rest, shared } = Parts::new(family, activation, alpha)?;
    let [a, b, c] = [linear, rest, shared].map(|part| part / (linear + rest));
    let middle = b + a * (rows_per_column - 1.0);
    let root = middle.hypot(2.0 * (a * b).sqrt());
    // Each form of the root is free of cancellation on its side.
    let q = if middle > 0.0 { 2.0 * b / (middle + root) } else { (root - middle) / (2.0 * a) };
    Ok((c + a * alpha * q) / (b + a * q))
}

/// The weights a, b and c of [`heuristic_alignment`].
struct Parts {
    linear: f64,
    rest: f64,
    shared: f64,
}

impl Parts {
    fn new(family: Family, activation: &Activation, alpha: f64) -> Result<Self> {
        let valid = (0.0..=1.0).contains(&alpha);
        qntk_kernel::Error::check_setting("visible share", alpha, valid, "from 0 to 1")?;
        // The degree of the term that makes the kernel linear, and the factor x·y of the NTK.
        let (expansion, degree, factor) = match family {
            Family::Rf => (Expansion::of(activation)?, 1, 1.0),
            Family::Ntk => (Expansion::of_derivative(activation)?, 0, alpha),
        };
        let rest = expansion.tail(degree + 1, 1.0);
        if rest <= ROUNDING * expansion.second_moment() {
            return Err(activation.unfit("is linear, and the theorems need one that is not"));
        }
        let linear = expansion.coefficients()[degree].powi(2);
        Ok(Self { linear, rest, shared: factor * expansion.tail(degree + 1, alpha) })
    }
}
