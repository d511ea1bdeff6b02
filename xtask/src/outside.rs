//! Programs outside the workspace that depend on the packaged crates, as those of users will.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::{cargo, root, run};

use crate::workspace::Package;

/// Little of these builds is run.
pub const QUICK_BUILD: [(&str, &str); 3] = [
    ("CARGO_PROFILE_DEV_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_DEV_DEBUG", "false"),
    ("CARGO_INCREMENTAL", "0"),
];

/// They are copied from the repository to the same places. The lock file keeps the versions that are tested.
const FILES: [&str; 11] = [
    "Cargo.lock",
    "rust-toolchain.toml",
    "examples/candle.rs",
    "examples/cross_validation.rs",
    "examples/linfa_tests.rs",
    "examples/svm.rs",
    "data/digits/angle.qasm",
    "data/digits/train.csv",
    "data/digits/test.csv",
    "data/iris/train.csv",
    "data/iris/test.csv",
];

const MANIFEST: &str = r#"
[package]
name = "outside"
edition = "2024"

[dependencies]
anyhow = "1"
candle-core = "0.11"
candle-nn = "0.11"
linfa = "0.8"
linfa-svm = "0.8"
qntk = { version = "*", features = ["linfa"] }

[patch.crates-io]
"#;

/// Runs the examples that need other libraries, on the archives of these `packages` in a `target` directory.
pub fn test(packages: &[Package], target: &Path) -> Result<()> {
    let (folder, mut manifest) = (tempfile::tempdir()?, MANIFEST.to_owned());
    for Package { name, .. } in packages {
        let stem = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        run(Command::new("tar")
            .arg("-xzf")
            .arg(target.join(format!("package/{stem}.crate")))
            .current_dir(&folder))?;
        manifest += &format!("{name} = {{ path = \"{stem}\" }}\n");
    }
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    for file in FILES {
        let copy = folder.path().join(file);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(root().join(file), copy)?;
    }
    run(cargo("test --examples --target-dir").arg(target).current_dir(&folder).envs(QUICK_BUILD))
}
