use gp_mean::Fit;
use serde::Serialize;

use super::solved::Details;
use crate::matrix::{by_rows, by_rows_if_any};
use crate::regime::real::Flow;
use crate::{
    Baseline, Check, Describe, Estimate, GuaranteeReport, Header, Labels, Mat, MeanReport,
    PredictOptions, Regime, Result, Signals, Solver, Training, Unchecked, Warning,
};

/// The trained network on the test rows.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct PredictReport<H: Describe = Header> {
    /// Where the kernel comes from.
    #[deref]
    #[serde(flatten)]
    pub header: H,
    /// That of the header. As a field of its own, it can be read after another has been moved out.
    #[serde(skip)]
    pub method: H::Method,
    /// The number of training rows.
    pub train_rows: usize,
    /// The rank of the kernel on the training rows, before the ridge is added. With several
    /// observables it is that of all their blocks together.
    pub rank: usize,
    /// The solver that found the mean, which is never [`Solver::Auto`].
    pub solver: Solver,
    /// The names of the fields that this solver only estimates.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub estimated: &'static [&'static str],
    /// The ridge, as given or as chosen.
    pub ridge: f64,
    /// The training time, or `None` if it is infinite.
    pub time: Option<f64>,
    /// The learning rate.
    pub learning_rate: f64,
    /// The rate below which gradient descent is stable, or `None` if every rate is.
    pub max_learning_rate: Option<f64>,
    /// The mean of the trained network, test rows × outputs. Where one output tells two classes
    /// apart, it is the second column, and the first is its mirror image about the threshold.
    #[serde(serialize_with = "by_rows")]
    pub mean: Mat<f64>,
    /// The standard error of the mean from the sampling of the kernel. Where that is unknown it is
    /// infinite, which JSON gives as `null`, and a warning says why.
    #[serde(serialize_with = "by_rows")]
    pub stderr: Mat<f64>,
    /// The variance of one trained network about the mean, for each test row. It is the average
    /// over the outputs, where they differ.
    pub variance: Vec<f64>,
    /// The same as test rows × outputs, if each output has an observable of its own.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "by_rows_if_any")]
    pub output_variance: Option<Mat<f64>>,
    /// The share of trained networks that would give each class, as test rows × classes. It shows
    /// the chance of the initialisation, and is no calibrated chance of being right.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "by_rows_if_any")]
    pub probabilities: Option<Mat<f64>>,
    /// The class of each output, if the labels are classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<Vec<String>>,
    /// The class of each test row's largest output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Vec<String>>,
    /// The share of test rows whose class is right, if they have labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The root mean square error over test rows and outputs, if they have numbers as labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The expected loss ½ Σ (f − y)² on the training rows, when training ends.
    pub training_loss: f64,
    /// Its standard error, if it is an estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub training_loss_stderr: Option<f64>,
    /// The loss on the way there.
    pub loss: LossCurve,
    /// The mean square leave-one-out error of the ridge, if it was chosen by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leave_one_out_error: Option<f64>,
    /// The quantum kernel and classical ones, tuned alike, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baselines: Option<Vec<Baseline>>,
    /// The bound on the kernel's entries, if the settings asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<GuaranteeReport>,
    /// The counts of Theorem 4, where it applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<PredictionBound>,
    /// Whether real networks are expected to follow. If not, a warning of the kind `not-lazy` says why.
    pub regime: Regime,
    /// What that verdict rests on, if there is a circuit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signals: Option<Signals>,
    /// The distance to really trained networks and their score, if any were trained.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// Why none were, if that was left to [`CheckStarts::Auto`](crate::CheckStarts::Auto) and there are test rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Unchecked>,
    /// Reasons to doubt the prediction.
    pub warnings: Vec<Warning>,
    /// The reasons for a verdict that is not lazy, and what real networks would have to follow.
    #[serde(skip)]
    pub(crate) doubt: Option<String>,
    #[serde(skip)]
    pub(crate) flow: Option<Flow>,
    /// The true labels of the test rows, which the summary and the plot show.
    #[serde(skip)]
    pub(crate) test_labels: Option<Labels>,
    /// The name of each output, where the labels are numbers.
    #[serde(skip)]
    pub(crate) output_names: Vec<String>,
}

