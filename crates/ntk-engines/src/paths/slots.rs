//! Where a walker holds the letters of a program's qubits.
//!
//! A qubit takes a *slot* at its first operation and leaves it when it finishes. So the words of a long
//! cone stay in the cache, and it is quick to see that nothing is left of them.

use pauli::PauliWord;

use super::program::Operation;

#[derive(Debug)]
pub(super) struct Slots {
    of_qubit: Vec<Option<usize>>,
    free: Vec<usize>,
    /// The most that have been in use at once.
    pub(super) count: usize,
}

impl Slots {
    pub(super) fn new(qubits: usize) -> Self {
        Self { of_qubit: vec![None; qubits], free: Vec::new(), count: 0 }
    }

    fn take(&mut self, qubit: usize) -> usize {
        *self.of_qubit[qubit].get_or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            })
        })
    }

    fn numbering(&mut self, qubits: impl Iterator<Item = usize>) -> impl Fn(usize) -> usize {
        qubits.for_each(|qubit| _ = self.take(qubit));
        |qubit| self.of_qubit[qubit].expect("it has just taken a slot")
    }

    pub(super) fn word(&mut self, word: &PauliWord) -> PauliWord {
        word.renumbered(self.numbering(word.support()))
    }

    /// The next operation of the program, on slots.
    pub(super) fn operation(&mut self, operation: &Operation) -> Operation {
        match *operation {
            Operation::Cx { control, target } => {
                Operation::Cx { control: self.take(control), target: self.take(target) }
            }
            Operation::Turn(ref axis) => Operation::Turn(self.word(axis)),
            Operation::Rotation { ref axis, weight } => {
                Operation::Rotation { axis: self.word(axis), weight }
            }
            Operation::Flip(ref axis) => Operation::Flip(self.word(axis)),
            Operation::Noise(ref decay) => {
                Operation::Noise(decay.renumbered(self.numbering(decay.qubits().iter().copied())))
            }
            Operation::Finish { qubit, visible } => {
                let slot = self.take(qubit);
                self.free.push(slot);
                Operation::Finish { qubit: slot, visible }
            }
        }
    }
}
