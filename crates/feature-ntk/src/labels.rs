use qntk_kernel::dense;

use crate::{Error, Mat, MatRef, Result};

/// A margin below this share of the labels' size is rounding, and counts as a tie.
const TIE: f64 = 1e-12;

/// A label for each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Labels {
    /// Numbers, fitted as they are. An output is right if it is on the label's side of the
    /// [`threshold`](Self::threshold).
    Values(Vec<f64>),
    /// Classes counted from 0, fitted one-hot. An output is right if the entry of the row's class
    /// is above all the others.
    Classes(Vec<usize>),
}

impl Labels {
    /// What the model fits, as rows × outputs.
    ///
    /// # Errors
    /// If a label is not finite, or a class number makes the matrix too large.
    pub fn to_matrix(&self) -> Result<Mat<f64>> {
        dense::check_size(self.len(), self.outputs())?;
        let matrix = Mat::from_fn(self.len(), self.outputs(), |row, output| match self {
            Self::Values(values) => values[row],
            Self::Classes(classes) => f64::from(classes[row] == output),
        });
        dense::check_finite("the label matrix", matrix.as_ref())?;
        Ok(matrix)
    }

    /// The value that splits real labels in two, or `None` for classes.
    ///
    /// It is 0, so that signs are compared, unless the labels vary and never change sign, as 0
    /// and 1 do. Then it is the middle of their range.
    pub fn threshold(&self) -> Option<f64> {
        let Self::Values(values) = self else { return None };
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Some(if low < high && (low >= 0.0 || high <= 0.0) { low.midpoint(high) } else { 0.0 })
    }

    /// The share of rows whose output is right. A tie is wrong.
    ///
    /// # Errors
    /// If there are no rows, or the outputs do not match the labels, or a value is not finite.
    pub fn accuracy(&self, outputs: MatRef<'_, f64>) -> Result<f64> {
        Ok(share(&self.hits(outputs)?))
    }

    /// Whether each row's output is right.
    ///
    /// # Errors
    /// As [`accuracy`](Self::accuracy).
    pub fn hits(&self, outputs: MatRef<'_, f64>) -> Result<Vec<bool>> {
        Error::check_rows("an accuracy", 1, self.len())?;
        qntk_kernel::Error::check_shape("rows of the outputs", self.len(), outputs.nrows())?;
        dense::check_finite("the output matrix", outputs)?;
        let rows = outputs.row_iter();
        Ok(match self {
            Self::Values(values) => {
                qntk_kernel::Error::check_shape("outputs of a row", 1, outputs.ncols())?;
                dense::check_finite("the label matrix", qntk_kernel::rows(values, 1)?)?;
                let side = self.sides(values);
                rows.zip(values).map(|(row, &label)| side(row[0]) == side(label)).collect()
            }
            // Test rows may hold a class that the model never saw, and so has no output for.
            Self::Classes(classes) => (rows.zip(classes))
                .map(|(row, &class)| {
                    let beaten = |other| other == class || row[other] + TIE < row[class];
                    class < row.ncols() && (0..row.ncols()).all(beaten)
                })
                .collect(),
        })
    }

    /// The accuracy of always giving the commonest answer.
    pub(crate) fn chance(&self) -> f64 {
        let mut answers = match self {
            Self::Values(values) => values.iter().copied().map(self.sides(values)).collect(),
            Self::Classes(classes) => classes.clone(),
        };
        answers.sort_unstable();
        let most = answers.chunk_by(|a, b| a == b).map(<[_]>::len).max();
        most.map_or(0.0, |most| most as f64 / self.len() as f64)
    }

    /// Numbers a value 0 below the threshold of the real labels, 1 on it and 2 above it.
    fn sides(&self, values: &[f64]) -> impl Fn(f64) -> usize {
        let threshold = self.threshold().unwrap_or(0.0);
        let tie = TIE * values.iter().fold(0.0, |size, value| value.abs().max(size));
        move |value| usize::from(value >= threshold - tie) + usize::from(value > threshold + tie)
    }

    /// The output that holds a row's label.
    pub(crate) fn own_output(&self, row: usize) -> usize {
        match self {
            Self::Values(_) => 0,
            Self::Classes(classes) => classes[row],
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Classes(classes) => classes.len(),
        }
    }

    fn outputs(&self) -> usize {
        (0..self.len()).map(|row| self.own_output(row).saturating_add(1)).max().unwrap_or(1)
    }
}

pub(crate) fn share(hits: &[bool]) -> f64 {
    hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64
}
