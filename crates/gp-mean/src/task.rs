//! One training, solved in the cheapest way that gives what is asked for.

use qntk_kernel::context::{Context, Stage};
use qntk_kernel::solve::Meter;
use qntk_kernel::{MatRef, Prior};

use crate::{Decomposition, Solver, Training};

/// A prior, its labels and one [`Training`], for any [`Solver`].
///
/// A [`Process`](crate::Process) serves all times and ridges, at the price of an eigendecomposition.
/// With a ridge or a finite time, a task on thousands of rows takes a small part of that.
#[derive(Clone, Debug, derive_setters::Setters)]
#[setters(prefix = "with_", generate = false)]
pub struct Task<'a> {
    pub(crate) prior: &'a dyn Prior,
    pub(crate) labels: MatRef<'a, f64>,
    pub(crate) training: Training,
    /// Whether [the best ridge](crate::Fit::best_ridge) takes the place of the training's.
    #[setters(generate, rename = "with_best_ridge")]
    pub(crate) wants_best_ridge: bool,
    pub(crate) wants_details: bool,
    /// Whether to give the [`coefficients`](crate::Solution::coefficients).
    #[setters(generate, rename = "with_coefficients")]
    pub(crate) wants_coefficients: bool,
    /// Whether to give the [`decomposition`](crate::Solution::decomposition) beside the details.
    #[setters(generate, rename = "with_decomposition")]
    pub(crate) wants_decomposition: bool,
    /// The decomposition of an earlier task with the same training kernel and training, which then takes the
    /// place of a solve. For details, the labels must be the same too. One of another size is passed over.
    #[setters(generate, rename = "with_earlier")]
    pub(crate) earlier: Option<&'a Decomposition>,
    /// The solver, by default [`Solver::Auto`].
    #[setters(generate)]
    pub(crate) solver: Solver,
    pub(crate) meter: Meter,
}

impl<'a> Task<'a> {
    /// The mean and its [`Details`](crate::Details), for labels with a row for each training row and
    /// a column for each output.
    pub fn new(prior: &'a dyn Prior, labels: MatRef<'a, f64>, training: Training) -> Self {
        Self {
            prior,
            labels,
            training,
            wants_best_ridge: false,
            wants_details: true,
            wants_coefficients: false,
            wants_decomposition: false,
            earlier: None,
            solver: Solver::Auto,
            meter: Meter::default(),
        }
    }

    /// Whether to leave out the [`Details`](crate::Details), so that it takes only a linear solve.
    #[must_use]
    pub fn with_mean_only(self, mean_only: bool) -> Self {
        Self { wants_details: !mean_only, ..self }
    }

    /// Keeps the solve within the memory of a `context`, which also counts and may cancel it.
    /// Without one it plans for 4 GB.
    #[must_use]
    pub fn with_context(self, context: &Context) -> Self {
        Self { meter: Meter::new(context, Stage::Solve, "the matrices of this solve"), ..self }
    }
}
