use ntk_estimate::Estimator;
use qntk_kernel::MatRef;
use qntk_kernel::dense::stack;

use crate::{MeanBound, Prediction, Process, Result, Training};

/// What [`algorithm_2`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainedMean {
    /// The mean (2.23) on the test rows, with its error bars.
    pub prediction: Prediction,
    /// The rank of the kernel on the training rows.
    pub rank: usize,
    /// The number of samples. Unless it is 0, the `bound` rests on the estimated kernel.
    pub samples: u64,
    /// Theorem 4, or `None` if the kernel is singular.
    pub bound: Option<MeanBound>,
}

/// Algorithm 2: the mean of a quantum network after infinite training with no ridge.
///
/// The training and test rows share one set of samples. The paper assumes a mean of zero and an
/// invertible kernel; here the mean is subtracted and the pseudo-inverse is taken. For other times
/// and ridges, give the estimator's prior to a [`Process`].
///
/// # Errors
/// If the estimator refuses the rows, or as [`Process::new`] and [`Process::fit`].
pub fn algorithm_2(
    estimator: &Estimator,
    train: MatRef<'_, f64>,
    labels: MatRef<'_, f64>,
    test: MatRef<'_, f64>,
) -> Result<TrainedMean> {
    qntk_kernel::Error::check_shape("rows of the labels", train.nrows(), labels.nrows())?;
    let wrap = qntk_kernel::Error::from;
    let estimate = estimator.estimate(stack(train, test)?.as_ref()).map_err(wrap)?;
    let (samples, range) = (estimate.samples(), estimate.scale().range());
    let prior = estimate.into_prior(train.nrows()).map_err(wrap)?;
    let process = Process::new(&*prior)?;
    let fit = process.fit(labels)?;
    let prediction = fit.predict(&Training::default())?;
    Ok(TrainedMean { prediction, rank: process.rank(), samples, bound: fit.bound(range).ok() })
}
