//! A job's report on its way to Python.

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};
use qntk::qntk_plot::Figure;
use qntk::report::{self, Column, Sheet};
use qntk::{EvaluateReport, KernelReport, Mat, Plot, Prediction, Spelling, TrainReport};

use crate::arrays::Matrix;

/// It arrives as a dict.
#[derive(IntoPyObject)]
pub(crate) struct Report {
    /// The command line's JSON, without the matrices.
    json: String,
    /// Those by their keys. They would be slow to read as text.
    matrices: Vec<(&'static str, Matrix)>,
    summary: String,
    html: String,
    table: Table,
    drawing: Drawing,
}

impl Report {
    pub(crate) fn new(report: &(impl report::Report + Plot)) -> qntk::Result<Self> {
        Self::without_json(report, report.sheet()).with_json(report)
    }

    /// Its sheet would be a second copy of K, so Python makes the table from that.
    pub(crate) fn of_kernel(mut report: KernelReport) -> qntk::Result<Self> {
        let mut this = Self::without_json(&report, Sheet::default());
        this.take("ntk", &mut report.ntk);
        this.take("stderr", &mut report.stderr);
        this.take("covariance", &mut report.covariance);
        this.take("covariance_stderr", &mut report.covariance_stderr);
        this.with_json(&report)
    }

    pub(crate) fn of_prediction(prediction: Prediction) -> qntk::Result<Self> {
        match prediction {
            Prediction::Whole(mut report) => {
                let mut this = Self::without_json(&*report, report::Report::sheet(&*report));
                this.take("mean", &mut report.mean);
                this.take("stderr", &mut report.stderr);
                this.with_json(&report)
            }
            Prediction::Mean(mut report) => {
                let mut this = Self::without_json(&*report, report::Report::sheet(&*report));
                this.take("mean", &mut report.mean);
                this.with_json(&report)
            }
        }
    }

    pub(crate) fn of_training(mut report: TrainReport) -> qntk::Result<Self> {
        let mut this = Self::without_json(&report, report::Report::sheet(&report));
        this.take("theta", &mut report.theta);
        this.take("mean", &mut report.mean);
        this.with_json(&report)
    }

    pub(crate) fn of_evaluation(mut report: EvaluateReport) -> qntk::Result<Self> {
        let mut this = Self::without_json(&report, report::Report::sheet(&report));
        this.take("values", &mut report.values);
        let gradients = [
            ("gradients", report.gradients.take()),
            ("data_gradients", report.data_gradients.take()),
        ];
        this.matrices
            .extend(gradients.into_iter().filter_map(|(key, all)| Some((key, Matrix(all?)))));
        this.with_json(&report)
    }

    fn without_json(report: &(impl report::Report + Plot), sheet: Sheet<'_>) -> Self {
        let columns =
            sheet.columns().map(|(name, column)| (name.into(), column.clone().into_owned()));
        let summary = report.summary().with_hint("table() gives all");
        Self {
            json: String::new(),
            matrices: Vec::new(),
            summary: Spelling::Keywords.apply(&summary.to_string()),
            html: Spelling::Keywords.apply(&summary.to_html()),
            table: Table(columns.collect()),
            drawing: Drawing(report.figure()),
        }
    }

    fn take(&mut self, key: &'static str, matrix: &mut Mat<f64>) {
        self.matrices.push((key, Matrix(std::mem::replace(matrix, Mat::new()))));
    }

    fn with_json(self, report: &impl serde::Serialize) -> qntk::Result<Self> {
        let json = serde_json::to_string(report)
            .map_err(|cause| qntk::Error::Data(format!("the report has no JSON form: {cause}")))?;
        Ok(Self { json, ..self })
    }
}

/// Named columns. They arrive as a dict of arrays, with lists for text and where cells may be missing.
struct Table(Vec<(String, Column<'static>)>);

impl<'py> IntoPyObject<'py> for Table {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let table = PyDict::new(py);
        for (name, column) in self.0 {
            let cells = match column {
                Column::Numbers(cells) => cells.into_owned().into_pyarray(py).into_any(),
                Column::Counts(cells) => {
                    let signed = cells.into_iter().map(i64::try_from);
                    signed.collect::<Result<Vec<_>, _>>()?.into_pyarray(py).into_any()
                }
                Column::Optional(cells) => cells.into_bound_py_any(py)?,
                Column::Truths(cells) => cells.into_pyarray(py).into_any(),
                Column::Text(cells) => cells.into_bound_py_any(py)?,
            };
            table.set_item(name, cells)?;
        }
        Ok(table)
    }
}

/// A figure that is drawn only on request: `str` gives its SVG, and it pickles as that text.
#[pyclass(frozen, module = "qntk._native")]
struct Drawing(Figure);

#[pymethods]
impl Drawing {
    fn __str__(&self) -> String {
        self.0.to_svg()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<PyString>(), (self.0.to_svg(),))
    }
}

/// A message of the libraries, with its settings as keywords.
#[pyfunction]
pub(crate) fn spell(message: &str) -> String {
    Spelling::Keywords.apply(message)
}

/// A report's plot as a PNG image.
#[pyfunction]
pub(crate) fn png(py: Python<'_>, svg: &str) -> PyResult<Vec<u8>> {
    Ok(py.detach(|| qntk::qntk_plot::png(svg))?)
}
