//! The report of the mean alone.

use serde::Serialize;

use crate::matrix::by_rows;
use crate::{GuaranteeReport, Header, Labels, Mat, Solver, Warning};

/// The mean of the trained network on the test rows. Its fields are those of a [`PredictReport`](crate::PredictReport).
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct MeanReport<H = Header> {
    /// Where the kernel comes from.
    #[deref]
    #[serde(flatten)]
    pub header: H,
    /// The number of training rows.
    pub train_rows: usize,
    /// The solver, or `None` if the stored coefficients of a predictor gave the mean.
    pub solver: Option<Solver>,
    /// The ridge, as given or as chosen.
    pub ridge: f64,
    /// The training time, or `None` if it is infinite.
    pub time: Option<f64>,
    /// The learning rate.
    pub learning_rate: f64,
    /// As [`PredictReport::mean`](crate::PredictReport::mean).
    #[serde(serialize_with = "by_rows")]
    pub mean: Mat<f64>,
    /// The class of each output, if the labels are classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<Vec<String>>,
    /// The class of each test row's largest output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Vec<String>>,
    /// The share of test rows whose class is right, if they have labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The root mean square error over test rows and outputs, if they have numbers as labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The mean square leave-one-out error of the ridge, if it was chosen by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leave_one_out_error: Option<f64>,
    /// The bound on the kernel's entries, if the settings asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<GuaranteeReport>,
    /// Reasons to doubt the mean, as far as they show without the spectrum.
    pub warnings: Vec<Warning>,
    /// The true labels of the test rows, which the summary and the plot show.
    #[serde(skip)]
    pub(crate) test_labels: Option<Labels>,
    /// The name of each output, where the labels are numbers.
    #[serde(skip)]
    pub(crate) output_names: Vec<String>,
}

impl<H> MeanReport<H> {
    /// As [`PredictReport::with_output_names`](crate::PredictReport::with_output_names).
    #[must_use]
    pub fn with_output_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.output_names.iter_mut().zip(names).for_each(|(name, new)| *name = new.into());
        self
    }
}
