//! Observables as people and libraries write them.

mod algebra;
mod qiskit;
mod reader;

use pauli::{Observable, PauliSum, Product};

use crate::error::{Error, Result, quote};
use reader::{Reader, Term};

/// An imaginary part up to this share of the largest coefficient is rounding.
const ROUNDING: f64 = 1e-12;

/// Reads an observable on so many qubits.
///
/// | Form | Example |
/// |---|---|
/// | Plain, with terms on their own lines or joined by signs | `0.5 Z0 X2 - Y1 + 3` |
/// | Σ Z_q / √n and Σ Z_q / n | `sum-z`, `mean-z` |
/// | Projectors on the eigenstates of Z, X and Y | `zero0 one1`, `plus0 minus1`, `right0 left1` |
/// | `zero` or Z on every qubit | `all-zero`, `parity` |
/// | Qiskit, whose labels end with qubit 0 | `SparsePauliOp(['XIZ'], coeffs=[0.5+0.j])`, `[('XIZ', 0.5)]` |
/// | PennyLane | `0.5 * (Z(0) @ X(2))` |
/// | OpenFermion | `0.5 [Z0 X2]` |
///
/// # Errors
/// [`Error::Syntax`] for other text, and for a bare label such as `XIZ`, whose qubit order is
/// unknown. [`Error::Invalid`] for a coefficient that is not real, or a qubit that is missing or
/// stands twice in a term. [`Error::Limit`] past a million terms.
pub fn read_observable(text: &str, qubits: usize) -> Result<Observable> {
    let mut reader = Reader::new(text, qubits)?;
    for (name, sum) in [("sum-z", PauliSum::sum_z as fn(_) -> _), ("mean-z", PauliSum::mean_z)] {
        if reader.eat(name) {
            reader.finish()?;
            crate::limits::TERMS.check(qubits, 1)?;
            return Ok(sum(qubits).into());
        }
    }
    let terms = if reader.at_qiskit() { reader.qiskit()? } else { reader.sum()? };
    reader.finish()?;
    let largest = terms.iter().map(|term| term.coefficient.re.abs()).fold(0.0, f64::max);
    let last_line = terms.last().map_or(1, |term| term.line);
    let terms = terms.into_iter().map(|term| check(term, qubits, largest));
    Observable::new(terms.collect::<Result<Vec<_>>>()?)
        .map_err(|error| Error::invalid(last_line, error.to_string()))
}

fn check(term: Term, qubits: usize, largest: f64) -> Result<(f64, Product)> {
    let fault = |cause: String| {
        let factors = term.factors.iter().map(|(qubit, factor)| format!("{factor}{qubit}"));
        let name = factors.take(30).collect::<Vec<_>>().join(" ");
        let name = quote(if name.is_empty() { "I" } else { &name });
        Error::invalid(term.line, format!("in the term {name}, {cause}"))
    };
    let coefficient = term.coefficient;
    if !coefficient.is_finite() {
        return Err(fault("the coefficient is not a finite number".into()));
    }
    if coefficient.im.abs() > ROUNDING * largest {
        return Err(fault(format!(
            "the coefficient {coefficient} is not real; an observable must be Hermitian"
        )));
    }
    let product = Product::new(term.factors.iter().copied());
    let product = product.and_then(|product| product.check_fits(qubits).map(|()| product));
    Ok((coefficient.re, product.map_err(|error| fault(error.to_string()))?))
}
