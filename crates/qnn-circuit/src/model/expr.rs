use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};

/// A real function of an input row, such as π·x₃/32.
///
/// Parts without an input are computed as the expression is built. One that
/// [`Angle::into_expr`](crate::Angle::into_expr) has made may hold parameters too.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    tokens: SmallVec<[Token; 1]>,
    /// Whether some token is a parameter.
    has_parameters: bool,
}

/// A part of an [`Expr`] in postfix order: an operation follows its arguments.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub enum Token {
    /// A number.
    Constant(f64),
    /// A column of the input.
    Input(usize),
    /// A column of the input that must be 0 or 1.
    Bit(usize),
    /// A column of the input that must be an integer of one type.
    Integer {
        /// Which column.
        column: usize,
        /// Whether it may be negative.
        signed: bool,
        /// Its bits, if they are limited.
        width: Option<u8>,
    },
    /// A function of the value before it.
    Function(Function),
    /// An operator on the two values before it.
    Operator(Operator),
    /// The trainable parameter with this number.
    Parameter(usize),
}

impl Token {
    /// The values of a [`Token::Integer`].
    pub fn integers(signed: bool, width: Option<u8>) -> std::ops::RangeInclusive<f64> {
        let count = width.map_or(f64::INFINITY, |width| f64::from(width).exp2());
        if signed { -count / 2.0..=count / 2.0 - 1.0 } else { 0.0..=count - 1.0 }
    }

    /// The column of the input that it reads.
    pub fn column(self) -> Option<usize> {
        match self {
            Self::Input(column) | Self::Bit(column) | Self::Integer { column, .. } => Some(column),
            _ => None,
        }
    }
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the functions")]
pub enum Function {
    Neg,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Tanh,
}

/// A function of two numbers. A comparison gives 1 or 0, and `Rem` has the sign of its first
/// argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the operators")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Function {
    pub(crate) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Neg => -value,
            Self::Abs => value.abs(),
            Self::Floor => value.floor(),
            Self::Ceil => value.ceil(),
            Self::Sqrt => value.sqrt(),
            Self::Exp => value.exp(),
            Self::Ln => value.ln(),
            Self::Sin => value.sin(),
            Self::Cos => value.cos(),
            Self::Tan => value.tan(),
            Self::Asin => value.asin(),
            Self::Acos => value.acos(),
            Self::Atan => value.atan(),
            Self::Tanh => value.tanh(),
        }
    }

    /// Its derivative, which counts as 0 at a kink or a jump.
    pub(crate) fn derivative(self, value: f64) -> f64 {
        match self {
            Self::Neg => -1.0,
            Self::Abs => f64::from(value > 0.0) - f64::from(value < 0.0),
            Self::Floor | Self::Ceil => 0.0,
            Self::Sqrt => 0.5 / value.sqrt(),
            Self::Exp => value.exp(),
            Self::Ln => value.recip(),
            Self::Sin => value.cos(),
            Self::Cos => -value.sin(),
            Self::Tan => value.cos().powi(-2),
            Self::Asin => (1.0 - value * value).sqrt().recip(),
            Self::Acos => -(1.0 - value * value).sqrt().recip(),
            Self::Atan => (1.0 + value * value).recip(),
            Self::Tanh => value.cosh().powi(-2),
        }
    }
}

impl Operator {
    #[inline]
    pub(crate) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            // A comparison must not turn an undefined value into a plain 0.
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => a % b,
            Self::Pow => a.powf(b),
            Self::Equal => f64::from(a == b),
            Self::NotEqual => f64::from(a != b),
            Self::Less => f64::from(a < b),
            Self::LessEqual => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::GreaterEqual => f64::from(a >= b),
        }
    }

    /// Its derivatives by both arguments, which count as 0 at a jump.
    #[inline]
    pub(crate) fn derivatives(self, a: f64, b: f64) -> [f64; 2] {
        match self {
            Self::Add => [1.0, 1.0],
            Self::Sub => [1.0, -1.0],
            Self::Mul => [b, a],
            Self::Div => [b.recip(), -a / b / b],
            // Neither a⁰ nor 0ᵇ varies, though the general formulas would be undefined there.
            Self::Pow => [
                if b == 0.0 { 0.0 } else { b * a.powf(b - 1.0) },
                if a == 0.0 { 0.0 } else { a.powf(b) * a.ln() },
            ],
            Self::Rem => [1.0, -(a / b).trunc()],
            _ => [0.0; 2],
        }
    }

    fn jumps(self) -> bool {
        !matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Pow)
    }
}

/// A column that was read as a bit, and the other value that it holds.
pub(crate) struct OutOfType {
    pub(crate) column: usize,
    pub(crate) value: f64,
    /// The integers that it may be, unless it is read as a bit.
    pub(crate) integers: Option<std::ops::RangeInclusive<f64>>,
}

impl Expr {
    /// The value in a column of the input, counted from 0.
    pub fn input(column: usize) -> Self {
        Self::leaf(Token::Input(column))
    }

    /// As [`input`](Self::input), but any value other than 0 or 1 is an error.
    pub fn bit(column: usize) -> Self {
        Self::leaf(Token::Bit(column))
    }

    /// See [`Token::Integer`].
    pub fn integer(column: usize, signed: bool, width: Option<u8>) -> Self {
        Self::leaf(Token::Integer { column, signed, width })
    }

    /// The expression of one token that takes no argument.
    pub(crate) fn leaf(token: Token) -> Self {
        Self { tokens: smallvec![token], has_parameters: matches!(token, Token::Parameter(_)) }
    }

    /// A function of this expression.
    #[must_use]
    pub fn apply(mut self, function: Function) -> Self {
        if let Some(value) = self.as_constant() {
            return function.apply(value).into();
        }
        self.tokens.push(Token::Function(function));
        self
    }

