//! What the chores share with the studies: running programs, and Python environments under `target/`.

mod shell;
mod venv;

pub use shell::{cargo, read, root, run};
pub use venv::Venv;
