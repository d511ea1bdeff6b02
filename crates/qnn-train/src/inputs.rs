//! What can go wrong with [open](Model::bind_open) inputs.

use qnn_circuit::Model;
use qnn_sim::Wanted;
use qntk_kernel::MatRef;

use crate::{Error, Learner, Outputs, Result};

impl Learner {
    /// As [`evaluate`](Self::evaluate) with gradients, on all the `inputs` at which this `model` was
    /// left [open](Self::open).
    ///
    /// # Errors
    /// The same, and if the outputs have no derivative by some input.
    pub fn evaluate_open(
        &self,
        model: &Model,
        inputs: MatRef<'_, f64>,
        theta: &[f64],
    ) -> Result<Outputs> {
        let found = self.evaluate(theta, &Vec::from_iter(0..inputs.nrows()), Wanted::Gradients);
        let (found, shape) =
            (found.map_err(|error| explained(error, model, inputs))?, self.shape());
        for jacobian in &found.gradients {
            check_by_inputs(model, jacobian.get(.., shape.parameters()..), shape.outputs)?;
        }
        Ok(found)
    }
}

/// An open circuit finds only that an angle has no value. If one of the `inputs` is to blame, binding
/// them says which and why.
pub(crate) fn explained(error: Error, model: &Model, inputs: MatRef<'_, f64>) -> Error {
    let of_an_input = error.is_undefined_angle().then(|| model.select(&[0]).bind(&inputs).err());
    of_an_input.flatten().map_or(error, Error::Circuit)
}

/// Checks the `derivatives` by the inputs, of which each input has so many rows `an_input`.
pub(crate) fn check_by_inputs(
    model: &Model,
    derivatives: MatRef<'_, f64>,
    an_input: usize,
) -> Result<()> {
    model.check_data_are_continuous()?;
    let mut places =
        (0..derivatives.nrows()).flat_map(|row| (0..derivatives.ncols()).map(move |at| (row, at)));
    let steep = places.find(|&place| !derivatives[place].is_finite());
    steep.map_or(Ok(()), |(row, column)| Err(Error::SteepInput { row: row / an_input, column }))
}
