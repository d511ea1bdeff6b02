//! Where walks start, and the program that each start runs.

use std::collections::BTreeSet;

use pauli::PauliWord;
use pauli::packed::{SLOTS_A_LIMB, Word};
use rayon::prelude::*;

use super::gates::Action;
use super::mean_observable::{MeanObservable, Part};
use super::program::{Finishing, Program, ScheduledCircuit};

use super::sliced::SlicedProgram;
use super::sum::{Sum, Value};
use super::tail::{self, Tail, Tails};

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
    rank: usize,
    words: Vec<(PauliWord, Value)>,
    program: Program,
}

impl Draft {
    pub(super) fn words(&self) -> usize {
        self.words.len()
    }

    pub(super) fn operations(&self) -> usize {
        self.program.operations.len()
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
        let program = |finishing| {
            let support = words.iter().flat_map(|(word, _)| word.support());
            circuit.program(support, circuit.ranks(&terms, rank), finishing)
        };
        let early = program(Finishing::Early);
        let program = if tail::bounds(circuit, &early).is_some() {
            program(Finishing::InStep)
        } else {
            early
        };
        Draft { departure, rank, words, program }
    };
    parts.into_par_iter().map(draft).collect()
}

/// The largest degree that a walk can have, counting its marked walks.
pub(super) fn max_degree(circuit: &ScheduledCircuit, drafts: &[Draft]) -> f64 {
    let degree = |draft: &Draft| {
        let operations = draft.program.operations.iter();
        let gates = operations.filter(|operation| !operation.is_finish());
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
    /// That of the gate at which it leaves.
    pub(super) rank: usize,
    pub(super) sum: Sum<W>,
    pub(super) program: Program,
    /// The letters that a word may hold before the guide counts any against it.
    pub(super) letters: u32,
    pub(super) tail: Option<Tail<W>>,
    /// The program up to that on bits, if it has such a form.
    pub(super) sliced: Option<SlicedProgram>,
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
    pub(super) tails: Tails,
}

impl<W: Word> WalkPlan<W> {
    pub(super) fn new(circuit: ScheduledCircuit, drafts: Vec<Draft>, memory: u64) -> Self {
        let tails = Tails::new(&circuit, memory);
        let mut starts: Vec<_> =
            drafts.into_par_iter().map(|draft| Start::new(&circuit, &tails, draft)).collect();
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
            tails,
            starts,
            circuit,
        }
    }

    /// Whether some start has a sliced program.
    pub(super) fn can_slice(&self) -> bool {
        self.starts.iter().any(|start| start.sliced.is_some())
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

/// Some `words` on the slots of a program. One that it cannot hold has cancelled on the rows that it was made for.
pub(super) fn sum_of<W: Word>(
    words: &[(PauliWord, Value)],
    program: &Program,
    circuit: &ScheduledCircuit,
) -> Sum<W> {
    let mut sum = Sum::new();
    for (word, coefficient) in words.iter().filter(|(word, _)| program.holds(word)) {
        sum.push(program.localise(word), coefficient, &circuit.rows);
    }
    sum.merge(&circuit.rows);
    sum
}

impl<W: Word> Start<W> {
    fn new(
        circuit: &ScheduledCircuit,
        tails: &Tails,
        Draft { departure, rank, words, program }: Draft,
    ) -> Self {
        let sum = sum_of::<W>(&words, &program, circuit);

        let tail = tails.of(circuit, &program);
        let letters = sum.terms().iter().map(|term| term.word.weight()).max().unwrap_or(0);
        let mut start = Self { departure, rank, letters, tail, sliced: None, sum, program };
        if departure == Departure::Side {
            start.sliced =
                SlicedProgram::new(circuit, &start.program, start.end_of_walks(), &start.sum);
        }
        start
    }

    /// The position of its tail, or else the end of its program.
    pub(super) fn end_of_walks(&self) -> usize {
        self.tail.as_ref().map_or(self.program.operations.len(), |tail| tail.position)
    }
}
