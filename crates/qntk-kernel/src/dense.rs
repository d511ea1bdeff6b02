//! Matrix products whose bits do not depend on the number of threads.
//!
//! The result is cut into tiles of a fixed size, and each tile is one sequential product. The
//! tiles run on the current rayon pool.

use std::ops::Range;

use faer::linalg::matmul::triangular::BlockStructure::{self, Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, Par};
use rayon::prelude::*;

use crate::{Error, Mat, MatRef, Result};

/// The most entries that one matrix may have: 16,384², which is 2 GiB.
pub const MAX_ENTRIES: usize = 1 << 28;

const TILE: usize = 512;

/// The system is asked in advance only for at least this many bytes.
const WORTH_ASKING: u64 = 1 << 25;

/// Checks a matrix against [`MAX_ENTRIES`] and the system's memory before it is allocated.
///
/// # Errors
/// [`Error::TooLarge`] or [`Error::OutOfMemory`], with the size.
pub fn check_size(rows: usize, columns: usize) -> Result<()> {
    if rows.saturating_mul(columns) > MAX_ENTRIES {
        return Err(Error::TooLarge { rows, columns });
    }
    check_granted((rows * columns * size_of::<f64>()) as u64)
}

/// Checks that the system would grant so many more bytes, by reserving them untouched for a
/// moment. An allocation that failed later would end the process.
///
/// # Errors
/// [`Error::OutOfMemory`].
pub fn check_granted(bytes: u64) -> Result<()> {
    if bytes < WORTH_ASKING {
        return Ok(());
    }
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // The optimiser may drop an allocation that nothing uses, and call it a success.
    std::hint::black_box(&trial);
    outcome.map_err(|_| Error::OutOfMemory { bytes })
}

/// Checks that a matrix holds no NaN and no infinity.
///
/// # Errors
/// [`Error::NotFinite`], with `what` and the place.
pub fn check_finite(what: &'static str, matrix: MatRef<'_, f64>) -> Result<()> {
    if matrix.is_all_finite() {
        return Ok(());
    }
    (0..matrix.nrows())
        .flat_map(|row| (0..matrix.ncols()).map(move |column| (row, column)))
        .find(|&place| !matrix[place].is_finite())
        .map_or(Ok(()), |(row, column)| Err(Error::NotFinite { what, row, column }))
}

/// Views a slice as rows of `columns` values each, with no copy.
///
/// # Errors
/// [`Error::Shape`] if the values do not fill whole rows.
pub fn rows(values: &[f64], columns: usize) -> Result<MatRef<'_, f64>> {
    let rows = values.len().checked_div(columns).unwrap_or(0);
    Error::check_shape("values in whole rows", rows * columns, values.len())?;
    Ok(MatRef::from_row_major_slice(values, rows, columns))
}

/// The rows of `first`, and below them those of `second`.
///
/// # Errors
/// [`Error::Shape`] or [`Error::TooLarge`].
pub fn stack(first: MatRef<'_, f64>, second: MatRef<'_, f64>) -> Result<Mat<f64>> {
    Error::check_shape("columns of the second inputs", first.ncols(), second.ncols())?;
    let rows = first.nrows() + second.nrows();
    check_size(rows, first.ncols())?;
    Ok(Mat::from_fn(rows, first.ncols(), |i, j| match i.checked_sub(first.nrows()) {
        None => first[(i, j)],
        Some(i) => second[(i, j)],
    }))
}

/// A range in pieces of this `length`, of which the last may be shorter.
pub fn strips(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(length).map(move |first| first..range.end.min(first + length))
}

/// The product AB.
///
/// # Errors
/// [`Error::Shape`] or [`Error::TooLarge`].
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<Mat<f64>> {
    check_size(a.nrows(), b.ncols())?;
    let mut sum = Mat::zeros(a.nrows(), b.ncols());
    add_product(&mut sum, a, b)?;
    Ok(sum)
}

