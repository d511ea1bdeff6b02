//! How the result of any engine is read.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use qntk_kernel::{Deviation, Mat, MatRef, Prior, dense};

use crate::Result;

/// K, K₀ and m on all rows, in whatever form an engine holds them.
#[expect(clippy::missing_errors_doc, reason = "a matrix may be too large")]
pub trait Solution: Any + Debug + Send + Sync + RefUnwindSafe {
    /// The mean output on each row.
    fn mean(&self) -> &Mean;

    /// The matrices between two ranges of rows, which exist.
    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices>;

    /// The sampling noise of K(all rows, the first rows) times `vectors`, and of the mean, as
    /// [`Prior::deviations`] gives it. A result without samples has none.
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>>;

    /// A prior in feature space, if there is one. Otherwise the prior reads blocks.
    fn feature_prior(&self, _train_rows: usize) -> Option<Box<dyn Prior>> {
        None
    }

    /// Whether some of its standard errors are infinite.
    fn has_unknown_error(&self) -> bool {
        false
    }

    /// About the memory that it holds, where that can be much.
    fn bytes(&self) -> u64 {
        0
    }

    /// The samples of a result that came at once.
    fn samples(&self) -> u64 {
        0
    }

    /// The features that it holds, each of which takes a product for every pair of rows.
    fn features(&self) -> usize {
        0
    }

    /// Whether it holds only a random part of the features that were drawn.
    fn is_thinned(&self) -> bool {
        false
    }

    /// Whether its errors are to be measured on its first rows alone, as every block evaluates its features anew.
    fn is_slow_to_read(&self) -> bool {
        false
    }

    /// The precision with which its method finds it again, if that is not the one that was asked for.
    fn settled_precision(&self) -> Option<f64> {
        None
    }

    /// The operations that its whole matrices take, if that is more than their features show.
    fn cost_of_matrices(&self) -> f64 {
        0.0
    }

    /// Whether a larger budget would have left it as it is.
    fn has_converged(&self) -> bool {
        true
    }

    /// log₁₀ of about the largest entry of K, if it knows that even where a double cannot hold it.
    fn log10_size(&self) -> Option<f64> {
        None
    }

    /// The same with K in units of about its largest entry, if it knows its size.
    fn magnified(&self) -> Option<Arc<dyn Solution>> {
        None
    }
}

/// A solution as the kind that its own engine gives.
pub(crate) fn of_engine<T: Solution>(solution: &dyn Solution) -> &T {
    (solution as &dyn Any).downcast_ref().expect("an engine gets back what it has found")
}

/// Some means, such as that of the output on each row, and their standard errors.
#[derive(Clone, Debug)]
pub struct Mean {
    /// The means.
    pub values: Vec<f64>,
    /// Their standard errors.
    pub stderr: Vec<f64>,
}

impl Mean {
    /// Means with no error.
    pub fn exact(values: Vec<f64>) -> Self {
        Self { stderr: vec![0.0; values.len()], values }
    }
}

/// A block of the kernel and of the covariance at initialisation, with their standard errors.
///
/// A standard error is zero only where the value is certain, and infinite where it is
/// unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Matrices<M = Mat<f64>> {
    /// K(x, x′) = E[∇f(x)·∇f(x′)].
    pub ntk: M,
    /// The standard error of each entry of K.
    pub stderr: M,
    /// K₀(x, x′), the covariance of f(x) and f(x′).
    pub covariance: M,
    /// The standard error of each entry of K₀.
    pub covariance_stderr: M,
}

impl<M> Matrices<M> {
    /// The four, in the order of the fields.
    pub fn each(&self) -> [&M; 4] {
        [&self.ntk, &self.stderr, &self.covariance, &self.covariance_stderr]
    }

    /// What `change` makes of each.
    pub fn map<'a, T>(&'a self, change: impl Fn(&'a M) -> T) -> Matrices<T> {
        let [ntk, stderr, covariance, covariance_stderr] = self.each().map(change);
        Matrices { ntk, stderr, covariance, covariance_stderr }
    }
}

impl Matrices {
    /// Matrices of zeros.
    ///
    /// # Errors
    /// If they would be too large.
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        dense::check_size(rows, columns)?;
        let [ntk, stderr, covariance, covariance_stderr] =
            [(); 4].map(|()| Mat::zeros(rows, columns));
        Ok(Self { ntk, stderr, covariance, covariance_stderr })
    }

    /// The same matrices, unless a value is NaN or infinite.
    ///
    /// # Errors
    /// If one is.
    pub fn finite(self) -> Result<Self> {
        for part in [&self.ntk, &self.covariance] {
            dense::check_finite("the kernel", part.as_ref())?;
        }
        Ok(self)
    }
}
