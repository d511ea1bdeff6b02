use std::ops::Range;

use qntk_kernel::dense;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::stream::Purpose;
use crate::{Error, Mat, Result};

/// The k × d weights of a hidden layer: a row for each neuron, and a column for each input column.
#[derive(Clone, Debug)]
pub struct Weights {
    width: usize,
    columns: usize,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Given(Mat<f64>),
    Seed(u64),
}

impl Weights {
    /// These weights, with no scaling.
    ///
    /// # Errors
    /// If the matrix is empty or a weight is not finite.
    pub fn new(matrix: Mat<f64>) -> Result<Self> {
        dense::check_finite("the weight matrix", matrix.as_ref())?;
        Self::checked(matrix.nrows(), matrix.ncols(), Source::Given(matrix))
    }

    /// Independent weights from N(0, 1/d).
    ///
    /// They are drawn again from the seed whenever a block of neurons is needed, and so take no
    /// memory. With one seed, a wider layer starts with the neurons of a narrower one.
    ///
    /// # Errors
    /// If a size is 0 or above 2²⁸.
    pub fn gaussian(width: usize, columns: usize, seed: u64) -> Result<Self> {
        Self::checked(width, columns, Source::Seed(seed))
    }

    fn checked(width: usize, columns: usize, source: Source) -> Result<Self> {
        Error::check_count("width", width)?;
        Error::check_count("number of input columns", columns)?;
        Ok(Self { width, columns, source })
    }

    /// The number of neurons, k.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of input columns, d.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All the weights.
    ///
    /// # Errors
    /// If the matrix would be too large.
    pub fn to_matrix(&self) -> Result<Mat<f64>> {
        Ok(self.transposed(0..self.width)?.transpose().to_owned())
    }

    /// The weights of some neurons, a column each.
    pub(crate) fn transposed(&self, neurons: Range<usize>) -> Result<Mat<f64>, qntk_kernel::Error> {
        dense::check_size(self.columns, neurons.len())?;
        Ok(match self.source {
            Source::Given(ref matrix) => matrix.get(neurons, ..).transpose().to_owned(),
            Source::Seed(seed) => {
                let mut block = Mat::zeros(self.columns, neurons.len());
                let deviation = (self.columns as f64).sqrt().recip();
                for (column, neuron) in neurons.enumerate() {
                    let mut stream = Purpose::Weights.stream(seed, neuron);
                    let draw = || deviation * stream.sample::<f64, _>(StandardNormal);
                    block.col_as_slice_mut(column).fill_with(draw);
                }
                block
            }
        })
    }
}
