//! Walks of one word each, 512 at a time.
//!
//! A uniform rotation tosses a fair coin, as on [paths](crate::paths). A rotation by the data is a
//! biased coin: the word stays and takes the cosine, or turns and takes the sine. That is unbiased
//! wherever the two ways [stay apart](apart). A walk's feature is then a product of cosines, sines
//! and Bloch coordinates, which is formed only for the few walks that reach the end.

mod apart;
mod chance;
pub(super) mod planes;
#[cfg(test)]
mod tests;

use pauli::packed::{PackedWord, PairTable, SlotLetter, Word};

use self::chance::Chance;
use super::gates::Action;
use super::program::{Program, ScheduledCircuit};
use super::sum::{Sum, Value};

/// A walk survives each letter that it takes into a tail with this chance, since a long word seldom
/// comes to much there.
const INTO_THE_TAIL: f64 = 0.5;

/// Planes hold the X bit of a slot at twice its number, and the Z bit after that.
#[derive(Clone, Copy, Debug)]
enum Instruction {
    /// A part of a Clifford.
    Xor { from: usize, to: usize },
    /// The operation at this position is a quarter turn.
    Turn(usize),
    /// A rotation, after which a word that anticommutes is multiplied by the axis with this chance.
    Fork { position: usize, turns: Chance },
    /// A qubit leaves the planes. A walk survives with the chance for its letter X, Z or Y.
    Leave { slot: usize, survivals: [Chance; 3] },
}

/// A fork, or a qubit's leaving. What a walk does there has a *code* of two bits, which is 0 for nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// The position of the operation. A qubit that leaves for the tail has none.
    pub(super) position: Option<usize>,
    pub(super) slot: u32,
    /// By the code, one over the chance of getting through in that way.
    pub(super) weights: [f64; 4],
}

/// The codes of a fork. Those of a qubit's leaving are its letters'.
pub(super) const STAYS: usize = 1;
pub(super) const TURNS: usize = 2;

/// The program of a start up to its tail, on bits.
#[derive(Debug, Default)]
pub(super) struct SlicedProgram {
    instructions: Vec<Instruction>,
    pub(super) events: Vec<Event>,
    slots: usize,
    /// The random planes that a walk takes.
    coins: usize,
}

impl SlicedProgram {
    /// The operations of a `program` before its `tail`, if coins can take the words of a `sum` through them.
    pub(super) fn new<W: Word>(
        circuit: &ScheduledCircuit,
        program: &Program,
        tail: usize,
        sum: &Sum<W>,
    ) -> Option<Self> {
        let (operations, slots) = (&program.operations, program.slots());
        let mut sliced = Self { slots, ..Self::default() };
        let mean_square = |value: &Value| match value {
            Value::Constant(value) => value * value,
            Value::Varying(values) => circuit.rows.mean_square(values),
        };
        for (position, operation) in operations[..tail].iter().enumerate() {
            match &operation.action {
                Action::Clifford(table) => sliced.instructions.extend(xors(table, operation.slots)),
                Action::Fixed { sin: 0.0, .. } => {}
                Action::Fixed { cos: 0.0, .. } => {
                    sliced.instructions.push(Instruction::Turn(position))
                }
                Action::Fixed { cos, sin } => sliced.fork(position, cos * cos, sin * sin),
                Action::Data(angles) => {
                    let [stays, turns] =
                        [&angles.cos, &angles.sin].map(|part| circuit.rows.mean_square(part));
                    sliced.fork(position, stays, turns);
                }
                Action::Branching(branches) if branches.degree > 0.0 => {
                    sliced.fork(position, 1.0, 1.0)
                }
                Action::Finish(expectations) => {
                    // A walk that is seen costs more than one that is not, so faint ones are thinned out.
                    let survivals = [1, 2, 3].map(|code| mean_square(&expectations[code]).sqrt());
                    sliced.leave(Some(position), operation.slots[0], survivals);
                }
                Action::Branching(_) | Action::Drawn(_) | Action::Formula(_) | Action::Noise(_) => {
                    return None;
                }
            }
        }
        for operation in operations[tail..].iter().filter(|it| it.is_finish()) {
            sliced.leave(None, operation.slots[0], [INTO_THE_TAIL; 3]);
        }
        apart::ways_stay_apart(circuit, &operations[..tail], slots, sum).then_some(sliced)
    }

    /// The instructions that a plane of walks goes through.
    pub(super) fn len(&self) -> usize {
        self.instructions.len()
    }

    /// Appends a rotation whose two ways have these squared norms.
    fn fork(&mut self, position: usize, stays: f64, turns: f64) {
        let turns = Chance::of_either(turns, stays);
        let mut weights = [1.0; 4];
        (weights[STAYS], weights[TURNS]) = (1.0 / (1.0 - turns.value()), 1.0 / turns.value());
        self.coins += turns.coins();
        self.instructions.push(Instruction::Fork { position, turns });
        self.events.push(Event { position: Some(position), slot: 0, weights });
    }

    fn leave(&mut self, position: Option<usize>, slot: u32, survivals: [f64; 3]) {
        let survivals =
            survivals.map(|survival| Chance::of_either(survival, (1.0 - survival).max(0.0)));
        let [x, z, y] = survivals.map(|survival| 1.0 / survival.value());
        self.coins += survivals.iter().map(|survival| survival.coins()).sum::<usize>();
        self.instructions.push(Instruction::Leave { slot: slot as usize, survivals });
        self.events.push(Event { position, slot, weights: [1.0, x, z, y] });
    }
}

/// A Clifford on its `slots` as additions of one plane to another. It is linear in the bits of a word,
/// and Gaussian elimination finds the additions that undo it.
fn xors(table: &PairTable, slots: [u32; 2]) -> impl Iterator<Item = Instruction> + use<> {
    let bits = if slots[0] == slots[1] { 2 } else { 4 };
    // For each bit of the image, the bits of the word that add up to it.
    let mut rows = [0_u64; 4];
    for column in 0..bits {
        let mut word = 0_u64;
        word.toggle(SlotLetter { slot: column as u32 / 2, code: 1 << (column % 2) });
        table.apply([0, bits as u32 / 2 - 1], &mut word);
        (0..bits).for_each(|row| rows[row] |= (word >> row & 1) << column);
    }
    let mut undoing = Vec::new();
    let mut add = |rows: &mut [u64; 4], from: usize, to: usize| {
        rows[to] ^= rows[from];
        undoing.push([from, to].map(|bit| 2 * slots[bit / 2] as usize + bit % 2));
    };
    for column in 0..bits {
        let holds = |rows: &[u64; 4], row: usize| rows[row] >> column & 1 == 1;
        if let Some(pivot) =
            (column..bits).find(|&row| holds(&rows, row)).filter(|&row| row != column)
        {
            add(&mut rows, pivot, column);
        }
        for row in (0..bits).filter(|&row| row != column) {
            if holds(&rows, row) {
                add(&mut rows, column, row);
            }
        }
    }
    undoing.into_iter().rev().map(|[from, to]| Instruction::Xor { from, to })
}
