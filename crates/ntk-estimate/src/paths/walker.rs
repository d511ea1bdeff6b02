//! Takes many paths through a route at once: `W` planes of 512 lanes.
//!
//! Each instruction loops over the planes, so that choosing it costs little beside its work.

use clifford_sim::sliced::{Lanes, Simd, plane_by_plane};
use pauli::Letter::{self, X, Y, Z};
use pauli::PauliWord;

use super::counter::{Counter, full_add};
use super::hits::Reader;
use super::route::{Instruction, MAX_PASSES, Route};

/// The X bits and the Z bits of one qubit, in each plane.
type Qubit<const W: usize> = [[Lanes; 2]; W];

/// Scratch memory for routes.
pub(super) struct Walker<const W: usize> {
    word: Vec<Qubit<W>>,
    counter: Counter<W>,
    key: Vec<[Lanes; W]>,
    reader: Reader,
}

/// The coins of one turn. Each plane's is the shared one, XOR its own.
#[derive(Clone, Copy)]
struct Coins<'a, const W: usize>(Lanes, &'a [Lanes; W]);

impl<const W: usize> Coins<'_, W> {
    #[inline(always)]
    fn get(self, plane: usize) -> Lanes {
        self.0 ^ self.1[plane]
    }
}

/// Calls a function with two different letters as constants, so that their masks fold away.
macro_rules! with_letters {
    ($letters:expr, $function:ident $arguments:tt) => {
        match $letters {
            [X, Y] => $function([X, Y], $arguments),
            [X, _] => $function([X, Z], $arguments),
            [Y, X] => $function([Y, X], $arguments),
            [Y, _] => $function([Y, Z], $arguments),
            [_, X] => $function([Z, X], $arguments),
            [_, _] => $function([Z, Y], $arguments),
        }
    };
}

impl<const W: usize> Walker<W> {
    pub(super) fn new(simd: Simd) -> Self {
        Self { word: vec![], counter: Counter::new(), key: vec![], reader: Reader::new(simd) }
    }

    /// Walks the `lanes` of every plane. At its n-th turn, plane p takes the coin
    /// `shared[n] ^ sliding[p + n]`.
    ///
    /// For each path that can be seen, it appends to `hits` the degree times four plus the
    /// passes left, and then the words of the key.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        route: &Route,
        [shared, sliding]: [&[Lanes]; 2],
        lanes: Lanes,
        hits: &mut Vec<u64>,
    ) {
        const { assert!(MAX_PASSES < 4) };
        let Self { word, counter, key, reader } = self;
        word.clear();
        word.resize(route.qubits, [[Lanes::NONE; 2]; W]);
        multiply(word, &route.start, &[Lanes::ALL; W]);
        counter.clear();
        key.resize(route.key_bits, [Lanes::NONE; W]);
        let (mut alive, mut written) = ([lanes; W], 0);
        let mut left = [1, 2].map(|digit| [Lanes::splat(route.passes & digit != 0); W]);
        let mut coins =
            shared.iter().zip(sliding.array_windows()).map(|(&shared, own)| Coins(shared, own));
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
                Instruction::TwoTurns(qubit, axes) => {
                    let (Some(a), Some(b)) = (coins.next(), coins.next()) else { return };
                    let qubit = &mut word[qubit];
                    counter.add_with(
                        1,
                        #[inline(always)]
                        |ones, carry| with_letters!(axes, two_turns(qubit, [a, b], ones, carry)),
                    );
                }
                Instruction::Pass(qubit, letters) => {
                    let Some(coins) = coins.next() else { return };
                    let qubit = &mut word[qubit];
                    counter.add_with(
                        0,
                        #[inline(always)]
                        |_, clash| with_letters!(letters, pass(qubit, coins, &mut left, clash)),
                    );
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
                Instruction::Fixed(ref axis) => {
                    anticommutes(word, axis, &mut clash);
                    multiply(word, axis, &clash);
                }
                Instruction::Flip(ref axis) => {
                    anticommutes(word, axis, &mut key[written]);
                    written += 1;
                }
                Instruction::Finish { qubit, visible, one_bit } => {
                    let [hides_x, hides_y, hides_z] =
                        [0, 1, 2].map(|axis| Lanes::splat(!visible[axis]));
                    let (mut any, shown_z) = (Lanes::NONE, Lanes::splat(one_bit));
                    for (plane, bit) in key[written].iter_mut().enumerate() {
                        let [x, z] = word[qubit][plane];
                        alive[plane] &=
                            !((x & !z & hides_x) | (x & z & hides_y) | (z & !x & hides_z));
                        any |= alive[plane];
                        *bit = x | (z & shown_z);
                    }
                    if !any.any() {
                        return;
                    }
                    written += 1;
                    if !one_bit {
                        key[written] = word[qubit].map(|[_, z]| z);
                        written += 1;
                    }
                }
            }
        }
        reader.read(&alive, [&left, counter.digits()], key, hits);
    }
}

#[inline(always)]
fn masks(letter: Letter) -> [Lanes; 2] {
    [Lanes::splat(letter.has_x()), Lanes::splat(letter.has_z())]
}

/// Takes two turns, and adds the two bits that say whether they anticommuted to `ones`.
#[inline(always)]
fn two_turns<const W: usize>(
    axes: [Letter; 2],
    (qubit, coins, ones, carries): (
        &mut Qubit<W>,
        [Coins<'_, W>; 2],
        &mut [Lanes; W],
        &mut [Lanes; W],
    ),
) {
    for plane in 0..W {
        let mut bits = qubit[plane];
        let a = turn(&mut bits, axes[0], coins[0].get(plane));
        let b = turn(&mut bits, axes[1], coins[1].get(plane));
        qubit[plane] = bits;
        (ones[plane], carries[plane]) = full_add(a, b, ones[plane]);
    }
}

/// Turns towards the `good` letter while passes are `left`, and by the coin after that.
#[inline(always)]
fn pass<const W: usize>(
    [axis, good]: [Letter; 2],
    (qubit, coins, [low, high], clash): (
        &mut Qubit<W>,
        Coins<'_, W>,
        &mut [[Lanes; W]; 2],
        &mut [Lanes; W],
    ),
) {
    let [good_x, good_z] = masks(good);
    for plane in 0..W {
        let (mut bits, coin, [a, b]) = (qubit[plane], coins.get(plane), [low[plane], high[plane]]);
        let is_bad = (bits[0] & good_z) ^ (bits[1] & good_x);
        let turned = turn(&mut bits, axis, coin ^ ((coin ^ is_bad) & (a | b)));
        let used = turned & (a | b);
        (qubit[plane], clash[plane]) = (bits, turned);
        (low[plane], high[plane]) = (a ^ used, b ^ (used & !a));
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
            plane_by_plane();
            *x ^= lanes & letter_x;
            *z ^= lanes & letter_z;
        }
    }
}
