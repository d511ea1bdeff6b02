//! A linear map on the coefficients of four words that differ in one letter.
//!
//! All that a tape does is to apply such maps. A run of gates on one qubit is one of them, however
//! long it is. Letters are named by their [codes](Letter::code), and sets of them are masks.

use pauli::Letter;

use super::lanes::Lanes;
use super::numbers::{Angle, Number};

pub(super) const I: usize = 0;
pub(super) const X: usize = 1;
pub(super) const Z: usize = 2;
pub(super) const Y: usize = 3;

/// The letters other than I, in the order of a Bloch vector.
const AXES: [usize; 3] = [X, Y, Z];

/// The share of each letter that goes in, for each letter that comes out. I always stays I.
pub(super) type Matrix<T> = [[T; 4]; 4];

/// The letters of a mask, lowest first.
#[inline(always)]
pub(super) fn letters(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let letter = (mask != 0).then(|| mask.trailing_zeros() as usize % 4);
        mask &= mask.wrapping_sub(1);
        letter
    })
}

/// The mask of the letters that are `chosen`.
#[inline]
pub(super) fn mask(chosen: impl Fn(usize) -> bool) -> u8 {
    (0..4).fold(0, |mask, letter| mask | u8::from(chosen(letter)) << letter)
}

/// One gate of a map, as an observable meets it on its way back.
#[derive(Clone, Debug)]
pub(super) enum Factor {
    /// A rotation about a letter.
    Turn(Letter, Angle),
    /// A channel.
    Channel(Box<Matrix<Number>>),
    /// X, Y and Z become I times these numbers, as at the start of a qubit. No factor follows it.
    Expectation([Number; 3]),
}

/// The two letters a and b that a rotation mixes: a′ = cos·a + sin·b, and b′ = cos·b − sin·a.
#[inline(always)]
fn turned_by(axis: Letter, angle: &Angle) -> [usize; 2] {
    let [a, b] = match axis {
        Letter::X => [Y, Z],
        Letter::Y => [Z, X],
        Letter::Z | Letter::I => [X, Y],
    };
    if angle.is_reversed { [b, a] } else { [a, b] }
}

/// What is known of an entry of a matrix at every θ and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Zero,
    /// 1, or −1 if it is negative.
    Unit {
        is_negative: bool,
    },
    Any,
}

impl Entry {
    const ONE: Self = Self::Unit { is_negative: false };
    const MINUS_ONE: Self = Self::Unit { is_negative: true };

    fn of(number: Number) -> Self {
        match number {
            Number::ZERO => Self::Zero,
            Number::ONE => Self::ONE,
            Number::MINUS_ONE => Self::MINUS_ONE,
            _ => Self::Any,
        }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Zero, _) | (_, Self::Zero) => Self::Zero,
            (Self::Unit { is_negative: a }, Self::Unit { is_negative: b }) => {
                Self::Unit { is_negative: a != b }
            }
            _ => Self::Any,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Zero, only) | (only, Self::Zero) => only,
            _ => Self::Any,
        }
    }
}

fn identity<T: Copy>(zero: T, one: T) -> Matrix<T> {
    std::array::from_fn(|out| std::array::from_fn(|from| if out == from { one } else { zero }))
}

impl Factor {
    fn trainable_angle(&self) -> Option<&Angle> {
        match self {
            Self::Turn(_, angle) if !angle.derivatives.is_empty() => Some(angle),
            Self::Turn(..) | Self::Channel(_) | Self::Expectation(_) => None,
        }
    }

    fn pattern(&self) -> Matrix<Entry> {
        let mut pattern = identity(Entry::Zero, Entry::ONE);
        match self {
            Self::Turn(axis, angle) => {
                let ([a, b], [sin, cos]) =
                    (turned_by(*axis, angle), [angle.sin, angle.cos].map(Entry::of));
                (pattern[a][a], pattern[a][b]) = (cos, sin);
                (pattern[b][a], pattern[b][b]) = (sin.times(Entry::MINUS_ONE), cos);
            }
            Self::Channel(shares) => pattern = shares.map(|row| row.map(Entry::of)),
            Self::Expectation(numbers) => {
                for (letter, &number) in AXES.into_iter().zip(numbers) {
                    (pattern[I][letter], pattern[letter][letter]) =
                        (Entry::of(number), Entry::Zero);
                }
            }
        }
        pattern
    }
}

/// A product of factors.
#[derive(Clone, Debug)]
pub(super) struct Map {
    /// In the order in which they act.
    factors: Vec<Factor>,
    pub(super) pattern: Matrix<Entry>,
    /// For each letter that comes out, those that add to it.
    pub(super) sources: [u8; 4],
    /// For each set of letters that go in, those that come out.
    pub(super) images: [u8; 16],
    pub(super) is_trainable: bool,
}

/// The two rows of a matrix that a trainable rotation has just mixed.
pub(super) type Turned<T> = [[T; 4]; 2];

impl Map {
    pub(super) fn new(factors: Vec<Factor>) -> Self {
        let then = |before: Matrix<Entry>, after: Matrix<Entry>| {
            after.map(|row| {
                let parts = |from| (0..4).map(move |via| row[via].times(before[via][from]));
                std::array::from_fn(|from: usize| parts(from).fold(Entry::Zero, Entry::plus))
            })
        };
        let pattern =
            factors.iter().map(Factor::pattern).fold(identity(Entry::Zero, Entry::ONE), then);
        let sources = pattern.map(|row| mask(|from| row[from] != Entry::Zero));
        let is_trainable = factors.iter().any(|factor| factor.trainable_angle().is_some());
        let images = std::array::from_fn(|given| mask(|out| sources[out] & given as u8 != 0));
        Self { factors, pattern, sources, images, is_trainable }
    }

