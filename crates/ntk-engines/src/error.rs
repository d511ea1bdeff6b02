use qnn_circuit::Origin;

/// Why an engine has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot take the inputs, or is too large.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// A matrix is too large, the memory has ended, or the work was cancelled.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// A setting does not go with the circuit.
    #[error("{0}")]
    Setting(String),
    /// A guarantee was asked for, and no bound on one sample is known.
    #[error(
        "the setting `epsilon` needs a bound on one sample, and the method `sample` knows none \
         here: {cause}; use the setting `precision`{}",
        alternative.map(|method| format!(", or the method `{method}`")).unwrap_or_default()
    )]
    #[non_exhaustive]
    Unbounded {
        /// What in the circuit rules out a bound.
        cause: String,
        /// A method that has one, if the planner knows of any.
        alternative: Option<&'static str>,
    },
    /// No exact tape fits, and truncated ones disagree.
    #[error(
        "Pauli propagation does not settle on this circuit: it holds {width} qubits at a time, and at \
         {words} Pauli strings {subject} still changes by {:.0}%; use fewer layers, a narrower \
         distribution for the setting `init`, or more strings by the setting `words`",
        100.0 * change
    )]
    #[non_exhaustive]
    Unsettled {
        /// The most qubits in its words at one time.
        width: usize,
        /// The words of the largest tape that was tried.
        words: usize,
        /// The kernel, or that of some of the terms.
        subject: String,
        /// From the tape before it, as a share of the kernel.
        change: f64,
    },
    /// A sum of Pauli strings has outgrown its budget.
    #[error(
        "Pauli propagation outgrows its budget at {words} Pauli strings, made by {}; use the \
         method `propagation`, fewer such gates in a row, or an encoding on fewer pairs of qubits",
        listed(gates)
    )]
    #[non_exhaustive]
    SumBudget {
        /// The last gates that made it grow.
        gates: Vec<Origin>,
        /// The words that it had come to.
        words: usize,
    },
    /// The exact method's tables would not fit.
    #[error(
        "the exact kernel needs more than the memory budget of {}; use {}, or raise the \
         budget with the setting `memory`",
        size(*bytes),
        method_or_fewer_layers(*alternative)
    )]
    ExactBudget {
        /// The budget.
        bytes: u64,
        /// A method that takes the circuit too, if the planner knows of any.
        alternative: Option<&'static str>,
    },
    /// The exact method has lost the kernel on its way.
    #[error(
        "the exact kernel is too small for floating-point numbers; use fewer qubits or layers, or \
         start from smaller angles"
    )]
    ExactUnderflow,
    /// The tensor train did not converge within its budget.
    #[error(
        "the method `chain` did not converge within {}, as too many gates cross every line of the \
         qubits; use {}",
        bytes.map_or("its budget of work".into(), |bytes| format!("the memory budget of {}", size(bytes))),
        method_or_fewer_layers(*alternative)
    )]
    TensorTrainBudget {
        /// The memory budget, if that was what ended.
        bytes: Option<u64>,
        /// A method that takes the circuit too, if the planner knows of any.
        alternative: Option<&'static str>,
    },
    /// The populations disagree too much to tell their error.
    #[error(
        "the kernel is below the resolution of {walkers} samples: their independent populations \
         disagree, so their mean may be far too low; take more samples, or use the method `chain`"
    )]
    #[non_exhaustive]
    BelowResolution {
        /// The walkers of all populations together.
        walkers: u64,
    },
}

impl Error {
    /// The exact method's tables would not fit in so many `bytes`.
    pub fn exact_budget(bytes: u64) -> Self {
        Self::ExactBudget { bytes, alternative: None }
    }

    /// A tensor train has met the end of its work, or of so many `bytes` of memory.
    pub fn tensor_train_budget(bytes: Option<u64>) -> Self {
        Self::TensorTrainBudget { bytes, alternative: None }
    }

    /// Whether an engine has given up within its [`Budget`](crate::Budget), where another may succeed.
    pub fn is_over_budget(&self) -> bool {
        matches!(
            self,
            Self::ExactBudget { .. } | Self::ExactUnderflow | Self::TensorTrainBudget { .. }
        )
    }

    /// The line of the circuit's file at which the trouble lies, if there is one.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Circuit(error) => error.line(),
            Self::SumBudget { gates, .. } => gates.first()?.line(),

            _ => None,
        }
    }
}

impl From<qnn_sim::Error> for Error {
    fn from(error: qnn_sim::Error) -> Self {
        match error {
            qnn_sim::Error::Circuit(error) => Self::Circuit(error),
            qnn_sim::Error::Kernel(error) => Self::Kernel(error),
            other => Self::Setting(other.to_string()),
        }
    }
}

/// Lets a solution fail as a [`Prior`](qntk_kernel::Prior).
impl From<Error> for qntk_kernel::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Kernel(error) => error,
            other => Self::kernel(other),
        }
    }
}

fn size(bytes: u64) -> bytesize::Display {
    bytesize::ByteSize(bytes).display().si()
}

fn method_or_fewer_layers(alternative: Option<&str>) -> String {
    alternative.map_or("fewer layers".into(), |method| format!("the method `{method}`"))
}

fn listed(gates: &[Origin]) -> String {
    match gates {
        [] => "the terms of the observable".into(),
        _ => format!(
            "{} and the like",
            Vec::from_iter(gates.iter().map(Origin::to_string)).join(", ")
        ),
    }
}
