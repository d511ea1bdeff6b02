//! The wall time and peak memory of a whole command.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

/// The first argument that makes this binary [`launch`] a command.
pub const LAUNCH: &str = "--launch";

/// What a command cost and printed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    pub seconds: f64,
    /// The peak resident memory, in 10⁶ bytes.
    pub megabytes: f64,
    #[serde(skip)]
    pub output: String,
}

/// Runs a command from a new copy of this binary. On Linux a child starts with its parent's peak
/// memory as its own, so the parent has to be small.
pub fn measure(command: &Command, folder: &Path) -> Result<Reading> {
    let output = folder.join("output.json");
    let mut launcher = Command::new(env::current_exe()?);
    launcher.arg(LAUNCH).arg(&output).arg(command.get_program()).args(command.get_args());
    let launched = launcher.output()?;
    ensure!(
        launched.status.success(),
        "{}",
        String::from_utf8_lossy(&launched.stderr).trim().trim_start_matches("error: ")
    );
    let reading = serde_json::from_slice(&launched.stdout)?;
    Ok(Reading { output: fs::read_to_string(output)?, ..reading })
}

/// The seconds that two copies of a command take side by side.
pub fn side_by_side(mut command: Command) -> Result<f64> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    for mut copy in [command.spawn()?, command.spawn()?] {
        let status = copy.wait()?;
        ensure!(status.success(), "the timed command failed with {status}");
    }
    Ok(start.elapsed().as_secs_f64())
}

/// Takes an output file, a program and its arguments, and prints the [`Reading`].
pub fn launch(mut arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let (output, program) = arguments.next().zip(arguments.next()).context("nothing to launch")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(File::create(output)?);
    let start = Instant::now();
    let usage = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(usage.status.success(), "the timed command failed with {}", usage.status);
    let megabytes = usage.rusage.maxrss as f64 / 1e6;
    println!("{}", serde_json::to_string(&Reading { seconds, megabytes, output: String::new() })?);
    Ok(())
}

/// A call is timed at least this often.
pub const LEAST_RUNS: usize = 3;

/// Repeats a call for so many seconds, and gives its best time with its last result.
pub fn best_time<T, E>(
    patience: f64,
    mut call: impl FnMut() -> Result<T, E>,
) -> Result<(f64, T), E> {
    let (began, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let result = call()?;
        (best, runs) = (best.min(start.elapsed().as_secs_f64()), runs + 1);
        if runs >= LEAST_RUNS && began.elapsed().as_secs_f64() >= patience {
            return Ok((best, result));
        }
    }
}
