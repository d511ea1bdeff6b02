//! Sampling in steps that can be saved, split and merged.

pub(crate) mod checkpoint;
mod contents;
mod growth;
pub(crate) mod identity;
pub(crate) mod shard;
mod tallies;

use std::time::{Duration, Instant};

use checkpoint::Checkpoint;
use contents::Contents;
use growth::Growth;
use ntk_engines::{Budget, Cost, Listed, Method, Outcome, Problem, Sampler, rare_draw};
use qntk_kernel::context::{self, Progress, Stage};
use shard::{Ledger, Shard};
use tallies::Tallies;

use crate::format::checkpoint::VERSION;
use crate::guarantee::Look;
use crate::job::Job;
use crate::planner::choice;
use crate::task::Task;
use crate::{Error, Estimate, Guarantee, Result, Settings, precision};

/// A call of [`Run::advance`] takes more blocks until it lasts this long. Results do not depend
/// on how the work is cut.
const BRISK: Duration = Duration::from_millis(150);

/// Each call brings the whole model through the cache once. To spread that over this many blocks,
/// a call on a large model may last four times as long.
const FEW: u64 = 8;

/// The most blocks in one call.
const MAX_BLOCKS: u64 = 1 << 16;

/// The samples taken since a run was started or resumed, and the time that they took.
#[derive(Clone, Copy, Debug, Default)]
struct Pace {
    samples: u64,
    time: Duration,
}

/// Sampling that can be split, saved, resumed and extended, with the same bits at the end.
///
/// ```
/// use ntk_estimate::qnn_circuit::{Model, ansatz, pauli::PauliSum};
/// use ntk_estimate::{Checkpoint, Estimator, Settings, Shard, qntk_kernel};
///
/// let circuit = ansatz::brickwork(4, 2, ansatz::Encoding::Basis)?;
/// let estimator = Estimator::new(Model::new(circuit, PauliSum::sum_z(4))?, Settings::default());
/// let inputs = qntk_kernel::rows(&[0.0, 1.0, 1.0, 0.0], 4)?;
///
/// let part = |index| {
///     let mut run = estimator.start(inputs)?.with_shard(Shard::new(index, 2)?)?;
///     while run.advance()? {}
///     Checkpoint::from_bytes(&run.checkpoint().to_bytes()?)
/// };
/// let merged = part(1)?.merge(part(0)?)?.estimate()?;
/// assert_eq!(merged.matrices()?, estimator.start(inputs)?.finish()?.matrices()?);
/// # Ok::<(), ntk_estimate::Error>(())
/// ```
#[derive(Debug)]
pub struct Run {
    by: Listed,
    job: Job,
    /// One for each task of the job.
    samplers: Vec<Box<dyn Sampler>>,
    contents: Contents,
    shard: Option<Shard>,
    /// The blocks that the next call takes.
    blocks: u64,
    pace: Pace,
    /// What one sample should cost, until the pace is known.
    cost: Cost,
    growth: Growth,
    expected: Option<u64>,
    /// Whether the sums may lack samples that the ledger has, after an error.
    broken: bool,
}

impl Run {
    /// A run by the engine that the planner chooses. The tasks of a job share a ledger, so one
    /// engine takes them all.
    pub(crate) fn start(job: Job) -> Result<Self> {
        Self::new(choice::common_sampler(&job.tasks)?, job)
    }

    pub(crate) fn new(by: Listed, job: Job) -> Result<Self> {
        let (mut samplers, mut tallies, mut cost, mut rarest) =
            (Vec::new(), Vec::new(), Cost::default(), 0.0_f64);
        let (mut usual, mut useful) = (0, u64::MAX);
        for task @ Task { problem, .. } in &job.tasks {
            let sampled = by.sampled(problem)?;
            let (sampler, each) = (sampler(by, task, &sampled)?, by.engine.cost(problem)?);
            rarest = rarest.max(rare_draw(&sampled)?);
            tallies.push(sampler.tally(&sampled)?);
            usual = usual.max(by.engine.samples_of_a_fixed_run(problem)?);
            useful = useful.min(by.engine.useful_samples(problem)?);
            samplers.push(sampler);
            cost += each;
        }
        let (settings, width) = (job.settings(), samplers[0].width());
        let grouping = job.outputs.as_ref().map(|outputs| outputs.grouping.clone());
        let memory = match grouping {
            Some(_) => job.setup.context.memory(),
            None => job.tasks[0].problem.memory(),
        };
        let contents = Contents {
            fingerprint: identity::fingerprint(&job, by.method),
            input_hash: None,
            version: VERSION,
            rare_draw: rarest,
            metadata: job.metadata(by.method),
            goal: match settings.epsilon {
                Some(_) => Look::first_from(width, 0),
                None => settings.samples.unwrap_or(usual.min(useful)),
            },
            delta: settings.epsilon.map(|_| settings.delta),
            ledger: Ledger::new(width, Shard::new(0, 1)?),
            tally: Tallies { grouping, each: tallies },
        };
        Ok(Self {
            by,
            job,
            samplers,
            contents,
            shard: None,
            blocks: rayon::current_num_threads() as u64,
            pace: Pace::default(),
            cost,
            growth: Growth::new(memory, cost),
            expected: None,
            broken: false,
        })
    }

