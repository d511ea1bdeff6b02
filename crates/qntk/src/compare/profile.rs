//! The size of a candidate's gradient, and the shots that a device would need to see it.

use ntk_estimate::Status;

use super::ledger::LEAST_FOR_A_KERNEL;
use crate::matrix::select_rows;
use crate::{Error, Estimator, MatRef, Result, Warning, WarningKind, inspect};

/// Beside a score, the figures come from so many rows and to this precision.
const ROUGH_ROWS: usize = 16;
const ROUGH_PRECISION: f64 = 0.1;

/// Below this, a double no longer holds the error of a gradient.
const UNDERFLOW: f64 = 1e-280;

/// The mean square derivative, averaged over the parameters that are not dead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gradient {
    /// Its natural logarithm, which holds also one that is too small for a double.
    pub(super) logarithm: f64,
    /// Its standard error over its value.
    pub(super) relative_error: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Profile {
    /// There is none if every parameter is dead, or no sample has seen one move.
    pub(super) gradient: Option<Gradient>,
    pub(super) is_dead: bool,
    pub(super) shots_per_step: Option<f64>,
    pub(super) layers: usize,
    pub(super) warnings: Vec<Warning>,
}

impl Profile {
    /// On these `inputs`, where a step takes the gradients of so many `rows`.
    pub(super) fn new(estimator: &Estimator, inputs: MatRef<'_, f64>, rows: usize) -> Result<Self> {
        let report = inspect(estimator, inputs)?;
        let living = Vec::from_iter(
            (0..report.status.len()).filter(|&at| report.status[at] != Status::Dead),
        );
        let logarithms = living.iter().map(|&at| report.log10_gradient_mean_square[at]);
        let log10 = crate::matrix::log10_of_mean(&Vec::from_iter(logarithms));
        let sum = |each: &[f64]| living.iter().map(|&at| each[at]).sum::<f64>();
        // The parameters share their samples, so their errors may well add up.
        let relative_error = match sum(&report.gradient_mean_square_stderr) {
            // The kernel's trace is their sum, and its error holds where theirs underflow.
            _ if sum(&report.gradient_mean_square) < UNDERFLOW => report
                .kernel_error
                .filter(|_| report.variance_method == report.method)
                .unwrap_or(f64::INFINITY),
            error => error / sum(&report.gradient_mean_square),
        };
        let is_telling = |warning: &Warning| {
            use WarningKind::{BarrenPlateau, StationaryStart, UnknownError};
            matches!(warning.kind(), BarrenPlateau | StationaryStart | UnknownError)
        };
        Ok(Self {
            gradient: log10.map(|log10| Gradient {
                logarithm: log10 * std::f64::consts::LN_10,
                relative_error,
            }),
            is_dead: living.is_empty(),
            shots_per_step: report.shots_per_step.map(|all| all / report.rows as f64 * rows as f64),
            layers: report.layers.iter().max().map_or(0, |last| last + 1),
            warnings: report.warnings.into_iter().filter(is_telling).collect(),
        })
    }

    /// The same from a few of the inputs, with little work.
    pub(super) fn rough(
        estimator: &Estimator,
        inputs: MatRef<'_, f64>,
        rows: usize,
    ) -> Result<Self> {
        let some = ROUGH_ROWS.min(inputs.nrows());
        let chosen = Vec::from_iter((0..some).map(|place| place * inputs.nrows() / some));
        let context = estimator.context().clone().with_work_limit(LEAST_FOR_A_KERNEL);
        let mut settings = estimator.settings().clone();
        settings.precision = settings.precision.or(settings.aim().and(Some(ROUGH_PRECISION)));
        let estimator = estimator.clone().with_settings(settings).with_context(context);
        Self::new(&estimator, select_rows(inputs, &chosen).as_ref(), rows)
    }

    /// The warning that an `error` has left a candidate without one, unless that ends the job.
    pub(super) fn missing(error: Error) -> Result<Warning> {
        if error.is_cancelled() {
            return Err(error);
        }
        let message = format!("its gradient and its shots are unknown: {error}");
        Ok(Warning::new(WarningKind::FigureSkipped, message))
    }
}
