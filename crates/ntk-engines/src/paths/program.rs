//! A light cone as a program without signs, which both sampling and the exact method run.

use clifford_sim::Gate;
use pauli::{Letter, PauliWord};
use qnn_circuit::bound::{CliffordStep, CliffordView};

use super::decay::Decay;
use super::group::PathGroup;
use super::schedule::{Event, schedule};
use crate::features::feature::{Decoder, FlipSites};
use crate::features::visible::{Visible, sole};

/// A change to the word that a path holds. Qubits are counted within the cone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Cx {
        control: usize,
        target: usize,
    },
    /// A quarter turn: a word that anticommutes with the axis is multiplied by it.
    Turn(PauliWord),
    /// A trainable rotation, with its weight s²: such a word is multiplied by it half of the time.
    Rotation {
        axis: PauliWord,
        weight: u64,
    },
    /// A Pauli gate of some inputs: the next bit of the key says whether the word anticommutes.
    Flip(PauliWord),
    /// Pauli noise, which takes some of a path's weight.
    Noise(Decay),
    /// A qubit is done. A path ends here if its letter is not visible. Otherwise the letter goes
    /// into the key: as one bit if only one letter is visible, or else as its X and Z bits.
    Finish {
        qubit: usize,
        visible: Visible,
    },
}

/// Cones of the same shape have equal programs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Program {
    pub(super) qubits: usize,
    pub(super) start: PauliWord,
    pub(super) operations: Vec<Operation>,
    pub(super) key_bits: usize,
}

impl Program {
    /// The number of its trainable rotations.
    pub(super) fn rotations(&self) -> usize {
        self.operations.iter().filter(|step| matches!(step, Operation::Rotation { .. })).count()
    }
}

/// A group's program, the parameter of each of its rotations, and the meaning of its keys.
pub(super) struct CompiledGroup {
    pub(super) program: Program,
    pub(super) parameters: Vec<usize>,
    pub(super) decoder: Decoder,
}

pub(super) fn compile(
    view: &CliffordView<'_>,
    visible: &[Visible],
    flip_sites: &FlipSites,
    group: PathGroup,
) -> CompiledGroup {
    let bound = view.bound();
    let cone = &bound.cones()[group.leader];
    let local = |qubit: usize| cone.qubits().partition_point(|&other| other < qubit);
    let localise = |word: &PauliWord| word.renumbered(local);
    let mut operations = Vec::with_capacity(cone.steps().len() + cone.qubits().len());
    let mut parameters = Vec::with_capacity(cone.parameters().len());
    let mut decoder = Decoder { bits: Vec::new(), members: group.members, degree: 0 };

    for event in schedule(view, group.leader) {
        let (index, step) = match event {
            Event::Step { index, step } => (index, step),
            Event::Finish(qubit) => {
                // Another term of the group may see a letter that the leader does not.
                let shifted =
                    decoder.members.iter().any(|term| term.shift.letter(qubit) != Letter::I);
                let visible = if shifted { [true; 3] } else { visible[qubit] };
                match sole(visible) {
                    Some(letter) => decoder.bits.push((qubit, letter)),
                    None => decoder.bits.extend([(qubit, Letter::X), (qubit, Letter::Z)]),
                }
                operations.push(Operation::Finish { qubit: local(qubit), visible });
                continue;
            }
        };
        match step {
            CliffordStep::Fixed(clifford) => match clifford.as_gate() {
                Some((Gate::Cx, &[control, target])) => {
                    operations
                        .push(Operation::Cx { control: local(control), target: local(target) });
                }
                _ => {
                    let odd =
                        clifford.turns().into_iter().rev().filter(|(_, turns)| turns % 2 == 1);
                    operations.extend(odd.map(|(axis, _)| Operation::Turn(localise(&axis))));
                }
            },
            CliffordStep::Data { axis, quarters } => {
                decoder.bits.push((flip_sites[&index], Letter::Z));
                operations.push(Operation::Flip(localise(axis)));
                if quarters.get(0) % 2 == 1 {
                    operations.push(Operation::Turn(localise(axis)));
                }
            }
            CliffordStep::Noise(noise) => {
                let qubits = noise.qubits.iter().map(|&qubit| local(qubit));
                operations.push(Operation::Noise(Decay::new(qubits, noise.scales)));
            }
            &CliffordStep::Trainable { axis, parameter, weight, .. } => {
                decoder.degree += weight;
                parameters.push(parameter);
                operations.push(Operation::Rotation { axis: localise(axis), weight });
            }
        }
    }
    let start = localise(&bound.observable().terms()[group.leader].1);
    let key_bits = decoder.bits.len();
    let program = Program { qubits: cone.qubits().len(), start, operations, key_bits };
    CompiledGroup { program, parameters, decoder }
}
