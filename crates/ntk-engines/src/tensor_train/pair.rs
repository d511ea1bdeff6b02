//! The letters of the train.

use pauli::Letter;

/// The letters that two words hold on one wire: one word for each of the two inputs of a kernel.
/// They are equal, unless different terms of the observable travel together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pair(pub(super) [Letter; 2]);

impl Pair {
    pub(super) const IDENTITY: Self = Self([Letter::I; 2]);

    pub(super) fn all() -> impl Iterator<Item = Self> + Clone {
        Letter::ALL.into_iter().flat_map(|first| Letter::ALL.map(|second| Self([first, second])))
    }

    fn bit(self) -> u16 {
        1 << (4 * self.0[0] as u8 + self.0[1] as u8)
    }
}

/// The pairs that a wire can hold at some moment. A core has a slice for each, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Alphabet(u16);

impl Alphabet {
    pub(super) fn contains(self, pair: Pair) -> bool {
        self.0 & pair.bit() != 0
    }

    pub(super) fn insert(&mut self, pair: Pair) {
        self.0 |= pair.bit();
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The slice of a pair that it contains.
    pub(super) fn place(self, pair: Pair) -> usize {
        Self(self.0 & (pair.bit() - 1)).len()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Pair> + Clone {
        Pair::all().filter(move |&pair| self.contains(pair))
    }

    /// An empty alphabet gets the identity, so that a train of zeros still has cores.
    pub(super) fn or_identity(self) -> Self {
        if self.0 == 0 { Self(Pair::IDENTITY.bit()) } else { self }
    }
}

impl FromIterator<Pair> for Alphabet {
    fn from_iter<T: IntoIterator<Item = Pair>>(pairs: T) -> Self {
        Self(pairs.into_iter().fold(0, |bits, pair| bits | pair.bit()))
    }
}
