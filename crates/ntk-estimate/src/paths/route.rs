//! A program made ready for sampling.

use pauli::{Letter, PauliWord};

use super::program::{Operation, Program, sole};
use super::{AXES, Visible, axis};

/// The most turns that one path may take the right way for free.
pub(super) const MAX_PASSES: u32 = 3;

#[derive(Clone, Debug)]
pub(super) enum Instruction {
    Cx(usize, usize),
    /// Two turns of weight 1 about different letters of one qubit, fused to stay in registers.
    TwoTurns(usize, [Letter; 2]),
    Turn(PauliWord, u64),
    /// A turn of weight 1 about the first letter, after which only the second can still be seen.
    ///
    /// A path that has a *pass* left takes that way and halves its weight, in place of
    /// tossing a coin. That is the same on average, and more paths are seen.
    Pass(usize, [Letter; 2]),
    Fixed(PauliWord),
    Flip(PauliWord),
    Finish {
        qubit: usize,
        visible: Visible,
        one_bit: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub(super) qubits: usize,
    pub(super) start: PauliWord,
    pub(super) instructions: Vec<Instruction>,
    /// The random planes that it uses.
    pub(super) turns: usize,
    pub(super) passes: u32,
    pub(super) key_bits: usize,
}

impl Route {
    /// Each pass about halves the variance and doubles the paths to be counted, which pays where
    /// the walk is long and few paths are seen. `scarce` says whether few are.
    pub(super) fn new(program: &Program, scarce: bool) -> Self {
        let turns =
            program.operations.iter().filter(|step| matches!(step, Operation::Turn(..))).count();
        let passes = if scarce { (turns / 16).max(1).ilog2().min(MAX_PASSES) } else { 0 };
        let goods = good_letters(program);

        let mut instructions = Vec::with_capacity(program.operations.len());
        for (operation, good) in program.operations.iter().zip(goods) {
            let instruction = match operation.clone() {
                Operation::Cx(control, target) => Instruction::Cx(control, target),
                Operation::Fixed(axis) => Instruction::Fixed(axis),
                Operation::Flip(axis) => Instruction::Flip(axis),
                Operation::Finish(qubit, visible) => {
                    Instruction::Finish { qubit, visible, one_bit: sole(visible).is_some() }
                }
                Operation::Turn(axis, weight) => match (single(&axis), good, instructions.last()) {
                    (Some((qubit, axis)), Some(good), _) if passes > 0 && weight == 1 => {
                        Instruction::Pass(qubit, [axis, good])
                    }
                    (Some((qubit, second)), _, Some(Instruction::Turn(before, 1)))
                        if weight == 1 =>
                    {
                        match single(before) {
                            Some((same, first)) if same == qubit && first != second => {
                                instructions.pop();
                                Instruction::TwoTurns(qubit, [first, second])
                            }
                            _ => Instruction::Turn(axis, weight),
                        }
                    }
                    _ => Instruction::Turn(axis, weight),
                },
            };
            instructions.push(instruction);
        }
        let Program { qubits, key_bits, .. } = *program;
        Self { qubits, start: program.start.clone(), instructions, turns, passes, key_bits }
    }
}

fn single(word: &PauliWord) -> Option<(usize, Letter)> {
    word.iter().next().filter(|_| word.weight() == 1)
}

/// For each operation that turns one qubit between two letters of which only one can still be
/// seen: that letter.
fn good_letters(program: &Program) -> Vec<Option<Letter>> {
    let mut hopeful: Vec<Visible> = vec![[true; 3]; program.qubits];
    let mut goods = vec![None; program.operations.len()];
    for (operation, good) in program.operations.iter().zip(&mut goods).rev() {
        let word = match operation {
            Operation::Finish(qubit, visible) => {
                hopeful[*qubit] = *visible;
                continue;
            }
            Operation::Cx(control, target) => {
                (hopeful[*control], hopeful[*target]) = ([true; 3], [true; 3]);
                continue;
            }
            Operation::Flip(_) => continue,
            Operation::Fixed(word) | Operation::Turn(word, _) => word,
        };
        let Some((qubit, letter)) = single(word) else {
            word.support().for_each(|qubit| hopeful[qubit] = [true; 3]);
            continue;
        };
        let (hopeful, [a, b]) = (&mut hopeful[qubit], [1, 2].map(|step| (axis(letter) + step) % 3));
        if matches!(operation, Operation::Fixed(_)) {
            hopeful.swap(a, b);
        } else if hopeful[a] != hopeful[b] {
            *good = Some(AXES[if hopeful[a] { a } else { b }]);
            (hopeful[a], hopeful[b]) = (true, true);
        }
    }
    goods
}
