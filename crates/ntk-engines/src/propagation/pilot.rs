//! A few trial samples, which settle how many walks a sample takes and what it costs.
//!
//! They have a random stream of their own, which no seed changes, and they count operations. So all
//! shards of a run, on any machine, settle on the same size.

use super::walk::{Density, Effort};
use super::walker::Hit;
use crate::Result;
use crate::gradients::batches::MAX_WALKS;

/// A sample grows until it takes this many operations, about a millisecond.
const OPERATIONS_A_SAMPLE: f64 = 5e4;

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

/// The inputs of a hit differ, so a sample's entries scatter more than its trace does. On brickwork
/// circuits the variance is about this many times as large.
const ENTRIES_OVER_TRACE: f64 = 4.0;

/// What the last trial sample showed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilot {
    pub(super) density: Density,
    pub(super) operations: f64,
    /// About the variance of one sample of K, over the square of K. With no hit it is infinite.
    pub(super) variance: f64,
    /// The most that a walk which chance chose has added to K. If none has, it is infinite.
    pub(super) largest_step: f64,
    /// Whether a sample takes the whole tree, and so is exact.
    pub(super) is_exact: bool,
}

impl Pilot {
    /// Doubles the walks of the samples that `sample` takes until they are large enough. Each hit
    /// is to be added to so many `pairs` of inputs, the starts hold so many `words`, and a sample's
    /// `formulas` take so many operations.
    pub(super) fn new(
        pairs: usize,
        words: usize,
        formulas: usize,
        sample: impl Fn(Density, &mut dyn FnMut(Hit<'_>)) -> Result<Effort>,
    ) -> Result<Self> {
        let (pairs, a_hit) = (pairs as f64, pairs as f64 / PAIRS_IN_AN_OPERATION);
        let least_hit = (a_hit / OPERATIONS_A_WALK).min(MOST_THINNED);
        let mut density = Density { walks: 1.0, least_hit };
        let enough = OPERATIONS_A_SAMPLE
            .max(WORK_FOR_EACH_TALLYING * pairs)
            .max(WORK_FOR_EACH_WORD * words as f64)
            .max(formulas as f64);
        loop {
            let mut largest: f64 = 0.0;
            let (mut hits, mut trace, mut squares) = (0.0, 0.0, 0.0);
            let effort = sample(density, &mut |hit| {
                let part = hit.ntk_weight() * hit.norm;
                if hit.course.weight != 1.0 {
                    largest = largest.max(part);
                }
                (hits, trace, squares) = (hits + 1.0, trace + part, squares + part * part);
            })?;
            let operations = effort.operations as f64 + hits * a_hit;
            if !effort.is_random || operations >= enough || density.walks >= MAX_WALKS as f64 {
                let variance = match effort.is_random {
                    false => 0.0,
                    true if trace > 0.0 => ENTRIES_OVER_TRACE * squares / trace / trace,
                    true => f64::INFINITY,
                };
                let on_values = effort.on_values as f64 + hits * a_hit;
                let on_words = operations - on_values + formulas as f64;
                let operations =
                    COST_ON_WORDS * on_words + COST_ON_VALUES * on_values + COST_OF_A_PAIR * pairs;
                let is_exact = !effort.is_random;
                let largest_step = if largest > 0.0 { largest } else { f64::INFINITY };
                return Ok(Self { density, operations, variance, largest_step, is_exact });
            }
            density.walks *= 2.0;
        }
    }
}
