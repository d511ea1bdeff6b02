//! Trains the networks of every start, and finds rates at which that is stable.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use qnn_sim::{Accuracy, Wanted};
use qnn_train::{
    Criterion, Descent, Learner, Link, NetworkLoss, Objective, Optimizer, Point, Shape,
};
use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::dense::check_size;
use rayon::prelude::*;

use super::options::Loss;
use crate::labels::{Targets, gives_probabilities};
use crate::{Error, Estimator, Mat, MatRef, Result, Split};

/// The curvature is looked at in this many networks. They differ little unless they are narrow.
const CURVATURE_PROBES: usize = 4;

/// A search for a stable rate gives up after halving so often.
const MAX_HALVINGS: usize = 12;

/// The parameters and outputs of every start are held this many times on their way to a report.
const COPIES_OF_RESULTS: usize = 3;

/// Derivatives of the outputs, as shares of the labels. No optimiser leaves a start whose are below the
/// first, and a trained network whose are below the second owes nothing to its circuit.
const FLAT_AT_THE_START: f64 = 1e-13;
const FLAT_AT_THE_END: f64 = 1e-6;

/// An optimiser, and how far it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub(crate) optimizer: Optimizer,
    pub(crate) steps: usize,
    /// L-BFGS ignores it.
    pub(crate) rate: f64,
}

/// What became of one start: of as many networks as give an output for each column of the labels.
#[derive(Debug, Default)]
pub(crate) struct Trained {
    /// The parameters, network after network.
    pub(crate) theta: Vec<f64>,
    /// The loss at the start and after each step.
    pub(crate) losses: Vec<f64>,
    /// The last loss, with the ridge's term.
    pub(crate) cost: f64,
    pub(crate) has_diverged: bool,
}

/// The trained networks of all starts.
#[derive(Debug)]
pub(crate) struct Finished {
    /// For each start, test rows × outputs.
    pub(crate) outputs: Vec<Mat<f64>>,
    pub(crate) accuracy: Accuracy,
    /// The most by which truncation made a start's last loss seem other than it is, over its first loss.
    pub(crate) misjudged: f64,
}

/// Networks that must be trained together, since the loss ties them.
#[derive(Debug)]
struct TiedNetworks {
    start: usize,
    networks: Range<usize>,
}

/// A circuit with its rows and labels, ready to be trained.
#[derive(Debug)]
pub(crate) struct Trainer<'a> {
    estimator: &'a Estimator,
    learner: Learner,
    train_rows: Vec<usize>,
    test_rows: Vec<usize>,
    /// Training rows × outputs.
    labels: MatRef<'a, f64>,
    /// That of the cross-entropy. The square loss has none.
    link: Option<Link>,
    pub(crate) ridge: f64,
    /// In the order of their starts.
    groups: Vec<TiedNetworks>,
}

impl<'a> Trainer<'a> {
    pub(crate) fn new(
        estimator: &'a Estimator,
        learner: Learner,
        split: Split<'_>,
        targets: &'a Targets,
        loss: Loss,
        starts: usize,
    ) -> Result<Self> {
        let labels = targets.matrix.as_ref();

        let (shape, rows) = (learner.shape(), split.train.nrows() + split.test.nrows());
        let networks = labels.ncols() / shape.outputs;
        let each = shape.parameters().max(rows * shape.outputs);
        check_room("starts", starts, networks.saturating_mul(each))?;
        let size = if loss == Loss::Square { 1 } else { networks };
        let groups = (0..starts).flat_map(|start| {
            (0..networks)
                .step_by(size)
                .map(move |first| TiedNetworks { start, networks: first..first + size })
        });
        let numbers = starts * networks * (shape.parameters() + rows * shape.outputs);
        let results = (COPIES_OF_RESULTS * numbers * size_of::<f64>()) as u64;
        let memory = estimator.context().memory().beside(learner.bytes());
        memory.check("the results of this many starts", results)?;
        Ok(Self {
            estimator,
            learner,
            train_rows: (0..labels.nrows()).collect(),
            test_rows: (labels.nrows()..rows).collect(),
            labels,
            link: (loss == Loss::CrossEntropy).then(|| link(estimator, targets)),
            ridge: 0.0,
            groups: groups.collect(),
        })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.learner.shape()
    }

    pub(crate) fn learner(&self) -> &Learner {
        &self.learner
    }

    /// The gradients of a row that one step of all starts takes.
    pub(crate) fn gradients_a_step(&self) -> usize {
        self.train_rows.len() * self.groups.iter().map(|group| group.networks.len()).sum::<usize>()
    }

    /// The networks of one start.
    pub(crate) fn networks(&self) -> usize {
        self.labels.ncols() / self.shape().outputs
    }

