//! Matrices scaled, shifted and multiplied entry by entry.

use faer::{unzip, zip};

use crate::{Mat, MatRef};

/// diag(factors) · matrix.
pub fn scale_rows(factors: &[f64], matrix: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| factors[i] * matrix[(i, j)])
}

/// matrix · diag(factors).
pub fn scale_columns(matrix: MatRef<'_, f64>, factors: &[f64]) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] * factors[j])
}

/// The diagonal of A Bᵀ.
pub fn row_products(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Vec<f64> {
    let mut sums = vec![0.0; a.nrows()];
    for (a, b) in a.col_iter().zip(b.col_iter()) {
        for (sum, (a, b)) in sums.iter_mut().zip(a.iter().zip(b.iter())) {
            *sum += a * b;
        }
    }
    sums
}

/// Adds `sign` times the vector to every column.
pub fn shift_rows(matrix: MatRef<'_, f64>, sign: f64, vector: &[f64]) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] + sign * vector[i])
}

/// The products A ∘ B of the entries.
pub fn products(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    zip!(a, b).map(|unzip!(a, b)| a * b)
}

/// The inner product of two vectors of one length.
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    /// So many sums side by side fill the processor's vectors.
    const LANES: usize = 8;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(sums).sum()
}

/// Adds a multiple of a `vector` to the first entries of `sum`.
pub(super) fn add_multiple(sum: &mut [f64], factor: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(sum, entry)| *sum += factor * entry);
}
