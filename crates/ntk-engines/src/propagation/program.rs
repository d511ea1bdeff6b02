//! Some gates of the circuit, on slots of their own and in the order of the schedule.

use std::borrow::Cow;
use std::sync::Arc;

use pauli::packed::{Axis, SlotLetter, Word, footprint_of};
use pauli::{Letter, PauliWord};
use qnn_circuit::Bound;
use qnn_circuit::bound::Transfer;
use rustc_hash::FxHashMap;

use super::formulas::Formulas;
use super::gates::{self, Action, Gate};
use super::rows::Rows;
use super::schedule;
use super::steering::Blur;
use super::sum::{DERIVATIVE, Sum, Value};
use crate::{Error, Problem, Result};

/// The most words in a sum. Past this a walk takes seconds, and the sum is most likely doubling
/// with every few gates.
const MAX_WORDS: usize = 1 << 14;

/// A sum gets one part in this many of the memory, since each thread holds a stack of them.
const SUMS_IN_MEMORY: u64 = 256;

/// A refusal names up to this many gates.
const GATES_NAMED: usize = 3;

/// The slot of a program's first qubit.
const FIRST_SLOT: u32 = DERIVATIVE.slot + 1;

/// All gates in the order of the schedule. A gate's place in that is its *rank*.
#[derive(Debug)]
pub(super) struct ScheduledCircuit {
    pub(super) bound: Arc<Bound>,
    pub(super) rows: Rows,
    pub(super) gates: Vec<Gate>,
    pub(super) formulas: Formulas,
    /// The most words in a sum.
    pub(super) max_words: usize,
    /// The rank of each step that lies in a cone.
    ranks: Vec<usize>,
    /// For each qubit: the rank that follows its last gate, and its expectations.
    ends: Vec<usize>,
    expectations: Vec<Arc<[Value; 4]>>,
}

/// When a program replaces a qubit by its expectation.
#[derive(Clone, Copy)]
pub(super) enum Finishing {
    /// After the program's own last gate on it.
    Early,
    /// After the circuit's last gate on it, so that the sum can be handed to another program at
    /// any point.
    InStep,
}

/// A gate, or the end of a qubit.
#[derive(Debug)]
pub(super) struct Operation {
    pub(super) action: Action,
    /// A rotation's axis, or the slots of a channel.
    pub(super) axis: Axis,
    /// The first and the last of its slots.
    pub(super) slots: [u32; 2],
    /// The rank of the gate, or of the first gate that follows the end of the qubit.
    pub(super) rank: usize,
    /// For a drawn rotation, the position of the last one with its parameter, or of its family.
    pub(super) until: usize,
}

#[derive(Debug)]
pub(super) struct Program {
    /// The qubit of each slot from the first on, lowest first.
    qubits: Vec<usize>,
    pub(super) operations: Vec<Operation>,
    /// The slots of each operation, as a [footprint](pauli::packed::PackedWord::footprint).
    pub(super) footprints: Vec<u64>,
}

impl ScheduledCircuit {
    /// The circuit of a problem on these distinct inputs.
    pub(super) fn new(problem: &Problem, inputs: &[usize], mut blur: Blur) -> Result<Self> {
        let formulas = Formulas::new(problem, inputs, blur.apart())?;
        let gates = schedule::order(
            gates::of_problem(problem, &formulas, inputs, &mut blur),
            problem.bound.qubits(),
        );
        Ok(Self::in_order(problem, inputs, gates, formulas, blur))
    }

    /// The same gates in the same order, on some `inputs` of a `joint` problem that has the same steps.
    pub(super) fn on(&self, joint: &Problem, inputs: &[usize]) -> Self {
        let (formulas, mut blur) = (self.formulas.on(&joint.bound, inputs), Blur::new(None));
        let mut gates = gates::of_problem(joint, &formulas, inputs, &mut blur);
        gates.sort_unstable_by_key(|gate| self.ranks[gate.step]);
        Self { max_words: self.max_words, ..Self::in_order(joint, inputs, gates, formulas, blur) }
    }

