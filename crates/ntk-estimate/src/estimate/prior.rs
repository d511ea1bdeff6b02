//! Any solution as the [`Prior`] that training and auditing take.

use std::ops::Range;
use std::sync::Arc;

use ntk_engines::{Matrices, Solution};
use qntk_kernel::{Covariance, Deviation, Error, Mat, MatRef, Prior};

/// The prior of a solution whose first rows are to `train` on, in feature space if it can be.
pub(crate) fn of(solution: Arc<dyn Solution>, train: usize) -> Box<dyn Prior> {
    solution.feature_prior(train).unwrap_or_else(|| Box::new(MatrixPrior { solution, train }))
}

/// A prior that reads blocks of the matrices. The training rows come first.
#[derive(Debug)]
struct MatrixPrior {
    solution: Arc<dyn Solution>,
    train: usize,
}

impl MatrixPrior {
    fn rows(&self) -> usize {
        self.mean().len()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        Ok(self.solution.block(rows, columns)?.finite()?)
    }
}

impl Prior for MatrixPrior {
    fn shape(&self) -> (usize, usize) {
        (self.train, self.rows() - self.train)
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        Ok(self.block(0..self.train, 0..self.train)?.ntk)
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.block(self.train..self.rows(), 0..self.train)?.ntk)
    }

    fn mean(&self) -> &[f64] {
        &self.solution.mean().values
    }

    fn covariance(&self) -> Result<Option<Covariance>, Error> {
        let block = |rows, columns| Ok::<_, Error>(self.block(rows, columns)?.covariance);
        let (train, test) = (0..self.train, self.train..self.rows());
        let variances = test.clone().map(|row| Ok(block(row..row + 1, row..row + 1)?[(0, 0)]));
        let variances = variances.collect::<Result<_, Error>>()?;
        Covariance::new(block(train.clone(), train.clone())?, block(test, train)?, variances)
            .map(Some)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        Error::check_shape("rows of the vectors", self.train, vectors.nrows())?;
        Ok(self.solution.deviations(vectors)?)
    }
}
