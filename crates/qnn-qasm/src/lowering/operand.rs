//! From operands to the numbers of qubits.

use smallvec::{SmallVec, smallvec};

use super::machine::{Frame, Machine};
use super::scope::{Meaning, Symbol, position};
use crate::error::{Error, Result};
use crate::syntax::tree::{Index, Operand, Selection};

pub(super) type Places = SmallVec<[usize; 4]>;

/// The qubits or bits of one operand.
pub(super) struct Elements {
    pub(super) places: Places,
    /// Whether it is a register or a slice, over which a gate is broadcast.
    pub(super) several: bool,
}

impl Elements {
    fn one(place: usize) -> Self {
        Self { places: smallvec![place], several: false }
    }
}

impl Machine<'_> {
    pub(super) fn qubits(&mut self, operand: &Operand, frame: &Frame) -> Result<Elements> {
        self.spend(1)?;
        match *operand {
            Operand::Formal(place) => Ok(Elements::one(frame.qubits.unwrap_or_default()[place])),
            Operand::Physical(qubit) => {
                self.wires.mention(qubit, self.line).map(|()| Elements::one(qubit))
            }
            Operand::Register(name, ref index) => {
                let symbol = self.scope.get(name, self.line)?;
                if !matches!(symbol.meaning, Meaning::Qubits | Meaning::Alias) {
                    let cause = format!("`{name}` names no qubits; a gate's angles go in brackets");
                    return Err(Error::invalid(self.line, cause));
                }
                let mut elements = self.select(name, symbol, index.as_ref(), frame)?;
                elements.places.iter_mut().for_each(|at| *at = self.scope.resolve(symbol, *at));
                Ok(elements)
            }
        }
    }

    /// The classical bits that a measurement fills, or an alias names.
    pub(super) fn bits(&mut self, operand: &Operand, frame: &Frame) -> Result<Places> {
        if let Operand::Register(name, index) = operand {
            self.scope.overwrite(name);
            let symbol = self.scope.get(name, self.line)?;
            if matches!(symbol.meaning, Meaning::Bits | Meaning::BitAlias) {
                let places = self.select(name, symbol, index.as_ref(), frame)?.places;
                return Ok(places
                    .into_iter()
                    .map(|place| self.scope.resolve(symbol, place))
                    .collect());
            }
        }
        let cause = "a measurement must go into a `bit` or a `creg` that is no `input`";
        Err(Error::invalid(self.line, cause))
    }

    fn select(
        &mut self,
        name: &str,
        symbol: Symbol,
        index: Option<&Index>,
        frame: &Frame,
    ) -> Result<Elements> {
        let (line, length) = (self.line, symbol.length.unwrap_or(1));
        let place = |index| Ok(symbol.first + position(name, length, index, line)?);
        let places = match index {
            None => {
                self.spend(length)?;
                let places = (symbol.first..symbol.first + length).collect();
                return Ok(Elements { places, several: symbol.length.is_some() });
            }
            Some(Index::One(index)) => {
                return place(self.integer(index, frame)?).map(Elements::one);
            }
            Some(Index::Several(Selection::Range(bounds))) => {
                self.range(bounds, Some(length), frame)?.map(place).collect::<Result<Places>>()?
            }
            Some(Index::Several(Selection::Set(members))) => members
                .iter()
                .map(|index| place(self.integer(index, frame)?))
                .collect::<Result<_>>()?,
        };
        self.spend(places.len())?;
        if places.is_empty() {
            return Err(Error::invalid(
                line,
                format!("the slice of `{name}` is empty; a range is written start:step:end"),
            ));
        }
        Ok(Elements { places, several: true })
    }
}
