//! What a run asks of an engine that samples.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use clifford_sim::sliced::{LANES, Lanes};

use crate::record::TallyRecord;
use crate::{Error, Problem, Result, Solution, Spread};

/// The samples of a bit-sliced engine, unless the settings say otherwise.
pub const DEFAULT_SAMPLES: u64 = 16_384;

/// Some samples of one block.
#[derive(Clone, Debug)]
pub struct SampleBlock {
    /// The number of the block.
    pub index: u64,
    /// The places of the samples in it.
    pub lanes: Range<usize>,
}

impl SampleBlock {
    pub(crate) fn mask(&self) -> Lanes {
        match self.lanes.len() {
            LANES => Lanes::ALL,
            _ => Lanes::from_fn(|lane| self.lanes.contains(&lane)),
        }
    }

    /// The number of the sample in a lane of a bit-sliced block.
    pub(crate) fn sample(&self, lane: usize) -> u64 {
        self.index * LANES as u64 + lane as u64
    }
}

/// Takes samples by their numbers. The bits of each depend on the seed and its number alone.
#[expect(
    clippy::missing_errors_doc,
    reason = "both pass on the errors of the circuit and the memory"
)]
pub trait Sampler: Debug + Send + Sync {
    /// The samples in a block, which it takes side by side: 1 or [`LANES`].
    fn width(&self) -> u64 {
        LANES as u64
    }

    /// An empty tally for the problem that it was made for.
    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>>;

    /// Adds the samples of these blocks to such a tally.
    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()>;
}

/// What a run knows of the samples in a [`Tally`].
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    /// Their number, which is at least one.
    pub samples: u64,
    /// Their seed.
    pub seed: u64,
    /// The model's [`rare_draw`](crate::rare_draw).
    pub rare_draw: f64,
}

/// Samples, added up in integers so that their order cannot matter. It needs no model to be
/// merged or read out.
pub trait Tally: Any + Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// A copy.
    fn duplicate(&self) -> Box<dyn Tally>;

    /// Whether the other is of the same kind, and its sums mean the same.
    fn matches(&self, other: &dyn Tally) -> bool;

    /// Adds the sums of a tally that [`matches`](Self::matches).
    ///
    /// # Errors
    /// If it does not, or a sum overflows.
    fn add(&mut self, other: &dyn Tally) -> Result<()>;

    /// About its memory with that of its solution, if that grows with the samples. One that does
    /// not grow was checked when it was made.
    fn growing_bytes(&self) -> u64 {
        0
    }

    /// What a guarantee needs to know of its `samples` samples.
    fn spread(&self, samples: u64) -> Spread;

    /// The result of its samples.
    fn into_solution(self: Box<Self>, taken: Taken) -> Arc<dyn Solution>;

    /// The same, while the run may go on.
    fn solution(&self, taken: Taken) -> Arc<dyn Solution> {
        self.duplicate().into_solution(taken)
    }

    /// Its form in a file. [`restore_tally`](crate::restore_tally) is the way back.
    fn record(&self) -> TallyRecord<'_>;
}

impl Clone for Box<dyn Tally> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// A tally as the kind that it is known to be.
pub(crate) fn of_kind<T: Tally>(tally: &dyn Tally) -> Result<&T> {
    (tally as &dyn Any).downcast_ref().ok_or_else(other_kind)
}

/// The same, to add to.
pub(crate) fn of_kind_mut<T: Tally>(tally: &mut dyn Tally) -> Result<&mut T> {
    (tally as &mut dyn Any).downcast_mut().ok_or_else(other_kind)
}

fn other_kind() -> Error {
    Error::Setting("the samples were taken by another engine; start the run again".into())
}
