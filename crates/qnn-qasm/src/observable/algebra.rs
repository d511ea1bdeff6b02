//! Sums of products, which cover the plain form, PennyLane's and OpenFermion's.

use num_complex::Complex64;
use pauli::{Factor, Letter};

use super::reader::{Reader, Term};
use crate::error::{Error, Result, quote};
use crate::limits;
use crate::scanner::decimal;

/// How Python prints a number that is not one of its own.
const NUMBER_TYPES: [&str; 3] = ["np.float64", "np.complex128", "np.int64"];

/// The names of products with the same factor on every qubit.
const ON_EVERY_QUBIT: [(&str, Factor); 2] =
    [("all-zero", Factor::Zero), ("parity", Factor::Pauli(Letter::Z))];

impl Reader<'_> {
    /// Products joined by signs or line breaks.
    pub(super) fn sum(&mut self) -> Result<Vec<Term>> {
        let mut terms = self.product()?;
        while self.at_sign() || (self.at_line_start() && self.at_factor()) {
            for term in self.product()? {
                match terms.as_mut_slice() {
                    // The two halves of a complex number.
                    [only] if only.factors.is_empty() && term.factors.is_empty() => {
                        only.coefficient += term.coefficient;
                    }
                    _ => terms.push(term),
                }
            }
            limits::TERMS.check(terms.len(), self.line())?;
        }
        Ok(terms)
    }

    /// A sum that holds no Pauli.
    pub(super) fn coefficient(&mut self) -> Result<Complex64> {
        let line = self.line();
        as_number(&self.sum()?, line)
    }

    fn at_sign(&self) -> bool {
        matches!(self.scanner.peek(), Some('+' | '-' | '−'))
    }

    fn at_number(&self) -> bool {
        matches!(self.scanner.peek(), Some('0'..='9' | '.')) && !self.at("..")
    }

    fn at_factor(&self) -> bool {
        self.at_number()
            || self.scanner.peek().is_some_and(|next| next.is_alphabetic() || "([".contains(next))
    }

    fn product(&mut self) -> Result<Vec<Term>> {
        let mut terms = self.signed_factor()?;
        loop {
            let line = self.line();
            let right = if self.eat("*") || self.eat("@") || self.eat("⊗") {
                self.signed_factor()?
            } else if self.eat("/") {
                let divisor = as_number(&self.signed_factor()?, line)?;
                number(Complex64::ONE.fdiv(divisor), line)
            } else if self.at_line_start() || !self.at_factor() {
                return Ok(terms);
            } else if self.at_number() {
                return Err(self.expected("a sign or a new line before the next term"));
            } else {
                self.factor()?
            };
            terms = self.multiply(terms, &right, line)?;
        }
    }

    fn multiply(&mut self, mut left: Vec<Term>, right: &[Term], line: usize) -> Result<Vec<Term>> {
        let join = |left: &mut Term, right: &Term| {
            left.coefficient *= right.coefficient;
            left.factors.extend(&right.factors);
        };
        let size =
            |terms: &[Term]| terms.iter().map(|term| term.factors.len().max(1)).sum::<usize>();
        limits::TERMS.check(left.len().saturating_mul(right.len()), line)?;
        self.factors.spend(left.len().saturating_mul(size(right)), line)?;
        if let [only] = right {
            left.iter_mut().for_each(|term| join(term, only));
            return Ok(left);
        }
        self.factors.spend(right.len().saturating_mul(size(&left)), line)?;
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
        let products = pairs.map(|(left, right)| {
            let mut product = Term { line: right.line, ..left.clone() };
            join(&mut product, right);
            product
        });
        Ok(products.collect())
    }

    fn signed_factor(&mut self) -> Result<Vec<Term>> {
        let mut negative = false;
        while self.at_sign() {
            self.factors.spend(1, self.line())?;
            negative ^= !self.eat("+") && (self.eat("-") || self.eat("−"));
        }
        let mut terms = self.factor()?;
        if negative {
            terms.iter_mut().for_each(|term| term.coefficient = -term.coefficient);
        }
        Ok(terms)
    }

    fn factor(&mut self) -> Result<Vec<Term>> {
        let line = self.line();
        self.factors.spend(1, line)?;
        if self.at_number() {
            return self.literal();
        }
        if NUMBER_TYPES.iter().any(|name| self.eat(name)) || self.at("(") {
            self.expect("(")?;
            self.depth += 1;
            limits::NESTING.check(self.depth, line)?;
            let terms = self.sum()?;
            self.factors.spend(terms.len(), line)?;
            self.depth -= 1;
            return self.expect(")").map(|()| terms);
        }
        let mut factors = Vec::new();
        if let Some(&(_, factor)) = ON_EVERY_QUBIT.iter().find(|entry| self.eat(entry.0)) {
            self.factors.spend(self.qubits, line)?;
            factors.extend((0..self.qubits).map(|qubit| (qubit, factor)));
        } else if self.eat("Projector(") {
            factors = self.basis_state(line)?;
        } else if self.eat("[") {
            while !self.eat("]") {
                self.factors.spend(1, line)?;
                factors.extend(self.pauli()?);
            }
        } else {
            factors.extend(self.pauli()?);
        }
        Ok(vec![Term { coefficient: Complex64::ONE, factors, line }])
    }

    fn literal(&mut self) -> Result<Vec<Term>> {
        let (line, text) = (self.line(), self.scanner.take_decimal());
        let value = decimal(text)
            .ok_or_else(|| Error::syntax(line, format!("{} is no finite number", quote(text))))?;
        let unit = if self.scanner.eat("j") { Complex64::I } else { Complex64::ONE };
        self.skip_space();
        Ok(number(unit * value, line))
    }

    /// The rest of PennyLane's `Projector(array([0, 1]), wires=[0, 2])`.
    fn basis_state(&mut self, line: usize) -> Result<Vec<(usize, Factor)>> {
        let is_array = self.eat("array(");
        let bit = |reader: &mut Self| match reader.qubit() {
            Ok(0) => Ok(Factor::Zero),
            Ok(1) => Ok(Factor::One),
            _ => Err(Error::syntax(line, "a Projector takes a basis state, as a list of 0 and 1")),
        };
        let bits = self.list(bit)?;
        if is_array {
            self.expect(")")?;
        }
        self.expect(",")?;
        self.eat("wires=");
        let qubits = self.list(Self::qubit)?;
        self.expect(")")?;
        self.factors.spend(qubits.len(), line)?;
        if bits.len() != qubits.len() {
            return Err(Error::invalid(line, "a Projector takes one bit for each of its wires"));
        }
        Ok(qubits.into_iter().zip(bits).collect())
    }

    /// `Z0`, `Z_0`, `Z(0)`, `PauliZ(wires=[0])` or `zero0`. An identity gives nothing.
    fn pauli(&mut self) -> Result<Option<(usize, Factor)>> {
        let mut ahead = self.scanner;
        let name = ahead.take_while(char::is_alphabetic);
        let projector = Factor::PROJECTORS
            .into_iter()
            .find(|factor| name.len() > 2 && factor.to_string() == name);
        let factor = match (name, projector) {
            (_, Some(projector)) => projector,
            ("X" | "x" | "PauliX", _) => Factor::Pauli(Letter::X),
            ("Y" | "y" | "PauliY", _) => Factor::Pauli(Letter::Y),
            ("Z" | "z" | "PauliZ", _) => Factor::Pauli(Letter::Z),
            ("I" | "Identity", _) => Factor::Pauli(Letter::I),
            _ if name.len() > 1 && name.chars().all(|letter| "IXYZ".contains(letter)) => {
                return Err(bare_label(name, self.line()));
            }
            _ => {
                return Err(
                    self.expected("a number, a Pauli such as Z0 or a projector such as zero0")
                );
            }
        };
        ahead.eat("_");
        self.scanner = ahead;
        let qubits = match ahead.peek() {
            Some('0'..='9') => vec![self.qubit()?],
            Some('(') => self.wires()?,
            _ => {
                self.skip_space();
                Vec::new()
            }
        };
        self.factors.spend(qubits.len().saturating_sub(1), ahead.line())?;
        match (factor, qubits.as_slice()) {
            (Factor::Pauli(Letter::I), _) => Ok(None),
            (_, &[qubit]) => Ok(Some((qubit, factor))),
            _ => Err(Error::syntax(
                ahead.line(),
                format!("`{name}` needs one qubit, as in {factor}0"),
            )),
        }
    }

    /// The argument of a PennyLane operator.
    fn wires(&mut self) -> Result<Vec<usize>> {
        self.expect("(")?;
        self.eat("wires=");
        let qubits = match self.scanner.peek() {
            Some(')') => Vec::new(),
            Some('[') => self.list(Self::qubit)?,
            _ => vec![self.qubit()?],
        };
        self.expect(")").map(|()| qubits)
    }
}

fn number(coefficient: Complex64, line: usize) -> Vec<Term> {
    vec![Term { coefficient, factors: Vec::new(), line }]
}

fn as_number(terms: &[Term], line: usize) -> Result<Complex64> {
    match terms {
        [only] if only.factors.is_empty() => Ok(only.coefficient),
        _ => Err(Error::syntax(line, "expected a number, found a Pauli operator")),
    }
}

fn bare_label(label: &str, line: usize) -> Error {
    let cause = format!(
        "libraries disagree on the qubit order of a bare label such as {}; number the qubits, as \
         in Z0 X2, or give Qiskit's form, [('XIZ', 1.0)], in which the last letter is qubit 0",
        quote(label)
    );
    Error::syntax(line, cause)
}
