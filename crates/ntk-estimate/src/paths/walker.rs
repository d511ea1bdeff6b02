//! Takes 512 paths through a program at once, one in each lane.

use clifford_sim::sliced::Lanes;
use pauli::{Letter, PauliWord};

use super::Visible;
use super::counter::{Counter, full_add, read, transpose};
use super::program::{Operation, Program, sole};

/// A program's operations, with its commonest sequences fused so that they stay in registers.
#[derive(Clone, Debug)]
enum Instruction {
    Cx(u32, u32),
    /// Two turns of weight 1 on one qubit.
    TwoTurns(u32, Letter, Letter),
    Finish(u32, Visible, bool),
    Other(Box<Operation>),
}

/// A [`Program`] made ready for a [`Walker`].
#[derive(Clone, Debug)]
pub(super) struct Route {
    qubits: usize,
    start: PauliWord,
    instructions: Vec<Instruction>,
    degree: u64,
    /// The random planes that it uses.
    pub(super) turns: usize,
}

impl Route {
    pub(super) fn new(program: &Program) -> Self {
        let single = |operation: Option<&Operation>| match operation {
            Some(Operation::Turn(axis, 1)) if axis.weight() == 1 => axis.iter().next(),
            _ => None,
        };
        let mut instructions = Vec::new();
        let mut operations = program.operations.iter().peekable();
        while let Some(operation) = operations.next() {
            instructions.push(
                match (operation, single(Some(operation)), single(operations.peek().copied())) {
                    (_, Some((qubit, first)), Some((next, second))) if qubit == next => {
                        operations.next();
                        Instruction::TwoTurns(qubit as u32, first, second)
                    }
                    (&Operation::Cx(control, target), ..) => {
                        Instruction::Cx(control as u32, target as u32)
                    }
                    (&Operation::Finish(qubit, visible), ..) => {
                        Instruction::Finish(qubit as u32, visible, sole(visible).is_some())
                    }
                    _ => Instruction::Other(Box::new(operation.clone())),
                },
            );
        }
        let weights = program.operations.iter().filter_map(|operation| match operation {
            Operation::Turn(_, weight) => Some(*weight),
            _ => None,
        });
        let (turns, degree) = (weights.clone().count(), weights.sum());
        Self { qubits: program.qubits, start: program.start.clone(), instructions, degree, turns }
    }
}

/// Scratch memory for routes.
#[derive(Default)]
pub(super) struct Walker {
    /// The X bits and the Z bits of each qubit.
    word: Vec<[Lanes; 2]>,
    counter: Counter,
    key: Vec<Lanes>,
    degree: Vec<Lanes>,
}

impl Walker {
    /// Walks the lanes of `alive`. For each path that can be seen, it appends the degree and the
    /// key to `hits`. The n-th turn is taken where the n-th planes of the two `coins` differ.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        route: &Route,
        coins: [&[Lanes]; 2],
        mut alive: Lanes,
        hits: &mut Vec<u64>,
    ) {
        let Self { word, counter, key, degree } = self;
        word.clear();
        word.resize(route.qubits, [Lanes::NONE; 2]);
        multiply(word, &route.start, Lanes::ALL);
        counter.reset(route.degree);
        key.clear();

        let [left, right] = coins.map(|coins| &coins[..route.turns]);
        let (mut turn, mut ones) = (0, Lanes::NONE);
        for instruction in &route.instructions {
            match *instruction {
                Instruction::Cx(control, target) => {
                    let (x, z) = (word[control as usize][0], word[target as usize][1]);
                    word[target as usize][0] ^= x;
                    word[control as usize][1] ^= z;
                }
                Instruction::TwoTurns(qubit, first, second) => {
                    let mut bits = word[qubit as usize];
                    let a = turn_one(&mut bits, first, left[turn] ^ right[turn]);
                    let b = turn_one(&mut bits, second, left[turn + 1] ^ right[turn + 1]);
                    word[qubit as usize] = bits;
                    let carry;
                    (ones, carry) = full_add(a, b, ones);
                    counter.add(1, carry);
                    turn += 2;
                }
                Instruction::Finish(qubit, visible, one_bit) => {
                    let [x, z] = word[qubit as usize];
                    alive &= !(x & !z) | Lanes::splat(visible[0]);
                    alive &= !(x & z) | Lanes::splat(visible[1]);
                    alive &= !(z & !x) | Lanes::splat(visible[2]);
                    if !alive.any() {
                        return;
                    }
                    if one_bit { key.push(x | z) } else { key.extend([x, z]) }
                }
                Instruction::Other(ref operation) => match **operation {
                    Operation::Fixed(ref axis) => {
                        let clash = anticommutes(word, axis);
                        multiply(word, axis, clash);
                    }
                    Operation::Turn(ref axis, mut weight) => {
                        let clash = anticommutes(word, axis);
                        multiply(word, axis, clash & (left[turn] ^ right[turn]));
                        while weight != 0 {
                            counter.add(weight.trailing_zeros() as usize, clash);
                            weight &= weight - 1;
                        }
                        turn += 1;
                    }
                    Operation::Flip(ref axis) => key.push(anticommutes(word, axis)),
                    Operation::Cx(..) | Operation::Finish(..) => {}
                },
            }
        }

        counter.add(0, ones);
        degree.clear();
        counter.digits(degree);
        transpose(degree);
        transpose(key);
        for (place, mut lanes) in alive.0.into_iter().enumerate() {
            while lanes != 0 {
                let lane = 64 * place + lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                hits.push(read(degree, lane));
                for planes in key.chunks(64) {
                    hits.push(read(planes, lane));
                }
            }
        }
    }
}

/// Turns one qubit about a letter where it anticommutes and the `coin` is set. Returns the lanes
/// where it anticommutes.
#[inline(always)]
fn turn_one([x, z]: &mut [Lanes; 2], letter: Letter, coin: Lanes) -> Lanes {
    match letter {
        Letter::I => Lanes::NONE,
        Letter::X => {
            *x ^= *z & coin;
            *z
        }
        Letter::Z => {
            *z ^= *x & coin;
            *x
        }
        Letter::Y => {
            let clash = *x ^ *z;
            *x ^= clash & coin;
            *z ^= clash & coin;
            clash
        }
    }
}

#[inline(always)]
fn anticommutes(word: &[[Lanes; 2]], axis: &PauliWord) -> Lanes {
    let mut clash = Lanes::NONE;
    for (qubit, letter) in axis.iter() {
        if letter.has_z() {
            clash ^= word[qubit][0];
        }
        if letter.has_x() {
            clash ^= word[qubit][1];
        }
    }
    clash
}

#[inline(always)]
fn multiply(word: &mut [[Lanes; 2]], axis: &PauliWord, lanes: Lanes) {
    for (qubit, letter) in axis.iter() {
        if letter.has_x() {
            word[qubit][0] ^= lanes;
        }
        if letter.has_z() {
            word[qubit][1] ^= lanes;
        }
    }
}
