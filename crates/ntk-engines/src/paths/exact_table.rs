//! The words that paths hold at some point of a program, each with its probability and degrees.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use pauli::packed::{PackedWord, SLOTS_A_LIMB, SlotLetter};
use pauli::{Letter, PauliWord};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::program::{Operation, Program};
use crate::features::feature::Key;
use crate::features::visible::{axis, sole};

/// Which degrees a table keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Degrees {
    /// One, over all rotations.
    Total,
    /// One for each rotation.
    ByRotation,
}

/// All paths that end in one key.
pub(super) struct Ending {
    pub(super) key: Key,
    pub(super) probability: f64,
    /// Their mean degrees, times that probability.
    pub(super) degrees: SmallVec<[f64; 1]>,
}

/// Entries in two flat arrays.
pub(super) struct ExactTable {
    /// For each entry, `limbs` limbs: its key so far in the first `key_limbs`, and then its word.
    bits: Vec<u64>,
    limbs: usize,
    key_limbs: usize,
    /// For each entry, `columns` numbers: its probability, and then its degrees times that.
    weights: Vec<f64>,
    columns: usize,
    degrees: Degrees,
    /// The bit of the key, and the column of the degree, that come next.
    key_bit: usize,
    column: usize,
}

impl ExactTable {
    /// The table at the start of a program: one word, for certain.
    pub(super) fn new(program: &Program, degrees: Degrees) -> Self {
        let columns = 1 + if degrees == Degrees::ByRotation { program.rotations() } else { 1 };
        let key_limbs = program.key_bits.div_ceil(64);
        let limbs = key_limbs + program.qubits.div_ceil(SLOTS_A_LIMB);
        let (mut bits, mut weights) = (vec![0; limbs], vec![0.0; columns]);
        bits[key_limbs..].multiply(&program.start);
        weights[0] = 1.0;
        Self { bits, limbs, key_limbs, weights, columns, degrees, key_bit: 0, column: 1 }
    }

    /// The number of entries.
    pub(super) fn len(&self) -> usize {
        self.bits.len() / self.limbs
    }

    /// The limbs and weights of all entries.
    pub(super) fn numbers(&self) -> usize {
        self.bits.len() + self.weights.len()
    }

    /// The entries, once the program has run.
    pub(super) fn endings(&self) -> Vec<Ending> {
        let ending = |(bits, weights): (&[u64], &[f64])| Ending {
            key: bits[..self.key_limbs].into(),
            probability: weights[0],
            degrees: weights[1..].into(),
        };
        self.bits.chunks(self.limbs).zip(self.weights.chunks(self.columns)).map(ending).collect()
    }

    pub(super) fn apply(&mut self, operation: &Operation) {
        let Self { key_limbs, key_bit, .. } = *self;
        let entries = self.bits.chunks_mut(self.limbs).map(|entry| entry.split_at_mut(key_limbs));
        let record =
            |key: &mut [u64], bit: usize, set: bool| key[bit / 64] |= u64::from(set) << (bit % 64);
        match *operation {
            Operation::Cx { control, target } => entries.for_each(|(_, word)| {
                let (x, z) = (word.letter(control).has_x(), word.letter(target).has_z());
                word.toggle(SlotLetter::new(target, Letter::from_bits(x, false)));
                word.toggle(SlotLetter::new(control, Letter::from_bits(false, z)));
            }),
            Operation::Turn(ref axis) => entries
                .filter(|(_, word)| word.anticommutes(axis))
                .for_each(|(_, word)| word.multiply(axis)),
            Operation::Rotation { ref axis, weight } => {
                self.split(axis, weight as f64);
                self.column += usize::from(self.degrees == Degrees::ByRotation);
            }
            Operation::Flip(ref axis) => {
                entries.for_each(|(key, word)| record(key, key_bit, word.anticommutes(axis)));
                self.key_bit += 1;
            }
            Operation::Noise(ref decay) => {
                let survival = |word: &[u64]| decay.survival(|qubit| word.letter(qubit));
                for ((_, word), weights) in entries.zip(self.weights.chunks_mut(self.columns)) {
                    let survival = survival(word);
                    weights.iter_mut().for_each(|weight| *weight *= survival);
                }
                self.retain(|word| survival(word) > 0.0);
            }
            Operation::Finish { qubit, visible } => {
                let one_bit = sole(visible).is_some();
                for (key, word) in entries {
                    let letter = word.letter(qubit);
                    record(key, key_bit, letter.has_x() || one_bit && letter.has_z());
                    if !one_bit {
                        record(key, key_bit + 1, letter.has_z());
                    }
                }
                self.key_bit += if one_bit { 1 } else { 2 };
                self.retain(|word| match word.letter(qubit) {
                    Letter::I => true,
                    other => visible[axis(other)],
                });
            }
        }
    }

    fn retain(&mut self, keep: impl Fn(&[u64]) -> bool) {
        let Self { key_limbs, limbs, columns, .. } = *self;
        let mut kept = 0;
        for entry in 0..self.len() {
            if keep(&self.entry(entry)[key_limbs..]) {
                self.bits.copy_within(entry * limbs..(entry + 1) * limbs, kept * limbs);
                self.weights.copy_within(entry * columns..(entry + 1) * columns, kept * columns);
                kept += 1;
            }
        }
        self.bits.truncate(kept * limbs);
        self.weights.truncate(kept * columns);
    }

    /// The key and the word of an entry.
    fn entry(&self, entry: usize) -> &[u64] {
        &self.bits[entry * self.limbs..][..self.limbs]
    }

    /// A word P that anticommutes with the axis G, and the word GP, each get half of what both
    /// had, and the rotation's weight on top.
    fn split(&mut self, axis: &PauliWord, weight: f64) {
        let Self { key_limbs, limbs, columns, column, .. } = *self;
        let clashes = |&entry: &usize| self.entry(entry)[key_limbs..].anticommutes(axis);
        let clashing: Vec<usize> = (0..self.len()).filter(clashes).collect();
        let mut index = HashTable::with_capacity(clashing.len());
        let hash = |&entry: &usize| FxBuildHasher.hash_one(self.entry(entry));
        for entry in &clashing {
            index.insert_unique(hash(entry), *entry, hash);
        }

        let mut partner = vec![0; limbs];
        for &entry in &clashing {
            partner.copy_from_slice(self.entry(entry));
            partner[key_limbs..].multiply(axis);
            let is_partner = |&other: &usize| self.entry(other) == partner;
            let other = match index.find(FxBuildHasher.hash_one(&partner[..]), is_partner) {
                Some(&other) if other < entry => continue,
                Some(&other) => other,
                None => {
                    self.bits.extend_from_slice(&partner);
                    self.weights.resize(self.weights.len() + columns, 0.0);
                    self.len() - 1
                }
            };
            let (first, second) = self.weights.split_at_mut(other * columns);
            let (first, second) =
                (&mut first[entry * columns..][..columns], &mut second[..columns]);
            first.iter_mut().zip(&*second).for_each(|(a, b)| *a = (*a + b) / 2.0);
            first[column] += weight * first[0];
            second.copy_from_slice(first);
        }
    }
}
