//! What the samples so far say about those that are still needed.

use ntk_engines::Cost;

use crate::precision::{FEATURE, FEATURE_BYTES, FEATURE_PRODUCT};
use crate::{Estimate, Result, Settings};

/// Each round takes the samples that seem to be needed and this factor more, since that forecast
/// is itself noisy. It multiplies them by no more than the end of this range, and if the budget
/// allows less than its start, it is not worth the time.
const SURPLUS: f64 = 1.2;
const GROWTH: std::ops::RangeInclusive<f64> = 1.2..=16.0;

/// Where a sampler stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CurrentError {
    pub(crate) samples: u64,
    /// As [`Estimate::precision`] gives it.
    pub(crate) error: f64,
    /// Whether rare draws have been met or are known of, so that more samples will tell.
    pub(crate) awaits_rare_draws: bool,
    /// The operations of one sample, with those of the features that it has brought so far.
    operations: f64,
    bytes: f64,
}

impl CurrentError {
    /// After so many `samples`, of which `each` has this cost.
    pub(crate) fn new(estimate: &Estimate, samples: u64, each: Cost) -> Result<Self> {
        let solution = &estimate.solution;
        let (rows, features) = (solution.mean().values.len() as f64, solution.features() as f64);
        // With more rows than features, the solve takes products of features instead.
        let feature = FEATURE + FEATURE_PRODUCT * rows * rows.min(features);
        let per_sample = features / samples as f64;
        let operations = each.operations + feature * per_sample;
        Ok(Self {
            samples,
            error: estimate.precision()?,
            awaits_rare_draws: estimate.has_unknown_error(),
            operations,
            bytes: FEATURE_BYTES * per_sample,
        })
    }

    pub(crate) fn spent(&self) -> f64 {
        self.samples as f64 * self.operations
    }

    /// The operations of a whole run that reaches `target`.
    pub(crate) fn needed(&self, target: f64) -> f64 {
        self.spent() * (self.error / target).powi(2)
    }

    /// The samples to have after the next round, unless the target is met or the `budget` ends.
    pub(crate) fn next(&self, target: f64, budget: Cost) -> Option<u64> {
        let samples = self.samples as f64;
        let affordable =
            (budget.operations / self.operations).min(budget.bytes as f64 / self.bytes);
        let growth =
            (SURPLUS * (self.error / target).powi(2)).min(affordable / samples).min(*GROWTH.end());
        let next = (growth * samples).min(Settings::MAX_SAMPLES as f64) as u64;
        (self.error > target && growth >= *GROWTH.start() && next > self.samples).then_some(next)
    }
}
