use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Phase};

/// A Pauli matrix on one qubit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize)]
pub enum Letter {
    /// The identity.
    #[default]
    I,
    /// σ₁.
    X,
    /// σ₂.
    Y,
    /// σ₃.
    Z,
}

impl Letter {
    /// All four, in their order.
    pub const ALL: [Self; 4] = [Self::I, Self::X, Self::Y, Self::Z];

    /// The letter with these X and Z bits. Y has both.
    #[inline]
    pub fn from_bits(x: bool, z: bool) -> Self {
        match (x, z) {
            (false, false) => Self::I,
            (true, false) => Self::X,
            (true, true) => Self::Y,
            (false, true) => Self::Z,
        }
    }

    /// Its X bit plus twice its Z bit, so that a product is an XOR up to its phase.
    #[inline]
    pub fn code(self) -> u8 {
        u8::from(self.has_x()) | u8::from(self.has_z()) << 1
    }

    /// The letter whose [code](Self::code) is in the two low bits.
    #[inline]
    pub fn from_code(code: u8) -> Self {
        [Self::I, Self::X, Self::Z, Self::Y][usize::from(code & 3)]
    }

    /// Whether it is X or Y.
    #[inline]
    pub fn has_x(self) -> bool {
        matches!(self, Self::X | Self::Y)
    }

    /// Whether it is Z or Y.
    #[inline]
    pub fn has_z(self) -> bool {
        matches!(self, Self::Z | Self::Y)
    }

    /// Whether the two matrices commute.
    #[inline]
    pub fn commutes_with(self, other: Self) -> bool {
        self == other || self == Self::I || other == Self::I
    }

    /// The product `self`·`other`, such as XY = iZ.
    #[inline]
    pub fn times(self, other: Self) -> (Phase, Self) {
        let phase = match (self, other) {
            (Self::X, Self::Y) | (Self::Y, Self::Z) | (Self::Z, Self::X) => Phase::I,
            _ if self.commutes_with(other) => Phase::ONE,
            _ => -Phase::I,
        };
        (phase, Self::from_bits(self.has_x() ^ other.has_x(), self.has_z() ^ other.has_z()))
    }
}

impl TryFrom<char> for Letter {
    type Error = Error;

    fn try_from(letter: char) -> Result<Self, Error> {
        match letter {
            'I' | '_' => Ok(Self::I),
            'X' => Ok(Self::X),
            'Y' => Ok(Self::Y),
            'Z' => Ok(Self::Z),
            other => Err(Error::Letter(other)),
        }
    }
}

impl fmt::Display for Letter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
