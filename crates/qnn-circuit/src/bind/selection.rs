//! Several observables as one, of which each row selects a part.

use std::f64::consts::FRAC_PI_2;

use pauli::PauliWord;

use super::bound::{Bound, Front};
use super::column::Column;
use super::lower::Lowered;
use super::step::{Placed, Step};
use crate::{Error, Model, Origin};

/// Binds the [tagged](Model::tagged) model, with a row for each input and observable. The tag of
/// the row's observable stays in |0⟩, and the others turn to |+⟩, where ⟨Z⟩ = 0.
pub(super) fn bind_each_output(
    model: &Model,
    inputs: usize,
    columns: usize,
    entry: impl Fn(usize, usize) -> f64,
    front: Front,
) -> Result<Bound, Error> {
    let outputs = model.observables().len();
    let rows = inputs.saturating_mul(outputs);
    let lowered = Lowered::new(model, rows, columns, |row, column| entry(row / outputs, column));
    let (mut lowered, observables) = lowered.map_err(|error| match error {
        Error::Input { origin, row, cause } => Error::Input { origin, row: row / outputs, cause },
        other => other,
    })?;
    for output in 0..outputs {
        let angle = |row: usize| if row % outputs == output { 0.0 } else { FRAC_PI_2 };
        let axis = PauliWord::y(model.qubits() + output);
        let step = Step::rotation(axis, Column::new((0..rows).map(angle).collect()));
        lowered.placed.push(Placed { step, origin: Origin::new("output", None) });
    }
    let tagged = model.observing(observables).tagged(1.0)?;
    Bound::new(tagged.circuit(), tagged.observables()[0].clone(), lowered, front)
}
