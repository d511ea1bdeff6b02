//! The parser's state, and its steps over tokens.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lexer::{AMPLITUDES, Kind, NOISE, NOISE_COMMENT, Token, next_token};
use super::tree::{Action, Definition, Statement};
use crate::error::{Error, Result, quote};
use crate::scanner::Scanner;
use crate::{gates, limits};

/// A gate that can be called.
pub(super) struct Known<'a> {
    pub(super) definition: Rc<Definition<'a>>,
    /// The line that defines it, unless it is built in.
    pub(super) defined: Option<usize>,
    /// Whether a file's own gate of this name is still the standard gate.
    pub(super) keeps_its_meaning: bool,
    /// The first line that calls it.
    pub(super) called: Option<usize>,
}

/// The gate whose definition is being read.
pub(super) struct Enclosing<'a> {
    pub(super) name: &'a str,
    pub(super) angles: FxHashMap<&'a str, usize>,
    pub(super) qubits: FxHashMap<&'a str, usize>,
    pub(super) depth: usize,
}

pub(crate) struct Parser<'a> {
    scanner: Scanner<'a>,
    pub(super) token: Token<'a>,
    previous_line: usize,
    /// Tokens of this statement and of the definitions so far, which bounds the memory.
    held: usize,
    /// Those of the definitions alone.
    kept: usize,
    pub(super) depth: usize,
    pub(super) version_two: bool,
    /// Whether the text is that of the built-in gates.
    pub(super) built_in: bool,
    /// See [`Options::is_own_text`](crate::Options::is_own_text).
    pub(crate) is_own_text: bool,
    /// Whether the expression being read should give an integer.
    pub(super) integer_wanted: bool,
    pub(super) gates: FxHashMap<&'a str, Known<'a>>,
    pub(super) enclosing: Option<Enclosing<'a>>,
    pub(super) loop_variables: Vec<&'a str>,
    /// The line of the pragma on amplitudes, and its list of qubits.
    pub(crate) amplitudes: Option<(usize, &'a str)>,
}

impl<'a> Parser<'a> {
    /// A parser that knows the built-in gates and has read the version line, if there is one.
    pub(crate) fn new(text: &'a str) -> Result<Self> {
        let mut gates = FxHashMap::default();
        for definition in gates::primitives().map(Rc::new) {
            let known = Known { definition, defined: None, keeps_its_meaning: true, called: None };
            gates.insert(known.definition.name, known);
        }
        for (source, keeps_its_meaning) in [(gates::COMPOSITE, true), (gates::BRAKET, false)] {
            let mut library = Self::with_gates(source, gates)?;
            library.built_in = true;
            while library.next_statement()?.is_some() {}
            gates = library.gates;
            for known in gates.values_mut() {
                known.called = None;
                if known.defined.take().is_some() {
                    known.keeps_its_meaning = keeps_its_meaning;
                }
            }
        }
        let mut parser = Self::with_gates(text, gates)?;
        parser.version()?;
        Ok(parser)
    }

    fn with_gates(text: &'a str, gates: FxHashMap<&'a str, Known<'a>>) -> Result<Self> {
        let mut scanner = Scanner::new(text)?;
        // Counting semicolons is far quicker than finding the same out by reading.
        if let Some((length, _)) = scanner.rest().match_indices(';').nth(limits::STATEMENTS.most) {
            scanner.take(length);
            return Err(limits::STATEMENTS.passed(scanner.line()));
        }
        let token = next_token(&mut scanner)?;
        Ok(Self {
            scanner,
            token,
            previous_line: 1,
            held: 0,
            kept: 0,
            depth: 0,
            version_two: false,
            built_in: false,
            is_own_text: false,
            integer_wanted: false,
            gates,
            enclosing: None,
            loop_variables: Vec::new(),
            amplitudes: None,
        })
    }

