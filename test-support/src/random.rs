//! Seeded random models of every kind, with several terms, idle qubits and means that are not zero.

use std::f64::consts::{FRAC_PI_2, PI};

use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Angle, Circuit, Expr, Function, Gate, Model};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// How the data enter, and what else there is. The first two columns are bits, the third is real.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Pauli gates anywhere.
    Flips,
    /// Any Cliffords anywhere, also from a closure.
    Cliffords,
    /// A product state, and then flips.
    Product,
    /// A product state, and then any Cliffords.
    ProductAndCliffords,
    /// Fixed and real angles anywhere, many of which can merge.
    General,
    /// Also parameters in two rotations.
    Shared,
    /// As `General`, with angles that are not affine.
    Formulas,
    /// As `General`, after the row has been the amplitudes of two qubits.
    Amplitudes,
}

pub const ON_GRID: [Kind; 4] =
    [Kind::Flips, Kind::Cliffords, Kind::Product, Kind::ProductAndCliffords];

struct Dice(ChaCha8Rng, usize);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end as u32) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn real(&mut self) -> f64 {
        self.0.random_range(-2.0..2.0)
    }

    fn pair(&mut self) -> [usize; 2] {
        let first = self.below(self.1);
        [first, (first + 1 + self.below(self.1 - 1)) % self.1]
    }

    fn word(&mut self, factors: usize) -> PauliWord {
        let mut word = PauliWord::identity();
        for _ in 0..=self.below(factors) {
            word.set(self.below(self.1), self.pick(&[Letter::X, Letter::Y, Letter::Z, Letter::Z]));
        }
        word
    }
}

/// A model on at least two qubits, and three inputs for it.
pub fn model(kind: Kind, seed: u64, qubits: usize, parameters: usize) -> (Model, Vec<Vec<f64>>) {
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed), qubits);
    let mut circuit = Circuit::new(qubits + 1, 3);
    if !matches!(kind, Kind::Flips | Kind::Cliffords) {
        for qubit in 0..=qubits {
            circuit.ry(dice.real() * Expr::input(2), qubit).rz(dice.pick(&[0.0, 0.7]), qubit);
        }
    }
    if kind == Kind::Amplitudes {
        circuit.amplitudes(dice.pair());
    }
    circuit.gate_if(0, Gate::X, [qubits; 2]);
    for _ in 0..parameters {
        for _ in 0..dice.below(4) {
            fixed(&mut circuit, kind, &mut dice);
        }
        let angle = circuit.parameter() * dice.pick(&[1.0, 1.0, 1.0, -1.0, 2.0])
            + dice.pick(&[0.0, 0.0, 0.3]);
        if kind == Kind::Formulas && dice.below(2) == 0 {
            let inner = angle.clone() * Expr::input(2) + Angle::parameter(0);
            circuit.rotate(inner.apply(Function::Tanh) * angle.clone().into_expr(), dice.word(2));
        }
        circuit.rotate(angle, dice.word(2));
    }
    fixed(&mut circuit, kind, &mut dice);
    if kind == Kind::Shared {
        circuit.rotate(Angle::parameter(0) + Angle::parameter(parameters - 1), dice.word(2));
    }

    let mut terms = vec![(dice.real(), PauliWord::identity()), (dice.real(), PauliWord::z(qubits))];
    for _ in 0..=dice.below(5) {
        let mut word = dice.word(3);
        terms.push((dice.real(), word.clone()));
        word.set(qubits, dice.pick(&[Letter::I, Letter::Z, Letter::X]));
        terms.push((dice.real(), word));
    }
    let inputs = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]].map(|[a, b]| vec![a, b, dice.real()]);
    (Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap(), inputs.to_vec())
}

fn fixed(circuit: &mut Circuit, kind: Kind, dice: &mut Dice) {
    let (gate, pair, column) = (dice.pick(Gate::ALL), dice.pair(), dice.below(2));
    match (dice.below(6), kind) {
        (0, _) => {
            circuit.rotate(PI * Expr::bit(column) + dice.pick(&[0.0, FRAC_PI_2]), dice.word(2))
        }
        (1, _) => circuit.rotate(dice.pick(&[1.0, 2.0, 3.0]) * FRAC_PI_2, dice.word(3)),
        (2, Kind::Cliffords | Kind::ProductAndCliffords) => circuit.gate_if(column, gate, pair),
        (3, Kind::Cliffords) => circuit.encode(move |input: &[f64], circuit: &mut Circuit| {
            if input[column] == 0.0 {
                circuit.h(pair[0]).cz(pair[0], pair[1]);
            }
            circuit.gate(gate, pair);
        }),
        (2 | 3, Kind::General | Kind::Shared | Kind::Formulas | Kind::Amplitudes) => {
            let angle =
                dice.pick(&[0.0, 0.0, 1.0]) * Expr::input(2) + dice.pick(&[PI / 4.0, -PI / 4.0]);
            circuit.rotate(angle, dice.word(1))
        }
        _ => circuit.gate(gate, pair),
    };
}