impl<H: Describe> PredictReport<H> {
    /// Names the outputs, in order, for the summary, the sheet and the plot. An output that is
    /// given no name keeps its number, and classes keep their own names.
    #[must_use]
    pub fn with_output_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.output_names.iter_mut().zip(names).for_each(|(name, new)| *name = new.into());
        self
    }
}

impl<H: Describe> From<&PredictReport<H>> for MeanReport<H> {
    fn from(whole: &PredictReport<H>) -> Self {
        Self {
            header: whole.header,
            train_rows: whole.train_rows,
            solver: Some(whole.solver),
            ridge: whole.ridge,
            time: whole.time,
            learning_rate: whole.learning_rate,
            mean: whole.mean.clone(),
            classes: whole.classes.clone(),
            predicted: whole.predicted.clone(),
            accuracy: whole.accuracy,
            rmse: whole.rmse,
            leave_one_out_error: whole.leave_one_out_error,
            guarantee: whole.guarantee,
            warnings: whole.warnings.clone(),
            test_labels: whole.test_labels.clone(),
            output_names: whole.output_names.clone(),
        }
    }
}

/// The expected training loss over time. It is empty if training changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LossCurve {
    /// Times evenly spaced in their logarithm, until training ends or its slowest mode settles.
    pub time: Vec<f64>,
    /// The loss at each.
    pub loss: Vec<f64>,
}

impl LossCurve {
    pub(super) fn new(details: &Details<'_>, training: &Training) -> Result<Self> {
        /// Enough for a smooth curve.
        const STEPS: u32 = 63;
        /// After so many lifetimes, the slowest mode has e⁻²⁰ of its loss left.
        const SETTLED: f64 = 10.0;
        /// The curve starts this many times sooner than the fastest mode's lifetime, where it is flat.
        const HEAD_START: f64 = 100.0;
        if details.rank == 0 {
            return Ok(Self::default());
        }
        let lifetime = |value: f64| (training.learning_rate() * (value + training.ridge())).recip();
        let end = training.time().min(SETTLED * lifetime(details.smallest));
        let start = end.min(lifetime(details.largest)) / HEAD_START;
        let time =
            (0..=STEPS).rev().map(|i| end * (start / end).powf(f64::from(i) / f64::from(STEPS)));
        let time: Vec<f64> = time.filter(|time| time.is_normal()).collect();
        Ok(Self { loss: details.loss(&time)?, time })
    }
}

/// The samples for which Theorem 4 puts the mean within ε of the truth, with probability 1 − δ.
///
/// It applies at infinite time with no ridge, to a kernel of one output and full rank, under its condition (3.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PredictionBound {
    /// ε.
    pub epsilon: f64,
    /// δ.
    pub delta: f64,
    /// The count (3.6), for one output on one row.
    pub pointwise_samples: f64,
    /// The count (3.10), for one output on all test rows at once.
    pub uniform_samples: f64,
    /// Whether a sampled kernel stood in for the true one, which the theorem asks for.
    pub estimated_kernel: bool,
}

impl PredictionBound {
    /// Every refusal means that the theorem does not apply.
    pub(super) fn new<H: Describe>(
        fit: &Fit<'_>,
        estimate: &Estimate,
        report: &PredictReport<H>,
        options: &PredictOptions,
    ) -> Option<Self> {
        if report.time.is_some() || report.ridge > 0.0 {
            return None;
        }
        let (epsilon, delta) = (options.epsilon, options.delta);
        let pointwise = fit.bound(estimate.scale().range()).ok()?;
        let uniform = pointwise.uniform(report.mean.nrows().max(1) as f64).ok()?;
        Some(Self {
            epsilon,
            delta,
            pointwise_samples: pointwise.samples(epsilon, delta).ok()?,
            uniform_samples: uniform.samples(epsilon, delta).ok()?,
            estimated_kernel: estimate.samples() > 0,
        })
    }
}
