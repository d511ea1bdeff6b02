//! Fitted predictors.

use pyo3::prelude::*;
use qntk::columns::{Columns, Role, Wanted};
use qntk::{Prediction, Provenance};

use crate::arrays::{Labels, Matrix};
use crate::options::Settings;
use crate::report::Report;
use crate::worker::{exception, run};

/// A fit, ready to be applied. Pickles hold its bytes instead, which every later release reads.
#[pyclass(frozen, module = "qntk._native")]
pub(crate) struct Predictor(pub(crate) qntk::Predictor);

impl Predictor {
    /// Runs `work` on it, with the caller's threads and memory.
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        settings: &Settings,
        work: impl FnOnce(&qntk::Predictor) -> qntk::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let predictor = self.0.clone().with_memory(settings.memory());
        run(py, settings.threads, move |stop| work(&predictor.with_progress(stop.callback())))
    }
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(content: &[u8]) -> PyResult<Self> {
        qntk::Predictor::from_bytes(content).map(Self).map_err(exception)
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(exception)
    }

    /// Its report on new rows, scored against any labels.
    #[pyo3(signature = (rows, settings, labels = None, mean_only = false))]
    fn apply(
        &self,
        py: Python<'_>,
        rows: Matrix,
        settings: Settings,
        labels: Option<Labels>,
        mean_only: bool,
    ) -> PyResult<Report> {
        self.run(py, &settings, move |predictor| {
            let (rows, labels) = (rows.0.as_ref(), labels.map(Into::into));
            Report::of_prediction(match mean_only {
                true => Prediction::Mean(predictor.predict_mean(rows, labels.as_ref())?.into()),
                false => Prediction::Whole(predictor.predict(rows, labels.as_ref())?.into()),
            })
        })
    }

    /// Only the mean of that report.
    fn mean(&self, py: Python<'_>, rows: Matrix, settings: Settings) -> PyResult<Matrix> {
        self.run(py, &settings, move |predictor| predictor.mean(rows.0.as_ref()).map(Matrix))
    }

    #[getter]
    fn classes(&self) -> Option<Vec<String>> {
        self.0.classes().map(<[_]>::to_vec)
    }

    /// Whether its rows are complex amplitudes.
    #[getter]
    fn is_complex(&self) -> bool {
        self.0.estimator().model().circuit().amplitude_format().is_complex
    }

    /// The column of each data symbol in a new table, matched to the training table, and any warnings.
    fn columns(
        &self,
        header: Option<Vec<String>>,
        width: usize,
    ) -> PyResult<(Vec<usize>, Vec<String>)> {
        let (saved, model) = (self.0.provenance(), self.0.estimator().model());
        let symbols = model.columns().map(|_| model.circuit().feature_names());
        let wanted = Wanted::new(&saved.family, symbols, Role::Like(&saved.columns));
        let mut warnings = Vec::new();
        let columns =
            Columns::choose(header.as_deref(), width, wanted.needing_like_names(), &mut warnings);
        Ok((columns.map_err(exception)?.data().to_vec(), warnings))
    }

    /// The same with a record of its training table, whose `data` were these of `width` columns.
    fn with_columns(
        &self,
        family: &str,
        header: Option<Vec<String>>,
        width: usize,
        data: Vec<usize>,
    ) -> Self {
        let labels = self.0.provenance().columns.labels().len();
        let columns = Columns::beside_labels(header, width, data, labels);
        Self(self.0.clone().with_provenance(&Provenance::new(family, &columns)))
    }
}
