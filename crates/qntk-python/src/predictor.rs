//! Saved predictors.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qntk::columns::{Columns, Role, Wanted};
use qntk::{Predictor, Provenance};

use crate::arrays::{Labels, Matrix};
use crate::report::Report;
use crate::worker::{exception, run};

/// The report of a saved predictor on new rows, scored against any labels.
#[pyfunction]
#[pyo3(signature = (predictor, rows, threads, labels = None, mean_only = false))]
pub(crate) fn apply(
    py: Python<'_>,
    predictor: PyBackedBytes,
    rows: Matrix,
    threads: Option<usize>,
    labels: Option<Labels>,
    mean_only: bool,
) -> PyResult<Report> {
    run(py, threads, move |stop| {
        let predictor = Predictor::from_bytes(&predictor)?.with_progress(stop.callback());
        let (rows, labels) = (rows.0.as_ref(), labels.map(Into::into));
        match mean_only {
            true => Report::of_mean(predictor.predict_mean(rows, labels.as_ref())?),
            false => Report::of_prediction(predictor.predict(rows, labels.as_ref())?),
        }
    })
}

/// Only the mean of that report.
#[pyfunction]
pub(crate) fn mean(
    py: Python<'_>,
    predictor: PyBackedBytes,
    rows: Matrix,
    threads: Option<usize>,
) -> PyResult<Matrix> {
    run(py, threads, move |stop| {
        let predictor = Predictor::from_bytes(&predictor)?.with_progress(stop.callback());
        predictor.mean(rows.0.as_ref()).map(Matrix)
    })
}

/// The classes of a saved predictor, if it has any.
#[pyfunction]
pub(crate) fn saved_classes(predictor: &[u8]) -> PyResult<Option<Vec<String>>> {
    Ok(Predictor::from_bytes(predictor).map_err(exception)?.classes().map(<[_]>::to_vec))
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
