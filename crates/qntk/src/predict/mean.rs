//! The mean alone, which takes one linear solve, or none where coefficients are stored.

use serde::Serialize;

use super::groups::Group;
use super::solved::Request;
use super::{check_model, check_rows};
use crate::kernel::doubts;
use crate::labels::Targets;
use crate::matrix::by_rows;
use crate::supervisor::Work;
use crate::{
    Class, Estimate, Estimator, GuaranteeReport, Labels, Mat, MatRef, Method, PredictOptions,
    PredictReport, Result, Solver, Split, Warning, supervisor,
};

/// The mean of the trained network on the test rows. Its fields are those of a [`PredictReport`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MeanReport {
    /// The method that gave the kernel.
    pub method: Method,
    /// The class of the circuit at the training and test rows.
    pub class: Class,
    /// The number of samples, or 0 if the kernel is exact.
    pub samples: u64,
    /// The seed.
    pub seed: u64,
    /// The number of qubits.
    pub qubits: usize,
    /// The number of trainable parameters.
    pub parameters: usize,
    /// The number of training rows.
    pub train_rows: usize,
    /// The solver, or `None` if the stored coefficients of a predictor gave the mean.
    pub solver: Option<Solver>,
    /// The ridge, as given or as chosen.
    pub ridge: f64,
    /// The training time, or `None` if it is infinite.
    pub time: Option<f64>,
    /// The learning rate.
    pub learning_rate: f64,
    /// The mean, test rows × outputs.
    #[serde(serialize_with = "by_rows")]
    pub mean: Mat<f64>,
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
    /// The mean square leave-one-out error of the ridge, if it was chosen by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leave_one_out_error: Option<f64>,
    /// The bound on the kernel's entries, if the settings asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<GuaranteeReport>,
    /// Reasons to doubt the mean, as far as they show without the spectrum.
    pub warnings: Vec<Warning>,
    /// The true labels of the test rows, which the summary and the plot show.
    #[serde(skip)]
    pub(crate) test_labels: Option<Labels>,
    /// The name of each output, where the labels are numbers.
    #[serde(skip)]
    pub(crate) output_names: Vec<String>,
}

impl MeanReport {
    /// As [`PredictReport::with_output_names`].
    #[must_use]
    pub fn with_output_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.output_names.iter_mut().zip(names).for_each(|(name, new)| *name = new.into());
        self
    }
}

