//! A run that is saved as it goes.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use qntk::ntk_estimate::{Checkpoint, Run};

use crate::Destination;
use crate::lock::{Lock, Unlocked};

/// The least time between two saves.
const INTERVAL: Duration = Duration::from_secs(3);

/// A large checkpoint is saved less often, so that sampling takes this many times as long as saving.
const WORK_PER_SAVE: u32 = 10;

/// The file of a checkpoint, which no other run may use while this holds it.
#[derive(Debug)]
pub struct CheckpointFile {
    file: Destination,
    /// There is none once it has been released.
    hold: Mutex<Option<Hold>>,
    /// Why it is not locked, if the file system has no locks. The run can go on.
    pub warning: Option<String>,
}

/// The right to write the file, with its lock if it can have one.
#[derive(Debug)]
struct Hold {
    _lock: Option<Lock>,
}

impl CheckpointFile {
    /// Locks the file, which need not exist. It fails if another run holds it.
    pub fn lock(file: Destination) -> Result<Self> {
        let name = file.path().display().to_string();
        let (lock, warning) = match file.folder().map(|_| Lock::new(&file.target)).transpose() {
            Err(reason @ Unlocked::Unavailable(_)) => (None, Some(format!("{name}: {reason}"))),
            locked => (locked.context(name)?, None),
        };
        Ok(Self { file, hold: Mutex::new(Some(Hold { _lock: lock })), warning })
    }

    /// Lets go of the file, while a run on another thread may still be in a step. That saves no more.
    pub fn release(&self) {
        self.hold.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Takes a run to its end, or until it `must_stop`. It is saved every few seconds, and then.
    pub fn complete(&self, mut run: Run, must_stop: impl Fn() -> bool) -> Result<Checkpoint> {
        let mut due = Instant::now();
        loop {
            let goes_on = run.advance()? && !must_stop();
            let began = Instant::now();
            if goes_on && began < due {
                continue;
            }
            let hold = self.hold.lock().unwrap_or_else(PoisonError::into_inner);
            if hold.is_some() {
                self.file.write_privately(&run.to_bytes()?)?;
            }
            if !goes_on {
                return Ok(run.into_checkpoint());
            }
            due = Instant::now() + INTERVAL.max(WORK_PER_SAVE * began.elapsed());
        }
    }
}
