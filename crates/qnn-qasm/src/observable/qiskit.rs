//! Qiskit's printed operators. The last letter of a dense label is qubit 0.

use num_complex::Complex64;
use pauli::{Factor, Letter};

use super::reader::{Reader, Term};
use crate::error::{Error, Result, count, quote};
use crate::limits;

/// Qiskit's symbols for the factors of a term.
const SYMBOLS: [(&str, Factor); 9] = [
    ("X", Factor::Pauli(Letter::X)),
    ("Y", Factor::Pauli(Letter::Y)),
    ("Z", Factor::Pauli(Letter::Z)),
    ("0", Factor::Zero),
    ("1", Factor::One),
    ("+", Factor::Plus),
    ("-", Factor::Minus),
    ("r", Factor::Right),
    ("l", Factor::Left),
];

impl<'a> Reader<'a> {
    pub(super) fn at_qiskit(&self) -> bool {
        let list = self.scanner.rest().strip_prefix('[');
        ["SparsePauliOp", "Pauli(", "<SparseObservable"].iter().any(|start| self.at(start))
            || list.is_some_and(|inside| inside.trim_start().starts_with('('))
    }

    pub(super) fn qiskit(&mut self) -> Result<Vec<Term>> {
        if self.eat("<SparseObservable") {
            self.scanner.take_while(|next| next != ':');
            self.expect(":")?;
            let terms = if self.at("(") { self.sparse_terms()? } else { self.sum()? };
            return self.expect(">").map(|()| terms);
        }
        let terms = if self.eat("SparsePauliOp.from_list(") {
            self.list(Self::tuple)?
        } else if self.eat("SparsePauliOp(") || self.eat("Pauli(") {
            self.labels_and_coefficients()?
        } else {
            return self.list(Self::tuple);
        };
        self.expect(")").map(|()| terms)
    }

    /// `(0.5+0j)(Z_2 +_1 0_0) + (1+0j)()`, as a `SparseObservable` prints its terms.
    fn sparse_terms(&mut self) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        while terms.is_empty() || self.eat("+") {
            let line = self.line();
            self.expect("(")?;
            let (coefficient, mut factors) = (self.coefficient()?, Vec::new());
            self.expect(")")?;
            self.expect("(")?;
            while !self.eat(")") {
                let symbol = SYMBOLS.into_iter().find(|entry| self.eat(entry.0));
                let (_, factor) =
                    symbol.ok_or_else(|| self.expected("a factor such as Z_0 or 1_2"))?;
                self.expect("_")?;
                self.factors.spend(1, line)?;
                factors.push((self.qubit()?, factor));
            }
            terms.push(Term { coefficient, factors, line });
            limits::TERMS.check(terms.len(), line)?;
        }
        Ok(terms)
    }

    /// `['XZ', 'YI'], coeffs=[1.5+0.j, 2.+0.j]`.
    fn labels_and_coefficients(&mut self) -> Result<Vec<Term>> {
        let term = |reader: &mut Self| {
            let (label, line) = reader.label()?;
            reader.dense(label, line)
        };
        let mut terms = if self.at("[") { self.list(term)? } else { vec![term(self)?] };
        if self.eat(",") {
            let line = self.line();
            if self.eat("coeffs") {
                self.expect("=")?;
            }
            let coefficients = self.list(Self::coefficient)?;
            if coefficients.len() != terms.len() {
                let (labels, numbers) =
                    (count(terms.len(), "label"), count(coefficients.len(), "coefficient"));
                return Err(Error::invalid(
                    line,
                    format!("the operator has {labels} but {numbers}"),
                ));
            }
            for (term, factor) in terms.iter_mut().zip(coefficients) {
                term.coefficient *= factor;
            }
        }
        Ok(terms)
    }

    /// `('XZ', 1.5)` of `to_list`, or `('ZX', [0, 1], 1.5)` of `to_sparse_list`.
    fn tuple(&mut self) -> Result<Term> {
        self.expect("(")?;
        let (label, line) = self.label()?;
        self.expect(",")?;
        let mut term = if self.at("[") {
            let qubits = self.list(Self::qubit)?;
            self.expect(",")?;
            if qubits.len() != label.len() {
                let cause = format!(
                    "the label {} comes with {}",
                    quote(label),
                    count(qubits.len(), "qubit")
                );
                return Err(Error::invalid(line, cause));
            }
            self.term(label, qubits.into_iter(), line)?
        } else {
            self.dense(label, line)?
        };
        term.coefficient *= self.coefficient()?;
        self.expect(")").map(|()| term)
    }

    fn label(&mut self) -> Result<(&'a str, usize)> {
        let mut ahead = self.scanner;
        let label = ahead.take_quoted().ok_or_else(|| self.expected("a label in quotes"))?;
        self.scanner = ahead;
        self.skip_space();
        Ok((label, ahead.line()))
    }

    /// A label may be longer than the circuit is wide, since an export omits a device's idle qubits.
    fn dense(&mut self, label: &str, line: usize) -> Result<Term> {
        let (sign, letters) = match label.strip_prefix('-') {
            Some(letters) => (-Complex64::ONE, letters),
            None => (Complex64::ONE, label.strip_prefix('+').unwrap_or(label)),
        };
        let (phase, letters) =
            letters.strip_prefix('i').map_or((sign, letters), |rest| (sign * Complex64::I, rest));
        let term = self.term(letters, (0..letters.len()).rev(), line)?;
        // A sign in front could be a projector too, so only the sparse form takes those.
        if term.factors.iter().any(|factor| !matches!(factor.1, Factor::Pauli(_))) {
            let cause = format!(
                "the label {} may hold only I, X, Y and Z; for projectors, print `to_sparse_list()`",
                quote(label)
            );
            return Err(Error::syntax(line, cause));
        }
        if letters.len() < self.qubits {
            let cause = format!(
                "the label {} has {} but the circuit has {}; if it was transpiled, print \
                 `apply_layout(circuit.layout)` of the operator",
                quote(label),
                count(letters.len(), "letter"),
                count(self.qubits, "qubit"),
            );
            return Err(Error::invalid(line, cause));
        }
        Ok(Term { coefficient: phase, ..term })
    }

    fn term(
        &mut self,
        letters: &str,
        qubits: impl Iterator<Item = usize>,
        line: usize,
    ) -> Result<Term> {
        let mut factors = Vec::new();
        for (letter, qubit) in letters.chars().zip(qubits).filter(|pair| !"I_".contains(pair.0)) {
            let Some((_, factor)) = SYMBOLS.into_iter().find(|entry| entry.0.starts_with(letter))
            else {
                let cause = format!(
                    "the label {} may hold only I, X, Y and Z, and the projectors 0, 1, +, -, r and l",
                    quote(letters)
                );
                return Err(Error::syntax(line, cause));
            };
            self.factors.spend(1, line)?;
            factors.push((qubit, factor));
        }
        Ok(Term { coefficient: Complex64::ONE, factors, line })
    }
}
