//! The crate against brute force, the paper's definitions and its theorems.

mod activations;
mod audits;
mod cases;
mod data;
mod kernels;
mod stability;
mod theorems;

use feature_ntk::{Mat, MatRef};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

fn random(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

fn without_row(matrix: MatRef<'_, f64>, row: usize) -> Mat<f64> {
    Mat::from_fn(matrix.nrows() - 1, matrix.ncols(), |i, j| matrix[(i + usize::from(i >= row), j)])
}

fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

#[track_caller]
fn assert_close(found: MatRef<'_, f64>, expected: MatRef<'_, f64>, tolerance: f64) {
    assert_eq!(found.shape(), expected.shape());
    let difference = found - expected;
    assert!(difference.is_all_finite());
    assert!(difference.norm_max() <= tolerance, "off by {:e}", difference.norm_max());
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "{message}");
}