    /// `self`, the operator, and `other`.
    #[must_use]
    pub fn combine(mut self, operator: Operator, other: impl Into<Self>) -> Self {
        let other = other.into();
        match (self.as_constant(), operator, other.as_constant()) {
            (Some(a), _, Some(b)) => operator.apply(a, b).into(),
            (Some(0.0), Operator::Add, _) | (Some(1.0), Operator::Mul, _) => other,
            (_, Operator::Add | Operator::Sub, Some(0.0))
            | (_, Operator::Mul | Operator::Div, Some(1.0)) => self,
            _ => {
                self.has_parameters |= other.has_parameters;
                self.tokens.extend_from_slice(&other.tokens);
                self.tokens.push(Token::Operator(operator));
                self
            }
        }
    }

    /// Its value, if it does not depend on the input.
    pub fn as_constant(&self) -> Option<f64> {
        if let [Token::Constant(value)] = self.tokens[..] { Some(value) } else { None }
    }

    /// Whether it depends on a trainable parameter.
    pub fn has_parameters(&self) -> bool {
        self.has_parameters
    }

    /// Whether some operation that jumps, such as a rounding or a comparison, takes a parameter.
    pub(crate) fn jumps_with_a_parameter(&self) -> bool {
        // For each value on the stack, whether it holds a parameter.
        let mut trainable = Vec::new();
        self.has_parameters
            && self.tokens.iter().any(|token| {
                let (arguments, jumps) = match token {
                    Token::Function(function) => {
                        (1, matches!(function, Function::Floor | Function::Ceil))
                    }
                    Token::Operator(operator) => (2, operator.jumps()),
                    _ => (0, false),
                };
                let is_trainable =
                    trainable.drain(trainable.len() - arguments..).any(|holds| holds);
                trainable.push(is_trainable || matches!(token, Token::Parameter(_)));
                jumps && is_trainable
            })
    }

    /// The same expression with the numbers `theta` in place of its parameters, which must exist.
    pub(crate) fn with_parameters(&self, theta: &[f64]) -> Self {
        self.rebuild(|part| match part.tokens[..] {
            [Token::Parameter(number)] => theta[number].into(),
            _ => part,
        })
    }

    /// The same with other numbers for its parameters and its columns.
    pub(crate) fn renumbered(
        &self,
        parameter: impl Fn(usize) -> usize,
        column: impl Fn(usize) -> usize,
    ) -> Self {
        let mut renumbered = self.clone();
        for token in &mut renumbered.tokens {
            match token {
                Token::Parameter(number) => *number = parameter(*number),
                Token::Input(own) | Token::Bit(own) | Token::Integer { column: own, .. } => {
                    *own = column(*own)
                }
                Token::Constant(_) | Token::Function(_) | Token::Operator(_) => {}
            }
        }
        renumbered
    }

    /// Builds it again from the leaves up, and passes each leaf and each result through `change`.
    #[must_use]
    #[expect(clippy::missing_panics_doc, reason = "every expression is in postfix order")]
    pub fn rebuild(&self, change: impl Fn(Self) -> Self) -> Self {
        let mut stack: Vec<Self> = Vec::new();
        for &token in &self.tokens {
            let mut pop = || stack.pop().expect("an operation follows its arguments");
            let part = match token {
                Token::Function(function) => pop().apply(function),
                Token::Operator(operator) => {
                    let right = pop();
                    pop().combine(operator, right)
                }
                leaf => Self::leaf(leaf),
            };
            stack.push(change(part));
        }
        stack.swap_remove(0)
    }

    /// Its parts, in postfix order.
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The columns that it reads.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.tokens.iter().filter_map(|token| token.column())
    }

    /// The parameters that it holds.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = usize> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Parameter(number) => Some(*number),
            _ => None,
        })
    }

    /// The value of an expression without parameters, if the input suits its types.
    pub fn value_at(&self, input: impl Fn(usize) -> f64) -> Option<f64> {
        self.evaluate(input).ok()
    }

    /// The value of an expression without parameters.
    pub(crate) fn evaluate(&self, input: impl Fn(usize) -> f64) -> Result<f64, OutOfType> {
        let mut below = SmallVec::<[f64; 8]>::new();
        let mut top = 0.0;
        for &token in &self.tokens {
            let value = match token {
                Token::Constant(value) => value,
                Token::Parameter(_) => f64::NAN,
                Token::Input(column) => input(column),
                Token::Bit(column) => match input(column) {
                    bit @ (0.0 | 1.0) => bit,
                    value => return Err(OutOfType { column, value, integers: None }),
                },
                Token::Integer { column, signed, width } => {
                    let (value, integers) = (input(column), Token::integers(signed, width));
                    if value.fract() != 0.0 || !integers.contains(&value) {
                        return Err(OutOfType { column, value, integers: Some(integers) });
                    }
                    value
                }
                Token::Function(function) => {
                    top = function.apply(top);
                    continue;
                }
                Token::Operator(operator) => {
                    top = operator.apply(below.pop().unwrap_or(f64::NAN), top);
                    continue;
                }
            };
            below.push(std::mem::replace(&mut top, value));
        }
        Ok(top)
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self::leaf(Token::Constant(value))
    }
}

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Function::Neg)
    }
}

macro_rules! arithmetic {
    ($($Op:ident $op:ident),*) => {$(
        impl<T: Into<Expr>> $Op<T> for Expr {
            type Output = Self;

            fn $op(self, other: T) -> Self {
                self.combine(Operator::$Op, other)
            }
        }

        impl $Op<Expr> for f64 {
            type Output = Expr;

            fn $op(self, other: Expr) -> Expr {
                Expr::from(self).$op(other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
