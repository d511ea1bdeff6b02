//! Trains the networks of every start, and finds rates at which that is stable.

use std::ops::Range;

use qnn_train::{Learner, NetworkLoss, Objective, Shape, Trails};
use qntk_kernel::context::{Context, Progress, Stage};
use qntk_kernel::dense::check_size;
use rayon::prelude::*;

use super::batches::Batches;
use super::counter::Counter;
use super::course::{Course, Ground, Schedule, Watched};
use super::task::Task;
use crate::{Error, Estimator, Result};

/// The curvature is looked at in this many networks. They differ little unless they are narrow.
const CURVATURE_PROBES: usize = 4;

/// A search for a stable rate gives up after halving so often.
pub(super) const MAX_HALVINGS: usize = 12;

/// The parameters and outputs of every start are held this many times on their way to a report.
const COPIES_OF_RESULTS: usize = 3;

/// The networks take turns of about so many operations, so that all have come as far if the run is stopped.
/// Each turn records a truncated tape again, and so those are longer.
const A_TURN: f64 = 1e7;
const A_TRUNCATED_TURN: f64 = 2e8;

/// No turn has more steps, since tiny networks take longer than their operations say.
const LONGEST_TURN: usize = 256;

/// What became of one start: of as many networks as give an output for each column of the labels.
#[derive(Debug, Default)]
pub(crate) struct Trained {
    /// The parameters that are kept, network after network.
    pub(crate) theta: Vec<f64>,
    /// The loss at the start and after each step, as training saw it.
    pub(crate) losses: Vec<f64>,
    /// The loss at `theta`. Until the start is [finished](Trainer::finish), it is the last that was seen.
    pub(crate) loss: f64,
    /// The ridge's term beside that.
    pub(crate) penalty: f64,
    pub(crate) validation: Option<Watched>,
    /// The steps of the network that has taken the fewest, among any that could go on.
    pub(super) fewest_steps: Option<usize>,
    pub(crate) has_diverged: bool,
    pub(crate) has_moved: bool,
    pub(crate) is_at_an_edge: bool,
}

impl Trained {
    /// The most steps that any network of the run has taken, as all curves are drawn out that far.
    pub(crate) fn steps(&self) -> usize {
        self.losses.len() - 1
    }
}

/// Networks that are trained together.
#[derive(Debug)]
pub(super) struct Group {
    pub(super) start: usize,
    pub(super) networks: Range<usize>,
}

/// The course of each group, once it has begun.
pub(super) type Courses = Vec<Option<Course>>;

/// A circuit with its task, ready to be trained.
#[derive(Debug)]
pub(crate) struct Trainer<'a> {
    pub(super) estimator: &'a Estimator,
    pub(crate) learner: Learner,
    pub(crate) task: &'a Task,
    pub(crate) ridge: f64,
    /// The context that counts the learner's work, and the count past which a [run](Self::run) fails.
    pub(crate) limit: Option<(Context, f64)>,
    /// In the order of their starts.
    pub(super) groups: Vec<Group>,
}

impl<'a> Trainer<'a> {
    pub(crate) fn new(estimator: &'a Estimator, learner: Learner, task: &'a Task) -> Result<Self> {
        let (shape, rows, starts) = (learner.shape(), task.inputs.nrows(), task.starts);
        let networks = task.labels.ncols() / shape.outputs;
        let each = shape.parameters().max(rows * shape.outputs);
        check_room("starts", starts, networks.saturating_mul(each))?;
        let size = if task.ties_networks() { networks } else { 1 };
        let groups = (0..starts).flat_map(|start| {
            (0..networks)
                .step_by(size)
                .map(move |first| Group { start, networks: first..first + size })
        });
        let numbers = starts * networks * (shape.parameters() + rows * shape.outputs);
        let results = (COPIES_OF_RESULTS * numbers * size_of::<f64>()) as u64;
        let memory = estimator.context().memory().beside(learner.bytes());
        memory.check("the results of this many starts", results)?;
        Ok(Self { estimator, learner, task, ridge: 0.0, limit: None, groups: groups.collect() })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.learner.shape()
    }

    /// The networks of one start.
    pub(crate) fn networks(&self) -> usize {
        self.task.labels.ncols() / self.shape().outputs
    }

    /// The operations that one step of all starts takes.
    pub(crate) fn operations_a_step(&self) -> f64 {
        let networks = self.task.starts * self.networks();
        self.learner.operations() * (networks * self.task.rows_a_step()) as f64
    }

