//! A run that is saved as it goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use qntk::ntk_estimate::{Checkpoint, Run};
use qntk::wording::count;
use qntk_frontend::{CheckpointFile, Destination};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{console, input};

/// How long a signal is given to end the run, before a second one may end the process.
const GRACE: Duration = Duration::from_secs(2);
/// How often the signals are looked at: short beside [`GRACE`].
const POLL: Duration = Duration::from_millis(100);
/// Shells add the number of the signal to this.
const SIGNAL_STATUS: u8 = 128;

/// The run was told to stop, and has been saved.
#[derive(Debug, thiserror::Error)]
#[error(
    "stopped after {}, which are saved in {file}; run the same command to go on",
    count(*samples, "sample")
)]
pub(crate) struct Interrupted {
    signal: usize,
    samples: u64,
    file: String,
}

impl Interrupted {
    /// What a shell reports for a process that the signal ended.
    pub(crate) fn exit_status(&self) -> u8 {
        SIGNAL_STATUS + self.signal as u8
    }
}

/// While it lives, Ctrl-C and a scheduler's SIGTERM are noted instead of ending the process.
#[derive(Default)]
struct Signals {
    received: Arc<AtomicUsize>,
    released: Arc<AtomicBool>,
}

impl Signals {
    fn catch() -> std::io::Result<Self> {
        let signals = Self::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, signals.released.clone())?;
            signal_hook::flag::register_usize(signal, signals.received.clone(), signal as usize)?;
        }
        // One step of a wide state vector can take minutes, so a later signal ends the process.
        // The wait keeps a signal that comes twice, as from `timeout`, from losing the save.
        let (received, released) = (signals.received.clone(), signals.released.clone());
        thread::Builder::new().spawn(move || {
            while received.load(Ordering::Relaxed) == 0 {
                thread::sleep(POLL);
            }
            thread::sleep(GRACE);
            released.store(true, Ordering::Relaxed);
            console::note("saving after this step; press Ctrl-C again to keep the last save");
        })?;
        Ok(signals)
    }

    fn received(&self) -> Option<usize> {
        Some(self.received.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.released.store(true, Ordering::Relaxed);
    }
}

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
    let signals = Signals::catch().context("cannot watch for Ctrl-C")?;
    let checkpoint = locked.complete(run, || signals.received().is_some())?;
    if let Some(signal) = signals.received() {
        bail!(Interrupted { signal, samples: checkpoint.samples(), file: name });
    }
    Ok(checkpoint)
}

/// Keeps other runs from the file while the result lives.
pub(crate) fn lock(file: &Destination) -> Result<CheckpointFile> {
    let locked = CheckpointFile::lock(file.clone())?;
    locked.warning.iter().for_each(console::warn);
    Ok(locked)
}
