//! A few trial samples, which settle how many walks a sample takes and what it costs.
//!
//! They have a random stream of their own, which no seed changes, and they count operations. So all
//! shards of a run, on any machine, settle on the same size.

use super::rows::BLOCK;
use super::walk::{Density, Effort};
use super::walker::Hit;
use crate::Result;
use crate::gradients::batches::MAX_WALKS;

/// A sample grows until it takes this many operations, about a millisecond.
const OPERATIONS_A_SAMPLE: f64 = 5e4;

/// On a small circuit it stops at this many for each gate of its programs.
const WORK_FOR_EACH_GATE: f64 = 64.0;

/// But not while chance gives it a larger [variance](Pilot::variance) than this. A sample that rests on a few
/// hits has a heavy tail, and many such samples are less precise than a few large ones.
const MOST_VARIANCE_OF_A_SMALL_SAMPLE: f64 = 0.25;

/// A plane costs the same however few of its lanes walk, so the doubling starts no lower.
const FEWEST_SLICED_WALKS: f64 = 16.0;

/// Adding a sample to the tally takes about one operation for each pair of inputs. A sample does
/// this many times as much work of its own.
const WORK_FOR_EACH_TALLYING: f64 = 2.0;

/// Every sample looks at each word of each start. It does this many operations for each of them.
const WORK_FOR_EACH_WORD: f64 = 48.0;

/// One operation adds a hit to this many pairs of inputs.
const PAIRS_IN_AN_OPERATION: f64 = 64.0;

/// A walk takes some hundred operations. Hits of little importance are thinned out as their
/// products come to cost more than that, up to the importance [`MOST_THINNED`].
const OPERATIONS_A_WALK: f64 = 400.0;
const MOST_THINNED: f64 = 0.5;

/// The operations of a [`Cost`](crate::engine::Cost) that one of a walk takes: on a word, and on the
/// values of inputs, which fill SIMD lanes. A sample also takes some for each pair of inputs.
const COST_ON_WORDS: f64 = 2.5;
const COST_ON_VALUES: f64 = 0.25;
const COST_OF_A_PAIR: f64 = 0.5;

/// No feature takes fewer operations for a row.
const LEAST_VALUE: f64 = 1.0;

/// The inputs of a hit differ, so a sample's entries scatter more than its trace does. On brickwork
/// circuits the variance is about this many times as large.
const ENTRIES_OVER_TRACE: f64 = 4.0;

/// What the last trial sample showed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilot {
    pub(super) density: Density,
    /// Those of the walks of one sample, without what is done with their hits.
    pub(super) walking: f64,
    pub(super) hits: f64,
    /// About the operations that a walk takes for itself, and for each row.
    pub(super) a_walk: f64,
    pub(super) a_value: f64,
    /// About the variance of one sample of K, over the square of K. With no hit it is infinite.
    pub(super) variance: f64,
    /// The share of that which comes from hits in which chance had a say.
    by_chance: f64,
    /// The operations that the trial counted.
    size: f64,
    /// That over the size which a larger circuit would get.
    pub(super) share_of_full: f64,
    /// The most that a walk which chance chose has added to K. If none has, it is infinite.
    pub(super) largest_step: f64,
    /// Whether a sample takes the whole tree, and so is exact.
    pub(super) is_exact: bool,
}

/// The sizes of a problem that bear on those of a sample.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    /// The pairs of inputs that each hit is added to, and the blocks of a coefficient.
    pub(super) pairs: usize,
    pub(super) blocks: usize,
    /// The words of all starts, and the operations of all their programs.
    pub(super) words: usize,
    pub(super) gates: usize,
    /// The operations that the formulas of a sample take.
    pub(super) formulas: usize,
    pub(super) can_slice: bool,
}

impl Sizes {
    /// The operations of adding a hit to all pairs.
    fn a_hit(self) -> f64 {
        self.pairs as f64 / PAIRS_IN_AN_OPERATION
    }

    fn density(self, walks: f64, is_sliced: bool) -> Density {
        Density {
            walks,
            least_hit: (self.a_hit() / OPERATIONS_A_WALK).min(MOST_THINNED),
            is_sliced,
        }
    }

    /// The operations that a sample needs for its fixed costs to be small, or those that are `wanted`.
    fn enough(self, wanted: f64) -> f64 {
        wanted
            .max(WORK_FOR_EACH_TALLYING * self.pairs as f64)
            .max(WORK_FOR_EACH_WORD * self.words as f64)
            .max(self.formulas as f64)
    }
}

/// Takes a sample, and gives its hits to a sink.
type Sample<'a> = dyn Fn(Density, &mut dyn FnMut(Hit<'_>)) -> Result<Effort> + 'a;

