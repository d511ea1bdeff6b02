//! The least energy that a circuit reaches, as in VQE and QAOA.

use qnn_train::Shape;
use serde::Serialize;

use crate::matrix::by_rows;
use crate::train::run::{Request, mean_curve};
use crate::train::task::Task;
use crate::wording::list;
use crate::{
    Error, Estimator, Keeper, LossCurve, Mat, Model, NetworkWeights, Optimizer, Result,
    TrainOptions, Warning,
};

/// How an energy is made small. The starts come from the estimator's [`Settings`](crate::Settings).
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct MinimizeOptions {
    /// The default is L-BFGS, or Adam if there is a learning rate.
    pub optimizer: Option<Optimizer>,
    /// The default is 200.
    pub steps: usize,
    /// As [`TrainOptions::learning_rate`].
    pub learning_rate: Option<f64>,
    /// How many times it starts from a new draw of θ. The default is 1.
    pub starts: usize,
    /// As [`TrainOptions::patience`] with no validation rows.
    pub patience: Option<usize>,
    /// As [`TrainOptions::weights`].
    #[setters(into)]
    pub weights: Option<NetworkWeights>,
}

impl Default for MinimizeOptions {
    fn default() -> Self {
        let TrainOptions { steps, learning_rate, starts, patience, weights, .. } =
            TrainOptions::default();
        Self { optimizer: None, steps, learning_rate, starts, patience, weights }
    }
}

impl MinimizeOptions {
    /// Checks every option, so that a long run does not end in a refusal.
    ///
    /// # Errors
    /// If one is outside its range, or does not go with another.
    pub fn check(&self) -> Result<()> {
        self.as_training().check()
    }

    fn as_training(&self) -> TrainOptions {
        let Self { optimizer, steps, learning_rate, starts, patience, weights } = self.clone();
        let usual = if learning_rate.is_some() { Optimizer::Adam } else { Optimizer::Lbfgs };
        let optimizer = optimizer.unwrap_or(usual);
        TrainOptions {
            optimizer,
            steps,
            learning_rate,
            starts,
            patience,
            weights,
            ..TrainOptions::default()
        }
    }
}

/// The energies that the starts have reached.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MinimizeReport {
    /// The expectation of the observable for the best start.
    pub energy: f64,
    /// The same for each start.
    pub energies: Vec<f64>,
    /// The start that ended with the least.
    pub best_start: usize,
    /// The parameters, with a row for each start.
    #[serde(serialize_with = "by_rows")]
    pub theta: Mat<f64>,
    /// The energy of the best start, at first and after each step.
    pub loss: LossCurve,
    /// The optimiser.
    pub optimizer: Optimizer,
    /// The most steps that a start took.
    pub steps: usize,
    /// The learning rate, as given or as chosen. L-BFGS has none.
    pub learning_rate: Option<f64>,
    /// The seed of the starts.
    pub seed: u64,
    /// The number of qubits.
    pub qubits: usize,
    /// The number of trainable parameters.
    pub parameters: usize,
    /// What simulated the circuit.
    pub simulator: &'static str,
    /// An estimate of the error of each energy. It is 0 if nothing was dropped, and `None` if it is unknown.
    /// A truncated energy may lie below the true one.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those energies, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(crate) weight_names: Vec<String>,
}

impl MinimizeReport {
    /// All of [`theta`](Self::theta), for another job to take.
    pub fn weights(&self) -> NetworkWeights {
        NetworkWeights::trained(&self.theta, self.best_start, &[])
    }

    /// The best start as OpenQASM 3, with its parameters put in. `model` is the one that was minimised.
    ///
    /// # Errors
    /// If the model has another number of parameters, or no form in OpenQASM.
    pub fn circuit(&self, model: &Model) -> Result<String> {
        let shape = Shape { circuit: self.parameters, weights: 0, biases: 0, outputs: 1 };
        crate::train::circuit(model, shape, self.weights().best()?)
    }
}

/// Makes the expectation of the observable as small as the optimiser can, for a model that takes no data.
///
/// ```
/// use qntk::{Estimator, MinimizeOptions};
///
/// let qasm = "OPENQASM 3; input float t; qubit q; ry(t) q;";
/// let estimator = Estimator::new(qntk::read_model(qasm, "3 Z0 + 4 X0")?, Default::default());
/// let report = qntk::minimize(&estimator, &MinimizeOptions::default())?;
/// assert!((report.energy + 5.0).abs() < 1e-9);
/// # Ok::<(), qntk::Error>(())
/// ```
///
/// # Errors
/// If an option is out of range, the model has data or more than one plain output, or no simulator takes it.
pub fn minimize(estimator: &Estimator, options: &MinimizeOptions) -> Result<MinimizeReport> {
    minimize_with(estimator, options, None)
}

/// The same with a [`Keeper`], so that the run can be saved, stopped and taken up again.
///
/// # Errors
/// As [`minimize`], and [`Error::Checkpoint`] if the keeper's is of another job.
pub fn minimize_resumably(
    estimator: &Estimator,
    options: &MinimizeOptions,
    keeper: &dyn Keeper,
) -> Result<MinimizeReport> {
    minimize_with(estimator, options, Some(keeper))
}

fn minimize_with(
    estimator: &Estimator,
    options: &MinimizeOptions,
    keeper: Option<&dyn Keeper>,
) -> Result<MinimizeReport> {
    options.check()?;
    let (model, options) = (estimator.model(), &options.as_training());
    check_is_an_energy(model)?;
    let task = &Task::minimising(model, options)?;
    let mut run = Request { estimator, task, options, keeper }.run(|| Ok(0.0))?;
    let (warnings, best) = (run.warnings()?, &run.starts[run.best_start()]);
    Ok(MinimizeReport {
        energy: best.loss,
        energies: run.starts.iter().map(|start| start.loss).collect(),
        best_start: run.best_start(),
        theta: run.theta(),
        loss: mean_curve([&best.losses[..]].into_iter()),
        optimizer: options.optimizer,
        steps: run.steps(),
        learning_rate: run.learning_rate(),
        seed: estimator.settings().seed,
        qubits: model.qubits(),
        parameters: model.parameters(),
        simulator: run.trainer.learner.simulator(),
        simulation_error: run.finished.accuracy.error,
        words: run.finished.accuracy.words,
        warnings,
        weight_names: model.circuit().parameter_names().to_vec(),
    })
}

fn check_is_an_energy(model: &Model) -> Result<()> {
    Err(Error::Data(match model.columns() {
        None => "the circuit starts from amplitudes, and an energy has no rows; prepare the state with gates".into(),
        Some(1..) => format!(
            "the circuit takes data ({}), and an energy has no rows; put numbers in their place, or make \
             them trainable by naming another family with the setting `data`",
            list(model.circuit().feature_names())
        ),
        Some(0) if model.observables().len() > 1 => {
            "an energy is one observable, and the model has several; give their sum".into()
        }
        Some(0) if !model.is_plain() => {
            "an energy with a trainable readout or bias has no least value; leave out the setting `readout` \
             and the setting `bias`".into()
        }
        Some(0) => return Ok(()),
    }))
}
