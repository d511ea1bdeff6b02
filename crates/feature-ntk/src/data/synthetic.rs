use std::ops::Range;

use qntk_kernel::dense;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::stream::Purpose;
use crate::{Error, Mask, Mat, Result};

/// The paper's synthetic model: Gaussian rows z = \[x, y\] with the label sign(u·x), for a random u.
///
/// The seed fixes u and an endless list of rows. Take the training and test rows from different
/// parts of that list.
#[derive(Clone, Debug)]
pub struct Synthetic {
    teacher: Vec<f64>,
    columns: usize,
    spheres: bool,
    seed: u64,
}

impl Synthetic {
    /// A model whose x has `hidden` columns, and whose y has `visible` columns after them.
    ///
    /// # Errors
    /// If x has no columns, or a row would be too large.
    pub fn new(hidden: usize, visible: usize, seed: u64) -> Result<Self> {
        Error::check_count("number of hidden columns", hidden)?;
        let columns = hidden.saturating_add(visible);
        dense::check_size(1, columns)?;
        Ok(Self {
            teacher: normals(Purpose::Teacher, seed, 0, hidden),
            columns,
            spheres: false,
            seed,
        })
    }

    /// Scales x and y to the norms √dₓ and √d_y, as Assumption 1 asks.
    #[must_use]
    pub fn on_spheres(self) -> Self {
        Self { spheres: true, ..self }
    }

    /// Some rows of the list, and their labels of ±1.
    ///
    /// # Errors
    /// If the matrix would be too large.
    pub fn sample(&self, rows: Range<usize>) -> Result<(Mat<f64>, Vec<f64>)> {
        dense::check_size(rows.len(), self.columns)?;
        let rows: Vec<_> = rows.map(|index| self.row(index)).collect();
        let label = |row: &Vec<f64>| {
            row.iter().zip(&self.teacher).map(|(x, u)| x * u).sum::<f64>().signum()
        };
        let inputs = Mat::from_fn(rows.len(), self.columns, |row, column| rows[row][column]);
        Ok((inputs, rows.iter().map(label).collect()))
    }

    /// The mask that hides x.
    pub fn mask(&self) -> Mask {
        Mask::leading(self.teacher.len(), self.columns)
    }

    fn row(&self, index: usize) -> Vec<f64> {
        let mut row = normals(Purpose::Inputs, self.seed, index, self.columns);
        if self.spheres {
            for part in <[_; 2]>::from(row.split_at_mut(self.teacher.len())) {
                let size = (part.iter().map(|z| z * z).sum::<f64>() / part.len() as f64).sqrt();
                part.iter_mut().for_each(|z| *z /= size);
            }
        }
        row
    }
}

fn normals(purpose: Purpose, seed: u64, index: usize, count: usize) -> Vec<f64> {
    purpose.stream(seed, index).sample_iter(StandardNormal).take(count).collect()
}
