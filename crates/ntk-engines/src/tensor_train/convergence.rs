//! Truncates more and more finely, until the readings on a few rows no longer change.
//!
//! What truncation drops is no bound on the error, least of all on a plateau. But each level errs
//! several times less than the one before, so the change between two covers the finer one's error.

use super::meter::TrainMeter;
use super::plan::LayerPlan;
use super::reading::{Inputs, Reading, Rows, TrainWeights};
use super::site::Degree;
use super::train::Scaled;
use super::truncation::{Level, Truncator};
use crate::{Error, Result};

/// The readings are watched on all pairs of this many rows.
const WATCHED: usize = 7;

/// The relative error of floating-point sums along a line.
pub(super) const FLOAT_ERROR: f64 = 1e-12;

/// Two levels can agree by chance. So the error is also taken to be no less than this share of
/// the change before, and this multiple of the largest singular value that was dropped.
const FASTEST_FALL: f64 = 0.03;
const DROPPED: f64 = 50.0;

/// Past this relative change, the change says nothing of the error.
const UNRESOLVED: f64 = 0.1;

/// On a line of so many places no plateau is as deep as the floating-point error.
const SHORT: usize = 16;

/// No unit of the degree is larger than this.
const MOST_DEGREE: f64 = 1e9;

/// A level takes about this many times the work of the one before.
const GROWTH: f64 = 2.5;

/// Weights are read as they are for up to this much work. Beyond it they are narrowed first.
const DIRECT_WORK: f64 = 6e9;

/// While reading stays cheap, narrowing goes on to this share of the target, for the sake of the
/// small eigenvalues of many rows.
const NARROWING: f64 = 0.01;

/// Weights, and how far they can be trusted.
#[derive(Clone, Debug)]
pub(super) struct Converged {
    pub(super) fine: TrainWeights,
    /// The weights one level before, unless nothing was truncated.
    pub(super) coarse: Option<TrainWeights>,
    /// The place of the fine level in [`Level::ALL`].
    pub(super) level: usize,
    /// The error of any reading, relative to `largest`.
    pub(super) error: f64,
    /// The largest values on the watched rows.
    pub(super) largest: Reading,
}

/// Settles the weights to a relative change of `target`, or as far as the budget goes.
pub(super) fn converge(
    plan: &LayerPlan,
    degree: Degree,
    inputs: &Inputs,
    target: f64,
    meter: &mut TrainMeter<'_>,
) -> Result<Converged> {
    let (sites, watched) = (plan.sites(degree, meter)?, watched(inputs.rows));
    let attempt = |level: Level, unit: f64, meter: &mut TrainMeter<'_>| {
        let mut truncator = Truncator::new(level, inputs.simd);
        let unit = (degree == Degree::Counted).then_some(unit);
        let weights = plan.weights(&sites, unit, &mut truncator, meter)?;
        meter.spend(weights.cost(watched.len()))?;
        let readings = weights.read(inputs, &watched);
        let dropped = dropped(&weights, inputs, &readings);
        Ok((weights, readings, dropped))
    };
    let before = meter.spent;
    let (fine, mut readings, _) = attempt(Level::ALL[0], 1.0, meter)?;
    let mut best = Converged {
        fine,
        coarse: None,
        level: 0,
        error: f64::INFINITY,
        largest: largest(&readings),
    };
    if plan.is_exact() {
        return Ok(Converged { error: FLOAT_ERROR, ..best });
    }
    let (mut work, mut last_change) = (meter.spent - before, 0.0);
    let mut refusal = Error::tensor_train_budget(None);
    for (place, &level) in Level::ALL.iter().enumerate().skip(1) {
        if best.error <= target || GROWTH * work > meter.left() {
            break;
        }
        let before = meter.spent;
        let (fine, finer, dropped) = match attempt(level, best.typical_degree(), meter) {
            Err(error @ Error::TensorTrainBudget { .. }) => {
                refusal = error;
                break;
            }
            attempt => attempt?,
        };
        let change = difference(&readings, &finer);
        let noise = noise_of_zero(&fine, &finer, change, dropped);
        let error = change.max(FASTEST_FALL * last_change).max(DROPPED * dropped).max(FLOAT_ERROR);
        let (coarse, largest) = (Some(best.fine), largest(&finer));
        best = Converged { coarse, fine, level: place, error, largest };
        if let Some(noise) = noise {
            return Ok(Converged {
                error: 1.0,
                largest: Reading { moment: noise, ntk: noise },
                ..best
            });
        }
        (readings, work, last_change) = (finer, meter.spent - before, change);
    }
    if best.error <= UNRESOLVED { Ok(best) } else { Err(refusal) }
}

/// The largest singular value that a train has dropped, times that train's share of the `total`.
/// One whose terms have cancelled is left with noise, of which it drops much to no effect.
fn dropped(weights: &TrainWeights, inputs: &Inputs, total: &[Reading]) -> f64 {
    let (watched, total) = (watched(inputs.rows), largest(total).moment);
    let share = |train| {
        let own =
            largest(&weights.read_trains(std::slice::from_ref(train), inputs, &watched)).moment;
        (own.in_units(total.exponent) / total.value).min(1.0)
    };
    match &weights.trains[..] {
        [only] => only.dropped,
        trains => trains.iter().map(|train| train.dropped * share(train)).fold(0.0, f64::max),
    }
}

