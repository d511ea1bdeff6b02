//! Arithmetic on one number for each input.
//!
//! The numbers come in blocks of a fixed size, padded with zeros, and every sum is taken in one
//! fixed order. So the bits are the same at every SIMD width.

use std::array;
use std::f64::consts::{FRAC_PI_2, TAU};

use clifford_sim::sliced::Simd;

/// The numbers in a block: those of the widest SIMD register.
pub(super) const BLOCK: usize = 8;

pub(super) type Block = [f64; BLOCK];

/// Adding this and taking it off again rounds a number below 2⁵¹ to a whole one.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Terms of the series of a sine or a cosine. Up to π/4 the next is below 1e-15.
const SERIES_TERMS: usize = 8;

/// The coefficients of the series of cos a and of sin a / a in a², lowest first.
const SERIES: [[f64; 2]; SERIES_TERMS] = {
    let (mut series, mut term) = ([[1.0; 2]; SERIES_TERMS], 1);
    while term < SERIES_TERMS {
        let even = 2.0 * term as f64;
        let cos = -series[term - 1][1] / even;
        series[term] = [cos, cos / (even + 1.0)];
        term += 1;
    }
    series
};

/// The distinct inputs. Functions that change numbers return their new mean square.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    pub(super) count: usize,
    /// 1 for each input.
    pub(super) ones: Vec<Block>,
    pub(super) simd: Simd,
    reciprocal: f64,
}

/// The cosine and the sine of an angle for each input.
#[derive(Clone, Debug, Default)]
pub(super) struct Angles {
    pub(super) cos: Vec<Block>,
    pub(super) sin: Vec<Block>,
}

/// Numbers in blocks.
pub(super) fn blocks(values: impl IntoIterator<Item = f64>) -> Vec<Block> {
    let mut values = Vec::from_iter(values);
    values.resize(values.len().next_multiple_of(BLOCK), 0.0);
    values.as_chunks().0.to_vec()
}

impl Rows {
    pub(super) fn new(count: usize, simd: Simd) -> Self {
        Self { count, ones: blocks(vec![1.0; count]), simd, reciprocal: 1.0 / count as f64 }
    }

    pub(super) fn blocks(&self) -> usize {
        self.ones.len()
    }

    #[inline]
    pub(super) fn mean_square(&self, values: &[Block]) -> f64 {
        let mut squares = Squares::default();
        values.iter().for_each(|&block| _ = squares.add(block));
        squares.total() * self.reciprocal
    }

    /// Multiplies `values` by `factors`.
    #[inline]
    pub(super) fn multiply(&self, values: &mut [Block], factors: &[Block]) -> f64 {
        self.simd.run(
            #[inline(always)]
            || {
                let mut squares = Squares::default();
                for (value, factor) in values.iter_mut().zip(factors) {
                    *value = squares.add(array::from_fn(|lane| value[lane] * factor[lane]));
                }
                squares.total() * self.reciprocal
            },
        )
    }

    /// Makes `values` the sum of their own multiple and a multiple of `others`.
    #[inline]
    pub(super) fn combine(
        &self,
        values: &mut [Block],
        own: f64,
        others: &[Block],
        their: f64,
    ) -> f64 {
        self.simd.run(
            #[inline(always)]
            || {
                let mut squares = Squares::default();
                for (value, other) in values.iter_mut().zip(others) {
                    *value =
                        squares.add(array::from_fn(|lane| own * value[lane] + their * other[lane]));
                }
                squares.total() * self.reciprocal
            },
        )
    }

    /// Turns the point (a·`first`, b·`second`) by each input's angle, for the `scales` a and b.
    #[inline]
    pub(super) fn turn(
        &self,
        [first, second]: [&mut [Block]; 2],
        [a, b]: [f64; 2],
        angles: &Angles,
    ) -> [f64; 2] {
        self.simd.run(
            #[inline(always)]
            || {
                let mut squares = [Squares::default(); 2];
                let angles = angles.cos.iter().zip(&angles.sin);
                for ((first, second), (cos, sin)) in first.iter_mut().zip(second).zip(angles) {
                    let x: Block = array::from_fn(|lane| a * first[lane]);
                    let y: Block = array::from_fn(|lane| b * second[lane]);
                    *first = squares[0].add(array::from_fn(|i| x[i] * cos[i] - y[i] * sin[i]));
                    *second = squares[1].add(array::from_fn(|i| x[i] * sin[i] + y[i] * cos[i]));
                }
                [squares[0].total() * self.reciprocal, squares[1].total() * self.reciprocal]
            },
        )
    }

    /// The angles `scales`·`theta` + `offset`.
    ///
    /// The system's sine takes one number at a time, and would be most of the work.
    pub(super) fn angles(&self, scales: &[Block], theta: f64, offset: f64, angles: &mut Angles) {
        angles.cos.resize(scales.len(), Block::default());
        angles.sin.resize(scales.len(), Block::default());
        self.simd.run(
            #[inline(always)]
            || {
                for ((scale, cos), sin) in scales.iter().zip(&mut angles.cos).zip(&mut angles.sin) {
                    let both: [_; BLOCK] = array::from_fn(
                        #[inline(always)]
                        |lane| sin_cos(scale[lane] * theta + offset),
                    );
                    (*sin, *cos) =
                        (array::from_fn(|lane| both[lane].0), array::from_fn(|lane| both[lane].1));
                }
            },
        );
    }
}

/// The sine and the cosine to about 1e-14, by the series at a quarter of it.
#[inline(always)]
pub(super) fn sin_cos(angle: f64) -> (f64, f64) {
    let turns = angle * (1.0 / TAU);
    let quarter = (turns - (turns + ROUNDER - ROUNDER)) * FRAC_PI_2;
    let (square, mut sin, mut cos) = (quarter * quarter, 0.0, 0.0);
    for term in (0..SERIES_TERMS).rev() {
        (cos, sin) = (cos * square + SERIES[term][0], sin * square + SERIES[term][1]);
    }
    sin *= quarter;
    for _doubling in 0..2 {
        (sin, cos) = (2.0 * sin * cos, (cos - sin) * (cos + sin));
    }
    (sin, cos)
}

/// A sum of squares, kept apart by lane until the end.
#[derive(Clone, Copy, Default)]
struct Squares(Block);

impl Squares {
    /// Adds the squares of a block, and hands it back.
    #[inline(always)]
    fn add(&mut self, block: Block) -> Block {
        self.0 = array::from_fn(|lane| self.0[lane] + block[lane] * block[lane]);
        block
    }

    #[inline(always)]
    fn total(self) -> f64 {
        let halves: [f64; 4] = array::from_fn(|lane| self.0[lane] + self.0[lane + 4]);
        (halves[0] + halves[2]) + (halves[1] + halves[3])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_series_equal_the_sine_and_the_cosine() {
        for step in -2000..2000 {
            let angle = f64::from(step) * 0.0173;
            let (sin, cos) = super::sin_cos(angle);
            assert!((sin - angle.sin()).abs().max((cos - angle.cos()).abs()) < 2e-14, "{angle}");
        }
    }
}
