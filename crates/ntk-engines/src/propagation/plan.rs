//! Where walks start, and the program that each start runs.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pauli::PauliWord;
use pauli::packed::{SLOTS_A_LIMB, Word};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::gates::Action;
use super::mean_observable::{MeanObservable, Part};
use super::program::{Finishing, Program, ScheduledCircuit};
use super::rows::Block;
use super::sum::{Sum, Value};
use crate::Result;

/// Remembered features get one part in this many of the memory.
const MEMORY_FOR_TAILS: u64 = 8;

/// About the memory of a remembered feature, besides its values.
const BYTES_A_TAIL: u64 = 64;

/// A state shows no letter well if each has a mean square below this. Random angles give a half.
const NEGLIGIBLE: f64 = 0.7;

/// How some words leave the mean observable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Departure {
    /// By any branch of the program's first rotation but the mean.
    Side,
    /// They are the rest of the mean observable, and hold the rest of the mean.
    Rest,
}

/// A start before the size of its words is settled.
#[derive(Debug)]
pub(super) struct Draft {
    departure: Departure,
    words: Vec<(PauliWord, Value)>,
    program: Program,
}

impl Draft {
    pub(super) fn words(&self) -> usize {
        self.words.len()
    }
}

/// The starts of a mean observable.
pub(super) fn drafts(
    circuit: &ScheduledCircuit,
    MeanObservable { sides, rest, .. }: MeanObservable,
) -> Vec<Draft> {
    let sides = sides.into_iter().map(|side| (Departure::Side, side));
    let parts: Vec<_> = sides.chain(rest.map(|rest| (Departure::Rest, rest))).collect();
    let draft = |(departure, (rank, Part { words, terms })): (Departure, (usize, Part))| {
        let support = words.iter().flat_map(|(word, _)| word.support());
        let program = circuit.program(support, circuit.ranks(&terms, rank), Finishing::Early);
        Draft { departure, words, program }
    };
    parts.into_par_iter().map(draft).collect()
}

/// The largest degree that a walk can have, counting its marked walks.
pub(super) fn max_degree(circuit: &ScheduledCircuit, drafts: &[Draft]) -> f64 {
    let degree = |draft: &Draft| {
        let operations = draft.program.operations.iter();
        let gates = operations.filter(|operation| !matches!(operation.action, Action::Finish(_)));
        gates.map(|operation| circuit.gates[operation.rank].weight).sum::<f64>()
    };
    drafts.iter().map(degree).fold(0.0, f64::max)
}

/// Whether every word fits in one limb.
pub(super) fn are_short(drafts: &[Draft]) -> bool {
    drafts.iter().all(|draft| draft.program.slots() <= SLOTS_A_LIMB)
}

#[derive(Debug)]
pub(super) struct Start<W> {
    pub(super) departure: Departure,
    pub(super) sum: Sum<W>,
    pub(super) program: Program,
    /// The letters that a word may hold before the guide counts any against it.
    pub(super) letters: u32,
    /// The position from which no operation is trainable, if some of those can grow the sum: an
    /// encoding in front, such as a ZZ map. Otherwise the end of the program.
    pub(super) tail: usize,
    /// What the tail has made of each word so far.
    remembered: Mutex<FxHashMap<W, Arc<[Block]>>>,
}

#[derive(Debug)]
pub(super) struct WalkPlan<W> {
    pub(super) circuit: ScheduledCircuit,
    pub(super) starts: Vec<Start<W>>,
    /// The squared norms of the starts, added up.
    pub(super) norm: f64,
    /// Whether long words are seldom seen: behind rotations that are uniform over whole turns, or in
    /// a state that shows no letter well.
    pub(super) hides_long_words: bool,
    /// The memory left for remembered features.
    room: AtomicU64,
}