    /// Trains every start.
    pub(crate) fn run(&self, schedule: Schedule) -> Result<Vec<Trained>> {
        check_room("steps", schedule.steps, self.groups.len())?;
        let (done, total) = (Mutex::new(0), (self.groups.len() * schedule.steps) as u64);
        let advance = |steps: usize| {
            // The lock is held through the report, so that the callback never sees the count fall.
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += steps as u64;
            self.estimator.context().report(Progress::new(Stage::Training, *done, total))
        };
        let descents = self.each(&self.groups, |group| {
            let start = self.start(group)?;
            let objective = self.objective(group, start.clone());
            let mut descent = Descent::new(schedule.optimizer, schedule.rate, &objective, start)?;
            let mut left = schedule.steps;
            while left > 0 && descent.step(&objective)? {
                left -= 1;
                advance(1)?;
            }
            advance(left)?;
            Ok(descent)
        })?;

        // A network that stopped early keeps its last loss while the others go on.
        let points = descents.iter().map(|descent| descent.losses().len()).max().unwrap_or(0);
        let mut starts: Vec<Trained> = Vec::new();
        for (group, descent) in self.groups.iter().zip(descents) {
            let last = descent.point();
            starts.resize_with(group.start + 1, Trained::default);
            let trained = &mut starts[group.start];
            trained.losses.resize(points, 0.0);
            for (step, loss) in trained.losses.iter_mut().enumerate() {
                *loss += descent.losses().get(step).unwrap_or(&last.loss);
            }
            trained.cost += last.cost;
            trained.has_diverged |= descent.has_diverged();
            trained.theta.extend(&last.theta);
        }
        Ok(starts)
    }

    /// Runs the first schedule that no start diverges on, of `schedule` and those that `soften` makes of it
    /// in turn. If the search gives up, that is the last that was tried.
    pub(crate) fn run_until_stable(
        &self,
        mut schedule: Schedule,
        soften: impl Fn(Schedule) -> Option<Schedule>,
    ) -> Result<(Schedule, Vec<Trained>)> {
        let mut starts = self.run(schedule)?;
        for _ in 0..MAX_HALVINGS {
            match soften(schedule) {
                Some(softer) if starts.iter().any(|start| start.has_diverged) => schedule = softer,
                _ => break,
            }
            starts = self.run(schedule)?;
        }
        Ok((schedule, starts))
    }

    /// Half of the largest rate at which gradient descent is stable at the start. It is infinite
    /// where the loss is flat.
    pub(crate) fn safe_rate(&self) -> Result<f64> {
        let probed = &self.groups[..self.groups.len().min(CURVATURE_PROBES)];
        let tick = || Ok(self.estimator.context().report(Progress::new(Stage::Training, 0, 0))?);
        let curvatures = self.each(probed, |group| {
            let start = self.start(group)?;
            Ok(self.objective(group, start.clone()).curvature(start, &tick)?)
        })?;
        Ok(curvatures.into_iter().fold(0.0, f64::max).recip())
    }

    /// What is to be reported of each start. Where the simulator truncates, that comes from a fresh and
    /// larger tape, and so does the last loss of each start from here on.
    pub(crate) fn finish(&self, starts: &mut [Trained]) -> Result<Finished> {
        let is_exact = self.learner.is_exact();
        self.check_in_reach(starts.iter().map(|start| Ok(start.theta.clone())), FLAT_AT_THE_END)?;
        let rows = if is_exact { self.test_rows.clone() } else { self.all_rows() };
        let evaluate = |start: &Trained| {
            Ok(self.learner.evaluate(&start.theta, &rows, Wanted::ValuesAfterTraining)?)
        };
        let all =
            self.objective(&TiedNetworks { start: 0, networks: 0..self.networks() }, Vec::new());
        let mut finished =
            Finished { outputs: Vec::new(), accuracy: Accuracy::EXACT, misjudged: 0.0 };
        for (found, start) in self.each(starts, evaluate)?.into_iter().zip(starts) {
            let (on_train, on_test) = found.values.split_at_row(rows.len() - self.test_rows.len());
            finished.outputs.push(on_test.to_owned());
            finished.accuracy = finished.accuracy.covering(found.accuracy);
            if let Some(last) = start.losses.last_mut().filter(|_| !is_exact) {
                let loss = all.of_values(on_train)?;
                let seen = std::mem::replace(last, loss);
                start.cost += loss - seen;
                finished.misjudged = finished
                    .misjudged
                    .max((loss - seen).abs() / start.losses[0].max(f64::MIN_POSITIVE));
            }
        }
        Ok(finished)
    }

    /// Refuses starts that truncation cannot follow, and that are too flat to be left. Others get a try,
    /// since training often leads from outputs that do not settle to some that do.
    pub(crate) fn check_starts(&self) -> Result<()> {
        self.check_in_reach(self.groups.iter().map(|group| self.start(group)), FLAT_AT_THE_START)
    }

