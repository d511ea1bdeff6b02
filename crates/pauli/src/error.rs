/// Why a Pauli operator could not be read or built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A dense string holds a character that is no Pauli letter.
    #[error(
        "`{0}` is no Pauli letter; write a sign and then I, X, Y or Z for each qubit, as in -iXIZ"
    )]
    Letter(char),
    /// A part of a word is not a letter followed by a qubit.
    #[error("`{0}` is no Pauli factor; write a letter and its qubit, as in Z0 X2")]
    Factor(String),
    /// A word names a qubit twice.
    #[error("qubit {0} stands twice in one term; multiply its two letters out")]
    RepeatedQubit(usize),
    /// A qubit lies past the end of a string.
    #[error("qubit {qubit} does not exist: there are {qubits}, counted from 0")]
    #[non_exhaustive]
    NoSuchQubit {
        /// The qubit named.
        qubit: usize,
        /// The number of qubits.
        qubits: usize,
    },
    /// The two halves of a binary vector differ in length.
    #[error("the Z part has {z} bits and the X part {x}; give one of each for every qubit")]
    #[non_exhaustive]
    Lengths {
        /// The bits of the Z part.
        z: usize,
        /// The bits of the X part.
        x: usize,
    },
    /// A coefficient is NaN or infinite.
    #[error("the coefficient of `{0}` is not a finite number")]
    Coefficient(String),
}