/// Adds AB to `sum`.
///
/// # Errors
/// [`Error::Shape`].
pub fn add_product(sum: &mut Mat<f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<()> {
    check_product(sum, a, b)?;
    add_scaled_product(sum.as_mut(), 1.0, a, b);
    Ok(())
}

/// Adds a multiple of AB to `sum`. The shapes must agree.
pub(crate) fn add_scaled_product(
    sum: MatMut<'_, f64>,
    factor: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) {
    for_each_tile(sum, |row, column, tile| {
        let (a, b) = (a.subrows(row, tile.nrows()), b.subcols(column, tile.ncols()));
        matmul(tile, Accum::Add, a, b, factor, Par::Seq);
    });
}

/// Adds a product AB that is known to be symmetric, such as Φ·(wΦᵀ), to a symmetric `sum`.
/// It takes half the time of [`add_product`], and leaves `sum` exactly symmetric.
///
/// # Errors
/// [`Error::Shape`].
pub fn add_symmetric_product(
    sum: &mut Mat<f64>,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) -> Result<()> {
    check_product(sum, a, b)?;
    Error::check_shape("columns of a symmetric product", sum.nrows(), sum.ncols())?;
    add_lower_product(sum.as_mut(), a, b);
    mirror(sum.as_mut());
    Ok(())
}

/// Adds the lower triangle of AB to that of `sum`. The shapes must agree.
pub(crate) fn add_lower_product(sum: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    for_each_tile(sum, |row, column, tile| {
        let (a, b) = (a.subrows(row, tile.nrows()), b.subcols(column, tile.ncols()));
        if row >= column {
            let part = if row == column { TriangularLower } else { Rectangular };
            triangular::matmul(
                tile,
                part,
                Accum::Add,
                a,
                Rectangular,
                b,
                Rectangular,
                1.0,
                Par::Seq,
            );
        }
    });
}

/// Adds AB to `sum` on one thread, where only this `part` of A counts. The shapes must agree.
pub(crate) fn add_triangular_product(
    sum: MatMut<'_, f64>,
    a: MatRef<'_, f64>,
    part: BlockStructure,
    b: MatRef<'_, f64>,
) {
    triangular::matmul(sum, Rectangular, Accum::Add, a, part, b, Rectangular, 1.0, Par::Seq);
}

/// The Gram matrix AAᵀ of the rows of A, exactly symmetric.
///
/// # Errors
/// [`Error::TooLarge`].
pub fn gram(a: MatRef<'_, f64>) -> Result<Mat<f64>> {
    check_size(a.nrows(), a.nrows())?;
    let mut sum = Mat::zeros(a.nrows(), a.nrows());
    add_symmetric_product(&mut sum, a, a.transpose())?;
    Ok(sum)
}

fn check_product(sum: &Mat<f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<()> {
    Error::check_shape("rows of the right factor", a.ncols(), b.nrows())?;
    Error::check_shape("rows of the sum", a.nrows(), sum.nrows())?;
    Error::check_shape("columns of the sum", b.ncols(), sum.ncols())
}

/// Calls `work` with each tile and the row and column at which it starts.
fn for_each_tile(matrix: MatMut<'_, f64>, work: impl Fn(usize, usize, MatMut<'_, f64>) + Sync) {
    if matrix.nrows() <= TILE && matrix.ncols() <= TILE {
        return work(0, 0, matrix);
    }
    // Tiles differ in their work, so each is a task of its own.
    matrix.par_col_chunks_mut(TILE).with_max_len(1).enumerate().for_each(|(j, strip)| {
        strip
            .par_row_chunks_mut(TILE)
            .with_max_len(1)
            .enumerate()
            .for_each(|(i, tile)| work(i * TILE, j * TILE, tile));
    });
}

/// Copies the lower triangle of a square matrix to the upper one, in strips that stay in cache.
pub fn mirror(mut matrix: MatMut<'_, f64>) {
    const STRIP: usize = 32;
    let size = matrix.nrows();
    for first in (0..size).step_by(STRIP) {
        for row in first..size {
            for column in first..row.min(first + STRIP) {
                matrix[(column, row)] = matrix[(row, column)];
            }
        }
    }
}
