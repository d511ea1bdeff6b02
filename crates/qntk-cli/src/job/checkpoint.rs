//! A run that is saved as it goes.

use anyhow::{Context, Result, bail};
use qntk::ntk_estimate::{Checkpoint, Run};
use qntk::wording::count;
use qntk_frontend::{CheckpointFile, Destination};

use super::signals::{Interrupted, Signals};
use crate::{console, input};

/// Resumes from `file` if it exists, and takes the run to its end.
pub(super) fn complete(mut run: Run, file: &Destination) -> Result<Checkpoint> {
    let name = file.path().display().to_string();
    let locked = lock(file)?;
    if file.path().exists() {
        let saved = input::saved(file.path(), Checkpoint::from_bytes)?;
        let samples = count(saved.samples(), "sample");
        run = run.resume(saved).with_context(|| name.clone())?;
        console::note(format!("{name}: resuming from {samples}"));
    }
    let signals = Signals::catch()?;
    let checkpoint = locked.complete(run, || signals.received().is_some())?;
    if let Some(signal) = signals.received() {
        let samples = count(checkpoint.samples(), "sample");
        let message = format!(
            "stopped after {samples}, which are saved in {name}; run the same command to go on"
        );
        bail!(Interrupted { signal, message });
    }
    Ok(checkpoint)
}

/// Keeps other runs from the file while the result lives.
pub(crate) fn lock(file: &Destination) -> Result<CheckpointFile> {
    let locked = CheckpointFile::lock(file.clone())?;
    locked.warning.iter().for_each(console::warn);
    Ok(locked)
}