    /// This run as one that may be saved, with its `input_hash` if it needs one.
    pub(crate) fn for_saving(mut self, input_hash: Option<[u8; 32]>) -> Self {
        self.contents.input_hash = input_hash;
        Self { growth: self.growth.for_saving(), ..self }
    }

    /// This run as one that is saved no more, and so needs less memory.
    pub(crate) fn unsaved(self) -> Self {
        Self { growth: self.growth.unsaved(), ..self }
    }

    /// This run as the engine that wrote `stored` would begin it, if the settings allow that one.
    fn like(self, stored: &Contents) -> Result<Self> {
        let Err(mut mismatch) = self.contents.check_same_run(stored) else { return Ok(self) };
        let Self { job, shard, contents: Contents { input_hash, .. }, .. } = self;
        let method = stored.metadata.method;
        if ![Method::Auto, method].contains(&job.settings().method) {
            return Err(mismatch);
        }
        let all_accept = |&by: &Listed| job.tasks.iter().all(|task| choice::accepts(by, task));
        for by in method.engines().filter(all_accept) {
            // An engine that cannot even begin did not write the file.
            let Ok(run) = Self::new(by, job.clone()) else { continue };
            let run = run.for_saving(input_hash);
            match run.contents.check_same_run(stored) {
                Ok(()) => return Ok(Self { shard, ..run }),
                Err(error) => mismatch = error,
            }
        }
        Err(mismatch)
    }

    /// Whether a checkpoint holds samples of this very run.
    pub(crate) fn is_of(&self, checkpoint: &Checkpoint) -> bool {
        self.contents.check_same_run(&checkpoint.0).is_ok()
    }

    /// Takes only one shard's samples. Call it before [`resume`](Self::resume) and
    /// [`advance`](Self::advance).
    ///
    /// # Errors
    /// [`Error::Setting`] with an epsilon, or once the run holds samples.
    pub fn with_shard(mut self, shard: Shard) -> Result<Self> {
        if self.job.settings().epsilon.is_some() {
            let cause =
                "a shard cannot tell when the whole run reaches epsilon; give a number of samples";
            return Err(Error::Setting(cause.into()));
        }
        if self.contents.ledger.samples() > 0 {
            return Err(Error::Setting(
                "the run already holds samples; choose the shard first".into(),
            ));
        }
        self.contents.ledger = Ledger::new(self.contents.ledger.width, shard);
        Ok(Self { shard: Some(shard), ..self })
    }

    /// Goes on from a checkpoint, in place of what the run holds. The settings may ask for more
    /// samples than before, and if they leave the number open, it is at least that of the
    /// checkpoint's run. A run that is no shard also takes the samples of missing shards.
    ///
    /// Under [`Method::Auto`] the run goes on by the method that the checkpoint holds.
    ///
    /// # Errors
    /// [`Error::Mismatch`] if the checkpoint is of another run or shard, or has too many samples.
    pub fn resume(mut self, checkpoint: Checkpoint) -> Result<Self> {
        self = self.like(&checkpoint.0)?;
        let Contents { mut ledger, tally, goal, .. } = checkpoint.0;
        let furthest = ledger.furthest();
        match self.shard {
            Some(shard) => {
                let present = ledger.present().map(|(index, _)| index);
                if ledger.reached.len() != shard.count() || !present.eq([shard.index()]) {
                    let cause = format!(
                        "the checkpoint does not hold shard {shard}; give each shard its own file"
                    );
                    return Err(Error::Mismatch(cause));
                }
            }
            None => ledger.reached.iter_mut().for_each(|reached| *reached = reached.or(Some(0))),
        }
        if self.job.settings().epsilon.is_some() {
            self.contents.goal = Look::first_from(ledger.width, furthest);
        } else if self.job.settings().aim().is_some() {
            self.contents.goal = self.contents.goal.max(goal);
        }
        if furthest > self.contents.goal {
            return Err(Error::Mismatch(format!(
                "the checkpoint has come to sample {furthest}, past the {} asked for; ask for at least as many",
                self.contents.goal
            )));
        }
        self.hold(ledger, tally);
        Ok(self)
    }

