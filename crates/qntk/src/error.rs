/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A circuit or an observable could not be read or written.
    #[error(transparent)]
    Qasm(#[from] qnn_qasm::Error),
    /// A model could not be built.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// A real network could not be simulated.
    #[error(transparent)]
    Simulator(qnn_sim::Error),
    /// A kernel could not be estimated.
    #[error(transparent)]
    Estimate(#[from] ntk_estimate::Error),
    /// A matrix or a setting is at fault.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// The trained network could not be found.
    #[error(transparent)]
    Regression(#[from] gp_mean::Error),
    /// An audit could not be made.
    #[error(transparent)]
    Audit(#[from] feature_ntk::Error),
    /// linfa could not split or score a data set.
    #[cfg(feature = "linfa")]
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    /// Rows and labels do not fit together.
    #[error("{0}")]
    Data(String),
    /// Networks cannot be trained in the way that was asked for.
    #[error("{0}")]
    Training(String),
    /// Bytes are no checkpoint of this training.
    #[error("{0}")]
    Checkpoint(String),
    /// Bytes are no saved [`Predictor`](crate::Predictor).
    #[error("{0}")]
    Predictor(String),
}

impl From<qnn_sim::Error> for Error {
    fn from(error: qnn_sim::Error) -> Self {
        match error {
            qnn_sim::Error::Circuit(error) => Self::Circuit(error),
            qnn_sim::Error::Kernel(error) => Self::Kernel(error),
            other => Self::Simulator(other),
        }
    }
}

impl From<qnn_train::Error> for Error {
    fn from(error: qnn_train::Error) -> Self {
        match error {
            qnn_train::Error::Circuit(error) => Self::Circuit(error),
            qnn_train::Error::Simulator(error) => error.into(),
            qnn_train::Error::Kernel(error) => Self::Kernel(error),
            other => Self::Training(other.to_string()),
        }
    }
}

impl Error {
    /// The line of the circuit or observable at which the trouble lies, if there is one.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Qasm(error) => error.line(),
            Self::Circuit(error) => error.line(),
            _ => self.estimate()?.line(),
        }
    }

    /// Whether a progress callback stopped the work.
    pub fn is_cancelled(&self) -> bool {
        matches!(self.kernel(), Some(qntk_kernel::Error::Cancelled))
    }

    /// The error of the solves or the context, whichever crate it came through.
    fn kernel(&self) -> Option<&qntk_kernel::Error> {
        match self {
            Self::Kernel(error)
            | Self::Estimate(ntk_estimate::Error::Kernel(error))
            | Self::Regression(gp_mean::Error::Kernel(error))
            | Self::Audit(feature_ntk::Error::Kernel(error)) => Some(error),
            _ => None,
        }
    }

    /// The estimator's error, also where it came through the [`Kernel`](crate::Kernel) trait.
    fn estimate(&self) -> Option<&ntk_estimate::Error> {
        match (self, self.kernel()) {
            (Self::Estimate(error), _) => Some(error),
            (_, Some(qntk_kernel::Error::Kernel(error))) => error.downcast_ref(),
            _ => None,
        }
    }
}
