use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::{Error, PauliWord};

/// An observable Σ c_k P_k (2.4), with any real coefficients.
///
/// Its words are distinct and keep the order in which they first came. No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<(f64, PauliWord)>", try_from = "Vec<(f64, PauliWord)>")]
pub struct PauliSum {
    terms: Vec<(f64, PauliWord)>,
}

impl PauliSum {
    /// The sum of these terms. Equal words add up.
    ///
    /// # Errors
    /// [`Error::Coefficient`] if a coefficient is not finite.
    pub fn new(terms: impl IntoIterator<Item = (f64, PauliWord)>) -> Result<Self, Error> {
        Ok(Self { terms: collect(terms)? })
    }

    /// Σ Z_q / √n, whose variance stays bounded as the network grows wide.
    pub fn sum_z(qubits: usize) -> Self {
        let coefficient = 1.0 / (qubits as f64).sqrt();
        Self { terms: (0..qubits).map(|qubit| (coefficient, PauliWord::z(qubit))).collect() }
    }

    /// Σ Z_q / n, which lies between −1 and 1.
    pub fn mean_z(qubits: usize) -> Self {
        let coefficient = 1.0 / qubits as f64;
        Self { terms: (0..qubits).map(|qubit| (coefficient, PauliWord::z(qubit))).collect() }
    }

    /// The coefficients and their words.
    pub fn terms(&self) -> &[(f64, PauliWord)] {
        &self.terms
    }

    /// The coefficient of the identity, or zero if it is no term.
    pub fn identity_coefficient(&self) -> f64 {
        let identity = self.terms().iter().find(|(_, word)| word.weight() == 0);
        identity.map_or(0.0, |(coefficient, _)| *coefficient)
    }

    /// ‖c‖₁, which bounds every expectation.
    pub fn one_norm(&self) -> f64 {
        self.terms.iter().fold(0.0, |sum, term| sum + term.0.abs())
    }
}

/// Adds up equal terms in the order in which they first come, and drops those that cancel.
pub(crate) fn collect<T: Clone + Eq + Hash + fmt::Display>(
    terms: impl IntoIterator<Item = (f64, T)>,
) -> Result<Vec<(f64, T)>, Error> {
    let mut places = HashMap::new();
    let mut merged: Vec<(f64, T)> = Vec::new();
    for (coefficient, term) in terms {
        let place = *places.entry(term).or_insert_with_key(|term| {
            merged.push((0.0, term.clone()));
            merged.len() - 1
        });
        merged[place].0 += coefficient;
    }
    if let Some((_, term)) = merged.iter().find(|term| !term.0.is_finite()) {
        return Err(Error::Coefficient(term.to_string()));
    }
    merged.retain(|term| term.0 != 0.0);
    Ok(merged)
}

impl From<PauliWord> for PauliSum {
    fn from(word: PauliWord) -> Self {
        Self { terms: vec![(1.0, word)] }
    }
}

impl From<PauliSum> for Vec<(f64, PauliWord)> {
    fn from(sum: PauliSum) -> Self {
        sum.terms
    }
}

impl TryFrom<Vec<(f64, PauliWord)>> for PauliSum {
    type Error = Error;

    fn try_from(terms: Vec<(f64, PauliWord)>) -> Result<Self, Error> {
        Self::new(terms)
    }
}

/// The coefficient of a term, with its sign apart unless it `is_first`.
pub(crate) fn write_coefficient(
    f: &mut fmt::Formatter<'_>,
    value: f64,
    is_first: bool,
) -> fmt::Result {
    let sign = if value < 0.0 { '-' } else { '+' };
    if is_first { write!(f, "{value}") } else { write!(f, " {sign} {}", value.abs()) }
}

/// Prints `0.5 Z0 X2 - 1 Z1 + 3`, with every digit that the coefficients need.
impl fmt::Display for PauliSum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.terms.is_empty() {
            return f.write_str("0");
        }
        for (index, (coefficient, word)) in self.terms.iter().enumerate() {
            write_coefficient(f, *coefficient, index == 0)?;
            if word.weight() > 0 {
                write!(f, " {word}")?;
            }
        }
        Ok(())
    }
}
