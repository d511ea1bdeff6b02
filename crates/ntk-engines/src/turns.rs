//! A Clifford circuit as one list of rotations about Pauli words, for the engines that take the
//! whole observable back at once and so need no light cones.

use clifford_sim::{Gate, turn_preimage};
use pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::Bound;
use qnn_circuit::bound::{CliffordStep, CliffordView, Column, FixedGates, Step, Transfer};

use crate::Problem;
use crate::engine::{Refusal, on_clifford_points};
use crate::features::feature::flip_site;
use crate::features::visible::expectation;
use crate::groups::TermGroups;

/// A rotation about a word on the wires.
#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub(crate) axis: PauliWord,
    pub(crate) angle: Angle,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Angle {
    /// From one to three quarter turns.
    Quarters(u8),
    /// A uniform angle, which adds `weight` to the degree of a path that it can turn.
    Uniform { parameter: usize, weight: u64 },
}

/// Pauli errors on one or two wires.
#[derive(Clone, Debug)]
pub(crate) struct Errors {
    /// The number of turns that a word meets first, on its way back.
    after: usize,
    pub(crate) wires: Vec<usize>,
    scales: Vec<f64>,
}

impl Errors {
    /// The factor on a word with these letters on the wires.
    pub(crate) fn scale(&self, letters: impl DoubleEndedIterator<Item = Letter>) -> f64 {
        self.scales[Transfer::place(letters)]
    }
}

/// What a word meets.
pub(crate) enum Event<'a> {
    Turn(&'a Turn),
    Errors(&'a Errors),
}

/// The rotations of a circuit whose inputs differ only in the product state and in Pauli gates.
///
/// Wire q ends in qubit q. A swap is no rotation, but crosses two wires. A Pauli gate that only
/// some inputs apply is controlled by one more wire, which starts in |1⟩ for those inputs.
#[derive(Clone, Debug)]
pub(crate) struct Turns {
    /// Latest first.
    pub(crate) turns: Vec<Turn>,
    /// The noise among them, latest first. An engine that takes it reads the [events](Self::events).
    errors: Vec<Errors>,
    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of the state in which each wire starts.
    pub(crate) states: Vec<[Column; 3]>,
    pub(crate) rows: usize,
    pub(crate) parameters: usize,
}

/// The terms of an observable, sorted by the rotations that they anticommute with.
pub(crate) struct Sorted<'a> {
    /// Those that share some. They take the same paths, and products across groups average to zero.
    pub(crate) groups: Vec<Vec<&'a (f64, PauliWord)>>,
    /// For each row, the sum of the terms that no rotation turns.
    pub(crate) steady: Vec<f64>,
}

impl Turns {
    /// Whether a problem's circuit has this form.
    pub(crate) fn suit(problem: &Problem) -> Result<(), Refusal> {
        on_clifford_points(problem)?;
        if problem.request.needs_guarantee {
            return Err(Refusal::Described(
                "an epsilon, since its error is no proven bound".into(),
            ));
        }
        let bound = &problem.bound;
        let is_wide = |step: &Step| matches!(step, Step::Noise(noise) if noise.qubits().len() > 2);
        if let Some((index, _)) = bound.seen_steps().find(|(_, step)| is_wide(step)) {
            let origin = bound.origin(index);
            return Err(Refusal::Described(format!(
                "errors on three qubits or more, as in {origin}"
            )));
        }
        match bound.facts().fixed_gates {
            FixedGates::Flips => Ok(()),
            FixedGates::Cliffords | FixedGates::Any(_) => Err(Refusal::Described(
                "inputs that choose gates other than Paulis after the product state".into(),
            )),
        }
    }

