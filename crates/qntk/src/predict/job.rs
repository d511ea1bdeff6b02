//! The one way from a model and its rows to a prediction.

use ntk_estimate::Checkpoint;
use qnn_circuit::bound::Breadth;

use super::earlier::EarlierFit;
use super::groups::LabelGroup;
use super::judgement::CircuitKernel;
use super::solved::Request;
use super::whole::Whole;
use crate::labels::Targets;
use crate::regime::range;
use crate::regime::real::Networks;
use crate::warning::of_estimate;
use crate::{
    Error, Estimate, Estimator, GuaranteeReport, Header, MeanReport, Method, PredictOptions,
    PredictReport, Predictor, Result, Solver, Split, Warning,
};

/// A noisy spectrum is refined towards this noise, which is half of what draws the warning.
const QUIET: f64 = 0.1;

/// So many samples show whether a solve would fit, and none takes more bytes for a pair of rows.
const TRIAL_SAMPLES: u64 = 512;
const BYTES_A_PAIR: f64 = 100.0;

/// That of a `noisy-spectrum` warning.
struct Noise(f64);

/// A prediction to be made. [`predict`](crate::predict), [`predict_mean`](crate::predict_mean),
/// [`Predictor`], the command line and Python all run one, and so give the same results and warnings.
///
/// ```
/// use qntk::{Estimator, Labels, PredictJob, PredictOptions, Split};
///
/// let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;";
/// let estimator = Estimator::new(qntk::read_model(qasm, "Z0")?, Default::default());
/// let (rows, labels) = (qntk::rows(&[0.0], 1)?, Labels::values(&[1.0]));
/// let job = PredictJob::new(&estimator, Split::new(rows, &labels, rows)?).with_mean_only(true);
/// // Two ridges from one kernel, which is ½ here.
/// let outcomes = job.run_each(&[0.0, 0.5].map(|r| PredictOptions::default().with_ridge(r)))?;
/// assert!((outcomes[1].prediction.mean().mean[(0, 0)] - 0.5).abs() < 1e-12);
/// # Ok::<(), qntk::Error>(())
/// ```
#[derive(Clone, Debug, derive_setters::Setters)]
#[setters(prefix = "with_", generate = false)]
pub struct PredictJob<'a> {
    estimator: &'a Estimator,
    split: Split<'a>,
    /// Takes the kernel from an estimate that the estimator made on [`Split::inputs`], just as it
    /// is. Without one the job makes its own, and refines it where that is needed.
    #[setters(generate)]
    estimate: Option<Estimate>,
    /// Whether to give only what [`predict_mean`](crate::predict_mean) gives.
    #[setters(generate)]
    mean_only: bool,
    /// Whether to give the [`predictor`](Outcome::predictor) too.
    #[setters(generate, rename = "with_predictor")]
    wants_predictor: bool,
    /// An earlier fit to the same training rows, with the same settings.
    earlier: Option<&'a EarlierFit>,
}

/// The result of a [`PredictJob`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The report.
    pub prediction: Prediction,
    /// The fit, if it was asked for.
    pub predictor: Option<Predictor>,
}

/// The report of a [`PredictJob`], with as much as was asked for.
#[derive(Clone, Debug)]
pub enum Prediction {
    /// All that is known.
    Whole(Box<PredictReport>),
    /// Only the mean and its score.
    Mean(Box<MeanReport>),
}

impl Prediction {
    /// The part that both kinds have.
    pub fn mean(&self) -> MeanReport {
        match self {
            Self::Whole(report) => MeanReport::from(&**report),
            Self::Mean(report) => (**report).clone(),
        }
    }

    pub(crate) fn expect_whole(self) -> PredictReport {
        match self {
            Self::Whole(report) => *report,
            Self::Mean(_) => unreachable!("the job asked for the whole report"),
        }
    }
}

impl<'a> PredictJob<'a> {
    /// The whole report of the estimator's model on this split.
    pub fn new(estimator: &'a Estimator, split: Split<'a>) -> Self {
        Self {
            estimator,
            split,
            estimate: None,
            mean_only: false,
            wants_predictor: false,
            earlier: None,
        }
    }

    pub(crate) fn with_earlier(self, earlier: &'a EarlierFit) -> Self {
        Self { earlier: Some(earlier), ..self }
    }

    /// The estimator of its kernel, which is [anchored](Estimator::anchored_to) to the training rows.
    pub fn estimator(&self) -> Estimator {
        self.estimator.clone().anchored_to(self.split.train)
    }

    /// Refuses all that can be refused before the kernel is known.
    ///
    /// # Errors
    /// If an option is out of range or does not go with another, the labels do not suit the model's
    /// outputs, or the real networks of a check cannot be trained.
    pub fn check(&self, options: &PredictOptions) -> Result<()> {
        options.check()?;
        if self.mean_only && (options.baselines || options.check.is_demanded()) {
            let cause = "the setting `mean_only` leaves out the setting `baselines` and the \
                         setting `check`; give only one or the other";
            return Err(Error::Training(cause.into()));
        }
        options.check_solver(self.mean_only)?;
        let (estimator, split, targets) = (self.estimator, self.split, &self.targets()?);
        Networks { estimator, split, targets, rows_of: None }.check(options.check)?;
        self.check_room(targets, options)
    }

