//! An estimator's memory budget and progress callback, as a solve sees them.

use ntk_estimate::{Allowance, Stage};
use qntk_kernel::Error;
use qntk_kernel::solve::{Meter, Supervisor};

use crate::{Estimate, Estimator};

struct Within {
    allowance: Allowance,
    stage: Stage,
    /// What takes the memory, for a refusal.
    what: &'static str,
}

/// The kinds of work that are metered.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// A solve that only the eigendecomposition can do, for want of a ridge.
    WithoutRidge,
    WholeReport,
    Mean,
    Spectrum,
    Audit,
}

/// The meter of some `work` on this `estimate`.
pub(crate) fn meter(estimator: &Estimator, estimate: &Estimate, work: Work) -> Meter {
    // The inputs are held as they were read, and once more side by side.
    let inputs = 2 * size_of::<f64>() * estimate.inputs() * estimator.model().features();
    within(estimator.allowance().beside(estimate.bytes() + inputs as u64), work)
}

/// The meter of some `work` that has this `allowance` to itself.
pub(crate) fn within(allowance: Allowance, work: Work) -> Meter {
    let (stage, what) = match work {
        Work::WholeReport => {
            (Stage::Solve, "without the setting `mean_only`, the matrices of this solve")
        }
        Work::WithoutRidge => (
            Stage::Solve,
            "without a positive number for the setting `ridge`, the matrices of this solve",
        ),
        Work::Mean => (Stage::Solve, "the matrices of this solve"),
        Work::Spectrum => (Stage::Solve, "the matrices of this spectrum"),
        Work::Audit => (Stage::Audit, "the matrices of this audit"),
    };
    Meter::new(Within { allowance, stage, what })
}

impl Supervisor for Within {
    fn memory(&self) -> u64 {
        self.allowance.budget().left()
    }

    fn admit(&self, bytes: u64) -> Result<(), Error> {
        Ok(self.allowance.budget().check(self.what, bytes)?)
    }

    fn report(&self, done: f64, total: f64) -> Result<(), Error> {
        Ok(self.allowance.report_work(self.stage, done, total)?)
    }
}