    /// The next statement that does something. Gate definitions, includes and the pragma on
    /// amplitudes are taken in passing.
    pub(crate) fn next_statement(&mut self) -> Result<Option<Statement<'a>>> {
        while self.token.kind != Kind::End {
            self.held = self.kept;
            if self.eat("gate")? {
                self.definition()?;
                self.kept = self.held;
            } else if self.at("opaque") && self.peek()? == "delay" {
                self.opaque_delay()?;
            } else if self.eat("include")? {
                self.include()?;
            } else if self.token.kind == Kind::Pragma {
                let Token { line, text, .. } = self.advance()?;
                if let Some(noise) = text.strip_prefix(NOISE).or(text.strip_prefix(NOISE_COMMENT)) {
                    return Ok(Some(Statement { line, action: Action::Noise(noise) }));
                }
                if self.amplitudes.replace((line, &text[AMPLITUDES.len()..])).is_some() {
                    return Err(Error::invalid(
                        line,
                        "amplitudes are named twice; keep one pragma",
                    ));
                }
            } else {
                return self.statement().map(Some);
            }
        }
        Ok(None)
    }

    /// Whether the gate of this name is a standard one, whose rotations are never made trainable.
    pub(crate) fn is_standard(&self, name: &str) -> bool {
        self.gates.get(name).is_some_and(|known| known.definition.standard)
    }

    /// Whether there is a gate of this name, built in or the file's own.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.gates.contains_key(name)
    }

    fn version(&mut self) -> Result<()> {
        if !self.eat("OPENQASM")? {
            return Ok(());
        }
        let (Kind::Integer(version) | Kind::Real(version)) = self.token.kind else {
            return Err(self.expected("a version"));
        };
        if !(2.0..4.0).contains(&version) {
            let feature = format!("OpenQASM {}", quote(self.token.text));
            return Err(Error::unsupported(self.token.line, feature, "export version 2 or 3"));
        }
        self.version_two = version < 3.0;
        self.advance()?;
        self.expect(";")
    }

    fn include(&mut self) -> Result<()> {
        if self.token.kind != Kind::Quoted {
            return Err(self.expected("a file name in quotes"));
        }
        let Token { text, line, .. } = self.advance()?;
        if !matches!(&text[1..text.len() - 1], "stdgates.inc" | "qelib1.inc") {
            let advice = "only stdgates.inc and qelib1.inc are known, so paste its gates in";
            return Err(Error::unsupported(line, format!("`include` of {}", quote(text)), advice));
        }
        self.expect(";")
    }

    /// Passes the current token and gives it.
    pub(super) fn advance(&mut self) -> Result<Token<'a>> {
        self.previous_line = self.token.line;
        self.held += 1;
        limits::TOKENS.check(self.held, self.token.line)?;
        Ok(std::mem::replace(&mut self.token, next_token(&mut self.scanner)?))
    }

    /// The text of the token after the current one.
    pub(super) fn peek(&self) -> Result<&'a str> {
        Ok(next_token(&mut { self.scanner })?.text)
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub(super) fn eat(&mut self, text: &str) -> Result<bool> {
        let found = self.at(text);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        match self.eat(text)? {
            true => Ok(()),
            false if text == ";" && self.token.line > self.previous_line => {
                Err(Error::syntax(self.previous_line, "expected `;` at the end of the line"))
            }
            false => Err(self.expected(&quote(text))),
        }
    }

    pub(super) fn expected(&self, wanted: &str) -> Error {
        let Token { kind, text, line } = self.token;
        if kind == Kind::End {
            return Error::syntax(
                self.previous_line,
                format!("expected {wanted}, but the text ends"),
            );
        }
        Error::syntax(line, format!("expected {wanted}, found {}", quote(text)))
    }

    pub(super) fn name(&mut self, wanted: &str) -> Result<&'a str> {
        match self.token.kind {
            Kind::Name => Ok(self.advance()?.text),
            _ => Err(self.expected(wanted)),
        }
    }

    /// Items between commas, up to and with the token `end`. A last comma is allowed.
    pub(super) fn list<T>(
        &mut self,
        end: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at(end) {
            items.push(item(self)?);
            if !self.eat(",")? {
                break;
            }
        }
        self.expect(end).map(|()| items)
    }

    /// Reads something one level deeper. Every recursion of the parser passes through here.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(self.depth)?;
        let inside = read(self);
        self.depth -= 1;
        inside
    }

    /// Notes that the statement being read nests so deeply.
    pub(super) fn reach(&mut self, depth: usize) -> Result<()> {
        if let Some(gate) = &mut self.enclosing {
            gate.depth = gate.depth.max(depth);
        }
        limits::NESTING.check(depth, self.token.line)
    }
}
