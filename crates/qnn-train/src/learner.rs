//! One whole network: a circuit, its observables, and any readout and bias.

use std::sync::Arc;

use qnn_circuit::{Init, Model};
use qnn_sim::{Resources, Simulator};
use qntk_kernel::dense::product;
use qntk_kernel::{Context, Mat, MatRef};

use crate::Result;
use crate::shape::{Parts, Shape};

/// Values alone take about this share of the work of a gradient.
const VALUES_OF_GRADIENT: f64 = 1.0 / 3.0;

/// The readouts draw from the streams with this bit set, which no circuit's parameters use.
const READOUT_STREAMS: u64 = 1 << 63;

/// A model at some inputs, ready to be trained. Its parameters have a [`Shape`].
#[derive(Debug)]
pub struct Learner {
    /// One for each observable.
    simulators: Vec<Box<dyn Simulator>>,
    shape: Shape,
    context: Context,
}

impl Learner {
    /// The model on the [cheapest](qnn_sim::cheapest) simulators. A readout has so many `outputs`.
    /// The `context` counts the work of every evaluation.
    ///
    /// # Errors
    /// If the model does not take the inputs, no simulator takes it, or it does not fit in memory.
    pub fn new(
        model: &Model,
        inputs: MatRef<'_, f64>,
        outputs: usize,
        context: &Context,
    ) -> Result<Self> {
        let resources = Resources { context: context.clone(), ..Resources::default() };
        let simulator = |observable: usize| {
            let entry = |row, column| inputs[(row, column)];
            let bound =
                model.select(&[observable]).bind_with(inputs.nrows(), inputs.ncols(), entry)?;
            Ok(qnn_sim::cheapest(&Arc::new(bound), &resources)?)
        };
        let simulators = (0..model.observables().len()).map(simulator).collect::<Result<_>>()?;
        let learner =
            Self { simulators, shape: Shape::new(model, outputs), context: context.clone() };
        context.memory().check(learner.simulators[0].cost().held, learner.bytes())?;
        Ok(learner)
    }

    /// Where its parameters stand.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether one row alone keeps the threads busy.
    pub fn fills_threads(&self) -> bool {
        self.simulators.iter().any(|simulator| simulator.cost().fills_threads)
    }

    /// The memory that its simulators keep.
    pub fn bytes(&self) -> u64 {
        self.simulators.iter().map(|simulator| simulator.cost().bytes).sum()
    }

    /// A start with these parameters of the `circuit`. Each pair of `seed` and `index` draws another
    /// readout, and the biases are zero.
    ///
    /// # Errors
    /// If the circuit has another number of parameters.
    pub fn start(&self, circuit: Vec<f64>, seed: u64, index: u64) -> Result<Vec<f64>> {
        qntk_kernel::Error::check_shape("parameters", self.shape.circuit, circuit.len())?;
        let (mut theta, spread) = (circuit, (self.simulators.len() as f64).sqrt().recip());
        theta.extend(Init::Normal(spread).draw(
            self.shape.weights,
            seed,
            READOUT_STREAMS | index,
        )?);
        theta.resize(self.shape.parameters(), 0.0);
        Ok(theta)
    }

    /// The largest [error](Simulator::error) of any observable in any of the networks, unless one is
    /// unknown.
    ///
    /// # Errors
    /// As [`values`](Self::values).
    pub fn simulation_error(&self, theta: &[f64], rows: &[usize]) -> Result<Option<f64>> {
        let mut largest = Some(0.0_f64);
        for theta in self.networks(theta)? {
            for simulator in &self.simulators {
                let error = simulator.error(self.shape.split(theta).circuit, rows)?;
                largest = largest.zip(error).map(|(largest, error)| largest.max(error));
            }
        }
        Ok(largest)
    }

