//! The other programs that the studies and the micro-benchmarks time qntk against.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use xtask::{Venv, read, root};

const ONE_THREAD: [(&str, &str); 2] = [("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")];

/// A Python package with a script in `peers/`.
#[derive(Clone, Copy, Debug)]
pub enum Tool {
    Stim,
    Lightning,
    /// PennyLane under JAX.
    Jax,
    ScikitLearn,
    Monoprop,
    /// Qiskit Aer's matrix product states.
    Aer,
    /// qntk's own module, with the libraries that the published models are written in.
    Models,
    /// The same, for a published table of classifiers.
    Published,
    /// qntk's own module, with scikit-learn's data sets.
    Compare,
    /// qntk's layer for Torch, beside PennyLane's.
    Torch,
}

impl Tool {
    fn packages(self) -> &'static str {
        match self {
            Self::Stim => "numpy stim>=1.14",
            Self::Lightning => "pennylane>=0.40",
            Self::Jax => "pennylane>=0.40 jax",
            Self::ScikitLearn => "scikit-learn",
            Self::Monoprop => "monoprop>=0.9 qiskit",
            Self::Aer => "qiskit-aer",
            Self::Torch => "./crates/qntk-python pennylane>=0.42 torch",
            Self::Compare => "./crates/qntk-python scikit-learn",
            Self::Models | Self::Published => {
                "./crates/qntk-python pennylane>=0.42 qiskit-machine-learning>=0.9 scikit-learn"
            }
        }
    }

    fn script(self) -> &'static str {
        match self {
            Self::Stim => "benches/peers/on_stim.py",
            Self::Lightning => "benches/peers/on_lightning.py",
            Self::ScikitLearn => "benches/peers/on_sklearn.py",
            Self::Monoprop => "benches/peers/on_monoprop.py",
            Self::Aer => "benches/peers/on_aer.py",
            Self::Models => "benches/peers/on_models.py",
            Self::Published => "benches/peers/on_published.py",
            Self::Compare => "benches/peers/on_compare.py",
            Self::Jax => "benches/peers/on_jax.py",
            Self::Torch => "benches/peers/on_torch.py",
        }
    }
}

/// A running script of `peers/`, whose numerical libraries have one thread. scikit-learn has all,
/// as qntk has beside it.
#[derive(Debug)]
pub struct Peer {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// The package's name and version.
    pub version: String,
}

impl Peer {
    /// Starts the tool's script. The first time, this installs the tool under `target/`.
    pub fn start(tool: Tool) -> Result<Self> {
        Self::start_in(tool, python_with(tool.packages())?)
    }

    /// Starts a script of the user's, which may import NumPy and the modules of `peers/`.
    pub fn start_own(script: &Path) -> Result<Self> {
        ensure!(script.is_file(), "{} is no file; name a Python script", script.display());
        let mut python = Command::new(python_with("numpy")?);
        Self::spawn(
            python.arg(script).env("PYTHONPATH", root().join("benches/peers")).envs(ONE_THREAD),
        )
    }

    /// Starts it in an interpreter that has the tool already.
    pub fn start_in(tool: Tool, python: impl AsRef<OsStr>) -> Result<Self> {
        let mut python = Command::new(python);
        python.arg(root().join(tool.script()));
        if !matches!(tool, Tool::ScikitLearn) {
            python.envs(ONE_THREAD);
        }
        Self::spawn(&mut python)
    }

    fn spawn(python: &mut Command) -> Result<Self> {
        let child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {python:?}"))?;
        let answers = BufReader::new(child.stdout.take().context("the peer has no output")?);
        let mut peer = Self { child, answers, version: String::new() };
        peer.version = peer.ask("version", json!({}))?.context("the peer has no version")?;
        Ok(peer)
    }

    /// Calls the script's function `task`, with an object of keyword arguments. If the tool cannot
    /// take the circuit, this prints why and gives nothing.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        task: &str,
        mut arguments: Value,
    ) -> Result<Option<T>> {
        arguments["task"] = task.into();
        let requests = self.child.stdin.as_mut().context("the peer has no input")?;
        requests.write_all(format!("{arguments}\n").as_bytes())?;
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "the peer stopped during `{task}`");
        let answer: Result<T, String> = serde_json::from_str(&line)?;
        Ok(answer.inspect_err(|cause| println!("{} is skipped: {cause}\n", self.version)).ok())
    }
}

/// The peers' interpreter under `target/`, once it has these packages.
fn python_with(packages: &str) -> Result<OsString> {
    let venv = Venv::open("peers-venv")?;
    eprintln!("making sure of {packages}");
    read(&mut venv.install(packages))?;
    Ok(venv.python().get_program().into())
}

impl Drop for Peer {
    /// Waiting closes the script's input, which ends it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
