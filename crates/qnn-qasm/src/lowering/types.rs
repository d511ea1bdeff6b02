//! Integers and angles of a fixed width, which wrap around as OpenQASM 3 specifies.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use qnn_circuit::{Expr, Function, Operator, Token};

use super::value::{Kind, Value, quotient};
use crate::error::{Error, Result};
use crate::syntax::tree::{Binary, Type, Unary};

/// A type with its width in bits, if that is declared and is less than a double's.
#[derive(Clone, Copy)]
pub(super) struct SizedType {
    pub(super) scalar: Type,
    width: Option<u8>,
}

/// A quotient that falls short of a whole number of steps by less than this does so by rounding.
const SLACK: f64 = 1e-6;

impl SizedType {
    pub(super) fn new(scalar: Type, width: Option<i64>, line: usize) -> Result<Self> {
        if let Some(width @ ..=0) = width {
            return Err(Error::invalid(line, format!("a type cannot be {width} bits wide")));
        }
        let narrow = width.filter(|&width| width < f64::MANTISSA_DIGITS.into());
        Ok(Self { scalar, width: narrow.map(|width| width as u8) })
    }

    fn integers(self) -> RangeInclusive<f64> {
        Token::integers(self.scalar == Type::Signed, self.width)
    }

    /// The data symbol of this type in a column. A row that no such integer can hold is an error.
    pub(super) fn input(self, column: usize) -> Value {
        match self.scalar {
            Type::Bit => Value::new(Expr::bit(column), Kind::Bit),
            Type::Signed | Type::Unsigned => Value::new(
                Expr::integer(column, self.scalar == Type::Signed, self.width),
                Kind::Integer,
            ),
            Type::Angle => angle(Expr::input(column), self.width, Rounding::Nearest),
            Type::Real => Value::new(Expr::input(column), Kind::Real),
        }
    }

    /// The value after an explicit cast. An integer keeps its lowest bits, in two's complement.
    pub(super) fn cast(self, value: Value, line: usize) -> Result<Value> {
        match self.scalar {
            Type::Bit => Ok(Value::new(as_real(value).truth(line)?, Kind::Bit)),
            Type::Real => Ok(Value { kind: Kind::Real, ..value }),
            Type::Angle => Ok(angle(value.fixed(line)?, self.width, Rounding::Nearest)),
            Type::Signed | Type::Unsigned => {
                let whole = match value.fixed(line)? {
                    whole if value.kind <= Kind::Integer => whole,
                    real => quotient(real, 1.0.into()),
                };
                let lowest = *self.integers().start();
                let wrapped = match self.width {
                    Some(width) => modulo(whole - lowest, f64::from(width).exp2()) + lowest,
                    // The result would rest on a width that is unknown, or too great for a double.
                    None if lowest == 0.0 => whole.clone() + 0.0 * whole.apply(Function::Sqrt),
                    None => whole,
                };
                Ok(Value::new(wrapped, Kind::Integer))
            }
        }
    }

    /// The value that a constant or a variable of this type takes. An integer must fit.
    pub(super) fn assign(self, value: Value, line: usize) -> Result<Value> {
        if matches!(self.scalar, Type::Signed | Type::Unsigned) && value.constant().is_some() {
            let (number, integers) = (value.integer(line)? as f64, self.integers());
            if !integers.contains(&number) {
                let (lowest, highest) = integers.into_inner();
                let cause = format!(
                    "{number} is outside its type, which holds {lowest} to {highest}; choose another type"
                );
                return Err(Error::invalid(line, cause));
            }
        }
        self.cast(value, line)
    }
}

/// As [`Value::unary`], where the negative of an `angle` is an `angle`.
pub(super) fn unary(operator: Unary, value: Value, line: usize) -> Result<Value> {
    let kind = value.kind;
    let result = as_real(value).unary(operator, line)?;
    Ok(match (operator, kind) {
        (Unary::Negate, Kind::Angle(width)) => angle(result.fixed(line)?, width, Rounding::Nearest),
        _ => result,
    })
}

/// As [`Value::binary`], where sums of `angle`s, and their multiples and parts, are `angle`s.
/// Beside a `float`, an `angle` counts as its value in [0, 2π).
pub(super) fn binary(operator: Binary, left: Value, right: Value, line: usize) -> Result<Value> {
    use Operator::{Add, Div, Mul, Sub};
    let width = match (left.kind, right.kind) {
        (Kind::Angle(_), Kind::Angle(_))
            if matches!(operator, Binary::Real(Div) | Binary::Quotient) =>
        {
            let advice = "write `float(a)/float(b)`, or declare both as `float`";
            return Err(Error::unsupported(line, "a division of an `angle` by another", advice));
        }
        (Kind::Angle(a), Kind::Angle(b)) => Some(a.zip(b).map(|(a, b)| a.max(b))),
        (Kind::Angle(width), other) | (other, Kind::Angle(width)) if other <= Kind::Integer => {
            Some(width)
        }
        _ => None,
    };
    let result = as_real(left).binary(operator, as_real(right), line)?;
    let rounding = match operator {
        Binary::Real(Add | Sub | Mul) => Rounding::Nearest,
        Binary::Real(Div) => Rounding::Down,
        _ => return Ok(result),
    };
    match width {
        Some(width) => Ok(angle(result.fixed(line)?, width, rounding)),
        None => Ok(result),
    }
}

fn as_real(value: Value) -> Value {
    match value.kind {
        Kind::Angle(_) => Value { kind: Kind::Real, ..value },
        _ => value,
    }
}

enum Rounding {
    Nearest,
    Down,
}

/// The `angle` in [0, 2π), on a grid of 2^`width` steps.
fn angle(radians: Expr, width: Option<u8>, rounding: Rounding) -> Value {
    let Some(bits) = width else { return Value::new(modulo(radians, TAU), Kind::Angle(None)) };
    let all_steps = f64::from(bits).exp2();
    let steps = radians / TAU * all_steps;
    let steps = match (rounding, steps.as_constant()) {
        (Rounding::Nearest, Some(steps)) => steps.round_ties_even().into(),
        (Rounding::Nearest, None) => (steps + 0.5).apply(Function::Floor),
        (Rounding::Down, _) => (steps + SLACK).apply(Function::Floor),
    };
    Value::new(modulo(steps, all_steps) * (TAU / all_steps), Kind::Angle(width))
}

/// The remainder in [0, `period`), whatever the sign of the value.
fn modulo(value: Expr, period: f64) -> Expr {
    match value.as_constant() {
        Some(value) => value.rem_euclid(period).into(),
        None => (value.combine(Operator::Rem, period) + period).combine(Operator::Rem, period),
    }
}
