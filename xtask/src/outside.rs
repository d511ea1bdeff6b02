//! Uses the packaged crates outside the workspace, as users will.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xtask::{cargo, root, run};

use crate::workspace::Package;

/// Little of these builds is run.
const QUICK_BUILD: [(&str, &str); 3] = [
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
"#;

/// Features of libraries below faer, which only some of the crates turn on. With the same ones in each
/// manifest, the crates share their checks of faer. `cargo package` would build it seven times.
const SAME_FEATURES: &str = r#"
[target.'cfg(all())'.dependencies]
bitflags = { version = "2", features = ["std"] }
bytemuck = { version = "1", features = ["extern_crate_alloc"] }
num-complex = "0.4"
num-traits = { version = "0.2", features = ["i128", "libm"] }

[target.'cfg(all())'.build-dependencies]
syn = { version = "3", features = ["extra-traits", "fold", "full", "visit"] }
"#;

/// Checks each archive of these `packages` in a `target` directory by itself, and runs the examples that
/// need other libraries on them.
pub fn test(packages: &[Package], target: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let in_folder = |command: &str, place: &Path| {
        run(cargo(command).arg("--target-dir").arg(target).current_dir(place).envs(QUICK_BUILD))
    };
    for file in FILES {
        let copy = folder.path().join(file);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(root().join(file), copy)?;
    }
    for unpacked in unpack(packages, target, folder.path())? {
        let manifest = unpacked.join("Cargo.toml");
        let packaged = fs::read_to_string(&manifest)?;
        fs::write(&manifest, packaged.clone() + SAME_FEATURES)?;
        in_folder("check --quiet", &unpacked).with_context(|| unpacked.display().to_string())?;
        fs::write(&manifest, packaged)?;
    }
    fs::write(folder.path().join("Cargo.toml"), MANIFEST)?;
    in_folder("test --examples", folder.path())
}

/// Gives the folder of each. Within the `folder`, they stand in for published crates.
fn unpack(packages: &[Package], target: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut unpacked, mut patches) = (Vec::new(), "[patch.crates-io]\n".to_owned());
    for Package { name, .. } in packages {
        let stem = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let archive = target.join(format!("package/{stem}.crate"));
        run(Command::new("tar").arg("-xzf").arg(archive).current_dir(folder))?;
        patches += &format!("{name} = {{ path = \"{stem}\" }}\n");
        unpacked.push(folder.join(stem));
    }
    fs::create_dir(folder.join(".cargo"))?;
    fs::write(folder.join(".cargo/config.toml"), patches)?;
    Ok(unpacked)
}
