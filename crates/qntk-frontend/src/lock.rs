//! Keeps a second process from a checkpoint.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use same_file::Handle;

/// How long to wait for another process, which may only be reading a finished run.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(20);

/// The lock's name keeps so many bytes of the checkpoint's, which may be the longest allowed.
const NAME_BYTES: usize = 240;

/// Why a checkpoint is not locked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unlocked {
    /// Another process holds it.
    #[error(
        "another run is using this checkpoint; wait for it to end, or give each run a file of its own"
    )]
    Taken,
    /// The file system has no locks, as on some clusters. The run can go on.
    #[error("the checkpoint cannot be locked ({0}), so take care that no other run uses it")]
    Unavailable(#[from] io::Error),
}

/// A lock on a hidden file beside the checkpoint, as that is itself replaced at every save. The
/// system lets go of it however the process ends.
#[derive(Debug)]
pub(crate) struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    /// Locks the `checkpoint`, whose path leads through no link. It need not exist.
    pub(crate) fn new(checkpoint: &Path) -> Result<Self, Unlocked> {
        let name = checkpoint.file_name().unwrap_or_default().to_string_lossy();
        let name = &name[..name.floor_char_boundary(NAME_BYTES)];
        let path = checkpoint.with_file_name(format!(".{name}.lock"));
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => thread::sleep(RETRY),
                Err(TryLockError::Error(cause)) => return Err(cause.into()),
                Ok(()) => {
                    // The last holder may have removed the file between its opening and now.
                    let held = Handle::from_file(file)?;
                    if Handle::from_path(&path).is_ok_and(|present| present == held) {
                        return Ok(Self { path, _held: held });
                    }
                }
            }
        }
        Err(Unlocked::Taken)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind locks nothing.
        _ = fs::remove_file(&self.path);
    }
}
