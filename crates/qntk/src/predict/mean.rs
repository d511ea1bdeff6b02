//! The report of the mean alone.

use serde::Serialize;

use crate::matrix::by_rows;
use crate::{Class, GuaranteeReport, Labels, Mat, Method, PredictReport, Solver, Warning};

/// The mean of the trained network on the test rows. Its fields are those of a [`PredictReport`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MeanReport {
    /// The method that gave the kernel.
    pub method: Method,
    /// The class of the circuit at the training and test rows.
    pub class: Class,
    /// The number of samples, or 0 if the kernel is exact.
    pub samples: u64,
    /// The seed.
    pub seed: u64,
    /// The number of qubits.
    pub qubits: usize,
    /// The number of trainable parameters.
    pub parameters: usize,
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
    /// As [`PredictReport::mean`].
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

impl MeanReport {
    /// As [`PredictReport::with_output_names`].
    #[must_use]
    pub fn with_output_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.output_names.iter_mut().zip(names).for_each(|(name, new)| *name = new.into());
        self
    }
}

impl From<&PredictReport> for MeanReport {
    fn from(whole: &PredictReport) -> Self {
        Self {
            method: whole.method,
            class: whole.class,
            samples: whole.samples,
            seed: whole.seed,
            qubits: whole.qubits,
            parameters: whole.parameters,
            train_rows: whole.train_rows,
            solver: Some(whole.solver),
            ridge: whole.ridge,
            time: whole.time,
            learning_rate: whole.learning_rate,
            mean: whole.mean.clone(),
            classes: whole.classes.clone(),
            predicted: whole.predicted.clone(),
            accuracy: whole.accuracy,
            rmse: whole.rmse,
            leave_one_out_error: whole.leave_one_out_error,
            guarantee: whole.guarantee,
            warnings: whole.warnings.clone(),
            test_labels: whole.test_labels.clone(),
            output_names: whole.output_names.clone(),
        }
    }
}
