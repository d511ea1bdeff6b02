/// Why a network could not be simulated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The circuit is too wide, or does not take the parameters or the rows.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// The memory has ended, or the work was cancelled.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// Truncation drops nearly all that the outputs are made of.
    #[error(
        "Pauli propagation cannot follow this network: it holds {width} qubits at a time, and the {words} \
         words that it kept add up to next to nothing; use fewer layers or smaller angles, or give the \
         setting `words` to get truncated outputs all the same"
    )]
    #[non_exhaustive]
    OutOfReach {
        /// The most qubits in its words at one time.
        width: usize,
        /// The words of the largest tape that was tried.
        words: usize,
    },
    /// A simulator cannot take the circuit, for the reason given.
    #[error("{0}")]
    Unsuited(String),
}