    /// Where the caller has fixed a long run and the solve may not fit, a few samples show whether it would.
    /// More samples only bring more features.
    fn check_room(&self, targets: &Targets, options: &PredictOptions) -> Result<()> {
        let (settings, labels) = (self.estimator.settings(), targets.matrix.as_ref());
        let is_long = settings.samples > Some(TRIAL_SAMPLES) || settings.epsilon.is_some();
        let rows = (labels.nrows() * self.estimator.outputs()) as f64;
        let largest = BYTES_A_PAIR
            * rows
            * (rows + (self.split.test.nrows() * self.estimator.outputs()) as f64);
        if !is_long
            || self.estimate.is_some()
            || self.earlier.is_some()
            || largest < self.estimator.context().memory().left() as f64
        {
            return Ok(());
        }
        let mut settings = settings.clone().with_samples(TRIAL_SAMPLES);
        settings.epsilon = None;
        let estimator = self.estimator().with_settings(settings);
        let estimate = estimator.estimate(self.split.inputs()?.as_ref())?;
        let context = &estimator.context_beside(&estimate);
        let priors = estimate.into_groups(labels.nrows())?;
        let groups = &LabelGroup::all(&priors, labels.ncols());
        let own_labels = &Vec::from_iter(groups.iter().map(|group| group.gather(labels)));
        let request =
            Request::new(groups, own_labels, (self.split.train, labels), options, context);
        Request { wants_details: !self.mean_only, ..request }
            .check()
            .map_err(|error| options.with_way_out(self.mean_only, error))
    }

    /// Makes the prediction.
    ///
    /// # Errors
    /// As [`check`](Self::check), if the method does not suit the circuit or the rows, the job would
    /// not fit in memory, or a given estimate is of other rows or another model.
    pub fn run(&self, options: &PredictOptions) -> Result<Outcome> {
        Ok(self.run_each(std::slice::from_ref(options))?.swap_remove(0))
    }

