use ntk_engines::Method;
use qnn_circuit::Obstacle;

/// Why a kernel could not be estimated, saved or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot take the inputs, or is too large.
    #[error(transparent)]
    Circuit(#[from] qnn_circuit::Error),
    /// A matrix is too large, the memory has ended, or the work was cancelled.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// An engine has no result.
    #[error(transparent)]
    Engine(ntk_engines::Error),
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
    /// A setting is outside its range, or does not go with another.
    #[error("{0}")]
    Setting(String),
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
            Self::Engine(error) => error.line(),
            _ => None,
        }
    }
}

/// What both crates have a variant for comes as that variant.
impl From<ntk_engines::Error> for Error {
    fn from(error: ntk_engines::Error) -> Self {
        match error {
            ntk_engines::Error::Circuit(error) => Self::Circuit(error),
            ntk_engines::Error::Kernel(error) => Self::Kernel(error),
            ntk_engines::Error::Setting(cause) => Self::Setting(cause),
            other => Self::Engine(other),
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

/// Methods as a choice in a sentence, such as "the method `exact` or `sample`".
pub(crate) fn choice_of(methods: &[Method]) -> String {
    let names: Vec<String> = methods.iter().map(|method| format!("`{method}`")).collect();
    match names.split_last() {
        None => "a smaller circuit, since no other method takes this one either".into(),
        Some((only, [])) => format!("the method {only}"),
        Some((last, others)) => format!("the method {} or {last}", others.join(", ")),
    }
}