    fn in_order(
        problem: &Problem,
        inputs: &[usize],
        gates: Vec<Gate>,
        formulas: Formulas,
        mut blur: Blur,
    ) -> Self {
        let bound = Arc::clone(&problem.bound);
        let (mut ranks, mut ends) = (vec![0; bound.steps().len()], vec![0; bound.qubits()]);
        for (rank, gate) in gates.iter().enumerate() {
            ranks[gate.step] = rank;
            gate.legs.iter().for_each(|leg| ends[leg.qubit] = rank + 1);
        }
        let expectations =
            |qubit| Arc::new(gates::expectations(bound.bloch(qubit), inputs, &mut blur));
        let expectations = (0..bound.qubits()).map(expectations).collect();
        let rows = Rows::new(inputs.len(), problem.request.simd);
        let fitting = problem.memory_limit() / SUMS_IN_MEMORY / size_of_val(&rows.ones[..]) as u64;
        let max_words = fitting.clamp(1, MAX_WORDS as u64) as usize;
        Self { bound, rows, gates, formulas, max_words, ranks, ends, expectations }
    }

    /// What an `operation` of a `program` does on these inputs.
    pub(super) fn action<'a>(
        &'a self,
        program: &Program,
        operation: &Operation,
    ) -> Cow<'a, Action> {
        match operation.action {
            Action::Finish(_) => {
                let qubit = program.qubits[(operation.slots[0] - FIRST_SLOT) as usize];
                Cow::Owned(Action::Finish(Arc::clone(&self.expectations[qubit])))
            }
            _ => Cow::Borrowed(&self.gates[operation.rank].action),
        }
    }

    /// The ranks in the cones of some terms, from the rank `first` on and in order.
    pub(super) fn ranks(&self, terms: &[usize], first: usize) -> Vec<usize> {
        let steps = terms.iter().flat_map(|&term| self.bound.cones()[term].steps());
        let mut ranks: Vec<usize> =
            steps.map(|step| self.ranks[step]).filter(|&rank| rank >= first).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks
    }

    /// The program for words on the qubits of `support`, from those `ranks` that they can reach.
    pub(super) fn program(
        &self,
        support: impl Iterator<Item = usize>,
        mut ranks: Vec<usize>,
        finishing: Finishing,
    ) -> Program {
        // For each qubit reached, the rank before which it finishes.
        let mut ends: FxHashMap<usize, usize> = support.map(|qubit| (qubit, 0)).collect();
        ranks.retain(|&rank| {
            let legs = &self.gates[rank].legs;
            let is_reached = legs.iter().any(|leg| ends.contains_key(&leg.qubit));
            if is_reached {
                ends.extend(legs.iter().map(|leg| (leg.qubit, rank + 1)));
            }
            is_reached
        });
        let end = |(qubit, early): (usize, usize)| match finishing {
            Finishing::Early => (early.max(ranks.first().map_or(0, |first| first + 1)), qubit),
            Finishing::InStep => (self.ends[qubit], qubit),
        };
        let mut ends: Vec<(usize, usize)> = ends.into_iter().map(end).collect();
        ends.sort_unstable();
        let mut qubits: Vec<usize> = ends.iter().map(|&(_, qubit)| qubit).collect();
        qubits.sort_unstable();

        let mut program = Program { qubits, operations: Vec::new(), footprints: Vec::new() };
        let mut ends = ends.into_iter().peekable();
        for next in ranks.into_iter().map(Some).chain([None]) {
            while let Some((rank, qubit)) =
                ends.next_if(|&(end, _)| next.is_none_or(|next| end <= next))
            {
                let action = Action::Finish(Arc::clone(&self.expectations[qubit]));
                program.push(action, vec![SlotLetter { slot: program.slot(qubit), code: 0 }], rank);
            }
            let Some(rank) = next else { break };
            let factors = self.gates[rank].legs.iter().map(|leg| SlotLetter {
                slot: program.slot(leg.qubit),
                code: leg.letter.map_or(0, Letter::code),
            });
            program.push(self.gates[rank].action.clone(), factors.collect(), rank);
        }
        program.find_last_rotations();
        program
    }

    /// The refusal of a sum that has outgrown its budget just before `position`.
    pub(super) fn outgrown<W: Word>(
        &self,
        program: &Program,
        position: usize,
        sum: &Sum<W>,
    ) -> Error {
        let (mut gates, footprint) = (Vec::new(), sum.footprint());
        for (operation, slots) in
            program.operations.iter().zip(&program.footprints).take(position).rev()
        {
            if !operation.is_finish()
                && slots & footprint != 0
                && self.gates[operation.rank].can_grow
            {
                let origin = self.bound.origin(self.gates[operation.rank].step);
                if gates.len() < GATES_NAMED && !gates.contains(origin) {
                    gates.push(origin.clone());
                }
            }
        }
        Error::SumBudget { gates, words: sum.terms().len() }
    }
}

