//! Whether the ways through a program can be taken one at a time.
//!
//! Two ways that part at a rotation by the data hold words that differ by its axis. The product of
//! their features averages to zero only if they later take different branches of a uniform rotation,
//! and that is certain if one of the words commutes with it and the other does not. So every
//! difference that can arise must come to anticommute with such a rotation.

use pauli::packed::Word;

use crate::propagation::gates::Action;
use crate::propagation::program::{Operation, ScheduledCircuit};
use crate::propagation::sum::Sum;

/// Whether that holds for the words of a `sum`, on so many `slots`.
pub(super) fn ways_stay_apart<W: Word>(
    circuit: &ScheduledCircuit,
    operations: &[Operation],
    slots: usize,
    sum: &Sum<W>,
) -> bool {
    // Their products are the differences of all pairs of ways that are still together.
    let pairs = sum.terms().array_windows();
    let mut differences = Vec::from_iter(pairs.map(|[a, b]| product(a.word.clone(), &b.word)));
    for Operation { action, axis, slots: own_slots, rank, .. } in operations {
        let turn = |word: &mut W| axis.multiply_if(axis.anticommutes(word), word);
        match action {
            Action::Clifford(table) => {
                differences.iter_mut().for_each(|word| _ = table.apply(*own_slots, word))
            }
            Action::Fixed { .. } | Action::Data(_) if circuit.gates[*rank].can_grow => {
                axis.multiply_if(true, differences.push_mut(W::identity(slots)));
            }
            Action::Fixed { cos: 0.0, .. } => differences.iter_mut().for_each(turn),
            Action::Data(angles) if circuit.rows.mean_square(&angles.cos) == 0.0 => {
                differences.iter_mut().for_each(turn);
            }
            Action::Branching(_) => {
                let Some(place) = differences.iter().position(|word| axis.anticommutes(word))
                else {
                    continue;
                };
                let parted = differences.swap_remove(place);
                for word in differences.iter_mut().filter(|word| axis.anticommutes(*word)) {
                    *word = product(word.clone(), &parted);
                }
            }
            _ => {}
        }
    }
    differences.is_empty()
}

fn product<W: Word>(mut word: W, other: &W) -> W {
    word.limbs_mut().iter_mut().zip(other.limbs()).for_each(|(limb, other)| *limb ^= other);
    word
}
