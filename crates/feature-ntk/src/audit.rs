mod coupled;
mod flow;

use qntk_kernel::Prior;
use qntk_kernel::context::{Context, Stage};
use qntk_kernel::solve::Meter;
use serde::{Deserialize, Serialize};

use crate::figures::{Figure, Figures};
use crate::interpolator::check_problem;
use crate::labels::share;
use crate::{Kernel, Labels, Mat, MatRef, Result, paired};

/// Trains on the inputs, and asks the model for each row's label with that row's query.
///
/// A [`Mask`](crate::Mask) makes the queries. The kernel is called once, through
/// [`Kernel::prior`], so a sampled kernel uses the same samples for the inputs and the queries.
///
/// # Errors
/// As [`Audit::new`], and the kernel's own errors.
pub fn audit(
    kernel: &dyn Kernel,
    inputs: MatRef<'_, f64>,
    labels: &Labels,
    queries: MatRef<'_, f64>,
    ridge: f64,
) -> Result<Audit> {
    check_problem(inputs.nrows(), labels.to_matrix()?.as_ref(), ridge)?;
    check_queries(inputs.nrows(), queries.nrows())?;
    Audit::new(&*kernel.prior(inputs, queries)?, labels, ridge)
}

/// Which training rows a model has memorised, and how much of their labels a query gives away.
///
/// A query can be right because the visible columns predict the label of any row. So each is also
/// put to the model trained without its row, the *baseline*. The gap between the two is the leak.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Audit {
    /// F(queryᵢ, zᵢ) of (4.1): the share of a row's stability that its query picks up. Where
    /// outputs have different kernels, it is that of the output for the row's own class.
    pub alignment: Vec<f64>,
    /// The standard error that a sampled kernel leaves in each alignment, to first order. It is
    /// infinite where it is unknown, as features that no sample has hit could move it far more.
    pub alignment_stderr: Vec<f64>,
    /// [Sᵢ(zᵢ)](crate::Interpolator::self_stability), which is far from 0 for a memorised row. For
    /// classes it is that of the output for the row's own class.
    pub stability: Vec<f64>,
    /// The same for each stability.
    pub stability_stderr: Vec<f64>,
    /// The share of rows whose query gets the label right.
    pub attack_accuracy: f64,
    /// The same for the baseline.
    pub baseline_accuracy: f64,
    /// The accuracy of always giving the commonest answer.
    pub chance_accuracy: f64,
    /// The accuracy on each whole row of the model trained without it: a test accuracy.
    pub leave_one_out_accuracy: f64,
    /// The rows, from 0, whose query is right although the baseline's is wrong.
    pub exposed: Vec<usize>,
    /// The [threshold](Labels::threshold) of real labels, by which the accuracies are judged.
    pub threshold: Option<f64>,
    /// The mean of the alignments, γ.
    pub mean_alignment: f64,
    /// The generalisation error R, estimated by (3.6).
    pub leave_one_out_error: f64,
    /// The covariance over the rows of the queries' outputs and the labels, summed over outputs.
    pub covariance: f64,
    /// The same for the baseline. The paper's assumptions make it 0 on average.
    pub baseline_covariance: f64,
    /// |γ| √(R Var g) of (4.4). If all rows have the same alignment, it bounds the difference of
    /// the two covariances.
    pub covariance_bound: f64,
    /// The smallest eigenvalue of the Gram matrix, before the ridge is added.
    pub smallest_eigenvalue: f64,
    /// The ridge.
    pub ridge: f64,
    /// The time of gradient flow, or `None` if it is infinite.
    #[serde(default)]
    pub time: Option<f64>,
}

impl Audit {
    /// The audit of a prior whose test row i is the query of training row i.
    ///
    /// # Errors
    /// As [`Interpolator::new`](crate::Interpolator::new), and unless each training row has one query.
    pub fn new(prior: &dyn Prior, labels: &Labels, ridge: f64) -> Result<Self> {
        Self::metered(prior, labels, ridge, &Meter::default())
    }

    /// As [`new`](Self::new), within the memory of a `context`, which also counts and may cancel it.
    ///
    /// # Errors
    /// As [`new`](Self::new), and those of the context.
    pub fn within(
        prior: &dyn Prior,
        labels: &Labels,
        ridge: f64,
        context: &Context,
    ) -> Result<Self> {
        Self::metered(prior, labels, ridge, &meter(context))
    }

    fn metered(prior: &dyn Prior, labels: &Labels, ridge: f64, meter: &Meter) -> Result<Self> {
        let (rows, queries) = prior.shape();
        check_queries(rows, queries)?;
        let targets = labels.to_matrix()?;
        check_problem(rows, targets.as_ref(), ridge)?;
        Self::of_figures(&paired::figures(prior, targets.as_ref(), ridge, meter)?, labels, ridge)
    }

    /// The same for groups of outputs, each with its numbers and with a prior that has the row
    /// *input × outputs + output*. Each output of the labels is in one group.
    ///
    /// # Errors
    /// As [`within`](Self::within).
    pub fn of_groups(
        groups: &[(&[usize], &dyn Prior)],
        labels: &Labels,
        ridge: f64,
        context: &Context,
    ) -> Result<Self> {
        let meter = &meter(context);
        Self::joined(groups, labels, ridge, |prior, own| coupled::figures(prior, own, ridge, meter))
    }

