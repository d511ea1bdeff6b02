//! Random operators and circuits.

use clifford_sim::{Clifford, Gate, Tableau};
use pauli::{Letter, PauliString, PauliSum, PauliWord, Phase};
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};

use crate::dense::Operator;

pub(crate) struct Draw(pub(crate) ChaCha8Rng);

impl Draw {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn word(&mut self, qubits: usize) -> PauliWord {
        let letter = |qubit| (qubit, Letter::from_bits(self.0.random(), self.0.random()));
        PauliWord::new((0..qubits).map(letter)).unwrap()
    }

    pub(crate) fn string(&mut self, qubits: usize) -> PauliString {
        let mut string = PauliString::from_word(&self.word(qubits), qubits).unwrap();
        string *= Phase::power(self.0.random_range(0..4));
        string
    }

    pub(crate) fn sum(&mut self, qubits: usize) -> PauliSum {
        PauliSum::new((0..12).map(|_| (self.0.random_range(-2.0..2.0), self.word(qubits)))).unwrap()
    }

    fn gate(&mut self, qubits: usize) -> (Gate, Vec<usize>) {
        let fitting: Vec<_> = Gate::ALL.iter().filter(|gate| gate.arity() <= qubits).collect();
        let gate = **fitting.choose(&mut self.0).unwrap();
        (gate, index::sample(&mut self.0, qubits, gate.arity()).into_vec())
    }

    /// A gate or a turn on a small register, with its matrix.
    pub(crate) fn step(&mut self, qubits: usize) -> (Clifford, Operator) {
        if self.0.random_bool(0.3) {
            let (axis, quarters) = (self.word(qubits), self.0.random_range(-5..6));
            let matrix = Operator::turn(&axis, quarters, qubits);
            return (Clifford::turn(axis, quarters), matrix);
        }
        let (gate, places) = self.gate(qubits);
        (Clifford::gate(gate, &places).unwrap(), Operator::gate(gate).on(&places, qubits))
    }

    /// An operation on a small register, with its matrix.
    pub(crate) fn small(&mut self, qubits: usize) -> (Tableau, Operator) {
        let (steps, matrices): (Vec<_>, Vec<_>) = (0..16).map(|_| self.step(qubits)).unzip();
        let unitary = matrices.iter().fold(Operator::identity(qubits), |u, step| step.dot(&u));
        (Tableau::from_circuit(qubits, &steps).unwrap(), unitary)
    }

    /// Gates, and now and then a turn about a word as wide as the register.
    pub(crate) fn circuit(&mut self, qubits: usize) -> Vec<Clifford> {
        let step = |place| {
            if place % 25 == 3 {
                return Clifford::turn(self.word(qubits), self.0.random_range(0..4));
            }
            let (gate, places) = self.gate(qubits);
            Clifford::gate(gate, &places).unwrap()
        };
        (0..4 * qubits).map(step).collect()
    }
}
