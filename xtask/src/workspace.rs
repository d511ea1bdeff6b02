//! The packages of the workspace, as cargo lists them.

use anyhow::{Context, Result};
use serde_json::Value;
use xtask::{cargo, read};

/// The Python module. Cargo cannot link its tests, so pytest runs them.
pub const PYTHON_PACKAGE: &str = "qntk-python";

pub struct Package {
    pub name: String,
    pub published: bool,
    /// Whether a plain `cargo test` covers it.
    pub default_member: bool,
    /// The fields that a published package needs and this one lacks.
    pub missing_fields: Vec<&'static str>,
}

pub fn packages() -> Result<Vec<Package>> {
    let metadata = read(&mut cargo("metadata --no-deps --format-version 1"))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let list = |key| metadata[key].as_array().with_context(|| format!("cargo listed no {key}"));
    let defaults = list("workspace_default_members")?;
    let describe = |package: &Value| {
        let blank = |field: &&str| {
            package[field].is_null() || package[field].as_array().is_some_and(Vec::is_empty)
        };
        let fields = ["description", "readme", "license", "keywords", "rust_version"];
        Ok(Package {
            name: package["name"].as_str().context("a package has no name")?.into(),
            published: package["publish"].is_null(),
            default_member: defaults.contains(&package["id"]),
            missing_fields: fields.into_iter().filter(blank).collect(),
        })
    };
    list("packages")?.iter().map(describe).collect()
}

/// The arguments that make cargo work on these packages.
pub fn select<'a>(packages: impl IntoIterator<Item = &'a Package>) -> Vec<&'a str> {
    packages.into_iter().flat_map(|package| ["--package", &package.name]).collect()
}
