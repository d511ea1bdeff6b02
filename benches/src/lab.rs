//! What every study has at hand: the binary, the peers, a scratch folder and a place for results.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use benches::{Peer, Tool};
use clap::Args;
use qntk_plot::Figure;
use serde::Deserialize;
use tempfile::TempDir;

use crate::machine;
use crate::meter::{self, Reading};
use crate::table::Table;
use crate::workload::Workload;

#[derive(Args, Debug)]
#[command(next_help_heading = "For every study")]
pub struct Options {
    /// Use small sizes. With no study, run them all, in about five minutes
    #[arg(long, global = true)]
    pub quick: bool,
    /// The qntk binary to time [default: the one beside this program]
    #[arg(long, global = true, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Where the results go [default: target/studies]
    #[arg(long, global = true, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Lab {
    quick: bool,
    binary: PathBuf,
    out: PathBuf,
    scratch: TempDir,
    hardware: String,
    commit: String,
}

/// What `qntk kernel --json` prints.
#[derive(Debug, Deserialize)]
pub struct KernelOutput {
    pub ntk: Vec<Vec<f64>>,
    pub stderr: Vec<Vec<f64>>,
    pub covariance: Vec<Vec<f64>>,
}

impl Lab {
    pub fn new(options: Options) -> Result<Self> {
        let beside = env::current_exe()?.with_file_name(format!("qntk{}", env::consts::EXE_SUFFIX));
        let out = options.out.unwrap_or_else(|| xtask::root().join("target/studies"));
        fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
        Ok(Self {
            quick: options.quick,
            binary: options.binary.unwrap_or(beside),
            scratch: TempDir::new_in(&out)
                .with_context(|| format!("cannot write in {}", out.display()))?,
            out,
            hardware: machine::hardware(),
            commit: machine::commit(),
        })
    }

    /// A setting: the user's, or else the default of a full or a quick run.
    pub fn choose<T>(&self, given: Option<T>, full: T, quick: T) -> T {
        given.unwrap_or(if self.quick { quick } else { full })
    }

    /// The same for a list.
    pub fn sizes<T: Clone>(&self, given: &[T], full: &[T], quick: &[T]) -> Vec<T> {
        self.choose(Some(given).filter(|given| !given.is_empty()), full, quick).to_vec()
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// A peer, or a note on why it is skipped.
    pub fn peer(&self, tool: Tool) -> Option<Peer> {
        Peer::start(tool).inspect_err(|error| println!("{tool:?} is skipped: {error:#}\n")).ok()
    }

    /// The same, unless the user names a `python` that has the tool already.
    pub fn peer_in(&self, tool: Tool, python: Option<&Path>) -> Result<Option<Peer>> {
        python.map_or_else(|| Ok(self.peer(tool)), |python| Peer::start_in(tool, python).map(Some))
    }

    /// `qntk VERB --json` on the workload's model, with `flags`, which are split at spaces.
    pub fn command(&self, verb: &str, workload: &Workload, flags: &str) -> Result<Command> {
        let advice = "build it with `cargo build --release`, or name it with --binary";
        ensure!(self.binary.is_file(), "{} is missing; {advice}", self.binary.display());
        let mut command = Command::new(&self.binary);
        command.arg(verb).arg(self.file("circuit.qasm", &workload.qasm)?);
        command
            .arg("--observable")
            .arg(self.file("observable.txt", workload.model.observables()[0].words().to_string())?);
        command.arg("--json").args(flags.split_whitespace());
        Ok(command)
    }

    /// Measures the whole `qntk kernel` command on the workload.
    pub fn kernel(&self, workload: &Workload, flags: &str) -> Result<(Reading, KernelOutput)> {
        let reading = meter::measure(&self.kernel_command(workload, flags)?, self.scratch())?;
        let output = serde_json::from_str(&reading.output)?;
        Ok((reading, output))
    }

    pub fn kernel_command(&self, workload: &Workload, flags: &str) -> Result<Command> {
        let mut command = self.command("kernel", workload, flags)?;
        if workload.inputs.ncols() > 0 {
            command.arg("--inputs").arg(self.file("inputs.csv", workload.inputs_csv())?);
        }
        eprintln!("{}: qntk kernel {flags}", workload.name);
        Ok(command)
    }

    /// Prints a table as Markdown, and saves it as `NAME.csv`.
    pub fn table(&self, name: &str, table: &Table) -> Result<()> {
        println!("{name}: {}; commit {}\n\n{table}", self.hardware, self.commit);
        let csv = table.to_csv(&[("hardware", &self.hardware), ("commit", &self.commit)])?;
        self.save(&format!("{name}.csv"), &csv)
    }

    /// Saves a figure as `NAME.svg`.
    pub fn figure(&self, name: &str, figure: Figure, note: &str) -> Result<()> {
        let footnote = format!("{note} {}; commit {}.", self.hardware, self.commit);
        self.save(&format!("{name}.svg"), figure.footnote(footnote).to_svg().as_bytes())
    }

    fn save(&self, name: &str, contents: &[u8]) -> Result<()> {
        let path = self.out.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("wrote {}", path.display());
        Ok(())
    }

    /// Writes a file in the scratch folder.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.scratch().join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
