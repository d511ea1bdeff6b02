//! A circuit that is bound with its inputs left open.

use super::bound::{Bound, Front};
use super::lower::Lowered;
use crate::{Error, Expr, Model, Operation, Token};

impl Model {
    /// Binds a model of one observable for any rows of so many `columns`, which come only with θ.
    ///
    /// θ then holds the [weights](Bound::weights), followed by one input row after the other. So
    /// whatever a simulator prepares serves all inputs, and its gradients are also by those: after the
    /// weights' entries, a gradient has the derivatives by each row that it was asked for. These may be
    /// infinite or NaN, as that of √x is at 0. A rounding or a comparison has the derivative 0.
    ///
    /// No gate with data is merged, so this is for simulators, and no way to a kernel.
    ///
    /// # Errors
    /// If the model has several observables or an [`Encoder`](crate::Encoder), or takes other columns.
    pub fn bind_open(&self, columns: usize) -> Result<Bound, Error> {
        Error::check_length("observables of an open circuit", 1, self.observables().len())?;
        let (lowered, mut observables) = Lowered::open(self, columns)?;
        Bound::new(self.circuit(), observables.swap_remove(0), lowered, Front::Merged)
    }

    /// Checks that the derivatives by the data have a meaning.
    ///
    /// # Errors
    /// If some data are read as bits or integers, or by an [`Encoder`](crate::Encoder).
    pub fn check_data_are_continuous(&self) -> Result<(), Error> {
        let is_discrete = |token: &Token| matches!(token, Token::Bit(_) | Token::Integer { .. });
        let discrete = self.circuit().instructions().iter().find(|each| match &each.operation {
            Operation::Rotation(_, angle) => angle.parts().flat_map(Expr::tokens).any(is_discrete),
            Operation::Encoding(_) => true,
            Operation::Gate(..) | Operation::Noise(..) => false,
        });
        let Some(instruction) = discrete else { return Ok(()) };
        let cause = "it has no derivative by the data; encode real numbers in angles or amplitudes, \
                     or ask only for the gradient by the weights";
        Err(Error::Instruction { origin: instruction.origin.clone(), cause: cause.into() })
    }
}

impl Bound {
    /// The parameters that all rows share. Those are all, unless the inputs are
    /// [open](Model::bind_open), which makes a parameter of each column too.
    pub fn weights(&self) -> usize {
        self.parameters() - self.open_columns().unwrap_or(0)
    }

    /// Adds the gradient of further rows to a `sum`, which began as a zero for each weight.
    pub fn add_gradient(&self, sum: &mut Vec<f64>, gradient: &[f64]) {
        let (by_weights, by_inputs) = gradient.split_at(self.weights());
        sum.iter_mut().zip(by_weights).for_each(|(sum, derivative)| *sum += derivative);
        sum.extend_from_slice(by_inputs);
    }
}
