//! The checks that every commit must pass.

use std::thread;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use xtask::{cargo, run};

use crate::workspace::{self, PYTHON_PACKAGE};
use crate::{package, python};

type Check = fn() -> Result<()>;

const CHECKS: [(&str, Check); 8] = [
    ("fmt", fmt),
    ("clippy", clippy),
    ("doc", doc),
    ("ruff", python::lint),
    ("test", test),
    ("tools", tools),
    ("package", package::verify),
    ("python", python::test),
];

#[derive(Clone)]
struct Outcome {
    name: &'static str,
    has_passed: bool,
    seconds: u64,
}

impl Outcome {
    fn of(name: &'static str, check: Check) -> Self {
        let start = Instant::now();
        let has_passed = check().inspect_err(|error| eprintln!("error: {error:#}")).is_ok();
        Self { name, has_passed, seconds: start.elapsed().as_secs() }
    }
}

/// Runs the named checks, or all of them. One that fails does not stop the rest.
pub fn check(names: &[String]) -> Result<()> {
    let known = CHECKS.map(|(name, _)| name);
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is no check `{name}`; choose from {}", known.join(", "));
    }
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|chosen| chosen == name);
    let run_all = |belongs: &dyn Fn(&str) -> bool| {
        let chosen = CHECKS.into_iter().filter(|(name, _)| is_chosen(name) && belongs(name));
        Vec::from_iter(chosen.map(|(name, check)| Outcome::of(name, check)))
    };
    // Packaging and pip leave a core idle, and share no build with the others. So they run beside those.
    let mut outcomes = thread::scope(|scope| {
        let beside = scope.spawn(|| {
            // If this fails, the check itself says why.
            let _ = is_chosen("python").then(python::environments);
            run_all(&|name| name == "package")
        });
        let first = run_all(&|name| !["package", "python"].contains(&name));
        [first, beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))].concat()
    });
    outcomes.extend(run_all(&|name| name == "python"));

    for Outcome { name, has_passed, seconds } in &outcomes {
        eprintln!("{name:8} {} in {seconds} s", if *has_passed { "passed" } else { "FAILED" });
    }
    let failed =
        Vec::from_iter(outcomes.iter().filter(|each| !each.has_passed).map(|each| each.name));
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
        .args(["--features", "compatibility/linfa"])
        .args(workspace::select(&packages)))
}
