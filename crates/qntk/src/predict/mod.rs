pub(crate) mod fits;
pub(crate) mod groups;
pub(crate) mod mean;
mod options;
mod probabilities;
mod report;
mod solved;

use groups::Group;
pub use mean::{MeanReport, predict_mean};
pub use options::PredictOptions;
pub use report::{LossCurve, PredictReport, PredictionBound};

use qnn_circuit::internal::Breadth;
use solved::Request;

use crate::kernel::doubts;
use crate::labels::Targets;
use crate::matrix::row_means;
use crate::regime::check::Checker;
use crate::regime::range;
use crate::regime::signals::Outcome;
use crate::regime::verdict::{self, Evidence};
use crate::supervisor::Work;
use crate::{
    Error, Estimate, Estimator, GuaranteeReport, Mat, Method, Regime, Result, Signals, Split,
    Warning, baseline, supervisor,
};

/// A noisy spectrum is refined towards this noise, which is half of what draws the warning.
const QUIET: f64 = 0.1;

/// The keys that are estimates wherever the loss is one.
const ESTIMATED: [&str; 3] = ["training_loss", "loss", "signals"];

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
    options.check_for(estimator, split)?;
    Ok(estimate_and_solve(estimator, split, options, false)?.0)
}

/// As [`solve`], from an estimate that `auto` refines while its spectrum is noisy.
pub(crate) fn estimate_and_solve(
    estimator: &Estimator,
    split: Split<'_>,
    options: &PredictOptions,
    wants_coefficients: bool,
) -> Result<(PredictReport, Option<Mat<f64>>)> {
    let solved = |estimate: &Estimate, options: &PredictOptions| {
        solve(Some(estimator), estimate.clone(), split, options, wants_coefficients)
    };
    // Baselines and real networks take long, and do not bear on the noise.
    let (bare, inputs) = (options.clone().with_baselines(false).with_check(0), split.inputs()?);
    let (estimate, result) = estimator.refining(inputs.as_ref(), |estimate| {
        let is_final = estimate.method() == Method::Exact || estimator.settings().aim().is_none();
        let result = solved(&estimate, if is_final { options } else { &bare })?;
        let factor = result.0.noise.map(|noise| noise / QUIET);
        Ok::<_, Error>(((estimate, (is_final || bare == *options).then_some(result)), factor))
    })?;
    let (mut report, kept) = result.map_or_else(|| solved(&estimate, options), Ok)?;
    report.warnings.extend(doubts(&estimate, estimator.settings())?);
    Ok((report, kept))
}

