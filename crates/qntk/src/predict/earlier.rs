//! What a fit has found, by which new rows need no solve.

use gp_mean::Decomposition;

use crate::{Estimate, Mat, Method, Result};

/// Entries of two signatures are the same if they differ by no more than this share of the largest.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct EarlierFit {
    /// A column for each network or output, and a row for each training row and for any bias.
    pub(crate) coefficients: Mat<f64>,
    /// The [signature](Estimate::signature) of its kernel. Earlier releases did not save it.
    pub(crate) signature: Option<Vec<Vec<f64>>>,
    /// One for each group of outputs, unless only the mean was fitted.
    pub(crate) decompositions: Vec<Decomposition>,
    /// The instability of its start, if the verdict has measured that.
    pub(crate) instability: Option<f64>,
}

impl EarlierFit {
    /// Whether an estimate that begins with its `training_rows` has the kernel that it was made with. Coefficients
    /// would amplify any mismatch.
    pub(super) fn has_kernel_of(&self, estimate: &Estimate, training_rows: usize) -> Result<bool> {
        let Some(signature) = &self.signature else {
            return Ok(estimate.draws().iter().all(|draws| draws.method == Method::Exact));
        };
        let agree = |(own, found): (&Vec<f64>, &Vec<f64>)| {
            let largest = own.iter().fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
            own.len() == found.len()
                && own.iter().zip(found).all(|(a, b)| (a - b).abs() <= ROUNDING * largest)
        };
        let found = estimate.signature(training_rows)?;
        Ok(signature.len() == found.len() && signature.iter().zip(&found).all(agree))
    }

    /// About the memory that it holds.
    pub(super) fn bytes(&self) -> u64 {
        self.decompositions.iter().map(Decomposition::bytes).sum()
    }
}
