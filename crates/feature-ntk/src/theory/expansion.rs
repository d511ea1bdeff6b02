use std::f64::consts::{PI, TAU};

use super::quadrature;
use crate::activation::Function;
use crate::hermite::Basis;
use crate::{Activation, Result};

/// The number of coefficients that are kept.
const TERMS: usize = 256;

/// The expansion Σ μₗ hₗ of φ or φ′ in orthonormal Hermite polynomials, (A.4).
///
/// Polynomials are exact. Other functions are integrated by a rule that finds their kinks and
/// jumps. Sums over all l are exact for ReLU and polynomials; otherwise a sum of μₗ²αˡ errs by
/// at most α²⁵⁶ times the weight of the terms past the 256th.
#[derive(Clone, Debug)]
pub struct Expansion {
    coefficients: Vec<f64>,
    second_moment: f64,
    function: Function,
}

impl Expansion {
    /// The expansion of φ.
    ///
    /// # Errors
    /// [`Error::Activation`](crate::Error::Activation) if its square has no Gaussian mean that can
    /// be computed.
    pub fn of(activation: &Activation) -> Result<Self> {
        Self::new(&activation.value, activation)
    }

    /// The expansion of φ′.
    ///
    /// # Errors
    /// As [`of`](Self::of).
    pub fn of_derivative(activation: &Activation) -> Result<Self> {
        Self::new(&activation.derivative, activation)
    }

    fn new(function: &Function, activation: &Activation) -> Result<Self> {
        let unfit = || activation.unfit("is too rough or too large to have a Hermite expansion");
        let (mut coefficients, mut second_moment) = (vec![0.0; TERMS], 0.0);
        if let Function::Hermite(sum) = function {
            coefficients[..sum.coefficients.len()].copy_from_slice(&sum.coefficients);
            second_moment = coefficients.iter().map(|mu| mu * mu).sum();
        } else {
            let basis = Basis::new(TERMS);
            for (t, weight) in quadrature::gaussian_rule(|t| function.at(t)).ok_or_else(unfit)? {
                let value = function.at(t);
                second_moment += weight * value * value;
                let terms = coefficients.iter_mut().zip(basis.at(t));
                terms.for_each(|(mu, h)| *mu += weight * value * h);
            }
        }
        let expansion = Self { coefficients, second_moment, function: function.clone() };
        second_moment.is_finite().then_some(expansion).ok_or_else(unfit)
    }

    /// μ₀ to μ₂₅₅.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// The Gaussian mean of the function's square, which is the sum of all μₗ².
    pub fn second_moment(&self) -> f64 {
        self.second_moment
    }

    /// Σ μₗ²αˡ over all l from `first` up.
    pub(super) fn tail(&self, first: usize, alpha: f64) -> f64 {
        let terms = |alpha: f64| {
            self.coefficients.iter().zip(0..).map(move |(mu, l)| mu * mu * alpha.powi(l))
        };
        // By (A.6) the whole sum is a correlation: for ReLU and its step, an arc-cosine kernel.
        let step = (PI - alpha.acos()) / TAU;
        let whole = match self.function {
            Function::Step => step,
            Function::Relu => alpha * step + (1.0 - alpha * alpha).sqrt() / TAU,
            Function::Hermite(_) | Function::Other(_) => {
                let beyond = (self.second_moment - terms(1.0).sum::<f64>()).max(0.0);
                return terms(alpha).skip(first).sum::<f64>() + beyond * alpha.powi(TERMS as i32);
            }
        };
        (whole - terms(alpha).take(first).sum::<f64>()).max(0.0)
    }
}
