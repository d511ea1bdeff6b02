//! One candidate on the folds: really trained, or predicted.

use qnn_circuit::bound::Survey;
use qnn_sim::Resources;

use super::folds::{Fold, Folds};
use super::ledger::{LEAST_FOR_A_KERNEL, Ledger};
use super::losses::{self, Losses};
use super::profile::Profile;
use super::{Basis, Candidate, CompareOptions};
use crate::labels::Targets;
use crate::matrix::select_rows;
use crate::regime::range;
use crate::train::run::Request;
use crate::train::task::Task;
use crate::train::trainer::Trainer;
use crate::wording::count;
use crate::{
    Class, Context, Error, Estimator, Labels, Mat, MatRef, PredictReport, Regime, Result, Ridge,
    Split, Warning, WarningKind, predict,
};

/// Truncated outputs are refined to this share of their size, unless the settings say otherwise. That is
/// far below the error of a score.
const SIMULATION_PRECISION: f64 = 0.03;

/// The precision of a kernel that only gives the verdict beside a training.
const VERDICT_PRECISION: f64 = 0.2;

/// Outside the two fast classes, one sample holds so much that these few are enough for it.
const VERDICT_SAMPLES: u64 = 32;

/// On more rows than this, its solve would take longer than the training.
const VERDICT_ROWS: usize = 1024;

/// The seeds of a candidate's runs lie this far apart, so that no two seeds of users share a start.
const SEED_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

pub(super) struct Entrant<'a> {
    pub(super) candidate: &'a Candidate,
    estimator: Estimator,
    /// With its own form of the rows.
    pub(super) split: Split<'a>,
    targets: Targets,
    folds: &'a Folds,
    options: &'a CompareOptions,
    ledger: &'a Ledger,
    /// All trainable numbers of one start, in all its networks.
    pub(super) parameters: usize,
    networks: usize,
    /// The operations of one start on every fold: as forecast, and later as counted. It is an error if no
    /// simulator takes the model.
    a_round: Result<f64, String>,
    /// The ridge, once it is known.
    pub(super) ridge: Option<f64>,
    /// The operations that each of its predictions may take.
    a_kernel: f64,
    pub(super) basis: Basis,
    pub(super) regime: Regime,
    pub(super) losses: Losses,
    pub(super) warnings: Vec<Warning>,
}

impl<'a> Entrant<'a> {
    pub(super) fn new(
        candidate: &'a Candidate,
        shared: Split<'a>,
        folds: &'a Folds,
        options: &'a CompareOptions,
        ledger: &'a Ledger,
    ) -> Result<Self> {
        let estimator = candidate.estimator()?.clone().with_context(ledger.context());
        let split = candidate.own_inputs().map_or(Ok(shared), |own| with_rows(shared, own))?;
        let targets = Targets::new(shared.labels, estimator.model())?;
        let shape = qnn_train::Shape::new(estimator.model(), targets.matrix.ncols());
        let networks = targets.matrix.ncols() / shape.outputs;
        let mut entrant = Self {
            candidate,
            losses: Losses::new(folds.count(), &targets),
            estimator,
            split,
            targets,
            folds,
            options,
            ledger,
            parameters: networks * shape.parameters(),
            networks,
            a_round: Ok(0.0),
            ridge: if let Ridge::Fixed(ridge) = options.ridge { Some(ridge) } else { None },
            a_kernel: 0.0,
            basis: Basis::Trained,
            regime: Regime::Unknown,
            warnings: Vec::new(),
        };
        let task = entrant.task_on_folds()?;
        let breadth = entrant.training_split().breadth(entrant.estimator.model())?;
        entrant.warnings.extend(range::advice(&breadth, entrant.targets.matrix.as_ref()));
        entrant.a_round = match entrant.forecast(&task) {
            Err(error) if error.is_cancelled() => return Err(error),
            forecast => forecast.map_err(|error| error.to_string()),
        };
        Ok(entrant)
    }

    pub(super) fn circuit(&self) -> &crate::Circuit {
        self.estimator.model().circuit()
    }

    /// The operations of one more start on every fold.
    pub(super) fn a_round(&self) -> f64 {
        *self.a_round.as_ref().unwrap_or(&f64::INFINITY)
    }

