//! The built-in gates: those of stdgates.inc and qelib1.inc, and those that exporters leave undefined.

use clifford_sim::Gate;
use pauli::Letter::{self, X, Y, Z};

use crate::error::Error;
use crate::syntax::tree::{Body, Definition};

/// The gates that are defined by means of [`primitives`].
pub(crate) const COMPOSITE: &str = include_str!("gates.qasm");

/// Amazon Braket's names. Other exporters give such names to gates of their own.
pub(crate) const BRAKET: &str = include_str!("braket.qasm");

const ROTATIONS: [(&str, &[Letter]); 7] = [
    ("rx", &[X]),
    ("ry", &[Y]),
    ("rz", &[Z]),
    ("rxx", &[X, X]),
    ("ryy", &[Y, Y]),
    ("rzz", &[Z, Z]),
    ("rzx", &[Z, X]),
];

/// Qiskit's gates whose arguments are labels or complex amplitudes. Its exports define them, and
/// then call them with those arguments, which are no OpenQASM.
const NOT_BY_ANGLES: [&str; 3] = ["pauli", "state_preparation", "initialize"];

/// The error to give for one in the arguments of `gate`.
pub(crate) fn in_arguments(gate: &str, error: Error) -> Error {
    match error.line() {
        Some(line) if NOT_BY_ANGLES.iter().any(|name| gate.starts_with(name)) => {
            let feature = format!("Qiskit's `{gate}`, whose arguments are no angles,");
            let advice = "decompose it before the export, or pass the circuit itself in Python";
            Error::unsupported(line, feature, advice)
        }
        _ => error,
    }
}

/// The one operation for which [`write_circuit`](crate::write_circuit) defines a gate of this `name`, with so many
/// `angles` and `qubits`.
pub(crate) fn as_written<'a>(name: &str, angles: usize, qubits: usize) -> Option<Body<'a>> {
    if let Some(&gate) = Gate::ALL.iter().find(|gate| gate.name() == name) {
        return ([angles, qubits] == [0, gate.arity()]).then_some(Body::Clifford(gate));
    }
    let letter = |letter: char| "xyz".find(letter).map(|place| [X, Y, Z][place]);
    let axis: Vec<Letter> = name.strip_prefix('r')?.chars().map(letter).collect::<Option<_>>()?;
    ([angles, qubits] == [1, axis.len()]).then_some(Body::Rotation(axis))
}

/// The gates that a circuit holds as they are, and the global phase.
pub(crate) fn primitives<'a>() -> impl Iterator<Item = Definition<'a>> {
    let clifford =
        |&gate: &Gate| Definition::new(gate.name(), 0, gate.arity(), Body::Clifford(gate));
    let rotations = ROTATIONS
        .map(|(name, axis)| Definition::new(name, 1, axis.len(), Body::Rotation(axis.into())));
    let phase = Definition::new("gphase", 1, 0, Body::Phase);
    Gate::ALL.iter().map(clifford).chain(rotations).chain([phase])
}
