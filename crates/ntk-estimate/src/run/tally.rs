//! What a run asks of an engine that samples.

use std::any::Any;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use clifford_sim::sliced::LANES;

use super::shard::Stripe;
use crate::Error;
use crate::estimate::solution::Solution;
use crate::format::checkpoint::TallyRecord;
use crate::problem::Problem;
use crate::stats::guarantee::Spread;

/// The samples of a bit-sliced engine, unless the settings say otherwise.
pub(crate) const DEFAULT_SAMPLES: u64 = 16_384;

/// How a sampler counts its samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The samples that it takes side by side: 1 or [`LANES`].
    pub(crate) stripe: u64,
    pub(crate) default_samples: u64,
}

/// Takes samples by their numbers. The bits of each depend on the seed and its number alone.
pub(crate) trait Sampler: Debug + Send + Sync {
    fn layout(&self) -> Layout {
        Layout { stripe: LANES as u64, default_samples: DEFAULT_SAMPLES }
    }

    /// An empty tally for the problem that it was made for.
    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>, Error>;

    /// Adds the samples of these stripes to such a tally.
    fn sample(&self, stripes: &[Stripe], tally: &mut dyn Tally) -> Result<(), Error>;
}

/// Samples, added up in integers so that their order cannot matter. It needs no model to be
/// merged or read out.
pub(crate) trait Tally: Any + Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    fn duplicate(&self) -> Box<dyn Tally>;

    /// Whether the other is of the same kind, and its sums mean the same.
    fn matches(&self, other: &dyn Tally) -> bool;

    /// Adds the sums of a tally that [`matches`](Self::matches).
    fn add(&mut self, other: &dyn Tally) -> Result<(), Error>;

    /// About its memory with that of its solution, if that grows with the samples. One that does
    /// not grow was checked when it was made.
    fn growing_bytes(&self) -> u64 {
        0
    }

    /// What a guarantee needs to know of its `samples` samples.
    fn spread(&self, samples: u64) -> Spread;

    /// The result of its `samples` samples, of which there is at least one. The model has this
    /// [`rare_draw`](crate::engine::gradients::saturation::rare_draw).
    fn into_solution(self: Box<Self>, samples: u64, seed: u64, rare_draw: f64)
    -> Arc<dyn Solution>;

    /// The same, while the run may go on.
    fn solution(&self, samples: u64, seed: u64, rare_draw: f64) -> Arc<dyn Solution> {
        self.duplicate().into_solution(samples, seed, rare_draw)
    }

    /// Its form in a file. [`restore`](crate::engine::list::restore) is the way back.
    fn record(&self) -> TallyRecord<'_>;
}

impl Clone for Box<dyn Tally> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// A tally as the kind that it is known to be.
pub(crate) fn of_kind<T: Tally>(tally: &dyn Tally) -> Result<&T, Error> {
    (tally as &dyn Any).downcast_ref().ok_or_else(other_kind)
}

/// The same, to add to.
pub(crate) fn of_kind_mut<T: Tally>(tally: &mut dyn Tally) -> Result<&mut T, Error> {
    (tally as &mut dyn Any).downcast_mut().ok_or_else(other_kind)
}

fn other_kind() -> Error {
    Error::Mismatch("the samples were taken by another engine; start the run again".into())
}
