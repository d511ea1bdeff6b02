use std::ops::Range;

use qntk_kernel::{Deviation, MatRef};

use crate::{Matrices, Mean, Result, Solution};

/// A result without samples that is held as whole matrices.
#[derive(Debug)]
pub(crate) struct Whole {
    pub(crate) matrices: Matrices,
    pub(crate) mean: Mean,
}

impl Solution for Whole {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        Ok(self.matrices.map(|whole| whole.get(rows.clone(), columns.clone()).to_owned()))
    }

    fn bytes(&self) -> u64 {
        (4 * size_of::<f64>() * self.matrices.ntk.nrows().pow(2)) as u64
    }

    fn deviations(&self, _: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        Ok(Vec::new())
    }
}
