//! The lock on a checkpoint.

use std::path::PathBuf;

use pyo3::prelude::*;
use qntk::lock::{self, Unlocked};

use crate::worker::exception;

/// It holds a checkpoint until it is released.
#[pyclass(module = "qntk._native")]
pub(crate) struct Lock {
    held: Option<lock::Lock>,
    /// Why nothing is held, if the file system has no locks.
    #[pyo3(get)]
    warning: Option<String>,
}

#[pymethods]
impl Lock {
    #[new]
    fn new(py: Python<'_>, checkpoint: PathBuf) -> PyResult<Self> {
        let named = |reason: Unlocked| format!("{}: {reason}", checkpoint.display());
        match py.detach(|| lock::Lock::new(&checkpoint)) {
            Ok(held) => Ok(Self { held: Some(held), warning: None }),
            Err(reason @ Unlocked::Taken) => Err(exception(qntk::Error::Data(named(reason)))),
            Err(reason) => Ok(Self { held: None, warning: Some(named(reason)) }),
        }
    }

    fn release(&mut self) {
        self.held.take();
    }
}