    /// Trains every start.
    pub(crate) fn run(&self, schedule: Schedule) -> Result<Vec<Trained>> {
        let is_over =
            || self.limit.as_ref().is_some_and(|(context, most)| context.work_spent() > *most);
        let mut courses = vec![None; self.groups.len()];
        self.pursue(schedule, &mut courses, &is_over)?;
        if is_over() {
            return Err(Error::Training("training took longer than was forecast".into()));
        }
        self.results(schedule, &courses)
    }

    /// Takes the `courses` to their end, unless it `must_pause`, and tells whether they are there. Each
    /// then stands between two steps, also if the callback has cancelled the work.
    pub(super) fn pursue(
        &self,
        schedule: Schedule,
        courses: &mut Courses,
        must_pause: &(dyn Fn() -> bool + Sync),
    ) -> Result<bool> {
        check_room("steps", schedule.steps, self.groups.len())?;
        let counter = Counter::new(self.estimator.context(), schedule, courses);
        let must_pause = || counter.is_cancelled() || must_pause();
        let turn = if self.learner.is_exact() { A_TURN } else { A_TRUNCATED_TURN };
        let turn = (turn * self.groups.len() as f64 / self.operations_a_step()).ceil() as usize;
        let mut has_worked = false;
        loop {
            let is_open = |course: &Course| !course.has_ended && course.steps() < schedule.steps;
            let open = self.groups.iter().zip(&mut *courses);
            let mut open =
                Vec::from_iter(open.filter(|(_, course)| course.as_ref().is_none_or(is_open)));
            if open.is_empty() || has_worked && must_pause() {
                return counter.outcome().map(|()| open.is_empty());
            }
            open.sort_by_key(|(_, course)| course.as_ref().map(Course::steps));
            let turn = if open.len() == 1 { usize::MAX } else { turn.min(LONGEST_TURN) };
            // The first always takes a step, so that the work goes on however often it is to pause.
            self.in_order(open, |place, (group, course)| match place > 0 && must_pause() {
                true => Ok(()),
                false => self.take_turn(group, course, schedule, turn, &counter, &must_pause),
            })?;
            has_worked = true;
        }
    }

    /// Takes at most so many `steps` of one group.
    fn take_turn(
        &self,
        group: &Group,
        course: &mut Option<Course>,
        schedule: Schedule,
        steps: usize,
        counter: &Counter<'_>,
        must_pause: &dyn Fn() -> bool,
    ) -> Result<()> {
        let (start, trails) =
            (self.start(group)?, course.as_ref().map(Course::trails).unwrap_or_default());
        let ground = &mut self.ground(group, &start, &trails);
        let course = match course {
            Some(course) => course,
            None => course.insert(Course::begin(ground, schedule)?),
        };
        let (last, mut counted) =
            (course.steps().saturating_add(steps).min(schedule.steps), course.steps());
        if counted >= last {
            return Ok(());
        }
        course.advance(ground, |course| {
            let now = Counter::steps_of(course, schedule);
            counter.add(now - std::mem::replace(&mut counted, now));
            course.steps() < last && !must_pause()
        })
    }