    /// One prediction for each of the `options`, all from one kernel.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_each(&self, options: &[PredictOptions]) -> Result<Vec<Outcome>> {
        self.run_from(None, options)
    }

    /// The same, going on from a `checkpoint` of the [first run](Estimator::first_run) on
    /// [`Split::inputs`]. If that was by its [own estimator](Self::estimator), the result is the same as without.
    ///
    /// # Errors
    /// As [`run`](Self::run), and if the checkpoint is of another run, or the job has an estimate.
    pub fn run_from(
        &self,
        checkpoint: Option<Checkpoint>,
        options: &[PredictOptions],
    ) -> Result<Vec<Outcome>> {
        options.iter().try_for_each(|options| self.check(options))?;
        let solve_each = |estimate: &Estimate, is_last: bool| {
            let solve = |each| self.solve(estimate, each, options.len(), is_last);
            options.iter().map(solve).collect::<Result<Vec<_>>>()
        };
        let at_last = |estimate: &Estimate| {
            Ok(solve_each(estimate, true)?.into_iter().filter_map(Result::ok).collect())
        };
        if let Some(estimate) = &self.estimate {
            if checkpoint.is_some() {
                let cause = "the job has both an estimate and a checkpoint; give only one of them";
                return Err(Error::Data(cause.into()));
            }
            self.check_estimate(estimate)?;
            return at_last(estimate);
        }
        let mut estimator = self.estimator();
        if options.iter().any(|options| options.solver == Solver::Cg) {
            estimator = estimator.with_features();
        }
        let (estimate, outcomes) =
            estimator.refining(self.split.inputs()?.as_ref(), checkpoint, |estimate| {
                let may_refine =
                    estimate.method() != Method::Exact && self.estimator.settings().aim().is_some();
                let outcomes = solve_each(&estimate, !may_refine)?;
                let noise = outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?.0));
                let factor = noise.reduce(f64::max).map(|noise| noise / QUIET);
                let outcomes = outcomes.into_iter().map(Result::ok).collect::<Option<Vec<_>>>();
                Ok::<_, Error>(((estimate, outcomes), factor))
            })?;
        outcomes.map_or_else(|| at_last(&estimate), Ok)
    }

    /// A stored fit keeps the networks that it was made with.
    fn targets(&self) -> Result<Targets> {
        let (labels, model) = (self.split.labels, self.estimator.model());
        let targets = match self.earlier {
            Some(earlier) => Targets::as_fitted(labels, model, earlier.coefficients.ncols()),
            None => Targets::new(labels, model),
        }?;
        targets.check_outputs(self.estimator).map(|()| targets)
    }

    /// One of so many `predictions`. Baselines, the verdict and real networks take long, so a noisy
    /// spectrum ends it early unless the estimate `is_last`.
    fn solve(
        &self,
        estimate: &Estimate,
        options: &PredictOptions,
        predictions: usize,
        is_last: bool,
    ) -> Result<Result<Outcome, Noise>> {
        let (estimator, split, targets) = (self.estimator, self.split, self.targets()?);
        let labels = targets.matrix.as_ref();
        let priors = estimate.clone().into_groups(labels.nrows())?;
        let groups = LabelGroup::all(&priors, labels.ncols());
        let own_labels = &Vec::from_iter(groups.iter().map(|group| group.gather(labels)));
        let mut earlier = self.earlier;
        if let Some(fit) = earlier
            && !fit.has_kernel_of(estimate, labels.nrows())?
        {
            earlier = None;
        }
        let context =
            &estimator.context_beside(estimate).beside(self.earlier.map_or(0, EarlierFit::bytes));
        let request = Request {
            wants_details: !self.mean_only,
            wants_coefficients: self.wants_predictor
                || !self.mean_only && CircuitKernel::needs_coefficients(estimator),
            wants_decompositions: self.wants_predictor,
            earlier: earlier.map_or(&[], |fit| &fit.decompositions),
            ..Request::new(&groups, own_labels, (split.train, labels), options, context)
        };
        let solved = match earlier.filter(|_| self.mean_only) {
            Some(fit) => request.apply(fit.coefficients.as_ref()),
            None => request.solve(),
        };
        let mut solved = solved.map_err(|error| options.with_way_out(self.mean_only, error))?;

        let decompositions = solved.take_decompositions();
        let (details, samples) = (solved.details(), estimate.samples());
        if let Some(noise) = details.as_ref().and_then(|details| details.noise).filter(|_| !is_last)
        {
            return Ok(Err(Noise(noise)));
        }
        let is_unseen = samples > 0
            && !estimate.has_unknown_error()
            && match &details {
                Some(details) if details.rank == 0 => true,
                Some(details) if !details.has_bare_group() => false,
                _ => estimate.precision()?.is_infinite(),
            };
        // What was found in a kernel with an unknown error says nothing about the true one.
        let known = details.iter().filter(|_| !estimate.has_unknown_error());
        let found = known.flat_map(|details| details.warnings.iter().copied());
        let mut found = Warning::about_kernel(samples, is_unseen, found);
        if !estimator.model().has_bias() {
            found.iter_mut().for_each(Warning::suggest_bias);
        }
        let mut mean = solved.report(Header::of(estimate), split, &targets, found)?;
        if is_unseen {
            (mean.accuracy, mean.rmse) = (None, None);
        }
        mean.guarantee = GuaranteeReport::of(estimate);
        mean.warnings.extend(of_estimate(estimate, estimator.settings())?);
        let breadth = self.breadth(estimate)?;
        mean.warnings.extend(range::advice(&breadth, labels));

        let prediction = match details {
            None => Prediction::Mean(Box::new(mean)),
            Some(details) => {
                let circuit = Some(CircuitKernel {
                    estimator,
                    estimate,
                    breadth,
                    is_unseen,
                    predictions,
                    instability: self.earlier.and_then(|fit| fit.instability),
                });
                let (targets, solved) = (&targets, &solved);
                let whole = Whole { split, targets, solved, details, name: "quantum", circuit };
                Prediction::Whole(Box::new(whole.report(mean)?))
            }
        };
        let mut predictor = None;
        if let Some(coefficients) = self.wants_predictor.then(|| solved.coefficients()).flatten() {
            let instability = match &prediction {
                Prediction::Whole(report) => report.signals.and_then(|signals| signals.instability),
                Prediction::Mean(_) => None,
            };
            let fit = EarlierFit {
                coefficients,
                signature: Some(estimate.signature(labels.nrows())?),
                decompositions,
                instability,
            };
            predictor = Some(Predictor::of_fit(estimator, estimate, split, solved.training, fit));
        }
        Ok(Ok(Outcome { prediction, predictor }))
    }

    /// An estimate that was read from a checkpoint knows no light cones.
    fn breadth(&self, estimate: &Estimate) -> Result<Breadth> {
        estimate.breadth().map_or_else(|| self.split.breadth(self.estimator.model()), Ok)
    }

    fn check_estimate(&self, estimate: &Estimate) -> Result<()> {
        let (train, test) = (self.split.train.nrows(), self.split.test.nrows());
        if estimate.inputs() != train + test {
            return Err(Error::Data(format!(
                "the estimate has {} rows, but there are {train} training and {test} test rows; \
                 estimate the kernel on the training rows followed by the test rows",
                estimate.inputs()
            )));
        }
        let (model, columns) = (self.estimator.model(), self.split.train.ncols());
        let found = (estimate.qubits(), estimate.parameters(), estimate.outputs(), columns);
        let expected_columns = model.columns().unwrap_or(columns);
        if found != (model.qubits(), model.parameters(), self.estimator.outputs(), expected_columns)
        {
            let cause = "the estimate is not of this model; pass the estimator that made it";
            return Err(Error::Data(cause.into()));
        }
        Ok(())
    }
}
