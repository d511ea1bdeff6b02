//! The studies behind `cargo xtask bench`. benches/README.md gives their methods.

mod lab;
mod machine;
mod meter;
mod panel;
mod plain;
mod protocol;
mod statistics;
mod studies;
mod table;
mod workload;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::lab::Lab;
use crate::studies::Study;

/// Each study prints Markdown tables, and writes CSV and SVG. With no study, `speed` runs.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask bench", subcommand_value_name = "STUDY")]
#[command(subcommand_help_heading = "Studies")]
struct Arguments {
    #[command(subcommand)]
    study: Option<Study>,
    #[command(flatten)]
    options: lab::Options,
}

fn run() -> Result<()> {
    if env::args_os().nth(1).is_some_and(|first| first == meter::LAUNCH) {
        return meter::launch(env::args_os().skip(2));
    }
    let Arguments { study, options } = Arguments::parse();
    let study = study.unwrap_or_else(|| match options.quick {
        true => Study::All(Default::default()),
        false => Study::Speed(Default::default()),
    });
    study.run(&Lab::new(options)?)
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[test]
fn the_commands_of_the_readme_are_valid() {
    let lines = include_str!("../README.md").lines();
    let commands = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("cargo xtask ")));
    assert!(commands.len() >= 5);
    for command in commands {
        Arguments::try_parse_from(shlex::split(command).unwrap()).unwrap();
    }
}