/// The size of floating-point noise, if the `readings` are no more than that. On a short line that
/// shows in their size. On a long one they must also `change` although nothing is `dropped`.
fn noise_of_zero(
    weights: &TrainWeights,
    readings: &[Reading],
    change: f64,
    dropped: f64,
) -> Option<Scaled> {
    let (peak, seen) =
        (Scaled::largest(weights.trains.iter().map(|train| train.peak)), largest(readings));
    let noise = Scaled { value: FLOAT_ERROR * peak.value, ..peak };
    let is_tiny = seen.moment.in_units(noise.exponent) <= noise.value;
    let is_noise = weights.line.len() <= SHORT || change > UNRESOLVED && dropped <= FLOAT_ERROR;
    (is_tiny && is_noise).then(|| Scaled::largest([noise, seen.moment, seen.ntk].into_iter()))
}

impl Converged {
    /// K over E[f f′], within the range that a poor level cannot spoil.
    fn typical_degree(&self) -> f64 {
        let Reading { moment, ntk } = self.largest;
        let degree = ntk.in_units(moment.exponent) / moment.value;
        if degree.is_finite() { degree.clamp(1.0, MOST_DEGREE) } else { 1.0 }
    }

    /// The work of reading so many pairs of rows.
    pub(super) fn cost(&self, pairs: usize) -> f64 {
        self.fine.cost(pairs) + self.coarse.as_ref().map_or(0.0, |coarse| coarse.cost(pairs))
    }

    /// Makes the weights cheaper to read on all pairs of so many `rows` like these inputs, if that is worth it.
    pub(super) fn for_all_pairs(
        self,
        inputs: &Inputs,
        rows: usize,
        target: f64,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Self> {
        let pairs = rows * (rows + 1) / 2;
        if self.cost(pairs) <= DIRECT_WORK {
            return Ok(self);
        }
        let watched = watched(inputs.rows);
        let (readings, mut best) = (self.fine.read(inputs, &watched), None);
        for levels in Level::ALL.windows(2) {
            let narrowed = match self.narrowed(inputs, [levels[0], levels[1]], meter) {
                Err(Error::TensorTrainBudget { .. }) => break,
                narrowed => narrowed?,
            };
            let moved = difference(&narrowed.fine.read(inputs, &watched), &readings);
            let cost = narrowed.cost(pairs);
            if cost >= self.cost(pairs) {
                break;
            }
            if moved <= self.error.max(target) {
                best = Some(Self { error: self.error + 2.0 * moved, ..narrowed });
                if moved <= self.error.max(NARROWING * target) || cost > DIRECT_WORK {
                    break;
                }
            }
        }
        Ok(best.unwrap_or(self))
    }

    /// The coarse and the fine weights, narrowed at two levels.
    fn narrowed(
        &self,
        inputs: &Inputs,
        [coarse, fine]: [Level; 2],
        meter: &mut TrainMeter<'_>,
    ) -> Result<Self> {
        let mut narrow = |weights: &TrainWeights, level| {
            weights.narrowed(inputs, &mut Truncator::new(level, inputs.simd), meter)
        };
        let coarse = narrow(self.coarse.as_ref().unwrap_or(&self.fine), coarse)?;
        Ok(Self { fine: narrow(&self.fine, fine)?, coarse: Some(coarse), ..*self })
    }
}

/// All pairs of a few rows that are spread evenly.
fn watched(rows: usize) -> Vec<Rows> {
    let count = rows.min(WATCHED);
    (0..count)
        .flat_map(|a| (a..count).map(move |b| [a, b].map(|place| place * rows / count)))
        .collect()
}

fn largest(readings: &[Reading]) -> Reading {
    let largest = |pick: fn(&Reading) -> Scaled| Scaled::largest(readings.iter().map(pick));
    Reading { moment: largest(|reading| reading.moment), ntk: largest(|reading| reading.ntk) }
}

/// The largest change from `coarse` to `fine`, relative to the largest value of its kind. It is 1
/// if all readings are zero, since truncation may have dropped all that matters.
fn difference(coarse: &[Reading], fine: &[Reading]) -> f64 {
    let relative = |pick: fn(&Reading) -> Scaled| {
        let largest = Scaled::largest(coarse.iter().chain(fine).map(pick));
        let unit = largest.magnitude()?;
        let change = |(a, b)| (pick(a).in_units(unit) - pick(b).in_units(unit)).abs();
        Some(coarse.iter().zip(fine).map(change).fold(0.0, f64::max) / largest.in_units(unit))
    };
    let changes = [relative(|reading| reading.moment), relative(|reading| reading.ntk)];
    changes.into_iter().flatten().reduce(f64::max).unwrap_or(1.0)
}
