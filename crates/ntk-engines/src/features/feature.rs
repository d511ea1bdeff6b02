//! From the end of a path to its feature φ(x).

use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::bound::{CliffordStep, CliffordView, Column};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::visible::axis;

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
            let sign = |row| if quarters.get(row) < 2 { 1.0 } else { -1.0 };
            let sign = Column::new((0..bound.rows()).map(sign).collect());
            flip_sites.insert(index, sites.len());
            sites.push([Column::constant(0.0), Column::constant(0.0), sign]);
        }
    }
    (sites, flip_sites)
}

/// A term of a group. Its path is the first term's path times i^`imaginary`·`shift`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) coefficient: f64,
    pub(crate) imaginary: bool,
    pub(crate) shift: PauliWord,
}

/// What the keys of one group mean.
#[derive(Clone, Debug, PartialEq)]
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
            Some((
                site,
                if set.next_if(|next| next.0 == site).is_some() { Letter::Y } else { letter },
            ))
        })
    }

    /// Whether each feature is ± the same number for every input.
    pub(crate) fn is_sign(&self, sites: &[[Column; 3]]) -> bool {
        let is_sign = |column: &Column| column.values().iter().all(|value| value.abs() == 1.0);
        self.members.len() == 1
            && self.bits.windows(2).all(|pair| pair[0].0 != pair[1].0)
            && self.bits.iter().all(|&(site, letter)| is_sign(&sites[site][axis(letter)]))
    }

    pub(crate) fn feature(&self, key: &[u64]) -> Feature {
        let mut path = PauliWord::identity();
        self.letters(key).for_each(|(site, letter)| path.set(site, letter));
        match &self.members[..] {
            [only] => SmallVec::from_buf([(only.coefficient, path)]),
            members => members.iter().map(|member| member.along(&path)).collect(),
        }
    }
}

impl Member {
    fn along(&self, path: &PauliWord) -> (f64, PauliWord) {
        let mut word = self.shift.clone();
        let sign = word.multiply_left(path) * Phase::power(self.imaginary.into());
        (self.coefficient * sign.re(), word)
    }
}

/// All that it takes to turn keys into features of the inputs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Readout {
    pub(crate) rows: usize,
    pub(crate) sites: Vec<[Column; 3]>,
    pub(crate) groups: Vec<Decoder>,
}

impl Readout {
    /// Whether every expectation is 0 or ±1, as in the clifford class.
    pub(crate) fn has_only_signs(&self) -> bool {
        self.sites.iter().flatten().flat_map(Column::values).all(|value| value.fract() == 0.0)
    }
}
