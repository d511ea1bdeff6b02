//! Ctrl-C, and a scheduler's SIGTERM.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::console;

/// How long a signal is given to end the run, before a second one may end the process.
const GRACE: Duration = Duration::from_secs(2);
/// How often the signals are looked at: short beside [`GRACE`].
const POLL: Duration = Duration::from_millis(100);
/// Shells add the number of the signal to this.
const SIGNAL_STATUS: u8 = 128;

/// The run was told to stop.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Interrupted {
    pub(super) signal: usize,
    /// What has been kept.
    pub(super) message: String,
}

impl Interrupted {
    /// What a shell reports for a process that the signal ended.
    pub(crate) fn exit_status(&self) -> u8 {
        SIGNAL_STATUS + self.signal as u8
    }
}

/// While it lives, Ctrl-C and a scheduler's SIGTERM are noted instead of ending the process.
#[derive(Default)]
pub(super) struct Signals {
    received: Arc<AtomicUsize>,
    released: Arc<AtomicBool>,
}

impl Signals {
    pub(super) fn catch() -> Result<Self> {
        Self::register().context("cannot watch for Ctrl-C")
    }

    fn register() -> std::io::Result<Self> {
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

    pub(super) fn received(&self) -> Option<usize> {
        Some(self.received.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.released.store(true, Ordering::Relaxed);
    }
}