    /// The parameters of each network, where they stand one after the other.
    pub(crate) fn networks<'t>(&self, theta: &'t [f64]) -> Result<std::slice::Chunks<'t, f64>> {
        let (each, found) = (self.shape.parameters(), theta.len());
        qntk_kernel::Error::check_shape("parameters", found.max(1).next_multiple_of(each), found)?;
        Ok(theta.chunks(each))
    }

    /// Rows × outputs, for networks whose parameters stand one after the other.
    ///
    /// # Errors
    /// If θ or a row does not suit the model.
    pub fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Mat<f64>> {
        let (networks, outputs) = (self.networks(theta)?, self.shape.outputs);
        let mut values = Mat::zeros(rows.len(), networks.len() * outputs);
        for (network, parts) in networks.map(|theta| self.shape.split(theta)).enumerate() {
            let own = self.read_out(parts, self.measure(parts, rows)?.as_ref());
            values.subcols_mut(network * outputs, outputs).copy_from(own);
        }
        Ok(values)
    }

    /// The values of one network, and the gradient of a loss whose derivative by each `derivative` makes
    /// from the place of a row, an output and its value.
    pub(crate) fn values_and_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        derivative: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let parts = self.shape.split(theta);
        let derivatives_at = |values: &Mat<f64>| {
            Mat::from_fn(rows.len(), values.ncols(), |row, at| {
                derivative(row, at, values[(row, at)])
            })
        };
        let (values, mut gradient);
        if parts.weights.is_empty() {
            // Each observable is an output, so one pass gives its values and its gradient.
            let measured;
            (measured, gradient) = self.pull_back(parts, rows, |row, at, value| {
                derivative(row, at, value + parts.bias(at))
            })?;
            values = self.read_out(parts, measured.as_ref());
        } else {
            let measured = self.measure(parts, rows)?;
            values = self.read_out(parts, measured.as_ref());
            let derivatives = derivatives_at(&values);
            let by_observable = product(derivatives.as_ref(), self.weights(parts))?;
            gradient = self.pull_back(parts, rows, |row, at, _| by_observable[(row, at)])?.1;
            let by_weight = product(derivatives.transpose(), measured.as_ref())?;
            gradient.extend(by_weight.row_iter().flat_map(|output| output.iter().copied()));
        }
        if !parts.biases.is_empty() {
            gradient.extend(derivatives_at(&values).col_iter().map(|output| output.sum()));
        }
        Ok((values, gradient))
    }

    /// Rows × observables.
    fn measure(&self, parts: Parts<'_>, rows: &[usize]) -> Result<Mat<f64>> {
        let column = |simulator: &dyn Simulator| {
            self.context
                .spend(VALUES_OF_GRADIENT * simulator.cost().operations * rows.len() as f64);
            Ok(simulator.values(parts.circuit, rows)?)
        };
        let columns = self.simulators.iter().map(|simulator| column(&**simulator));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        Ok(Mat::from_fn(rows.len(), columns.len(), |row, at| columns[at][row]))
    }

    /// The same, and the circuit's gradient for a `derivative` by each observable.
    fn pull_back(
        &self,
        parts: Parts<'_>,
        rows: &[usize],
        derivative: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let mut measured = Mat::zeros(rows.len(), self.simulators.len());
        let mut gradient = vec![0.0; parts.circuit.len()];
        for (at, simulator) in self.simulators.iter().enumerate() {
            self.context.spend(simulator.cost().operations * rows.len() as f64);
            let derivative = |row, value| derivative(row, at, value);
            let own = simulator.weighted_gradient(parts.circuit, rows, &derivative)?;
            measured.col_as_slice_mut(at).copy_from_slice(&own.values);
            gradient.iter_mut().zip(own.gradient).for_each(|(sum, own)| *sum += own);
        }
        Ok((measured, gradient))
    }

    /// Outputs × observables.
    fn weights<'a>(&self, parts: Parts<'a>) -> MatRef<'a, f64> {
        MatRef::from_row_major_slice(parts.weights, self.shape.outputs, self.simulators.len())
    }

    fn read_out(&self, parts: Parts<'_>, measured: MatRef<'_, f64>) -> Mat<f64> {
        let mixed = |row: usize, output: usize| match parts.weights {
            [] => measured[(row, output)],
            _ => self.weights(parts).row(output) * measured.row(row).transpose(),
        };
        Mat::from_fn(measured.nrows(), self.shape.outputs, |row, output| {
            mixed(row, output) + parts.bias(output)
        })
    }
}
