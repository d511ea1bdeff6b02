//! `cargo xtask`: the project's chores.

mod ci;
mod outside;
mod package;
mod python;
mod workspace;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use xtask::{cargo, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

  ci [CHECK...]    Run every check, or some of: fmt clippy doc ruff test tools package python
  package          Check each published crate from its own archive, and run programs on those
  bench [STUDY]    Print the speed ratios, or run a study (see bench --help)
  figures ARGS...  Redraw the figures of the privacy paper (see figures --help)";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("ci", checks)) => ci::check(checks),
        Some(("package", [])) => package::verify(),
        Some(("bench", rest)) => bench(rest),
        Some(("figures", rest)) => forward("figures --features networks", rest),
        Some(("help" | "--help" | "-h", _)) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// The studies time the `qntk` binary, which they look for beside their own.
fn bench(arguments: &[String]) -> Result<()> {
    run(&mut cargo("build --release --bin qntk"))?;
    forward("benches", arguments)
}

/// Runs a package's binary in the caller's directory, so that paths mean what the caller meant.
fn forward(package: &str, arguments: &[String]) -> Result<()> {
    let mut command = cargo(&format!("run --release --package {package} --"));
    run(command.current_dir(env::current_dir()?).args(arguments))
}
