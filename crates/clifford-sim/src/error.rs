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
    /// A string or a second tableau is not as wide as a tableau.
    #[error("the tableau has {expected} qubit(s), but this operand has {found}; make them equal")]
    #[non_exhaustive]
    Width {
        /// The tableau's qubits.
        expected: usize,
        /// The operand's qubits.
        found: usize,
    },
    /// No Clifford operation has these images.
    #[error("these are not the images of a Clifford operation: {0}")]
    Images(String),
    /// A Pauli operator does not fit the register.
    #[error(transparent)]
    Pauli(#[from] pauli::Error),
}
