//! The commands. Each checks its outputs, reads its inputs, calls the library and reports.

mod ansatz;
mod apply;
mod audit;
mod compare;
mod evaluate;
mod inspect;
mod kernel;
mod merge;
mod minimize;
mod predict;
mod train;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

/// What a wide quantum neural network would learn, computed without a quantum computer.
#[derive(Parser)]
#[command(name = "qntk", version, after_help = EXAMPLE)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLE: &str = "Example:
  qntk ansatz brickwork --qubits 8 --depth 2 > model.qasm
  qntk predict model.qasm --observable sum-z --train train.csv --test test.csv --ridge auto";

#[derive(Subcommand)]
enum Command {
    /// Compute the neural tangent kernel, with a standard error for each entry
    Kernel(kernel::Kernel),
    /// Predict what the trained network would output on test rows
    Predict(predict::Predict),
    /// Really train the network, and write its parameters or its circuit
    Train(train::Train),
    /// Rank circuits by what they learn, or with no labels by their gradients
    Compare(compare::Compare),
    /// Find the least energy that a circuit reaches, as in VQE and QAOA
    Minimize(minimize::Minimize),
    /// Give the outputs and gradients of the real network at given weights
    Evaluate(evaluate::Evaluate),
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

impl Cli {
    pub(crate) fn run(self) -> Result<()> {
        match self.command {
            Command::Kernel(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Train(command) => command.run(),
            Command::Compare(command) => command.run(),
            Command::Minimize(command) => command.run(),
            Command::Evaluate(command) => command.run(),
            Command::Apply(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Audit(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Ansatz(command) => command.run(),
            Command::Completions { shell } => {
                // The generator panics if a write fails, so it gets memory to write to.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "qntk", &mut script);
                crate::console::print(|out| out.write_all(&script))
            }
        }
    }
}
