//! A run that is saved as it goes.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use qntk::Keeper;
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
            self.save(&run.to_bytes()?)?;
            if !goes_on {
                return Ok(run.into_checkpoint());
            }
            due = next_due(began);
        }
    }

    fn save(&self, bytes: &[u8]) -> Result<()> {
        let hold = self.hold.lock().unwrap_or_else(PoisonError::into_inner);
        hold.as_ref().map_or(Ok(()), |_| self.file.write_privately(bytes))
    }
}

/// When the next save is due, after one that `began` then and has just ended.
fn next_due(began: Instant) -> Instant {
    Instant::now() + INTERVAL.max(WORK_PER_SAVE * began.elapsed())
}

/// Saves a run of training every few seconds, if it has a file. A save that fails interrupts the run.
#[derive(Debug)]
pub struct TrainingKeeper {
    file: Option<Arc<CheckpointFile>>,
    saved: Option<Vec<u8>>,
    due: Mutex<Instant>,
    failure: Mutex<Option<anyhow::Error>>,
}

impl TrainingKeeper {
    /// `saved` is what the file holds, if it exists.
    pub fn new(file: Option<Arc<CheckpointFile>>, saved: Option<Vec<u8>>) -> Self {
        Self { file, saved, due: Mutex::new(Instant::now()), failure: Mutex::default() }
    }

    /// The error of a save, if one has failed.
    pub fn outcome(self) -> Result<()> {
        self.failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
    }
}

impl Keeper for TrainingKeeper {
    fn saved(&self) -> Option<&[u8]> {
        self.saved.as_deref()
    }

    fn is_due(&self) -> bool {
        self.file.is_some()
            && *self.due.lock().unwrap_or_else(PoisonError::into_inner) <= Instant::now()
    }

    fn keep(&self, checkpoint: &[u8]) -> ControlFlow<()> {
        let began = Instant::now();
        if let Some(Err(failure)) = self.file.as_ref().map(|file| file.save(checkpoint)) {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(failure);
            return ControlFlow::Break(());
        }
        *self.due.lock().unwrap_or_else(PoisonError::into_inner) = next_due(began);
        ControlFlow::Continue(())
    }
}
