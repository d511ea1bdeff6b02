//! Sums over the neurons of a hidden layer, a block at a time.

use qntk_kernel::{Error, Mat, MatRef, dense};
use rayon::prelude::*;

use crate::Weights;
use crate::activation::Function;

/// The neurons in a block.
const BLOCK: usize = 1024;
/// The entries that all blocks in progress may hold together: 512 MiB.
const BUDGET: usize = 1 << 26;

/// The map z ↦ s(Wz), where s is φ for random features and φ′ for NTK features.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) weights: Weights,
    pub(crate) function: Function,
}

/// Some neurons of a layer.
pub(crate) struct Block<'a> {
    transposed: Mat<f64>,
    function: &'a Function,
}

impl Block<'_> {
    /// Wz for each row z.
    pub(crate) fn fields(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        Error::check_shape("columns of the inputs", self.transposed.nrows(), inputs.ncols())?;
        dense::check_finite("the input matrix", inputs)?;
        let fields = dense::product(inputs, self.transposed.as_ref())?;
        dense::check_finite("the product of inputs and weights", fields.as_ref())?;
        Ok(fields)
    }

    /// s(Wz) for each row z.
    pub(crate) fn outputs(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        Ok(self.function.map(self.fields(inputs)?))
    }
}

impl Layer {
    /// s(Wz) for each row z, all at once.
    pub(crate) fn outputs(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let transposed = self.weights.transposed(0..self.weights.width())?;
        finite(Block { transposed, function: &self.function }.outputs(inputs)?)
    }

    /// The inner products s(Wx)·s(Wy).
    pub(crate) fn products(
        &self,
        x: MatRef<'_, f64>,
        y: MatRef<'_, f64>,
    ) -> Result<Mat<f64>, Error> {
        let [sum] = self.sum([(x.nrows(), y.nrows())], |block| {
            Ok([dense::product(block.outputs(x)?.as_ref(), block.outputs(y)?.transpose())?])
        })?;
        Ok(sum)
    }

    /// The inner products within the training rows, and of the test rows with them, in one pass.
    pub(crate) fn train_and_cross(
        &self,
        train: MatRef<'_, f64>,
        test: MatRef<'_, f64>,
    ) -> Result<[Mat<f64>; 2], Error> {
        self.sum([train, test].map(|rows| (rows.nrows(), train.nrows())), |block| {
            let (train, test) = (block.outputs(train)?, block.outputs(test)?);
            Ok([dense::gram(train.as_ref())?, dense::product(test.as_ref(), train.transpose())?])
        })
    }

    /// Adds up `part` over the blocks. They run side by side and are added in order, so the
    /// bits do not depend on the number of threads.
    pub(crate) fn sum<const N: usize>(
        &self,
        shapes: [(usize, usize); N],
        part: impl Fn(&Block<'_>) -> Result<[Mat<f64>; N], Error> + Sync,
    ) -> Result<[Mat<f64>; N], Error> {
        let mut entries = self.weights.columns().saturating_mul(BLOCK);
        for (rows, columns) in shapes {
            dense::check_size(rows, columns)?;
            entries = entries.saturating_add(rows.saturating_mul(columns.saturating_add(BLOCK)));
        }
        let at_once = (BUDGET / entries).clamp(1, 4 * rayon::current_num_threads());
        let width = self.weights.width();
        let starts: Vec<_> = (0..width).step_by(BLOCK).collect();
        let mut sums = shapes.map(|(rows, columns)| Mat::zeros(rows, columns));
        for wave in starts.chunks(at_once) {
            let block = |&start: &usize| {
                let transposed = self.weights.transposed(start..width.min(start + BLOCK))?;
                part(&Block { transposed, function: &self.function })
            };
            for parts in wave.par_iter().map(block).collect::<Vec<_>>() {
                sums.iter_mut().zip(parts?).for_each(|(sum, part)| *sum += part);
            }
        }
        sums.iter().try_for_each(|sum| dense::check_finite("the kernel", sum.as_ref()))?;
        Ok(sums)
    }
}

/// The features, if all are finite.
pub(crate) fn finite(features: Mat<f64>) -> Result<Mat<f64>, Error> {
    dense::check_finite("the feature matrix", features.as_ref())?;
    Ok(features)
}