    /// A run for each task, with that task's samples.
    ///
    /// A task that by itself would take another engine gets none, and so gives what it gives in a
    /// plain job. But if all would, the run was begun under other settings, and its engine stays.
    pub(crate) fn into_groups(self) -> Result<Vec<Option<Self>>> {
        if self.job.outputs.is_none() {
            return Ok(vec![Some(self)]);
        }
        let Self { by, job, contents: Contents { ledger, tally, .. }, .. } = self;
        let tallies = tally.each.into_iter().map(|own| Tallies { grouping: None, each: vec![own] });
        let tallies = Vec::from_iter(tallies);
        let mut runs = Vec::new();
        for (task, tally) in job.tasks.iter().zip(&tallies) {
            let is_alike =
                |own: &Self| own.by.method == by.method && own.contents.tally.matches(tally);
            runs.push(Self::start(task.clone().into()).ok().filter(is_alike));
        }
        if runs.iter().all(Option::is_none) {
            let by_the_same_engine = |task: Task| Self::new(by, task.into()).map(Some);
            runs = job.tasks.into_iter().map(by_the_same_engine).collect::<Result<_, _>>()?;
        }
        for (run, tally) in runs.iter_mut().zip(tallies) {
            if let Some(run) = run {
                run.hold(ledger.clone(), tally);
            }
        }
        Ok(runs)
    }

    /// Takes these samples in place of its own.
    fn hold(&mut self, ledger: Ledger, tally: Tallies) {
        self.growth = self.growth.resumed(ledger.samples(), tally.growing_bytes());
        (self.contents.ledger, self.contents.tally, self.broken) = (ledger, tally, false);
    }

    /// Samples for a moment, and says whether there is more to do.
    ///
    /// # Errors
    /// If it is cancelled, the memory ends or the epsilon is out of reach. After any of these the
    /// [`checkpoint`](Self::checkpoint) is still whole.
    pub fn advance(&mut self) -> Result<bool> {
        if self.broken {
            return Err(Error::Mismatch("the run has failed; start it again".into()));
        }
        let (before, began) = (self.contents.ledger.samples(), Instant::now());
        if self.pace.samples == 0 {
            self.announce()?;
        }
        let mut ledger = self.contents.ledger.clone();
        let fitting = self.growth.room() / ledger.width;
        let blocks = ledger.take(self.blocks.min(fitting).max(1), self.contents.goal);
        for (sampler, tally) in self.samplers.iter().zip(&mut self.contents.tally.each) {
            sampler.sample(&blocks, &mut **tally).inspect_err(|_| self.broken = true)?;
        }
        let (done, elapsed) = (ledger.samples(), began.elapsed());
        self.contents.ledger = ledger;
        // In whole operations, so that the count does not depend on how the run is cut into calls.
        let work = |samples: u64| (samples as f64 * self.cost.operations).ceil();
        self.job.setup.context.spend(work(done) - work(before));
        self.pace.samples += done - before;
        self.pace.time += elapsed;
        let patience = if self.blocks < FEW { 4 * BRISK } else { BRISK };
        if elapsed < patience && blocks.len() as u64 >= self.blocks {
            self.blocks = (2 * self.blocks).min(MAX_BLOCKS);
        }

        let goal = self.contents.ledger.samples_at(self.contents.goal);
        self.growth.note(done, self.contents.tally.growing_bytes(), goal)?;

        let at_goal = self.contents.ledger.present().all(|(_, end)| end >= self.contents.goal);
        let more = !at_goal || self.extend()?;
        let total = self.expected.unwrap_or(self.contents.ledger.samples_at(self.contents.goal));
        let mut progress = self.progress(done, total.max(done));
        progress.expected_total = self.expected;
        self.job.setup.context.report(progress)?;
        Ok(more)
    }

    /// Tells the callback how long the run should take, if even its first step may be slow.
    fn announce(&self) -> Result<()> {
        let Contents { ledger, goal, .. } = &self.contents;
        let (done, total) = (ledger.samples(), ledger.samples_at(*goal));
        let seconds = |samples: u64| context::seconds(samples as f64 * self.cost.operations);
        if seconds(self.blocks * ledger.width) < BRISK.as_secs_f64() {
            return Ok(());
        }
        let mut progress = self.progress(done, total);
        progress.expected_seconds = Some(seconds(total.saturating_sub(done)));
        Ok(self.job.setup.context.report(progress)?)
    }

