//! Takes many paths through a route at once: `W` planes of 512 lanes.
//!
//! Each instruction loops over the planes, so that choosing it costs little beside its work.

use clifford_sim::sliced::{Lanes, Simd, plane_by_plane};
use pauli::Letter::{self, X, Y, Z};
use pauli::PauliWord;
use rand::rngs::ChaCha8Rng;

use super::counter::{Counter, full_add};
use super::hits::Reader;
use super::route::{Instruction, Route};
use super::tag::PASS_BITS;
use crate::random::Coins;

/// The X bit and the Z bit of a letter, in each lane.
#[derive(Clone, Copy, Default)]
struct Bits {
    x: Lanes,
    z: Lanes,
}

/// The letter on one qubit, in each plane.
type Qubit<const W: usize> = [Bits; W];

/// Scratch memory for routes.
pub(super) struct Walker<const W: usize> {
    word: Vec<Qubit<W>>,
    counter: Counter<W>,
    key: Vec<[Lanes; W]>,
    reader: Reader,
}

/// The coins of one rotation. Each plane's is the shared one, XOR its own.
#[derive(Clone, Copy)]
struct Toss<'a, const W: usize> {
    shared: Lanes,
    own: &'a [Lanes; W],
}

impl<'a, const W: usize> Toss<'a, W> {
    /// That of the rotation with this `number`, for the planes from the `first` on. The coins must reach it.
    #[inline(always)]
    fn new(coins: &'a Coins, first: usize, number: usize) -> Self {
        let own =
            coins.sliding[first + number..].first_chunk().expect("the coins reach the rotation");
        Self { shared: coins.shared[number], own }
    }

    #[inline(always)]
    fn get(self, plane: usize) -> Lanes {
        self.shared ^ self.own[plane]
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

    /// Walks the `lanes` of every plane, by the `coins` of the planes from the `first` on. Noise draws from
    /// `random`, alike for any `lanes`.
    ///
    /// For each path that can be seen, it appends to `hits` its [tag](super::tag::Tag), and then
    /// the limbs of its key.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        route: &Route,
        (coins, first): (&mut Coins, usize),
        lanes: Lanes,
        random: &mut ChaCha8Rng,
        hits: &mut Vec<u64>,
    ) {
        let Self { word, counter, key, reader } = self;
        word.clear();
        word.resize(route.slots, [Bits::default(); W]);
        multiply(word, &route.start, &[Lanes::ALL; W]);
        counter.clear();
        if key.len() < route.key_bits {
            key.resize(route.key_bits, [Lanes::NONE; W]);
        }
        let (mut alive, mut written) = ([Lanes::ALL; W], 0);
        // The binary digits of the passes that each path has left.
        let mut left: [_; PASS_BITS] =
            std::array::from_fn(|digit| [Lanes::splat(route.passes >> digit & 1 == 1); W]);
        let mut rotations = 0;
        let mut clash = [Lanes::NONE; W];
        let mut counted = [Lanes::splat(!route.is_stratified); W];

        for instruction in &route.instructions {
            match *instruction {
                Instruction::Cx { control, target } => {
                    let Ok([control, target]) = word.get_disjoint_mut([control, target]) else {
                        continue;
                    };
                    for plane in 0..W {
                        target[plane].x ^= control[plane].x;
                        control[plane].z ^= target[plane].z;
                    }
                }
                Instruction::TwoRotations { qubit, axes } => {
                    rotations += 2;
                    coins.reach(rotations, first + W);
                    let (a, b) = (
                        Toss::<W>::new(coins, first, rotations - 2),
                        Toss::<W>::new(coins, first, rotations - 1),
                    );
                    let qubit = &mut word[qubit];
                    counter.add_with(
                        1,
                        #[inline(always)]
                        |ones, carry| {
                            with_letters!(axes, two_rotations(qubit, [a, b], ones, carry))
                        },
                    );
                }
                Instruction::Pass { qubit, axis, good } => {
                    rotations += 1;
                    coins.reach(rotations, first + W);
                    let coins = Toss::<W>::new(coins, first, rotations - 1);
                    let qubit = &mut word[qubit];
                    counter.add_with(
                        0,
                        #[inline(always)]
                        |_, clash| {
                            with_letters!([axis, good], pass(qubit, coins, &mut left, clash))
                        },
                    );
                }
                Instruction::Rotation { ref axis, weight } => {
                    rotations += 1;
                    coins.reach(rotations, first + W);
                    let coins = Toss::<W>::new(coins, first, rotations - 1);
                    anticommutes(word, axis, &mut clash);
                    counter.add(weight, &clash);
                    for (plane, clash) in clash.iter_mut().enumerate() {
                        *clash &= coins.get(plane);
                    }
                    multiply(word, axis, &clash);
                }
                Instruction::Turn(ref axis) => {
                    anticommutes(word, axis, &mut clash);
                    multiply(word, axis, &clash);
                }
                Instruction::Flip(ref axis) => {
                    anticommutes(word, axis, &mut key[written]);
                    written += 1;
                }
                Instruction::Fence(ref axis) => {
                    anticommutes(word, axis, &mut clash);
                    for (counted, &clash) in counted.iter_mut().zip(&clash) {
                        plane_by_plane();
                        *counted |= clash;
                    }
                }
                Instruction::StopIfEmpty if is_empty(word, &alive) => break,
                Instruction::StopIfEmpty => {}
                Instruction::Noise(ref decay) => decay.thin(
                    &mut alive,
                    #[inline(always)]
                    |qubit, plane| [word[qubit][plane].x, word[qubit][plane].z],
                    random,
                ),
                Instruction::Finish { qubit, visible, one_bit } => {
                    let [hides_x, hides_y, hides_z] =
                        [0, 1, 2].map(|axis| Lanes::splat(!visible[axis]));
                    let (mut any, shown_z) = (Lanes::NONE, Lanes::splat(one_bit));
                    for (plane, bit) in key[written].iter_mut().enumerate() {
                        let Bits { x, z } = word[qubit][plane];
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
                        key[written] = word[qubit].map(|bits| bits.z);
                        written += 1;
                    }
                    word[qubit] = [Bits::default(); W];
                }
            }
        }
        for (alive, &counted) in alive.iter_mut().zip(&counted) {
            *alive &= counted & lanes;
        }
        reader.read(&alive, [&left, counter.digits()], &key[..written], route.key_bits, hits);
    }
}

