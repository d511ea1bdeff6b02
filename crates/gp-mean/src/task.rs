//! One training, solved in the cheapest way that gives what is asked for.

use qntk_kernel::context::{Context, Stage};
use qntk_kernel::solve::{Meter, System};
use qntk_kernel::{Mat, MatRef, Prior};

use crate::fit::residuals;
use crate::measure::Measure;
use crate::{Effort, Error, LeaveOneOut, Process, Result, Solver, Training, Warning, solver};

/// A prior, its labels and one [`Training`], for any [`Solver`].
///
/// A [`Process`] serves all times and ridges, at the price of an eigendecomposition. With a ridge
/// or a finite time, a task on thousands of rows takes a small part of that.
#[derive(Clone, Debug)]
pub struct Task<'a> {
    pub(crate) prior: &'a dyn Prior,
    pub(crate) labels: MatRef<'a, f64>,
    pub(crate) training: Training,
    pub(crate) wants_best_ridge: bool,
    pub(crate) wants_details: bool,
    pub(crate) wants_coefficients: bool,
    pub(crate) solver: Solver,
    pub(crate) meter: Meter,
}

impl<'a> Task<'a> {
    /// The mean and its [`Details`], for labels with a row for each training row and a column for
    /// each output.
    pub fn new(prior: &'a dyn Prior, labels: MatRef<'a, f64>, training: Training) -> Self {
        Self {
            prior,
            labels,
            training,
            wants_best_ridge: false,
            wants_details: true,
            wants_coefficients: false,
            solver: Solver::Auto,
            meter: Meter::default(),
        }
    }

    /// Whether to leave out the [`Details`], so that a linear solve is all that it takes.
    #[must_use]
    pub fn with_mean_only(self, mean_only: bool) -> Self {
        Self { wants_details: !mean_only, ..self }
    }

    /// Whether to give the [`coefficients`](Solution::coefficients).
    #[must_use]
    pub fn with_coefficients(self, wants_coefficients: bool) -> Self {
        Self { wants_coefficients, ..self }
    }

    /// Whether [the best ridge](crate::Fit::best_ridge) takes the place of the training's.
    #[must_use]
    pub fn with_best_ridge(self, wants_best_ridge: bool) -> Self {
        Self { wants_best_ridge, ..self }
    }

    /// Names the solver, in place of [`Solver::Auto`].
    #[must_use]
    pub fn with_solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Keeps the solve within the memory of a `context`, which also counts and may cancel it.
    /// Without one it plans for 4 GB.
    #[must_use]
    pub fn with_context(self, context: &Context) -> Self {
        Self { meter: Meter::new(context, Stage::Solve, "the matrices of this solve"), ..self }
    }

    /// Solves it. No bit of the result depends on the number of threads.
    ///
    /// # Errors
    /// As [`Process::new`] and [`Process::fit`], if a solver that was named does not suit the task,
    /// or if a solve does not converge.
    pub fn solve(&self) -> Result<Solution<'a>> {
        if self.prior.shape().0 == 0 {
            return Err(Error::NoRows);
        }
        let system = System::new(self.prior, &self.meter)?;
        let solution = solver::solve(self, &system, residuals(self.prior, self.labels)?.as_ref())?;
        self.meter.expect(0.0)?;
        Ok(solution)
    }
}

/// The result of a [`Task`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Solution<'a> {
    /// The solver that found it, which is never [`Solver::Auto`].
    pub solver: Solver,
    /// The training, with its ridge as given or as chosen.
    pub training: Training,
    /// That ridge and its error, if it was chosen.
    pub best_ridge: Option<LeaveOneOut>,
    /// The mean (2.22), test rows × outputs.
    pub mean: Mat<f64>,
    /// The coefficients for [`apply_coefficients`](crate::apply_coefficients), if they were asked for.
    /// They end with a row for each bias.
    pub coefficients: Option<Mat<f64>>,
    /// All else, unless only the mean was asked for.
    pub details: Option<Details>,
    /// The decomposed kernel, if the solver is [`Solver::Eigen`].
    pub process: Option<Process<'a>>,
}

/// What takes more than a linear solve.
///
/// [`Solver::Cholesky`] estimates the loss, the effort and the smallest eigenvalue.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Details {
    /// As [`Prediction::stderr`](crate::Prediction::stderr).
    pub stderr: Mat<f64>,
    /// As [`Prediction::variance`](crate::Prediction::variance).
    pub variance: Vec<f64>,
    /// Reasons to doubt the prediction.
    pub warnings: Vec<Warning>,
    /// The number of eigenvalues that can be told from zero.
    pub rank: usize,
    /// The largest eigenvalue.
    pub largest: f64,
    /// The smallest that is not zero, or 0 if there is none. An estimate of it lies above it.
    pub smallest: f64,
    /// The part of Y − m(X) in the null space, if the coefficients leave it out.
    pub unfittable: Option<Mat<f64>>,
    pub(crate) measure: Measure,
    pub(crate) training: Training,
}

impl Details {
    /// As [`Fit::loss`](crate::Fit::loss), at the task's rate and ridge.
    ///
    /// # Errors
    /// If a time is negative or the loss overflows.
    pub fn loss(&self, times: &[f64]) -> Result<Vec<f64>> {
        self.measure.loss(&self.training, times)
    }

    /// The standard error of the loss when training ends, if the loss is an estimate.
    pub fn loss_stderr(&self) -> Option<f64> {
        self.measure.loss_stderr(&self.training)
    }

    /// How far training goes.
    pub fn effort(&self) -> Effort {
        self.measure.effort(&self.training)
    }
}
