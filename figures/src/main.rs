//! Redraws the figures of Bombari and Mondelli, "Stability, Generalization and Privacy: Precise
//! Analysis for Random and NTK Features" (arXiv:2305.12100), and the same figure for a quantum
//! network. `docs/internals/privacy-figures.md` shows the results.

#![allow(clippy::print_stdout, clippy::print_stderr)]

mod alignment;
mod curve;
mod folder;
mod kernels;
#[cfg(feature = "networks")]
mod networks;
mod options;
mod quantum;
mod sheet;
mod speed;
mod table;
mod task;

use anyhow::Result;
use clap::{Parser, Subcommand};
use feature_ntk::Family;

use crate::options::Options;

/// Draws test and attack accuracy against the number of training rows, as CSV and SVG.
/// With no command, it draws every figure.
#[derive(Debug, Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Figure 1: trained fully connected and convolutional networks.
    Networks,
    /// Figure 3: random features.
    Rf,
    /// Figure 4: NTK features.
    Ntk,
    /// The same figure for a quantum network.
    Quantum,
    /// The mean feature alignment beside Theorems 1 and 2 and the heuristic.
    Alignment,
    /// Checks a table of accuracies against an independent implementation's. The images titled
    /// MNIST fill its last row.
    Table,
    /// Times the RF kernel at the paper's size against NumPy (Linux only).
    RfSpeed(speed::Options),
}

fn main() -> Result<()> {
    let Arguments { command, options } = Arguments::parse();
    if let Some(command) = command {
        return run(&command, &options);
    }
    if options.images.is_empty() {
        eprintln!("No --images were given, so the figures have only their synthetic panels.");
    }
    let figures =
        [Command::Rf, Command::Ntk, Command::Quantum, Command::Alignment, Command::Networks];
    figures.iter().try_for_each(|command| run(command, &options))
}

fn run(command: &Command, options: &Options) -> Result<()> {
    match command {
        #[cfg(feature = "networks")]
        Command::Networks => networks::draw(options),
        #[cfg(not(feature = "networks"))]
        Command::Networks => anyhow::bail!("Figure 1 needs a build with `--features networks`"),
        Command::Rf => kernels::draw(Family::Rf, options),
        Command::Ntk => kernels::draw(Family::Ntk, options),
        Command::Quantum => quantum::draw(options),
        Command::Alignment => alignment::draw(options),
        Command::Table => table::check(options),
        Command::RfSpeed(options) => speed::compare(options),
    }
}

#[test]
fn the_commands_of_the_page_are_valid() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data_batch_1.bin"), [3; 3073]).unwrap();
    let lines = include_str!("../../docs/internals/privacy-figures.md").lines();
    let commands = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("cargo xtask ")));
    assert!(commands.len() >= 2);
    for command in commands {
        let filled = |word: &str| word.replace("FOLDER", folder.path().to_str().unwrap());
        Arguments::try_parse_from(command.split_whitespace().map(filled)).unwrap();
    }
}
