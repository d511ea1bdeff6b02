//! Checks that each published crate stands alone. Nothing is uploaded.

use anyhow::{Result, ensure};
use xtask::{cargo, read, root, run};

use crate::outside;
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
    let target = root().join("target/packaging");
    run(cargo("package --locked --allow-dirty --no-verify --target-dir")
        .arg(&target)
        .args(workspace::select(&packages)))?;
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
