//! One real network at given weights.

use qnn_sim::{Resources, Wanted};
use qnn_train::{Learner, Outputs, Shape};
use serde::Serialize;

use crate::matrix::{by_rows, by_rows_if_any};
use crate::wording::count;
use crate::{Error, Estimator, Mat, MatRef, Model, Result, Warning};

/// A derivative is held by its simulator, in a matrix, and in the report.
const COPIES_OF_GRADIENTS: usize = 3;

/// What [`evaluate`] gives beside the values.
#[derive(Clone, Debug, Default, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct EvaluateOptions {
    /// The derivatives by the weights.
    pub gradient: bool,
    /// The derivatives by the data.
    pub data_gradient: bool,
}

/// A real network on some rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvaluateReport {
    /// The number of qubits.
    pub qubits: usize,
    /// The number of weights, with those of any readout and bias.
    pub parameters: usize,
    /// Rows × outputs.
    #[serde(serialize_with = "by_rows")]
    pub values: Mat<f64>,
    /// If they were asked for: a row for each row × outputs + output, and a column for each weight.
    #[serde(serialize_with = "by_rows_if_any", skip_serializing_if = "Option::is_none")]
    pub gradients: Option<Mat<f64>>,
    /// The same with a column for each column of the data.
    #[serde(serialize_with = "by_rows_if_any", skip_serializing_if = "Option::is_none")]
    pub data_gradients: Option<Mat<f64>>,
    /// What simulated the network.
    pub simulator: &'static str,
    /// An estimate of the rms error of the simulated outputs. It is 0 if nothing was dropped, and `None`
    /// if it is unknown.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those outputs, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
    /// With gradients: the same for the length of the error of one row's derivatives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gradient_error: Option<Option<f64>>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(crate) weight_names: Vec<String>,
    #[serde(skip)]
    pub(crate) data_names: Vec<String>,
}

/// The outputs of the estimator's model on some `inputs`, by the simulator of its settings.
///
/// The `weights` are those of the circuit, then those of any readout, output after output, and then
/// any biases, as [`train`](crate::train) gives them. Their number tells the outputs of a readout.
///
/// ```
/// use qntk::{Estimator, EvaluateOptions};
///
/// let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;";
/// let estimator = Estimator::new(qntk::read_model(qasm, "Z0")?, Default::default());
/// let options = EvaluateOptions::default().with_gradient(true);
/// let report = qntk::evaluate(&estimator, qntk::rows(&[0.5], 1)?, &[0.3], &options)?;
/// assert!((report.values[(0, 0)] - 0.8f64.cos()).abs() < 1e-12);
/// assert_eq!(report.simulation_error, Some(0.0));
/// # Ok::<(), qntk::Error>(())
/// ```
///
/// # Errors
/// If the weights or the rows do not suit the model, or no simulator takes it.
pub fn evaluate(
    estimator: &Estimator,
    inputs: MatRef<'_, f64>,
    weights: &[f64],
    options: &EvaluateOptions,
) -> Result<EvaluateReport> {
    let (model, settings) = (estimator.model(), estimator.settings());
    let shape = shape(model, weights)?;
    // The derivatives by the data are those by shifts of it, which follow the circuit's own weights.
    let shifted = options.data_gradient.then(|| model.with_shifted_inputs()).transpose()?;
    let shifts = shifted.as_ref().map_or(0, Model::features);
    let (own, layer) = weights.split_at(shape.circuit);
    let theta = [own, &vec![0.0; shifts], layer].concat();

    let has_gradients = options.gradient || options.data_gradient;
    let each = if has_gradients { COPIES_OF_GRADIENTS * theta.len() } else { 1 };
    let numbers = inputs
        .nrows()
        .saturating_mul(shape.outputs.max(model.observables().len()))
        .saturating_mul(each);
    estimator
        .context()
        .memory()
        .check("the results of this many rows", numbers.saturating_mul(size_of::<f64>()) as u64)?;

    let resources =
        Resources { gradients: inputs.nrows() as f64, ..settings.resources(estimator.context())? };
    let learner = Learner::new(
        shifted.as_ref().unwrap_or(model),
        inputs,
        shape.outputs,
        settings.simulator,
        &resources,
    )?;
    let wanted = if has_gradients { Wanted::Gradients } else { Wanted::Values };
    let Outputs { values, gradients, accuracy, .. } =
        learner.evaluate(&theta, &Vec::from_iter(0..inputs.nrows()), wanted)?;
    let by_weights = |all: &Mat<f64>| {
        Mat::from_fn(all.nrows(), weights.len(), |row, at| {
            all[(row, if at < own.len() { at } else { at + shifts })]
        })
    };
    let all = |is_wanted: bool| gradients.first().filter(|_| is_wanted);
    Ok(EvaluateReport {
        qubits: model.qubits(),
        parameters: weights.len(),
        values,
        gradients: all(options.gradient).map(by_weights),
        data_gradients: all(options.data_gradient)
            .map(|all| all.subcols(own.len(), shifts).to_owned()),
        simulator: learner.simulator(),
        simulation_error: accuracy.error,
        words: accuracy.words,
        gradient_error: has_gradients.then_some(accuracy.gradient_error),
        warnings: Vec::from_iter(Warning::imprecise_simulation(accuracy)),
        weight_names: weight_names(model, shape),
        data_names: model.circuit().feature_names().to_vec(),
    })
}

/// The shape of the network that has these weights.
fn shape(model: &Model, weights: &[f64]) -> Result<Shape> {
    if let Some(place) = weights.iter().position(|weight| !weight.is_finite()) {
        return Err(Error::Data(format!(
            "weight {place} (from 0) is {}; give finite ones",
            weights[place]
        )));
    }
    let an_output = model.observables().len() + usize::from(model.has_bias());
    let shape =
        Shape::new(model, (weights.len().saturating_sub(model.parameters()) / an_output).max(1));
    if shape.parameters() == weights.len() {
        return Ok(shape);
    }
    let beside = match (model.has_readout(), model.has_bias()) {
        (true, _) => format!(", and then {an_output} for each output of the readout"),
        (false, true) => format!(", and then {} of bias", shape.biases),
        (false, false) => String::new(),
    };
    Err(Error::Data(format!(
        "{} given; give the circuit's {}{beside}",
        count(weights.len(), "weight"),
        shape.circuit
    )))
}

fn weight_names(model: &Model, shape: Shape) -> Vec<String> {
    let observables = model.observables().len();
    let readout =
        (0..shape.weights).map(|at| format!("readout[{}][{}]", at / observables, at % observables));
    let biases = (0..shape.biases).map(|output| format!("bias[{output}]"));
    model.circuit().parameter_names().iter().cloned().chain(readout).chain(biases).collect()
}
