//! From a model and its inputs to a [`Bound`] circuit.
//!
//! Gates are [lowered](lower) to [steps](step), rotations are [merged](merge), and the
//! [preparation] of the product state is split off. Then come each term's [cone], and the [facts]
//! by which an engine tells whether it suits the circuit.

pub(crate) mod amplitudes;
mod angles;
pub(crate) mod bound;
pub(crate) mod breadth;
pub(crate) mod clifford;
pub(crate) mod column;
pub(crate) mod cone;
mod euler;
pub(crate) mod facts;
pub(crate) mod formula;
mod lower;
mod merge;
pub(crate) mod noise;
mod preparation;
mod readout;
mod selection;
pub(crate) mod step;
pub(crate) mod survey;
mod unwrap;
mod wires;

use bound::{Bound, Front};
use lower::{Lowered, check_row};

use crate::{Error, Model};

impl Model {
    /// Puts these inputs into the circuit, merges its rotations and finds its class.
    ///
    /// With several observables, the result has the row *input × observables + observable* for each
    /// pair, and one more qubit for each observable. A readout and a bias are no part of it.
    ///
    /// # Errors
    /// If there is no input, or one has the wrong length, makes an angle undefined, or is to be
    /// amplitudes and holds only zeros.
    pub fn bind(&self, inputs: &[impl AsRef<[f64]>]) -> Result<Bound, Error> {
        let lengths = inputs.iter().map(|input| input.as_ref().len());
        lengths.clone().enumerate().try_for_each(|(row, length)| check_row(self, row, length))?;
        // Only amplitudes can fall short of the longest row, and those are padded with zeros.
        let entry = |row: usize, column| inputs[row].as_ref().get(column).copied().unwrap_or(0.0);
        self.bind_with(inputs.len(), lengths.max().unwrap_or(0), entry)
    }

    /// As [`bind`](Self::bind), for a table in any layout: `entry` gives the value at a row and
    /// a column.
    ///
    /// # Errors
    /// As [`bind`](Self::bind).
    pub fn bind_with(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Bound, Error> {
        self.bind_table(rows, columns, entry, Front::Merged)
    }

    /// As [`bind_with`](Self::bind_with), but no rotation leaves the state preparation, so that
    /// an input's product state does not depend on the inputs beside it.
    ///
    /// # Errors
    /// As [`bind`](Self::bind).
    pub fn bind_keeping_preparation(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Bound, Error> {
        self.bind_table(rows, columns, entry, Front::Kept)
    }

    fn bind_table(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
        front: Front,
    ) -> Result<Bound, Error> {
        if self.observables().len() > 1 {
            return selection::bind_each_output(self, rows, columns, entry, front);
        }
        let (lowered, mut observables) = Lowered::new(self, rows, columns, entry)?;
        Bound::new(self.circuit(), observables.swap_remove(0), lowered, front)
    }
}
