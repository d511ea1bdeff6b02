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

use amplitudes::Amplitudes;
use bound::{Bound, Front};
use lower::Readout;
use pauli::Observable;
use step::Placed;

use crate::{Error, Model};

/// A model at some inputs, before anything is merged.
struct Lowered {
    /// With any errors of readout that are no steps.
    observables: Vec<Observable>,
    amplitudes: Option<Amplitudes>,
    placed: Vec<Placed>,
}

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
        lengths.clone().enumerate().try_for_each(|(row, length)| self.check_row(row, length))?;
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
            return self.bind_each_output(rows, columns, entry, front);
        }
        let Lowered { mut observables, amplitudes, placed } = self.lower(rows, columns, entry)?;
        Bound::new(self.circuit(), observables.swap_remove(0), amplitudes, placed, rows, front)
    }

    fn lower(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Lowered, Error> {
        if rows == 0 {
            return Err(Error::NoInputs);
        }
        self.check_row(0, columns)?;
        let amplitudes = match self.circuit().amplitude_qubits() {
            [] => None,
            qubits => Some(Amplitudes::new(qubits, rows, columns, &entry)?),
        };
        let misread = self.observables().iter().map(|each| readout::misread(each, self.circuit()));
        let (observables, readout) = match misread.collect() {
            Some(misread) => (misread, Readout::InObservable),
            None => (self.observables().to_vec(), Readout::AsNoise),
        };
        let placed = lower::lower(self.circuit(), rows, &entry, readout)?;
        Ok(Lowered { observables, amplitudes, placed })
    }

    fn check_row(&self, row: usize, length: usize) -> Result<(), Error> {
        let expected = self.columns().unwrap_or(length);
        Error::check_length("columns in an input, one for each data symbol", expected, length)?;
        match self.circuit().amplitude_qubits() {
            [] => Ok(()),
            qubits => Amplitudes::check_length(qubits.len(), row, length),
        }
    }
}
