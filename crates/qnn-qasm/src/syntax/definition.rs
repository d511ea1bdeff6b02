//! Gate definitions, and the calls that refer to them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::parser::{Enclosing, Known, Parser};
use super::tree::{Body, Call, Definition, Modifier};
use crate::error::{Error, Result, count, quote};
use crate::gates::{as_written, in_arguments};
use crate::limits;

impl<'a> Parser<'a> {
    /// What follows the keyword `gate`.
    pub(super) fn definition(&mut self) -> Result<()> {
        let line = self.token.line;
        let name = self.name("the name of the gate")?;
        let standard = self.check_definable(name, line)? || self.built_in;
        let angles = if self.eat("(")? { self.formals(")")? } else { FxHashMap::default() };
        let qubits = self.formals("{")?;
        let (angle_count, qubit_count) = (angles.len(), qubits.len());
        self.enclosing = Some(Enclosing { name, angles, qubits, depth: 1 });
        let body = Body::Statements(self.nested(Self::rest_of_block)?);
        let body =
            as_written(name, angle_count, qubit_count).filter(|_| self.is_own_text).unwrap_or(body);
        let depth = self.enclosing.take().map_or(1, |gate| gate.depth);
        let definition = Definition::new(name, angle_count, qubit_count, body);
        self.define(Definition { standard, depth, ..definition }, line);
        Ok(())
    }

    /// Qiskit's `opaque delay(t) q;` in OpenQASM 2, as a gate that does nothing.
    pub(super) fn opaque_delay(&mut self) -> Result<()> {
        let (line, name) = (self.advance()?.line, self.advance()?.text);
        self.expect("(")?;
        let (angles, qubits) = (self.formals(")")?.len(), self.formals(";")?.len());
        let idle = Definition::new(name, angles, qubits, Body::Statements(Vec::new()));
        self.define(Definition { depth: 1, ..idle }, line);
        Ok(())
    }

    fn define(&mut self, definition: Definition<'a>, line: usize) {
        let (definition, defined) = (Rc::new(definition), Some(line));
        let known = Known { definition, defined, keeps_its_meaning: false, called: None };
        self.gates.insert(known.definition.name, known);
    }

    /// Whether a definition of `name` spells out a standard gate.
    fn check_definable(&self, name: &str, line: usize) -> Result<bool> {
        let cause = match self.gates.get(name) {
            None => return Ok(false),
            Some(Known { defined: Some(first), .. }) => {
                format!("was defined on line {first}; keep one definition")
            }
            Some(Known { called: Some(first), .. }) => {
                format!("was used on line {first}; define it before that")
            }
            Some(known) => return Ok(known.keeps_its_meaning),
        };
        Err(Error::invalid(line, format!("the gate `{name}` {cause}")))
    }

    /// The names of a gate's angles or qubits, each with its position.
    fn formals(&mut self, end: &str) -> Result<FxHashMap<&'a str, usize>> {
        let line = self.token.line;
        let names = self.list(end, |parser| parser.name("a name"))?;
        limits::SYMBOLS.check(names.len(), line)?;
        let mut places = FxHashMap::default();
        for (place, name) in names.into_iter().enumerate() {
            if places.insert(name, place).is_some() {
                return Err(Error::invalid(
                    line,
                    format!("the gate has two arguments named `{name}`; rename one"),
                ));
            }
        }
        Ok(places)
    }

    /// A gate call with its modifiers.
    pub(super) fn call(&mut self) -> Result<Call<'a>> {
        let mut modifiers = Vec::new();
        while let Some(modifier) = self.modifier()? {
            self.expect("@")?;
            modifiers.push(modifier);
            limits::NESTING.check(modifiers.len(), self.token.line)?;
        }
        let line = self.token.line;
        let name = self.name("a statement")?;
        let gate = self.resolve(name, line)?;
        let angles = self.eat("(").and_then(|open| match open {
            true => self.list(")", Self::expression),
            false => Ok(Vec::new()),
        });
        let angles = angles.map_err(|error| in_arguments(name, error))?;
        if angles.len() != gate.angles {
            let (wanted, given) = (count(gate.angles, "angle"), angles.len());
            return Err(Error::invalid(line, format!("`{name}` takes {wanted}, not {given}")));
        }
        let operands = self.list(";", Self::qubit_operand)?;
        Ok(Call { modifiers, gate, angles, operands })
    }

    fn modifier(&mut self) -> Result<Option<Modifier<'a>>> {
        let keyword = self.token.text;
        // OpenQASM 2 does not reserve these keywords.
        if !matches!(keyword, "inv" | "pow" | "ctrl" | "negctrl")
            || self.gates.contains_key(keyword)
        {
            return Ok(None);
        }
        self.advance()?;
        Ok(Some(match keyword {
            "inv" => Modifier::Inverse,
            "pow" => Modifier::Power(self.enclosed("(", Self::expression, ")")?),
            _ => {
                let count = self.at("(").then(|| self.enclosed("(", Self::integer_expression, ")"));
                Modifier::Control { on: keyword == "ctrl", count: count.transpose()? }
            }
        }))
    }

    /// A gate is known only after its definition, so no gate can reach itself.
    fn resolve(&mut self, name: &str, line: usize) -> Result<Rc<Definition<'a>>> {
        if self.enclosing.as_ref().is_some_and(|gate| gate.name == name) {
            let cause = format!("the gate `{name}` calls itself, and recursion is not allowed");
            return Err(Error::invalid(line, cause));
        }
        let Some(known) = self.gates.get_mut(name) else {
            let lower = name.to_lowercase();
            let advice = match lower.as_str() {
                "openqasm" => "the version, as in `OPENQASM 3.0;`, must come first".into(),
                _ if self.gates.contains_key(lower.as_str()) => format!("write `{lower}`"),
                _ => "define it with `gate` before this line, or decompose it before the export"
                    .into(),
            };
            return Err(Error::invalid(line, format!("unknown gate {}; {advice}", quote(name))));
        };
        known.called.get_or_insert(line);
        let gate = Rc::clone(&known.definition);
        self.reach(self.depth + gate.depth)?;
        Ok(gate)
    }
}
