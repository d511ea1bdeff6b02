//! Several observables as one, of which each row selects a part.

use std::f64::consts::FRAC_PI_2;

use pauli::PauliWord;

use super::bound::{Bound, Front};
use super::column::Column;
use super::lower::Lowered;
use super::step::{Placed, Step};
use crate::{Error, Model, Origin, Rows};

/// Each of the `inputs` so many `times`.
struct Repeated<'a, R: ?Sized> {
    inputs: &'a R,
    times: usize,
}

impl<R: Rows + ?Sized> Rows for Repeated<'_, R> {
    fn count(&self) -> usize {
        self.inputs.count().saturating_mul(self.times)
    }

    fn length(&self, row: usize) -> usize {
        self.inputs.length(row / self.times)
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.inputs.entry(row / self.times, column)
    }
}

/// Binds the [tagged](Model::tagged) model, with a row for each input and observable. The tag of
/// the row's observable stays in |0⟩, and the others turn to |+⟩, where ⟨Z⟩ = 0.
pub(super) fn bind_each_output(
    model: &Model,
    inputs: &(impl Rows + ?Sized),
    front: Front,
) -> Result<Bound, Error> {
    let outputs = model.observables().len();
    let repeated = Repeated { inputs, times: outputs };
    let (rows, lowered) = (repeated.count(), Lowered::new(model, &repeated));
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
    let tagged = model.observing(observables).tagged()?;
    Bound::new(tagged.circuit(), tagged.observables()[0].clone(), lowered, front)
}
