use qnn_train::{Optimizer, Shape};
use serde::Serialize;

use super::options::Loss;
use super::run::mean_curve;
use super::trainer::Trained;

use crate::matrix::by_rows;
use crate::{Error, LossCurve, Mat, Model, NetworkWeights, PredictReport, Result, Warning};

/// Networks that were really trained. Each start has one for each column of the labels or each of
/// three or more classes, or one for all if the model has several observables or a readout.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrainReport {
    /// The optimiser.
    pub optimizer: Optimizer,
    /// The kind of loss.
    pub objective: Loss,
    /// The most steps that a start took. They are fewer than asked for if all converged, overflowed or
    /// stopped gaining, or the run was interrupted.
    pub steps: usize,
    /// The rows of each step, unless that is all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
    /// The learning rate, as given or as chosen. L-BFGS has none.
    pub learning_rate: Option<f64>,
    /// The ridge, as given or as chosen.
    pub ridge: f64,
    /// The seed of the starts.
    pub seed: u64,
    /// The number of qubits.
    pub qubits: usize,
    /// The number of trainable parameters of one network: the circuit's, then any weights of a
    /// readout, output after output, and then any biases.
    pub parameters: usize,
    /// The number of networks in one start.
    pub networks: usize,
    /// The number of training rows.
    pub train_rows: usize,
    /// The trained parameters, with a row for each start. A row holds one network after the other.
    #[serde(serialize_with = "by_rows")]
    pub theta: Mat<f64>,
    /// The start that ended with the least loss, the ridge's term included, or else that with the least
    /// loss on the validation rows.
    pub best_start: usize,
    /// The mean over the starts, test rows × outputs, with the columns of [`PredictReport::mean`].
    #[serde(serialize_with = "by_rows")]
    pub mean: Mat<f64>,
    /// The variance between the starts for each test row, or `None` if there was only one.
    pub variance: Option<Vec<f64>>,
    /// The class of each output, if the labels are classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<Vec<String>>,
    /// The class of each test row's largest mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Vec<String>>,
    /// The share of test rows whose class is right, if they have labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The same for each start by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracies: Option<Vec<f64>>,
    /// The root mean square error of the mean, if the test rows have numbers as labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The same for each start by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmses: Option<Vec<f64>>,
    /// The loss of `theta` on the training rows, without the ridge's term and averaged over the starts.
    pub training_loss: f64,
    /// The same at the start and after each step. With batches, the points between the ends are those of a
    /// batch, scaled up to all rows.
    pub loss: LossCurve,
    /// What the validation rows showed, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<Validated>,
    /// What simulated the networks.
    pub simulator: &'static str,
    /// An estimate of the rms error of the simulated outputs. It is 0 if nothing was dropped, and `None`
    /// if it is unknown.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those outputs, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
    /// What the kernel predicts, if that was asked for and the loss is the square.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Forecast>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(crate) shape: Shape,
    /// Those of one network.
    #[serde(skip)]
    pub(crate) weight_names: Vec<String>,
    /// The name of each output, where the labels are numbers.
    #[serde(skip)]
    pub(crate) output_names: Vec<String>,
}

/// The loss on the validation rows, by which the weights were chosen.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Validated {
    /// The number of those rows.
    pub rows: usize,
    /// For each start, the step whose weights were kept.
    pub best_steps: Vec<usize>,
    /// For each start, the loss there.
    pub losses: Vec<f64>,
    /// The loss at the start and after each step, averaged over the starts.
    pub loss: LossCurve,
}

impl Validated {
    pub(super) fn new(starts: &[Trained], rows: usize) -> Option<Self> {
        let each: Vec<_> =
            starts.iter().map(|start| start.validation.as_ref()).collect::<Option<_>>()?;
        Some(Self {
            rows,
            best_steps: each.iter().map(|watched| watched.best_step).collect(),
            losses: each.iter().map(|watched| watched.least()).collect(),
            loss: mean_curve(each.iter().map(|watched| &watched.losses[..])),
        })
    }
}

/// The prediction for a run: after as many steps of gradient descent, or for any other optimiser
/// at convergence.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The expected loss when training ends.
    pub training_loss: f64,
    /// The same on the way there, over the time of gradient flow.
    pub loss: LossCurve,
    /// The accuracy of the predicted mean, if the test rows have classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// Its root mean square error, if they have numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
}

impl Forecast {
    pub(super) fn new(prediction: PredictReport) -> Self {
        let PredictReport { training_loss, loss, accuracy, rmse, .. } = prediction;
        Self { training_loss, loss, accuracy, rmse }
    }
}

impl TrainReport {
    /// As [`PredictReport::with_output_names`].
    #[must_use]
    pub fn with_output_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.output_names.iter_mut().zip(names).for_each(|(name, new)| *name = new.into());
        self
    }

    /// All of [`theta`](Self::theta), for another job to take.
    pub fn weights(&self) -> NetworkWeights {
        NetworkWeights::trained(&self.theta, self.best_start, self.names())
    }

    /// Each network of the best start as OpenQASM 3, with its parameters put in and its data still
    /// open. `model` is the one that was trained.
    ///
    /// Comments give the observable of each output, with the readout and the bias taken in, and any amplitudes that must be prepared in front.
    ///
    /// # Errors
    /// If the model has another number of parameters, or no form in OpenQASM.
    pub fn circuits(&self, model: &Model) -> Result<Vec<String>> {
        let best: Vec<f64> = self.theta.row(self.best_start).iter().copied().collect();
        best.chunks(self.parameters).map(|theta| circuit(model, self.shape, theta)).collect()
    }

    /// The name of each output.
    pub(crate) fn names(&self) -> &[String] {
        self.classes.as_ref().unwrap_or(&self.output_names)
    }
}

/// One network of this `shape` as OpenQASM 3, with its parameters put in.
pub(crate) fn circuit(model: &Model, shape: Shape, theta: &[f64]) -> Result<String> {
    if Shape::new(model, shape.outputs) != shape {
        let cause = "this is not the model that was trained: its parameters differ in number";
        return Err(Error::Data(cause.into()));
    }
    let parts = shape.split(theta);
    let outputs = (0..shape.outputs).map(|output| parts.observable(model, output));
    let outputs = outputs
        .collect::<Result<Vec<_>, _>>()
        .map_err(|cause| Error::Training(cause.to_string()))?;
    let trained = Model::measuring_each(model.circuit().clone(), outputs)?;
    Ok(qnn_qasm::write_trained(&trained, parts.circuit)?)
}
