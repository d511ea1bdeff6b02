//! The global names: registers, constants, data symbols and parameters.

use std::f64::consts::{E, PI, TAU};

use qnn_circuit::{Angle, Expr};
use rustc_hash::FxHashMap;

use super::bits::{Bits, Content};
use super::types::SizedType;
use super::value::{Kind, Value};
use crate::error::{Error, Result, count};
use crate::family::member_number;
use crate::limits::{self, Budget};
use crate::syntax::tree::Type;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Qubits,
    /// Qubits under another name, which are listed in `Scope::aliased`.
    Alias,
    Bits,
    /// Bits under another name, which are listed there too.
    BitAlias,
    Data(SizedType),
    Parameters,
    Constant(f64, Kind),
    /// Values of this type, which are listed in `Scope::values`.
    Values(Type),
}

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub(super) meaning: Meaning,
    /// The place of its first element among all those of its meaning.
    pub(super) first: usize,
    /// `None` for a scalar.
    pub(super) length: Option<usize>,
    pub(super) line: usize,
}

pub(super) struct Scope<'a> {
    family: &'a str,
    symbols: FxHashMap<&'a str, Symbol>,
    names: Budget,
    parameters: Vec<String>,
    pub(super) aliased: Vec<usize>,
    pub(super) values: Vec<Value>,
    pub(super) bits: Bits,
    /// The number and name of each data symbol, as declared.
    features: Vec<(u64, String)>,
    /// Where each number stands in `features`.
    numbers: FxHashMap<u64, usize>,
    /// The column of each of `features`. Empty if they are declared in order.
    columns: Vec<usize>,
}

/// The place that an index names. A negative one counts from the end.
pub(super) fn position(name: &str, length: usize, index: i64, line: usize) -> Result<usize> {
    let from_start = if index < 0 { index + length as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&place| place < length).ok_or_else(|| {
        let elements = count(length, "element");
        Error::invalid(
            line,
            format!("`{name}[{index}]` does not exist: `{name}` has {elements}, counted from 0"),
        )
    })
}

/// The most bits that a double holds as an integer.
pub(super) const DIGITS: usize = f64::MANTISSA_DIGITS as usize;

/// The integer that a register of bits spells, with its lowest bit first.
fn spelled(length: usize, bit: impl Fn(usize) -> Expr) -> Value {
    let sum = (0..length).fold(Expr::from(0.0), |sum, at| sum + (1u64 << at) as f64 * bit(at));
    Value::new(sum, Kind::Integer)
}

impl<'a> Scope<'a> {
    pub(super) fn new(family: &'a str, columns: Vec<usize>) -> Self {
        Self {
            family,
            symbols: FxHashMap::default(),
            names: Budget::new(limits::SYMBOLS),
            parameters: Vec::new(),
            aliased: Vec::new(),
            values: Vec::new(),
            bits: Bits::default(),
            features: Vec::new(),
            numbers: FxHashMap::default(),
            columns,
        }
    }

    pub(super) fn declare(&mut self, name: &'a str, symbol: Symbol) -> Result<()> {
        self.names.spend(1, symbol.line)?;
        let cause = match self.symbols.insert(name, symbol) {
            Some(first) => {
                format!("`{name}` was declared on line {}; rename one of the two", first.line)
            }
            None if matches!(name, "pi" | "π")
                && !matches!(symbol.meaning, Meaning::Constant(PI, _)) =>
            {
                format!("`{name}` is a built-in constant; choose another name")
            }
            None => return Ok(()),
        };
        Err(Error::invalid(symbol.line, cause))
    }

    pub(super) fn declare_input(
        &mut self,
        name: &'a str,
        element: SizedType,
        length: Option<usize>,
        line: usize,
    ) -> Result<()> {
        let (meaning, first) = match member_number(name, self.family) {
            Some(_) => (Meaning::Data(element), self.features.len()),
            None if matches!(element.scalar, Type::Real | Type::Angle) => {
                (Meaning::Parameters, self.parameters.len())
            }
            None => {
                let cause = format!(
                    "the input `{name}` is not of the data family `{}`, and a bit or an integer cannot be \
                     trained; pass the setting `data = {name}` if it is data",
                    self.family
                );
                return Err(Error::invalid(line, cause));
            }
        };
        self.declare(name, Symbol { meaning, first, length, line })?;
        self.names.spend(length.unwrap_or(0), line)?;
        for index in 0..length.unwrap_or(1) {
            let name = if length.is_some() { format!("{name}[{index}]") } else { name.into() };
            match meaning {
                Meaning::Data(_) => self.add_feature(name, line)?,
                _ => self.parameters.push(name),
            }
        }
        Ok(())
    }

    fn add_feature(&mut self, name: String, line: usize) -> Result<()> {
        let Some(number) = member_number(&name, self.family) else {
            let cause = format!(
                "the data symbol `{name}` has two numbers; declare one array `{}`",
                self.family
            );
            return Err(Error::invalid(line, cause));
        };
        if let Some(first) = self.numbers.insert(number, self.features.len()) {
            let first = &self.features[first].1;
            let cause =
                format!("`{first}` and `{name}` are both data symbol {number}; renumber one");
            return Err(Error::invalid(line, cause));
        }
        self.features.push((number, name));
        Ok(())
    }

