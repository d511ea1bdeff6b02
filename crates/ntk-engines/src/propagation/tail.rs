//! The end of a program where no operation is trainable, but some can grow a sum: an encoding in front,
//! such as a ZZ map. What such a *tail* makes of a word is worked out once, and remembered.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pauli::PauliWord;
use pauli::packed::Word;
use rustc_hash::FxHashMap;

use super::gates::Action;
use super::program::{Operation, Program, ScheduledCircuit};
use super::rows::Block;
use super::sum::Sum;
use crate::Result;

/// Remembered features get one part in this many of the memory.
const MEMORY_FOR_TAILS: u64 = 8;

/// About the memory of an entry in a table of features.
const BYTES_AN_ENTRY: u64 = 64;

/// The values of a feature. One that is zero has none.
type Feature = Arc<[Block]>;

#[derive(Debug)]
pub(super) struct Tail<W> {
    /// The position of its first operation, and the rank from which it holds all gates.
    pub(super) position: usize,
    rank: usize,
    remembered: Remembered<W>,
}

/// What the tails of all starts share. Neighbouring starts meet many of the same words.
#[derive(Debug)]
pub(super) struct Tails {
    /// The rank that follows the last trainable gate.
    first_fixed: usize,
    /// By the rank of a tail, and a word on the qubits of the circuit.
    remembered: Remembered<(usize, PauliWord)>,
    /// The memory that is left for features.
    room: AtomicU64,
}

#[derive(Debug)]
struct Remembered<K>(Mutex<FxHashMap<K, Feature>>);

impl<K: Hash + Eq> Remembered<K> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn table(&self) -> MutexGuard<'_, FxHashMap<K, Feature>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_trainable(action: &Action) -> bool {
    matches!(action, Action::Branching(_)) || action.drawn().is_some()
}

/// If a program has a tail: the rank that follows its last trainable gate, and that of the first gate
/// after that which can grow a sum.
pub(super) fn bounds(circuit: &ScheduledCircuit, program: &Program) -> Option<[usize; 2]> {
    let operations = &program.operations;
    let last = operations.iter().rposition(|operation| is_trainable(&operation.action));
    let gates = operations[last.map_or(0, |last| last + 1)..].iter().filter(|it| !it.is_finish());
    let growing = gates.map(|gate| gate.rank).find(|&rank| circuit.gates[rank].can_grow)?;
    Some([last.map_or(0, |last| operations[last].rank + 1), growing])
}

impl Tails {
    pub(super) fn new(circuit: &ScheduledCircuit, memory: u64) -> Self {
        let last = circuit.gates.iter().rposition(|gate| is_trainable(&gate.action));
        Self {
            first_fixed: last.map_or(0, |last| last + 1),
            remembered: Remembered::new(),
            room: AtomicU64::new(memory / MEMORY_FOR_TAILS),
        }
    }

    /// The tail of a program whose qubits finish [in step](super::program::Finishing::InStep), if it has one.
    pub(super) fn of<W: Word>(
        &self,
        circuit: &ScheduledCircuit,
        program: &Program,
    ) -> Option<Tail<W>> {
        let [earliest, latest] = bounds(circuit, program)?;
        let rank = self.first_fixed.clamp(earliest, latest);
        let is_before = |it: &Operation| it.rank < rank || it.is_finish() && it.rank == rank;
        Some(Tail {
            position: program.operations.partition_point(is_before),
            rank,
            remembered: Remembered::new(),
        })
    }

    /// The feature that the `tail` of a `program` makes of a word. `sum` is scratch memory.
    ///
    /// It has the same bits whichever program has worked it out, as the gates that only one of them holds
    /// leave the sum alone.
    pub(super) fn feature<W: Word>(
        &self,
        circuit: &ScheduledCircuit,
        (program, tail): (&Program, &Tail<W>),
        word: &W,
        sum: &mut Sum<W>,
    ) -> Result<Feature> {
        if let Some(feature) = tail.remembered.table().get(word) {
            return Ok(Arc::clone(feature));
        }
        let key = (tail.rank, program.globalise(word));
        let known = self.remembered.table().get(&key).cloned();
        let is_new = known.is_none();
        let feature =
            known.map_or_else(|| work_out(circuit, program, tail.position, word, sum), Ok)?;
        let bytes = BYTES_AN_ENTRY
            + u64::from(is_new) * (2 * BYTES_AN_ENTRY + size_of_val(&*feature) as u64);
        if self
            .room
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(bytes))
            .is_ok()
        {
            tail.remembered.table().insert(word.clone(), Arc::clone(&feature));
            if is_new {
                self.remembered.table().insert(key, Arc::clone(&feature));
            }
        }
        Ok(feature)
    }
}

/// Takes a word through a program from the position `first` on.
fn work_out<W: Word>(
    circuit: &ScheduledCircuit,
    program: &Program,
    first: usize,
    word: &W,
    sum: &mut Sum<W>,
) -> Result<Feature> {
    let ScheduledCircuit { rows, max_words, .. } = circuit;
    sum.reset(word.clone(), 1.0);
    let mut footprint = sum.footprint();
    for position in first..program.operations.len() {
        if program.footprints[position] & footprint != 0 {
            program.operations[position].apply(sum, rows);
            footprint = sum.footprint();
            if sum.terms().len() > *max_words {
                return Err(circuit.outgrown(program, position + 1, sum));
            }
        }
    }
    // Only the identity can be left.
    Ok(match sum.terms().first() {
        Some(term) => {
            sum.values(0, rows).iter().map(|block| block.map(|value| term.scale * value)).collect()
        }
        None => Arc::default(),
    })
}
