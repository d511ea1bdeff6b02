//! Takes many paths through a route at once: `W` planes of 512 lanes.
//!
//! Each instruction loops over the planes, so that choosing it costs little beside its work.

use clifford_sim::sliced::Lanes;
use pauli::Letter::{self, X, Y, Z};
use pauli::PauliWord;

use super::counter::{Counter, full_add, read, transpose};
use super::route::{Instruction, MAX_PASSES, Route};

/// The X bits and the Z bits of one qubit, in each plane.
type Qubit<const W: usize> = [[Lanes; 2]; W];

/// Scratch memory for routes.
pub(super) struct Walker<const W: usize> {
    word: Vec<Qubit<W>>,
    counter: Counter<W>,
    key: Vec<[Lanes; W]>,
    /// One plane's keys, and its degrees behind the passes left, on their way to being read.
    readout: [Vec<Lanes>; 2],
}

/// The coins of one turn. Each plane's is the shared one, XOR its own.
#[derive(Clone, Copy)]
struct Coins<'a, const W: usize>(&'a Lanes, &'a [Lanes; W]);

impl<const W: usize> Coins<'_, W> {
    #[inline(always)]
    fn get(self, plane: usize) -> Lanes {
        *self.0 ^ self.1[plane]
    }
}

impl<const W: usize> Walker<W> {
    pub(super) fn new() -> Self {
        Self {
            word: Vec::new(),
            counter: Counter::new(),
            key: Vec::new(),
            readout: Default::default(),
        }
    }

