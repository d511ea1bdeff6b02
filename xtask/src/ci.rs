//! The checks that every commit must pass.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use xtask::{Venv, cargo, root, run};

use crate::package;
use crate::workspace::{self, PYTHON_PACKAGE};

type Check = fn() -> Result<()>;

const CHECKS: [(&str, Check); 8] = [
    ("fmt", fmt),
    ("clippy", clippy),
    ("doc", doc),
    ("ruff", ruff),
    ("test", test),
    ("tools", tools),
    ("package", package::verify),
    ("python", python),
];

/// Runs the named checks, or all of them. One that fails does not stop the rest.
pub fn check(names: &[String]) -> Result<()> {
    let known = CHECKS.map(|(name, _)| name);
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is no check `{name}`; choose from {}", known.join(", "));
    }
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for (name, check) in CHECKS {
        if names.is_empty() || names.iter().any(|chosen| chosen == name) {
            let start = Instant::now();
            let outcome = check().inspect_err(|error| {
                eprintln!("error: {error:#}");
                failed.push(name);
            });
            let verdict = if outcome.is_ok() { "passed" } else { "FAILED" };
            summary += &format!("\n{name:8} {verdict} in {} s", start.elapsed().as_secs());
        }
    }
    eprintln!("{summary}");
    ensure!(failed.is_empty(), "to run what failed again: cargo xtask ci {}", failed.join(" "));
    Ok(())
}

fn fmt() -> Result<()> {
    run(&mut cargo("fmt --all --check"))
}

fn clippy() -> Result<()> {
    run(&mut cargo("clippy --locked --workspace --all-targets --all-features -- -D warnings"))
}

fn doc() -> Result<()> {
    run(cargo("doc --locked --workspace --no-deps --all-features")
        .env("RUSTDOCFLAGS", "-D warnings"))
}

/// The README's test command.
fn test() -> Result<()> {
    run(&mut cargo("test --locked --no-fail-fast"))
}

/// The tests of the packages that a plain `cargo test` leaves out.
fn tools() -> Result<()> {
    let mut packages = workspace::packages()?;
    packages.retain(|package| !package.default_member && package.name != PYTHON_PACKAGE);
    run(cargo("test --locked --no-fail-fast --package shared-features")
        .args(["--features", "examples/linfa,compatibility/linfa"])
        .args(workspace::select(&packages)))
}

/// Lints all Python, and checks the types of the scripts.
fn ruff() -> Result<()> {
    let venv = python_tools()?;
    run(&mut venv.module("ruff check"))?;
    run(&mut venv.module("ruff format --check"))?;
    run(&mut venv.module("mypy --strict --ignore-missing-imports benches/peers figures"))
}

fn python_tools() -> Result<Venv> {
    let venv = Venv::open("ci-venv")?;
    run(&mut venv.install("--requirement xtask/requirements.txt")).map(|()| venv)
}

/// Builds and installs the wheel, checks its types and tests it.
fn python() -> Result<()> {
    let venv = python_tools()?;
    let folder = root().join("crates").join(PYTHON_PACKAGE);
    // The dev profile is optimised, and the tests have built most of it already.
    let profile = ("MATURIN_PEP517_ARGS", "--profile dev --features shared-features");
    run(venv.install(".[test]").current_dir(&folder).env(profile.0, profile.1))?;
    run(venv.module("mypy python/qntk").current_dir(&folder))?;
    run(venv.module("pytest tests").current_dir(&folder))
}
