//! Biased coins in every lane, from few random bits.

use clifford_sim::sliced::Lanes;

/// A chance takes no more binary digits than this, and only so many that it and its complement are
/// right to this share. Weights make up for the rest.
const MOST_DIGITS: u8 = 6;
const TOLERANCE: f64 = 0.2;

/// The probability `numerator` / 2^`digits`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chance {
    numerator: u8,
    digits: u8,
}

impl Chance {
    /// About the share of `this` in the sum with `other`. It is 0 or 1 only if one of them is zero.
    pub(super) fn of_either(this: f64, other: f64) -> Self {
        if this == 0.0 || other == 0.0 {
            return Self { numerator: u8::from(this > 0.0), digits: 0 };
        }
        let share = this / (this + other);
        let nearest = |digits: u8| {
            let whole = f64::from(1_u8 << digits);
            Self { numerator: (share * whole).round().clamp(1.0, whole - 1.0) as u8, digits }
        };
        let is_close =
            |chance: &Self| (chance.value() - share).abs() <= TOLERANCE * share.min(1.0 - share);
        (1..MOST_DIGITS).map(nearest).find(is_close).unwrap_or(nearest(MOST_DIGITS))
    }

    pub(super) fn value(self) -> f64 {
        f64::from(self.numerator) / f64::from(1_u8 << self.digits)
    }

    /// The fair coins that it takes.
    pub(super) fn coins(self) -> usize {
        self.digits.into()
    }

    /// The lanes in which it comes true.
    #[inline(always)]
    pub(super) fn toss(self, coins: &mut impl Iterator<Item = Lanes>) -> Lanes {
        let mut lanes = Lanes::splat(self.digits == 0 && self.numerator == 1);
        for (digit, coin) in (0..self.digits).zip(coins) {
            lanes = if self.numerator >> digit & 1 == 1 { lanes | coin } else { lanes & coin };
        }
        lanes
    }
}
