use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

/// An angle this close to a multiple of π/2 counts as one: exporters print as few as ten digits.
const TOLERANCE: f64 = 1e-9;

/// Below this, adding two angles rounds by far less than [`TOLERANCE`].
const LARGE_ANGLE: f64 = 1e3;

/// A column with at most this many different values takes one byte a row.
const MAX_CODES: usize = 32;

/// One number for each input row. One that serde has read must be checked by [`fits`](Self::fits).
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// One value for all rows, the values that `codes` picks from, or one value a row.
    values: Vec<f64>,
    codes: Option<Vec<u8>>,
}

impl Column {
    /// The same value in every row.
    pub fn constant(value: f64) -> Self {
        Self { values: vec![value], codes: None }
    }

    /// One value for each row.
    pub fn new(rows: Vec<f64>) -> Self {
        let mut values = Vec::new();
        let code = |value: &f64| {
            let place = values.iter().position(|known| known == value).unwrap_or_else(|| {
                values.push(*value);
                values.len() - 1
            });
            (place < MAX_CODES).then_some(place as u8)
        };
        match rows.iter().map(code).collect() {
            None => Self { values: rows, codes: None },
            Some(_) if values.len() == 1 => Self { values, codes: None },
            codes => Self { values, codes },
        }
    }

    /// The value in a row that exists.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match (&self.codes, &self.values[..]) {
            (Some(codes), values) => values[usize::from(codes[row])],
            (None, [value]) => *value,
            (None, values) => values[row],
        }
    }

    /// Replaces each of some `numbers` by a function of it and of the value in its row. That is quicker than
    /// to [`get`](Self::get) each.
    #[inline]
    pub(crate) fn combine(
        &self,
        rows: &[usize],
        numbers: &mut [f64],
        function: impl Fn(f64, f64) -> f64,
    ) {
        let pairs = numbers.iter_mut().zip(rows);
        match (&self.codes, &self.values[..]) {
            (Some(codes), values) => {
                pairs.for_each(|(own, &row)| *own = function(*own, values[usize::from(codes[row])]))
            }
            (None, &[value]) => pairs.for_each(|(own, _)| *own = function(*own, value)),
            (None, values) => pairs.for_each(|(own, &row)| *own = function(*own, values[row])),
        }
    }

    /// Every value that occurs, some perhaps more than once. After a [selection](crate::Bound::select) there may be others.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The largest absolute value.
    pub fn largest(&self) -> f64 {
        self.values.iter().fold(0.0, |largest, value| value.abs().max(largest))
    }

    /// The value, if all rows have the same.
    pub fn as_constant(&self) -> Option<f64> {
        let first = *self.values.first()?;
        self.values.iter().all(|&value| value == first).then_some(first)
    }

    /// Whether it has a value for each of `rows` rows.
    pub fn fits(&self, rows: usize) -> bool {
        match &self.codes {
            Some(codes) => {
                codes.len() == rows
                    && codes.iter().all(|&code| usize::from(code) < self.values.len())
            }
            None => [1, rows].contains(&self.values.len()),
        }
    }

    /// A function of each value.
    #[must_use]
    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { values: self.values.iter().map(|&v| change(v)).collect(), codes: self.codes.clone() }
    }

    /// The values of some rows that exist. A column of few values remembers them all, so that it does
    /// not become a constant.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        match &self.codes {
            Some(codes) => Self {
                values: self.values.clone(),
                codes: Some(rows.iter().map(|&row| codes[row]).collect()),
            },
            None if self.values.len() == 1 => self.clone(),
            None => {
                Self { values: rows.iter().map(|&row| self.values[row]).collect(), codes: None }
            }
        }
    }

    /// Whether each value is an angle that makes a Clifford rotation.
    pub fn is_clifford(&self) -> bool {
        self.values.iter().all(|&angle| quarters(angle).is_some())
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.values[..]) + self.codes.as_ref().map_or(0, Vec::len)
    }

    pub(crate) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        write(&(self.values.len() as u64).to_le_bytes());
        self.values.iter().for_each(|value| write(&(value + 0.0).to_le_bytes()));
        write(self.codes.as_deref().unwrap_or_default());
    }
}

/// A number of quarter turns, from 0 to 3, for each input.
#[derive(Clone, Debug)]
pub struct Quarters(Vec<u8>);

impl Quarters {
    /// The quarter turns of these angles, if each is a multiple of π/2.
    pub(super) fn new(angle: &Column, rows: usize) -> Option<Self> {
        (0..rows).map(|row| quarters(angle.get(row))).collect::<Option<_>>().map(Self)
    }

    /// Those of a row that exists.
    #[inline]
    pub fn get(&self, row: usize) -> u8 {
        self.0[row]
    }
}

/// The number of quarter turns, from 0 to 3, if the angle is a multiple of π/2.
#[inline]
pub fn quarters(angle: f64) -> Option<u8> {
    let angle = reduce(angle);
    let nearest = (angle / FRAC_PI_2).round();
    ((angle - nearest * FRAC_PI_2).abs() <= TOLERANCE).then_some((nearest as i64 & 3) as u8)
}

/// The same rotation by an angle that is small enough to be added to others without loss.
#[inline]
pub(crate) fn reduce(angle: f64) -> f64 {
    if angle.abs() < LARGE_ANGLE { angle } else { angle.sin().atan2(angle.cos()) }
}

/// The sine and cosine, exact at multiples of π/2.
pub fn sin_cos(angle: f64) -> (f64, f64) {
    const EXACT: [(f64, f64); 4] = [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)];
    quarters(angle).map_or_else(|| angle.sin_cos(), |quarters| EXACT[usize::from(quarters)])
}
