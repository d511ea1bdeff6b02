//! The sines, cosines and expectations that a circuit needs, and their values at some θ and rows.

use qnn_circuit::Bound;
use qnn_circuit::bound::{Column, Step, sin_cos};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lanes::{DoubleBlock, Lanes};
use crate::Error;

/// A number that may depend on θ and on the row: its place in a table of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number(pub(super) usize);

impl Number {
    pub(super) const ZERO: Self = Self(0);
    pub(super) const ONE: Self = Self(1);
    pub(super) const MINUS_ONE: Self = Self(2);
}

/// The angle of a rotation.
#[derive(Clone, Debug)]
pub(super) struct Angle {
    pub(super) sin: Number,
    pub(super) cos: Number,
    /// Each of its parameters, with the derivative of the angle by it.
    pub(super) derivatives: SmallVec<[(usize, Number); 1]>,
    /// Whether the rotation goes the other way.
    pub(super) is_reversed: bool,
}

/// An angle that depends on θ, and perhaps on the row.
#[derive(Clone, Debug)]
pub(super) struct Varying {
    pub(super) step: usize,
    pub(super) angle: Angle,
    pub(super) depends_on_row: bool,
}

/// Where each [`Number`] comes from.
#[derive(Clone, Debug)]
pub(super) struct Numbers {
    /// The value of each constant, and zero for the others.
    constants: Vec<f64>,
    known: FxHashMap<u64, Number>,
    /// Whether each differs from row to row.
    by_row: Vec<bool>,
    /// Those that depend on the row alone.
    columns: Vec<(Number, Column)>,
    /// The angles with parameters.
    pub(super) trainable: Vec<Varying>,
    /// The other angles that depend on the row. Their numbers are among the columns.
    pub(super) encoded: Vec<Angle>,
    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of the qubits whose first state depends on the row.
    pub(super) expectations: Vec<Number>,
}

impl Numbers {
    pub(super) fn new() -> Self {
        let mut numbers = Self {
            constants: Vec::new(),
            known: FxHashMap::default(),
            by_row: Vec::new(),
            columns: Vec::new(),
            trainable: Vec::new(),
            encoded: Vec::new(),
            expectations: Vec::new(),
        };
        let first = [0.0, 1.0, -1.0].map(|value| numbers.constant(value));
        assert_eq!(first, [Number::ZERO, Number::ONE, Number::MINUS_ONE]);
        numbers
    }

    pub(super) fn len(&self) -> usize {
        self.constants.len()
    }

    /// How many numbers each block of rows must look up, and how many sines it must take.
    pub(super) fn work_of_a_row(&self) -> [usize; 2] {
        [self.columns.len(), self.trainable.iter().filter(|each| each.depends_on_row).count()]
    }

    pub(super) fn is_constant(&self, number: Number) -> bool {
        self.known.get(&(self.constants[number.0] + 0.0).to_bits()) == Some(&number)
    }

    pub(super) fn depends_on_row(&self, number: Number) -> bool {
        self.by_row[number.0]
    }

    fn fresh(&mut self, depends_on_row: bool) -> Number {
        self.constants.push(0.0);
        self.by_row.push(depends_on_row);
        Number(self.constants.len() - 1)
    }

    pub(super) fn constant(&mut self, value: f64) -> Number {
        // Adding zero turns −0 into 0.
        *self.known.entry((value + 0.0).to_bits()).or_insert_with(|| {
            self.constants.push(value);
            self.by_row.push(false);
            Number(self.constants.len() - 1)
        })
    }

    fn column(&mut self, column: Column) -> Number {
        if let Some(value) = column.as_constant() {
            return self.constant(value);
        }
        let number = self.fresh(true);
        self.columns.push((number, column));
        number
    }

    /// The expectation of a letter in the first state of a qubit.
    pub(super) fn expectation(&mut self, column: &Column) -> Number {
        let number = self.column(column.clone());
        self.expectations.extend(column.as_constant().is_none().then_some(number));
        number
    }

    /// An angle that holds no parameter.
    pub(super) fn fixed(&mut self, radians: &Column) -> Angle {
        let angle = Angle {
            sin: self.column(radians.map(|radians| sin_cos(radians).0)),
            cos: self.column(radians.map(|radians| sin_cos(radians).1)),
            derivatives: SmallVec::new(),
            is_reversed: false,
        };
        if radians.as_constant().is_none() {
            self.encoded.push(angle.clone());
        }
        angle
    }

    /// The angle of the rotation that is the step with this `index`.
    pub(super) fn of_step(&mut self, index: usize, step: &Step) -> Angle {
        if let Step::Rotation { angle, .. } = step {
            return self.fixed(angle);
        }
        let scale = step.parameter().and_then(|(_, scale)| scale.as_constant());
        let derivative = |parameter| match scale {
            Some(scale) => (parameter, self.constant(scale)),
            None => (parameter, self.fresh(true)),
        };
        let derivatives = step.parameters().map(derivative).collect();
        let depends_on_row = scale.is_none();
        let angle = Angle {
            sin: self.fresh(depends_on_row),
            cos: self.fresh(depends_on_row),
            derivatives,
            is_reversed: false,
        };
        self.trainable.push(Varying { step: index, angle: angle.clone(), depends_on_row });
        angle
    }

    /// The values at θ of those that are the same for every row.
    pub(super) fn shared(&self, bound: &Bound, theta: &[f64]) -> Result<Vec<f64>, Error> {
        let mut values = self.constants.clone();
        for Varying { step, angle, .. } in self.trainable.iter().filter(|it| !it.depends_on_row) {
            (values[angle.sin.0], values[angle.cos.0]) = bound.angle(*step, theta, 0)?.sin_cos();
        }
        Ok(values)
    }

    /// Puts the others into a `table` that holds the [shared](Self::shared) ones. There is a row for
    /// each lane.
    pub(super) fn load_rows<L: Lanes>(
        &self,
        bound: &Bound,
        theta: &[f64],
        rows: &[usize],
        with_derivatives: bool,
        table: &mut [L],
    ) -> Result<(), Error> {
        for (number, column) in &self.columns {
            table[number.0] = L::from_fn(|lane| column.get(rows[lane]));
        }
        for Varying { step, angle, .. } in self.trainable.iter().filter(|it| it.depends_on_row) {
            let (radians, derivatives) = if with_derivatives {
                bound.angles_and_derivatives(*step, theta, rows)?
            } else {
                (bound.angles(*step, theta, rows)?, Vec::new())
            };
            angle.load(table, |lane| radians[lane]);
            for ((_, number), values) in
                angle.derivatives.iter().zip(derivatives.chunks(rows.len()))
            {
                table[number.0] = L::from_fn(|lane| values[lane]);
            }
        }
        Ok(())
    }
}

impl Angle {
    /// Puts the sine and the cosine of each lane's `radians` into a table.
    pub(super) fn load<L: Lanes>(&self, table: &mut [L], mut radians: impl FnMut(usize) -> f64) {
        let both: SmallVec<[_; DoubleBlock::WIDTH]> =
            (0..L::WIDTH).map(|lane| radians(lane).sin_cos()).collect();
        table[self.sin.0] = L::from_fn(|lane| both[lane].0);
        table[self.cos.0] = L::from_fn(|lane| both[lane].1);
    }
}
