use faer::Scale;

use crate::dense::{check_finite, check_size, product};
use crate::eigen::decompose;
use crate::setting::check_not_negative;
use crate::{Error, Mat, MatRef, Result};

/// An eigensolver errs by about n ε λ_max. An eigenvalue must exceed that by this factor.
const ROUNDING_MARGIN: f64 = 4.0;
/// Asymmetry and negative eigenvalues up to this share of the scale pass as rounding.
const ROUNDING: f64 = 1e-8;

/// The eigendecomposition K = U diag(λ) Uᵀ of a Gram matrix, largest eigenvalue first.
///
/// An eigenvalue below 4·n·ε·λ_max cannot be told from zero in an n × n matrix, and is set to zero.
/// The rank counts the others. (A Cholesky factorisation often accepts a singular matrix.)
#[derive(Clone, Debug)]
pub struct Spectrum(Eigenbasis);

impl Spectrum {
    /// Decomposes a symmetric, positive semidefinite matrix.
    ///
    /// The result does not depend on the number of threads.
    ///
    /// # Errors
    /// If the matrix is not square, finite, symmetric and positive semidefinite, or is too large.
    pub fn new(gram: MatRef<'_, f64>) -> Result<Self> {
        Eigenbasis::new(gram, 0.0, 0.0).map(Self)
    }

    /// All eigenvalues, largest first. Those past the rank are zero.
    pub fn values(&self) -> &[f64] {
        &self.0.values
    }

    /// The eigenvectors, as columns in the order of [`values`](Self::values).
    pub fn vectors(&self) -> MatRef<'_, f64> {
        self.0.vectors.as_ref()
    }

    /// The number of eigenvalues that differ from zero.
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// λ_max over the smallest eigenvalue that is not zero, or `None` at rank zero.
    pub fn condition_number(&self) -> Option<f64> {
        Some(self.values().first()? / self.values()[self.rank().checked_sub(1)?])
    }

    /// Solves (K + ridge)·x = `right`. With ridge 0 this applies the pseudo-inverse.
    ///
    /// # Errors
    /// If `right` has the wrong number of rows, the ridge is negative, or a value is not finite.
    pub fn solve(&self, right: MatRef<'_, f64>, ridge: f64) -> Result<Mat<f64>> {
        check_not_negative("ridge", ridge)?;
        let modes = if ridge > 0.0 { self.values().len() } else { self.rank() };
        let (values, vectors) = (self.values(), self.vectors().subcols(0, modes));
        let along = product(vectors.transpose(), right)?;
        let scaled = Mat::from_fn(modes, right.ncols(), |i, j| along[(i, j)] / (values[i] + ridge));
        let solution = product(vectors, scaled.as_ref())?;
        check_finite("the solution", solution.as_ref())?;
        Ok(solution)
    }
}

/// A [`Spectrum`] as the solves take it.
#[derive(Clone, Debug)]
pub struct Eigenbasis {
    /// All eigenvalues, largest first. Those past the rank are zero.
    pub values: Vec<f64>,
    /// The eigenvectors, as columns in that order.
    pub vectors: Mat<f64>,
    /// The number of eigenvalues that differ from zero.
    pub rank: usize,
    /// The size of which the eigenvalues' rounding is a share: λ_max, unless a bias dominates.
    pub scale: f64,
}

impl Eigenbasis {
    /// The entries are off by up to `rounding` times the largest, and negative eigenvalues that this
    /// explains are taken as zero. The matrix may be a part of one whose norm is `whole`.
    pub(crate) fn new(gram: MatRef<'_, f64>, rounding: f64, whole: f64) -> Result<Self> {
        let size = gram.nrows();
        check_size(size, size)?;
        let unit = check_gram(gram)?;
        if unit < f64::MIN_POSITIVE {
            let (values, vectors) = (vec![0.0; size], Mat::identity(size, size));
            return Ok(Self { values, vectors, rank: 0, scale: whole });
        }
        let (mut values, vectors) = decompose(gram * Scale(1.0 / unit))?;
        let rank = settle(&mut values, unit, rounding, whole)?;
        Ok(Self { scale: values[0].max(whole), values, vectors, rank })
    }
}

/// The share of λ_max below which an eigenvalue of a matrix of this `size` counts as zero.
pub fn zero_share(size: usize) -> f64 {
    ROUNDING_MARGIN * size as f64 * f64::EPSILON
}

/// Multiplies eigenvalues by the `unit` of their matrix, sets those to zero that cannot be told
/// from it, and counts the others. The other arguments are those of [`Eigenbasis::new`].
pub(crate) fn settle(values: &mut [f64], unit: f64, rounding: f64, whole: f64) -> Result<usize> {
    values.iter_mut().for_each(|value| *value *= unit);
    check_finite("the spectrum", crate::rows(values, 1)?)?;
    let (size, largest, smallest) = (values.len(), values[0].max(whole), values[values.len() - 1]);
    if smallest < -ROUNDING * largest - rounding * size as f64 * unit.max(whole) {
        return Err(Error::NotPositive(smallest));
    }
    // A negative eigenvalue shows how large the rounding in the entries really is.
    let zero = (zero_share(size) * largest).max(-2.0 * smallest);
    let rank = values.partition_point(|&value| value > zero);
    values[rank..].fill(0.0);
    Ok(rank)
}

/// Checks that a matrix is square, finite and symmetric, and gives the size of its largest entry.
pub(crate) fn check_gram(gram: MatRef<'_, f64>) -> Result<f64> {
    Error::check_shape("columns of the Gram matrix", gram.nrows(), gram.ncols())?;
    check_finite("the Gram matrix", gram)?;
    let scale = gram.norm_max();
    (0..gram.nrows())
        .flat_map(|row| (0..row).map(move |column| (row, column)))
        .find(|&(row, column)| (gram[(row, column)] - gram[(column, row)]).abs() > ROUNDING * scale)
        .map_or(Ok(scale), |(row, column)| Err(Error::NotSymmetric { row, column }))
}
