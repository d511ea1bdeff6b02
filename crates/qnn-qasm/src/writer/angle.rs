//! Angles as text that reads back to the same operations, with few brackets.

use std::f64::consts::PI;

use qnn_circuit::{Angle, Expr, Function, Operator, Token};

use super::names::Names;
use crate::functions;

const NO_SUCH_PARAMETER: &str = "holds a parameter that does not exist";
/// Angles down to π over this are written as fractions, which people recognise.
const MOST_PARTS_OF_PI: i32 = 64;

/// A text, or what is wrong with the instruction that it was to come from.
pub(super) type Written<T = String> = std::result::Result<T, &'static str>;

/// How tightly a piece holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

struct Piece {
    text: String,
    binding: Binding,
    /// Whether OpenQASM takes it for a real number. Bits divide as integers.
    real: bool,
}

pub(super) fn write(angle: &Angle, names: &Names) -> Written {
    let mut parts = Vec::new();
    for (parameter, scale) in angle.terms() {
        let parameter = Piece::atom(names.parameters.get(*parameter).ok_or(NO_SUCH_PARAMETER)?);
        parts.push(match scale.as_constant() {
            Some(1.0) => parameter,
            Some(-1.0) => parameter.apply(Function::Neg)?,
            _ => expression(scale, names)?.combine(Operator::Mul, parameter)?,
        });
    }
    if parts.is_empty() || angle.offset().as_constant() != Some(0.0) {
        parts.push(expression(angle.offset(), names)?);
    }
    let first = parts.remove(0);
    Ok(parts.into_iter().try_fold(first, |sum, part| sum.combine(Operator::Add, part))?.text)
}

fn expression(expression: &Expr, names: &Names) -> Written<Piece> {
    const UNKNOWN: &str = "holds an operation that OpenQASM lacks";
    let feature =
        |column: usize| names.features.get(column).ok_or("reads a feature that does not exist");
    let mut stack: Vec<Piece> = Vec::new();
    for token in expression.tokens() {
        let mut pop = || stack.pop().ok_or(UNKNOWN);
        let piece = match *token {
            Token::Constant(value) => number(value)?,
            Token::Input(column) => Piece::atom(feature(column)?),
            Token::Integer { column, .. } => Piece::atom(format!("float({})", feature(column)?)),
            Token::Bit(column) => {
                let name = feature(column)?;
                let text = if names.types[column] == "bool" {
                    name.clone()
                } else {
                    format!("bool({name})")
                };
                Piece { real: false, ..Piece::atom(text) }
            }
            Token::Parameter(number) => {
                Piece::atom(names.parameters.get(number).ok_or(NO_SUCH_PARAMETER)?)
            }
            // OpenQASM lacks tanh. This form of it is right even where the exponential overflows,
            // but its derivative is then not.
            Token::Function(Function::Tanh) if !expression.has_parameters() => {
                let text = format!("1.0 - 2.0/(exp(2.0*({})) + 1.0)", pop()?.text);
                Piece { text, binding: Binding::Sum, real: true }
            }
            Token::Function(function) => pop()?.apply(function)?,
            Token::Operator(operator) => {
                let right = pop()?;
                pop()?.combine(operator, right)?
            }
            _ => return Err(UNKNOWN),
        };
        stack.push(piece);
    }
    stack.pop().ok_or(UNKNOWN)
}

fn number(value: f64) -> Written<Piece> {
    if !value.is_finite() {
        return Err("holds a number that is not finite");
    }
    let size = value.abs();
    let (text, binding) = match (1..=MOST_PARTS_OF_PI).find(|&parts| size == PI / f64::from(parts))
    {
        Some(1) => ("pi".into(), Binding::Atom),
        Some(parts) => (format!("pi/{parts}"), Binding::Product),
        None => (format!("{size:?}"), Binding::Atom),
    };
    if value < 0.0 {
        return Ok(Piece {
            text: format!("-{text}"),
            binding: binding.min(Binding::Sign),
            real: true,
        });
    }
    Ok(Piece { text, binding, real: true })
}

impl Piece {
    fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), binding: Binding::Atom, real: true }
    }

    /// Its text, in brackets unless it holds at least so tightly.
    fn at_least(self, binding: Binding) -> String {
        if self.binding >= binding { self.text } else { format!("({})", self.text) }
    }

    fn apply(self, function: Function) -> Written<Self> {
        if function == Function::Neg {
            return Ok(Self {
                real: self.real,
                binding: Binding::Sign,
                text: format!("-{}", self.at_least(Binding::Power)),
            });
        }
        let name = functions::name(function).ok_or("holds a function that OpenQASM lacks")?;
        Ok(Self::atom(format!("{name}({})", self.text)))
    }

    fn combine(self, operator: Operator, right: Self) -> Written<Self> {
        use Binding::{Atom, Comparison, Power, Product, Sign, Sum};
        let (symbol, binding, left_needs, right_needs) = match operator {
            Operator::Div if !self.real && !right.real => {
                return Self::atom(format!("float({})", self.text)).combine(operator, right);
            }
            Operator::Rem => {
                let text = format!("mod({}, {})", self.text, right.text);
                return Ok(Self { real: self.real || right.real, ..Self::atom(text) });
            }
            Operator::Add => (" + ", Sum, Sum, Product),
            Operator::Sub => (" - ", Sum, Sum, Product),
            Operator::Mul => ("*", Product, Product, Sign),
            Operator::Div => ("/", Product, Product, Sign),
            Operator::Pow => ("**", Power, Atom, Atom),
            Operator::Equal => (" == ", Comparison, Sum, Sum),
            Operator::NotEqual => (" != ", Comparison, Sum, Sum),
            Operator::Less => (" < ", Comparison, Sum, Sum),
            Operator::LessEqual => (" <= ", Comparison, Sum, Sum),
            Operator::Greater => (" > ", Comparison, Sum, Sum),
            Operator::GreaterEqual => (" >= ", Comparison, Sum, Sum),
            _ => return Err("holds an operator that OpenQASM lacks"),
        };
        let real = binding != Comparison && (self.real || right.real);
        Ok(Self {
            text: self.at_least(left_needs) + symbol + &right.at_least(right_needs),
            binding,
            real,
        })
    }
}
