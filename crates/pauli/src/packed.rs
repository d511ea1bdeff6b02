//! Pauli words at two bits a letter, for the hot loops of Pauli propagation.
//!
//! A word lies on the few qubits that some work needs, which are its *slots*. It has no phase.

use std::fmt::Debug;
use std::hash::Hash;

use smallvec::SmallVec;

use crate::{Letter, PauliWord};

/// The slots in one *limb* of 64 bits.
pub const SLOTS_A_LIMB: usize = 32;

/// The low bit of each slot.
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// The power of i in the product of two letters, such as 1 for XY = iZ. It is odd just where they
/// anticommute.
const POWERS: [[u8; 4]; 4] = [[0, 0, 0, 0], [0, 0, 3, 1], [0, 1, 0, 3], [0, 3, 1, 0]];

/// The bits of a slot in a [footprint](PackedWord::footprint).
#[inline]
pub fn footprint_of(slot: u32) -> u64 {
    3 << (2 * (slot as usize % SLOTS_A_LIMB))
}

/// A letter on a slot.
#[derive(Clone, Copy, Debug)]
pub struct SlotLetter {
    /// The slot.
    pub slot: u32,
    /// The letter's [code](Letter::code).
    pub code: u8,
}

/// A word in one limb, or in as many as it takes. A slot must lie within its limbs.
pub trait PackedWord {
    /// Its limbs.
    fn limbs(&self) -> &[u64];

    /// The same, to be changed.
    fn limbs_mut(&mut self) -> &mut [u64];

    /// The [code](Letter::code) of the letter on a slot.
    #[inline]
    fn code(&self, slot: u32) -> u8 {
        self.limbs()[slot as usize / SLOTS_A_LIMB].code(slot)
    }

    /// Multiplies by a letter.
    #[inline]
    fn toggle(&mut self, letter: SlotLetter) {
        self.limbs_mut()[letter.slot as usize / SLOTS_A_LIMB].toggle(letter);
    }

    /// The letter on a slot.
    #[inline]
    fn letter(&self, slot: usize) -> Letter {
        Letter::from_code(self.code(slot as u32))
    }

    /// Multiplies by a sparse word, whose qubits are the slots.
    #[inline]
    fn multiply(&mut self, word: &PauliWord) {
        word.iter().for_each(|(slot, letter)| self.toggle(SlotLetter::new(slot, letter)));
    }

    /// Whether it anticommutes with such a word.
    #[inline]
    fn anticommutes(&self, word: &PauliWord) -> bool {
        word.iter().fold(false, |odd, (slot, other)| odd ^ !other.commutes_with(self.letter(slot)))
    }

    /// The slots that hold a letter other than I.
    #[inline]
    fn weight(&self) -> u32 {
        self.limbs().iter().map(|limb| ((limb | limb >> 1) & LOW_BITS).count_ones()).sum()
    }

    /// Its limbs laid over one another. A slot whose bits are clear here holds I.
    #[inline]
    fn footprint(&self) -> u64 {
        self.limbs().iter().fold(0, |all, limb| all | limb)
    }
}

/// A packed word that owns its limbs, and so can be a key of a table.
pub trait Word: PackedWord + Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// The identity on so many slots.
    fn identity(slots: usize) -> Self;
}

/// A word of any length. Up to 128 slots need no allocation.
pub type LongWord = SmallVec<[u64; 4]>;

impl SlotLetter {
    /// This letter on this slot.
    #[inline]
    pub fn new(slot: usize, letter: Letter) -> Self {
        Self { slot: slot as u32, code: letter.code() }
    }
}

/// One limb takes a slot by its remainder, and so needs no check.
impl PackedWord for u64 {
    #[inline]
    fn limbs(&self) -> &[u64] {
        std::slice::from_ref(self)
    }

    #[inline]
    fn limbs_mut(&mut self) -> &mut [u64] {
        std::slice::from_mut(self)
    }

    #[inline]
    fn code(&self, slot: u32) -> u8 {
        self.wrapping_shr(2 * slot) as u8 & 3
    }

    #[inline]
    fn toggle(&mut self, SlotLetter { slot, code }: SlotLetter) {
        *self ^= u64::from(code).wrapping_shl(2 * slot);
    }
}

impl PackedWord for [u64] {
    #[inline]
    fn limbs(&self) -> &[u64] {
        self
    }

    #[inline]
    fn limbs_mut(&mut self) -> &mut [u64] {
        self
    }
}

