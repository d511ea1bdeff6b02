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
mod open;
mod preparation;
mod readout;
mod selection;
pub(crate) mod step;
pub(crate) mod survey;
mod unwrap;
mod wires;

use bound::{Bound, Front};
use lower::Lowered;

use crate::{Error, Model, Rows};

impl Model {
    /// Puts these inputs into the circuit, merges its rotations and finds its class.
    ///
    /// With several observables, the result has the row *input × observables + observable* for each
    /// pair, and one more qubit for each observable. A readout and a bias are no part of it.
    ///
    /// # Errors
    /// If there is no input, or one has the wrong length, makes an angle undefined, or is to be
    /// amplitudes and holds only zeros.
    pub fn bind(&self, inputs: &(impl Rows + ?Sized)) -> Result<Bound, Error> {
        self.bind_with_front(inputs, Front::Merged)
    }

    /// As [`bind`](Self::bind), but no rotation leaves the state preparation, so that an input's
    /// product state does not depend on the inputs beside it.
    ///
    /// # Errors
    /// The same.
    pub fn bind_keeping_preparation(&self, inputs: &(impl Rows + ?Sized)) -> Result<Bound, Error> {
        self.bind_with_front(inputs, Front::Kept)
    }

    fn bind_with_front(&self, inputs: &(impl Rows + ?Sized), front: Front) -> Result<Bound, Error> {
        if self.observables().len() > 1 {
            return selection::bind_each_output(self, inputs, front);
        }
        let (lowered, mut observables) = Lowered::new(self, inputs)?;
        Bound::new(self.circuit(), observables.swap_remove(0), lowered, front)
    }
}