    fn training_split(&self) -> Split<'a> {
        Split { test: self.split.test.subrows(0, 0), test_labels: None, ..self.split }
    }

    /// One start on each fold. Each gives its outputs on all training rows.
    fn task_on_folds(&self) -> Result<Task> {
        let (split, options) =
            (self.training_split(), self.options.training().with_starts(self.folds.count()));
        let mut task = Task::fitting(self.estimator.model(), split, &self.targets, &options)?;
        task.own_rows = self.folds.iter().map(|fold| fold.kept.clone()).collect();
        task.test = task.train.clone();
        task.batch = task.batch.filter(|&batch| task.own_rows.iter().all(|own| batch < own.len()));
        Ok(task)
    }

    fn forecast(&self, task: &Task) -> Result<f64> {
        let (model, settings) = (self.estimator.model(), self.estimator.settings());
        let resources = Resources {
            rows_at_once: task.rows_a_step(),
            ..settings.resources(self.estimator.context())?
        };
        let learner = task.learner(model, settings.simulator, &resources)?;
        let trainer = Trainer::new(&self.estimator, learner, task)?;
        Ok(trainer.operations_a_step() * self.options.steps as f64)
    }

    /// Gives it a first score. It is trained if that takes no more than its `share` of the operations, and
    /// else if no prediction can stand for that.
    pub(super) fn begin(&mut self, share: f64) -> Result<()> {
        let is_cheap = self.a_round() <= share;
        let may_predict = !is_cheap && self.options.is_predictable();
        self.a_kernel = (share / (self.folds.count() + 1) as f64).max(LEAST_FOR_A_KERNEL);
        let needs_kernel =
            may_predict || self.ridge.is_none() || self.folds[0].kept.len() <= VERDICT_ROWS;
        if needs_kernel && self.predict_folds(may_predict)? {
            self.basis = Basis::Predicted;
            return Ok(());
        }
        self.a_round.clone().map_err(Error::Training)?;
        self.train()
    }

    /// Takes the verdict and the ridge from the first fold. If it `may_go_on`, and every fold has a
    /// prediction that real networks follow, it takes their losses and gives `true`.
    fn predict_folds(&mut self, may_go_on: bool) -> Result<bool> {
        let mut each = Vec::new();
        for (number, Fold { kept, held_out }) in self.folds.iter().enumerate() {
            let [train, test] = [kept, held_out].map(|rows| select_rows(self.split.train, rows));
            let labels = self.split.labels.select(kept);
            let split = Split::new(train.as_ref(), &labels, test.as_ref())?;
            let is_rough = !may_go_on && self.ridge.is_some();
            let report = match self.predict(split, number, is_rough) {
                Ok(Some(report)) => report,
                Err(error) if error.is_cancelled() || self.ridge.is_none() => return Err(error),
                Ok(None) | Err(_) => return Ok(false),
            };
            (self.regime, self.ridge) = (report.regime, self.ridge.or(Some(report.ridge)));
            if !(may_go_on && can_stand_for_training(&report)) {
                return Ok(false);
            }
            each.push(expected_losses(&report, &self.split.labels.select(held_out)));
        }
        self.losses = self.losses.clone().without_luck();
        self.losses.add_start(each);
        Ok(true)
    }

    /// The prediction in the run of this `number`, if the loss has one. One that `is_rough` gives only
    /// the verdict.
    fn predict(
        &self,
        split: Split<'_>,
        number: usize,
        is_rough: bool,
    ) -> Result<Option<PredictReport>> {
        let Some(mut options) = self.options.prediction() else { return Ok(None) };
        options.ridge = self.ridge.map(Ridge::Fixed).or(options.ridge);

        let context = self.ledger.context().with_work_limit(self.a_kernel);
        let mut estimator = self.for_run(number, context);
        let settings = estimator.settings().clone();
        if is_rough && settings.aim().is_some() && settings.precision.is_none() {
            let class = Survey::new(estimator.model(), &split.train)?.bound.class();
            estimator = estimator.with_settings(match class {
                Class::Clifford | Class::Product => settings.with_precision(VERDICT_PRECISION),
                _ => settings.with_samples(VERDICT_SAMPLES),
            });
        }
        predict(&estimator, split, &options).map(Some)
    }

    /// Its estimator with the seed of the run of this `number`.
    fn for_run(&self, number: usize, context: Context) -> Estimator {
        let settings = self.estimator.settings();
        let seed = settings.seed.wrapping_add(SEED_STRIDE.wrapping_mul(number as u64));
        self.estimator.clone().with_settings(settings.clone().with_seed(seed)).with_context(context)
    }

    /// Trains one more start on each fold.
    pub(super) fn train(&mut self) -> Result<()> {
        let (task, before) = (self.task_on_folds()?, self.ledger.spent());
        let (number, operations) = (1 + self.losses.starts(), self.a_round());
        let (outputs, doubts) = self
            .ledger
            .within_overdraft(operations, |context| self.outputs(&task, number, context))?;
        let score = |(outputs, fold): (&Mat<f64>, &Fold)| {
            let own = select_rows(outputs.as_ref(), &fold.held_out);
            losses::of_rows(&self.targets, own.as_ref(), &self.split.labels.select(&fold.held_out))
        };
        let each = outputs.iter().zip(self.folds.iter()).map(score);
        self.losses.add_start(each.collect::<Result<_>>()?);
        self.a_round = Ok(self.ledger.spent() - before);
        add_new_kinds(&mut self.warnings, doubts);
        Ok(())
    }

    /// The outputs of each start of a `task`, and the warnings about them.
    fn outputs(
        &self,
        task: &Task,
        number: usize,
        context: Context,
    ) -> Result<(Vec<Mat<f64>>, Vec<Warning>)> {
        let estimator = self.for_run(number, context);
        let mut settings = estimator.settings().clone();
        (settings.samples, settings.epsilon) = (None, None);
        settings.precision.get_or_insert(SIMULATION_PRECISION);
        let (estimator, options) = (&estimator.with_settings(settings), &self.options.training());
        let request = Request { estimator, task, options, keeper: None };
        let mut run = request.run(|| Ok(self.ridge.unwrap_or(0.0)))?;
        if run.finished.accuracy.error.is_none()
            && let Some(unsettled) = Warning::imprecise_simulation(run.finished.accuracy)
        {
            return Err(Error::Training(unsettled.to_string()));
        }
        let warnings = run.warnings()?;
        Ok((run.finished.outputs, warnings))
    }

    /// The losses of one network that learns from all training rows, if the test rows have labels.
    pub(super) fn on_test_rows(&self, warnings: &mut Vec<Warning>) -> Result<Option<Losses>> {
        let Some(truth) = self.split.test_labels.filter(|truth| truth.rows() > 0) else {
            return Ok(None);
        };
        match self.test_losses(truth, warnings) {
            Ok(losses) => Ok(losses.map(|losses| self.losses.on_other_rows(losses))),
            Err(error) if error.is_cancelled() => Err(error),
            Err(error) => {
                let message = format!("it has no score on the test rows: {error}");
                warnings.push(Warning::new(WarningKind::FigureSkipped, message));
                Ok(None)
            }
        }
    }

    fn test_losses(&self, truth: &Labels, warnings: &mut Vec<Warning>) -> Result<Option<Vec<f64>>> {
        if self.basis == Basis::Predicted {
            let report = self.predict(self.split, self.folds.count(), false)?;
            let doubts = report.iter().filter(|report| !can_stand_for_training(report));
            add_new_kinds(warnings, doubts.flat_map(|report| report.warnings.clone()));
            return Ok(report.map(|report| expected_losses(&report, truth)));
        }

        let task = Task::fitting(
            self.estimator.model(),
            self.split,
            &self.targets,
            &self.options.training(),
        )?;
        let (outputs, doubts) = self.outputs(&task, 0, self.ledger.context())?;
        add_new_kinds(warnings, doubts);
        losses::of_rows(&self.targets, outputs[0].as_ref(), truth).map(Some)
    }

    /// Its gradient, and the shots of one step on the training rows.
    pub(super) fn profile(&self) -> Result<Profile> {
        let train = self.split.train;
        let rows = self.options.batch.unwrap_or(usize::MAX).min(train.nrows());
        Profile::rough(&self.estimator, train, self.networks * rows)
    }
}

