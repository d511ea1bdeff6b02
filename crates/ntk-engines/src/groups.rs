//! Sorts the terms of an observable by the trainable rotations that they anticommute with.
//!
//! Take two terms back through the fixed Cliffords alone, in the Heisenberg picture. If they
//! anticommute with the same axes, their product commutes with every axis, and they move together
//! along every path. Otherwise the product of their features averages to zero.

use indexmap::IndexMap;
use pauli::PauliWord;
use qnn_circuit::Bound;
use qnn_circuit::bound::{Step, quarters};
use rand::RngExt;

use crate::{Purpose, stream};

/// A hash of the rotations that a word anticommutes with. It is zero if there are none. Two sets
/// share a hash with the probability 2⁻¹²⁸.
type Signature = u128;

/// Terms by their numbers, lowest first.
#[derive(Debug)]
pub(crate) struct TermGroups {
    /// Those that share some rotations, in the order of their first terms.
    pub(crate) groups: Vec<(Signature, Vec<usize>)>,
    /// Those that commute with every rotation, and so make up the mean.
    pub(crate) constant: Vec<usize>,
}

impl TermGroups {
    /// The groups of `terms` that lie within the light cones of a circuit. After a trainable rotation,
    /// every fixed gate must be Clifford, and the same for all inputs up to a Pauli gate.
    pub(crate) fn new(bound: &Bound, terms: &[(f64, PauliWord)]) -> Self {
        let (probes, mut groups) = (Probes::new(bound), IndexMap::<_, Vec<usize>>::new());
        for (term, (_, word)) in terms.iter().enumerate() {
            groups.entry(probes.against(word)).or_default().push(term);
        }
        let constant = groups.shift_remove(&0).unwrap_or_default();
        Self { groups: groups.into_iter().collect(), constant }
    }
}

/// 128 Pauli words, as the X and the Z bits of each qubit. Each is the product of a random half of
/// the trainable axes, taken to the end of the circuit. So one pass serves all terms.
struct Probes(Vec<[u128; 2]>);

impl Probes {
    fn new(bound: &Bound) -> Self {
        let mut random = stream(0, Purpose::Probes, 0, 0);
        let mut probes = Self(vec![[0; 2]; bound.qubits()]);
        for (_, step) in bound.seen_steps() {
            match step {
                Step::Clifford(clifford) => {
                    clifford.turns().iter().for_each(|(axis, turns)| probes.turn(axis, *turns));
                }
                Step::Rotation { axis, angle } => {
                    probes.turn(axis, quarters(angle.get(0)).unwrap_or(0))
                }
                Step::Trainable { axis, .. } if axis.weight() > 0 => {
                    probes.multiply(axis, random.random())
                }
                Step::Trainable { .. } | Step::Formula { .. } | Step::Noise(_) => {}
            }
        }
        probes
    }

    /// The probes that anticommute with a word: those with an odd number of axes that do.
    fn against(&self, word: &PauliWord) -> Signature {
        word.iter().fold(0, |odd, (qubit, letter)| {
            let [x, z] = self.0[qubit];
            odd ^ if letter.has_x() { z } else { 0 } ^ if letter.has_z() { x } else { 0 }
        })
    }

    fn turn(&mut self, axis: &PauliWord, quarters: u8) {
        if quarters % 2 == 1 {
            self.multiply(axis, self.against(axis));
        }
    }

    /// Multiplies the `chosen` probes by an axis.
    fn multiply(&mut self, axis: &PauliWord, chosen: u128) {
        for (qubit, letter) in axis.iter() {
            let [x, z] = &mut self.0[qubit];
            *x ^= if letter.has_x() { chosen } else { 0 };
            *z ^= if letter.has_z() { chosen } else { 0 };
        }
    }
}