    /// A new parameter for a rotation that had a number, named after the gate.
    pub(super) fn fresh_parameter(&mut self, gate: &str, line: usize) -> Result<Angle> {
        self.names.spend(1, line)?;
        let number = self.parameters.len();
        self.parameters.push(format!("{gate}[{number}]"));
        Ok(Angle::parameter(number))
    }

    /// Lets a measurement replace bits that were declared with values.
    pub(super) fn overwrite(&mut self, name: &str) {
        let symbol = self.symbols.get_mut(name);
        if let Some(symbol) = symbol.filter(|it| matches!(it.meaning, Meaning::Values(Type::Bit))) {
            let values = &self.values[symbol.first..][..symbol.length.unwrap_or(1)];
            (symbol.meaning, symbol.first) = (Meaning::Bits, self.bits.declare(values.len()));
            for (bit, value) in (symbol.first..).zip(values) {
                self.bits.fill(bit, Content::Value(value.clone()));
            }
        }
    }

    /// The qubit or the bit at a `place` among those of a symbol's meaning.
    pub(super) fn resolve(&self, symbol: Symbol, place: usize) -> usize {
        match symbol.meaning {
            Meaning::Alias | Meaning::BitAlias => self.aliased[place],
            _ => place,
        }
    }

    /// The value of the bit at a `place` of the register `name`.
    fn bit(&mut self, name: &str, symbol: Symbol, place: usize, line: usize) -> Result<Value> {
        self.bits.value(self.resolve(symbol, place)).ok_or_else(|| {
            let advice = "measure it for all inputs, and use it only in the condition of an `if`";
            Error::unsupported(line, format!("this use of a measured bit, `{name}`,"), advice)
        })
    }

    pub(super) fn get(&self, name: &str, line: usize) -> Result<Symbol> {
        let constant = |value, kind| {
            Ok(Symbol { meaning: Meaning::Constant(value, kind), first: 0, length: None, line })
        };
        match (self.symbols.get(name), name) {
            (Some(symbol), _) => Ok(*symbol),
            (_, "pi" | "π") => constant(PI, Kind::Real),
            (_, "tau" | "τ") => constant(TAU, Kind::Real),
            (_, "euler" | "ℇ") => constant(E, Kind::Real),
            (_, "true" | "false") => constant(f64::from(name == "true"), Kind::Bit),
            _ => Err(Error::invalid(
                line,
                format!("`{name}` is not declared; declare it before this line"),
            )),
        }
    }

    /// The value of `name`, or of `name[index]`.
    pub(super) fn value(&mut self, name: &str, index: Option<i64>, line: usize) -> Result<Value> {
        let symbol = self.get(name, line)?;
        let place = || match (symbol.length, index) {
            (None, None) => Ok(symbol.first),
            (Some(length), Some(index)) => Ok(symbol.first + position(name, length, index, line)?),
            (Some(_), None) => Err(Error::invalid(
                line,
                format!("`{name}` holds several values; take one, as in `{name}[0]`"),
            )),
            (None, Some(_)) => Err(Error::unsupported(
                line,
                format!("an index into the number `{name}`"),
                "declare an `array`, or `bit[n]`",
            )),
        };
        match (symbol.meaning, symbol.length, index) {
            (Meaning::Qubits | Meaning::Alias, ..) => {
                Err(Error::invalid(line, format!("`{name}` names qubits, and has no value")))
            }
            (Meaning::Bits | Meaning::BitAlias, Some(length), None) if length <= DIGITS => {
                let bits = (0..length).map(|at| self.bit(name, symbol, symbol.first + at, line));
                let bits = bits.collect::<Result<Vec<_>>>()?;
                Ok(spelled(length, |at| bits[at].angle.offset().clone()))
            }
            (Meaning::Bits | Meaning::BitAlias, ..) => self.bit(name, symbol, place()?, line),
            (Meaning::Constant(value, kind), ..) => place().map(|_| Value::new(value, kind)),
            (Meaning::Parameters, ..) => Ok(Value::new(Angle::parameter(place()?), Kind::Real)),
            (Meaning::Data(SizedType { scalar: Type::Bit, .. }), Some(length), None)
                if length <= DIGITS =>
            {
                Ok(spelled(length, |at| Expr::bit(self.column(symbol.first + at))))
            }
            (Meaning::Values(Type::Bit), Some(length), None) if length <= DIGITS => {
                Ok(spelled(length, |at| self.values[symbol.first + at].angle.offset().clone()))
            }
            (Meaning::Data(element), ..) => Ok(element.input(self.column(place()?))),
            (Meaning::Values(_), ..) => Ok(self.values[place()?].clone()),
        }
    }

    fn column(&self, declared: usize) -> usize {
        self.columns.get(declared).copied().unwrap_or(declared)
    }

    /// The column of each data symbol, as declared.
    pub(super) fn columns(&self) -> Vec<usize> {
        let mut numbers: Vec<_> = self.features.iter().map(|feature| feature.0).collect();
        numbers.sort_unstable();
        self.features
            .iter()
            .map(|feature| numbers.partition_point(|&number| number < feature.0))
            .collect()
    }

    /// The parameters as declared, and the data symbols by number.
    pub(super) fn into_names(mut self) -> (Vec<String>, Vec<String>) {
        self.features.sort_unstable();
        (self.parameters, self.features.into_iter().map(|feature| feature.1).collect())
    }
}
