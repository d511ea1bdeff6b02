//! The `qntk` command: files, flags and progress. The mathematics, the summaries and the plots
//! are in the `qntk` library.
//!
//! | Module | Its job |
//! |---|---|
//! | [`commands`] | One module for each command: its own flags, and its steps in order. |
//! | [`flags`] | The flags that several commands share. |
//! | [`input`], [`table`] | Files to models and matrices. |
//! | [`job`] | An estimate under way: threads, progress, checkpoints. |
//! | [`output`], [`console`] | Results to files and standard output; messages to standard error. |

mod commands;
mod console;
mod flags;
mod input;
mod job;
mod output;
mod table;
mod usage;

use std::process::ExitCode;

use clap::Parser;

use commands::Cli;
use usage::Usage;

fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => cli.run(),
        Err(usage) if usage.use_stderr() => usage.exit(),
        // clap's own exit would not say that the help could not be written.
        Err(help) => console::print(|_| help.print()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    console::error(with_causes(&error));
    ExitCode::from(if error.is::<Usage>() {
        2
    } else if let Some(interrupted) = error.downcast_ref::<job::Interrupted>() {
        interrupted.exit_status()
    } else {
        1
    })
}

/// The error and its causes in one line, without those that a message already quotes.
fn with_causes(error: &anyhow::Error) -> String {
    let mut parts: Vec<_> = error.chain().map(ToString::to_string).collect();
    parts.dedup_by(|cause, effect| effect.contains(cause.as_str()));
    parts.join(": ")
}
