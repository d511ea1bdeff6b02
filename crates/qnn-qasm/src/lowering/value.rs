//! The values of expressions, and arithmetic that keeps them affine in the parameters where it can.

use qnn_circuit::{Angle, Expr, Function, Operator, Token};

use crate::error::{Error, Result};
use crate::limits;
use crate::syntax::tree::{Binary, Unary};

/// What is known of a value's type. Each kind is a special case of those after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// An integer made of literals alone.
    Literal,
    Bit,
    Integer,
    /// An `angle`, with its width. `types` turns it into a real number before any arithmetic here.
    Angle(Option<u8>),
    Real,
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) angle: Angle,
    pub(super) kind: Kind,
}

/// The value of an angle that holds neither data nor parameters.
pub(super) fn constant(angle: &Angle) -> Option<f64> {
    angle.offset().as_constant().filter(|_| angle.terms().is_empty())
}

/// The number of tokens in an angle, which is what it costs to copy.
pub(super) fn size(angle: &Angle) -> usize {
    let scales = angle.terms().iter().map(|(_, scale)| 1 + scale.tokens().len());
    angle.offset().tokens().len() + scales.sum::<usize>()
}

/// The size of an angle after it has been multiplied by `factor`, at most.
pub(super) fn scaled_size(angle: &Angle, factor: usize) -> usize {
    size(angle) + (1 + angle.terms().len()) * (1 + factor)
}

pub(super) fn check_finite(angle: &Angle, line: usize) -> Result<()> {
    if angle.parts().any(|part| part.as_constant().is_some_and(|value| !value.is_finite())) {
        let cause = "an expression has no finite value; look for an overflow or a function outside its domain";
        return Err(Error::invalid(line, cause));
    }
    Ok(())
}

impl Value {
    pub(super) fn new(angle: impl Into<Angle>, kind: Kind) -> Self {
        Self { angle: angle.into(), kind }
    }

    pub(super) fn constant(&self) -> Option<f64> {
        constant(&self.angle)
    }

    pub(super) fn is_trainable(&self) -> bool {
        !self.angle.terms().is_empty() || self.angle.offset().has_parameters()
    }

    pub(super) fn integer(&self, line: usize) -> Result<i64> {
        const LARGEST: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let cause = match self.constant() {
            Some(value) if value.abs() > LARGEST => {
                format!("the integer {value:e} is past 2^53, the largest that is read")
            }
            Some(value) if value.fract() == 0.0 => return Ok(value as i64),
            Some(value) => format!("expected an integer, found {value}"),
            None => {
                let feature = "an index, a count or a bitwise operation that depends on an `input`";
                return Err(Error::unsupported(
                    line,
                    feature,
                    "use a fixed integer, or `if` on single bits",
                ));
            }
        };
        Err(Error::invalid(line, cause))
    }

    /// The value for an operation that jumps, and so takes a function of the data alone.
    pub(super) fn fixed(&self, line: usize) -> Result<Expr> {
        if self.is_trainable() {
            return Err(Error::unsupported(
                line,
                "an expression that is not differentiable in the trainable parameters",
                "a parameter may not be rounded, compared or taken modulo, so if this `input` is data, name its family with the setting `data`",
            ));
        }
        Ok(self.angle.offset().clone())
    }

    /// 1 if it is true, and otherwise 0. A bare data symbol must be one of the two itself.
    pub(super) fn truth(&self, line: usize) -> Result<Expr> {
        let value = self.fixed(line)?;
        Ok(match value.tokens() {
            _ if self.kind == Kind::Bit => value,
            &[Token::Input(column)] if self.kind == Kind::Real => Expr::bit(column),
            _ => value.combine(Operator::NotEqual, 0.0),
        })
    }

    pub(super) fn unary(self, operator: Unary, line: usize) -> Result<Self> {
        Ok(match operator {
            Unary::Negate => Self { kind: self.kind_with(&self), angle: -self.angle },
            Unary::Not => Self::new(1.0 - self.truth(line)?, Kind::Bit),
            Unary::Sign => {
                let value = self.fixed(line)?;
                let positive = value.clone().combine(Operator::Greater, 0.0);
                Self::new(positive - value.combine(Operator::Less, 0.0), Kind::Real)
            }
            Unary::Function(function @ (Function::Floor | Function::Ceil)) => {
                Self::new(self.fixed(line)?.apply(function), Kind::Real)
            }
            Unary::Function(function) => Self::new(self.angle.apply(function), Kind::Real),
        })
    }

