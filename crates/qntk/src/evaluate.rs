//! One real network at given weights.

use qnn_sim::{Resources, Wanted};
use qnn_train::{Learner, Outputs};
use serde::Serialize;

use crate::matrix::{by_rows, by_rows_if_any};
use crate::{Estimator, Mat, MatRef, NetworkWeights, Result, Warning, weights};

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
    /// The number of weights of one network, with those of any readout and bias.
    pub parameters: usize,
    /// The number of networks, each of which gives one output if there are several.
    pub networks: usize,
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
/// The `weights` are those of [one start](NetworkWeights::best), as [`train`](crate::train) gives them. Their
/// number tells the outputs of a readout, or else the networks.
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
    weights: impl Into<NetworkWeights>,
    options: &EvaluateOptions,
) -> Result<EvaluateReport> {
    let (model, settings) = (estimator.model(), estimator.settings());
    let weights = weights.into();
    let weights = weights.best()?;
    let (shape, networks) = weights::layout(model, weights)?;
    let each = shape.parameters();
    let data = if options.data_gradient { inputs.ncols() } else { 0 };

    let has_gradients = options.gradient || options.data_gradient;
    let an_output = if has_gradients { COPIES_OF_GRADIENTS * networks * (each + data) } else { 1 };
    let numbers = inputs
        .nrows()
        .saturating_mul(networks * shape.outputs.max(model.observables().len()))
        .saturating_mul(an_output);
    estimator
        .context()
        .memory()
        .check("the results of this many rows", numbers.saturating_mul(size_of::<f64>()) as u64)?;

    let resources =
        Resources { gradients: inputs.nrows() as f64, ..settings.resources(estimator.context())? };
    let prepare = if options.data_gradient { Learner::open } else { Learner::new };
    let learner = prepare(model, inputs, shape.outputs, settings.simulator, &resources)?;
    let wanted = if has_gradients { Wanted::Gradients } else { Wanted::Values };
    let Outputs { values, gradients, accuracy, .. } = match options.data_gradient {
        true => learner.evaluate_open(model, inputs, weights)?,
        false => learner.evaluate(weights, &Vec::from_iter(0..inputs.nrows()), wanted)?,
    };
    // Several networks have one output each, which owes nothing to the weights of the others.
    let rows = inputs.nrows() * networks * shape.outputs;
    let derivative = |row: usize, at: usize| gradients[row % networks][(row / networks, at)];
    let by_weight = |row: usize, column: usize| match (column / each, column % each) {
        (network, _) if network != row % networks => 0.0,
        (_, at) => derivative(row, at),
    };
    let by_data = |row: usize, column: usize| derivative(row, each + column);
    let names = weights::names(model, shape);
    let of_network = |network| names.iter().map(move |name| format!("{name}_of_{network}"));
    Ok(EvaluateReport {
        qubits: model.qubits(),
        parameters: each,
        networks,
        values,
        gradients: options.gradient.then(|| Mat::from_fn(rows, weights.len(), by_weight)),
        data_gradients: options.data_gradient.then(|| Mat::from_fn(rows, data, by_data)),
        simulator: learner.simulator(),
        simulation_error: accuracy.error,
        words: accuracy.words,
        gradient_error: has_gradients.then_some(accuracy.gradient_error),
        warnings: Vec::from_iter(Warning::imprecise_simulation(accuracy)),
        weight_names: if networks > 1 {
            (0..networks).flat_map(of_network).collect()
        } else {
            names
        },
        data_names: match model.columns() {
            Some(_) => model.circuit().feature_names().to_vec(),
            None => (0..data).map(|column| format!("x[{column}]")).collect(),
        },
    })
}