impl<W: Word> WalkPlan<W> {
    pub(super) fn new(circuit: ScheduledCircuit, drafts: Vec<Draft>, memory: u64) -> Self {
        let mut starts: Vec<_> =
            drafts.into_par_iter().map(|draft| Start::new(&circuit, draft)).collect();
        let is_uniform =
            |action: &Action| matches!(action, Action::Branching(all) if all.degree > 0.0);
        let scrambles = circuit.gates.iter().any(|gate| is_uniform(&gate.action));
        // With small angles the mean observable itself grows long, so the starts must be told apart too.
        let is_negligible = !scrambles && best_visibility(&circuit) < NEGLIGIBLE;
        if is_negligible {
            let fewest = starts.iter().map(|start| start.letters).min().unwrap_or(0);
            starts.iter_mut().for_each(|start| start.letters = fewest);
        }
        Self {
            norm: starts.iter().flat_map(|start| start.sum.terms()).map(|term| term.norm()).sum(),
            hides_long_words: scrambles || is_negligible,
            room: AtomicU64::new(memory / MEMORY_FOR_TAILS),
            starts,
            circuit,
        }
    }

    /// The feature that the tail of a start makes of a word. `sum` is scratch memory.
    ///
    /// It has the same bits whether it was remembered or not.
    pub(super) fn feature(
        &self,
        start: &Start<W>,
        word: &W,
        sum: &mut Sum<W>,
    ) -> Result<Arc<[Block]>> {
        let remembered = || start.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(feature) = remembered().get(word) {
            return Ok(Arc::clone(feature));
        }
        let (ScheduledCircuit { rows, max_words, .. }, program) = (&self.circuit, &start.program);
        sum.reset(word.clone(), 1.0);
        let mut footprint = sum.footprint();
        for position in start.tail..program.operations.len() {
            if program.footprints[position] & footprint != 0 {
                program.operations[position].apply(sum, rows);
                footprint = sum.footprint();
                if sum.terms().len() > *max_words {
                    return Err(self.circuit.outgrown(program, position + 1, sum));
                }
            }
        }
        // Only the identity can be left. A feature that is zero has no values.
        let feature: Arc<[Block]> = match sum.terms().first() {
            Some(term) => sum
                .values(0, rows)
                .iter()
                .map(|block| block.map(|value| term.scale * value))
                .collect(),
            None => Arc::default(),
        };
        let bytes = BYTES_A_TAIL + size_of_val(&*feature) as u64;
        let take = |room: u64| room.checked_sub(bytes);
        if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok() {
            remembered().insert(word.clone(), Arc::clone(&feature));
        }
        Ok(feature)
    }
}

/// The mean square of the letter that the state in front shows best, over the inputs and the qubits
/// of all gates.
fn best_visibility(circuit: &ScheduledCircuit) -> f64 {
    let bound = &circuit.bound;
    let legs = circuit.gates.iter().flat_map(|gate| &gate.legs);
    let qubits = BTreeSet::from_iter(legs.map(|leg| leg.qubit));
    let mean_square = |axis: usize| {
        let columns = qubits.iter().map(|&qubit| &bound.bloch(qubit)[axis]);
        let squares =
            columns.flat_map(|column| (0..bound.rows()).map(|row| column.get(row).powi(2)));
        squares.sum::<f64>() / (qubits.len() * bound.rows()).max(1) as f64
    };
    (0..3).map(mean_square).fold(0.0, f64::max)
}

impl<W: Word> Start<W> {
    fn new(circuit: &ScheduledCircuit, Draft { departure, words, program }: Draft) -> Self {
        let mut sum = Sum::<W>::new();
        for (word, coefficient) in &words {
            sum.push(program.localise(word), coefficient, &circuit.rows);
        }
        sum.merge(&circuit.rows);

        let operations = &program.operations;
        let is_trainable =
            |action: &Action| matches!(action, Action::Branching(_)) || action.drawn().is_some();
        let last = operations.iter().rposition(|operation| is_trainable(&operation.action));
        let fixed = last.map_or(0, |last| last + 1);
        let entangles = operations[fixed..].iter().any(|operation| {
            let gate = || &circuit.gates[operation.rank];
            !matches!(operation.action, Action::Finish(_)) && gate().can_grow
        });
        Self {
            departure,
            letters: sum.terms().iter().map(|term| term.word.weight()).max().unwrap_or(0),
            tail: if entangles { fixed } else { operations.len() },
            remembered: Mutex::default(),
            sum,
            program,
        }
    }
}