    pub(super) fn binary(self, operator: Binary, other: Self, line: usize) -> Result<Self> {
        let kind = self.kind_with(&other);
        let bits = |combine: fn(Expr, Expr) -> Expr| {
            Ok(Self::new(combine(self.truth(line)?, other.truth(line)?), Kind::Bit))
        };
        let both_bits = self.is_bit() && other.is_bit();
        match operator {
            Binary::Real(operator) => self.arithmetic(operator, other, line),
            Binary::Quotient if kind == Kind::Real => self.arithmetic(Operator::Div, other, line),
            Binary::Quotient => {
                Ok(Self::new(quotient(self.fixed(line)?, other.divisor(line)?), kind))
            }
            Binary::And => bits(|a, b| a * b),
            Binary::Or => bits(either),
            Binary::BitAnd if both_bits => bits(|a, b| a * b),
            Binary::BitOr if both_bits => bits(either),
            Binary::BitXor if both_bits => bits(|a, b| a.combine(Operator::NotEqual, b)),
            // Whoever writes `2^3` means a power, so integers are refused too.
            Binary::BitXor => Err(Error::unsupported(
                line,
                "`^` on numbers",
                "OpenQASM 3 writes a power as `**`, and keeps `^` for the exclusive or of bits",
            )),
            Binary::BitAnd | Binary::BitOr | Binary::ShiftLeft | Binary::ShiftRight => {
                let (a, b) = (self.integer(line)?, other.integer(line)?);
                let value = match operator {
                    Binary::BitAnd => (a & b) as f64,
                    Binary::BitOr => (a | b) as f64,
                    _ if b < 0 => return Err(Error::invalid(line, "a shift must not be negative")),
                    Binary::ShiftLeft => a as f64 * (b as f64).exp2(),
                    _ => (a >> b.min(63)) as f64,
                };
                Ok(Self::new(value, Kind::Integer))
            }
        }
    }

    fn arithmetic(self, operator: Operator, other: Self, line: usize) -> Result<Self> {
        let kind = self.kind_with(&other);
        let scale = |angle: Angle, factor: Expr| {
            limits::ANGLE.check(scaled_size(&angle, factor.tokens().len()), line)?;
            Ok(if operator == Operator::Div { angle / factor } else { angle * factor })
        };
        let angle = match operator {
            Operator::Add => self.angle + other.angle,
            Operator::Sub if self.is_trainable() || other.is_trainable() => {
                self.angle - other.angle
            }
            Operator::Sub => (self.fixed(line)? - other.fixed(line)?).into(),
            Operator::Mul if other.is_trainable() && !self.is_trainable() => {
                scale(other.angle, self.fixed(line)?)?
            }
            Operator::Mul if !other.is_trainable() => scale(self.angle, other.fixed(line)?)?,
            Operator::Div if !other.is_trainable() => scale(self.angle, other.divisor(line)?)?,
            Operator::Rem => self.fixed(line)?.combine(operator, other.divisor(line)?).into(),
            Operator::Mul | Operator::Div | Operator::Pow => {
                self.angle.into_expr().combine(operator, other.angle.into_expr()).into()
            }
            _ => {
                let comparison = self.fixed(line)?.combine(operator, other.fixed(line)?);
                return Ok(Self::new(comparison, Kind::Bit));
            }
        };
        let whole = constant(&angle).map(|value| value.fract() == 0.0);
        // The specification rounds `i/2` down, and programs differ on it. Nobody writes `1/2` for 0.
        if operator == Operator::Div && kind == Kind::Integer && whole != Some(true) {
            let advice = "write `float(i)/2` to keep the remainder, or `int(i/2)` to drop it";
            return Err(Error::unsupported(
                line,
                "a division of integers that may leave a remainder",
                advice,
            ));
        }
        Ok(Self { angle, kind: if whole == Some(false) { Kind::Real } else { kind } })
    }

    fn divisor(&self, line: usize) -> Result<Expr> {
        if self.constant() == Some(0.0) {
            return Err(Error::invalid(line, "an expression divides by zero"));
        }
        self.fixed(line)
    }

    /// Whether it is a bit, or a bare data symbol that can be read as one.
    fn is_bit(&self) -> bool {
        let bare =
            matches!(self.angle.offset().tokens(), [Token::Input(_)]) && self.kind == Kind::Real;
        self.kind == Kind::Bit
            || bare
            || (self.kind < Kind::Real && matches!(self.constant(), Some(0.0 | 1.0)))
    }

    /// The kind of a sum or a product.
    fn kind_with(&self, other: &Self) -> Kind {
        match self.kind.max(other.kind) {
            Kind::Bit => Kind::Integer,
            kind => kind,
        }
    }
}

fn either(a: Expr, b: Expr) -> Expr {
    (a + b).combine(Operator::Greater, 0.0)
}

/// a/b, rounded towards zero.
pub(super) fn quotient(a: Expr, b: Expr) -> Expr {
    let ratio = a / b;
    match ratio.as_constant() {
        Some(value) => value.trunc().into(),
        None => ratio.clone() - ratio.combine(Operator::Rem, 1.0),
    }
}