    /// What has become of each start, up to the last that has begun.
    pub(super) fn results(&self, schedule: Schedule, courses: &Courses) -> Result<Vec<Trained>> {
        let begun = self.groups.iter().zip(courses).filter(|(_, course)| course.is_some());
        let mut starts = Vec::new();
        starts.resize_with(
            begun.map(|(group, _)| group.start + 1).max().unwrap_or(1),
            Trained::default,
        );
        // A network that stopped early keeps its last loss while the others go on.
        let points = 1 + courses.iter().flatten().map(Course::steps).max().unwrap_or(0);
        for (group, course) in self.groups.iter().zip(courses) {
            let Some(trained) = starts.get_mut(group.start) else { break };
            let (start, no_trails) = (self.start(group)?, Default::default());
            let begin = || Course::begin(&mut self.ground(group, &start, &no_trails), schedule);
            let course = course.clone().map_or_else(begin, Ok)?;
            let steps = (!course.has_ended).then(|| course.steps());
            trained.fewest_steps = trained.fewest_steps.into_iter().chain(steps).min();
            let Course { descent, first_loss, validation, .. } = course;
            let last = descent.point();
            trained.losses.resize(points, 0.0);
            trained.losses[0] += first_loss;
            for (step, loss) in trained.losses.iter_mut().enumerate().skip(1) {
                *loss += descent.losses().get(step).unwrap_or(&last.loss);
            }
            let theta = validation.as_ref().map_or(&last.theta, |watched| &watched.best_theta);
            let squares: f64 =
                theta.iter().zip(&start).map(|(now, then)| (now - then).powi(2)).sum();
            trained.theta.extend(theta);
            trained.loss += last.loss;
            trained.penalty += self.ridge * squares / 2.0;
            trained.has_diverged |= descent.has_diverged();
            trained.has_moved |= last.theta != start;
            trained.is_at_an_edge |= descent.is_at_an_edge();
            trained.validation = validation;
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

    /// Half of the largest rate at which the first step of gradient descent is stable. It is infinite
    /// where the loss is flat.
    pub(crate) fn safe_rate(&self) -> Result<f64> {
        let probed = &self.groups[..self.groups.len().min(CURVATURE_PROBES)];
        let tick = || Ok(self.estimator.context().report(Progress::new(Stage::Training, 0, 0))?);
        let curvatures = self.each(probed, |group| {
            let (start, no_trails) = (self.start(group)?, Default::default());
            let Ground { loss, batches, .. } = self.ground(group, &start, &no_trails);
            let batch = batches.map(|mut batches| batches.of_step(0)).transpose()?;
            let rows = batch.as_deref().unwrap_or(self.task.rows_of(group.start));
            Ok(loss.on_batch(rows).curvature(start.clone(), &tick)?)
        })?;
        Ok(curvatures.into_iter().fold(0.0, f64::max).recip())
    }

    /// The parameters from which the networks of a group start.
    pub(super) fn start(&self, Group { start, networks }: &Group) -> Result<Vec<f64>> {
        let (settings, model, shape) =
            (self.estimator.settings(), self.estimator.model(), self.shape());
        if let Some(given) = self.task.weights.get(*start).or(self.task.weights.first()) {
            return Ok(given
                [networks.start * shape.parameters()..networks.end * shape.parameters()]
                .to_vec());
        }
        let (last_layer, mut theta) = (settings.last_layer(model)?, Vec::new());
        if last_layer.outputs().is_some_and(|outputs| outputs != shape.outputs) {
            return Err(Error::Data(format!(
                "the setting `centre` has no readout for the {} outputs that these labels take; give \
                 one, or only the circuit's parameters",
                shape.outputs
            )));
        }
        for network in networks.clone() {
            let index = (start * self.networks() + network) as u64;
            theta.extend(settings.draw(model.circuit().parameter_names(), index)?);
            theta.extend(last_layer.draw(shape.weights, shape.biases, settings.seed, index));
        }
        Ok(theta)
    }

    /// The loss of some `networks` of a start on these `rows`, with no ridge.
    pub(super) fn loss<'b>(
        &'b self,
        networks: &Range<usize>,
        rows: &'b [usize],
    ) -> NetworkLoss<'b> {
        let outputs = self.shape().outputs;
        let labels = self.task.labels.subcols(networks.start * outputs, networks.len() * outputs);
        NetworkLoss::new(&self.learner, rows, self.task.criterion(labels))
    }

    fn ground<'b>(
        &'b self,
        group: &Group,
        start: &'b [f64],
        trails: &'b [Trails; 2],
    ) -> Ground<'b> {
        let (task, seed) = (self.task, self.estimator.settings().seed);
        let rows = task.rows_of(group.start);
        let on_validation = self.loss(&group.networks, &task.validation).going_on_from(&trails[1]);
        Ground {
            start,
            loss: self
                .loss(&group.networks, rows)
                .with_ridge(self.ridge, start)
                .going_on_from(&trails[0]),
            on_validation: Some(on_validation).filter(|_| !task.validation.is_empty()),
            batches: task.batch.map(|size| Batches::new(rows, size, seed, group.start)),
            patience: task.patience,
        }
    }

    /// Shares the items among the threads, unless each simulation needs them all.
    pub(super) fn each<T: Sync, U: Send>(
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

    /// The same where they are to begin in their order. The `work` also gets the place of each.
    fn in_order<T: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(usize, T) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        let (is_alone, mut items) = (items.len() == 1, items.into_iter().enumerate());
        if is_alone || self.learner.fills_threads() {
            items.try_for_each(|(place, item)| work(place, item))
        } else {
            items.par_bridge().try_for_each(|(place, item)| work(place, item))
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