    /// Walks the `lanes` of every plane. At its n-th turn, plane p takes the coin
    /// `shared[n] ^ sliding[p + n]`.
    ///
    /// For each path that can be seen, it appends to `hits` the degree times four plus the
    /// passes used, and then the words of the key.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        route: &Route,
        [shared, sliding]: [&[Lanes]; 2],
        lanes: Lanes,
        hits: &mut Vec<u64>,
    ) {
        let Self { word, counter, key, .. } = self;
        word.clear();
        word.resize(route.qubits, [[Lanes::NONE; 2]; W]);
        multiply(word, &route.start, &[Lanes::ALL; W]);
        counter.clear();
        key.clear();
        let mut alive = [lanes; W];
        // The two binary digits of the passes used.
        let mut used = [[Lanes::NONE; 2]; W];
        let limit = [1, 2].map(|digit| Lanes::splat(route.passes & digit == 0));
        let mut coins =
            shared.iter().zip(sliding.array_windows()).map(|(shared, own)| Coins(shared, own));
        let mut clash = [Lanes::NONE; W];

        for instruction in &route.instructions {
            match *instruction {
                Instruction::Cx(control, target) => {
                    let Ok([control, target]) = word.get_disjoint_mut([control, target]) else {
                        continue;
                    };
                    for plane in 0..W {
                        target[plane][0] ^= control[plane][0];
                        control[plane][1] ^= target[plane][1];
                    }
                }
                Instruction::TwoTurns(qubit, first, second) => {
                    let (Some(a), Some(b)) = (coins.next(), coins.next()) else { return };
                    let (qubit, ones) = (&mut word[qubit], counter.ones());
                    match (first, second) {
                        (X, Y) => two_turns(qubit, [(X, a), (Y, b)], ones, &mut clash),
                        (X, _) => two_turns(qubit, [(X, a), (Z, b)], ones, &mut clash),
                        (Y, X) => two_turns(qubit, [(Y, a), (X, b)], ones, &mut clash),
                        (Y, _) => two_turns(qubit, [(Y, a), (Z, b)], ones, &mut clash),
                        (_, X) => two_turns(qubit, [(Z, a), (X, b)], ones, &mut clash),
                        (_, _) => two_turns(qubit, [(Z, a), (Y, b)], ones, &mut clash),
                    }
                    counter.add(2, &clash);
                }
                Instruction::Turn(ref axis, weight) => {
                    let Some(coins) = coins.next() else { return };
                    anticommutes(word, axis, &mut clash);
                    counter.add(weight, &clash);
                    for (plane, clash) in clash.iter_mut().enumerate() {
                        *clash &= coins.get(plane);
                    }
                    multiply(word, axis, &clash);
                }
                Instruction::Pass { qubit, axis, good, weight } => {
                    let Some(coins) = coins.next() else { return };
                    let ([axis_x, axis_z], [good_x, good_z]) = (masks(axis), masks(good));
                    for (plane, [x, z]) in word[qubit].iter_mut().enumerate() {
                        let [low, high] = used[plane];
                        clash[plane] = (*x & axis_z) ^ (*z & axis_x);
                        let free = clash[plane] & !((low | limit[0]) & (high | limit[1]));
                        let is_bad = (*x & good_z) ^ (*z & good_x);
                        let turn = (free & is_bad) | ((clash[plane] ^ free) & coins.get(plane));
                        (*x, *z) = (*x ^ (turn & axis_x), *z ^ (turn & axis_z));
                        used[plane] = [low ^ free, high ^ (low & free)];
                    }
                    counter.add(weight, &clash);
                }
                Instruction::Fixed(ref axis) => {
                    anticommutes(word, axis, &mut clash);
                    multiply(word, axis, &clash);
                }
                Instruction::Flip(ref axis) => {
                    anticommutes(word, axis, &mut clash);
                    key.push(clash);
                }
                Instruction::Finish { qubit, visible, one_bit } => {
                    let [hides_x, hides_y, hides_z] =
                        [0, 1, 2].map(|axis| Lanes::splat(!visible[axis]));
                    let mut any = Lanes::NONE;
                    for (plane, &[x, z]) in word[qubit].iter().enumerate() {
                        alive[plane] &=
                            !((x & !z & hides_x) | (x & z & hides_y) | (z & !x & hides_z));
                        any |= alive[plane];
                        clash[plane] = if one_bit { x | z } else { x };
                    }
                    if !any.any() {
                        return;
                    }
                    key.push(clash);
                    if !one_bit {
                        key.push(word[qubit].map(|[_, z]| z));
                    }
                }
            }
        }
        self.read_hits(&alive, &used, hits);
    }

    #[inline(always)]
    fn read_hits(&mut self, alive: &[Lanes; W], used: &[[Lanes; 2]; W], hits: &mut Vec<u64>) {
        const { assert!(MAX_PASSES < 4) };
        let (digits, [key, degree]) = (self.counter.digits(), &mut self.readout);
        for plane in (0..W).filter(|&plane| alive[plane].any()) {
            key.clear();
            degree.clear();
            degree.extend(used[plane]);
            for digit in digits {
                degree.push(digit[plane]);
            }
            for bit in &self.key {
                key.push(bit[plane]);
            }
            transpose(degree);
            transpose(key);
            for (place, mut lanes) in alive[plane].0.into_iter().enumerate() {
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
}

#[inline(always)]
fn masks(letter: Letter) -> [Lanes; 2] {
    [Lanes::splat(letter.has_x()), Lanes::splat(letter.has_z())]
}

/// Takes two turns, and adds the two bits that say whether they anticommuted to `ones`.
#[inline(always)]
fn two_turns<const W: usize>(
    qubit: &mut Qubit<W>,
    [first, second]: [(Letter, Coins<'_, W>); 2],
    ones: &mut [Lanes; W],
    carries: &mut [Lanes; W],
) {
    for plane in 0..W {
        let mut bits = qubit[plane];
        let a = turn(&mut bits, first.0, first.1.get(plane));
        let b = turn(&mut bits, second.0, second.1.get(plane));
        qubit[plane] = bits;
        (ones[plane], carries[plane]) = full_add(a, b, ones[plane]);
    }
}

/// Turns a qubit about a letter where it anticommutes and the `coin` is set. Returns the lanes
/// where it anticommutes.
#[inline(always)]
fn turn([x, z]: &mut [Lanes; 2], letter: Letter, coin: Lanes) -> Lanes {
    let [letter_x, letter_z] = masks(letter);
    let clash = (*x & letter_z) ^ (*z & letter_x);
    *x ^= clash & coin & letter_x;
    *z ^= clash & coin & letter_z;
    clash
}

#[inline(always)]
fn anticommutes<const W: usize>(word: &[Qubit<W>], axis: &PauliWord, clash: &mut [Lanes; W]) {
    *clash = [Lanes::NONE; W];
    for (qubit, letter) in axis.iter() {
        let [letter_x, letter_z] = masks(letter);
        for (clash, &[x, z]) in clash.iter_mut().zip(&word[qubit]) {
            *clash ^= (x & letter_z) ^ (z & letter_x);
        }
    }
}

#[inline(always)]
fn multiply<const W: usize>(word: &mut [Qubit<W>], axis: &PauliWord, lanes: &[Lanes; W]) {
    for (qubit, letter) in axis.iter() {
        let [letter_x, letter_z] = masks(letter);
        for ([x, z], &lanes) in word[qubit].iter_mut().zip(lanes) {
            *x ^= lanes & letter_x;
            *z ^= lanes & letter_z;
        }
    }
}
