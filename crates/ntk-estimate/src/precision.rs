//! What a kernel's errors are aimed at, how they are measured, and how much work they may take.

use std::ops::Range;

use rand::Rng;

use crate::engine::Cost;
use crate::estimate::solution::Solution;
use crate::random::{Purpose, stream};
use crate::{Error, Estimate, Method, Settings};

/// What `auto` aims at if nothing else is asked for.
const DEFAULT_PRECISION: f64 = 0.01;

/// The operations of a [`Cost`] that a precision may take: about half a minute of one core.
pub(crate) const BUDGET: f64 = 3e9;

/// Up to this many rows, the errors are measured on the whole matrix. More are cut into strips of
/// this many, so that the cost is in proportion to the rows.
const WHOLE: usize = 64;
const STRIP: usize = 16;

/// If rows times features are more than this, only a random part of the strips is looked at, but
/// never fewer than these.
const MOST_VALUES: usize = 50_000_000;
const FEWEST_STRIPS: usize = 64;

/// Each look takes the samples that seem to be needed and this factor more, since that forecast
/// is itself noisy. It multiplies them by no more than the end of this range, and if the budget
/// allows less than its start, it is not worth the time.
const SURPLUS: f64 = 1.2;
const GROWTH: std::ops::RangeInclusive<f64> = 1.2..=16.0;

/// What a feature costs: operations for itself and for each pair of rows, and bytes.
const FEATURE: f64 = 300.0;
pub(crate) const FEATURE_PRODUCT: f64 = 0.005;
const FEATURE_BYTES: f64 = 1500.0;

impl Settings {
    /// The [precision](crate::Estimate::precision) that an estimate aims at, if any.
    pub fn aim(&self) -> Option<f64> {
        let is_open =
            self.method == Method::Auto && self.samples.is_none() && self.epsilon.is_none();
        self.precision.or(is_open.then_some(DEFAULT_PRECISION))
    }

    /// The same for the engines that always need one.
    pub(crate) fn target(&self) -> f64 {
        self.precision.unwrap_or(DEFAULT_PRECISION)
    }
}

/// A block of the kernel that stands for so many `copies` of its size.
pub(crate) struct Watched {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
    copies: f64,
}

/// Blocks that stand for the whole kernel: each strip with itself, and with a random other one.
pub(crate) fn watched(solution: &dyn Solution) -> Vec<Watched> {
    let rows = solution.mean().values.len();
    if rows <= WHOLE {
        return vec![Watched { rows: 0..rows, columns: 0..rows, copies: 1.0 }];
    }
    let mut strips = Vec::from_iter((0..rows).step_by(STRIP).map(|at| at..rows.min(at + STRIP)));
    let (mut random, others) = (stream(0, Purpose::Probes, 1, 0), (strips.len() - 1) as f64);
    strips.sort_by_cached_key(|_| random.next_u64());
    strips.truncate((MOST_VALUES / (STRIP * solution.features()).max(1)).max(FEWEST_STRIPS));
    let blocks = |(own, next): (&Range<usize>, &Range<usize>)| {
        [(own, 1.0), (next, others)].map(|(columns, copies)| Watched {
            rows: own.clone(),
            columns: columns.clone(),
            copies,
        })
    };
    strips.iter().zip(strips.iter().cycle().skip(1)).flat_map(blocks).collect()
}

/// The rms error of K over its rms entry. It is infinite if nothing has been seen or an error is
/// unknown, and zero if K is certain.
pub(crate) fn measure(solution: &dyn Solution) -> Result<f64, Error> {
    if solution.has_unknown_error() {
        return Ok(f64::INFINITY);
    }
    let magnified = solution.magnified();
    let solution = magnified.as_deref().unwrap_or(solution);
    let (mut error, mut size) = (0.0, 0.0);
    for Watched { rows, columns, copies } in watched(solution) {
        let block = solution.block(rows, columns)?;
        error = f64::hypot(error, copies.sqrt() * block.stderr.norm_l2());
        size = f64::hypot(size, copies.sqrt() * block.ntk.norm_l2());
        // The errors of a result that is not exact have a floor in every entry.
        if error == 0.0 {
            return Ok(0.0);
        }
    }
    Ok(error / size)
}

/// With real-valued inputs, the first samples may meet this many times the features of their [`Cost`].
const UNDERCOUNT: f64 = 2.0;

/// The samples of a first look: the `usual` ones, or fewer whole `stripe`s if each sample of this
/// cost may bring so many features that they would not fit in so many `bytes`.
pub(crate) fn first_look(usual: u64, stripe: u64, each: Cost, bytes: u64) -> u64 {
    let fitting = (bytes as f64 / (UNDERCOUNT * FEATURE_BYTES * each.features)) as u64;
    if each.features > 0.0 { usual.min((fitting / stripe).max(1) * stripe) } else { usual }
}

/// Where a sampler stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub(crate) samples: u64,
    /// As [`measure`] gives it.
    pub(crate) error: f64,
    /// Whether rare draws have been met or are known of, so that more samples will tell.
    pub(crate) awaits_rare_draws: bool,
    /// The operations of one sample, with those of the features that it has brought so far.
    operations: f64,
    bytes: f64,
}

impl Standing {
    /// After so many `samples`, of which `each` has this cost.
    pub(crate) fn new(estimate: &Estimate, samples: u64, each: Cost) -> Result<Self, Error> {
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

    /// The samples to have at the next look, unless the target is met or the `budget` ends.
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
