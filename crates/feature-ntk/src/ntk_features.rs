use qntk_kernel::{Blocks, Error, Kernel, Mat, MatRef, Prior, dense};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::layer::{Layer, finite};
use crate::{Activation, FeatureMap, Weights};

/// The parameters θ₀ at which NTK regression starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_start)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Start {
    /// θ₀ = 0.
    #[default]
    Zero,
    /// θ₀ = vec(W₀), as the paper prints it. The initial output grows with the width, and can
    /// dwarf labels of size 1.
    Weights,
}

fn unknown_start(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Start>("start", text)
}

/// The NTK features z ⊗ φ′(W₀z) of a two-layer network, (6.2) and (6.3).
///
/// Feature j·k + i belongs to input column j and neuron i. The kernel is (x·y)(φ′(W₀x)·φ′(W₀y)),
/// and never forms the k·d features.
#[derive(Clone, Debug)]
pub struct NtkFeatures {
    layer: Layer,
    start: Start,
}

impl NtkFeatures {
    /// The features at the weights W₀, for training that starts from zero.
    pub fn new(weights: Weights, activation: Activation) -> Self {
        Self { layer: Layer { weights, function: activation.derivative }, start: Start::Zero }
    }

    /// Sets where training starts.
    #[must_use]
    pub fn with_start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// φ(z)·vec(W₀) = Σᵢ (W₀z)ᵢ φ′((W₀z)ᵢ).
    fn outputs_at_weights(&self, inputs: MatRef<'_, f64>) -> Result<Vec<f64>, Error> {
        let [sum] = self.layer.sum([(inputs.nrows(), 1)], |block| {
            let fields = block.fields(inputs)?;
            let output = |row| fields.row(row).iter().map(|&t| t * self.layer.function.at(t)).sum();
            Ok([Mat::from_fn(inputs.nrows(), 1, |row, _| output(row))])
        })?;
        Ok(sum.col_as_slice(0).to_vec())
    }
}

impl FeatureMap for NtkFeatures {
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let width = self.layer.weights.width();
        let count = width.saturating_mul(self.layer.weights.columns());
        dense::check_size(inputs.nrows().max(1), count)?;
        let derivatives = self.layer.outputs(inputs)?;
        let feature = |row, at| inputs[(row, at / width)] * derivatives[(row, at % width)];
        finite(Mat::from_fn(inputs.nrows(), count, feature))
    }

    fn initial_parameters(&self) -> Result<Option<Vec<f64>>, Error> {
        if self.start == Start::Zero {
            return Ok(None);
        }
        let weights = self.layer.weights.transposed(0..self.layer.weights.width())?;
        Ok(Some(weights.row_iter().flat_map(|row| row.iter().copied()).collect()))
    }
}

impl Kernel for NtkFeatures {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        hadamard(self.layer.products(x, y)?, &dense::product(x, y.transpose())?)
    }

    fn gram(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let [derivatives, _] = self.layer.train_and_cross(x, x.subrows(0, 0))?;
        hadamard(derivatives, &dense::gram(x)?)
    }

    fn prior(
        &self,
        train: MatRef<'_, f64>,
        test: MatRef<'_, f64>,
    ) -> Result<Box<dyn Prior>, Error> {
        let [within, cross] = self.layer.train_and_cross(train, test)?;
        let blocks = Blocks::new(
            hadamard(within, &dense::gram(train)?)?,
            hadamard(cross, &dense::product(test, train.transpose())?)?,
        )?;
        Ok(Box::new(match self.start {
            Start::Zero => blocks,
            Start::Weights => blocks.with_mean(
                [self.outputs_at_weights(train)?, self.outputs_at_weights(test)?].concat(),
            )?,
        }))
    }
}

fn hadamard(mut matrix: Mat<f64>, factors: &Mat<f64>) -> Result<Mat<f64>, Error> {
    for column in 0..matrix.ncols() {
        let pairs = matrix.col_as_slice_mut(column).iter_mut().zip(factors.col_as_slice(column));
        pairs.for_each(|(entry, factor)| *entry *= factor);
    }
    dense::check_finite("the kernel", matrix.as_ref())?;
    Ok(matrix)
}
