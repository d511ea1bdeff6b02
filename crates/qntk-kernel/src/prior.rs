use std::fmt::Debug;
use std::ops::Range;

use crate::dense::check_finite;
use crate::{Bias, Error, Mat, MatRef};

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
    fn train(&self) -> Result<Mat<f64>, Error>;

    /// K(x, X).
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the matrix would not fit.
    fn cross(&self) -> Result<Mat<f64>, Error>;

    /// The mean output at initialisation, on all rows.
    fn mean(&self) -> &[f64];

    /// K₀, or `None` if the initial output is not random.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the matrices would not fit.
    fn covariance(&self) -> Result<Option<Covariance>, Error> {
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
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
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

/// Features that give K = Φ diag(w) Φᵀ and K₀ = Φ diag(w₀) Φᵀ, with a mean that is exact.
pub trait Features: Sync {
    /// The weights w, which are positive.
    fn weights(&self) -> &[f64];

    /// The weights w₀.
    fn covariance_weights(&self) -> &[f64];

    /// Some rows of Φ, counted through the training rows and then the test rows.
    ///
    /// # Errors
    /// [`Error::Shape`] for rows past the last, and [`Error::TooLarge`].
    fn values(&self, rows: Range<usize>) -> Result<Mat<f64>, Error>;

    /// Some columns of those [`values`](Self::values). Override it if they are cheaper than all.
    ///
    /// # Errors
    /// As [`values`](Self::values), and [`Error::Shape`] for columns past the last.
    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        let values = self.values(rows)?;
        Error::check_shape("features", self.weights().len(), values.ncols())?;
        Error::check_shape("features, at least", columns.end, values.ncols().min(columns.end))?;
        Ok(match columns.len() == values.ncols() {
            true => values,
            false => values.subcols(columns.start.min(columns.end), columns.len()).to_owned(),
        })
    }

    /// The sampling noise of w, one vector for each batch, scaled as a [`Deviation`] is.
    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// A quicker way to the entries of K than a product of the features, if there is one.
    fn shortcut(&self) -> Option<&dyn crate::solve::Shortcut> {
        None
    }

    /// The standard error of each weight, or none if they are exact. It is the root of the sum of the
    /// squares of those deviations. Override it to save their memory.
    fn weight_errors(&self) -> Vec<f64> {
        let hypot = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a.hypot(b)).collect();
        self.weight_deviations()
            .into_iter()
            .reduce(hypot)
            .unwrap_or_default()
            .iter()
            .map(|e| e.abs())
            .collect()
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
    pub fn new(train: Mat<f64>, cross: Mat<f64>, test: Vec<f64>) -> Result<Self, Error> {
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
    pub fn new(train: Mat<f64>, cross: Mat<f64>) -> Result<Self, Error> {
        check_blocks(train.as_ref(), cross.as_ref())?;
        let mean = vec![0.0; train.nrows() + cross.nrows()];
        Ok(Self { train, cross, mean, covariance: None })
    }

    /// Sets the mean, on the training rows and then the test rows.
    ///
    /// # Errors
    /// [`Error::Shape`] or [`Error::NotFinite`].
    pub fn with_mean(self, mean: Vec<f64>) -> Result<Self, Error> {
        Error::check_shape("means, for training and test rows", self.mean.len(), mean.len())?;
        check_finite("the mean", crate::rows(&mean, 1)?)?;
        Ok(Self { mean, ..self })
    }

    /// Sets the covariance at initialisation.
    ///
    /// # Errors
    /// [`Error::Shape`] if its rows are not those of the kernel.
    pub fn with_covariance(self, covariance: Covariance) -> Result<Self, Error> {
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

    fn train(&self) -> Result<Mat<f64>, Error> {
        Ok(self.train.clone())
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.cross.clone())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn covariance(&self) -> Result<Option<Covariance>, Error> {
        Ok(self.covariance.clone())
    }
}

fn check_blocks(train: MatRef<'_, f64>, cross: MatRef<'_, f64>) -> Result<(), Error> {
    Error::check_shape("columns of the training block", train.nrows(), train.ncols())?;
    Error::check_shape("columns of the test block", train.nrows(), cross.ncols())?;
    check_finite("the training block", train)?;
    check_finite("the test block", cross)
}
