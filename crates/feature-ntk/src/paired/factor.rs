//! The factor of a Gram matrix plus a ridge, once its rank shows that it has one.

use qntk_kernel::Mat;
use qntk_kernel::dense::gram;
use qntk_kernel::solve::entrywise::scale_columns;
use qntk_kernel::solve::{Cholesky, Cost, Graded, Modes, Signs, System};

use crate::interpolator::check_invertible;
use crate::{Error, Result};

/// A negative eigenvalue up to this share of the largest passes as rounding.
const ROUNDING: f64 = 1e-8;

pub(super) struct Factor {
    pub(super) cholesky: Cholesky,
    /// That of K, before the ridge is added.
    pub(super) smallest_eigenvalue: f64,
    /// Whether the ridge is large enough to divide by, as a solve among the features must.
    pub(super) suits_features: bool,
}

impl Factor {
    /// What it takes, beside the matrix of this `size`.
    pub(super) fn cost(size: usize) -> Cost {
        let (once, vectors) = (Cholesky::cost(size), size.min(Modes::MOST) as f64);
        let modes = Cost {
            flops: 16.0 * (size * size * Modes::USUAL) as f64,
            numbers: vectors * (size as f64 + 5.0 * vectors),
        };
        once.then(once).then(once) + modes
    }

    pub(super) fn new(system: &System<'_>, ridge: f64) -> Result<Self> {
        let (size, rows, mut signs) = (system.size(), system.prior.shape().0, Signs::default());
        let matrix = system.matrix()?;
        let (trace, norm) = (matrix.trace, matrix.norm_without_bias());
        let mut cholesky = Cholesky::new(positive_part(system, matrix)?, &system.meter);
        // A bias adds nothing to the rounding of a factor.
        let largest = match norm {
            Some(norm) => norm,
            None => {
                let leading = Modes::leading(size, &mut signs, |vectors| cholesky.times(vectors))?;
                leading.values.first().copied().unwrap_or(0.0)
            }
        };
        let zero = system.zero_share() * largest;
        let rank = cholesky.count_above(zero)?.unwrap_or(0);

        let mut smallest_eigenvalue = 0.0;
        if rank == rows {
            // The factor that counted is that of K − zero.
            let inverse = Modes::leading(size, &mut signs, |vectors| cholesky.solve(vectors))?;
            smallest_eigenvalue = inverse.values.first().map_or(0.0, |value| zero + value.recip());
        } else if rank < size && !cholesky.factorise((ROUNDING * largest).max(f64::MIN_POSITIVE))? {
            return Err(not_positive(system, ROUNDING * largest));
        }
        check_invertible(rank, rows, largest, ridge)?;
        if !cholesky.factorise(ridge)? {
            return Err(not_positive(system, ridge));
        }
        let suits_features = ridge >= Cholesky::LEAST_SHIFT * trace;
        Ok(Self { cholesky, smallest_eigenvalue, suits_features })
    }
}

/// The matrix, without any negative eigenvalues that the prior's rounding explains.
fn positive_part(system: &System<'_>, matrix: Graded<'_>) -> Result<Mat<f64>> {
    let rounding = system.prior.rounding();
    if rounding == 0.0 {
        return Ok(matrix.entries);
    }
    let basis = matrix.decompose(rounding)?;
    let roots: Vec<f64> = basis.values.iter().map(|value| value.sqrt()).collect();
    Ok(gram(scale_columns(basis.vectors.as_ref(), &roots).as_ref())?)
}

/// The error for a matrix that has an eigenvalue below −`shift`. It names that, if it can.
fn not_positive(system: &System<'_>, shift: f64) -> Error {
    system.eigenvalues().err().unwrap_or(qntk_kernel::Error::NotPositive(-shift)).into()
}
