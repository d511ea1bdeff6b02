use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::hermite::{self, Sum};
use crate::{Error, Mat, Result};

/// An activation function φ with its derivative φ′.
///
/// As text it is `relu`, `tanh`, or a sum of orthonormal Hermite polynomials such as
/// `h1 - 0.5*h3`. Put `phi=` or `phi'=` before a sum to say which function it is. A bare sum is φ
/// here; [`Family::activation`](crate::Family::activation) reads it as the paper would.
#[derive(Clone, Debug)]
pub struct Activation {
    name: String,
    pub(crate) value: Function,
    pub(crate) derivative: Function,
}

/// A real function: φ or φ′.
#[derive(Clone)]
pub(crate) enum Function {
    Relu,
    Step,
    Hermite(Sum),
    Other(Arc<dyn Fn(f64) -> f64 + Send + Sync>),
}

impl Activation {
    /// φ(t) = max(t, 0), with φ′(0) = 0.
    pub fn relu() -> Self {
        Self { name: "relu".into(), value: Function::Relu, derivative: Function::Step }
    }

    /// φ(t) = tanh t.
    pub fn tanh() -> Self {
        Self::custom("tanh", f64::tanh, |t| t.cosh().powi(-2))
    }

    /// φ = Σ μₗ hₗ, from μ₀ up.
    ///
    /// # Errors
    /// If a coefficient is not finite, or the degree is above 64.
    pub fn hermite(coefficients: &[f64]) -> Result<Self> {
        let (name, value) = named_sum("phi", coefficients)?;
        let derivative = Function::Hermite(value.derivative());
        Ok(Self { name, value: Function::Hermite(value), derivative })
    }

    /// φ′ = Σ μ′ₗ hₗ, from μ′₀ up, with the φ whose Gaussian mean is zero.
    ///
    /// # Errors
    /// As [`hermite`](Self::hermite).
    pub fn hermite_derivative(coefficients: &[f64]) -> Result<Self> {
        let (name, derivative) = named_sum("phi'", coefficients)?;
        let value = Function::Hermite(derivative.antiderivative());
        Ok(Self { name, value, derivative: Function::Hermite(derivative) })
    }

    /// Your own φ and φ′. They may have kinks and jumps anywhere.
    pub fn custom(
        name: impl Into<String>,
        value: impl Fn(f64) -> f64 + Send + Sync + 'static,
        derivative: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let value = Function::Other(Arc::new(value));
        Self { name: name.into(), value, derivative: Function::Other(Arc::new(derivative)) }
    }

    /// φ(t).
    pub fn value(&self, t: f64) -> f64 {
        self.value.at(t)
    }

    /// φ′(t).
    pub fn derivative(&self, t: f64) -> f64 {
        self.derivative.at(t)
    }

    /// Reads a name. `bare` builds a sum that does not say which function it is.
    pub(crate) fn parse(text: &str, bare: fn(&[f64]) -> Result<Self>) -> Result<Self> {
        const FORMS: &str = "relu, tanh, or a sum of h0 to h64 such as h1+0.5*h2, \
                             if need be after phi= or phi'=";
        let unknown = || Error::syntax("an activation", text, FORMS);
        let sum = |text| hermite::parse(text).ok_or_else(unknown);
        let lower = text.trim().to_ascii_lowercase();
        match (lower.as_str(), lower.split_once('=').map(|(side, sum)| (side.trim(), sum))) {
            ("relu", _) => Ok(Self::relu()),
            ("tanh", _) => Ok(Self::tanh()),
            (_, Some(("phi", text))) => Self::hermite(&sum(text)?),
            (_, Some(("phi'", text))) => Self::hermite_derivative(&sum(text)?),
            (text, _) => bare(&sum(text)?),
        }
    }

    pub(crate) fn unfit(&self, problem: &'static str) -> Error {
        Error::Activation { name: self.name.clone(), problem }
    }
}

fn named_sum(side: &str, coefficients: &[f64]) -> Result<(String, Sum)> {
    let name = format!("{side}={}", hermite::write(coefficients));
    let finite = coefficients.iter().all(|coefficient| coefficient.is_finite());
    if !finite || coefficients.len() > hermite::MAX_DEGREE + 1 {
        let problem = "must have finite coefficients and a degree of at most 64";
        return Err(Error::Activation { name, problem });
    }
    Ok((name, Sum::new(coefficients.to_vec())))
}

impl FromStr for Activation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, Self::hermite)
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.name)
    }
}

impl Function {
    #[inline]
    pub(crate) fn at(&self, t: f64) -> f64 {
        match self {
            Self::Relu => t.max(0.0),
            Self::Step => f64::from(t > 0.0),
            Self::Hermite(sum) => sum.at(t),
            Self::Other(function) => function(t),
        }
    }

    /// The function of every entry.
    pub(crate) fn map(&self, mut matrix: Mat<f64>) -> Mat<f64> {
        for column in 0..matrix.ncols() {
            matrix.col_as_slice_mut(column).iter_mut().for_each(|t| *t = self.at(*t));
        }
        matrix
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Relu => formatter.write_str("Relu"),
            Self::Step => formatter.write_str("Step"),
            Self::Hermite(sum) => sum.coefficients.fmt(formatter),
            Self::Other(_) => formatter.write_str("Other"),
        }
    }
}
