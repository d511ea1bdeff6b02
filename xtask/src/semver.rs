//! Holds the public API against an earlier revision.

use std::process::Command;

use anyhow::{Context, Result};
use xtask::{cargo, read, root, run};

pub fn check(revision: &str) -> Result<()> {
    let mut git = Command::new("git");
    git.current_dir(root()).args(["rev-parse", "--verify", "--end-of-options"]);
    let commit = read(git.arg(format!("{revision}^{{commit}}"))).ok();
    let commit = commit.with_context(|| format!("git finds no revision `{revision}` here"))?;
    read(&mut cargo("semver-checks --version")).ok().context(
        "this needs cargo-semver-checks; get it with `cargo install --locked cargo-semver-checks`",
    )?;
    // Whatever the version numbers say, the API may only grow.
    let mut command = cargo("semver-checks --workspace --release-type minor --baseline-rev");
    // Each crate and revision would otherwise build its own copy of the dependencies.
    command.env("CARGO_BUILD_BUILD_DIR", root().join("target/semver-build"));
    run(command.arg(commit.trim()))
}
