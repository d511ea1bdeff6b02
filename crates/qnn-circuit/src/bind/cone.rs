pub(crate) mod sizes;

use std::collections::BTreeMap;

use clifford_sim::Clifford;
use pauli::{Letter, PauliWord, Phase, Product};

use super::noise::Noise;
use super::step::Step;
use super::wires::{Direction, Next, Wires};
use crate::model::channel::words_on;

/// What cones are found in.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub(crate) steps: &'a [Step],
    pub(crate) qubits: usize,
    /// The qubits that start entangled. A cone holds all of them or none.
    pub(crate) register: &'a [usize],
}

/// The light cone of one term of the observable: all that its expectation can depend on.
///
/// A gate that commutes with whatever the term may have become is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cone {
    qubits: Vec<usize>,
    parameters: Vec<usize>,
    steps: Vec<u32>,
}

impl Cone {
    /// Its qubits, lowest first.
    pub fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    /// Its parameters, lowest first.
    pub fn parameters(&self) -> &[usize] {
        &self.parameters
    }

    /// Its steps, latest first.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.steps.iter().map(|&index| index as usize)
    }

    /// The cone of one term, or one that holds the cones of several.
    pub(crate) fn new(terms: &[Product], scene: Scene<'_>, wires: &Wires) -> Self {
        let Scene { steps, register, .. } = scene;
        let mut possible = Possible::at_end(terms);
        let support: Vec<usize> = possible.0.keys().copied().collect();
        let (mut inside, mut parameters) = (Vec::new(), Vec::new());
        wires.walk(steps, steps.len(), Direction::Earlier, support.into_iter(), |index| {
            if !possible.pass(&steps[index]) {
                return Next::Pass;
            }
            inside.push(index as u32);
            parameters.extend(steps[index].parameters());
            Next::Spread
        });
        parameters.sort_unstable();
        parameters.dedup();
        if register.iter().any(|qubit| possible.0.contains_key(qubit)) {
            possible.0.extend(register.iter().map(|&qubit| (qubit, bit(Letter::I))));
        }
        Self { qubits: possible.0.into_keys().collect(), parameters, steps: inside }
    }
}

fn bit(letter: Letter) -> u8 {
    1 << letter as u8
}

/// For each qubit, the set of letters that the term may hold there.
struct Possible(BTreeMap<usize, u8>);

impl Possible {
    /// What any of these terms holds at the end of the circuit.
    fn at_end(terms: &[Product]) -> Self {
        let mut sets = BTreeMap::new();
        let elsewhere = if terms.len() > 1 { bit(Letter::I) } else { 0 };
        for &(qubit, factor) in terms.iter().flat_map(Product::factors) {
            let set = sets.entry(qubit).or_insert(elsewhere);
            factor.letters().for_each(|(_, letter)| *set |= bit(letter));
        }
        Self(sets)
    }

    /// Takes the term back through a step, in the Heisenberg picture. Says whether that can change it.
    fn pass(&mut self, step: &Step) -> bool {
        match step {
            Step::Clifford(clifford) => self.conjugate(clifford),
            Step::Rotation { axis, .. }
            | Step::Trainable { axis, .. }
            | Step::Formula { axis, .. } => self.rotate(axis),
            Step::Noise(noise) => self.disturb(noise),
        }
    }

    fn letters(&self, qubit: usize) -> impl Iterator<Item = Letter> + Clone + use<> {
        let set = self.0.get(&qubit).copied().unwrap_or(bit(Letter::I));
        Letter::ALL.into_iter().filter(move |&letter| set & bit(letter) != 0)
    }

    /// The same for a rotation by any angle.
    fn rotate(&mut self, axis: &PauliWord) -> bool {
        let (mut even, mut odd) = (true, false);
        for (qubit, letter) in axis.iter() {
            let commutes = self.letters(qubit).any(|other| other.commutes_with(letter));
            let clashes = self.letters(qubit).any(|other| !other.commutes_with(letter));
            (even, odd) = (even && commutes || odd && clashes, odd && commutes || even && clashes);
        }
        if odd {
            for (qubit, letter) in axis.iter() {
                let turned = self
                    .letters(qubit)
                    .filter(|other| axis.weight() > 1 || !other.commutes_with(letter));
                let set = turned.fold(0, |set, other| set | bit(letter.times(other).1));
                *self.0.entry(qubit).or_insert(bit(Letter::I)) |= set;
            }
        }
        odd
    }

    /// The same for a channel.
    fn disturb(&mut self, noise: &Noise) -> bool {
        let qubits = noise.qubits();
        let is_possible = |word: &PauliWord| {
            qubits.iter().all(|&qubit| self.letters(qubit).any(|own| own == word.letter(qubit)))
        };
        let (mut images, mut changes) = (Vec::new(), false);
        for word in words_on(qubits).filter(is_possible) {
            let found = noise.images(&word);
            changes |= found[..] != [(1.0, word)];
            images.extend(found);
        }
        for &qubit in qubits.iter().filter(|_| changes) {
            let set = images.iter().fold(0, |set, (_, image)| set | bit(image.letter(qubit)));
            *self.0.entry(qubit).or_insert(bit(Letter::I)) |= set;
        }
        changes
    }

    /// The same for a Clifford.
    fn conjugate(&mut self, clifford: &Clifford) -> bool {
        let mut qubits = clifford.qubits();
        let (Some(a), b, None) = (qubits.next(), qubits.next(), qubits.next()) else {
            return clifford.turns().iter().any(|(axis, _)| self.rotate(axis));
        };
        let b = b.unwrap_or(a);
        let (mut sets, mut changes) = ([0, 0], false);
        // Deep inside a cone any letter may stand on both qubits, and that stays so.
        let full = [a, b].iter().all(|&qubit| self.letters(qubit).count() == Letter::ALL.len());
        for first in self.letters(a) {
            for second in self.letters(b).filter(|&second| a != b || first == second) {
                let mut word = PauliWord::single(a, first);
                word.set(b, second);
                let sign = clifford.preimage(&mut word);
                let letters = [word.letter(a), word.letter(b)];
                changes |= sign != Phase::ONE || letters != [first, second];
                if changes && full {
                    return true;
                }
                sets = [sets[0] | bit(letters[0]), sets[1] | bit(letters[1])];
            }
        }
        if changes {
            self.0.extend([(a, sets[0]), (b, sets[1])]);
        }
        changes
    }
}
