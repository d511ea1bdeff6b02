//! The numbers of several rows, which advance together.
//!
//! No product is fused with a sum, so a row has the same bits on every instruction set, and
//! whatever rows stand beside it.

use std::fmt::Debug;
use std::ops::{Add, Mul, Sub};

use clifford_sim::sliced::Simd;

/// A number for each of [`WIDTH`](Self::WIDTH) rows.
pub(super) trait Lanes:
    Copy + Debug + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const WIDTH: usize;
    const ZERO: Self;

    fn from_fn(number: impl FnMut(usize) -> f64) -> Self;

    fn get(&self, lane: usize) -> f64;

    /// Runs `work` as [`Simd::run`] does, if that can help.
    fn run(simd: Simd, work: impl FnOnce());

    #[inline(always)]
    fn splat(number: f64) -> Self {
        Self::from_fn(
            #[inline(always)]
            |_| number,
        )
    }

    /// Its negative if the lowest of the `bits` is set, with no branch for the processor to guess.
    #[inline(always)]
    fn negated_if(self, bits: u32) -> Self {
        static SIGNS: [u64; 2] = [0, (-0f64).to_bits()];
        let sign = SIGNS[bits as usize % 2];
        Self::from_fn(
            #[inline(always)]
            |lane| f64::from_bits(self.get(lane).to_bits() ^ sign),
        )
    }

    fn sum(&self) -> f64 {
        (0..Self::WIDTH).map(|lane| self.get(lane)).sum()
    }
}

/// One row alone.
impl Lanes for f64 {
    const WIDTH: usize = 1;
    const ZERO: Self = 0.0;

    #[inline(always)]
    fn from_fn(mut number: impl FnMut(usize) -> f64) -> Self {
        number(0)
    }

    #[inline(always)]
    fn get(&self, _: usize) -> f64 {
        *self
    }

    #[inline(always)]
    fn run(_: Simd, work: impl FnOnce()) {
        work();
    }
}

/// The numbers of so many rows fill one line of the cache.
pub(super) type Block = Rows<8>;

/// Twice as many share the cost of each instruction, which pays while the registers stay in the cache.
pub(super) type DoubleBlock = Rows<16>;

/// Several rows.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Rows<const COUNT: usize>([f64; COUNT]);

impl<const COUNT: usize> Lanes for Rows<COUNT> {
    const WIDTH: usize = COUNT;
    const ZERO: Self = Self([0.0; COUNT]);

    #[inline(always)]
    fn from_fn(mut number: impl FnMut(usize) -> f64) -> Self {
        let mut block = Self::ZERO;
        for lane in 0..Self::WIDTH {
            block.0[lane] = number(lane);
        }
        block
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> f64 {
        self.0[lane]
    }

    #[inline(always)]
    fn run(simd: Simd, work: impl FnOnce()) {
        simd.run(work);
    }
}

macro_rules! on_each_lane {
    ($($Op:ident $op:ident),*) => {$(
        impl<const COUNT: usize> $Op for Rows<COUNT> {
            type Output = Self;

            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self::from_fn(#[inline(always)] |lane| self.0[lane].$op(other.0[lane]))
            }
        }
    )*};
}

on_each_lane!(Add add, Sub sub, Mul mul);
