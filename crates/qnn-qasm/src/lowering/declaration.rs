//! Gives each declared name its meaning.

use super::machine::{Frame, Machine};
use super::scope::{DIGITS, Meaning, Symbol};
use super::types::SizedType;
use super::value::{Kind, Value};
use crate::error::{Error, Result, count};
use crate::syntax::tree::{Declaration, Declared, Operand, Type, Values};

impl<'a> Machine<'a> {
    pub(super) fn declare(&mut self, declaration: &Declaration<'a>, frame: &Frame) -> Result<()> {
        let (name, line) = (declaration.name, self.line);
        let length =
            declaration.length.as_ref().map(|length| self.count(length, frame)).transpose()?;
        let (meaning, first) = match &declaration.declared {
            Declared::Input(element) => {
                let element = self.sized(element, frame)?;
                return self.scope.declare_input(name, element, length, line);
            }
            Declared::Alias(parts) => {
                let symbol = self.alias(parts, frame)?;
                return self.scope.declare(name, symbol);
            }
            Declared::Qubits => (Meaning::Qubits, self.wires.declare(length.unwrap_or(1), line)?),
            Declared::Bits => (Meaning::Bits, self.scope.bits.declare(length.unwrap_or(1))),
            Declared::Values { element, values, constant } => {
                let element = self.sized(element, frame)?;
                let values = self.values(values, element, length, frame)?;
                if *constant && values.iter().any(|value| value.constant().is_none()) {
                    let cause =
                        format!("the constant `{name}` depends on an `input`; leave out `const`");
                    return Err(Error::invalid(line, cause));
                }
                match (constant, length, values.first().and_then(Value::constant)) {
                    (true, None, Some(number)) => (Meaning::Constant(number, values[0].kind), 0),
                    _ => {
                        let first = self.scope.values.len();
                        self.scope.values.extend(values);
                        (Meaning::Values(element.scalar), first)
                    }
                }
            }
        };
        self.scope.declare(name, Symbol { meaning, first, length, line })
    }

    /// One value for each of `length` elements, or one for a scalar.
    fn values(
        &mut self,
        values: &Values,
        element: SizedType,
        length: Option<usize>,
        frame: &Frame,
    ) -> Result<Vec<Value>> {
        match (values, length) {
            (Values::One(value), None) => return Ok(vec![self.typed(value, element, frame)?]),
            (Values::Several(values), Some(length)) if values.len() == length => {
                return values.iter().map(|value| self.typed(value, element, frame)).collect();
            }
            (Values::One(value), Some(length)) if element.scalar == Type::Bit => {
                self.spend(length)?;
                let number = self.integer(value, frame)?;
                let from = |place: usize| number >> place.min(DIGITS + 1);
                if from(length) == 0 {
                    let bit = |place| Value::new((from(place) & 1) as f64, Kind::Bit);
                    return Ok((0..length).map(bit).collect());
                }
            }
            _ => {}
        }
        let wanted = count(length.unwrap_or(1), "value");
        Err(Error::invalid(self.line, format!("the type holds {wanted}; make the sizes agree")))
    }

    fn alias(&mut self, parts: &[Operand], frame: &Frame) -> Result<Symbol> {
        let (line, first) = (self.line, self.scope.aliased.len());
        if let Some(Operand::Register(name, _)) = parts.first()
            && matches!(self.scope.get(name, line)?.meaning, Meaning::Bits | Meaning::BitAlias)
        {
            for part in parts {
                let bits = self.bits(part, frame)?;
                self.scope.aliased.extend(bits);
            }
            let length = Some(self.scope.aliased.len() - first);
            return Ok(Symbol { meaning: Meaning::BitAlias, first, length, line });
        }
        let mut several = parts.len() != 1;
        for part in parts {
            let qubits = self.qubits(part, frame)?;
            several |= qubits.several;
            self.scope.aliased.extend(qubits.places);
        }
        let length = several.then_some(self.scope.aliased.len() - first);
        Ok(Symbol { meaning: Meaning::Alias, first, length, line })
    }
}
