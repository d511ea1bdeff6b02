//! Words on the few qubits of a program, which it calls *slots*. A letter is two bits.

use std::fmt::Debug;
use std::hash::Hash;

use pauli::Letter;
use smallvec::SmallVec;

/// The slots in one limb.
pub(super) const SLOTS_A_LIMB: usize = 32;

/// This slot stands for no qubit. While a walk carries a derivative beside its sum, the words of
/// the derivative hold X here, which keeps the two apart.
pub(super) const DERIVATIVE: Factor = Factor { slot: 0, letter: 1 };

/// The low bit of each slot.
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// The letters in the order of their bits: X is the low one, and Z the high one.
pub(super) const LETTERS: [Letter; 4] = [Letter::I, Letter::X, Letter::Z, Letter::Y];

/// The power of i in the product of two letters, such as 1 for XY = iZ. It is odd just where they
/// anticommute.
const POWERS: [[u8; 4]; 4] = [[0, 0, 0, 0], [0, 0, 3, 1], [0, 1, 0, 3], [0, 3, 1, 0]];

pub(super) fn bits(letter: Letter) -> u8 {
    u8::from(letter.has_x()) | u8::from(letter.has_z()) << 1
}

/// The bits of a slot in a [footprint](Word::footprint).
pub(super) fn footprint_of(slot: u32) -> u64 {
    3 << (2 * (slot as usize % SLOTS_A_LIMB))
}

/// A letter on a slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Factor {
    pub(super) slot: u32,
    pub(super) letter: u8,
}

/// A word, in one limb or in as many as it takes.
pub(super) trait Word: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    fn identity(slots: usize) -> Self;

    fn letter(&self, slot: u32) -> u8;

    /// Multiplies by a letter, and leaves the phase out.
    fn toggle(&mut self, factor: Factor);

    /// The slots that hold a letter other than I.
    fn weight(&self) -> u32;

    /// Its limbs laid over one another. A slot whose bits are clear here holds I.
    fn footprint(&self) -> u64;
}

impl Word for u64 {
    fn identity(_: usize) -> Self {
        0
    }

    #[inline]
    fn letter(&self, slot: u32) -> u8 {
        self.wrapping_shr(2 * slot) as u8 & 3
    }

    #[inline]
    fn toggle(&mut self, Factor { slot, letter }: Factor) {
        *self ^= u64::from(letter).wrapping_shl(2 * slot);
    }

    #[inline]
    fn weight(&self) -> u32 {
        ((self | self >> 1) & LOW_BITS).count_ones()
    }

    #[inline]
    fn footprint(&self) -> u64 {
        *self
    }
}

/// A word of any length. Up to 128 slots need no allocation.
pub(super) type LongWord = SmallVec<[u64; 4]>;

impl Word for LongWord {
    fn identity(slots: usize) -> Self {
        Self::from_elem(0, slots.div_ceil(SLOTS_A_LIMB))
    }

    #[inline]
    fn letter(&self, slot: u32) -> u8 {
        self[slot as usize / SLOTS_A_LIMB].letter(slot % SLOTS_A_LIMB as u32)
    }

    #[inline]
    fn toggle(&mut self, Factor { slot, letter }: Factor) {
        self[slot as usize / SLOTS_A_LIMB]
            .toggle(Factor { slot: slot % SLOTS_A_LIMB as u32, letter });
    }

    fn weight(&self) -> u32 {
        self.iter().map(Word::weight).sum()
    }

    fn footprint(&self) -> u64 {
        self.iter().fold(0, |all, limb| all | limb)
    }
}

/// The axis G of a rotation.
#[derive(Clone, Debug)]
pub(super) enum Axis {
    One(Factor),
    Several(Box<[Factor]>),
}

impl Axis {
    pub(super) fn new(factors: Vec<Factor>) -> Self {
        if let [only] = factors[..] { Self::One(only) } else { Self::Several(factors.into()) }
    }

    /// The letters of a word on its slots.
    #[inline]
    pub(super) fn letters(&self, word: &impl Word) -> impl DoubleEndedIterator<Item = Letter> {
        let factors = match self {
            Self::One(factor) => std::slice::from_ref(factor),
            Self::Several(factors) => factors,
        };
        factors.iter().map(|factor| LETTERS[usize::from(word.letter(factor.slot))])
    }

    /// The power of i in the product of the axis and a word.
    #[inline(always)]
    fn power(&self, word: &impl Word) -> u8 {
        let of = |factor: &Factor| {
            POWERS[usize::from(factor.letter & 3)][usize::from(word.letter(factor.slot))]
        };
        match self {
            Self::One(factor) => of(factor),
            Self::Several(factors) => factors.iter().map(of).fold(0, u8::wrapping_add) % 4,
        }
    }

    #[inline(always)]
    pub(super) fn anticommutes(&self, word: &impl Word) -> bool {
        self.power(word) % 2 == 1
    }

    /// Multiplies a word by the axis if that is `wanted`, with no branch for the processor to guess.
    #[inline(always)]
    pub(super) fn multiply_if(&self, wanted: bool, word: &mut impl Word) {
        let mut toggle = |factor: &Factor| {
            word.toggle(Factor { letter: factor.letter * u8::from(wanted), ..*factor })
        };
        match self {
            Self::One(factor) => toggle(factor),
            Self::Several(factors) => factors.iter().for_each(toggle),
        }
    }

    /// For a word P that anticommutes with the axis: the sign and the word of iGP.
    #[inline(always)]
    pub(super) fn partner<W: Word>(&self, word: &W) -> Option<(f64, W)> {
        let power = self.power(word);
        if power.is_multiple_of(2) {
            return None;
        }
        let mut partner = word.clone();
        self.multiply_if(true, &mut partner);
        // i·i³ = 1 and i·i = −1.
        Some((f64::from(power) - 2.0, partner))
    }
}
