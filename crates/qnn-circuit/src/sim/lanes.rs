//! Numbers that fill a SIMD register.
//!
//! The count of lanes is fixed and no product is fused with a sum, so every instruction set gives
//! the same bits.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Mul, Neg, Sub};

/// The bits of a lane's number.
pub(super) const LANE_BITS: usize = 2;
/// The numbers that advance together.
pub(super) const LANES: usize = 1 << LANE_BITS;

/// A real number in each lane.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Real(pub(super) [f64; LANES]);

impl Real {
    pub(super) const ZERO: Self = Self::splat(0.0);
    pub(super) const ONE: Self = Self::splat(1.0);

    #[inline(always)]
    pub(super) const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub(super) fn sum(self) -> f64 {
        self.0.iter().sum()
    }
}

macro_rules! lanewise {
    ($($Op:ident $op:ident),*) => {$(
        impl $Op for Real {
            type Output = Self;

            #[inline(always)]
            fn $op(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$op(other.0[lane]);
                }
                self
            }
        }
    )*};
}

lanewise!(Add add, Sub sub, Mul mul);

impl From<f64> for Real {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::splat(value)
    }
}

impl AddAssign for Real {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Real {
    type Output = Self;

    #[inline(always)]
    fn neg(mut self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = -self.0[lane];
        }
        self
    }
}

/// A complex number in each lane. It fills one line of the cache.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Complex {
    pub(super) re: Real,
    pub(super) im: Real,
}

impl Complex {
    pub(super) const ZERO: Self = Self { re: Real::ZERO, im: Real::ZERO };
    pub(super) const ONE: Self = Self { re: Real::ONE, im: Real::ZERO };

    /// (−i)^`power` times `size`.
    #[inline(always)]
    pub(super) fn power_of_minus_i(power: u32, size: Real) -> Self {
        match power % 4 {
            0 => Self { re: size, im: Real::ZERO },
            1 => Self { re: Real::ZERO, im: -size },
            2 => Self { re: -size, im: Real::ZERO },
            _ => Self { re: Real::ZERO, im: size },
        }
    }

    #[inline(always)]
    pub(super) fn scaled(self, factor: Real) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// The conjugate of `self`, times `other`.
    #[inline(always)]
    pub(super) fn conj_times(self, other: Self) -> Self {
        Self {
            re: self.re * other.re + self.im * other.im,
            im: self.re * other.im - self.im * other.re,
        }
    }

    /// In each lane, the number from the lane that `source` names.
    #[inline(always)]
    pub(super) fn shuffled(self, source: impl Fn(usize) -> usize) -> Self {
        let shuffle = |part: Real| Real(from_fn(|lane| part.0[source(lane) % LANES]));
        Self { re: shuffle(self.re), im: shuffle(self.im) }
    }
}

impl Add for Complex {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

impl Neg for Complex {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }
}

/// The sine and cosine of half of an angle, in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Half {
    pub(super) sin: Real,
    pub(super) cos: Real,
}

impl Half {
    /// Half of the same angle in every lane.
    pub(super) fn splat(angle: f64) -> Self {
        let (sin, cos) = (angle / 2.0).sin_cos();
        Self { sin: Real::splat(sin), cos: Real::splat(cos) }
    }

    /// Half of each lane's angle.
    pub(super) fn of(angles: Real) -> Self {
        let halves = angles.0.map(|angle| (angle / 2.0).sin_cos());
        Self { sin: Real(halves.map(|(sin, _)| sin)), cos: Real(halves.map(|(_, cos)| cos)) }
    }

    #[inline(always)]
    pub(super) fn inverse(self) -> Self {
        Self { sin: -self.sin, cos: self.cos }
    }
}
