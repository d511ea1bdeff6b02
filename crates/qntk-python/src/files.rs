//! Files, as the command line writes and reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use qntk_frontend::Destination;

use crate::worker::exception;

/// A checkpoint that is locked until it is released.
#[pyclass(module = "qntk._native", frozen)]
pub(crate) struct CheckpointFile(pub(crate) Arc<qntk_frontend::CheckpointFile>);

#[pymethods]
impl CheckpointFile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let file = destination(&path)?;
        let locked = py.detach(|| qntk_frontend::CheckpointFile::lock(file));
        Ok(Self(Arc::new(locked.map_err(refusal)?)))
    }

    /// Why nothing is locked, if the file system has no locks.
    #[getter]
    fn warning(&self) -> Option<&str> {
        self.0.warning.as_deref()
    }

    fn release(&self, py: Python<'_>) {
        py.detach(|| self.0.release());
    }
}

/// Fails before the work begins, if its result could not be written.
#[pyfunction]
pub(crate) fn check_writable(path: PathBuf) -> PyResult<()> {
    destination(&path).map(drop)
}

/// Replaces a file whole or not at all. Only its owner may read a `private` one.
#[pyfunction]
#[pyo3(signature = (path, content, *, private))]
pub(crate) fn write(path: PathBuf, content: &[u8], private: bool) -> PyResult<()> {
    let file = destination(&path)?;
    let written = match private {
        true => file.write_privately(content),
        false => file.write(|out| out.write_all(content)),
    };
    written.map_err(os_error)
}

/// The text of the file with this name, and any warning about its encoding.
#[pyfunction]
pub(crate) fn decode(name: &str, content: &[u8]) -> PyResult<(String, Option<String>)> {
    let decoded =
        qntk_frontend::decode(content).map_err(|cause| refusal(cause.context(name.to_owned())))?;
    Ok((decoded.text, decoded.warning.map(|warning| format!("{name}: {warning}"))))
}

fn destination(path: &Path) -> PyResult<Destination> {
    Destination::new(path, &mut Vec::new()).map_err(os_error)
}

pub(crate) fn os_error(error: anyhow::Error) -> PyErr {
    PyOSError::new_err(format!("{error:#}"))
}

fn refusal(error: anyhow::Error) -> PyErr {
    exception(qntk::Error::Data(format!("{error:#}")))
}
