//! Saved predictors.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qntk::columns::{Columns, Role, Wanted};
use qntk::{Prediction, Predictor, Provenance};

use crate::arrays::{Labels, Matrix};
use crate::options::Settings;
use crate::report::Report;
use crate::worker::{exception, run};

/// Runs `work` on a saved predictor, with the caller's threads and memory.
fn with_predictor<T: Send + 'static>(
    py: Python<'_>,
    predictor: PyBackedBytes,
    settings: Settings,
    work: impl FnOnce(&Predictor) -> qntk::Result<T> + Send + 'static,
) -> PyResult<T> {
    run(py, settings.threads, move |stop| {
        let predictor = Predictor::from_bytes(&predictor)?.with_memory(settings.memory());
        work(&predictor.with_progress(stop.callback()))
    })
}

/// The report of a saved predictor on new rows, scored against any labels.
#[pyfunction]
#[pyo3(signature = (predictor, rows, settings, labels = None, mean_only = false))]
pub(crate) fn apply(
    py: Python<'_>,
    predictor: PyBackedBytes,
    rows: Matrix,
    settings: Settings,
    labels: Option<Labels>,
    mean_only: bool,
) -> PyResult<Report> {
    with_predictor(py, predictor, settings, move |predictor| {
        let (rows, labels) = (rows.0.as_ref(), labels.map(Into::into));
        Report::of_prediction(match mean_only {
            true => Prediction::Mean(predictor.predict_mean(rows, labels.as_ref())?.into()),
            false => Prediction::Whole(predictor.predict(rows, labels.as_ref())?.into()),
        })
    })
}

/// Only the mean of that report.
#[pyfunction]
pub(crate) fn mean(
    py: Python<'_>,
    predictor: PyBackedBytes,
    rows: Matrix,
    settings: Settings,
) -> PyResult<Matrix> {
    with_predictor(py, predictor, settings, move |predictor| {
        predictor.mean(rows.0.as_ref()).map(Matrix)
    })
}

/// The classes of a saved predictor, if it has any.
#[pyfunction]
pub(crate) fn saved_classes(predictor: &[u8]) -> PyResult<Option<Vec<String>>> {
    Ok(Predictor::from_bytes(predictor).map_err(exception)?.classes().map(<[_]>::to_vec))
}

/// Whether its rows are complex amplitudes.
#[pyfunction]
pub(crate) fn saved_is_complex(predictor: &[u8]) -> PyResult<bool> {
    let predictor = Predictor::from_bytes(predictor).map_err(exception)?;
    Ok(predictor.estimator().model().circuit().amplitude_format().is_complex)
}

/// The column of each data symbol in a new table, matched to the training table, and any warnings.
#[pyfunction]
pub(crate) fn saved_columns(
    predictor: &[u8],
    header: Option<Vec<String>>,
    width: usize,
) -> PyResult<(Vec<usize>, Vec<String>)> {
    let predictor = Predictor::from_bytes(predictor).map_err(exception)?;
    let (saved, model) = (predictor.provenance(), predictor.estimator().model());
    let symbols = model.columns().map(|_| model.circuit().feature_names());
    let wanted = Wanted::new(&saved.family, symbols, Role::Like(&saved.columns));
    let mut warnings = Vec::new();
    let columns =
        Columns::choose(header.as_deref(), width, wanted.needing_like_names(), &mut warnings);
    Ok((columns.map_err(exception)?.data().to_vec(), warnings))
}

/// The predictor with a record of its training table, whose `data` were these of `width` columns.
#[pyfunction]
pub(crate) fn with_columns(
    predictor: &[u8],
    family: &str,
    header: Option<Vec<String>>,
    width: usize,
    data: Vec<usize>,
) -> PyResult<Vec<u8>> {
    let predictor = Predictor::from_bytes(predictor).map_err(exception)?;
    let labels = predictor.provenance().columns.labels().len();
    let columns = Columns::beside_labels(header, width, data, labels);
    predictor.with_provenance(&Provenance::new(family, &columns)).to_bytes().map_err(exception)
}
