mod apply;
mod earlier;
mod file;
mod provenance;
mod record;

use std::ops::ControlFlow;

pub use provenance::Provenance;
use qntk_kernel::context::Progress;

use crate::columns::Columns;
use crate::labels::number_classes;
use crate::{Estimate, Estimator, Labels, Mat, Split, Training};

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
    /// The fit that found these `coefficients` from this `estimate`.
    pub(crate) fn of_fit(
        estimator: &Estimator,
        estimate: &Estimate,
        split: Split<'_>,
        training: Training,
        coefficients: Mat<f64>,
    ) -> Self {
        let estimator = Estimator::new(estimator.model().clone(), estimator.settings().clone())
            .repeating(estimate);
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
