//! A program made ready for sampling.

use pauli::{Letter, PauliWord};

use super::decay::Decay;
use super::program::{Operation, Program};
use super::slots::Slots;
use super::support::Support;
use super::tag::MAX_PASSES;
use crate::features::visible::{AXES, Visible, axis, sole};

/// A path gets its first pass at twice this many rotations, and one more for each doubling.
const ROTATIONS_WITHOUT_A_PASS: usize = 16;

/// A walk looks whether it can stop only while so many operations are left for each slot.
const WORTH_A_LOOK: usize = 16;

/// An [`Operation`] on [slots](super::slots), or a quicker form of some.
#[derive(Clone, Debug)]
pub(super) enum Instruction {
    Cx {
        control: usize,
        target: usize,
    },
    /// Two rotations of weight 1 about different letters of one qubit, fused to stay in registers.
    TwoRotations {
        qubit: usize,
        axes: [Letter; 2],
    },
    Rotation {
        axis: PauliWord,
        weight: u64,
    },
    /// A rotation of weight 1, after which only the `good` letter can still be seen.
    ///
    /// A path that has a *pass* left takes that way and halves its weight, in place of
    /// tossing a coin. That is the same on average, and more paths are seen.
    Pass {
        qubit: usize,
        axis: Letter,
        good: Letter,
    },
    Turn(PauliWord),
    Flip(PauliWord),
    Noise(Decay),
    /// A path that anticommutes with this word leaves the [`Support`].
    Fence(PauliWord),
    /// The walk ends here if every path that is alive holds the identity, as is soon the case along a ladder.
    StopIfEmpty,
    Finish {
        qubit: usize,
        visible: Visible,
        one_bit: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub(super) slots: usize,
    pub(super) start: PauliWord,
    pub(super) instructions: Vec<Instruction>,
    /// Its trainable rotations, each of which takes a random plane.
    pub(super) rotations: usize,
    pub(super) passes: u32,
    pub(super) key_bits: usize,
    /// Whether only the paths that have met a fence count, as the others are summed exactly.
    pub(super) is_stratified: bool,
}

impl Route {
    /// Each pass about halves the variance and doubles the paths to be counted, which pays where
    /// the walk is long and few paths are seen. `scarce` says whether few are.
    pub(super) fn new(program: &Program, support: Option<&Support>, scarce: bool) -> Self {
        let rotations = program.rotations();
        let earned = (rotations / ROTATIONS_WITHOUT_A_PASS).max(1).ilog2();
        let passes = if scarce { earned.min(MAX_PASSES) } else { 0 };
        let goods = good_letters(program);

        let mut instructions = Vec::with_capacity(program.operations.len());
        let mut slots = Slots::new(program.qubits);
        let start = slots.word(&program.start);
        for (position, (operation, good)) in program.operations.iter().zip(goods).enumerate() {
            let fence = support.and_then(|support| support.fence(operation));
            instructions.extend(fence.map(|fence| Instruction::Fence(slots.word(&fence))));
            let instruction = match slots.operation(operation) {
                Operation::Cx { control, target } => Instruction::Cx { control, target },
                Operation::Turn(axis) => Instruction::Turn(axis),
                Operation::Flip(axis) => Instruction::Flip(axis),
                Operation::Noise(decay) => Instruction::Noise(decay),
                Operation::Finish { qubit, visible } => {
                    Instruction::Finish { qubit, visible, one_bit: sole(visible).is_some() }
                }
                Operation::Rotation { axis, weight } => {
                    match (axis.as_single(), good, instructions.last()) {
                        (Some((qubit, axis)), Some(good), _) if passes > 0 && weight == 1 => {
                            Instruction::Pass { qubit, axis, good }
                        }
                        (
                            Some((qubit, second)),
                            _,
                            Some(Instruction::Rotation { axis: before, weight: 1 }),
                        ) if weight == 1 => match before.as_single() {
                            Some((same, first)) if same == qubit && first != second => {
                                instructions.pop();
                                Instruction::TwoRotations { qubit, axes: [first, second] }
                            }
                            _ => Instruction::Rotation { axis, weight },
                        },
                        _ => Instruction::Rotation { axis, weight },
                    }
                }
            };
            let has_finished = matches!(instruction, Instruction::Finish { .. });
            instructions.push(instruction);
            if has_finished && program.operations.len() - position > WORTH_A_LOOK * slots.count {
                instructions.push(Instruction::StopIfEmpty);
            }
        }
        let (key_bits, is_stratified) = (program.key_bits, support.is_some());
        Self { slots: slots.count, start, instructions, rotations, passes, key_bits, is_stratified }
    }
}

/// For each rotation that moves one qubit between two letters of which only one can still be
/// seen: that letter.
fn good_letters(program: &Program) -> Vec<Option<Letter>> {
    let mut hopeful: Vec<Visible> = vec![[true; 3]; program.qubits];
    let mut goods = vec![None; program.operations.len()];
    for (operation, good) in program.operations.iter().zip(&mut goods).rev() {
        let word = match operation {
            Operation::Finish { qubit, visible } => {
                hopeful[*qubit] = *visible;
                continue;
            }
            Operation::Cx { control, target } => {
                (hopeful[*control], hopeful[*target]) = ([true; 3], [true; 3]);
                continue;
            }
            Operation::Flip(_) | Operation::Noise(_) => continue,
            Operation::Turn(word) | Operation::Rotation { axis: word, .. } => word,
        };
        let Some((qubit, letter)) = word.as_single() else {
            word.support().for_each(|qubit| hopeful[qubit] = [true; 3]);
            continue;
        };
        let (hopeful, [a, b]) = (&mut hopeful[qubit], [1, 2].map(|step| (axis(letter) + step) % 3));
        if matches!(operation, Operation::Turn(_)) {
            hopeful.swap(a, b);
        } else if hopeful[a] != hopeful[b] {
            *good = Some(AXES[if hopeful[a] { a } else { b }]);
            (hopeful[a], hopeful[b]) = (true, true);
        }
    }
    goods
}
