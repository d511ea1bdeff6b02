use crate::Gate;

/// Why a Clifford operation could not be built or applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A gate was given the wrong number of qubits.
    #[error("`{gate}` acts on {} qubit(s), but was given {found}", gate.arity())]
    #[non_exhaustive]
    Arity {
        /// The gate.
        gate: Gate,
        /// The number of qubits given.
        found: usize,
    },
    /// A gate was given one qubit twice.
    #[error("`{gate}` was given qubit {qubit} twice; give it two different qubits")]
    #[non_exhaustive]
    RepeatedQubit {
        /// The gate.
        gate: Gate,
        /// The qubit.
        qubit: usize,
    },
    /// A Pauli operator does not fit the register.
    #[error(transparent)]
    Pauli(#[from] pauli::Error),
}
