use std::fmt;
use std::ops::{Mul, MulAssign};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Bits, Error, Letter, PauliWord, Phase};

/// Bits are stored in *limbs* of this many. A *word* is always a [`PauliWord`].
const LIMB_BITS: usize = u64::BITS as usize;

/// An element i^δ (−1)^ε τ_a of the Pauli group (Remark 3).
///
/// Here a = (v, w) is a binary vector, and τ_a has Z^v X^w on each qubit, so τ₁₁ = iY. As text it is a
/// sign and one letter for each qubit, qubit 0 first: `-iXIY`. Where two strings differ in
/// length, the shorter one acts as the identity on the rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PauliString {
    qubits: usize,
    /// i^δ (−1)^ε.
    phase: Phase,
    /// v and w. Bits past `qubits` are zero.
    z: Vec<u64>,
    x: Vec<u64>,
}

impl PauliString {
    /// The identity on `qubits` qubits.
    pub fn identity(qubits: usize) -> Self {
        let zeros = vec![0; qubits.div_ceil(LIMB_BITS)];
        Self { qubits, phase: Phase::ONE, z: zeros.clone(), x: zeros }
    }

    /// i^δ (−1)^ε τ_a with a = (`z`, `x`).
    ///
    /// # Errors
    /// [`Error::Lengths`] if the two parts differ in length.
    pub fn from_parts(delta: bool, epsilon: bool, z: &Bits, x: &Bits) -> Result<Self, Error> {
        if z.len() != x.len() {
            return Err(Error::Lengths { z: z.len(), x: x.len() });
        }
        let mut string = Self::identity(z.len());
        string.phase = Phase::power(usize::from(delta) + 2 * usize::from(epsilon));
        for (limbs, bits) in [(&mut string.z, z), (&mut string.x, x)] {
            bits.iter_ones().for_each(|qubit| limbs[qubit / LIMB_BITS] |= 1 << (qubit % LIMB_BITS));
        }
        Ok(string)
    }

    /// A word as a dense string on `qubits` qubits.
    ///
    /// # Errors
    /// [`Error::NoSuchQubit`] if the word does not fit.
    pub fn from_word(word: &PauliWord, qubits: usize) -> Result<Self, Error> {
        word.check_fits(qubits)?;
        let mut string = Self::identity(qubits);
        word.iter().for_each(|(qubit, letter)| string.put(qubit, letter));
        Ok(string)
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// δ, the power of i.
    pub fn delta(&self) -> bool {
        self.phase.exponent() & 1 == 1
    }

    /// ε, the power of −1.
    pub fn epsilon(&self) -> bool {
        self.phase.exponent() & 2 == 2
    }

    /// v, the first half of a.
    pub fn z_bits(&self) -> Bits {
        self.bits(&self.z)
    }

    /// w, the second half of a.
    pub fn x_bits(&self) -> Bits {
        self.bits(&self.x)
    }

    /// The letter on a qubit. Past the end it is the identity.
    pub fn letter(&self, qubit: usize) -> Letter {
        let bit = |limbs: &[u64]| {
            limbs.get(qubit / LIMB_BITS).is_some_and(|limb| limb >> (qubit % LIMB_BITS) & 1 == 1)
        };
        Letter::from_bits(bit(&self.x), bit(&self.z))
    }

    /// Replaces the letter on a qubit, and keeps the [`sign`](Self::sign).
    ///
    /// # Errors
    /// [`Error::NoSuchQubit`].
    pub fn set(&mut self, qubit: usize, letter: Letter) -> Result<(), Error> {
        if qubit >= self.qubits {
            return Err(Error::NoSuchQubit { qubit, qubits: self.qubits });
        }
        if self.letter(qubit) == Letter::Y {
            self.phase *= Phase::I;
        }
        self.x[qubit / LIMB_BITS] &= !(1 << (qubit % LIMB_BITS));
        self.z[qubit / LIMB_BITS] &= !(1 << (qubit % LIMB_BITS));
        self.put(qubit, letter);
        Ok(())
    }

    /// The factor in front of the letters. It is ±1 exactly when the string is Hermitian (4.29).
    pub fn sign(&self) -> Phase {
        let ys = self.x.iter().zip(&self.z).map(|(x, z)| (x & z).count_ones() as usize).sum();
        self.phase * Phase::power(ys)
    }

    /// The letters without the [`sign`](Self::sign).
    pub fn word(&self) -> PauliWord {
        (0..self.qubits).map(|qubit| (qubit, self.letter(qubit))).collect()
    }

    /// The number of qubits on which it is not the identity.
    pub fn weight(&self) -> usize {
        self.x.iter().zip(&self.z).map(|(x, z)| (x | z).count_ones() as usize).sum()
    }

    /// Whether the two commute. Otherwise they anticommute.
    pub fn commutes_with(&self, other: &Self) -> bool {
        odd_overlap(&self.x, &other.z) == odd_overlap(&self.z, &other.x)
    }

    /// The real part of ⟨0…0|P|0…0⟩.
    pub fn expectation(&self) -> f64 {
        if self.x.iter().all(|&limb| limb == 0) { self.phase.re() } else { 0.0 }
    }

    /// Puts a letter on a qubit that holds the identity.
    fn put(&mut self, qubit: usize, letter: Letter) {
        self.x[qubit / LIMB_BITS] |= u64::from(letter.has_x()) << (qubit % LIMB_BITS);
        self.z[qubit / LIMB_BITS] |= u64::from(letter.has_z()) << (qubit % LIMB_BITS);
        if letter == Letter::Y {
            self.phase *= -Phase::I;
        }
    }

    fn bits(&self, limbs: &[u64]) -> Bits {
        let mut bits = Bits::from_slice(limbs);
        bits.truncate(self.qubits);
        bits
    }
}

fn odd_overlap(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |sum, (a, b)| sum ^ (a & b)).count_ones() % 2 == 1
}

