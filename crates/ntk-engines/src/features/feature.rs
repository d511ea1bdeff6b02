//! From the end of a path to its feature φ(x).

use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::bound::{CliffordStep, CliffordView, Column, Quarters};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::visible::{axis, is_sign};

/// An expectation lies within ±1 but for rounding, and a model's coefficients are at most 1e50.
const MAX_EXPECTATION: f64 = 1.001;
const MAX_COEFFICIENT: f64 = 1e50;
/// A larger degree would not be exact as an `f64`.
const MAX_DEGREE: u64 = 1 << 52;

/// The end of a path, as the bits that a [`Decoder`] names.
pub(crate) type Key = SmallVec<[u64; 1]>;

/// A sum of words on [`sites`]. Most features are one word.
pub(crate) type Feature = SmallVec<[(f64, PauliWord); 1]>;

/// The site of each step that is a flip.
pub(crate) type FlipSites = FxHashMap<usize, usize>;

/// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each site, and the sites of the flips.
///
/// The qubits are the first sites. A Pauli gate that only some inputs apply flips the sign of a
/// path that anticommutes with it. It becomes one more site, whose ⟨Z⟩ is that sign.
pub(crate) fn sites(view: &CliffordView<'_>) -> (Vec<[Column; 3]>, FlipSites) {
    let bound = view.bound();
    let mut sites: Vec<_> = (0..bound.qubits()).map(|qubit| bound.bloch(qubit).clone()).collect();
    let mut flip_sites = FxHashMap::default();
    for (index, step) in view.steps() {
        if let CliffordStep::Data { quarters, .. } = step {
            flip_sites.insert(index, sites.len());
            sites.push(flip_site(quarters, bound.rows()));
        }
    }
    (sites, flip_sites)
}

/// The state whose ⟨Z⟩ is −1 for each of so many `rows` that applies a flip.
pub(crate) fn flip_site(quarters: &Quarters, rows: usize) -> [Column; 3] {
    let sign = |row| if quarters.get(row) < 2 { 1.0 } else { -1.0 };
    [Column::constant(0.0), Column::constant(0.0), Column::new((0..rows).map(sign).collect())]
}

/// A term of a group. Its path is the first term's path times i^`imaginary`·`shift`.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub(crate) coefficient: f64,
    pub(crate) imaginary: bool,
    pub(crate) shift: PauliWord,
}

/// What the keys of one group mean.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decoder {
    /// The letter that each bit of a key multiplies into the word, and its site.
    pub(crate) bits: Vec<(usize, Letter)>,
    pub(crate) members: Vec<Member>,
    /// The largest degree that a path can have.
    pub(crate) degree: u64,
}

impl Decoder {
    pub(crate) fn key_limbs(&self) -> usize {
        self.bits.len().div_ceil(64)
    }

    /// What one of its keys takes on the heap.
    pub(crate) fn spilled_bytes(&self) -> usize {
        /// About what the allocator adds to a small block.
        const OVERHEAD: usize = 16;
        match self.key_limbs() {
            0 | 1 => 0,
            limbs => OVERHEAD + limbs * size_of::<u64>(),
        }
    }

    /// The largest value that φ² can take.
    pub(crate) fn range(&self) -> f64 {
        self.members.iter().map(|member| member.coefficient.abs()).sum::<f64>().powi(2)
    }

    /// The most that one path can add to an entry of K.
    pub(crate) fn ntk_range(&self) -> f64 {
        self.range() * self.degree as f64
    }

    /// The letters of the word in which a path ends.
    pub(crate) fn letters<'a>(
        &'a self,
        key: &'a [u64],
    ) -> impl Iterator<Item = (usize, Letter)> + 'a {
        let set = self.bits.chunks(64).zip(key).flat_map(|(bits, &limb)| {
            let rest = std::iter::successors(Some(limb), |&rest| Some(rest & rest.wrapping_sub(1)));
            rest.map_while(|rest| bits.get(rest.trailing_zeros() as usize).copied())
        });
        let mut set = set.peekable();
        std::iter::from_fn(move || {
            let (site, letter) = set.next()?;
            let has_both = set.next_if(|next| next.0 == site).is_some();
            Some((site, if has_both { Letter::Y } else { letter }))
        })
    }

    /// Whether each feature is ± the same number for every input.
    pub(crate) fn is_sign(&self, sites: &[[Column; 3]]) -> bool {
        self.members.len() == 1
            && self.bits.windows(2).all(|pair| pair[0].0 != pair[1].0)
            && self.bits.iter().all(|&(site, letter)| is_sign(&sites[site][axis(letter)]))
    }

    pub(crate) fn feature(&self, key: &[u64]) -> Feature {
        let path = PauliWord::from_iter(self.letters(key));
        match &self.members[..] {
            [only] => SmallVec::from_buf([(only.coefficient, path)]),
            members => members.iter().map(|member| member.along(&path)).collect(),
        }
    }
}

impl Member {
    /// A term whose path is the first term's times `phase`·`shift`.
    pub(crate) fn new(coefficient: f64, phase: Phase, shift: PauliWord) -> Self {
        let coefficient = if phase.exponent() < 2 { coefficient } else { -coefficient };
        Self { coefficient, imaginary: phase.exponent() % 2 == 1, shift }
    }

    /// Its part of the feature, where the first term ends in this `path`.
    pub(crate) fn along(&self, path: &PauliWord) -> (f64, PauliWord) {
        let mut word = self.shift.clone();
        let sign = word.multiply_left(path) * Phase::power(self.imaginary.into());
        (self.coefficient * sign.re(), word)
    }
}

/// All that it takes to turn keys into features of the inputs.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    pub(crate) rows: usize,
    pub(crate) sites: Vec<[Column; 3]>,
    pub(crate) groups: Vec<Decoder>,
}

impl Readout {
    /// Whether some model can have given one that was read from a file.
    pub(crate) fn is_valid(&self) -> bool {
        let has_expectations = |column: &Column| {
            column.fits(self.rows)
                && column.values().iter().all(|value| value.abs() < MAX_EXPECTATION)
        };
        let is_term = |member: &Member| {
            member.coefficient.abs() <= MAX_COEFFICIENT
                && member.shift.check_fits(self.sites.len()).is_ok()
        };
        let is_group = |group: &Decoder| {
            group.degree < MAX_DEGREE
                && group.bits.iter().all(|&(site, _)| site < self.sites.len())
                && group.members.iter().all(is_term)
        };
        self.sites.iter().flatten().all(has_expectations) && self.groups.iter().all(is_group)
    }

    /// Whether every expectation is 0 or ±1, as in the clifford class.
    pub(crate) fn has_only_signs(&self) -> bool {
        self.sites.iter().flatten().flat_map(Column::values).all(|value| value.fract() == 0.0)
    }
}
