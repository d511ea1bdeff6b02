//! A channel on its qubits, as it acts on words that go backwards through it: the Heisenberg picture.

use std::collections::BTreeMap;
use std::sync::Arc;

use clifford_sim::turn_preimage;
use pauli::{Letter, PauliWord};
use smallvec::{SmallVec, smallvec};

use crate::model::channel::{Transfer, words_on};

/// Two maps whose entries are this close differ only by rounding.
const ROUNDING: f64 = 1e-14;

/// A channel in a bound circuit.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    qubits: SmallVec<[usize; 2]>,
    transfer: Arc<Transfer>,
}

impl Noise {
    pub(super) fn new(qubits: &[usize], transfer: Transfer) -> Self {
        Self { qubits: qubits.into(), transfer: Arc::new(transfer) }
    }

    /// Its qubits, in the order of the channel's letters.
    pub fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    /// What it makes of words.
    pub fn transfer(&self) -> &Arc<Transfer> {
        &self.transfer
    }

    /// The same as Pauli errors, unless it mixes words.
    pub fn as_pauli(&self) -> Option<PauliNoise<'_>> {
        match &*self.transfer {
            Transfer::Scales(scales) => Some(PauliNoise { qubits: &self.qubits, scales }),
            Transfer::Mixes(_) => None,
        }
    }

    /// The sum that it makes of a word. No share is zero.
    pub fn images(&self, word: &PauliWord) -> SmallVec<[(f64, PauliWord); 2]> {
        let mut images: SmallVec<[(f64, PauliWord); 2]> = match &*self.transfer {
            Transfer::Scales(scales) => {
                let pauli = PauliNoise { qubits: &self.qubits, scales };
                smallvec![(pauli.scale(word), word.clone())]
            }
            Transfer::Mixes(rows) => {
                let image = |(share, letter): (f64, Letter)| {
                    let mut image = word.clone();
                    image.set(self.qubits[0], letter);
                    (share, image)
                };
                let shares = rows[word.letter(self.qubits[0]) as usize];
                shares.into_iter().zip(Letter::ALL).map(image).collect()
            }
        };
        images.retain(|image| image.0 != 0.0);
        images
    }

    /// The size of its least factor on a word that is not zero.
    pub fn faintest(&self) -> f64 {
        let sizes = self.entries().iter().map(|entry| entry.abs());
        sizes.filter(|&size| size > 0.0).fold(1.0, f64::min)
    }

    fn entries(&self) -> &[f64] {
        match &*self.transfer {
            Transfer::Scales(scales) => scales,
            Transfer::Mixes(rows) => rows.as_flattened(),
        }
    }

    /// Whether it changes nothing.
    pub(super) fn is_idle(&self) -> bool {
        self.as_pauli().is_some_and(|pauli| pauli.scales.iter().all(|&scale| scale == 1.0))
    }

    /// This and then `later` as one channel, if both act on the same single qubit.
    pub(super) fn followed_by(&self, later: &Self) -> Option<Self> {
        let (first, second) = (self.rows()?, later.rows().filter(|_| self.qubits == later.qubits)?);
        let entry =
            |row: [f64; 4], column: usize| (0..4).map(|at| row[at] * first[at][column]).sum();
        let rows = second.map(|row| [0, 1, 2, 3].map(|column| entry(row, column)));
        Some(Self::new(&self.qubits, Transfer::of_one_qubit(rows)))
    }

    /// If it acts on one qubit: for I, X, Y and Z, the share of each in its image.
    pub(super) fn rows(&self) -> Option<[[f64; 4]; 4]> {
        match &*self.transfer {
            Transfer::Mixes(rows) => Some(*rows),
            Transfer::Scales(scales) => (self.qubits.len() == 1).then(|| {
                let entry = |row: usize, column| if row == column { scales[row] } else { 0.0 };
                [0, 1, 2, 3].map(|row| [0, 1, 2, 3].map(|column| entry(row, column)))
            }),
        }
    }

    /// Whether every rotation about an axis may change places with it.
    pub(super) fn commutes_with(&self, axis: &PauliWord) -> bool {
        // Off the channel's qubits, all that counts is whether a word commutes with the axis there.
        let mut qubits = self.qubits.clone();
        qubits.extend(axis.support().find(|qubit| !self.qubits.contains(qubit)));
        // A small rotation adds iGP to a word P that anticommutes with its axis G.
        let added = |(share, mut word): (f64, PauliWord)| {
            (!axis.commutes_with(&word))
                .then(|| (share * turn_preimage(axis, 1, &mut word).re(), word))
        };
        words_on(&qubits).all(|word| {
            let mut gaps = BTreeMap::<_, f64>::new();
            for (share, image) in self.images(&word).into_iter().filter_map(added) {
                *gaps.entry(image).or_default() += share;
            }
            if let Some((sign, turned)) = added((1.0, word)) {
                for (share, image) in self.images(&turned) {
                    *gaps.entry(image).or_default() -= sign * share;
                }
            }
            gaps.values().all(|gap| gap.abs() <= ROUNDING)
        })
    }

    pub(super) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        let numbers = self.entries();
        let qubits = Vec::from_iter(self.qubits.iter().map(usize::to_string)).join(", ");
        write(format!("n[{qubits}]:{};", numbers.len()).as_bytes());
        numbers.iter().for_each(|number| write(&(number + 0.0).to_le_bytes()));
    }
}

/// Noise that only scales words.
#[derive(Clone, Copy, Debug)]
pub struct PauliNoise<'a> {
    /// Its qubits.
    pub qubits: &'a [usize],
    /// As in [`Transfer::Scales`].
    pub scales: &'a [f64],
}

impl PauliNoise<'_> {
    /// The factor on a word.
    pub fn scale(&self, word: &PauliWord) -> f64 {
        self.scales[Transfer::place(self.qubits.iter().map(|&qubit| word.letter(qubit)))]
    }
}

impl Transfer {
    /// The place of the word with these letters among the [`Scales`](Self::Scales).
    #[inline]
    pub fn place(letters: impl DoubleEndedIterator<Item = Letter>) -> usize {
        letters.rev().fold(0, |place, letter| 4 * place + letter as usize)
    }
}
