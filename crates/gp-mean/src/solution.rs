//! What a solver finds.

use qntk_kernel::Mat;

use crate::measure::Measure;
use crate::prediction::Findings;
use crate::{Decomposition, Effort, LeaveOneOut, Prediction, Process, Result, Solver, Training};

/// The result of a [`Task`](crate::Task).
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
    /// What spares a later task its solve, if it was asked for.
    pub decomposition: Option<Decomposition>,
    /// The decomposed kernel, if the solver is [`Solver::Eigen`].
    pub process: Option<Process<'a>>,
}

/// What takes more than a linear solve.
///
/// [`Solver::Cholesky`] estimates the loss, the effort and the smallest eigenvalue.
#[derive(Clone, Debug, derive_more::Deref)]
#[non_exhaustive]
pub struct Details {
    /// The errors, the variance and the warnings, which it shows as its own.
    #[deref]
    pub prediction: Prediction,
    /// The number of eigenvalues that can be told from zero.
    pub rank: usize,
    /// The largest eigenvalue.
    pub largest: f64,
    /// The smallest that is not zero, or 0 if there is none. An estimate of it lies above it.
    pub smallest: f64,
    /// The part of Y − m(X) in the null space, if the coefficients leave it out.
    pub unfittable: Option<Mat<f64>>,
    measure: Measure,
    training: Training,
}

impl Details {
    /// The details of this `mean`, for coefficients that leave nothing out.
    pub(crate) fn new(
        mean: &Mat<f64>,
        training: Training,
        findings: Findings,
        measure: Measure,
        rank: usize,
        largest: f64,
    ) -> Result<Self> {
        let prediction = Prediction::new(mean.clone(), &training, findings)?;
        let smallest = measure.smallest();
        Ok(Self { prediction, rank, largest, smallest, unfittable: None, measure, training })
    }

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
