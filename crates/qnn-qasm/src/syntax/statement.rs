//! Statements, blocks and operands.

use super::declaration::scalar_type;
use super::lexer::Kind;
use super::parser::Parser;
use super::tree::{Action, Expression, Index, Operand, Scalar, Selection, Statement, Type};
use crate::error::{Error, Result};

/// The tokens that, after a name, begin an assignment to it.
const ASSIGNING: [&str; 14] =
    ["=", "[", "+", "-", "*", "/", "%", "^", "&", "|", "<<", ">>", "**", "~"];

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        let line = self.token.line;
        let action = self.action()?;
        if let Some(gate) = &self.enclosing
            && matches!(action, Action::Measure { .. } | Action::Reset(_) | Action::If { .. })
        {
            return Err(Error::invalid(
                line,
                format!(
                    "a gate definition may hold only gates, barriers and `for` loops; decompose `{}` before the export",
                    gate.name
                ),
            ));
        }
        Ok(Statement { line, action })
    }

    fn action(&mut self) -> Result<Action<'a>> {
        let keyword = self.token.text;
        let is_assignment = |next| ASSIGNING.contains(&next);
        match keyword {
            // OpenQASM 2 reserves fewer keywords than OpenQASM 3, so a gate's name comes first.
            _ if self.gates.contains_key(keyword) && !is_assignment(self.peek()?) => {
                self.call().map(Action::Call)
            }
            "qreg" | "qubit" | "creg" | "bit" | "input" | "const" | "let" | "array" => {
                self.declaration()
            }
            _ if scalar_type(keyword).is_some() => self.declaration(),
            "box" => {
                self.skip_timing()?;
                self.body().map(Action::Block)
            }
            "delay" => {
                self.skip_timing()?;
                self.list(";", Self::qubit_operand).map(Action::Barrier)
            }
            "gate" | "include" => Err(Error::syntax(
                self.token.line,
                format!("`{keyword}` may stand only at the top level"),
            )),
            "if" => self.branch(),
            "for" => self.for_loop(),
            "{" => self.body().map(Action::Block),
            ";" => self.advance().map(|_| Action::Block(Vec::new())),
            "barrier" => {
                self.advance()?;
                self.list(";", Self::qubit_operand).map(Action::Barrier)
            }
            "reset" => {
                self.advance()?;
                let qubits = self.qubit_operand()?;
                self.expect(";").map(|()| Action::Reset(qubits))
            }
            "measure" => {
                self.advance()?;
                let qubits = self.qubit_operand()?;
                let bits = if self.eat("->")? { Some(self.register_operand()?) } else { None };
                self.expect(";").map(|()| Action::Measure { qubits, bits })
            }
            _ => match self.refusal() {
                Some(refusal) => Err(refusal),
                None if self.token.kind == Kind::Name && is_assignment(self.peek()?) => {
                    self.assignment()
                }
                None => self.call().map(Action::Call),
            },
        }
    }

    /// Passes `box` or `delay`, with any duration in square brackets. Without noise, time changes nothing.
    fn skip_timing(&mut self) -> Result<()> {
        self.advance()?;
        if self.eat("[")? {
            while !self.eat("]")? {
                if self.token.kind == Kind::End || self.at(";") {
                    return Err(self.expected("`]`"));
                }
                self.advance()?;
            }
        }
        Ok(())
    }

    /// `c[0] = measure q[0];`, the one assignment that is read.
    fn assignment(&mut self) -> Result<Action<'a>> {
        let (line, name) = (self.token.line, self.token.text);
        let bits = Some(self.register_operand()?);
        if !(self.eat("=")? && self.eat("measure")?) {
            let feature = format!("an assignment to `{name}`, or other classical computation,");
            return Err(Error::unsupported(line, feature, "write the expression where it is used"));
        }
        let qubits = self.qubit_operand()?;
        self.expect(";").map(|()| Action::Measure { qubits, bits })
    }

    fn branch(&mut self) -> Result<Action<'a>> {
        self.advance()?;
        let condition = self.enclosed("(", Self::expression, ")")?;
        let then = self.body()?;
        let otherwise = if self.eat("else")? { self.body()? } else { Vec::new() };
        Ok(Action::If { condition, then, otherwise })
    }

    fn for_loop(&mut self) -> Result<Action<'a>> {
        self.advance()?;
        let typed = scalar_type(self.token.text).is_some();
        let variable =
            if typed { self.scalar()? } else { Scalar { of: Type::Signed, width: None } };
        let name = self.name("the name of the loop variable")?;
        self.expect("in")?;
        let line = self.token.line;
        let values = match self.token.text {
            "{" if matches!(variable.of, Type::Real | Type::Angle) => self.set(Self::expression)?,
            "{" => self.set(Self::integer_expression)?,
            "[" => match self.enclosed("[", Self::index, "]")? {
                Index::Several(Selection::Range(bounds))
                    if bounds[0].is_some() && bounds[2].is_some() =>
                {
                    Selection::Range(bounds)
                }
                _ => {
                    return Err(Error::syntax(
                        line,
                        "the range of a loop needs both its ends, as in [0:3]",
                    ));
                }
            },
            _ if self.token.kind == Kind::Name => {
                let advice = "loop over a range of indices, such as [0:3]";
                return Err(Error::unsupported(
                    line,
                    "a `for` loop over an array or register",
                    advice,
                ));
            }
            _ => return Err(self.expected("a range such as [0:3]")),
        };
        self.loop_variables.push(name);
        let body = self.body()?;
        self.loop_variables.pop();
        Ok(Action::For { variable, values, body })
    }

    /// One statement, or several in braces.
    fn body(&mut self) -> Result<Vec<Statement<'a>>> {
        self.nested(|parser| {
            if parser.eat("{")? { parser.rest_of_block() } else { Ok(vec![parser.statement()?]) }
        })
    }

    /// What follows a `{`.
    pub(super) fn rest_of_block(&mut self) -> Result<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while !self.eat("}")? {
            if self.token.kind == Kind::End {
                return Err(self.expected("`}`"));
            }
            if !self.eat(";")? {
                statements.push(self.statement()?);
            }
        }
        Ok(statements)
    }

    pub(super) fn qubit_operand(&mut self) -> Result<Operand<'a>> {
        let token = self.token;
        let operand = match (&self.enclosing, token.kind) {
            (Some(gate), Kind::Name | Kind::Physical(_)) => match gate.qubits.get(token.text) {
                Some(&place) => Operand::Formal(place),
                None => {
                    let cause = format!(
                        "`{}` is not among the qubits of the gate `{}`",
                        token.text, gate.name
                    );
                    return Err(Error::invalid(token.line, cause));
                }
            },
            (None, Kind::Physical(qubit)) => Operand::Physical(qubit),
            (None, Kind::Name) => return self.register_operand(),
            _ => return Err(self.expected("a qubit")),
        };
        self.advance().map(|_| operand)
    }

    fn register_operand(&mut self) -> Result<Operand<'a>> {
        let name = self.name("a register")?;
        let index = self.at("[").then(|| self.enclosed("[", Self::index, "]"));
        Ok(Operand::Register(name, index.transpose()?))
    }

    fn set(&mut self, item: fn(&mut Self) -> Result<Expression<'a>>) -> Result<Selection<'a>> {
        self.expect("{")?;
        self.list("}", item).map(Selection::Set)
    }

    /// `2`, `{0, 2}`, `0:4` or `0:2:4`.
    fn index(&mut self) -> Result<Index<'a>> {
        if self.at("{") {
            return self.set(Self::integer_expression).map(Index::Several);
        }
        let start = if self.at(":") { None } else { Some(self.integer_expression()?) };
        if !self.eat(":")? {
            return Ok(Index::One(start.unwrap_or_default()));
        }
        let second = self.bound()?;
        let bounds =
            if self.eat(":")? { [start, second, self.bound()?] } else { [start, None, second] };
        Ok(Index::Several(Selection::Range(Box::new(bounds))))
    }

    fn bound(&mut self) -> Result<Option<Expression<'a>>> {
        (!self.at(":") && !self.at("]")).then(|| self.integer_expression()).transpose()
    }
}
