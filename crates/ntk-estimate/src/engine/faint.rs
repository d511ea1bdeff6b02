//! Exact kernels that are too small for a double.
//!
//! The exact engines add plain doubles, so on a large cone their zeros may be underflows. The chain
//! keeps its exponents apart, and tells which it is.

use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::faer::{unzip, zip};
use qntk_kernel::{Deviation, MatRef};

use super::chain::Chain;
use super::choice;
use crate::estimate::UNDERFLOW;
use crate::estimate::solution::{Matrices, Mean, Solution};
use crate::problem::Problem;
use crate::{Error, job, precision};

/// A cone of fewer steps cannot halve a weight often enough to underflow.
const MANY_STEPS: usize = 900;

/// Whether a zero from an exact engine may be an underflow.
pub(crate) fn may_underflow(problem: &Problem) -> bool {
    let bound = &problem.bound;
    bound.has_long_cones() || bound.cones().iter().any(|cone| cone.steps().len() > MANY_STEPS)
}

/// An `exact` result, which no longer claims to be certain if it has underflowed.
pub(super) fn checked(
    exact: Arc<dyn Solution>,
    problem: &Problem,
) -> Result<Arc<dyn Solution>, Error> {
    if !may_underflow(problem) {
        return Ok(exact);
    }
    let seen = precision::watched(&*exact)?.ntk.norm_max();
    if seen.log10() >= UNDERFLOW {
        return Ok(exact);
    }
    let chain = match choice::suits(&Chain, problem).map(|()| Chain::run(problem, job::BRIEF).0) {
        Ok(Ok(chain)) if chain.log10_size().is_none_or(|size| size >= UNDERFLOW) => {
            return Ok(exact);
        }
        Ok(Ok(chain)) => Some(chain as Arc<dyn Solution>),
        Ok(Err(Error::ChainBudget { .. })) | Err(_) => None,
        Ok(Err(error)) => return Err(error),
    };
    Ok(Arc::new(Faint { exact, seen, chain }))
}

/// An exact result whose entries may have lost any of their digits.
#[derive(Debug)]
struct Faint {
    exact: Arc<dyn Solution>,
    /// Its largest entry of K on the first rows.
    seen: f64,
    /// The same kernel with its size, if the chain takes the circuit.
    chain: Option<Arc<dyn Solution>>,
}

impl Solution for Faint {
    fn mean(&self) -> &Mean {
        self.exact.mean()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        let mut block = self.exact.block(rows, columns)?;
        for errors in [&mut block.stderr, &mut block.covariance_stderr] {
            zip!(errors).for_each(|unzip!(error)| *error = f64::MIN_POSITIVE);
        }
        Ok(block)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        self.exact.deviations(vectors)
    }

    fn bytes(&self) -> u64 {
        self.exact.bytes()
    }

    fn log10_size(&self) -> Option<f64> {
        let own = (self.seen > 0.0).then(|| self.seen.log10());
        self.chain.as_ref().map_or(own, |chain| chain.log10_size())
    }

    fn magnified(&self) -> Option<Arc<dyn Solution>> {
        self.chain.as_ref()?.magnified()
    }
}
