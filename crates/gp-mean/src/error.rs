use crate::Solver;

/// Why there is no prediction.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel, a matrix or a setting is at fault.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
    /// There is nothing to train on.
    #[error("there are no training rows; give at least one")]
    NoRows,
    /// The labels have no column.
    #[error("the labels have no column; give at least one output")]
    NoOutputs,
    /// Text that is no [`Ridge`](crate::Ridge).
    #[error("the ridge is `{0}`, but it must be `auto` or a finite number from 0 up")]
    Ridge(String),
    /// Theorem 4 was asked about a kernel that breaks Assumption 2.
    #[error(
        "Theorem 4 needs an invertible kernel, but the rank is {rank} on {rows} training rows; \
         use the standard errors instead"
    )]
    #[non_exhaustive]
    Singular {
        /// The rank of the kernel.
        rank: usize,
        /// The number of training rows.
        rows: usize,
    },
    /// Theorem 4 was asked about an accuracy outside its condition (3.5).
    #[error(
        "Theorem 4 holds only for an accuracy below {limit:e}, its condition (3.5), \
         and this one is {epsilon:e}; ask for a smaller epsilon or more samples"
    )]
    #[non_exhaustive]
    Condition {
        /// The accuracy asked for or reached.
        epsilon: f64,
        /// The right side of (3.5).
        limit: f64,
    },
    /// A solver was named that cannot do the task.
    #[error(
        "the solver {solver} needs {needs}; leave the setting `solver` out, to have one chosen"
    )]
    #[non_exhaustive]
    Unsuited {
        /// The solver.
        solver: Solver,
        /// What the task lacks.
        needs: &'static str,
    },
    /// Conjugate gradients gave up.
    #[error(
        "conjugate gradients did not converge: after {steps} steps, {residual:.0e} of the residual \
         is left; raise the setting `ridge` or the setting `memory`"
    )]
    #[non_exhaustive]
    NoConvergence {
        /// The steps taken.
        steps: usize,
        /// The residual, as a share of the first.
        residual: f64,
    },
}

impl Solver {
    /// Checks something that this solver `needs`.
    pub(crate) fn needs(self, needs: &'static str, is_given: bool) -> Result<(), Error> {
        if is_given { Ok(()) } else { Err(self.unsuited(needs)) }
    }

    pub(crate) fn unsuited(self, needs: &'static str) -> Error {
        Error::Unsuited { solver: self, needs }
    }
}
