use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{read, root, run};

/// A Python virtual environment.
#[derive(Debug)]
pub struct Venv {
    python: PathBuf,
}

impl Venv {
    /// Opens `target/NAME`, and creates it first if it has no working pip. The interpreter is
    /// `$PYTHON`, or else `python3`.
    pub fn open(name: &str) -> Result<Self> {
        let folder = root().join("target").join(name);
        let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
        let venv = Self { python };
        if read(&mut venv.module("pip --version")).is_err() {
            let system = env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
            run(Command::new(system).args(["-m", "venv", "--clear"]).arg(&folder))
                .context("this needs Python with its venv module; set PYTHON to name one")?;
        }
        Ok(venv)
    }

    /// The interpreter, at the top of the repository.
    pub fn python(&self) -> Command {
        let mut command = Command::new(&self.python);
        command.current_dir(root());
        command
    }

    /// `python -m` with these arguments, which are split at spaces.
    pub fn module(&self, arguments: &str) -> Command {
        let mut command = self.python();
        command.arg("-m").args(arguments.split_whitespace());
        command
    }

    /// The command that installs these requirements, which are split at spaces.
    pub fn install(&self, requirements: &str) -> Command {
        self.module(&format!("pip install --quiet --disable-pip-version-check {requirements}"))
    }
}
