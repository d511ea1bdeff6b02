//! Messages on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use qntk::Spelling;
use qntk::wording::printable;

static QUIET: AtomicBool = AtomicBool::new(false);

/// From now on, only warnings and errors are shown.
pub(crate) fn silence() {
    QUIET.store(true, Ordering::Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub(crate) fn note(message: impl Display) {
    if !is_quiet() {
        show("", message);
    }
}

pub(crate) fn warn(message: impl Display) {
    show("warning: ", message);
}

pub(crate) fn error(message: impl Display) {
    show("error: ", message);
}

fn show(prefix: &str, message: impl Display) {
    let line = format!("{prefix}{}\n", printable(&Spelling::Flags.apply(&message.to_string())));
    // If standard error is closed, there is nowhere left to say so.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match qntk_frontend::buffered(io::stdout().lock(), fill) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