/// The `shared` labels with a candidate's own training and test `rows`.
fn with_rows<'a>(shared: Split<'a>, rows: MatRef<'a, f64>) -> Result<Split<'a>> {
    let wanted = shared.train.nrows() + shared.test.nrows();
    if rows.nrows() != wanted {
        return Err(Error::Data(format!(
            "it has {} of its own; give one for each of the {wanted} training and test rows",
            count(rows.nrows(), "input")
        )));
    }
    let (train, test) = rows.split_at_row(shared.train.nrows());
    Ok(Split { test_labels: shared.test_labels, ..Split::new(train, shared.labels, test)? })
}

/// Whether real networks follow a prediction, and its kernel is well resolved.
fn can_stand_for_training(report: &PredictReport) -> bool {
    use gp_mean::WarningKind::{IllConditioned, NoisySpectrum};

    let is_unresolved = |warning: &Warning| {
        matches!(
            warning.kind(),
            WarningKind::Solve(NoisySpectrum | IllConditioned) | WarningKind::Underflow
        )
    };
    report.regime == Regime::Lazy
        && report.stderr.is_all_finite()
        && (report.classes.is_none() || report.probabilities.is_some())
        && !report.warnings.iter().any(is_unresolved)
}

/// What one trained network is expected to lose on each row. That is more than the mean of many loses.
fn expected_losses(report: &PredictReport, truth: &Labels) -> Vec<f64> {
    match truth {
        Labels::Values(values) => {
            let bias = losses::squared_errors(report.mean.as_ref(), values.as_ref()).into_iter();
            bias.zip(&report.variance).map(|(bias, variance)| bias + variance).collect()
        }
        Labels::Classes(names) => {
            let chance = |row: usize, name: &String| {
                let class = report.classes.as_ref()?.iter().position(|class| class == name)?;
                Some(report.probabilities.as_ref()?[(row, class)])
            };
            let each = names.iter().enumerate();
            each.map(|(row, name)| 1.0 - chance(row, name).unwrap_or(0.0)).collect()
        }
    }
}

/// Each round of training may repeat the warnings of the last.
fn add_new_kinds(warnings: &mut Vec<Warning>, more: impl IntoIterator<Item = Warning>) {
    for warning in more {
        if warnings.iter().all(|known| known.kind() != warning.kind()) {
            warnings.push(warning);
        }
    }
}
