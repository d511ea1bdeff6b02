//! `--memory`, which holds for the whole process.
//!
//! Each step counts what it needs, and refuses before the work if that does not fit. A guard ends
//! the process if it outgrows a budget that the user named all the same.

use std::sync::OnceLock;
use std::time::Duration;
use std::{io, process, thread};

use bytesize::ByteSize;
use qntk::Context;
use qntk::qntk_kernel::Error;
use qntk::qntk_kernel::context::Memory;

use crate::console;

/// The guard allows this factor over the budget, less what the process can take between two looks.
const TOLERANCE: f64 = 1.2;

/// It always allows this many bytes, since the program cannot run in much less.
const LEAST: u64 = 32_000_000;

/// The time between two of its looks.
const POLL: Duration = Duration::from_millis(5);

/// Each thread needs this much: for small steps that count nothing, and as the allocator keeps
/// some of what a thread has freed.
const BYTES_A_THREAD: u64 = 16_000_000;

static NAMED: OnceLock<u64> = OnceLock::new();

/// The bytes that the user named.
pub(crate) fn named() -> Option<u64> {
    NAMED.get().copied()
}

/// A context with the memory of the process.
pub(crate) fn context() -> Context {
    Context::default().with_memory(named().unwrap_or(Memory::DEFAULT_BYTES))
}

/// The threads to start, of those that were `asked` for. Zero leaves the choice to rayon.
pub(super) fn threads(asked: Option<usize>) -> usize {
    let most = (context().memory().left() / BYTES_A_THREAD).max(1) as usize;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    asked.or((most < cores).then_some(most)).map_or(0, |threads| threads.min(most))
}

/// Holds the process to so many bytes from now on.
pub(super) fn limit(bytes: u64) -> io::Result<()> {
    NAMED.get_or_init(|| bytes);
    let most = LEAST.max((TOLERANCE * bytes as f64) as u64);
    let guard = move || {
        while let Some(usage) = memory_stats::memory_stats() {
            let taken = usage.physical_mem as u64;
            if taken > most {
                let [budget, found] = [bytes, taken].map(|size| ByteSize(size).display().si());
                console::error(format!(
                    "the process has grown to {found}, past the memory budget \
                     of {budget}; use a smaller table or circuit, or try --memory {} or more",
                    Error::memory_setting(2 * taken)
                ));
                process::exit(1);
            }
            thread::sleep(POLL);
        }
    };
    thread::Builder::new().spawn(guard).map(drop)
}
