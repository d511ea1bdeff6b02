use std::fmt::Debug;

use crate::dense::check_finite;
use crate::{Error, Features, Mat, MatRef, Result};

/// A network before training, seen on training rows X and test rows x: its tangent kernel K,
/// its mean m and, where known, its covariance K₀.
///
/// Wherever all rows are meant, the training rows come first.
pub trait Prior: Debug + Send + Sync {
    /// The numbers of training rows and of test rows.
    fn shape(&self) -> (usize, usize);

    /// K(X, X).
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the matrix would not fit.
    fn train(&self) -> Result<Mat<f64>>;

    /// K(x, X).
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the matrix would not fit.
    fn cross(&self) -> Result<Mat<f64>>;

    /// The mean output at initialisation, on all rows.
    fn mean(&self) -> &[f64];

    /// K₀, or `None` if the initial output is not random.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the matrices would not fit.
    fn covariance(&self) -> Result<Option<Covariance>> {
        Ok(None)
    }

    /// Explicit features, if the kernel has them.
    fn features(&self) -> Option<&dyn Features> {
        None
    }

    /// The sampling noise, one [`Deviation`] for each batch of samples, with the deviation of
    /// K(all rows, X) multiplied by `vectors`. A kernel that is exact has none.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `vectors` has a row for each training row.
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        Error::check_shape("rows of the vectors", self.shape().0, vectors.nrows())?;
        Ok(Vec::new())
    }

    /// How far an approximation other than sampling may have moved each entry of K, as a share of
    /// the largest. K may then have negative eigenvalues to match.
    fn rounding(&self) -> f64 {
        0.0
    }

    /// The bias and the rest, if the prior is [`Biased`](crate::Biased).
    fn bias(&self) -> Option<Bias<'_>> {
        None
    }
}

impl dyn Prior + '_ {
    /// The prior without its bias, or itself if it has none.
    pub fn without_bias(&self) -> &dyn Prior {
        self.bias().map_or(self, Bias::rest)
    }
}

/// The two terms of a [`Biased`](crate::Biased) prior.
#[derive(Clone, Copy, Debug)]
pub struct Bias<'a> {
    pub(crate) rest: &'a dyn Prior,
    pub(crate) outputs: usize,
}

impl<'a> Bias<'a> {
    /// The prior without the bias.
    pub fn rest(self) -> &'a dyn Prior {
        self.rest
    }

    /// The number of outputs, among which the rows take turns.
    pub fn outputs(self) -> usize {
        self.outputs
    }

    /// Z + B b: the `values` of some inputs, with each output's row of the `biases` added.
    pub fn add(self, mut values: Mat<f64>, biases: MatRef<'_, f64>) -> Mat<f64> {
        for (j, column) in values.col_iter_mut().enumerate() {
            for (i, entry) in column.iter_mut().enumerate() {
                *entry += biases[(i % self.outputs, j)];
            }
        }
        values
    }

    /// Bᵀ Z: the sum over the inputs, for each output.
    pub fn sums(self, values: MatRef<'_, f64>) -> Mat<f64> {
        Mat::from_fn(self.outputs, values.ncols(), |output, column| {
            values.col(column).iter().skip(output).step_by(self.outputs).sum()
        })
    }

    /// B on the training rows.
    pub fn constants(self) -> Mat<f64> {
        Mat::from_fn(self.rest.shape().0, self.outputs, |i, j| f64::from(i % self.outputs == j))
    }

    /// BᵀB, which is a multiple of the identity: the number of training inputs.
    pub fn eigenvalue(self) -> f64 {
        (self.rest.shape().0 / self.outputs) as f64
    }
}

/// How far one batch of samples lies from the mean of all.
///
/// It is scaled so that, for any linear function of K and m, the sum of its squares over the
/// batches estimates the variance of the estimate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deviation {
    /// δK(all rows, X) times the vectors given.
    pub product: Mat<f64>,
    /// δm on all rows.
    pub mean: Vec<f64>,
}

impl Deviation {
    /// A deviation from its two parts.
    pub fn new(product: Mat<f64>, mean: Vec<f64>) -> Self {
        Self { product, mean }
    }
}

/// The parts of K₀ that the variance of the trained network needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Covariance {
    /// K₀(X, X).
    pub train: Mat<f64>,
    /// K₀(x, X).
    pub cross: Mat<f64>,
    /// K₀(x, x) for each test row.
    pub test: Vec<f64>,
}

impl Covariance {
    /// K₀ from its three parts.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn new(train: Mat<f64>, cross: Mat<f64>, test: Vec<f64>) -> Result<Self> {
        check_blocks(train.as_ref(), cross.as_ref())?;
        Error::check_shape("test variances", cross.nrows(), test.len())?;
        check_finite("the test variance", crate::rows(&test, 1)?)?;
        Ok(Self { train, cross, test })
    }
}

/// A [`Prior`] made of plain matrices, from any source.
#[derive(Clone, Debug)]
pub struct Blocks {
    train: Mat<f64>,
    cross: Mat<f64>,
    mean: Vec<f64>,
    covariance: Option<Covariance>,
}

impl Blocks {
    /// K(X, X) and K(x, X), with mean zero and no covariance.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn new(train: Mat<f64>, cross: Mat<f64>) -> Result<Self> {
        check_blocks(train.as_ref(), cross.as_ref())?;
        let mean = vec![0.0; train.nrows() + cross.nrows()];
        Ok(Self { train, cross, mean, covariance: None })
    }

    /// Sets the mean, on the training rows and then the test rows.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn with_mean(self, mean: Vec<f64>) -> Result<Self> {
        Error::check_shape("means, for training and test rows", self.mean.len(), mean.len())?;
        check_finite("the mean", crate::rows(&mean, 1)?)?;
        Ok(Self { mean, ..self })
    }

    /// Sets the covariance at initialisation.
    ///
    /// # Errors
    /// [`Error::Shape`] if its rows are not those of the kernel.
    pub fn with_covariance(self, covariance: Covariance) -> Result<Self> {
        let (train, test) = self.shape();
        Error::check_shape("training rows of the covariance", train, covariance.train.nrows())?;
        Error::check_shape("test rows of the covariance", test, covariance.cross.nrows())?;
        Ok(Self { covariance: Some(covariance), ..self })
    }
}

impl Prior for Blocks {
    fn shape(&self) -> (usize, usize) {
        (self.train.nrows(), self.cross.nrows())
    }

    fn train(&self) -> Result<Mat<f64>> {
        Ok(self.train.clone())
    }

    fn cross(&self) -> Result<Mat<f64>> {
        Ok(self.cross.clone())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn covariance(&self) -> Result<Option<Covariance>> {
        Ok(self.covariance.clone())
    }
}

fn check_blocks(train: MatRef<'_, f64>, cross: MatRef<'_, f64>) -> Result<()> {
    Error::check_shape("columns of the training block", train.nrows(), train.ncols())?;
    Error::check_shape("columns of the test block", train.nrows(), cross.ncols())?;
    check_finite("the training block", train)?;
    check_finite("the test block", cross)
}
