mod apply;
mod earlier;
mod file;
mod provenance;
mod record;

use std::ops::ControlFlow;
use std::sync::Arc;

use ntk_estimate::Draws;
pub use provenance::Provenance;
use qntk_kernel::context::Progress;

use crate::columns::Columns;
use crate::labels::number_classes;
use crate::predict::earlier::EarlierFit;
use crate::{Estimate, Estimator, Labels, Mat, Split, Training};

/// A fitted network that can be saved, loaded and applied to new rows.
///
/// It holds the model, the training rows and their labels. The method, the samples and the ridge
/// are those of the fit, even if they were chosen automatically. So the kernel is the one that was fitted,
/// and the prediction for a row does not depend on the rows beside it.
#[derive(Clone, Debug)]
pub struct Predictor {
    estimator: Estimator,
    training: Training,
    train: Mat<f64>,
    labels: Labels,
    classes: Option<Vec<String>>,
    /// What the estimator repeats.
    draws: Vec<Draws>,
    fit: Arc<EarlierFit>,
    /// The [`Provenance`] as JSON, or other text that a file held in its place.
    metadata: String,
}

impl Predictor {
    /// The fit that found all this from an `estimate`.
    pub(crate) fn of_fit(
        estimator: &Estimator,
        estimate: &Estimate,
        split: Split<'_>,
        training: Training,
        fit: EarlierFit,
    ) -> Self {
        let settings = estimator.settings().clone().with_seed(estimate.seed());
        let estimator = Estimator::new(estimator.model().clone(), settings);
        Self::new(
            estimator,
            estimate.draws(),
            training,
            (split.train.to_owned(), split.labels.clone()),
            fit,
        )
    }

    fn new(
        estimator: Estimator,
        draws: Vec<Draws>,
        training: Training,
        (train, labels): (Mat<f64>, Labels),
        fit: EarlierFit,
    ) -> Self {
        let classes = match &labels {
            Labels::Classes(names) => Some(number_classes(names).0),
            Labels::Values(_) => None,
        };
        let (estimator, fit) = (estimator.repeating(&draws), Arc::new(fit));
        Self { estimator, training, train, labels, classes, draws, fit, metadata: String::new() }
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
        self.classes.as_ref().map_or(self.fit.coefficients.ncols(), Vec::len)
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
        let context = self.estimator.context().clone().with_memory(memory);
        Self { estimator: self.estimator.with_context(context), ..self }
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
