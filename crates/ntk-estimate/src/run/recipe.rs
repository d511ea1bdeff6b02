//! A fingerprint that is the same on every processor.
//!
//! The usual one hashes the angles with the inputs put in. Where those come from the system's sines
//! and exponentials, their last bits depend on the processor. A recipe hashes the model and the
//! inputs as they were given instead. It may change with the release, so a run keeps both, and
//! either one shows that two runs are the same.

use qnn_circuit::internal::Token;
use qnn_circuit::{Angle, Function, Model, Operation, Operator};
use qntk_kernel::MatRef;
use sha2::{Digest, Sha256};

use crate::Settings;

/// A much larger angle is reduced by way of its sine and cosine, also as a sum of several.
const LARGE_ANGLE: f64 = 100.0;

/// The recipe of a run on inputs that the model takes, if its angles may depend on the processor.
pub(crate) fn of(model: &Model, settings: &Settings, inputs: MatRef<'_, f64>) -> Option<[u8; 32]> {
    let mut is_needed = false;
    for instruction in model.circuit().instructions() {
        match &instruction.operation {
            // The caller's code cannot be hashed.
            Operation::Encoding(_) => return None,
            Operation::Rotation(_, angle) => is_needed = is_needed || asks_system(angle, inputs),
            _ => {}
        }
    }
    is_needed.then(|| {
        // A run may go on with other settings of these, and a checkpoint names its method itself.
        let Settings { method, samples, precision, epsilon, delta, memory, .. } =
            Settings::default();
        let settings =
            Settings { method, samples, precision, epsilon, delta, memory, ..settings.clone() };
        let mut hasher =
            Sha256::new_with_prefix(format!("{model:?};{settings:?};{:?};", inputs.shape()));
        let values = inputs.row_iter().flat_map(|row| row.iter());
        values.for_each(|value| hasher.update((value + 0.0).to_le_bytes()));
        hasher.finalize().into()
    })
}

/// Whether an angle takes a function that IEEE 754 leaves to the system's library.
fn asks_system(angle: &Angle, inputs: MatRef<'_, f64>) -> bool {
    use Function::{Abs, Ceil, Floor, Neg, Sqrt};
    let is_inexact = |token: &Token| match token {
        Token::Function(function) => !matches!(function, Neg | Abs | Floor | Ceil | Sqrt),
        other => *other == Token::Operator(Operator::Pow),
    };
    let is_large = |row: usize| {
        let offset = angle.offset().value_at(|column| inputs[(row, column)]);
        offset.is_some_and(|offset| offset.abs() > LARGE_ANGLE)
    };
    let rows = if angle.offset().as_constant().is_some() { 1 } else { inputs.nrows() };
    angle.clone().into_expr().tokens().iter().any(is_inexact)
        || angle.is_affine() && (0..rows).any(is_large)
}
