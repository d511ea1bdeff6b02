//! The loops over amplitudes. Each works on a tile, whose lanes are states of their own.

use std::array::from_fn;

use super::frame::{Wire, Word, parity};
use super::spin::{Spin, Torque};
use crate::sim::lanes::{Complex, Half, LANE_BITS, LANES, Real};

/// A gate with its numbers put in.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Spin(Wire, Spin),
    /// No gate, but the place of a spin that the state in front includes.
    Probe(Wire),
    Cz(Wire, Wire),
    Rotation(Word, Half),
}

impl Kernel {
    #[inline(always)]
    pub(super) fn apply(&self, tile: &mut [Complex]) {
        match *self {
            Self::Spin(wire, spin) => {
                for [zero, one] in zeros_and_ones(wire, tile.len()) {
                    [tile[zero], tile[one]] = spin.times([tile[zero], tile[one]]);
                }
            }
            Self::Probe(_) => {}
            Self::Cz(first, second) => cz(first, second, tile),
            Self::Rotation(word, half) => rotate(word, half, tile),
        }
    }

    /// Takes both states of the adjoint method back through the gate, and gives the torque behind
    /// it. That of a rotation about a word is its first entry.
    #[inline(always)]
    pub(super) fn undo(&self, bra: &mut [Complex], ket: &mut [Complex]) -> Torque {
        let bra = &mut bra[..ket.len()];
        let mut torque = Torque::default();
        match *self {
            Self::Spin(wire, spin) => {
                let inverse = spin.inverse();
                for [zero, one] in zeros_and_ones(wire, ket.len()) {
                    let (left, right) = ([bra[zero], bra[one]], [ket[zero], ket[one]]);
                    torque.add_pair(left, right);
                    [bra[zero], bra[one]] = inverse.times(left);
                    [ket[zero], ket[one]] = inverse.times(right);
                }
            }
            Self::Probe(wire) => {
                for [zero, one] in zeros_and_ones(wire, ket.len()) {
                    torque.add_pair([bra[zero], bra[one]], [ket[zero], ket[one]]);
                }
            }
            Self::Cz(first, second) => {
                cz(first, second, bra);
                cz(first, second, ket);
            }
            Self::Rotation(word, half) => {
                torque.0[0] = sandwich(bra, word, ket).im;
                rotate(word, half.inverse(), bra);
                rotate(word, half.inverse(), ket);
            }
        }
        torque
    }
}

/// One index of each pair that differs by the bits of `flip`.
#[inline(always)]
fn one_of_each_pair(flip: usize, length: usize) -> impl Iterator<Item = usize> {
    let above = !0 << flip.trailing_zeros();
    (0..length / 2).map(move |pair| pair + (pair & above))
}

/// The pairs of indices that differ in one qubit, with that of |0⟩ first.
#[inline(always)]
fn zeros_and_ones(wire: Wire, length: usize) -> impl Iterator<Item = [usize; 2]> {
    let (flip, read) = (wire.flip >> LANE_BITS, wire.read >> LANE_BITS);
    one_of_each_pair(flip, length).map(move |index| {
        let zero = index ^ (flip * parity(index & read));
        [zero, zero ^ flip]
    })
}

#[inline(always)]
fn cz(first: Wire, second: Wire, tile: &mut [Complex]) {
    const SIGNS: [Real; 2] = [Real::ONE, Real::splat(-1.0)];
    for [_, one] in zeros_and_ones(first, tile.len()) {
        tile[one] = tile[one].scaled(SIGNS[parity(one & (second.read >> LANE_BITS))]);
    }
}

/// Applies cos − i·sin·P.
#[inline(always)]
fn rotate(word: Word, Half { sin, cos }: Half, tile: &mut [Complex]) {
    let (flip, read) = (word.flip >> LANE_BITS, word.read >> LANE_BITS);
    let mixing = Complex::power_of_minus_i(word.ys + 1, sin);
    let mixing = [mixing, -mixing];
    if flip == 0 {
        let phases = [0, 1].map(|sign| Complex::ONE.scaled(cos) + mixing[sign]);
        for (index, amplitude) in tile.iter_mut().enumerate() {
            *amplitude = *amplitude * phases[parity(index & read)];
        }
        return;
    }
    for first in one_of_each_pair(flip, tile.len()) {
        let second = first ^ flip;
        let (a, b) = (tile[first], tile[second]);
        tile[first] = a.scaled(cos) + mixing[parity(first & read)] * b;
        tile[second] = b.scaled(cos) + mixing[parity(second & read)] * a;
    }
}

/// ⟨bra|P|ket⟩.
#[inline(always)]
fn sandwich(bra: &[Complex], word: Word, ket: &[Complex]) -> Complex {
    let (flip, read) = (word.flip >> LANE_BITS, word.read >> LANE_BITS);
    let signs = [Real::ONE, -Real::ONE];
    let mut sum = Complex::ZERO;
    for (index, left) in bra.iter().enumerate() {
        sum = sum + left.conj_times(ket[index ^ flip]).scaled(signs[parity(index & read)]);
    }
    Complex::power_of_minus_i(word.ys, Real::ONE) * sum
}

/// Fills the tile of O|ψ⟩ that begins at the index `first`, and gives its part of ⟨ψ|O|ψ⟩.
///
/// Unlike a gate, a term may reach across lanes and tiles.
#[inline(always)]
pub(super) fn measure(
    terms: &[(impl Into<Real> + Copy, Word)],
    state: &[Complex],
    first: usize,
    tile: &mut [Complex],
) -> Real {
    tile.fill(Complex::ZERO);
    for &(coefficient, word) in terms {
        let (flip, read) = (word.flip >> LANE_BITS, word.read >> LANE_BITS);
        let sizes =
            coefficient.into() * Real(from_fn(|lane| [1.0, -1.0][parity(lane & word.read)]));
        let factor = Complex::power_of_minus_i(word.ys, sizes);
        let factors = [factor, -factor];
        if word.flip % LANES == 0 {
            for (index, sum) in (first..).zip(&mut *tile) {
                *sum = *sum + factors[parity(index & read)] * state[index ^ flip];
            }
        } else {
            for (index, sum) in (first..).zip(&mut *tile) {
                let flipped = state[index ^ flip].shuffled(|lane| lane ^ word.flip);
                *sum = *sum + factors[parity(index & read)] * flipped;
            }
        }
    }
    let mut value = Real::ZERO;
    for (bra, ket) in tile.iter().zip(&state[first..]) {
        value += bra.conj_times(*ket).re;
    }
    value
}