impl Program {
    pub(super) fn slots(&self) -> usize {
        FIRST_SLOT as usize + self.qubits.len()
    }

    /// Whether a word lies on its qubits.
    pub(super) fn holds(&self, word: &PauliWord) -> bool {
        word.support().all(|qubit| self.qubits.binary_search(&qubit).is_ok())
    }

    /// A word on the program's qubits, on its slots.
    pub(super) fn localise<W: Word>(&self, word: &PauliWord) -> W {
        let mut local = W::identity(self.slots());
        for (qubit, letter) in word.iter() {
            local.toggle(SlotLetter { slot: self.slot(qubit), code: letter.code() });
        }
        local
    }

    /// The way back.
    pub(super) fn globalise(&self, local: &impl Word) -> PauliWord {
        let letters = (FIRST_SLOT..).map(|slot| Letter::from_code(local.code(slot)));
        self.qubits.iter().copied().zip(letters).collect()
    }

    fn slot(&self, qubit: usize) -> u32 {
        FIRST_SLOT + self.qubits.partition_point(|&other| other < qubit) as u32
    }

    fn push(&mut self, action: Action, factors: Vec<SlotLetter>, rank: usize) {
        self.footprints.push(factors.iter().fold(0, |all, factor| all | footprint_of(factor.slot)));
        let slots = [factors[0].slot, factors[factors.len() - 1].slot];
        self.operations.push(Operation { action, axis: Axis::new(factors), slots, rank, until: 0 });
    }

    fn find_last_rotations(&mut self) {
        let mut last = FxHashMap::default();
        for (position, operation) in self.operations.iter_mut().enumerate().rev() {
            if let Some(parameter) = operation.action.drawn() {
                operation.until = *last.entry(parameter).or_insert(position);
            }
        }
    }
}

impl Operation {
    pub(super) fn is_finish(&self) -> bool {
        matches!(self.action, Action::Finish(_))
    }

    /// Applies it to a sum. A trainable rotation takes its mean branch. One that is drawn has none,
    /// and the caller deals with it wherever it does not commute with the sum.
    #[inline(always)]
    pub(super) fn apply<W: Word>(&self, sum: &mut Sum<W>, rows: &Rows) {
        self.apply_as(&self.action, sum, rows);
    }

    /// The same with the `action` that it has on other rows.
    #[inline(always)]
    pub(super) fn apply_as<W: Word>(&self, action: &Action, sum: &mut Sum<W>, rows: &Rows) {
        match action {
            Action::Clifford(table) => sum.conjugate(self.slots, table),
            &Action::Fixed { cos, sin } => sum.mix(&self.axis, 1.0, cos, sin, rows),
            Action::Data(angles) => sum.rotate(&self.axis, angles, rows),
            Action::Noise(transfer) => match &**transfer {
                Transfer::Scales(scales) => sum.shrink(&self.axis, scales),
                Transfer::Mixes(shares) => sum.spread(self.slots[0], shares, rows),
            },
            Action::Finish(expectations) => sum.finish(self.slots[0], expectations, rows),
            Action::Branching(branches) => {
                let mean = branches.mean();
                sum.mix(&self.axis, mean.commuting, mean.cos, mean.sin, rows);
            }
            Action::Drawn(_) | Action::Formula(_) => debug_assert!(!sum.anticommutes(&self.axis)),
        }
    }
}
