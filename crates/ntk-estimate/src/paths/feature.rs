//! From the end of a path to its feature φ(x).

use std::ops::Range;

use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::Bound;
use qnn_circuit::internal::{Column, Step, quarters};
use qntk_kernel::Mat;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::axis;

/// The end of a path, as the bits that a [`Decoder`] names.
pub(crate) type Key = SmallVec<[u64; 1]>;

/// A sum of words on [sites](sites). Most features are one word.
pub(crate) type Feature = SmallVec<[(f64, PauliWord); 1]>;

/// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each site, and the site of each step that has one.
///
/// The qubits are the first sites. A Pauli gate that only some inputs apply flips the sign of a
/// path that anticommutes with it. It becomes one more site, whose ⟨Z⟩ is that sign.
pub(super) fn sites(bound: &Bound) -> (Vec<[Column; 3]>, FxHashMap<usize, usize>) {
    let mut sites: Vec<_> = (0..bound.qubits()).map(|qubit| bound.bloch(qubit).clone()).collect();
    let mut flip_sites = FxHashMap::default();
    for (index, step) in bound.steps().iter().enumerate() {
        if let Step::Rotation { angle, .. } = step {
            let sign = angle.map(|angle| if quarters(angle) < Some(2) { 1.0 } else { -1.0 });
            flip_sites.insert(index, sites.len());
            sites.push([Column::constant(0.0), Column::constant(0.0), sign]);
        }
    }
    (sites, flip_sites)
}

/// A term of a group. Its path is the first term's path times i^`imaginary`·`shift`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub(super) coefficient: f64,
    pub(super) imaginary: bool,
    pub(super) shift: PauliWord,
}

/// What the keys of one group mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decoder {
    /// The letter that each bit of a key multiplies into the word, and its site.
    pub(super) bits: Vec<(usize, Letter)>,
    pub(super) members: Vec<Member>,
    /// The largest degree that a path can have.
    pub(super) degree: u64,
}

impl Decoder {
    pub(super) fn key_words(&self) -> usize {
        self.bits.len().div_ceil(64)
    }

    /// The largest value that φ² can take.
    pub(super) fn range(&self) -> f64 {
        self.members.iter().map(|member| member.coefficient.abs()).sum::<f64>().powi(2)
    }

    pub(super) fn feature(&self, key: &[u64]) -> Feature {
        let mut path = PauliWord::identity();
        for (bits, &word) in self.bits.chunks(64).zip(key) {
            let mut left = word;
            while let Some(&(site, letter)) = bits.get(left.trailing_zeros() as usize) {
                path.set(site, path.letter(site).times(letter).1);
                left &= left - 1;
            }
        }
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    pub(super) rows: usize,
    pub(super) sites: Vec<[Column; 3]>,
    pub(super) groups: Vec<Decoder>,
}

impl Readout {
    /// Whether a readout from a file can be evaluated.
    pub(super) fn is_valid(&self) -> bool {
        let sites = self.sites.len();
        let column = |column: &Column| {
            column.fits(self.rows) && column.values().iter().all(|value| value.abs() < 1.001)
        };
        let member = |member: &Member| {
            member.shift.check_fits(sites).is_ok() && member.coefficient.abs() <= 1e50
        };
        self.sites.iter().flatten().all(column)
            && self.groups.iter().all(|group| {
                group.bits.iter().all(|bit| bit.0 < sites) && group.members.iter().all(member)
            })
    }
}

/// The matrix with a column for each feature, on a range of rows.
pub(crate) fn evaluate(
    sites: &[[Column; 3]],
    features: &[Feature],
    rows: Range<usize>,
) -> Mat<f64> {
    let mut values = Mat::zeros(rows.len(), features.len());
    let mut factors: FxHashMap<(usize, Letter), Vec<f64>> = FxHashMap::default();
    let mut product = vec![0.0; rows.len()];
    for (place, feature) in features.iter().enumerate() {
        for (coefficient, word) in feature {
            product.fill(*coefficient);
            for (site, letter) in word.iter() {
                let factor = factors.entry((site, letter)).or_insert_with(|| {
                    rows.clone().map(|row| sites[site][axis(letter)].get(row)).collect()
                });
                product.iter_mut().zip(factor).for_each(|(product, factor)| *product *= *factor);
            }
            let sums = values.col_as_slice_mut(place).iter_mut();
            sums.zip(&product).for_each(|(sum, product)| *sum += product);
        }
    }
    values
}
