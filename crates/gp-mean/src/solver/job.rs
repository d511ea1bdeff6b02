//! What every solver takes and gives.

use qntk_kernel::MatRef;
use qntk_kernel::solve::{Cost, System};

use crate::{Result, Solution, Task};

/// What a solver is given.
#[derive(Clone, Copy)]
pub(super) struct Job<'j, 'a> {
    pub(super) task: &'j Task<'a>,
    pub(super) system: &'j System<'a>,
    /// Y − m(X).
    pub(super) residuals: MatRef<'j, f64>,
}

/// Both methods give [`Error::Unsuited`](crate::Error::Unsuited) where another solver may still do.
pub(super) trait Solve {
    /// What the job would take, counted from its sizes.
    fn cost(&self, job: Job<'_, '_>) -> Result<Cost>;

    /// An iteration may give up after the `patience` flops that the next best solver takes.
    fn solve<'a>(&self, job: Job<'_, 'a>, patience: f64) -> Result<Solution<'a>>;
}
