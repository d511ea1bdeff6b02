//! Block Lanczos with full orthogonalisation: the modes of a matrix within a growing subspace.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::Result;
use super::entrywise::{add_multiple, dot, scale_columns};
use crate::dense::product;
use crate::eigen::decompose;
use crate::{Error, Mat, MatRef};

/// A vector that keeps less than this share of its length lies in the subspace already.
const DEPENDENT: f64 = 1e-11;

/// The vectors with which a search for the leading modes starts.
const BLOCK: usize = 12;

/// That search looks at its modes after every so many steps, and so many times at most.
const STEPS_A_LOOK: usize = 10;
const LOOKS: usize = 10;

/// A mode has converged once its residual is this share of its eigenvalue. The error of that
/// eigenvalue is about the square.
const CONVERGED: f64 = 1e-6;

/// Random signs. Every solve draws the same, so that it gives the same result each time.
#[derive(Debug)]
pub struct Signs(ChaCha8Rng);

impl Default for Signs {
    fn default() -> Self {
        Self(ChaCha8Rng::from_seed(*b"the random signs of linear solve"))
    }
}

impl Signs {
    /// A matrix of the next signs.
    pub fn draw(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        Mat::from_fn(rows, columns, |_, _| if self.0.random() { 1.0 } else { -1.0 })
    }
}

/// Some eigenvalues, largest first, and their eigenvectors.
#[derive(Debug)]
pub struct Modes {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// The eigenvectors, as columns.
    pub vectors: Mat<f64>,
}

/// An orthonormal basis V, and a symmetric matrix M within it. `times` multiplies by M.
#[derive(Debug)]
pub struct Krylov<F> {
    times: F,
    basis: Mat<f64>,
    /// Vᵀ M V.
    projected: Mat<f64>,
}

impl<F: Fn(MatRef<'_, f64>) -> Result<Mat<f64>>> Krylov<F> {
    /// An empty basis for a matrix of this `size`, with room for so many `vectors`.
    pub fn new(size: usize, vectors: usize, times: F) -> Self {
        let mut basis = Mat::with_capacity(size, vectors.min(size));
        basis.resize_with(size, 0, |_, _| 0.0);
        Self { times, basis, projected: Mat::zeros(0, 0) }
    }

    /// V.
    pub fn basis(&self) -> MatRef<'_, f64> {
        self.basis.as_ref()
    }

    /// Adds what is new in these vectors. Gives the added basis vectors, and M times them.
    pub fn extend(&mut self, vectors: MatRef<'_, f64>) -> Result<(Mat<f64>, Mat<f64>)> {
        let mut added = vectors.to_owned();
        // The second round removes what rounding has left, or what the first made of mere rounding.
        for least in [DEPENDENT, 0.5] {
            let along = product(self.basis.transpose(), added.as_ref())?;
            added = gram_schmidt(
                &added - product(self.basis(), along.as_ref())?,
                added.as_ref(),
                least,
            );
        }
        let (old, new) = (self.basis.ncols(), self.basis.ncols() + added.ncols());
        self.basis.resize_with(added.nrows(), new, |i, j| added[(i, j - old)]);
        let images = (self.times)(added.as_ref())?;
        let border = product(self.basis.transpose(), images.as_ref())?;
        self.projected.resize_with(new, new, |i, j| border[(i.min(j), i.max(j) - old)]);
        Ok((added, images))
    }

    /// The modes of M within the subspace, with their vectors in terms of the basis.
    pub fn modes(&self) -> Result<Modes> {
        let (size, scale) = (self.projected.nrows(), self.projected.norm_max());
        if scale < f64::MIN_POSITIVE {
            return Ok(Modes { values: vec![0.0; size], vectors: Mat::identity(size, size) });
        }
        let (values, vectors) = decompose(&self.projected / scale)?;
        Ok(Modes { values: values.into_iter().map(|value| value * scale).collect(), vectors })
    }
}

impl Modes {
    /// The vectors that [`leading`](Self::leading) holds as a rule.
    pub const USUAL: usize = BLOCK * STEPS_A_LOOK;
    /// The vectors that it holds at most.
    pub const MOST: usize = Self::USUAL * LOOKS;

    /// The largest eigenvalue of a positive semidefinite matrix of this `size`, and the other modes
    /// that have converged by then. A zero matrix has none.
    pub fn leading(
        size: usize,
        signs: &mut Signs,
        times: impl Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
    ) -> Result<Self> {
        let mut krylov = Krylov::new(size, Self::MOST, &times);
        // A few signs may well be dependent.
        let mut next =
            if size <= Self::USUAL { Mat::identity(size, size) } else { signs.draw(size, BLOCK) };
        for look in 1..=LOOKS {
            for _ in 0..STEPS_A_LOOK {
                next = krylov.extend(next.as_ref())?.1;
            }
            let Self { mut values, vectors } = krylov.modes()?;
            values.truncate(Self::USUAL.min(values.partition_point(|&value| value > 0.0)));
            let vectors = product(krylov.basis(), vectors.subcols(0, values.len()))?;
            let residuals = times(vectors.as_ref())? - scale_columns(vectors.as_ref(), &values);
            // Where the spectrum is flat at its top, no vector settles, but the eigenvalue has.
            let tolerance =
                |j: usize| if (j, look) == (0, LOOKS) { CONVERGED.sqrt() } else { CONVERGED };
            let settled: Vec<usize> = (0..values.len())
                .filter(|&j| residuals.col(j).norm_l2() <= tolerance(j) * values[j])
                .collect();
            if values.is_empty() || settled.first() == Some(&0) {
                return Ok(Self {
                    values: settled.iter().map(|&j| values[j]).collect(),
                    vectors: Mat::from_fn(size, settled.len(), |i, j| vectors[(i, settled[j])]),
                });
            }
        }
        Err(Error::NoConvergence)
    }
}

/// An orthonormal basis of these vectors, without those that add less than this `share` of their length.
pub fn orthonormal(vectors: MatRef<'_, f64>, share: f64) -> Mat<f64> {
    gram_schmidt(vectors.to_owned(), vectors, share)
}

/// The same, where the lengths are those of the vectors' `sources`.
fn gram_schmidt(mut vectors: Mat<f64>, sources: MatRef<'_, f64>, share: f64) -> Mat<f64> {
    let mut kept = 0;
    for (j, source) in sources.col_iter().enumerate() {
        let mut vector = vectors.col_as_slice(j).to_vec();
        for earlier in (0..kept).map(|k| vectors.col_as_slice(k)) {
            let along = dot(earlier, &vector);
            add_multiple(&mut vector, -along, earlier);
        }
        let vector = faer::ColRef::from_slice(&vector);
        let length = vector.norm_l2();
        if length > (share * source.norm_l2()).max(f64::MIN_POSITIVE) {
            vectors.col_mut(kept).copy_from(vector / length);
            kept += 1;
        }
    }
    vectors.truncate(vectors.nrows(), kept);
    vectors
}