/// Lemma 4: the vectors add, and the phases multiply with a further (−1)^(a₂ᵀ U a₁).
impl MulAssign<&PauliString> for PauliString {
    fn mul_assign(&mut self, right: &Self) {
        if right.qubits > self.qubits {
            self.qubits = right.qubits;
            self.x.resize(right.x.len(), 0);
            self.z.resize(right.z.len(), 0);
        }
        self.phase *= if odd_overlap(&self.x, &right.z) { -right.phase } else { right.phase };
        self.x.iter_mut().zip(&right.x).for_each(|(limb, other)| *limb ^= other);
        self.z.iter_mut().zip(&right.z).for_each(|(limb, other)| *limb ^= other);
    }
}

impl MulAssign<Phase> for PauliString {
    fn mul_assign(&mut self, phase: Phase) {
        self.phase *= phase;
    }
}

impl Mul for &PauliString {
    type Output = PauliString;

    fn mul(self, right: Self) -> PauliString {
        let mut product = self.clone();
        product *= right;
        product
    }
}

impl FromStr for PauliString {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (sign, rest) = match text.strip_prefix('-') {
            Some(rest) => (-Phase::ONE, rest),
            None => (Phase::ONE, text.strip_prefix('+').unwrap_or(text)),
        };
        let (sign, letters) =
            rest.strip_prefix('i').map_or((sign, rest), |rest| (sign * Phase::I, rest));
        let mut string = Self::identity(letters.chars().count());
        string.phase = sign;
        for (qubit, letter) in letters.chars().enumerate() {
            string.put(qubit, letter.try_into()?);
        }
        Ok(string)
    }
}

impl fmt::Display for PauliString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["+", "+i", "-", "-i"][self.sign().exponent()])?;
        (0..self.qubits).try_for_each(|qubit| self.letter(qubit).fmt(f))
    }
}

impl From<PauliString> for String {
    fn from(string: PauliString) -> Self {
        string.to_string()
    }
}

impl TryFrom<String> for PauliString {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
