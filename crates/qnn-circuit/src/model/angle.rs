use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};

use super::expr::Token;
use crate::{Expr, Function};

/// An angle b(x) + Σ s(x)·θ of the input x and the trainable parameters θ.
///
/// Sums and scaling keep it affine in θ, which all methods but state vectors need. Any other
/// differentiable angle comes from [`apply`](Self::apply) and [`into_expr`](Self::into_expr):
///
/// ```
/// use qnn_circuit::{Circuit, Expr, Function};
///
/// let mut circuit = Circuit::new(1, 1);
/// let (w, a) = (circuit.parameter(), circuit.parameter());
/// let angle = (w * Expr::input(0)).apply(Function::Tanh) * a.into_expr();
/// assert!(!angle.is_affine());
/// circuit.ry(angle, 0);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Angle {
    offset: Expr,
    /// Sorted by parameter.
    terms: SmallVec<[(usize, Expr); 1]>,
}

impl Angle {
    /// The parameter with this number, counted from 0. [`Circuit::parameter`](crate::Circuit::parameter)
    /// declares a new one.
    pub fn parameter(number: usize) -> Self {
        Self { offset: 0.0.into(), terms: smallvec![(number, 1.0.into())] }
    }

    /// The part b. It holds no parameter if the angle [is affine](Self::is_affine).
    pub fn offset(&self) -> &Expr {
        &self.offset
    }

    /// Each parameter, lowest first, with its scale s.
    pub fn terms(&self) -> &[(usize, Expr)] {
        &self.terms
    }

    /// Whether neither b nor any scale holds a parameter.
    pub fn is_affine(&self) -> bool {
        !self.parts().any(Expr::has_parameters)
    }

    /// A function of the whole angle.
    #[must_use]
    pub fn apply(self, function: Function) -> Self {
        if function == Function::Neg { -self } else { self.into_expr().apply(function).into() }
    }

    /// The whole angle as one expression, which can multiply another or stand in any operation.
    pub fn into_expr(self) -> Expr {
        let products = self
            .terms
            .into_iter()
            .map(|(number, scale)| scale * Expr::leaf(Token::Parameter(number)));
        products.fold(Expr::from(0.0), Expr::add) + self.offset
    }

    /// The scales, and then b.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().map(|(_, scale)| scale).chain([&self.offset])
    }

    /// Its parameters, some perhaps more than once.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = usize> {
        self.terms
            .iter()
            .map(|(parameter, _)| *parameter)
            .chain(self.parts().flat_map(Expr::parameters))
    }

    /// The same with other numbers for its parameters, in the same order, and for its columns.
    pub(crate) fn renumbered(
        &self,
        parameter: impl Fn(usize) -> usize + Copy,
        column: impl Fn(usize) -> usize + Copy,
    ) -> Self {
        let term = |(number, scale): &(usize, Expr)| {
            (parameter(*number), scale.renumbered(parameter, column))
        };
        Self {
            offset: self.offset.renumbered(parameter, column),
            terms: self.terms.iter().map(term).collect(),
        }
    }

    fn map(self, change: impl Fn(Expr) -> Expr) -> Self {
        let offset = match self.offset.as_constant() {
            Some(0.0) if !self.terms.is_empty() => self.offset,
            _ => change(self.offset),
        };
        let terms = self.terms.into_iter().map(|(number, scale)| (number, change(scale))).collect();
        Self { offset, terms }
    }
}

impl<T: Into<Expr>> From<T> for Angle {
    fn from(offset: T) -> Self {
        Self { offset: offset.into(), terms: SmallVec::new() }
    }
}

impl<T: Into<Self>> Add<T> for Angle {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let (other, mut terms) = (other.into(), self.terms);
        for (number, scale) in other.terms {
            match terms.binary_search_by_key(&number, |term| term.0) {
                Ok(place) => terms[place].1 = terms[place].1.clone() + scale,
                Err(place) => terms.insert(place, (number, scale)),
            }
        }
        Self { offset: self.offset + other.offset, terms }
    }
}

impl<T: Into<Self>> Sub<T> for Angle {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl Neg for Angle {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Expr::neg)
    }
}

impl<T: Into<Expr>> Mul<T> for Angle {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        let factor = factor.into();
        self.map(|part| part * factor.clone())
    }
}

impl<T: Into<Expr>> Div<T> for Angle {
    type Output = Self;

    fn div(self, divisor: T) -> Self {
        let divisor = divisor.into();
        self.map(|part| part / divisor.clone())
    }
}
