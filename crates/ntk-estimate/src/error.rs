use qnn_circuit::{Obstacle, Origin};

use crate::Method;
use crate::method::choice_of;

/// Why a kernel could not be estimated, saved or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot take the inputs, or is too large.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// A matrix is too large, or a block does not exist.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// The method would give a wrong answer on this circuit.
    #[error(
        "the method `{method}` cannot take this circuit: {obstacle}; use {}",
        choice_of(alternatives)
    )]
    #[non_exhaustive]
    Unsuited {
        /// The method asked for.
        method: Method,
        /// The gate in its way.
        obstacle: Obstacle,
        /// The methods that take the circuit.
        alternatives: Vec<Method>,
    },
    /// Only state vectors would be right, and the circuit is too wide for them.
    #[error("{obstacle}, which needs state vectors; but {cause}")]
    #[non_exhaustive]
    NoMethod {
        /// The gate that rules out the other methods.
        obstacle: Box<Obstacle>,
        /// What rules out state vectors.
        cause: qnn_circuit::Error,
    },
    /// A sum of words has outgrown its budget.
    #[error(
        "the sum of words outgrows its budget at {words} words, made by {}; use {}",
        listed(gates),
        way_out(*is_too_wide)
    )]
    #[non_exhaustive]
    SumBudget {
        /// The last gates that made it grow.
        gates: Vec<Origin>,
        /// The words that it had come to.
        words: usize,
        /// Whether state vectors are known not to take the circuit either.
        is_too_wide: bool,
    },
    /// A setting is outside its range, or does not go with another.
    #[error("{0}")]
    Setting(String),
    /// The exact method's tables would not fit.
    #[error(
        "the exact kernel needs more than the memory budget of {}; use the method `sample`, \
         or raise the budget with the setting `memory`",
        size(*bytes)
    )]
    #[non_exhaustive]
    ExactBudget {
        /// The budget.
        bytes: u64,
    },
    /// The chain did not settle within its budget.
    #[error(
        "the chain did not settle within {}, as too many gates cross every line of the qubits; \
         use the method `population` or `sample`",
        bytes.map_or("its budget of work".into(), |bytes| format!("the memory budget of {}", size(bytes)))
    )]
    #[non_exhaustive]
    ChainBudget {
        /// The memory budget, if that was what ended.
        bytes: Option<u64>,
    },
    /// The populations disagree too much to tell their error.
    #[error(
        "the kernel is below the resolution of {walkers} walkers: their populations disagree, so \
         their mean may be far too low; take more samples, or use the method `chain`"
    )]
    #[non_exhaustive]
    BelowResolution {
        /// The walkers of all populations together.
        walkers: u64,
    },
    /// The kernel is too small to be solved with.
    #[error(
        "the kernel is about 1e{log10:.0}, which no floating-point number can hold: the network is \
         on a barren plateau; use fewer qubits or an observable on few of them"
    )]
    #[non_exhaustive]
    Underflow {
        /// The logarithm of its size.
        log10: f64,
    },
    /// The accuracy asked for takes more samples than a run can hold.
    #[error(
        "an accuracy of {epsilon:e} would take about {samples:.1e} samples, or {:.1e} days on \
         this machine; ask for a larger epsilon",
        seconds / 86400.0
    )]
    #[non_exhaustive]
    OutOfReach {
        /// The accuracy.
        epsilon: f64,
        /// The samples that it needs.
        samples: f64,
        /// The time that they would take.
        seconds: f64,
    },
    /// Bytes are not a whole checkpoint that this version can read.
    #[error("{0}")]
    Format(String),
    /// A checkpoint does not go with a run or with another checkpoint.
    #[error("{0}")]
    Mismatch(String),
    /// The kernel has no explicit features for these inputs.
    #[error("{0}")]
    NoFeatures(String),
}

impl Error {
    /// Whether the progress callback stopped the work.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Kernel(qntk_kernel::Error::Cancelled))
    }

    /// The line of the circuit's file at which the trouble lies, if there is one.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Circuit(error) => error.line(),
            Self::Unsuited { obstacle, .. } => obstacle.origin().line(),
            Self::SumBudget { gates, .. } => gates.first()?.line(),
            Self::NoMethod { obstacle, .. } => obstacle.origin().line(),
            _ => None,
        }
    }
}

/// Lets an [`Estimator`](crate::Estimator) fail as a [`Kernel`](qntk_kernel::Kernel).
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

fn listed(gates: &[Origin]) -> String {
    match gates {
        [] => "the terms of the observable".into(),
        _ => format!(
            "{} and the like",
            Vec::from_iter(gates.iter().map(Origin::to_string)).join(", ")
        ),
    }
}

fn way_out(is_too_wide: bool) -> String {
    const SMALLER: &str = "fewer such gates in a row, or an encoding on fewer pairs of qubits";
    match is_too_wide {
        true => format!(
            "{SMALLER}, since the light cones are too wide for state vectors, or hold noise"
        ),
        false => format!(
            "the method `statevector` if the light cones are narrow and without noise, or {SMALLER}"
        ),
    }
}
