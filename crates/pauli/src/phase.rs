use std::ops::{Mul, MulAssign, Neg};

/// A power of i.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phase(u8);

impl Phase {
    /// 1.
    pub const ONE: Self = Self(0);
    /// i.
    pub const I: Self = Self(1);

    /// i to the given power.
    pub fn power(exponent: usize) -> Self {
        Self((exponent % 4) as u8)
    }

    /// The power of i, from 0 to 3.
    pub fn exponent(self) -> usize {
        self.0.into()
    }

    /// The complex conjugate, which is also the inverse.
    #[must_use]
    pub fn conj(self) -> Self {
        Self::power(4 - self.exponent())
    }

    /// The real part: 1, 0 or −1.
    pub fn re(self) -> f64 {
        [1.0, 0.0, -1.0, 0.0][self.exponent()]
    }
}

impl Mul for Phase {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::power([self, other].map(Self::exponent).iter().sum())
    }
}

impl MulAssign for Phase {
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

impl Neg for Phase {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ 2)
    }
}
