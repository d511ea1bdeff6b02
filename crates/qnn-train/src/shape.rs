use qnn_circuit::Model;
use qnn_circuit::pauli::{self, Observable, Product};
use qnn_sim::{Estimated, Evaluation};
use qntk_kernel::{Mat, dense};

/// Where the parameters of one network stand: first the circuit's, then the readout's weights,
/// output after output, and then the biases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The circuit's parameters.
    pub circuit: usize,
    /// The weights of the readout, if there is one.
    pub weights: usize,
    /// The biases: none, or one for each output.
    pub biases: usize,
    /// The outputs.
    pub outputs: usize,
}

/// The parameters of one network.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    /// Those of the circuit.
    pub circuit: &'a [f64],
    pub(crate) weights: &'a [f64],
    pub(crate) biases: &'a [f64],
}

impl Shape {
    /// For labels of so many `columns`.
    pub fn new(model: &Model, columns: usize) -> Self {
        let observables = model.observables().len();
        let outputs = if model.has_readout() { columns } else { observables };
        Self {
            circuit: model.parameters(),
            weights: if model.has_readout() { outputs * observables } else { 0 },
            biases: if model.has_bias() { outputs } else { 0 },
            outputs,
        }
    }

    /// That of a network with about so many `parameters`, whose number tells the outputs of a readout.
    pub fn nearest(model: &Model, parameters: usize) -> Self {
        let behind = parameters.saturating_sub(model.parameters());
        Self::new(model, behind.div_ceil(model.weights_of_an_output()).max(1))
    }

    /// All of them.
    pub fn parameters(self) -> usize {
        self.circuit + self.weights + self.biases
    }

    /// The parts of θ.
    ///
    /// # Panics
    /// If θ is too short.
    pub fn split(self, theta: &[f64]) -> Parts<'_> {
        let (circuit, layer) = theta.split_at(self.circuit);
        let (weights, biases) = layer.split_at(self.weights);
        Parts { circuit, weights, biases }
    }

    /// The derivatives of each output of each row by all parameters, and then by any open inputs, from
    /// what was `measured` of each observable.
    pub(crate) fn jacobian(
        self,
        parts: Parts<'_>,
        measured: &[Estimated],
    ) -> Result<Mat<f64>, qntk_kernel::Error> {
        let rows = measured[0].rows.len();
        let inputs = measured[0].rows.first().map_or(0, |row| row.gradient.len() - self.circuit);
        dense::check_size(rows * self.outputs, self.parameters() + inputs)?;
        let mut jacobian = Mat::zeros(rows * self.outputs, self.parameters() + inputs);
        for output in 0..self.outputs {
            let mixture = parts.mixture(output, measured.len());
            for row in 0..rows {
                let mut derivatives = jacobian.row_mut(row * self.outputs + output);
                for &(weight, observable) in &mixture {
                    let Evaluation { value, gradient } = &measured[observable].rows[row];
                    let places = (0..self.circuit).chain(self.parameters()..);
                    places.zip(gradient).for_each(|(at, own)| derivatives[at] += weight * own);
                    if self.weights > 0 {
                        derivatives[self.circuit + output * measured.len() + observable] = *value;
                    }
                }
                if self.biases > 0 {
                    derivatives[self.circuit + self.weights + output] = 1.0;
                }
            }
        }
        Ok(jacobian)
    }
}

impl Parts<'_> {
    pub(crate) fn bias(self, output: usize) -> f64 {
        self.biases.get(output).copied().unwrap_or(0.0)
    }

    /// The weight and the number of each of so many `observables` that an output is made of.
    pub(crate) fn mixture(self, output: usize, observables: usize) -> Vec<(f64, usize)> {
        match self.weights.chunks(observables).nth(output) {
            Some(weights) => weights.iter().copied().zip(0..).collect(),
            None => vec![(1.0, output)],
        }
    }

    /// The observable whose expectation is an output of the `model`.
    ///
    /// # Errors
    /// If a coefficient overflows.
    pub fn observable(self, model: &Model, output: usize) -> Result<Observable, pauli::Error> {
        let all = model.observables();
        let terms = self.mixture(output, all.len()).into_iter().flat_map(|(weight, observable)| {
            all[observable].all_terms().map(move |(coefficient, term)| (weight * coefficient, term))
        });
        let bias = self.biases.get(output).map(|&bias| (bias, Product::default()));
        Observable::new(terms.chain(bias))
    }
}