impl From<&PredictReport> for MeanReport {
    fn from(whole: &PredictReport) -> Self {
        Self {
            method: whole.method,
            class: whole.class,
            samples: whole.samples,
            seed: whole.seed,
            qubits: whole.qubits,
            parameters: whole.parameters,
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

/// As [`predict`](crate::predict), without all that takes more than a linear solve: the errors, the
/// variance, the rank, the loss and the verdict. With a ridge or a finite time, it takes far more rows.
///
/// The `estimate` is one that the estimator made on [`Split::inputs`]. Without one, it is made here.
///
/// # Errors
/// As [`predict_with`](crate::predict_with), and if the options ask for baselines or a check.
pub fn predict_mean(
    estimator: &Estimator,
    estimate: Option<Estimate>,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<MeanReport> {
    Ok(solve_mean(estimator, estimate, split, options, Coefficients::Unwanted)?.report)
}

/// What becomes of the coefficients g(K)(Y − m).
#[derive(Clone, Copy)]
pub(crate) enum Coefficients<'a> {
    Unwanted,
    Wanted,
    /// Those of an earlier fit with the same settings, which serve if its kernel was the same.
    Stored(MatRef<'a, f64>),
}

pub(crate) struct SolvedMean {
    pub(crate) report: MeanReport,
    /// They are there if they were wanted.
    pub(crate) coefficients: Option<Mat<f64>>,
    /// Whether `auto` chose different methods for groups of outputs.
    pub(crate) mixes_methods: bool,
}

pub(crate) fn solve_mean(
    estimator: &Estimator,
    estimate: Option<Estimate>,
    split: Split<'_>,
    options: &PredictOptions,
    coefficients: Coefficients<'_>,
) -> Result<SolvedMean> {
    options.check_mean_only()?;
    options.check_for(estimator, split)?;
    let estimate = match estimate {
        Some(estimate) => estimate,
        None => estimator.estimate(split.inputs()?.as_ref())?,
    };
    check_rows(&estimate, split)?;
    check_model(estimator, &estimate, split)?;
    let (targets, samples) = (Targets::new(split.labels)?, estimate.samples());
    let labels = targets.matrix.as_ref();
    let groups = Group::all(estimate.clone(), labels.nrows(), labels.ncols())?;
    let request = Request {
        groups: &groups,
        own_labels: &Vec::from_iter(groups.iter().map(|group| group.gather(labels))),
        labels,
        options,
        wants_details: false,
        wants_coefficients: matches!(coefficients, Coefficients::Wanted),
        meter: &supervisor::meter(estimator, &estimate, options.work(Work::Mean)),
    };
    let applied = match coefficients {
        Coefficients::Stored(stored) => {
            apply(request, stored, estimator.settings().method == Method::Exact)?
        }
        _ => None,
    };
    let (mean, solved) = match applied {
        Some(mean) => (mean, None),
        None => request.solve().map(|solved| (solved.mean.clone(), Some(solved)))?,
    };
    let training = solved.as_ref().map_or(options.training()?, |solved| solved.training);

    let is_unseen = samples > 0 && estimate.precision()?.is_infinite();
    let score = targets.score(mean.as_ref(), split.test_labels.filter(|_| !is_unseen))?;
    let mut warnings = Warning::about_kernel(samples, is_unseen, None);
    warnings.extend(gp_mean::Warning::conflicting_rows(split.train, labels).map(Warning::from));
    warnings.extend(targets.unseen_classes(split.test_labels));
    warnings.extend(doubts(&estimate, estimator.settings())?);
    let report = MeanReport {
        method: estimate.method(),
        class: estimate.class(),
        samples,
        seed: estimate.seed(),
        qubits: estimate.qubits(),
        parameters: estimate.parameters(),
        train_rows: labels.nrows(),
        solver: solved.as_ref().map(|solved| solved.solver),
        ridge: training.ridge(),
        time: Some(training.time()).filter(|time| time.is_finite()),
        learning_rate: training.learning_rate(),
        predicted: targets.decide(mean.as_ref()),
        mean,
        classes: targets.classes.clone(),
        accuracy: score.accuracy,
        rmse: score.rmse,
        leave_one_out_error: solved.as_ref().and_then(|solved| Some(solved.best_ridge?.error)),
        guarantee: GuaranteeReport::of(&estimate),
        warnings,
        test_labels: split.test_labels.cloned(),
        output_names: (0..labels.ncols()).map(|output| output.to_string()).collect(),
    };
    let coefficients = solved.and_then(|solved| solved.coefficients());
    Ok(SolvedMean { report, coefficients, mixes_methods: estimate.mixes_methods() })
}

/// The mean by `stored` coefficients, unless they belong to another kernel.
///
/// What a seed draws can depend on the rows, and old coefficients would amplify the mismatch. So
/// unless the kernel `is_exact`, they must be seen to solve the training anew.
fn apply(
    request: Request<'_>,
    stored: MatRef<'_, f64>,
    is_exact: bool,
) -> Result<Option<Mat<f64>>> {
    let mut means = Vec::new();
    for (task, group) in request.tasks(request.options.training()?).zip(request.groups) {
        let own = group.gather(stored);
        if !is_exact && !task.is_solved_by(own.as_ref())? {
            return Ok(None);
        }
        means.push(task.apply(own.as_ref())?);
    }
    Ok(Some(Group::scatter(request.groups, means.iter().map(Mat::as_ref))))
}