impl PackedWord for [u64; 2] {
    #[inline]
    fn limbs(&self) -> &[u64] {
        self
    }

    #[inline]
    fn limbs_mut(&mut self) -> &mut [u64] {
        self
    }
}

impl PackedWord for LongWord {
    #[inline]
    fn limbs(&self) -> &[u64] {
        self
    }

    #[inline]
    fn limbs_mut(&mut self) -> &mut [u64] {
        self
    }
}

impl Word for u64 {
    fn identity(_: usize) -> Self {
        0
    }
}

impl Word for [u64; 2] {
    fn identity(_: usize) -> Self {
        [0; 2]
    }
}

impl Word for LongWord {
    fn identity(slots: usize) -> Self {
        Self::from_elem(0, slots.div_ceil(SLOTS_A_LIMB))
    }
}

/// A map that takes each pair of letters to another, with a sign, as a Clifford gate does.
#[derive(Clone, Debug)]
pub struct PairTable {
    /// By the first code plus four times the second: what to multiply each letter by, and the sign.
    changes: [[u8; 2]; 16],
    signs: [f64; 16],
}

impl PairTable {
    /// `image` gives the sign and the letters that a pair becomes.
    pub fn new(image: impl Fn([Letter; 2]) -> (f64, [Letter; 2])) -> Self {
        let mut table = Self { changes: [[0; 2]; 16], signs: [1.0; 16] };
        for pair in 0..16 {
            let before = [pair % 4, pair / 4].map(|code| Letter::from_code(code as u8));
            let (sign, after) = image(before);
            table.changes[pair] = [0, 1].map(|place| before[place].code() ^ after[place].code());
            table.signs[pair] = sign;
        }
        table
    }

    /// Changes the letters on two slots, and gives the sign. A table that leaves the second letter
    /// alone may get the same slot twice.
    #[inline]
    pub fn apply(&self, slots: [u32; 2], word: &mut impl Word) -> f64 {
        let pair = usize::from(word.code(slots[0]) | word.code(slots[1]) << 2) % 16;
        word.toggle(SlotLetter { slot: slots[0], code: self.changes[pair][0] });
        word.toggle(SlotLetter { slot: slots[1], code: self.changes[pair][1] });
        self.signs[pair]
    }
}

/// The axis G of a rotation.
#[derive(Clone, Debug)]
pub enum Axis {
    /// One letter, as most axes are.
    One(SlotLetter),
    /// Any other number of letters.
    Several(Box<[SlotLetter]>),
}

impl Axis {
    /// The product of these letters, each on a slot of its own.
    pub fn new(factors: Vec<SlotLetter>) -> Self {
        if let [only] = factors[..] { Self::One(only) } else { Self::Several(factors.into()) }
    }

    /// Its letters.
    #[inline(always)]
    pub fn factors(&self) -> &[SlotLetter] {
        match self {
            Self::One(factor) => std::slice::from_ref(factor),
            Self::Several(factors) => factors,
        }
    }

    /// The letters of a word on its slots.
    #[inline]
    pub fn letters(&self, word: &impl Word) -> impl DoubleEndedIterator<Item = Letter> {
        self.factors().iter().map(|factor| Letter::from_code(word.code(factor.slot)))
    }

    /// The power of i in the product of the axis and a word.
    #[inline(always)]
    fn power(&self, word: &impl Word) -> u8 {
        let of = |factor: &SlotLetter| {
            POWERS[usize::from(factor.code & 3)][usize::from(word.code(factor.slot))]
        };
        match self {
            Self::One(factor) => of(factor),
            Self::Several(factors) => factors.iter().map(of).fold(0, u8::wrapping_add) % 4,
        }
    }

    /// Whether it anticommutes with a word.
    #[inline(always)]
    pub fn anticommutes(&self, word: &impl Word) -> bool {
        self.power(word) % 2 == 1
    }

    /// Multiplies a word by the axis if that is `wanted`, with no branch for the processor to guess.
    #[inline(always)]
    pub fn multiply_if(&self, wanted: bool, word: &mut impl Word) {
        let mut toggle = |factor: &SlotLetter| {
            word.toggle(SlotLetter { code: factor.code * u8::from(wanted), ..*factor })
        };
        match self {
            Self::One(factor) => toggle(factor),
            Self::Several(factors) => factors.iter().for_each(toggle),
        }
    }

    /// For a word P that anticommutes with the axis: the sign and the word of iGP.
    #[inline(always)]
    pub fn partner<W: Word>(&self, word: &W) -> Option<(f64, W)> {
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
