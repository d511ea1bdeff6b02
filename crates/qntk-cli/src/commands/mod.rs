//! The commands. Each checks its outputs, reads its inputs, calls the library and reports.

mod ansatz;
mod apply;
mod audit;
mod inspect;
mod kernel;
mod merge;
mod predict;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compute the neural tangent kernel, with a standard error for each entry
    Kernel(kernel::Kernel),
    /// Predict what the trained network would output on test rows
    Predict(predict::Predict),
    /// Apply a predictor that `predict --save` wrote to new rows
    Apply(apply::Apply),
    /// Say whether a circuit will train: its light cones, gradients and spectrum
    Inspect(inspect::Inspect),
    /// Find which training rows a model has memorised, and what part of a row gives away
    Audit(audit::Audit),
    /// Join the shards of a run
    Merge(merge::Merge),
    /// Print a ready-made circuit as OpenQASM 3
    Ansatz(ansatz::Ansatz),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Kernel(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Apply(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Ansatz(command) => command.run(),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it gets memory to write to.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "qntk", &mut script);
                crate::output::file::print(|out| out.write_all(&script))
            }
        }
    }
}
