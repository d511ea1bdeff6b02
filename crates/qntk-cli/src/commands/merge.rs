use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use qntk::ntk_estimate::Checkpoint;

use crate::flags::OutputFlags;
use crate::job::{Patience, Watch};
use crate::output::{Outputs, SpooledKernel};
use crate::{input, job};

#[derive(Args)]
pub(crate) struct Merge {
    /// The files that the shards saved, in any order
    #[arg(required = true, value_name = "CHECKPOINT")]
    shards: Vec<PathBuf>,
    /// Save the joined run, which the command that made the shards can resume without --shard
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
}

impl Merge {
    pub(super) fn run(self) -> Result<()> {
        job::set_up(&self.output)?;
        let mut outputs = Outputs::new(&self.output, self.shards.iter().map(PathBuf::as_path))?;
        let destination = outputs.reserve(self.checkpoint.as_deref())?;

        let (first, others) =
            self.shards.split_first().context("there is no checkpoint to merge")?;
        let mut merged = input::saved(first, Checkpoint::from_bytes)?;
        for path in others {
            let shard = input::saved(path, Checkpoint::from_bytes)?;
            merged = merged.merge(shard).with_context(|| input::file::name(path))?;
        }
        if let Some(destination) = destination {
            let _lock = job::lock(&destination)?;
            check_replaces(&merged, destination.path())?;
            let bytes = merged.to_bytes()?;
            destination.write_privately(&bytes)?;
            if outputs.is_summary() {
                return job::print_saved(&merged, &destination, &outputs);
            }
        }
        let watch = Watch::new(Patience::Unsavable)?;
        outputs.deliver(SpooledKernel::new(&job::estimate(merged)?, None, &outputs, &watch)?, &[])
    }
}

/// Refuses to write over anything but an earlier state of the merged run.
fn check_replaces(merged: &Checkpoint, path: &Path) -> Result<()> {
    let holds_data = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let is_earlier =
        || input::saved(path, Checkpoint::from_bytes).is_ok_and(|saved| merged.contains(&saved));
    ensure!(
        !holds_data || is_earlier(),
        "{} holds what the merged run does not; give --checkpoint a new file, or delete that one",
        path.display()
    );
    Ok(())
}
