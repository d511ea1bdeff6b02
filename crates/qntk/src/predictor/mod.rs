mod file;
mod provenance;

use std::ops::ControlFlow;

use ntk_estimate::Progress;
pub use provenance::Provenance;

use crate::columns::Columns;
use crate::labels::number_classes;
use crate::predict::mean::{Coefficients, SolvedMean, solve_mean};
use crate::predict::{estimate_and_solve, solve};
use crate::{
    Estimate, Estimator, Labels, Mat, MatRef, MeanReport, Method, PredictOptions, PredictReport,
    Result, Split, predict,
};

/// A fitted network that can be saved, loaded and applied to new rows.
///
/// It holds the model, the training rows and their labels. The method, the samples and the ridge
/// are those of the fit, even if they were chosen automatically.
#[derive(Clone, Debug)]
pub struct Predictor {
    estimator: Estimator,
    options: PredictOptions,
    train: Mat<f64>,
    labels: Labels,
    classes: Option<Vec<String>>,
    coefficients: Mat<f64>,
    metadata: String,
}

impl Predictor {
    /// Fits the training rows, and reports on the test rows, of which there may be none.
    ///
    /// # Errors
    /// As [`predict`].
    pub fn fit(
        estimator: &Estimator,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<(Self, PredictReport)> {
        options.check_for(estimator, split)?;
        let solved = estimate_and_solve(estimator, split, options, true)?;
        Ok(Self::of_fit(estimator, solved, split, options))
    }

    /// As [`fit`](Self::fit), from an estimate that `estimator` made on [`Split::inputs`].
    ///
    /// # Errors
    /// As [`predict_from`](crate::predict_from), and if the estimate is of a model of another size.
    pub fn fit_from(
        estimator: &Estimator,
        estimate: Estimate,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<(Self, PredictReport)> {
        let solved = solve(Some(estimator), estimate, split, options, true)?;
        Ok(Self::of_fit(estimator, solved, split, options))
    }

    /// As [`predict_mean`](crate::predict_mean), with the predictor of that fit.
    ///
    /// # Errors
    /// The same.
    pub fn fit_mean(
        estimator: &Estimator,
        estimate: Option<Estimate>,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<(Self, MeanReport)> {
        let solved = solve_mean(estimator, estimate, split, options, Coefficients::Wanted)?;
        Ok((Self::of_mean(estimator, &solved, split, options), solved.report))
    }

    fn of_fit(
        estimator: &Estimator,
        (whole, coefficients): (PredictReport, Option<Mat<f64>>),
        split: Split<'_>,
        options: &PredictOptions,
    ) -> (Self, PredictReport) {
        let solved = SolvedMean {
            report: (&whole).into(),
            coefficients,
            mixes_methods: whole.mixes_methods,
        };
        (Self::of_mean(estimator, &solved, split, options), whole)
    }

    fn of_mean(
        estimator: &Estimator,
        solved: &SolvedMean,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Self {
        let (report, mut settings) = (&solved.report, estimator.settings().clone());
        (settings.method, settings.seed, settings.epsilon) = (report.method, report.seed, None);
        settings.precision = None;
        settings.samples = Some(report.samples).filter(|&samples| samples > 0);
        if solved.mixes_methods {
            (settings.method, settings.samples) = (Method::Auto, estimator.settings().samples);
        }
        let estimator = Estimator::new(estimator.model().clone(), settings);
        let training = PredictOptions::default().with_time(options.time).with_ridge(report.ridge);
        let options = training.with_learning_rate(options.learning_rate);
        let coefficients = solved.coefficients.clone().expect("a fit asks for its coefficients");
        Self::new(estimator, options, split.train.to_owned(), split.labels.clone(), coefficients)
    }

    fn new(
        estimator: Estimator,
        options: PredictOptions,
        train: Mat<f64>,
        labels: Labels,
        coefficients: Mat<f64>,
    ) -> Self {
        let classes = match &labels {
            Labels::Classes(names) => Some(number_classes(names).0),
            Labels::Values(_) => None,
        };
        Self { estimator, options, train, labels, classes, coefficients, metadata: String::new() }
    }

    /// The whole report on new rows, scored against their `labels` if those are given.
    ///
    /// Standard errors and variances need the training kernel, so this solves again.
    ///
    /// # Errors
    /// If the rows or labels do not fit, or put the circuit outside the class of the fit's method.
    pub fn predict(&self, rows: MatRef<'_, f64>, labels: Option<&Labels>) -> Result<PredictReport> {
        predict(&self.estimator, self.split(rows, labels)?, &self.options)
    }

    /// The report of [`predict_mean`](crate::predict_mean), from the stored coefficients.
    ///
    /// A sampled kernel is drawn anew, and what a seed draws can depend on the rows. So it solves
    /// again unless the coefficients are seen to fit it, which only infinite time can show.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn predict_mean(
        &self,
        rows: MatRef<'_, f64>,
        labels: Option<&Labels>,
    ) -> Result<MeanReport> {
        let (split, stored) =
            (self.split(rows, labels)?, Coefficients::Stored(self.coefficients.as_ref()));
        Ok(solve_mean(&self.estimator, None, split, &self.options, stored)?.report)
    }

    /// Only the mean of [that report](Self::predict_mean), as rows × outputs.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn mean(&self, rows: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.predict_mean(rows, None)?.mean)
    }

    fn split<'a>(&'a self, rows: MatRef<'a, f64>, labels: Option<&'a Labels>) -> Result<Split<'a>> {
        let split = Split::new(self.train.as_ref(), &self.labels, rows)?;
        labels.map_or(Ok(split), |labels| split.with_test_labels(labels))
    }

    /// The class of each output, if the labels were classes.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The number of columns in a row.
    pub fn columns(&self) -> usize {
        self.train.ncols()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.coefficients.ncols()
    }

    /// The model, with the settings of the fit.
    pub fn estimator(&self) -> &Estimator {
        &self.estimator
    }

    /// The text of [`with_metadata`](Self::with_metadata), or none.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// Attaches text of your own, such as the names of the columns. It is saved with the rest.
    #[must_use]
    pub fn with_metadata(self, metadata: impl Into<String>) -> Self {
        Self { metadata: metadata.into(), ..self }
    }

    /// Says how the training table was read, in place of any other metadata.
    #[must_use]
    pub fn with_provenance(self, provenance: &Provenance) -> Self {
        self.with_metadata(serde_json::json!(provenance).to_string())
    }

    /// How the training table was read. If that was not said, its columns are the data and then the labels.
    pub fn provenance(&self) -> Provenance {
        let labels = if self.classes.is_some() { 1 } else { self.outputs() };
        let saved = serde_json::from_str::<Provenance>(&self.metadata).ok();
        saved.filter(|saved| saved.columns.has_shape(self.columns(), labels)).unwrap_or_else(|| {
            let family = qnn_qasm::Options::default().data;
            Provenance::new(&family, &Columns::in_order(self.columns(), labels))
        })
    }

    /// Sets [`Settings::memory`](crate::Settings::memory), in place of the budget of the fit.
    #[must_use]
    pub fn with_memory(self, memory: u64) -> Self {
        let settings = self.estimator.settings().clone().with_memory(memory);
        Self { estimator: self.estimator.with_settings(settings), ..self }
    }

    /// As [`Estimator::with_progress`]. The callback is not saved.
    #[must_use]
    pub fn with_progress(
        self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { estimator: self.estimator.with_progress(callback), ..self }
    }
}
