/// Why a network could not be trained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model does not take the inputs.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// It could not be simulated.
    #[error(transparent)]
    Simulator(#[from] qnn_sim::Error),
    /// Sizes do not fit together, the memory has ended, or the work was cancelled.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// The objective is not finite at the start.
    #[error("the loss or its gradient overflows at the start; scale the labels down")]
    Overflow,
    /// An angle is infinitely steep at an entry of the inputs.
    #[error(
        "the derivative by column {column} of input row {row} (both from 0) is not finite; keep the \
         inputs inside the domain of their angles, or ask only for the gradient by the weights"
    )]
    #[non_exhaustive]
    SteepInput {
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
    },
}

impl Error {
    /// Whether an angle has no value at the parameters that were tried.
    pub(crate) fn is_undefined_angle(&self) -> bool {
        use qnn_circuit::Error::Input;
        matches!(
            self,
            Self::Circuit(Input { .. }) | Self::Simulator(qnn_sim::Error::Circuit(Input { .. }))
        )
    }
}
