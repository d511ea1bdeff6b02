//! Trains the networks of every start, and finds rates at which that is stable.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::dense::check_size;
use rayon::prelude::*;

use super::descent::{adam, gradient_descent};
use super::entropy::Link;
use super::lbfgs::lbfgs;
use super::learner::{Learner, Shape};
use super::objective::Objective;
use super::options::{Loss, Optimizer};
use super::path::Path;
use crate::labels::Targets;
use crate::{Error, Estimator, Mat, MatRef, Result, Split};

/// The curvature is looked at in this many networks. They differ little unless they are narrow.
const CURVATURE_PROBES: usize = 4;

/// A search for a stable rate gives up after halving so often.
const MAX_HALVINGS: usize = 12;

/// The parameters and outputs of every start are held this many times on their way to a report.
const COPIES_OF_RESULTS: usize = 3;

/// An optimiser, and how far it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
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

/// Networks that must be trained together, since the loss ties them.
#[derive(Debug)]
struct Group {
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
    groups: Vec<Group>,
}

impl<'a> Trainer<'a> {
    pub(crate) fn new(
        estimator: &'a Estimator,
        split: Split<'_>,
        targets: &'a Targets,
        loss: Loss,
        starts: usize,
    ) -> Result<Self> {
        let labels = targets.matrix.as_ref();
        let learner = Learner::new(estimator.model(), split, labels.ncols())?;
        let (shape, rows) = (learner.shape, split.train.nrows() + split.test.nrows());
        let networks = labels.ncols() / shape.outputs;
        let each = shape.parameters().max(rows * shape.outputs);
        check_room("starts", starts, networks.saturating_mul(each))?;
        let size = if loss == Loss::Square { 1 } else { networks };
        let groups = (0..starts).flat_map(|start| {
            (0..networks)
                .step_by(size)
                .map(move |first| Group { start, networks: first..first + size })
        });
        let numbers = starts * networks * (shape.parameters() + rows * shape.outputs);
        let memory = estimator.context().memory();
        memory.check("state vectors of this many qubits", learner.bytes())?;
        let results = (COPIES_OF_RESULTS * numbers * size_of::<f64>()) as u64;
        memory.beside(learner.bytes()).check("the results of this many starts", results)?;
        Ok(Self {
            estimator,
            learner,
            train_rows: (0..labels.nrows()).collect(),
            test_rows: (labels.nrows()..rows).collect(),
            labels,
            link: (loss == Loss::CrossEntropy).then(|| Link::new(estimator.model(), targets)),
            ridge: 0.0,
            groups: groups.collect(),
        })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.learner.shape
    }

    /// The networks of one start.
    pub(crate) fn networks(&self) -> usize {
        self.labels.ncols() / self.shape().outputs
    }

    /// Trains every start.
    pub(crate) fn run(&self, plan: Plan) -> Result<Vec<Trained>> {
        check_room("steps", plan.steps, self.groups.len())?;
        let (done, total) = (Mutex::new(0), (self.groups.len() * plan.steps) as u64);
        let advance = |steps: usize| {
            // The lock is held through the report, so that the callback never sees the count fall.
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += steps as u64;
            Ok(self.estimator.context().report(Progress::new(Stage::Training, *done, total))?)
        };
        let paths = self.each(&self.groups, |group| {
            let path = follow(&self.objective(group)?, plan, &|| advance(1))?;
            advance(plan.steps + 1 - path.losses.len()).map(|()| path)
        })?;

        // A network that stopped early keeps its last loss while the others go on.
        let points = paths.iter().map(|path| path.losses.len()).max().unwrap_or(0);
        let mut starts: Vec<Trained> = Vec::new();
        for (group, path) in self.groups.iter().zip(paths) {
            starts.resize_with(group.start + 1, Trained::default);
            let trained = &mut starts[group.start];
            trained.losses.resize(points, 0.0);
            for (step, loss) in trained.losses.iter_mut().enumerate() {
                *loss += path.losses.get(step).unwrap_or(&path.last.loss);
            }
            trained.cost += path.last.cost;
            trained.has_diverged |= path.has_diverged();
            trained.theta.extend(path.last.theta);
        }
        Ok(starts)
    }

    /// Runs the first plan that no start diverges on, of `plan` and those that `soften` makes of it
    /// in turn. If the search gives up, that is the last that was tried.
    pub(crate) fn run_until_stable(
        &self,
        mut plan: Plan,
        soften: impl Fn(Plan) -> Option<Plan>,
    ) -> Result<(Plan, Vec<Trained>)> {
        let mut starts = self.run(plan)?;
        for _ in 0..MAX_HALVINGS {
            match soften(plan) {
                Some(softer) if starts.iter().any(|start| start.has_diverged) => plan = softer,
                _ => break,
            }
            starts = self.run(plan)?;
        }
        Ok((plan, starts))
    }

    /// Half of the largest rate at which gradient descent is stable at the start. It is infinite
    /// where the loss is flat.
    pub(crate) fn safe_rate(&self) -> Result<f64> {
        let probed = &self.groups[..self.groups.len().min(CURVATURE_PROBES)];
        let tick = || Ok(self.estimator.context().report(Progress::new(Stage::Training, 0, 0))?);
        let curvatures = self.each(probed, |group| self.objective(group)?.curvature(&tick))?;
        Ok(curvatures.into_iter().fold(0.0, f64::max).recip())
    }

    /// For each start, its outputs as test rows × outputs.
    pub(crate) fn outputs(&self, starts: &[Trained]) -> Result<Vec<Mat<f64>>> {
        self.each(starts, |start| self.learner.side_by_side(&start.theta, &self.test_rows))
    }

    /// The outputs of a start before training, as training and test rows × outputs.
    pub(crate) fn initial_outputs(&self, start: usize) -> Result<Mat<f64>> {
        let theta = (0..self.networks()).map(|network| self.draw(start, network));
        let rows = [&self.train_rows[..], &self.test_rows].concat();
        self.learner.side_by_side(&theta.collect::<Result<Vec<_>>>()?.concat(), &rows)
    }

    fn draw(&self, start: usize, network: usize) -> Result<Vec<f64>> {
        self.learner.draw(self.estimator, (start * self.networks() + network) as u64)
    }

    fn objective(&self, group: &Group) -> Result<Objective<'_>> {
        let mut start = Vec::new();
        for network in group.networks.clone() {
            start.extend(self.draw(group.start, network)?);
        }
        let (first, outputs) = (group.networks.start, self.shape().outputs);
        Ok(Objective {
            learner: &self.learner,
            rows: &self.train_rows,
            labels: self.labels.subcols(first * outputs, group.networks.len() * outputs),
            link: self.link,
            ridge: self.ridge,
            start,
        })
    }

    /// Shares the items among the threads, unless each state vector needs them all.
    fn each<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<U> + Send + Sync,
    ) -> Result<Vec<U>> {
        if self.learner.is_wide() {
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

fn follow(objective: &Objective<'_>, plan: Plan, tick: &dyn Fn() -> Result<()>) -> Result<Path> {
    let mut path = Path::new(objective.at(objective.start.clone())?);
    if !path.last.is_finite() {
        let cause = "the loss or its gradient overflows at the start; scale the labels down";
        return Err(Error::Training(cause.into()));
    }
    match plan.optimizer {
        Optimizer::Gd => gradient_descent(objective, &mut path, plan.steps, plan.rate, tick)?,
        Optimizer::Adam => adam(objective, &mut path, plan.steps, plan.rate, tick)?,
        Optimizer::Lbfgs => lbfgs(objective, &mut path, plan.steps, tick)?,
    }
    Ok(path)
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
