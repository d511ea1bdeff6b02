//! Checks that each published crate stands alone. Nothing is uploaded.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use xtask::{cargo, read, root, run};

use crate::outside::{self, QUICK_BUILD};
use crate::workspace::{self, Package};

/// Crates, and what they must not make their users build.
const LIGHT: [(&str, &[&str]); 5] = [
    ("qnn-circuit", &["faer", "clap"]),
    ("qntk-pauli", &["faer", "rayon", "clap"]),
    ("clifford-sim", &["faer", "rayon", "clap"]),
    ("feature-ntk", &["qntk-pauli", "clap"]),
    ("qntk", &["clap", "plotters", "ndarray", "linfa"]),
];

pub fn verify() -> Result<()> {
    let mut packages = workspace::packages()?;
    packages.retain(|package| package.published);
    packages.iter().try_for_each(check_contents)?;
    for (name, banned) in LIGHT {
        let tree = read(cargo("tree --edges normal --prefix none --package").arg(name))?;
        for dependency in tree.lines().filter_map(|line| line.split(' ').next()) {
            ensure!(!banned.contains(&dependency), "{name} must not depend on {dependency}");
        }
    }
    let target = fresh_target()?;
    run(cargo("package --locked --allow-dirty --target-dir")
        .arg(&target)
        .args(workspace::select(&packages))
        .envs(QUICK_BUILD))?;
    outside::test(&packages, &target)
}

fn check_contents(Package { name, missing_fields, .. }: &Package) -> Result<()> {
    ensure!(missing_fields.is_empty(), "{name} has no {}", missing_fields.join(" or "));
    let files = read(cargo("package --list --allow-dirty --package").arg(name))?;
    for needed in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        ensure!(files.lines().any(|file| file == needed), "{name} would ship without {needed}");
    }
    ensure!(
        !files.lines().any(|file| file.starts_with("tests")),
        "{name} would ship its tests, which may need the repository; set `include.workspace = true`"
    );
    Ok(())
}

/// A target directory with a new name, which keeps the builds of the last one.
///
/// Cargo caches the unpublished crates under their version and this path, so an old path would
/// verify old code. Other dependencies are not tied to the path, and need no second build.
fn fresh_target() -> Result<PathBuf> {
    let parent = root().join("target/packaging");
    fs::create_dir_all(&parent)?;
    let fresh = parent.join(SystemTime::UNIX_EPOCH.elapsed()?.as_millis().to_string());
    if let Some(last) = fs::read_dir(&parent)?.next() {
        fs::rename(last?.path(), &fresh)?;
    }
    Ok(fresh)
}
