//! The same draws on tapes of two sizes.

use std::borrow::Cow;

use std::sync::Arc;

use super::kernel::TruncatedKernel;
use super::pilot::EXTRAPOLATIONS;
use crate::gradients::batches::{Batches, Source};
use crate::gradients::tally::GradientTally;
use crate::record::{TallyRecord, TruncatedRecord};
use crate::sampler::{Taken, Tally, of_kind};
use crate::{Result, Solution, Spread};

/// Runs with other sizes may be merged, since each draw brings its own difference.
#[derive(Clone, Debug)]
pub(crate) struct TruncatedTally {
    pub(super) fine: GradientTally,
    pub(super) coarse: GradientTally,
    /// The bias of the fine results is about this many times their difference from the coarse ones.
    pub(super) extrapolation: f64,
}

impl TruncatedTally {
    /// The tally in a file, if `samples` samples on `rows` rows can have given it.
    pub(crate) fn restore(record: TruncatedRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let TruncatedRecord { fine, coarse, extrapolation } = record;
        let [fine, coarse] = [fine, coarse]
            .map(|sums| GradientTally::restore(sums, Source::Networks, rows, samples));
        let tally = Self { fine: fine?, coarse: coarse?, extrapolation };
        let counts = |tally: &GradientTally| {
            Vec::from_iter(tally.sums.batches.iter().map(|batch| batch.count))
        };
        let are_alike =
            tally.fine.matches(&tally.coarse) && counts(&tally.fine) == counts(&tally.coarse);
        (are_alike && EXTRAPOLATIONS.contains(&extrapolation)).then_some(tally)
    }
}

impl Tally for TruncatedTally {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    fn matches(&self, other: &dyn Tally) -> bool {
        of_kind(other).is_ok_and(|other: &Self| self.fine.matches(&other.fine))
    }

    fn add(&mut self, other: &dyn Tally) -> Result<()> {
        let other: &Self = of_kind(other)?;
        self.extrapolation = self.extrapolation.max(other.extrapolation);
        self.fine.add(&other.fine)?;
        self.coarse.add(&other.coarse)
    }

    /// Nothing is proven of what was dropped.
    fn spread(&self, _: u64) -> Spread {
        Spread::Empirical { range: f64::INFINITY, mean_square: 0.0 }
    }

    fn into_solution(self: Box<Self>, taken: Taken) -> Arc<dyn Solution> {
        let Self { fine, coarse, extrapolation } = *self;
        let [fine, coarse] = [fine, coarse]
            .map(|tally| Arc::new(Batches::new(tally.sums, tally.source, taken.rare_draw)));
        Arc::new(TruncatedKernel::new(fine, coarse, extrapolation))
    }

    fn record(&self) -> TallyRecord<'_> {
        let [fine, coarse] = [&self.fine, &self.coarse].map(|tally| Cow::Borrowed(&tally.sums));
        TallyRecord::Truncated(TruncatedRecord { fine, coarse, extrapolation: self.extrapolation })
    }
}
