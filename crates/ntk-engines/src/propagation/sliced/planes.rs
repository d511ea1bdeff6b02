//! Takes a plane of walks through a sliced program.

use clifford_sim::sliced::{Lanes, Simd, plane_by_plane};
use pauli::packed::{Axis, SlotLetter, Word};
use rand::rngs::ChaCha8Rng;

use super::{Instruction, SlicedProgram};
use crate::propagation::program::Operation;
use crate::random::Coins;

/// No walk tosses more coins than this, and no sample has more planes.
const MOST: usize = u32::MAX as usize;

/// What the latest plane of walks did, and the coins of their sample.
#[derive(Debug, Default)]
pub(in crate::propagation) struct Planes {
    /// They are set aside by the first plane.
    coins: Option<Coins>,
    /// The planes so far.
    count: usize,
    bits: Vec<Lanes>,
    /// For each [event](super::Event), the low and the high bit of its code.
    pub(in crate::propagation) codes: Vec<[Lanes; 2]>,
}

impl Planes {
    /// Walks from a `word` through the sliced form of some `operations`, and gives the lanes that survive.
    pub(in crate::propagation) fn walk(
        &mut self,
        sliced: &SlicedProgram,
        operations: &[Operation],
        word: &impl Word,
        random: &mut ChaCha8Rng,
        simd: Simd,
    ) -> Lanes {
        let Self { coins, count, bits, codes } = self;
        let (coins, plane) = (coins.get_or_insert_with(|| Coins::new(random, MOST, MOST)), *count);
        *count += 1;
        coins.reach(sliced.coins, *count);
        simd.run(
            #[inline(always)]
            || {
                bits.clear();
                bits.extend(
                    (0..2 * sliced.slots)
                        .map(|bit| Lanes::splat(word.code(bit as u32 / 2) >> (bit % 2) & 1 == 1)),
                );
                codes.clear();
                let (mut alive, mut coins) = (
                    Lanes::ALL,
                    coins.shared.iter().zip(&coins.sliding[plane..]).map(
                        #[inline(always)]
                        |(&shared, &own)| shared ^ own,
                    ),
                );
                for instruction in &sliced.instructions {
                    match *instruction {
                        Instruction::Xor { from, to } => bits[to] = bits[to] ^ bits[from],
                        Instruction::Turn(position) => {
                            let axis = &operations[position].axis;
                            let clash = anticommutes(bits, axis);
                            multiply(bits, axis, clash);
                        }
                        Instruction::Fork { position, turns } => {
                            let axis = &operations[position].axis;
                            let clash = anticommutes(bits, axis);
                            let turned = clash & turns.toss(&mut coins);
                            multiply(bits, axis, turned);
                            codes.push([clash ^ turned, turned]);
                        }
                        Instruction::Leave { slot, survivals: [of_x, of_z, of_y] } => {
                            let (x, z) = (bits[2 * slot], bits[2 * slot + 1]);
                            alive &= !(x & !z) | of_x.toss(&mut coins);
                            alive &= !(z & !x) | of_z.toss(&mut coins);
                            alive &= !(x & z) | of_y.toss(&mut coins);
                            codes.push([x, z]);
                        }
                    }
                }
                alive
            },
        )
    }
}

#[inline(always)]
fn masks(letter: &SlotLetter) -> (usize, Lanes, Lanes) {
    (
        2 * letter.slot as usize,
        Lanes::splat(letter.code & 1 != 0),
        Lanes::splat(letter.code & 2 != 0),
    )
}

#[inline(always)]
fn anticommutes(bits: &[Lanes], axis: &Axis) -> Lanes {
    let mut clash = Lanes::NONE;
    for letter in axis.factors() {
        plane_by_plane();
        let (first, has_x, has_z) = masks(letter);
        clash ^= (bits[first] & has_z) ^ (bits[first + 1] & has_x);
    }
    clash
}

#[inline(always)]
fn multiply(bits: &mut [Lanes], axis: &Axis, lanes: Lanes) {
    for letter in axis.factors() {
        plane_by_plane();
        let (first, has_x, has_z) = masks(letter);
        bits[first] ^= lanes & has_x;
        bits[first + 1] ^= lanes & has_z;
    }
}
