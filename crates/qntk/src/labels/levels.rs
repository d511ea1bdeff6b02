//! Where the two classes of one network stand, and whether an output is a probability.

use std::collections::BTreeMap;

use pauli::{Letter, Observable};

use crate::Model;

/// The eigenvalues of commuting terms are listed on up to this many qubits.
const LISTED_QUBITS: usize = 12;

/// An eigenvalue may leave the range of a probability by this share of the sum of the coefficients' sizes.
const ROUNDING: f64 = 1e-9;

/// The outputs that stand for the first class and for the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Levels {
    pub(crate) first: f64,
    pub(crate) second: f64,
}

impl Levels {
    pub(crate) const SIGNS: Self = Self { first: -1.0, second: 1.0 };
    const PROBABILITY: Self = Self { first: 0.0, second: 1.0 };

    /// Those of a model with one observable and no readout. Any other has an output for each class.
    pub(crate) fn of(model: &Model) -> Option<Self> {
        match model.observables() {
            [only] if !model.has_readout() => {
                Some(if is_probability(only) { Self::PROBABILITY } else { Self::SIGNS })
            }
            _ => None,
        }
    }

    /// Above this, an output gives the second class.
    pub(crate) fn threshold(self) -> f64 {
        self.first.midpoint(self.second)
    }

    /// The distance from the threshold to either class.
    pub(crate) fn margin(self) -> f64 {
        (self.second - self.first) / 2.0
    }

    /// The same distance apart, about 0.
    pub(crate) fn centred(self) -> Self {
        Self { first: -self.margin(), second: self.margin() }
    }
}

/// Whether every output of the model is a probability.
pub(crate) fn gives_probabilities(model: &Model) -> bool {
    !model.has_readout() && !model.has_bias() && model.observables().iter().all(is_probability)
}

/// Whether its expectation can be shown to lie between 0 and 1 in every state.
fn is_probability(observable: &Observable) -> bool {
    let rounding = ROUNDING * observable.one_norm();
    let is_in_range = |value: f64| (-rounding..=1.0 + rounding).contains(&value);
    let (mut least, mut most) = (0.0, 0.0);
    for (coefficient, term) in observable.all_terms() {
        let other_end = match term.factors().len() {
            0 => coefficient,
            factors if factors == term.projectors() => 0.0,
            _ => -coefficient,
        };
        least += coefficient.min(other_end);
        most += coefficient.max(other_end);
    }
    is_in_range(least) && is_in_range(most)
        || eigenvalues(observable).is_some_and(|values| values.into_iter().all(is_in_range))
}

/// All of them, if each of a few qubits is measured in one basis.
fn eigenvalues(observable: &Observable) -> Option<Vec<f64>> {
    let terms = Vec::from_iter(observable.all_terms());
    // The basis of each qubit, and its bit in an outcome.
    let mut measured = BTreeMap::new();
    for &(qubit, factor) in terms.iter().flat_map(|(_, term)| term.factors()) {
        let (basis, bit) = (factor.letters().last()?.1, measured.len());
        if measured.entry(qubit).or_insert((basis, bit)).0 != basis
            || measured.len() > LISTED_QUBITS
        {
            return None;
        }
    }
    let eigenvalue = |outcome: usize| {
        let of_factor = |&(qubit, factor): &(usize, pauli::Factor)| {
            let sign = if outcome >> measured[&qubit].1 & 1 == 0 { 1.0 } else { -1.0 };
            let of_letter =
                |(share, letter)| if letter == Letter::I { share } else { sign * share };
            factor.letters().map(of_letter).sum::<f64>()
        };
        let of_term = |(coefficient, term): &(f64, pauli::Product)| {
            coefficient * term.factors().iter().map(of_factor).product::<f64>()
        };
        terms.iter().map(of_term).sum()
    };
    Some((0..1 << measured.len()).map(eigenvalue).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_are_told_from_other_observables_in_any_spelling() {
        let is = |text| is_probability(&qnn_qasm::read_observable(text, 30).unwrap());
        for text in [
            "all-zero",
            "0.5 - 0.5 Z0 Z29",
            "zero0 zero1 + one0 one1",
            "0.25 + 0.25 X0 + 0.25 Z1 + 0.25 X0 Z1",
            "1 - plus3 one7",
        ] {
            assert!(is(text), "{text}");
        }
        for text in [
            "Z0",
            "1e-15 Z0",
            "sum-z",
            "zero0 + zero1",
            "zero0 Z1",
            "0.5 + 0.5 Z0 + 0.5 X0",
            "-1 zero0",
        ] {
            assert!(!is(text), "{text}");
        }
    }
}
