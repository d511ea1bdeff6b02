//! What shows that two runs are of the same job.
//!
//! The *fingerprint* hashes the angles with the inputs put in. Where those come from the system's
//! sines and exponentials, their last bits depend on the processor. The *input hash* takes the model
//! and the inputs as they were given instead. A run keeps both, and either one is enough.

use ntk_engines::Method;
use qnn_circuit::{AmplitudeFormat, Angle, Function, Model, Operation, Operator, Token};
use qntk_kernel::MatRef;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Settings;
use crate::job::Job;
use crate::task::Task;

/// A much larger angle is reduced by way of its sine and cosine, also as a sum of several.
const LARGE_ANGLE: f64 = 100.0;

/// SHA-256 of the bound circuits, and of the settings that change a sample.
pub(crate) fn fingerprint(job: &Job, method: Method) -> [u8; 32] {
    let job = job.unanchored.as_deref().unwrap_or(job);
    let of_task = |task: &Task| {
        let (mut hasher, settings) = (Sha256::new(), task.settings());
        task.bound().digest(|bytes| hasher.update(bytes));
        hasher.update(format!(";{method};{};{}", settings.seed, settings.inits()));
        let centre = settings.centre.iter().flatten();
        centre.for_each(|value| hasher.update((value + 0.0).to_le_bytes()));
        if let (Method::Propagation, Some(words)) = (method, settings.words) {
            hasher.update(format!(";words {words}"));
        }
        hasher.finalize()
    };
    match job.outputs {
        Some(_) => {
            job.tasks.iter().map(of_task).fold(Sha256::new(), Sha256::chain_update).finalize()
        }
        None => of_task(&job.tasks[0]),
    }
    .into()
}

/// The input hash of a run on inputs that the model takes, if its angles may depend on the processor.
pub(crate) fn input_hash(
    model: &Model,
    settings: &Settings,
    inputs: MatRef<'_, f64>,
) -> Option<[u8; 32]> {
    let instructions = model.circuit().instructions().iter();
    let mut operations = instructions.map(|instruction| &instruction.operation);
    let is_needed = |operation: &Operation| matches!(operation, Operation::Rotation(_, angle) if asks_system(angle, inputs));
    operations.any(is_needed).then(|| as_given(model, settings, inputs)).flatten()
}

/// See [`Estimator::fingerprint`](crate::Estimator::fingerprint).
pub(crate) fn of_job(
    model: &Model,
    settings: &Settings,
    inputs: MatRef<'_, f64>,
    other: &[f64],
) -> crate::Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    if let Some(hash) = as_given(model, settings, inputs) {
        hasher.update(hash);
    } else {
        let bound = model.bind(&inputs)?;
        bound.digest(|bytes| hasher.update(bytes));
        let start = (settings.seed, settings.inits(), &settings.centre);
        hasher.update(encode(&(model.has_readout(), model.has_bias(), start)).unwrap_or_default());
    }
    other.iter().for_each(|value| hasher.update((value + 0.0).to_le_bytes()));
    Ok(hasher.finalize().into())
}

/// The hash of the model, the start and the inputs as they were given.
fn as_given(model: &Model, settings: &Settings, inputs: MatRef<'_, f64>) -> Option<[u8; 32]> {
    let mut hasher = Sha256::new();
    for operation in model.circuit().instructions().iter().map(|instruction| &instruction.operation)
    {
        hasher.update(match operation {
            Operation::Gate(gate, qubits) => encode(&("gate", gate.name(), qubits))?,
            Operation::Rotation(axis, angle) => {
                encode(&("rotation", axis, angle.clone().into_expr().tokens()))?
            }
            Operation::Noise(channel, qubits) => encode(&("noise", channel.to_string(), qubits))?,
            // The caller's code cannot be hashed.
            _ => return None,
        });
    }
    let (circuit, observables) = (model.circuit(), model.observables().iter());
    let outputs = Vec::from_iter(observables.map(ToString::to_string));
    hasher.update(encode(&(outputs, model.has_readout(), model.has_bias()))?);
    hasher.update(encode(&(
        circuit.qubits(),
        circuit.amplitude_qubits(),
        circuit.parameter_names(),
    ))?);
    let format @ AmplitudeFormat { is_complex, padding } = circuit.amplitude_format();
    if format != AmplitudeFormat::default() {
        hasher.update(encode(&(is_complex, padding))?);
    }
    // A run may go on with other samples or memory, and a checkpoint names its method itself.
    hasher.update(encode(&(settings.seed, settings.inits(), &settings.centre, inputs.shape()))?);
    let values = inputs.row_iter().flat_map(|row| row.iter());
    values.for_each(|value| hasher.update((value + 0.0).to_le_bytes()));
    Some(hasher.finalize().into())
}

fn encode(value: &impl Serialize) -> Option<Vec<u8>> {
    postcard::to_stdvec(value).ok()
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