    pub(crate) fn new(view: &CliffordView<'_>) -> Self {
        let bound = view.bound();
        let mut wires: Vec<usize> = (0..bound.qubits()).collect();
        let (mut turns, mut errors, mut controls) = (Vec::new(), Vec::new(), Vec::new());
        for (index, step) in view.steps().rev() {
            let on_wires = |axis: &PauliWord| axis.renumbered(|qubit| wires[qubit]);
            let after = turns.len();
            let mut push = |axis: PauliWord, angle| {
                if axis.weight() > 0 && !matches!(angle, Angle::Quarters(0)) {
                    turns.push(Turn { axis, angle });
                }
            };
            match step {
                CliffordStep::Fixed(clifford) => match clifford.as_gate() {
                    Some((Gate::Swap, &[a, b])) => wires.swap(a, b),
                    _ => (clifford.turns().iter().rev())
                        .for_each(|(axis, turns)| push(on_wires(axis), Angle::Quarters(*turns))),
                },
                CliffordStep::Data { axis, quarters } => {
                    // A half turn if the control is 1 is a quarter turn, less one about Z⊗axis.
                    let mut controlled = on_wires(axis);
                    controlled.set(bound.qubits() + controls.len(), Letter::Z);
                    push(on_wires(axis), Angle::Quarters(1 + quarters.get(0) % 2));
                    push(controlled, Angle::Quarters(3));
                    controls.push(flip_site(quarters, bound.rows()));
                }
                &CliffordStep::Trainable { axis, parameter, weight, .. } => {
                    push(on_wires(axis), Angle::Uniform { parameter, weight });
                }
                CliffordStep::Noise(_) if !bound.seen()[index] => {}
                CliffordStep::Noise(noise) => {
                    let wires = noise.qubits.iter().map(|&qubit| wires[qubit]).collect();
                    errors.push(Errors { after, wires, scales: noise.scales.to_vec() });
                }
            }
        }
        let mut qubits: Vec<usize> = (0..bound.qubits()).collect();
        qubits.sort_unstable_by_key(|&qubit| wires[qubit]);
        let states = qubits.iter().map(|&qubit| bound.bloch(qubit).clone()).chain(controls);
        Self {
            turns,
            errors,
            states: states.collect(),
            rows: bound.rows(),
            parameters: bound.parameters(),
        }
    }

    /// The turns and the noise, latest first.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let (mut errors, mut passed) = (self.errors.iter().peekable(), 0);
        std::iter::from_fn(move || {
            if let Some(errors) = errors.next_if(|errors| errors.after == passed) {
                return Some(Event::Errors(errors));
            }
            passed += 1;
            self.turns.get(passed - 1).map(Event::Turn)
        })
    }

    /// The expectation of a word at the start.
    fn value(&self, word: &PauliWord, row: usize) -> f64 {
        word.iter().map(|(wire, letter)| expectation(&self.states[wire], letter, row)).product()
    }

    /// That of a sum of words.
    pub(crate) fn sum(&self, words: &[(f64, PauliWord)], row: usize) -> f64 {
        words.iter().map(|(share, word)| share * self.value(word, row)).sum()
    }

    /// The path of a word on which no trainable rotation turns: its factor and its end.
    pub(crate) fn straight(&self, word: &PauliWord) -> (f64, PauliWord) {
        let (mut factor, mut word) = (1.0, word.clone());
        for event in self.events() {
            factor *= match event {
                Event::Turn(&Turn { ref axis, angle: Angle::Quarters(quarters) }) => {
                    turn_preimage(axis, quarters, &mut word).re()
                }
                Event::Turn(_) => 1.0,
                Event::Errors(errors) => {
                    errors.scale(errors.wires.iter().map(|&wire| word.letter(wire)))
                }
            };
        }
        (factor, word)
    }

    /// The groups stand in the order of their signatures, which does not depend on that of the terms.
    pub(crate) fn sort<'a>(&self, bound: &Bound, observable: &'a PauliSum) -> Sorted<'a> {
        let (terms, mut steady) = (observable.terms(), vec![0.0; self.rows]);
        let TermGroups { mut groups, constant } = TermGroups::new(bound, terms);
        for (coefficient, word) in constant.into_iter().map(|term| &terms[term]) {
            let (factor, end) = self.straight(word);
            for (row, sum) in steady.iter_mut().enumerate() {
                *sum += coefficient * factor * self.value(&end, row);
            }
        }
        groups.sort_unstable();
        let members =
            |(_, group): (_, Vec<usize>)| group.into_iter().map(|term| &terms[term]).collect();
        Sorted { groups: groups.into_iter().map(members).collect(), steady }
    }
}
