//! The terms that one tape takes backwards: all of an observable's, or one *band* of about one length.
//!
//! A [sieve](super::sieve) gives a word less score for each letter. Beside a short term, a long one would
//! be dropped by every tape alike, though its expectation may be 1. So would the 2ⁿ tiny words of a
//! projector. Each band therefore gets truncated tapes of its own.

use std::collections::BTreeMap;

use pauli::{PauliWord, Product};
use qnn_circuit::Bound;

/// A band holds so many lengths of terms. Its longest then have about 1% of the score of its shortest.
const LENGTHS_A_BAND: usize = 5;

#[derive(Clone, Debug, Default)]
pub(super) struct Terms {
    /// Each has a coefficient and at least one factor.
    products: Vec<(f64, Product)>,
    pub(super) constant: f64,
}

impl Terms {
    pub(super) fn of(bound: &Bound) -> Self {
        Self::with_words(bound, |word| (1.0, word.clone()))
    }

    /// The same with each word replaced by its `image`, which has a sign.
    pub(super) fn with_words(
        bound: &Bound,
        image: impl Fn(&PauliWord) -> (f64, PauliWord),
    ) -> Self {
        let words = bound.observable().terms().iter().filter(|(_, word)| word.weight() > 0);
        let words = words.map(|(coefficient, word)| {
            let (sign, word) = image(word);
            (sign * coefficient, Product::from(&word))
        });
        Self {
            products: words.chain(bound.projectors().iter().cloned()).collect(),
            constant: bound.observable().identity_coefficient(),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &(f64, Product)> {
        self.products.iter()
    }

    /// One or more bands, which add up to these terms.
    pub(super) fn bands(&self) -> Vec<Self> {
        let lengths = self.iter().map(|(_, term)| term.factors().len());
        let (shortest, mut bands) = (lengths.min().unwrap_or(0), BTreeMap::<_, Self>::new());
        for (coefficient, term) in self.iter() {
            let band = (term.projectors() > 0, (term.factors().len() - shortest) / LENGTHS_A_BAND);
            bands.entry(band).or_default().products.push((*coefficient, term.clone()));
        }
        let mut bands = bands.into_values();
        let first = Self { constant: self.constant, ..bands.next().unwrap_or_default() };
        std::iter::once(first).chain(bands).collect()
    }

    /// The most factors of any.
    pub(super) fn longest(&self) -> usize {
        self.iter().map(|(_, term)| term.factors().len()).max().unwrap_or(0)
    }

    /// No expectation lies farther than this from the constant.
    pub(super) fn reach(&self) -> f64 {
        self.iter().map(|(coefficient, _)| coefficient.abs()).sum()
    }

    /// About how far it lies from that in a random state of so many qubits.
    pub(super) fn in_a_random_state(&self, qubits: usize) -> f64 {
        let of_term = |(coefficient, term): &(f64, Product)| {
            coefficient * (-((qubits + term.projectors()) as f64) / 2.0).exp2()
        };
        self.iter().map(of_term).fold(0.0, f64::hypot)
    }
}