/// Whether no path that is `alive` holds a letter.
#[inline(always)]
fn is_empty<const W: usize>(word: &[Qubit<W>], alive: &[Lanes; W]) -> bool {
    for (plane, &alive) in alive.iter().enumerate() {
        let mut held = Lanes::NONE;
        for qubit in word {
            plane_by_plane();
            held |= qubit[plane].x | qubit[plane].z;
        }
        if (held & alive).any() {
            return false;
        }
    }
    true
}

#[inline(always)]
fn masks(letter: Letter) -> [Lanes; 2] {
    [Lanes::splat(letter.has_x()), Lanes::splat(letter.has_z())]
}

/// Takes two rotations, and adds the two bits that say whether they anticommuted to `ones`.
#[inline(always)]
fn two_rotations<const W: usize>(
    axes: [Letter; 2],
    (qubit, coins, ones, carries): (
        &mut Qubit<W>,
        [Toss<'_, W>; 2],
        &mut [Lanes; W],
        &mut [Lanes; W],
    ),
) {
    for plane in 0..W {
        let mut bits = qubit[plane];
        let a = rotate(&mut bits, axes[0], coins[0].get(plane));
        let b = rotate(&mut bits, axes[1], coins[1].get(plane));
        qubit[plane] = bits;
        (ones[plane], carries[plane]) = full_add(a, b, ones[plane]);
    }
}

/// Rotates towards the `good` letter while passes are `left`, and by the coin after that.
#[inline(always)]
fn pass<const W: usize>(
    [axis, good]: [Letter; 2],
    (qubit, coins, [low, high], clash): (
        &mut Qubit<W>,
        Toss<'_, W>,
        &mut [[Lanes; W]; 2],
        &mut [Lanes; W],
    ),
) {
    let [good_x, good_z] = masks(good);
    for plane in 0..W {
        let (mut bits, coin, [ones, twos]) =
            (qubit[plane], coins.get(plane), [low[plane], high[plane]]);
        let has_pass = ones | twos;
        let is_bad = (bits.x & good_z) ^ (bits.z & good_x);
        let clashed = rotate(&mut bits, axis, coin ^ ((coin ^ is_bad) & has_pass));
        let used = clashed & has_pass;
        (qubit[plane], clash[plane]) = (bits, clashed);
        // One pass less, in binary.
        (low[plane], high[plane]) = (ones ^ used, twos ^ (used & !ones));
    }
}

/// Multiplies a qubit by a letter where it anticommutes and the `coin` is set. Returns the lanes
/// where it anticommutes.
#[inline(always)]
fn rotate(Bits { x, z }: &mut Bits, letter: Letter, coin: Lanes) -> Lanes {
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
        for (clash, &Bits { x, z }) in clash.iter_mut().zip(&word[qubit]) {
            *clash ^= (x & letter_z) ^ (z & letter_x);
        }
    }
}

#[inline(always)]
fn multiply<const W: usize>(word: &mut [Qubit<W>], axis: &PauliWord, lanes: &[Lanes; W]) {
    for (qubit, letter) in axis.iter() {
        let [letter_x, letter_z] = masks(letter);
        for (Bits { x, z }, &lanes) in word[qubit].iter_mut().zip(lanes) {
            plane_by_plane();
            *x ^= lanes & letter_x;
            *z ^= lanes & letter_z;
        }
    }
}
