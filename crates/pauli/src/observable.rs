use std::fmt;

use crate::{Error, Letter, PauliSum, PauliWord};

/// No more words than this are written out.
const MOST_WORDS: f64 = 1e6;

/// A factor on one qubit: a Pauli matrix, or the projector on one of its eigenstates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Factor {
    /// A Pauli matrix.
    Pauli(Letter),
    /// |0⟩⟨0| = (I + Z)/2.
    Zero,
    /// |1⟩⟨1| = (I − Z)/2.
    One,
    /// (I + X)/2.
    Plus,
    /// (I − X)/2.
    Minus,
    /// (I + Y)/2.
    Right,
    /// (I − Y)/2.
    Left,
}

impl Factor {
    /// Every projector.
    pub const PROJECTORS: [Self; 6] =
        [Self::Zero, Self::One, Self::Plus, Self::Minus, Self::Right, Self::Left];

    /// The factor as a sum of one or two letters.
    pub fn letters(self) -> impl Iterator<Item = (f64, Letter)> + Clone {
        let last = match self {
            Self::Pauli(letter) => (1.0, letter),
            Self::Zero => (0.5, Letter::Z),
            Self::One => (-0.5, Letter::Z),
            Self::Plus => (0.5, Letter::X),
            Self::Minus => (-0.5, Letter::X),
            Self::Right => (0.5, Letter::Y),
            Self::Left => (-0.5, Letter::Y),
        };
        self.is_projector().then_some((0.5, Letter::I)).into_iter().chain([last])
    }

    fn is_projector(self) -> bool {
        !matches!(self, Self::Pauli(_))
    }
}

/// Prints `Z`, or the name of a projector in lower case, such as `zero`.
impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pauli(letter) => letter.fmt(f),
            projector => f.write_str(&format!("{projector:?}").to_lowercase()),
        }
    }
}

/// A product of [`Factor`]s on named qubits, such as `zero0 one1 Z2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Product {
    /// Sorted by qubit, with no identity.
    factors: Vec<(usize, Factor)>,
}

impl Product {
    /// The product of these factors on these qubits, in any order.
    ///
    /// # Errors
    /// [`Error::RepeatedQubit`].
    pub fn new(factors: impl IntoIterator<Item = (usize, Factor)>) -> Result<Self, Error> {
        let mut factors: Vec<_> = factors.into_iter().collect();
        factors.sort_by_key(|factor| factor.0);
        if let Some(pair) = factors.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::RepeatedQubit(pair[0].0));
        }
        factors.retain(|factor| factor.1 != Factor::Pauli(Letter::I));
        Ok(Self { factors })
    }

    /// The qubits and their factors, lowest qubit first.
    pub fn factors(&self) -> &[(usize, Factor)] {
        &self.factors
    }

    /// The number of factors that are projectors. As a sum of words it has 2 to this power.
    pub fn projectors(&self) -> usize {
        self.factors.iter().filter(|factor| factor.1.is_projector()).count()
    }

    /// Checks that it acts only on the first `qubits` qubits.
    ///
    /// # Errors
    /// [`Error::NoSuchQubit`].
    pub fn check_fits(&self, qubits: usize) -> Result<(), Error> {
        match self.factors.last() {
            Some(&(qubit, _)) if qubit >= qubits => Err(Error::NoSuchQubit { qubit, qubits }),
            _ => Ok(()),
        }
    }

    /// `coefficient` times the product, as words.
    fn words(&self, coefficient: f64) -> Vec<(f64, PauliWord)> {
        let mut words = vec![(coefficient, PauliWord::identity())];
        for &(qubit, factor) in &self.factors {
            let count = words.len();
            if factor.is_projector() {
                words.extend_from_within(..);
            }
            for (words, (share, letter)) in words.chunks_mut(count).zip(factor.letters()) {
                for (coefficient, word) in words {
                    *coefficient *= share;
                    word.set(qubit, letter);
                }
            }
        }
        words
    }
}

