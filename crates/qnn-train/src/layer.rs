//! A network as one layer of another program's model.

mod pilots;
mod truncation;

use std::sync::{Arc, Mutex, PoisonError};

use pilots::Pilots;
use qnn_circuit::Model;
use qnn_sim::{Resources, SimulatorChoice};
use qntk_kernel::dense::check_finite;
use qntk_kernel::{Mat, MatRef};
pub use truncation::Truncation;
use truncation::{Place, Watch};

use crate::inputs::{check_by_inputs, explained};
use crate::{Learner, Parts, Result, Shape};

/// The simulators are chosen for batches of this many rows, whatever the first one has.
const TYPICAL_BATCH: usize = 64;

/// A quantum network that any library of automatic differentiation can train: [`forward`](Self::forward)
/// gives its outputs on a batch of rows, and [`backward`](Self::backward) takes the derivatives of a loss
/// back to its weights and its inputs.
///
/// The caller keeps the weights, in the order of a [`Shape`]. The first call prepares the cheapest
/// simulator of each observable, and all later calls use those. Calls from several threads take turns.
///
/// ```
/// use qnn_train::Layer;
/// use qnn_train::qnn_circuit::{Circuit, Expr, Model, pauli::PauliWord};
/// use qntk_kernel::rows;
///
/// // The output is cos(x + θ).
/// let mut circuit = Circuit::new(1, 1);
/// circuit.ry(Expr::input(0), 0).trainable(PauliWord::y(0));
/// let layer = Layer::new(Model::new(circuit, PauliWord::z(0))?);
///
/// let (weights, inputs) = ([0.3], rows(&[0.5, 1.5], 1)?);
/// let outputs = layer.forward(&weights, inputs)?;
/// assert!((outputs[(1, 0)] - 1.8f64.cos()).abs() < 1e-12);
///
/// // The loss is the first output, and twice the second.
/// let gradients = layer.backward(&weights, inputs, rows(&[1.0, 2.0], 1)?)?;
/// assert!((gradients.by_weights[0] + 0.8f64.sin() + 2.0 * 1.8f64.sin()).abs() < 1e-12);
/// assert!((gradients.by_inputs?[(0, 0)] + 0.8f64.sin()).abs() < 1e-12);
/// assert!(layer.truncation().is_none());
/// # Ok::<(), qnn_train::Error>(())
/// ```
#[derive(Debug)]
pub struct Layer {
    model: Arc<Model>,
    simulator: SimulatorChoice,
    resources: Resources,
    prepared: Mutex<Option<Prepared>>,
}

/// What [`Layer::backward`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gradients {
    /// The derivative of the loss by each weight.
    pub by_weights: Vec<f64>,
    /// That by each entry of the inputs. There is none by bits or integers, nor where it is infinite.
    pub by_inputs: Result<Mat<f64>>,
}

/// The simulators for inputs of one width and weights of one shape.
#[derive(Debug)]
struct Prepared {
    learner: Learner,
    columns: usize,
    /// There are none unless a simulator truncates.
    pilots: Option<Pilots>,
    watch: Watch,
}