    /// Lets the simulator refuse the first of some networks, unless one of them is worth reporting: that
    /// is, has a derivative by the circuit above the share `flat` of the labels.
    fn check_in_reach(
        &self,
        thetas: impl Iterator<Item = Result<Vec<f64>>>,
        flat: f64,
    ) -> Result<()> {
        if self.learner.is_exact() {
            return Ok(());
        }
        let (shape, rows, mut first) = (self.shape(), &self.train_rows, None);
        let least = flat * self.labels.norm_max() * rows.len() as f64;
        for theta in thetas {
            let Point { theta, gradient, .. } =
                NetworkLoss::new(&self.learner, rows, Criterion::Outputs).at(theta?)?;
            let mut by_circuit =
                gradient.chunks(shape.parameters()).flat_map(|network| &network[..shape.circuit]);
            if by_circuit.any(|derivative| derivative.abs() > least) {
                return Ok(());
            }
            first.get_or_insert(theta);
        }
        first.map(|theta| self.learner.evaluate(&theta, rows, Wanted::Values)).transpose()?;
        Ok(())
    }

    /// How well the first start's outputs on the training rows can be simulated, unless they are out of reach.
    pub(crate) fn initial_accuracy(&self) -> Result<Accuracy> {
        if self.learner.is_exact() {
            return Ok(Accuracy::EXACT);
        }
        let theta = self.start(&TiedNetworks { start: 0, networks: 0..1 })?;
        Ok(self.learner.evaluate(&theta, &self.train_rows, Wanted::Values)?.accuracy)
    }

    /// The outputs of a start before training, as training and test rows × outputs.
    pub(crate) fn initial_outputs(&self, start: usize) -> Result<Mat<f64>> {
        let theta = self.start(&TiedNetworks { start, networks: 0..self.networks() })?;
        Ok(self.learner.evaluate(&theta, &self.all_rows(), Wanted::Values)?.values)
    }

    fn all_rows(&self) -> Vec<usize> {
        [&self.train_rows[..], &self.test_rows].concat()
    }

    /// The parameters from which the networks of a group start.
    fn start(&self, group: &TiedNetworks) -> Result<Vec<f64>> {
        let (settings, circuit) = (self.estimator.settings(), self.estimator.model().circuit());
        let mut theta = Vec::new();
        for network in group.networks.clone() {
            let index = (group.start * self.networks() + network) as u64;
            let drawn = settings.draw(circuit.parameter_names(), index)?;
            theta.extend(self.learner.start(drawn, settings.seed, index)?);
        }
        Ok(theta)
    }

    fn objective(&self, group: &TiedNetworks, start: Vec<f64>) -> NetworkLoss<'_> {
        let (first, outputs) = (group.networks.start, self.shape().outputs);
        let labels = self.labels.subcols(first * outputs, group.networks.len() * outputs);
        let criterion = self
            .link
            .map_or(Criterion::Square(labels), |link| Criterion::CrossEntropy(labels, link));
        NetworkLoss::new(&self.learner, &self.train_rows, criterion).with_ridge(self.ridge, start)
    }

    /// Shares the items among the threads, unless each simulation needs them all.
    fn each<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<U> + Send + Sync,
    ) -> Result<Vec<U>> {
        if self.learner.fills_threads() {
            items.iter().map(work).collect()
        } else {
            items.par_iter().map(work).collect()
        }
    }
}

/// Checks that so many starts or steps fit in memory, if `each` keeps so many numbers.
fn check_room(what: &str, count: usize, each: usize) -> Result<()> {
    check_size(count, each).map_err(|_| {
        Error::Training(format!(
            "the results of {count} {what} would not fit in memory; take fewer {what}"
        ))
    })
}

fn link(estimator: &Estimator, targets: &Targets) -> Link {
    match (targets.levels, gives_probabilities(estimator.model())) {
        (None, false) => Link::Softmax,
        (None, true) => Link::Shares,
        (Some(levels), false) => {
            Link::Logistic { threshold: levels.threshold(), margin: levels.margin() }
        }
        (Some(_), true) => Link::Probability,
    }
}

/// The outputs of several starts, taken together.
#[derive(Debug)]
pub(crate) struct Ensemble {
    /// Test rows × outputs.
    pub(crate) mean: Mat<f64>,
    /// For each test row, the variance between the starts, averaged over the outputs. One start
    /// leaves it unknown.
    pub(crate) variance: Option<Vec<f64>>,
}

impl Ensemble {
    /// There is at least one start.
    pub(crate) fn new(outputs: &[Mat<f64>]) -> Self {
        let ((rows, networks), starts) = (outputs[0].shape(), outputs.len() as f64);
        let mean = Mat::from_fn(rows, networks, |row, network| {
            outputs.iter().map(|start| start[(row, network)]).sum::<f64>() / starts
        });
        let variance = |row: usize| {
            let squares =
                outputs.iter().map(|start| (start.row(row) - mean.row(row)).squared_norm_l2());
            squares.sum::<f64>() / ((starts - 1.0) * networks as f64)
        };
        Self { variance: (outputs.len() > 1).then(|| (0..rows).map(variance).collect()), mean }
    }
}
