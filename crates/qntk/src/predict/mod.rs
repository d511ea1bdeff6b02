//! What a network would output after training. Every prediction is made by a [`PredictJob`], or
//! by the part of it that needs no circuit.

pub(crate) mod earlier;
pub(crate) mod fits;
mod given;
pub(crate) mod groups;
mod job;
mod judgement;
mod mean;
mod options;
mod probabilities;
mod report;
pub(crate) mod ridge;
mod solved;
mod whole;

pub use given::GivenPrior;
pub use job::{Outcome, PredictJob, Prediction};
pub use mean::MeanReport;
pub use options::PredictOptions;
pub use report::{LossCurve, PredictReport, PredictionBound};

use crate::{Describe, Estimate, Estimator, GivenHeader, Header, Result, Split};

/// Where the kernel of a prediction comes from: an [`Estimator`], or a [`GivenPrior`].
pub trait Source {
    /// How its report begins.
    type Header: Describe;

    /// See [`predict`].
    ///
    /// # Errors
    /// As there.
    fn predict(
        &self,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<PredictReport<Self::Header>>;
}

impl Source for Estimator {
    type Header = Header;

    fn predict(&self, split: Split<'_>, options: &PredictOptions) -> Result<PredictReport> {
        Ok(PredictJob::new(self, split).run(options)?.prediction.expect_whole())
    }
}

impl Source for GivenPrior<'_> {
    type Header = GivenHeader;

    fn predict(
        &self,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<PredictReport<GivenHeader>> {
        self.report(split, options)
    }
}

/// What the network would output on the test rows after training: the paper's Algorithm 2, at
/// any time and with a ridge.
///
/// # Errors
/// If an option is out of range, the kernel does not suit the circuit or the rows, or the job
/// would not fit in memory.
pub fn predict<S: Source>(
    source: &S,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<PredictReport<S::Header>> {
    source.predict(split, options)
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