impl From<&PauliWord> for Product {
    fn from(word: &PauliWord) -> Self {
        Self {
            factors: word.iter().map(|(qubit, letter)| (qubit, Factor::Pauli(letter))).collect(),
        }
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factors: Vec<_> =
            self.factors.iter().map(|(qubit, factor)| format!("{factor}{qubit}")).collect();
        f.write_str(&if factors.is_empty() { "I".into() } else { factors.join(" ") })
    }
}

/// A real sum of Pauli words, and of products that hold projectors.
///
/// A projector on n qubits stays one term, where a [`PauliSum`] would need 2ⁿ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observable {
    words: PauliSum,
    products: Vec<(f64, Product)>,
}

impl Observable {
    /// The sum of these terms. Equal ones add up.
    ///
    /// # Errors
    /// [`Error::Coefficient`] if a coefficient is not finite.
    pub fn new(terms: impl IntoIterator<Item = (f64, Product)>) -> Result<Self, Error> {
        let (plain, products): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|term| term.1.projectors() == 0);
        let words = plain.iter().flat_map(|(coefficient, product)| product.words(*coefficient));
        Ok(Self { words: PauliSum::new(words)?, products: crate::sum::collect(products)? })
    }

    /// The projector on |0…0⟩.
    pub fn all_zero(qubits: usize) -> Self {
        let factors = (0..qubits).map(|qubit| (qubit, Factor::Zero)).collect();
        Self { words: PauliSum::default(), products: vec![(1.0, Product { factors })] }
    }

    /// The terms without a projector.
    pub fn words(&self) -> &PauliSum {
        &self.words
    }

    /// The terms with projectors.
    pub fn products(&self) -> &[(f64, Product)] {
        &self.products
    }

    /// Every term, with the words first.
    pub fn all_terms(&self) -> impl Iterator<Item = (f64, Product)> {
        let words =
            self.words.terms().iter().map(|(coefficient, word)| (*coefficient, word.into()));
        words.chain(self.products.iter().cloned())
    }

    /// The number of terms.
    pub fn terms(&self) -> usize {
        self.words.terms().len() + self.products.len()
    }

    /// The sum of the coefficients' sizes, which bounds every expectation.
    pub fn one_norm(&self) -> f64 {
        self.products.iter().fold(self.words.one_norm(), |sum, term| sum + term.0.abs())
    }

    /// The same operator, with each term of at most so many `projectors` written out as words,
    /// unless that gives more than a million.
    ///
    /// # Errors
    /// [`Error::Coefficient`] if a sum of coefficients overflows.
    pub fn written_out(&self, projectors: usize) -> Result<Self, Error> {
        let (short, products): (Vec<_>, Vec<_>) =
            self.products.iter().cloned().partition(|term| term.1.projectors() <= projectors);
        if short.iter().map(|term| (term.1.projectors() as f64).exp2()).sum::<f64>() > MOST_WORDS {
            return Ok(self.clone());
        }
        let more = short.iter().flat_map(|(coefficient, product)| product.words(*coefficient));
        Ok(Self { words: PauliSum::new(self.words.terms().iter().cloned().chain(more))?, products })
    }
}

impl From<PauliWord> for Observable {
    fn from(word: PauliWord) -> Self {
        PauliSum::from(word).into()
    }
}

impl From<PauliSum> for Observable {
    fn from(words: PauliSum) -> Self {
        Self { words, products: Vec::new() }
    }
}

/// Prints as a [`PauliSum`] does, with the projectors last: `0.5 Z0 - 1 zero1 one2`.
impl fmt::Display for Observable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_words = !self.words.terms().is_empty();
        if has_words || self.products.is_empty() {
            self.words.fmt(f)?;
        }
        for (index, (coefficient, product)) in self.products.iter().enumerate() {
            crate::sum::write_coefficient(f, *coefficient, index == 0 && !has_words)?;
            write!(f, " {product}")?;
        }
        Ok(())
    }
}
