//! The sizes of the light cones of all terms, from one pass through the circuit.
//!
//! In a ladder each of n cones holds n gates, so finding them one by one takes n² steps. But on any
//! one qubit, neighbouring terms mostly have the same letters. This pass keeps each run of such
//! terms as one, and takes a gate once for each run.

use std::collections::BTreeMap;
use std::ops::Range;

use pauli::Product;

use super::{Possible, Scene};
use crate::bind::step::Step;

/// The size of a light cone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ConeSize {
    /// Its qubits.
    pub qubits: usize,
    /// Its parameters.
    pub parameters: usize,
}

/// Terms that may all hold the same set of letters on a qubit.
#[derive(Clone, Debug)]
struct Run {
    terms: Range<usize>,
    letters: u8,
}

/// The runs of the terms whose cones have reached a qubit, in their order.
#[derive(Clone, Debug, Default)]
struct Runs(Vec<Run>);

impl Runs {
    fn push(&mut self, terms: Range<usize>, letters: u8) {
        match self.0.last_mut() {
            Some(last) if (last.terms.end, last.letters) == (terms.start, letters) => {
                last.terms.end = terms.end;
            }
            _ => self.0.push(Run { terms, letters }),
        }
    }

    fn letters(&self, term: usize) -> Option<u8> {
        let run = self.0.get(self.0.partition_point(|run| run.terms.end <= term))?;
        run.terms.contains(&term).then_some(run.letters)
    }

    fn terms(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|run| run.terms.clone())
    }
}

impl ConeSize {
    /// The sizes for `terms` at the end of a scene.
    pub(crate) fn of_each(
        terms: impl ExactSizeIterator<Item = Product>,
        scene: Scene<'_>,
    ) -> Vec<Self> {
        let Scene { steps, qubits, register } = scene;
        let (count, mut wires) = (terms.len(), vec![Runs::default(); qubits]);
        for (term, product) in terms.enumerate() {
            for (qubit, letters) in Possible::at_end(&[product]).0 {
                wires[qubit].push(term..term + 1, letters);
            }
        }
        let mut users: BTreeMap<usize, Vec<Range<usize>>> = BTreeMap::new();
        for step in steps.iter().rev() {
            let inside = pass(step, &mut wires);
            for parameter in step.parameters() {
                users.entry(parameter).or_default().extend(inside.iter().cloned());
            }
        }

        // A cone holds all of the register or none of it.
        let entangled = Vec::from_iter(register.iter().flat_map(|&qubit| wires[qubit].terms()));
        let holders =
            wires.iter().enumerate().map(|(qubit, runs)| match register.contains(&qubit) {
                true => entangled.clone(),
                false => runs.terms().collect(),
            });
        let sizes = counts(count, holders).into_iter().zip(counts(count, users.into_values()));
        sizes.map(|(qubits, parameters)| Self { qubits, parameters }).collect()
    }
}

/// Takes all terms back through a step, and gives those whose cones it lies in.
fn pass(step: &Step, wires: &mut [Runs]) -> Vec<Range<usize>> {
    let mut before = BTreeMap::new();
    for qubit in step.qubits() {
        before.entry(qubit).or_insert_with(|| std::mem::take(&mut wires[qubit]));
    }
    let ends = before.values().flat_map(Runs::terms).flat_map(|terms| [terms.start, terms.end]);
    let mut ends = Vec::from_iter(ends);
    ends.sort_unstable();
    ends.dedup();

    let mut inside = Vec::new();
    for terms in ends.windows(2).map(|ends| ends[0]..ends[1]) {
        let reached =
            before.iter().filter_map(|(&qubit, runs)| Some((qubit, runs.letters(terms.start)?)));
        let mut possible = Possible(reached.collect());
        if !possible.0.is_empty() && possible.pass(step) {
            inside.push(terms.clone());
        }
        for (qubit, letters) in possible.0 {
            wires[qubit].push(terms.clone(), letters);
        }
    }
    inside
}

/// For each of so many `terms`, how many of the `sets` hold it. The ranges of a set may overlap.
fn counts(terms: usize, sets: impl Iterator<Item = Vec<Range<usize>>>) -> Vec<usize> {
    let (mut beginning, mut ending) = (vec![0; terms + 1], vec![0; terms + 1]);
    for mut ranges in sets {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut covered = 0;
        for Range { start, end } in ranges {
            beginning[start.max(covered)] += 1;
            covered = end.max(covered);
            ending[covered] += 1;
        }
    }
    let open = |open: &mut usize, term: usize| {
        *open = *open + beginning[term] - ending[term];
        Some(*open)
    };
    (0..terms).scan(0, open).collect()
}
