use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Error, Letter, Phase};

/// A product of X, Y and Z on named qubits, with no phase, such as `Z0 X2`.
///
/// Its size depends on its weight alone, so it suits gates and local terms on wide registers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<(usize, Letter)>", try_from = "Vec<(usize, Letter)>")]
pub struct PauliWord {
    /// Sorted by qubit, with no identity.
    factors: SmallVec<[(usize, Letter); 2]>,
}

impl PauliWord {
    /// The word with these letters on these qubits, in any order.
    ///
    /// # Errors
    /// [`Error::RepeatedQubit`].
    pub fn new(factors: impl IntoIterator<Item = (usize, Letter)>) -> Result<Self, Error> {
        let mut factors: SmallVec<[_; 2]> = factors.into_iter().collect();
        factors.sort_unstable();
        if let Some(pair) = factors.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::RepeatedQubit(pair[0].0));
        }
        factors.retain(|(_, letter)| *letter != Letter::I);
        Ok(Self { factors })
    }

    /// The empty word.
    pub fn identity() -> Self {
        Self::default()
    }

    /// One letter on one qubit.
    pub fn single(qubit: usize, letter: Letter) -> Self {
        Self::from_iter([(qubit, letter)])
    }

    /// X on one qubit.
    pub fn x(qubit: usize) -> Self {
        Self::single(qubit, Letter::X)
    }

    /// Y on one qubit.
    pub fn y(qubit: usize) -> Self {
        Self::single(qubit, Letter::Y)
    }

    /// Z on one qubit.
    pub fn z(qubit: usize) -> Self {
        Self::single(qubit, Letter::Z)
    }

    /// The qubits and their letters, lowest qubit first, without identities.
    #[inline]
    pub fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, Letter)> + ExactSizeIterator + Clone {
        self.factors.iter().copied()
    }

    /// Its qubit and its letter, if it acts on just one.
    pub fn as_single(&self) -> Option<(usize, Letter)> {
        if let [only] = self.factors[..] { Some(only) } else { None }
    }

    /// The same letters, on the distinct qubits that `number` makes of theirs.
    #[must_use]
    pub fn renumbered(&self, number: impl Fn(usize) -> usize) -> Self {
        self.iter().map(|(qubit, letter)| (number(qubit), letter)).collect()
    }

    /// The qubits on which it acts, lowest first.
    pub fn support(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.iter().map(|(qubit, _)| qubit)
    }

    /// The number of qubits on which it acts.
    #[inline]
    pub fn weight(&self) -> usize {
        self.factors.len()
    }

    /// The letter on a qubit.
    #[inline]
    pub fn letter(&self, qubit: usize) -> Letter {
        self.find(qubit).map_or(Letter::I, |index| self.factors[index].1)
    }

    /// Replaces the letter on a qubit.
    pub fn set(&mut self, qubit: usize, letter: Letter) {
        match (self.find(qubit), letter) {
            (Ok(index), Letter::I) => drop(self.factors.remove(index)),
            (Ok(index), _) => self.factors[index].1 = letter,
            (Err(_), Letter::I) => {}
            (Err(index), _) => self.factors.insert(index, (qubit, letter)),
        }
    }

    /// Whether the two commute. Otherwise they anticommute.
    pub fn commutes_with(&self, other: &Self) -> bool {
        let (short, long) =
            if self.weight() <= other.weight() { (self, other) } else { (other, self) };
        let clashes = |&(qubit, letter): &(_, Letter)| !letter.commutes_with(long.letter(qubit));
        short.iter().filter(clashes).count() % 2 == 0
    }

    /// Replaces `self` by the word of the product `left`·`self`, and returns the product's phase.
    pub fn multiply_left(&mut self, left: &Self) -> Phase {
        left.iter().fold(Phase::ONE, |phase, (qubit, letter)| {
            let (factor, product) = letter.times(self.letter(qubit));
            self.set(qubit, product);
            phase * factor
        })
    }

    /// Checks that the word acts only on the first `qubits` qubits.
    ///
    /// # Errors
    /// [`Error::NoSuchQubit`].
    pub fn check_fits(&self, qubits: usize) -> Result<(), Error> {
        match self.factors.last() {
            Some(&(qubit, _)) if qubit >= qubits => Err(Error::NoSuchQubit { qubit, qubits }),
            _ => Ok(()),
        }
    }

    #[inline]
    fn find(&self, qubit: usize) -> Result<usize, usize> {
        self.factors.binary_search_by_key(&qubit, |factor| factor.0)
    }
}

/// [Sets](PauliWord::set) each letter in turn.
impl FromIterator<(usize, Letter)> for PauliWord {
    fn from_iter<I: IntoIterator<Item = (usize, Letter)>>(factors: I) -> Self {
        let mut word = Self::identity();
        factors.into_iter().for_each(|(qubit, letter)| word.set(qubit, letter));
        word
    }
}

impl FromStr for PauliWord {
    type Err = Error;

    /// Reads factors such as `Z0 X2`, or `I` for the identity.
    fn from_str(text: &str) -> Result<Self, Error> {
        let factor = |part: &str| {
            let (letter, qubit) = part.split_at_checked(1)?;
            let qubit = qubit.parse().ok().filter(|_| !qubit.starts_with('+'))?;
            Some((qubit, Letter::try_from(letter.chars().next()?).ok()?))
        };
        if text.trim() == "I" {
            return Ok(Self::identity());
        }
        let factors = text
            .split_whitespace()
            .map(|part| factor(part).ok_or_else(|| Error::Factor(part.into())));
        Self::new(factors.collect::<Result<Vec<_>, _>>()?)
    }
}

impl fmt::Display for PauliWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.factors.is_empty() {
            return f.write_str("I");
        }
        for (index, (qubit, letter)) in self.iter().enumerate() {
            write!(f, "{}{letter}{qubit}", if index == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}

impl From<PauliWord> for Vec<(usize, Letter)> {
    fn from(word: PauliWord) -> Self {
        word.factors.into_vec()
    }
}

impl TryFrom<Vec<(usize, Letter)>> for PauliWord {
    type Error = Error;

    fn try_from(factors: Vec<(usize, Letter)>) -> Result<Self, Error> {
        Self::new(factors)
    }
}