    fn progress(&self, done: u64, total: u64) -> Progress {
        let mut progress = Progress::new(Stage::Kernel, done, total);
        progress.method = Some(self.contents.metadata.method.name());
        progress
    }

    /// At a look: moves the goal to the next one, unless the guarantee has been reached.
    fn extend(&mut self) -> Result<bool> {
        let (Some(epsilon), Some(now)) = (self.job.settings().epsilon, self.contents.look()) else {
            return Ok(false);
        };
        let (spread, width) = (self.contents.spread(), self.contents.ledger.width);
        let (rows, delta) = (self.contents.metadata.rows, self.job.settings().delta);
        let enough = |&look: &Look| Guarantee::new(spread, look, rows, delta).epsilon <= epsilon;
        let later = Look::all(width).skip_while(|look| look.samples < now.samples).find(enough);
        let samples = later.map_or(f64::MAX, |look| look.samples);
        if samples > Settings::MAX_SAMPLES as f64 && self.pace.samples > 0 {
            let seconds = samples * (self.pace.time.as_secs_f64() / self.pace.samples as f64);
            return Err(Error::OutOfReach { epsilon, samples, seconds });
        }
        self.expected = Some(samples as u64);
        if samples > now.samples {
            self.contents.goal = Look::first_from(width, self.contents.goal + 1);
        }
        Ok(samples > now.samples)
    }

    /// Lets the run go on to so many `samples`.
    pub(crate) fn set_goal(&mut self, samples: u64) {
        self.contents.goal = samples;
    }

    /// Sets the goal to that of a pilot run: what is sure to fit in the memory and the budget of each
    /// task, or the samples that it already holds if those are more.
    pub(crate) fn aim_at_pilot(&mut self) -> Result<()> {
        let mut goal = self.by.engine.default_samples();
        for task @ Task { problem, .. } in &self.job.tasks {
            let room = Cost { operations: task.budget(), ..Cost::within(problem.memory().left()) };
            goal = goal.min(self.by.engine.useful_samples(problem)?);
            goal = precision::pilot_samples(
                goal,
                self.contents.ledger.width,
                self.by.engine.cost(problem)?,
                room,
            );
        }
        self.set_goal(goal.max(self.contents.ledger.furthest()));
        Ok(())
    }

    pub(crate) fn engine(&self) -> Listed {
        self.by
    }

    /// About what it takes from its first sample to its goal.
    pub(crate) fn operations(&self) -> f64 {
        self.contents.goal as f64 * self.cost.operations
    }

    /// The samples that the whole run is to have, as far as is known.
    pub fn goal(&self) -> u64 {
        self.contents.goal
    }

    /// The estimate from the samples so far, of a job with one task.
    pub(crate) fn estimate(&self) -> Result<Estimate> {
        let (taken, guarantee) = self.contents.samples_and_guarantee()?;
        let solution = self.contents.tally.each[0].solution(taken);
        Ok(Estimate::new(self.contents.metadata.clone(), taken.samples, guarantee, solution))
    }

    /// The bytes of its [`checkpoint`](Self::checkpoint), without a copy of the sums.
    ///
    /// # Errors
    /// As [`Checkpoint::to_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.contents.to_bytes()
    }

    /// Its [`checkpoint`](Self::checkpoint), without a copy of the sums.
    pub fn into_checkpoint(self) -> Checkpoint {
        Checkpoint(self.contents)
    }

    /// A copy of the sums so far.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.contents.clone())
    }

    /// Takes the remaining samples, and gives the estimate.
    ///
    /// # Errors
    /// As [`advance`](Self::advance) and [`Checkpoint::estimate`].
    pub fn finish(mut self) -> Result<Estimate> {
        while self.advance()? {}
        self.into_checkpoint().estimate()
    }
}

/// The sampler of a task, on the problem that it is [given](Listed::sampled).
fn sampler(by: Listed, task: &Task, sampled: &Problem) -> Result<Box<dyn Sampler>> {
    let run = || by.run(sampled, &Budget::new(task.limit(f64::INFINITY)));
    match by.engine.role().samples_in_steps().then(run) {
        Some(Ok(Outcome::Sampling(sampler))) => Ok(sampler),
        Some(Err(error)) => Err(choice::with_alternative(error, task)),
        Some(Ok(Outcome::Solved(_))) | None => Err(Error::Setting(format!(
            "the method `{}` takes no samples that could be saved or split; use `sample`",
            by.method
        ))),
    }
}
