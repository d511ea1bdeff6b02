//! One whole network: a circuit, its observables, and any readout and bias.

use pauli::{Observable, Product};
use qnn_circuit::Network;
use qntk_kernel::dense::product;

use crate::{Error, Estimator, Init, Mat, MatRef, Model, Result, Split};

/// The readouts draw from the streams with this bit set, which no circuit's parameters use.
const READOUT_STREAMS: u64 = 1 << 63;

/// Where the parameters of one network stand: first the circuit's, then the readout's weights,
/// output after output, and then the biases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) circuit: usize,
    pub(crate) weights: usize,
    pub(crate) biases: usize,
    pub(crate) outputs: usize,
}

/// The parameters of one network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts<'a> {
    pub(crate) circuit: &'a [f64],
    pub(crate) weights: &'a [f64],
    pub(crate) biases: &'a [f64],
}

impl Shape {
    /// For labels of so many `columns`.
    pub(crate) fn new(model: &Model, columns: usize) -> Self {
        let observables = model.observables().len();
        let outputs = if model.has_readout() { columns } else { observables };
        Self {
            circuit: model.parameters(),
            weights: if model.has_readout() { outputs * observables } else { 0 },
            biases: if model.has_bias() { outputs } else { 0 },
            outputs,
        }
    }

    pub(crate) fn parameters(self) -> usize {
        self.circuit + self.weights + self.biases
    }

    pub(crate) fn split(self, theta: &[f64]) -> Parts<'_> {
        let (circuit, layer) = theta.split_at(self.circuit);
        let (weights, biases) = layer.split_at(self.weights);
        Parts { circuit, weights, biases }
    }
}

impl Parts<'_> {
    pub(crate) fn bias(self, output: usize) -> f64 {
        self.biases.get(output).copied().unwrap_or(0.0)
    }

    /// The observable whose expectation is an output of the `model`.
    pub(crate) fn observable(self, model: &Model, output: usize) -> Result<Observable> {
        let all = model.observables();
        let mixed: Vec<(f64, &Observable)> = match self.weights.chunks(all.len()).nth(output) {
            Some(weights) => weights.iter().copied().zip(all).collect(),
            None => vec![(1.0, &all[output])],
        };
        let terms = mixed.into_iter().flat_map(|(weight, observable)| {
            observable.all_terms().map(move |(coefficient, term)| (weight * coefficient, term))
        });
        let bias = self.biases.get(output).map(|&bias| (bias, Product::default()));
        Observable::new(terms.chain(bias)).map_err(|cause| Error::Training(cause.to_string()))
    }
}

#[derive(Debug)]
pub(super) struct Learner {
    /// The light cones of each observable, at the training and then the test rows.
    observables: Vec<Network>,
    pub(super) shape: Shape,
}

impl Learner {
    pub(super) fn new(model: &Model, split: Split<'_>, columns: usize) -> Result<Self> {
        let cones = |at: usize| Ok(Network::new(split.bind(&model.select(&[at]))?)?);
        let observables = (0..model.observables().len()).map(cones).collect::<Result<_>>()?;
        Ok(Self { observables, shape: Shape::new(model, columns) })
    }

    /// Whether one row alone keeps the threads busy.
    pub(super) fn is_wide(&self) -> bool {
        self.observables.iter().any(Network::is_wide)
    }

    /// The memory of its state vectors, which each observable keeps.
    pub(super) fn bytes(&self) -> u64 {
        self.observables.iter().map(Network::bytes).sum()
    }

    /// The start with this `index`.
    pub(super) fn draw(&self, estimator: &Estimator, index: u64) -> Result<Vec<f64>> {
        let mut theta =
            estimator.settings().draw(estimator.model().circuit().parameter_names(), index)?;
        let spread = Init::Normal((self.observables.len() as f64).sqrt().recip());
        let seed = estimator.settings().seed;
        theta.extend(spread.draw(self.shape.weights, seed, READOUT_STREAMS | index)?);
        theta.resize(self.shape.parameters(), 0.0);
        Ok(theta)
    }

    /// Rows × outputs, for networks whose parameters stand one after the other.
    pub(super) fn side_by_side(&self, theta: &[f64], rows: &[usize]) -> Result<Mat<f64>> {
        let (networks, outputs) = (theta.chunks(self.shape.parameters()), self.shape.outputs);
        let mut values = Mat::zeros(rows.len(), networks.len() * outputs);
        for (network, parts) in networks.map(|theta| self.shape.split(theta)).enumerate() {
            let own = self.read_out(parts, self.measure(parts, rows)?.as_ref());
            values.subcols_mut(network * outputs, outputs).copy_from(own);
        }
        Ok(values)
    }

    /// The values on the first rows, and the gradient of a loss whose derivative by each `slope`
    /// makes from a row, an output and its value.
    pub(super) fn values_and_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        slope: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let parts = self.shape.split(theta);
        let slopes_at = |values: &Mat<f64>| {
            Mat::from_fn(rows.len(), values.ncols(), |row, at| slope(row, at, values[(row, at)]))
        };
        let (values, mut gradient);
        if parts.weights.is_empty() {
            // Each observable is an output, so one pass gives its values and its gradient.
            let measured;
            (measured, gradient) = self
                .pull_back(parts, rows, |row, at, value| slope(row, at, value + parts.bias(at)))?;
            values = self.read_out(parts, measured.as_ref());
        } else {
            let measured = self.measure(parts, rows)?;
            values = self.read_out(parts, measured.as_ref());
            let slopes = slopes_at(&values);
            let by_observable = product(slopes.as_ref(), self.weights(parts))?;
            gradient = self.pull_back(parts, rows, |row, at, _| by_observable[(row, at)])?.1;
            let by_weight = product(slopes.transpose(), measured.as_ref())?;
            gradient.extend(by_weight.row_iter().flat_map(|output| output.iter().copied()));
        }
        if !parts.biases.is_empty() {
            gradient.extend(slopes_at(&values).col_iter().map(|output| output.sum()));
        }
        Ok((values, gradient))
    }

    /// Rows × observables.
    fn measure(&self, parts: Parts<'_>, rows: &[usize]) -> Result<Mat<f64>> {
        let columns = self.observables.iter().map(|cones| Ok(cones.values(parts.circuit, rows)?));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        Ok(Mat::from_fn(rows.len(), columns.len(), |row, at| columns[at][row]))
    }

    /// The same, and the circuit's gradient for a `slope` by each observable.
    fn pull_back(
        &self,
        parts: Parts<'_>,
        rows: &[usize],
        slope: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let mut measured = Mat::zeros(rows.len(), self.observables.len());
        let mut gradient = vec![0.0; parts.circuit.len()];
        for (at, cones) in self.observables.iter().enumerate() {
            let slope = |row, value| slope(row, at, value);
            let (values, own) = cones.values_and_weighted_gradient(parts.circuit, rows, slope)?;
            measured.col_as_slice_mut(at).copy_from_slice(&values);
            gradient.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        }
        Ok((measured, gradient))
    }

    /// Outputs × observables.
    fn weights<'a>(&self, parts: Parts<'a>) -> MatRef<'a, f64> {
        MatRef::from_row_major_slice(parts.weights, self.shape.outputs, self.observables.len())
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