impl Pilot {
    /// The whole tree if that is small, and else the kind of `sample` that gives a precision sooner.
    pub(super) fn new(sizes: Sizes, sample: &Sample<'_>) -> Result<Self> {
        let full = sizes.enough(OPERATIONS_A_SAMPLE);
        let is_full = |pilot: &Self| pilot.size >= full;
        let large = Self::grown(sizes, sizes.density(1.0, false), &is_full, sample)?;
        if large.is_exact {
            return Ok(large);
        }
        let small = sizes.enough(OPERATIONS_A_SAMPLE.min(WORK_FOR_EACH_GATE * sizes.gates as f64));
        let is_enough = |pilot: &Self| {
            let is_steady = pilot.variance_by_chance() <= MOST_VARIANCE_OF_A_SMALL_SAMPLE;
            is_full(pilot) || pilot.size >= small && is_steady
        };
        let tree = match small < full {
            // The first walks cost more than later ones, so they shrink no more than the operations do.
            true => {
                let walks = (large.density.walks * small / full).ceil();
                Self::grown(sizes, sizes.density(walks, false), &is_enough, sample)?
            }
            false => large,
        };
        // Sliced walks have larger weights, which may outgrow a double where those of the tree do not.
        let sliced = sizes
            .can_slice
            .then(|| {
                Self::grown(sizes, sizes.density(FEWEST_SLICED_WALKS, true), &is_enough, sample)
                    .ok()
            })
            .flatten();
        let effort = |pilot: &Self| {
            (pilot.walking + pilot.tallying(sizes.pairs)) * pilot.variance_by_chance()
        };

        let best = sliced.filter(|sliced| effort(sliced) <= effort(&tree)).unwrap_or(tree);
        Ok(Self { share_of_full: (best.size / large.size).min(1.0), ..best })
    }

    /// Doubles the walks until a sample `is_enough`.
    fn grown(
        sizes: Sizes,
        mut density: Density,
        is_enough: &dyn Fn(&Self) -> bool,
        sample: &Sample<'_>,
    ) -> Result<Self> {
        loop {
            let mut hits = Hits::default();
            let effort = sample(density, &mut |hit| hits.add(&hit, density.is_sliced))?;
            let pilot = Self::of(sizes, density, effort, &hits);
            if pilot.is_exact || is_enough(&pilot) || density.walks >= MAX_WALKS as f64 {
                return Ok(pilot);
            }
            density.walks *= 2.0;
        }
    }

    fn of(sizes: Sizes, density: Density, effort: Effort, hits: &Hits) -> Self {
        let (on_values, on_words) =
            (effort.on_values as f64, (effort.operations - effort.on_values) as f64);
        let a_hit = |operations: f64| operations / hits.count.max(1.0);
        // A sliced walk is repeated as a plain one.
        let a_walk =
            if density.is_sliced { (sizes.gates / sizes.words) as f64 } else { a_hit(on_words) };
        Self {
            density,
            walking: COST_ON_WORDS * (on_words + sizes.formulas as f64)
                + COST_ON_VALUES * on_values,
            hits: hits.count,
            a_walk: COST_ON_WORDS * a_walk.min(OPERATIONS_A_WALK),
            a_value: (a_hit(COST_ON_VALUES * on_values) / (sizes.blocks * BLOCK) as f64)
                .max(LEAST_VALUE),
            variance: match effort.is_random {
                false => 0.0,
                true if hits.trace > 0.0 => {
                    ENTRIES_OVER_TRACE * hits.squares / hits.trace / hits.trace
                }
                true => f64::INFINITY,
            },
            by_chance: if hits.squares > 0.0 { hits.squares_by_chance / hits.squares } else { 1.0 },
            largest_step: if hits.largest > 0.0 { hits.largest } else { f64::INFINITY },
            is_exact: !effort.is_random,
            size: effort.operations as f64 + hits.count * sizes.a_hit(),
            share_of_full: 1.0,
        }
    }

    fn variance_by_chance(&self) -> f64 {
        self.variance * self.by_chance
    }

    /// The operations of adding a sample to the sums of so many `pairs` of inputs.
    pub(super) fn tallying(&self, pairs: usize) -> f64 {
        pairs as f64 * (COST_OF_A_PAIR + COST_ON_VALUES * self.hits / PAIRS_IN_AN_OPERATION)
    }

    /// The operations of repeating the hits of a sample on so many `rows`.
    pub(super) fn replaying(&self, rows: usize) -> f64 {
        self.hits * (self.a_walk + self.a_value * rows as f64)
    }
}

/// What the hits of a trial sample add to the trace of K.
#[derive(Default)]
struct Hits {
    count: f64,
    trace: f64,
    /// The squares of what they add: of all, and of those in which chance had a say.
    squares: f64,
    squares_by_chance: f64,
    /// The most that one adds which chance chose.
    largest: f64,
}

impl Hits {
    fn add(&mut self, hit: &Hit<'_>, is_sliced: bool) {
        let part = hit.course.ntk_weight() * hit.norm;
        let is_chosen = is_sliced || hit.course.weight != 1.0;
        if is_chosen {
            self.largest = self.largest.max(part);
        }
        if is_chosen || hit.course.has_drawn {
            self.squares_by_chance += part * part;
        }
        self.count += 1.0;
        self.trace += part;
        self.squares += part * part;
    }
}