impl Layer {
    /// The layer of a model, with an output for each observable or for each row of its readout.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        let (simulator, resources, prepared) = Default::default();
        Self { model: model.into(), simulator, resources, prepared }
    }

    /// With another simulator than the cheapest.
    #[must_use]
    pub fn with_simulator(self, simulator: SimulatorChoice) -> Self {
        Self { simulator, prepared: Mutex::default(), ..self }
    }

    /// With another memory, precision, or number of Pauli words.
    #[must_use]
    pub fn with_resources(self, resources: Resources) -> Self {
        Self { resources, prepared: Mutex::default(), ..self }
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Rows × outputs. Where the circuit is too wide to be exact, look at the [`truncation`](Self::truncation).
    ///
    /// # Errors
    /// If the weights or the inputs do not suit the model, or no simulator takes it.
    pub fn forward(&self, weights: &[f64], inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.run(weights, inputs, |Prepared { learner, watch, .. }, parts, rows| {
            let measured = learner.measure(parts, rows)?;
            if !learner.is_exact() {
                let (place, precision) = (Place::new(parts, inputs), self.resources.precision);
                watch.note(learner, parts, rows, measured.as_ref(), place, precision)?;
            }
            Ok(learner.read_out(parts, measured.as_ref()))
        })
    }

    /// The gradients of a loss, from its derivatives `by_outputs` at these weights and inputs.
    ///
    /// # Errors
    /// As [`forward`](Self::forward), and if those derivatives are not rows × outputs or not finite.
    pub fn backward(
        &self,
        weights: &[f64],
        inputs: MatRef<'_, f64>,
        by_outputs: MatRef<'_, f64>,
    ) -> Result<Gradients> {
        check_finite("the derivatives by the outputs", by_outputs)?;
        let mut by_weights =
            self.run(weights, inputs, |Prepared { learner, .. }, parts, rows| {
                let check = qntk_kernel::Error::check_shape;
                check("rows of the derivatives by the outputs", rows.len(), by_outputs.nrows())?;
                check(
                    "derivatives by the outputs of a row",
                    learner.shape().outputs,
                    by_outputs.ncols(),
                )?;
                let measured = if self.model.has_readout() {
                    learner.measure(parts, rows)?
                } else {
                    Mat::new()
                };
                learner.gradient(parts, rows, measured.as_ref(), by_outputs)
            })?;
        let by_inputs = by_weights.split_off(weights.len());
        let by_inputs = MatRef::from_row_major_slice(&by_inputs, inputs.nrows(), inputs.ncols());
        Ok(Gradients {
            by_weights,
            by_inputs: check_by_inputs(&self.model, by_inputs, 1).map(|()| by_inputs.to_owned()),
        })
    }

    /// What was last measured of the error of its outputs, or `None` if it drops nothing. That is measured in
    /// the calls 1, 2, 4 and so on of [`forward`](Self::forward), from 256 on in every 256th, and whenever
    /// the weights have moved far or the inputs have another scale.
    pub fn truncation(&self) -> Option<Truncation> {
        self.prepared.lock().unwrap_or_else(PoisonError::into_inner).as_ref()?.watch.latest()
    }

    /// Does the `work` on the simulators, with the numbers that the `inputs` have among their rows.
    fn run<T>(
        &self,
        weights: &[f64],
        inputs: MatRef<'_, f64>,
        work: impl FnOnce(&mut Prepared, Parts<'_>, &[usize]) -> Result<T>,
    ) -> Result<T> {
        let shape = Shape::nearest(&self.model, weights.len());
        qntk_kernel::Error::check_shape("weights", shape.parameters(), weights.len())?;
        check_finite("the weights", MatRef::from_row_major_slice(weights, weights.len(), 1))?;
        check_finite("the inputs", inputs)?;
        qntk_kernel::Error::check_enough("input rows", 1, inputs.nrows())?;

        let mut kept = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        let suits =
            |known: &Prepared| (known.columns, known.learner.shape()) == (inputs.ncols(), shape);
        let prepared = kept.take().filter(suits).map_or_else(|| self.prepare(inputs, shape), Ok)?;
        let prepared = kept.insert(prepared);

        let pilots = prepared
            .pilots
            .as_mut()
            .map_or(inputs.subrows(0, 0), |pilots| pilots.for_batch(inputs));
        let rows = Vec::from_iter(pilots.nrows()..pilots.nrows() + inputs.nrows());
        prepared.learner.set_inputs(&[pilots, inputs]);
        work(prepared, shape.split(weights), &rows).map_err(|error| {
            prepared.pilots.iter_mut().for_each(Pilots::forget);
            explained(error, &self.model, inputs)
        })
    }

    fn prepare(&self, inputs: MatRef<'_, f64>, shape: Shape) -> Result<Prepared> {
        let resources = Resources { rows_at_once: TYPICAL_BATCH, ..self.resources.clone() };
        let learner =
            Learner::open(&self.model, inputs, shape.outputs, self.simulator, &resources)?;
        Ok(Prepared {
            pilots: (!learner.is_exact()).then(|| Pilots::new(inputs.ncols())),
            learner: learner.following(&Vec::from_iter(0..Pilots::ROWS), &[]),
            columns: inputs.ncols(),
            watch: Watch::default(),
        })
    }
}
