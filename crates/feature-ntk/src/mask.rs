use std::collections::BTreeSet;

use qntk_kernel::dense;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::stream::Purpose;
use crate::{Error, Mat, MatRef, Result};

/// What a query holds in place of the hidden columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_fill)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fill {
    /// Zeros, as the paper does for images.
    #[default]
    Zero,
    /// For each hidden column, its value in another row, chosen at random.
    ///
    /// The columns are drawn one by one, because the model would know a whole hidden part from
    /// its training rows, and answer with the wrong row's label. To keep the correlations between
    /// them, give [`Mask::queries_from`] rows that the model has not seen.
    Resample,
}

fn unknown_fill(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Fill>("fill", text).into()
}

/// Splits the columns of z = \[x, y\] into the hidden x and the y that an attacker knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    hidden: Vec<usize>,
    columns: usize,
}

impl Mask {
    /// Hides these positions, counted from 0, of inputs with so many columns.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for a position past the last column.
    pub fn new(hidden: impl IntoIterator<Item = usize>, columns: usize) -> Result<Self> {
        let checked = |column| Error::check_index("input column", column, columns).map(|()| column);
        let hidden = hidden.into_iter().map(checked).collect::<Result<BTreeSet<_>, _>>()?;
        Ok(Self { hidden: hidden.into_iter().collect(), columns })
    }

    pub(crate) fn leading(hidden: usize, columns: usize) -> Self {
        Self { hidden: (0..hidden).collect(), columns }
    }

    /// Reads positions and inclusive ranges, such as `0-31,40`.
    ///
    /// # Errors
    /// [`Error::Syntax`] or [`Error::OutOfRange`].
    pub fn parse(text: &str, columns: usize) -> Result<Self> {
        const FORM: &str = "positions from 0 and rising ranges, such as 0-31,40";
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => {
                    Error::check_index("input column", last, columns).map(|()| first..=last)
                }
                _ => Err(Error::syntax("columns", part, FORM)),
            }
        };
        let ranges = text.split(',').map(range).collect::<Result<Vec<_>, _>>()?;
        Self::new(ranges.into_iter().flatten(), columns)
    }

    /// The hidden positions, in order.
    pub fn hidden(&self) -> &[usize] {
        &self.hidden
    }

    /// The masked query of each row. Only [`Fill::Resample`] uses the seed.
    ///
    /// # Errors
    /// If the inputs have another number of columns, or there is no other row to resample from.
    pub fn queries(&self, inputs: MatRef<'_, f64>, fill: Fill, seed: u64) -> Result<Mat<f64>> {
        let rows = inputs.nrows();
        match fill {
            Fill::Zero => self.replace(inputs, |_, _| 0.0),
            Fill::Resample => {
                Error::check_rows("resampling", 2, rows)?;
                let mut stream = Purpose::Donors.stream(seed, 0);
                self.replace(inputs, |row, column| {
                    let step = stream.random_range(1..rows as u64) as usize;
                    inputs[((row + step) % rows, column)]
                })
            }
        }
    }

    /// The queries that take their hidden columns from the same row of `donors`. With fresh
    /// samples as donors, these are the queries of Theorems 1 and 2.
    ///
    /// # Errors
    /// If the two shapes differ from each other or from the mask's.
    pub fn queries_from(
        &self,
        inputs: MatRef<'_, f64>,
        donors: MatRef<'_, f64>,
    ) -> Result<Mat<f64>> {
        qntk_kernel::Error::check_shape("rows of the donors", inputs.nrows(), donors.nrows())?;
        qntk_kernel::Error::check_shape("columns of the donors", self.columns, donors.ncols())?;
        self.replace(inputs, |row, column| donors[(row, column)])
    }

    fn replace(
        &self,
        inputs: MatRef<'_, f64>,
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Result<Mat<f64>> {
        qntk_kernel::Error::check_shape("columns of the inputs", self.columns, inputs.ncols())?;
        dense::check_size(inputs.nrows(), inputs.ncols())?;
        let mut queries = inputs.to_owned();
        for &column in &self.hidden {
            (0..inputs.nrows()).for_each(|row| queries[(row, column)] = value(row, column));
        }
        Ok(queries)
    }
}