    /// The map that adds `number` times the coefficient of X to that of I.
    pub(super) fn adding(number: Number) -> Self {
        Self::new(vec![Factor::Expectation([number, Number::ZERO, Number::ZERO])])
    }

    /// Maps that make it up, in their order. Each has at most one trainable rotation.
    pub(super) fn pieces(&self) -> impl Iterator<Item = Self> {
        let pieces = self.factors.split_inclusive(|factor| factor.trainable_angle().is_some());
        pieces.map(|factors| Self::new(factors.to_vec()))
    }

    /// The angle of its first trainable rotation.
    pub(super) fn trainable_angle(&self) -> Option<&Angle> {
        self.factors.iter().find_map(Factor::trainable_angle)
    }

    pub(super) fn factors(&self) -> usize {
        self.factors.len()
    }

    /// All that its matrix is made of.
    pub(super) fn numbers(&self) -> impl Iterator<Item = Number> {
        self.factors.iter().flat_map(|factor| match factor {
            Factor::Turn(_, angle) => vec![angle.sin, angle.cos],
            Factor::Channel(shares) => shares.concat(),
            Factor::Expectation(numbers) => numbers.to_vec(),
        })
    }

    /// Its matrix for a `table` of numbers. `turned` gets the two rows that each trainable factor
    /// leaves, for [`pull_back`](Self::pull_back).
    #[inline(always)]
    pub(super) fn matrix<L: Lanes>(
        &self,
        table: &[L],
        matrix: &mut Matrix<L>,
        mut turned: Option<&mut Vec<Turned<L>>>,
    ) {
        *matrix = [[L::ZERO; 4]; 4];
        for (letter, row) in matrix.iter_mut().enumerate() {
            row[letter] = table[Number::ONE.0];
        }
        for factor in &self.factors {
            match factor {
                Factor::Turn(axis, angle) => {
                    let [a, b] = turned_by(*axis, angle);
                    turn(matrix, [a, b], table[angle.sin.0], table[angle.cos.0]);
                    if let Some(turned) = &mut turned
                        && !angle.derivatives.is_empty()
                    {
                        turned.push([matrix[a], matrix[b]]);
                    }
                }
                Factor::Channel(shares) => {
                    for from in AXES {
                        let column =
                            [matrix[I][from], matrix[X][from], matrix[Z][from], matrix[Y][from]];
                        for (row, shares) in matrix.iter_mut().zip(shares.iter()) {
                            row[from] = L::ZERO;
                            for via in 0..4 {
                                row[from] = row[from] + table[shares[via].0] * column[via];
                            }
                        }
                    }
                }
                // The other rows are left as they are, since the pattern says that they are zero.
                Factor::Expectation(numbers) => {
                    for place in 0..3 {
                        let (number, row) = (table[numbers[place].0], matrix[AXES[place]]);
                        for from in AXES {
                            matrix[I][from] = matrix[I][from] + number * row[from];
                        }
                    }
                }
            }
        }
    }

    /// From the derivatives of a value by each entry of the matrix, adds those by the parameters to
    /// a `gradient`. `turned` comes from [`matrix`](Self::matrix), and `spread` gives its numbers to all lanes.
    #[inline(always)]
    pub(super) fn pull_back<L: Lanes, T: Copy>(
        &self,
        table: &[L],
        by_entry: &mut Matrix<L>,
        mut turned: &[Turned<T>],
        spread: impl Fn(T) -> L,
        gradient: &mut [L],
    ) {
        for factor in self.factors.iter().rev() {
            match factor {
                Factor::Turn(axis, angle) => {
                    let [a, b] = turned_by(*axis, angle);
                    if !angle.derivatives.is_empty()
                        && let Some([row_a, row_b]) = turned.split_off_last()
                    {
                        let mut by_angle = L::ZERO;
                        for from in AXES {
                            by_angle = by_angle
                                + (by_entry[a][from] * spread(row_b[from])
                                    - by_entry[b][from] * spread(row_a[from]));
                        }
                        for &(parameter, scale) in &angle.derivatives {
                            gradient[parameter] = gradient[parameter] + table[scale.0] * by_angle;
                        }
                    }
                    if turned.is_empty() {
                        return;
                    }
                    turn(by_entry, [b, a], table[angle.sin.0], table[angle.cos.0]);
                }
                Factor::Channel(shares) => {
                    for from in AXES {
                        let column = [
                            by_entry[I][from],
                            by_entry[X][from],
                            by_entry[Z][from],
                            by_entry[Y][from],
                        ];
                        for via in AXES {
                            let mut sum = L::ZERO;
                            for out in 0..4 {
                                sum = sum + table[shares[out][via].0] * column[out];
                            }
                            by_entry[via][from] = sum;
                        }
                    }
                }
                Factor::Expectation(numbers) => {
                    for place in 0..3 {
                        for from in AXES {
                            by_entry[AXES[place]][from] =
                                table[numbers[place].0] * by_entry[I][from];
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn turn<L: Lanes>(matrix: &mut Matrix<L>, [a, b]: [usize; 2], sin: L, cos: L) {
    for from in AXES {
        let (first, second) = (matrix[a][from], matrix[b][from]);
        matrix[a][from] = cos * first + sin * second;
        matrix[b][from] = cos * second - sin * first;
    }
}
