use serde::Serializer;

use crate::{Mat, MatRef, Result};

/// The rows of `first`, and below them those of `second`.
///
/// # Errors
/// If their columns differ in number, or the result is too large.
pub fn stack(first: MatRef<'_, f64>, second: MatRef<'_, f64>) -> Result<Mat<f64>> {
    Ok(qntk_kernel::dense::stack(first, second)?)
}

/// Serialises a matrix as a list of rows.
pub(crate) fn by_rows<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(matrix.row_iter().map(|row| Vec::from_iter(row.iter())))
}

/// The same for a matrix that may be missing.
pub(crate) fn by_rows_if_any<S: Serializer>(
    matrix: &Option<Mat<f64>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match matrix {
        Some(matrix) => by_rows(matrix, serializer),
        None => serializer.serialize_none(),
    }
}

/// Numbers as a matrix of one column.
pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

/// The mean of some numbers, of which there is at least one.
pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Their unbiased variance, if there are two.
pub(crate) fn variance(values: &[f64]) -> Option<f64> {
    let freedom = values.len().checked_sub(1).filter(|&freedom| freedom > 0)?;
    let centre = mean(values);
    Some(values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / freedom as f64)
}

/// The logarithm of the mean of numbers that are given by their `logarithms`. `None` stands for 0.
pub(crate) fn log10_of_mean(logarithms: &[Option<f64>]) -> Option<f64> {
    let largest = logarithms.iter().flatten().copied().reduce(f64::max)?;
    let sum: f64 = logarithms.iter().flatten().map(|log10| 10f64.powf(log10 - largest)).sum();
    Some(largest + (sum / logarithms.len() as f64).log10())
}

/// Some rows of a matrix, in the order given.
pub(crate) fn select_rows(matrix: MatRef<'_, f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |row, column| matrix[(rows[row], column)])
}

/// The mean of each row.
pub(crate) fn row_means(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().map(|row| row.sum() / matrix.ncols() as f64).collect()
}

/// The root mean square of the entries, or 0 if there are none.
pub(crate) fn rms(matrix: MatRef<'_, f64>) -> f64 {
    matrix.norm_l2() / ((matrix.nrows() * matrix.ncols()).max(1) as f64).sqrt()
}
