//! An estimate under way: its threads, its progress and its checkpoint.

mod checkpoint;
pub(crate) mod memory;
mod progress;
mod signals;
mod training;

use anyhow::{Context, Result, bail};
use qntk::ntk_estimate::{Checkpoint, Shard};
use qntk::report::Summary;
use qntk::wording::{count, list};
use qntk::{Estimate, Estimator, MatRef, Method, Settings};
use qntk_frontend::Destination;

use crate::console;
use crate::flags::{CheckpointFlags, EstimateFlags, OutputFlags};
use crate::input::{self, Dataset, Network};
use crate::output::Outputs;
use crate::usage::Usage;
pub(crate) use checkpoint::lock;
pub(crate) use progress::{Patience, Watch};
pub(crate) use signals::Interrupted;

/// Applies the flags that hold for the whole process.
pub(crate) fn set_up(flags: &OutputFlags) -> Result<()> {
    if flags.quiet {
        console::silence();
    }
    flags.memory.map(memory::limit).transpose().context("cannot watch the memory")?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(memory::threads(flags.threads.map(usize::from)));
    pool.build_global().context("cannot start the threads; ask for fewer with --threads")
}

/// Where a run is saved, and which part of it is ours.
pub(crate) struct Saving {
    file: Destination,
    shard: Option<Shard>,
}

impl Saving {
    pub(crate) fn new(
        flags: &CheckpointFlags,
        estimate: &EstimateFlags,
        outputs: &mut Outputs,
    ) -> Result<Option<Self>> {
        if flags.checkpoint.is_some() && estimate.method == Some(Method::Exact) {
            bail!(Usage(
                "--checkpoint saves samples, and --method exact takes none; drop one of them"
                    .into()
            ));
        }
        Ok(outputs
            .reserve(flags.checkpoint.as_deref())?
            .map(|file| Self { file, shard: flags.shard }))
    }

    /// Says what the file now holds.
    fn print_status(&self, checkpoint: &Checkpoint, outputs: &Outputs) -> Result<()> {
        if checkpoint.samples() == 0 {
            console::warn(
                "no sample falls to this shard, so it has no result; merge it with the others",
            );
        }
        print_saved(checkpoint, &self.file, outputs)
    }
}

/// What a job has once its saved samples are taken.
pub(crate) enum Sampled {
    /// What the whole job goes on from, if anything.
    Whole(Option<Checkpoint>),
    /// The estimate from the samples of one shard.
    Shard(Estimate),
    /// A shard whose file is all that it has to show, and which has said so.
    Reported,
}

/// Says what a saved run holds so far.
pub(crate) fn print_saved(
    checkpoint: &Checkpoint,
    file: &Destination,
    outputs: &Outputs,
) -> Result<()> {
    let (samples, mut summary) = (checkpoint.samples(), Summary::default());
    summary.fact("saved", format!("{} in {}", count(samples, "sample"), file.path().display()));
    let missing = Vec::from_iter(checkpoint.missing_shards().iter().map(ToString::to_string));
    summary.fact("missing shards", list(&missing));
    outputs.print(&serde_json::json!({ "samples": samples }), &summary)
}

/// An estimator that shows its progress, and whose errors name their files.
pub(crate) struct Job<'a> {
    estimator: Estimator,
    pub(crate) watch: Watch,
    network: &'a Network,
    datasets: Vec<&'a Dataset>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        network: &'a Network,
        datasets: impl IntoIterator<Item = &'a Dataset>,
        flags: &EstimateFlags,
        patience: Patience,
    ) -> Result<Self> {
        let mut settings = flags.settings()?;
        settings.centre =
            flags.centre.as_deref().map(|path| network.best_start(path)).transpose()?;
        let point = flags.point.as_deref().map(|path| network.one_network(path)).transpose()?;
        let mut job = Self::with_settings(network, datasets, settings, patience)?;
        if let Some(point) = point {
            job.estimator = job.estimator.at(point);
        }
        Ok(job)
    }

    /// See [`Estimator::outputs`].
    pub(crate) fn outputs(&self) -> usize {
        self.estimator.outputs()
    }

    pub(crate) fn with_settings(
        network: &'a Network,
        datasets: impl IntoIterator<Item = &'a Dataset>,
        settings: Settings,
        patience: Patience,
    ) -> Result<Self> {
        let watch = Watch::new(patience)?;
        let estimator =
            Estimator::new(network.model.clone(), settings).with_progress(watch.callback());
        Ok(Self { estimator, watch, network, datasets: datasets.into_iter().collect() })
    }

    /// The job of a fit to this split, whose saved samples are then those of the fit.
    pub(crate) fn of_fit(self, split: qntk::Split<'_>) -> Self {
        Self { estimator: qntk::PredictJob::new(&self.estimator, split).estimator(), ..self }
    }

    /// Runs one step of the library.
    pub(crate) fn run<T, E: Into<qntk::Error>>(
        &self,
        step: impl FnOnce(&Estimator) -> Result<T, E>,
    ) -> Result<T> {
        self.watch.during(|| step(&self.estimator))?.map_err(|error| {
            input::blame(error.into(), &self.network.model, &self.network.source, &self.datasets)
        })
    }

    /// Samples into the checkpoint, from wherever it stands, until the run or the shard is whole.
    pub(crate) fn sample(
        &self,
        inputs: MatRef<'_, f64>,
        saving: &Saving,
        outputs: &Outputs,
    ) -> Result<Sampled> {
        let run = self.run(|estimator| match saving.shard {
            Some(shard) => estimator.start(inputs)?.with_shard(shard).map(Some),
            None => estimator.first_run(inputs),
        })?;
        let Some(run) = run else {
            let name = saving.file.path().display();
            console::warn(format!("{name} is not used, as this job needs no samples"));
            return Ok(Sampled::Whole(None));
        };
        let checkpoint = self.watch.during(|| checkpoint::complete(run, &saving.file))??;
        if saving.shard.is_none() {
            Ok(Sampled::Whole(Some(checkpoint)))
        } else if outputs.is_summary() || checkpoint.samples() == 0 {
            saving.print_status(&checkpoint, outputs).map(|()| Sampled::Reported)
        } else {
            estimate(checkpoint).map(Sampled::Shard)
        }
    }
}

/// The estimate that a checkpoint holds, with a warning if it lacks shards.
pub(crate) fn estimate(checkpoint: Checkpoint) -> Result<Estimate> {
    let missing = Vec::from_iter(checkpoint.missing_shards().iter().map(ToString::to_string));
    if !missing.is_empty() {
        console::warn(format!(
            "missing or unfinished shards: {}; the result rests on the {} that are there",
            missing.join(", "),
            count(checkpoint.samples(), "sample")
        ));
    }
    Ok(checkpoint.estimate()?)
}
