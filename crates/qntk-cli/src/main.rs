//! The `qntk` command: files, flags, progress, summaries and plots. The mathematics is in the
//! `qntk` library.
//!
//! | Module | Its job |
//! |---|---|
//! | [`commands`] | One module for each command: its own flags, and its steps in order. |
//! | [`flags`] | The flags that several commands share. |
//! | [`input`], [`table`] | Files to models and matrices. |
//! | [`job`] | An estimate under way: threads, progress, checkpoints. |
//! | [`reports`] | Each result as a summary, a table and a plot. |
//! | [`output`], [`console`] | Results to files and standard output; messages to standard error. |

mod commands;
mod console;
mod flags;
mod input;
mod job;
mod output;
mod reports;
mod table;

use std::process::ExitCode;

use clap::Parser;

/// What a wide quantum neural network would learn, computed without a quantum computer.
#[derive(Parser)]
#[command(name = "qntk", version, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXAMPLE: &str = "Example:
  qntk ansatz brickwork --qubits 8 --depth 2 > model.qasm
  qntk predict model.qasm --observable sum-z --train train.csv --test test.csv --ridge auto";

/// Flags that do not go together, in a way that `clap` cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

fn main() -> ExitCode {
    let Err(error) = Cli::parse().command.run() else { return ExitCode::SUCCESS };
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
