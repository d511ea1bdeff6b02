//! What a network would output after training. Every prediction is made by a [`PredictJob`].

pub(crate) mod fits;
pub(crate) mod groups;
mod job;
mod mean;
mod options;
mod probabilities;
mod report;
mod ridge;
mod solved;
mod whole;

pub use job::{Outcome, PredictJob, Prediction};
pub use mean::MeanReport;
pub use options::PredictOptions;
pub use report::{LossCurve, PredictReport, PredictionBound};

use crate::{Estimate, Estimator, Result, Split};

/// What the network would output on the test rows after training: the paper's Algorithm 2, at
/// any time and with a ridge.
///
/// # Errors
/// If an option is out of range, the method does not suit the circuit or the rows, or the job
/// would not fit in memory.
pub fn predict(
    estimator: &Estimator,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<PredictReport> {
    Ok(PredictJob::new(estimator, split).run(options)?.prediction.expect_whole())
}

/// As [`predict`], without all that takes more than a linear solve: the errors, the variance, the
/// rank, the loss and the verdict. It takes far more rows.
///
/// The `estimate` is one that the estimator made on [`Split::inputs`]. Without one, it is made here.
///
/// # Errors
/// As [`PredictJob::run`], and if the options ask for baselines or a check.
pub fn predict_mean(
    estimator: &Estimator,
    estimate: Option<Estimate>,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<MeanReport> {
    let job = PredictJob::new(estimator, split).with_estimate(estimate).with_mean_only(true);
    Ok(job.run(options)?.prediction.mean())
}
