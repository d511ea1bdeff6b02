//! The terms taken back through the mean of every trainable rotation.
//!
//! What is left at the end is the mean m. Everything else in f leaves this *mean observable* at one rotation,
//! by another branch. Parts that leave at different rotations are uncorrelated, and parts that
//! leave at the same one must walk together.

use std::collections::BTreeMap;

use pauli::PauliWord;
use pauli::packed::{Axis, LongWord};
use rayon::prelude::*;

use super::gates::Action;
use super::program::{Finishing, ScheduledCircuit};
use super::sum::{Sum, Value};
use crate::Result;

/// The words that the mean observables of all terms may take through a gate, about two seconds' worth, and
/// those that each may take however many there are.
const MAX_WORK: usize = 1 << 25;
const MAX_WORK_A_GATE: usize = 16;

/// Words that walk together, and the terms that they came from.
#[derive(Debug, Default)]
pub(super) struct Part {
    pub(super) words: Vec<(PauliWord, Value)>,
    pub(super) terms: Vec<usize>,
}

#[derive(Debug, Default)]
pub(super) struct MeanObservable {
    /// The part of m that is known exactly, for each input.
    pub(super) mean: Vec<f64>,
    /// By the rank of a rotation, the words of the mean observable that anticommute with it.
    pub(super) sides: BTreeMap<usize, Part>,
    /// The mean observable cannot be followed past a drawn rotation that changes it. This is the rank of the
    /// first such, and all that the mean observable holds there.
    pub(super) rest: Option<(usize, Part)>,
}

/// The mean observable of one term.
#[derive(Default)]
struct Stem {
    sides: Vec<(usize, Vec<(PauliWord, Value)>)>,
    /// The words at its end.
    words: Vec<(PauliWord, Value)>,
    /// The rank of the drawn rotation that stopped it.
    stopped: Option<usize>,
}

impl MeanObservable {
    pub(super) fn new(circuit: &ScheduledCircuit) -> Result<Self> {
        let stems = Stem::of_each_term(circuit, usize::MAX)?;
        match stems.iter().filter_map(|stem| stem.stopped).min() {
            Some(rank) => Self::up_to(circuit, Some(rank)),
            None => Ok(Self::of_stems(circuit, stems, None)),
        }
    }

    /// The same, where it is known at which rank it is `stopped`.
    pub(super) fn up_to(circuit: &ScheduledCircuit, stopped: Option<usize>) -> Result<Self> {
        Ok(Self::of_stems(
            circuit,
            Stem::of_each_term(circuit, stopped.unwrap_or(usize::MAX))?,
            stopped,
        ))
    }

    fn of_stems(circuit: &ScheduledCircuit, stems: Vec<Stem>, stopped: Option<usize>) -> Self {
        let mut mean_observable = Self { mean: vec![0.0; circuit.rows.count], ..Self::default() };
        let mut rest = Part::default();
        for (term, stem) in stems.into_iter().enumerate() {
            for (rank, words) in stem.sides {
                mean_observable.sides.entry(rank).or_default().join(term, words);
            }
            let (constants, words): (Vec<_>, Vec<_>) =
                stem.words.into_iter().partition(|(word, _)| word.weight() == 0);
            for (_, value) in constants {
                for (row, mean) in mean_observable.mean.iter_mut().enumerate() {
                    *mean += match &value {
                        Value::Constant(value) => *value,
                        Value::Varying(values) => values.as_flattened()[row],
                    };
                }
            }
            rest.join(term, words);
        }
        mean_observable.rest = stopped.map(|rank| (rank, rest));
        mean_observable
    }
}

impl Part {
    fn join(&mut self, term: usize, words: Vec<(PauliWord, Value)>) {
        if !words.is_empty() {
            self.terms.push(term);
            self.words.extend(words);
        }
    }
}

impl Stem {
    fn of_each_term(circuit: &ScheduledCircuit, end: usize) -> Result<Vec<Self>> {
        (0..circuit.bound.cones().len())
            .into_par_iter()
            .map(|term| Self::new(circuit, term, end))
            .collect()
    }

    /// Follows a term up to the gate of rank `end`.
    fn new(circuit: &ScheduledCircuit, term: usize, end: usize) -> Result<Self> {
        let (terms, rows) = (circuit.bound.observable().terms(), &circuit.rows);
        let (coefficient, word) = &terms[term];
        let program = circuit.program(word.support(), circuit.ranks(&[term], 0), Finishing::InStep);
        let mut sum = Sum::<LongWord>::new();
        sum.reset(program.localise(word), *coefficient);
        let words = |sum: &Sum<LongWord>, axis: Option<&Axis>| {
            let terms = sum.terms().iter().enumerate();
            let terms =
                terms.filter(|(_, term)| axis.is_none_or(|axis| axis.anticommutes(&term.word)));
            terms
                .map(|(at, term)| (program.globalise(&term.word), sum.coefficient(at, rows)))
                .collect()
        };

        let mut stem = Self::default();
        let mut work_left = MAX_WORK / terms.len() + MAX_WORK_A_GATE * program.operations.len();
        for (position, operation) in program.operations.iter().enumerate() {
            if operation.rank >= end || sum.terms().is_empty() {
                break;
            }
            let changes = || sum.anticommutes(&operation.axis);
            if operation.action.drawn().is_some() && changes() {
                stem.stopped = Some(operation.rank);
                break;
            }
            if matches!(operation.action, Action::Branching(_)) && changes() {
                stem.sides.push((operation.rank, words(&sum, Some(&operation.axis))));
                // Those words are kept, so they count for more than a step.
                work_left = work_left.saturating_sub(sum.blocks());
            }
            operation.apply(&mut sum, rows);
            work_left = work_left.saturating_sub(sum.terms().len());
            if sum.terms().len() > circuit.max_words || work_left == 0 && sum.terms().len() > 1 {
                return Err(circuit.outgrown(&program, position + 1, &sum));
            }
        }
        Ok(Self { words: words(&sum, None), ..stem })
    }
}