/// As [`predict`], from an estimate on [`Split::inputs`] such as a resumed or merged run gives.
///
/// An estimate that was read from a checkpoint's bytes knows no light cones, so its regime is
/// [`Regime::Doubtful`]. [`predict_with`] can tell.
///
/// # Errors
/// As [`predict`], if the estimate has another number of rows, and if the options ask for a check.
pub fn predict_from(
    estimate: Estimate,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<PredictReport> {
    Ok(solve(None, estimate, split, options, false)?.0)
}

/// As [`predict_from`], with the `estimator` that made the estimate. It has the model, for the
/// verdict and for a check.
///
/// # Errors
/// As [`predict`], and if the estimate has another number of rows or is of a model of another size.
pub fn predict_with(
    estimator: &Estimator,
    estimate: Estimate,
    split: Split<'_>,
    options: &PredictOptions,
) -> Result<PredictReport> {
    Ok(solve(Some(estimator), estimate, split, options, false)?.0)
}

/// The report, and the coefficients if they are wanted.
pub(crate) fn solve(
    estimator: Option<&Estimator>,
    estimate: Estimate,
    split: Split<'_>,
    options: &PredictOptions,
    wants_coefficients: bool,
) -> Result<(PredictReport, Option<Mat<f64>>)> {
    options.check()?;
    check_rows(&estimate, split)?;
    estimator.map_or(Ok(()), |estimator| check_model(estimator, &estimate, split))?;
    let breadth = breadth(estimator, &estimate, split)?;
    let (method, class, samples) = (estimate.method(), estimate.class(), estimate.samples());
    let (seed, qubits, parameters) = (estimate.seed(), estimate.qubits(), estimate.parameters());
    let (guarantee, range) = (GuaranteeReport::of(&estimate), estimate.scale().range());

    let targets = Targets::new(split.labels)?;
    targets.check_outputs(estimate.outputs())?;
    let checker = Checker::new(estimator, split, &targets, options.check)?;
    let meter = estimator
        .map(|estimator| supervisor::meter(estimator, &estimate, options.work(Work::WholeReport)));
    let (meter, labels) = (meter.unwrap_or_default(), targets.matrix.as_ref());
    let groups = Group::all(estimate.clone(), labels.nrows(), labels.ncols())?;
    let has_bias = breadth.is_some_and(|breadth| breadth.has_bias);
    let request = Request {
        groups: &groups,
        own_labels: &Vec::from_iter(groups.iter().map(|group| group.gather(labels))),
        labels,
        options,
        wants_details: true,
        wants_coefficients: wants_coefficients || has_bias,
        meter: &meter,
    };
    let solution = request.solve()?;
    let (training, chosen, after) =
        (solution.training, solution.best_ridge, solution.mean.as_ref());
    let mut details = solution.details().expect("the task asks for details");
    let fit = solution.fits()?;

    // Nothing is known of a kernel that no sample saw, and one sample shows no noise.
    let is_unseen = samples > 0
        && (details.rank == 0 || details.has_bare_group() && estimate.precision()?.is_infinite());
    if is_unseen || samples == 1 {
        details.stderr.as_mut().fill(f64::INFINITY);
    }
    let score = targets.score(after, split.test_labels.filter(|_| !is_unseen))?;

    let mut warnings = Warning::about_kernel(samples, is_unseen, details.warnings.clone());
    warnings.extend(gp_mean::Warning::conflicting_rows(split.train, labels).map(Warning::from));
    warnings.extend(targets.unseen_classes(split.test_labels));
    let compare = |fit| baseline::compare(fit, chosen, split, &targets, &mut warnings);
    let baselines = fit.as_ref().filter(|_| options.baselines).map(compare).transpose()?;

    let run =
        |(checker, fit): (Checker<'_>, _)| checker.run(fit, &training, details.smallest, after);
    let check = checker.zip(fit.as_ref()).map(run).transpose()?;
    let (before, coefficients) = (solution.initial_mean(), solution.coefficients());
    let effort = details.effort(coefficients.as_ref().filter(|_| has_bias));
    let outcome = Outcome { effort, labels, before: before.as_ref(), after };
    let signals = breadth.map(|breadth| Signals::new(&breadth, outcome));
    let (regime, doubt) = match (&breadth, &signals) {
        (Some(breadth), Some(signals)) => {
            Evidence { breadth, signals, labels, check: check.as_ref() }.verdict()
        }
        _ => (Regime::Doubtful, Some(verdict::unknown())),
    };
    warnings.extend(breadth.and_then(|breadth| range::advice(&breadth, labels)));
    warnings.extend(doubt);

    let (variance, mut probabilities) = (details.variance.as_ref(), None);
    if targets.classes.is_some() && !is_unseen {
        let (groups, estimate) = (&groups[..], &estimate);
        let outputs = probabilities::Outputs { groups, estimate, training, mean: after, variance };
        probabilities = outputs.probabilities(&meter, &mut warnings)?;
    }
    let is_single = Group::is_single(&groups);

    let mut report = PredictReport {
        method,
        class,
        samples,
        seed,
        qubits,
        parameters,
        train_rows: split.train.nrows(),
        rank: details.rank,
        solver: solution.solver,
        estimated: if details.loss_stderr().is_some() { &ESTIMATED } else { &[] },
        ridge: training.ridge(),
        time: Some(training.time()).filter(|time| time.is_finite()),
        learning_rate: training.learning_rate(),
        max_learning_rate: Some(2.0 / (details.largest + training.ridge()))
            .filter(|rate| rate.is_finite()),
        predicted: targets.decide(after),
        training_loss: details.loss(&[training.time()])?[0],
        training_loss_stderr: details.loss_stderr(),
        loss: LossCurve::new(&details, &training)?,
        mean: solution.mean.clone(),
        stderr: details.stderr,
        variance: row_means(if is_single { variance.subcols(0, 1) } else { variance }),
        output_variance: (!is_single).then_some(details.variance),
        probabilities,
        classes: targets.classes.clone(),
        accuracy: score.accuracy,
        rmse: score.rmse,
        leave_one_out_error: chosen.map(|best| best.error),
        baselines,
        guarantee,
        bound: None,
        regime,
        signals,
        check,
        warnings,
        noise: details.noise,
        mixes_methods: estimate.mixes_methods(),
        test_labels: split.test_labels.cloned(),
        output_names: (0..targets.matrix.ncols()).map(|output| output.to_string()).collect(),
    };
    let single = fit.as_ref().and_then(fits::Fits::single);
    report.bound = single.and_then(|fit| PredictionBound::new(fit, range, &report, options));
    Ok((report, coefficients))
}

/// The estimate's own breadth, or else that of the estimator's model.
fn breadth(
    estimator: Option<&Estimator>,
    estimate: &Estimate,
    split: Split<'_>,
) -> Result<Option<Breadth>> {
    match (estimate.breadth(), estimator) {
        (None, Some(estimator)) => split.breadth(estimator.model()).map(Some),
        (known, _) => Ok(known),
    }
}

fn check_model(estimator: &Estimator, estimate: &Estimate, split: Split<'_>) -> Result<()> {
    let (model, columns) = (estimator.model(), split.train.ncols());
    let found = (estimate.qubits(), estimate.parameters(), estimate.outputs(), columns);
    let expected_columns = model.columns().unwrap_or(columns);
    if found != (model.qubits(), model.parameters(), model.outputs(), expected_columns) {
        let cause = "the estimate is not of this model; pass the estimator that made it";
        return Err(Error::Data(cause.into()));
    }
    Ok(())
}

fn check_rows(estimate: &Estimate, split: Split<'_>) -> Result<()> {
    let (train, test) = (split.train.nrows(), split.test.nrows());
    if estimate.inputs() != train + test {
        return Err(Error::Data(format!(
            "the estimate has {} rows, but there are {train} training and {test} test rows; \
             estimate the kernel on the training rows followed by the test rows",
            estimate.inputs()
        )));
    }
    Ok(())
}
