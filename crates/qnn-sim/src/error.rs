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
    /// A simulator cannot take the circuit, for the reason given.
    #[error("{0}")]
    Unsuited(String),
}
