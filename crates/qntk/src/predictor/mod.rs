mod earlier;
mod file;
mod provenance;

use std::ops::ControlFlow;

pub use provenance::Provenance;
use qntk_kernel::context::Progress;

use crate::columns::Columns;
use crate::labels::number_classes;
use crate::{
    Estimate, Estimator, Labels, Mat, MatRef, MeanReport, Method, PredictJob, PredictOptions,
    PredictReport, Prediction, Result, Split, Training,
};

/// A fitted network that can be saved, loaded and applied to new rows.
///
/// It holds the model, the training rows and their labels. The method, the samples and the ridge
/// are those of the fit, even if they were chosen automatically.
#[derive(Clone, Debug)]
pub struct Predictor {
    estimator: Estimator,
    training: Training,
    train: Mat<f64>,
    labels: Labels,
    classes: Option<Vec<String>>,
    /// A column for each network or output, and a row for each training row and for any bias.
    coefficients: Mat<f64>,
    /// The [`Provenance`] as JSON, or other text that a file held in its place.
    metadata: String,
}

impl Predictor {
    /// Fits the training rows, and reports on the test rows, of which there may be none.
    ///
    /// # Errors
    /// As [`predict`](crate::predict).
    pub fn fit(
        estimator: &Estimator,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<(Self, PredictReport)> {
        let outcome = PredictJob::new(estimator, split).with_predictor(true).run(options)?;
        let Some(predictor) = outcome.predictor else { unreachable!("the job asked for it") };
        Ok((predictor, outcome.prediction.expect_whole()))
    }

    /// The fit that found these `coefficients` from this `estimate`.
    pub(crate) fn of_fit(
        estimator: &Estimator,
        estimate: &Estimate,
        split: Split<'_>,
        training: Training,
        coefficients: Mat<f64>,
    ) -> Self {
        let mut settings = estimator.settings().clone();
        (settings.seed, settings.epsilon) = (estimate.seed(), None);
        // Where `auto` chose differently for groups of outputs, it must choose again.
        if !estimate.mixes_methods() {
            settings.method = estimate.method();
            settings.samples = Some(estimate.samples()).filter(|&samples| samples > 0);
            // Samples fix the kernel of every other method.
            settings.precision.take_if(|_| estimate.method() != Method::Chain);
        }
        let estimator = Estimator::new(estimator.model().clone(), settings);
        Self::new(estimator, training, split.train.to_owned(), split.labels.clone(), coefficients)
    }

    fn new(
        estimator: Estimator,
        training: Training,
        train: Mat<f64>,
        labels: Labels,
        coefficients: Mat<f64>,
    ) -> Self {
        let classes = match &labels {
            Labels::Classes(names) => Some(number_classes(names).0),
            Labels::Values(_) => None,
        };
        Self { estimator, training, train, labels, classes, coefficients, metadata: String::new() }
    }

    /// The whole report on new rows, scored against their `labels` if those are given.
    ///
    /// Standard errors and variances need the training kernel, so this solves again.
    ///
    /// # Errors
    /// If the rows or labels do not fit, or put the circuit outside the class of the fit's method.
    pub fn predict(&self, rows: MatRef<'_, f64>, labels: Option<&Labels>) -> Result<PredictReport> {
        Ok(self.apply(rows, labels, false)?.expect_whole())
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
        Ok(self.apply(rows, labels, true)?.mean())
    }

    /// Only the mean of [that report](Self::predict_mean), as rows × outputs.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn mean(&self, rows: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.predict_mean(rows, None)?.mean)
    }

    fn apply(
        &self,
        rows: MatRef<'_, f64>,
        labels: Option<&Labels>,
        mean_only: bool,
    ) -> Result<Prediction> {
        let split = Split::new(self.train.as_ref(), &self.labels, rows)?;
        let split = labels.map_or(Ok(split), |labels| split.with_test_labels(labels))?;
        let job = PredictJob::new(&self.estimator, split).with_stored(self.coefficients.as_ref());
        let options = PredictOptions::default()
            .with_time(self.training.time())
            .with_learning_rate(self.training.learning_rate())
            .with_ridge(self.training.ridge());
        Ok(job.with_mean_only(mean_only).run(&options)?.prediction)
    }

    /// The class of each output, if the labels were classes.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The number of columns in a row.
    pub fn columns(&self) -> usize {
        self.train.ncols()
    }

    /// The number of columns in its mean.
    pub fn outputs(&self) -> usize {
        self.classes.as_ref().map_or(self.coefficients.ncols(), Vec::len)
    }

    /// The model, with the settings of the fit.
    pub fn estimator(&self) -> &Estimator {
        &self.estimator
    }

    /// Says how the training table was read. It is saved with the rest.
    #[must_use]
    pub fn with_provenance(self, provenance: &Provenance) -> Self {
        Self { metadata: serde_json::json!(provenance).to_string(), ..self }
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

    /// Sets [`Settings::memory`](crate::Settings::memory). It is not saved.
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
