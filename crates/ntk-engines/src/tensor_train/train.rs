//! Tensor trains, and numbers of any size.

use std::f64::consts::LOG10_2;
use std::ops::AddAssign;

use qntk_kernel::MatRef;

/// A matrix for each letter of one wire.
#[derive(Clone, Debug)]
pub(super) struct Core {
    /// The bonds on its left and on its right.
    pub(super) bonds: [usize; 2],
    pub(super) slices: usize,
    /// By right bond, then slice, then left bond.
    pub(super) values: Vec<f64>,
}

impl Core {
    pub(super) fn zeros(bonds: [usize; 2], slices: usize) -> Self {
        Self { bonds, slices, values: vec![0.0; bonds[0] * slices * bonds[1]] }
    }

    /// The core of a product, with no bonds.
    pub(super) fn vector(values: Vec<f64>) -> Self {
        Self { bonds: [1, 1], slices: values.len(), values }
    }

    #[inline]
    pub(super) fn index(&self, left: usize, slice: usize, right: usize) -> usize {
        left + self.bonds[0] * (slice + self.slices * right)
    }

    /// With a row for each left bond.
    pub(super) fn wide(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.bonds[0], self.slices * self.bonds[1])
    }

    /// With a column for each right bond.
    pub(super) fn tall(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.bonds[0] * self.slices, self.bonds[1])
    }

    /// With left and right exchanged.
    pub(super) fn mirrored(&self) -> Self {
        let mut values = Vec::with_capacity(self.values.len());
        for left in 0..self.bonds[0] {
            for slice in 0..self.slices {
                values.extend(
                    (0..self.bonds[1]).map(|right| self.values[self.index(left, slice, right)]),
                );
            }
        }
        Self { bonds: [self.bonds[1], self.bonds[0]], slices: self.slices, values }
    }
}

/// A number for each string of letters: 2^`exponent` times the product of their matrices.
#[derive(Clone, Debug)]
pub(super) struct Train {
    pub(super) cores: Vec<Core>,
    pub(super) exponent: i64,
    /// The largest singular value that truncation may have dropped, as a share of the first.
    pub(super) dropped: f64,
    /// The largest norm that it has had after a truncation, which sets the size of its noise.
    pub(super) peak: Scaled,
}

impl Train {
    pub(super) fn new(cores: Vec<Core>) -> Self {
        Self { cores, exponent: 0, dropped: 0.0, peak: Scaled::default() }
    }

    pub(super) fn widest_bond(&self) -> usize {
        self.cores.iter().map(|core| core.bonds[1]).max().unwrap_or(1)
    }

    pub(super) fn bytes(&self) -> usize {
        self.cores.iter().map(|core| size_of_val(&core.values[..])).sum()
    }
}

/// `value`·2^`exponent`. A kernel on 5,000 qubits can be 10⁻¹⁵⁰⁰, where a double ends at 10⁻³⁰⁸.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scaled {
    pub(super) value: f64,
    pub(super) exponent: i64,
}

impl Scaled {
    /// The number in units of 2^`unit`.
    pub(super) fn in_units(self, unit: i64) -> f64 {
        // In two steps, as the power alone may be out of range where the product is not.
        let shift = self.exponent - unit;
        self.value * power_of_two(shift / 2) * power_of_two(shift - shift / 2)
    }

    /// The exponent of its leading bit, unless it is zero.
    pub(super) fn magnitude(self) -> Option<i64> {
        (self.value != 0.0).then(|| self.exponent + exponent_of(self.value))
    }

    /// The largest size among some numbers.
    pub(super) fn largest(numbers: impl Iterator<Item = Self> + Clone) -> Self {
        let exponent = numbers.clone().filter_map(Self::magnitude).max().unwrap_or(0);
        Self {
            value: numbers.map(|number| number.in_units(exponent).abs()).fold(0.0, f64::max),
            exponent,
        }
    }

    /// The logarithm of a positive number.
    pub(super) fn log10(self) -> Option<f64> {
        (self.value > 0.0).then(|| self.value.log10() + self.exponent as f64 * LOG10_2)
    }
}

impl AddAssign for Scaled {
    fn add_assign(&mut self, other: Self) {
        let exponent = self.magnitude().max(other.magnitude()).unwrap_or(0);
        *self = Self { value: self.in_units(exponent) + other.in_units(exponent), exponent };
    }
}

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i64 = f64::MAX_EXP as i64 - 1;

/// 2^`exponent`, which is 0 below the normal doubles and stops at the largest power above them.
pub(super) fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + EXPONENT_BIAS).clamp(0, 2 * EXPONENT_BIAS) as u64) << MANTISSA_BITS)
}

/// ⌊log₂ |value|⌋ of a normal double.
pub(super) fn exponent_of(value: f64) -> i64 {
    (value.abs().to_bits() >> MANTISSA_BITS) as i64 - EXPONENT_BIAS
}