    /// The same where gradient flow at the rate 1 stops after this `time`. A prior with a row for each
    /// input serves each output of its group by itself.
    ///
    /// The alignment is then the derivative of a query's answer by its row's label. What the row adds to that
    /// answer is exact, but no longer the alignment times the stability. A sampled kernel leaves unknown errors.
    ///
    /// # Errors
    /// As [`within`](Self::within), but for a singular kernel, and unless the time is finite and not negative.
    pub fn at_time(
        groups: &[(&[usize], &dyn Prior)],
        labels: &Labels,
        ridge: f64,
        time: f64,
        context: &Context,
    ) -> Result<Self> {
        qntk_kernel::setting::check_not_negative("time", time)?;
        let meter = &meter(context);
        let audit = Self::joined(groups, labels, ridge, |prior, own| {
            flow::figures(prior, own, ridge, time, meter)
        });
        Ok(Self { time: Some(time), ..audit? })
    }

    /// `figures` gives those of a group, from its prior and its columns of the labels.
    fn joined(
        groups: &[(&[usize], &dyn Prior)],
        labels: &Labels,
        ridge: f64,
        figures: impl Fn(&dyn Prior, MatRef<'_, f64>) -> Result<Figures>,
    ) -> Result<Self> {
        let targets = labels.to_matrix()?;
        check_problem(targets.nrows(), targets.as_ref(), ridge)?;
        let mut whole = Figures::zeros(targets.nrows(), targets.ncols(), f64::INFINITY);
        for &(outputs, prior) in groups {
            check_queries(prior.shape().0, prior.shape().1)?;
            let own = Mat::from_fn(targets.nrows(), outputs.len(), |i, j| targets[(i, outputs[j])]);
            whole.put(outputs, &figures(prior, own.as_ref())?);
        }
        Self::of_figures(&whole, labels, ridge)
    }

    fn of_figures(figures: &Figures, labels: &Labels, ridge: f64) -> Result<Self> {
        let (rows, targets) = (figures.entries.nrows(), labels.to_matrix()?);
        let outputs = figures.matrix(|figure| figure.prediction);
        let stability = figures.matrix(|figure| figure.stability);
        // f(z, θ*₋ᵢ) = f(z, θ*) − F(z, zᵢ) Sᵢ(zᵢ), which is (4.3).
        let baseline = figures.matrix(|figure| figure.prediction - figure.leak);
        let (hits, baseline_hits) =
            (labels.hits(outputs.as_ref())?, labels.hits(baseline.as_ref())?);
        let own = |number: fn(&Figure) -> f64| {
            (0..rows).map(|row| number(&figures.entries[(row, labels.own_output(row))])).collect()
        };
        let with_labels = |outputs| covariance(outputs, targets.as_ref());
        let alignment: Vec<f64> = own(|figure| figure.alignment);
        let mean_alignment = alignment.iter().sum::<f64>() / rows as f64;
        let error = stability.squared_norm_l2() / rows as f64;
        let spread = with_labels(targets.as_ref()).sqrt();

        let audit = Self {
            alignment_stderr: own(|figure| figure.alignment_stderr),
            stability: own(|figure| figure.stability),
            stability_stderr: own(|figure| figure.stability_stderr),
            attack_accuracy: share(&hits),
            baseline_accuracy: share(&baseline_hits),
            chance_accuracy: labels.chance(),
            leave_one_out_accuracy: labels.accuracy((&targets - &stability).as_ref())?,
            exposed: (0..rows).filter(|&row| hits[row] && !baseline_hits[row]).collect(),
            threshold: labels.threshold(),
            mean_alignment,
            leave_one_out_error: error,
            covariance: with_labels(outputs.as_ref()),
            baseline_covariance: with_labels(baseline.as_ref()),
            covariance_bound: mean_alignment.abs() * error.sqrt() * spread,
            smallest_eigenvalue: figures.smallest_eigenvalue,
            alignment,
            ridge,
            time: None,
        };
        // Squares can overflow although the model is finite.
        let totals = [audit.covariance, audit.baseline_covariance, audit.covariance_bound];
        qntk_kernel::dense::check_finite("the audit", qntk_kernel::rows(&totals, 1)?)?;
        Ok(audit)
    }
}

fn check_queries(rows: usize, queries: usize) -> Result<(), qntk_kernel::Error> {
    qntk_kernel::Error::check_shape("queries, one for each training row", rows, queries)
}

/// The covariance of each column with its counterpart, summed.
fn covariance(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> f64 {
    let rows = a.nrows() as f64;
    let of_column = |column| {
        let (a, b) = (a.col(column), b.col(column));
        let (a_mean, b_mean) = (a.sum() / rows, b.sum() / rows);
        a.iter().zip(b.iter()).map(|(a, b)| (a - a_mean) * (b - b_mean)).sum::<f64>() / rows
    };
    (0..a.ncols()).map(of_column).sum()
}

fn meter(context: &Context) -> Meter {
    Meter::new(context, Stage::Audit, "the matrices of this audit")
}
