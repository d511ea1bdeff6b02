//! An estimator's memory budget and progress callback, as a solve sees them.

use ntk_estimate::{Budget, Stage};
use qntk_kernel::Error;
use qntk_kernel::solve::{Meter, Supervisor};

use crate::{Estimate, Estimator};

struct ByEstimator {
    estimator: Estimator,
    budget: Budget,
    stage: Stage,
}

/// The meter of a `stage` that works on this `estimate`.
pub(crate) fn meter(estimator: &Estimator, estimate: &Estimate, stage: Stage) -> Meter {
    // The inputs are held as they were read, and once more side by side.
    let inputs = 2 * size_of::<f64>() * estimate.inputs() * estimator.model().features();
    let budget = estimator.budget().beside(estimate.bytes()).beside(inputs as u64);
    Meter::new(ByEstimator { estimator: estimator.clone(), budget, stage })
}

impl Supervisor for ByEstimator {
    fn memory(&self) -> u64 {
        self.budget.left()
    }

    fn admit(&self, bytes: u64) -> Result<(), Error> {
        let what = match self.stage {
            Stage::Audit => "the matrices of this audit",
            _ => "the matrices of this solve",
        };
        Ok(self.budget.check(what, bytes)?)
    }

    fn report(&self, done: f64, total: f64) -> Result<(), Error> {
        Ok(self.estimator.report_work(self.stage, done, total)?)
    }
}
