//! The samples of all groups, taken in step by one engine.

use std::sync::Arc;

use super::Grouping;
use super::solution::Joined;
use crate::Error;
use crate::engine::list;
use crate::estimate::solution::Solution;
use crate::format::checkpoint::{GroupTallyRecord, OutputsRecord, TallyRecord};
use crate::problem::Problem;
use crate::run::shard::Stripe;
use crate::run::tally::{Layout, Sampler, Tally, of_kind, of_kind_mut};
use crate::stats::guarantee::Spread;

/// A sampler for each group.
#[derive(Debug)]
pub(crate) struct Samplers {
    pub(crate) samplers: Vec<Box<dyn Sampler>>,
    pub(crate) outputs: Arc<super::Outputs>,
}

impl Sampler for Samplers {
    fn layout(&self) -> Layout {
        self.samplers[0].layout()
    }

    fn tally(&self, _: &Problem) -> Result<Box<dyn Tally>, Error> {
        let each = self.samplers.iter().zip(&self.outputs.problems);
        let tallies = each.map(|(sampler, problem)| sampler.tally(problem));
        let grouping = self.outputs.grouping.clone();
        Ok(Box::new(Tallies { grouping, tallies: tallies.collect::<Result<_, _>>()? }))
    }

    fn sample(&self, stripes: &[Stripe], tally: &mut dyn Tally) -> Result<(), Error> {
        let mut each = self.samplers.iter().zip(&mut of_kind_mut::<Tallies>(tally)?.tallies);
        each.try_for_each(|(sampler, tally)| sampler.sample(stripes, &mut **tally))
    }
}

/// A tally for each group. There is at least one, and all are of one kind.
#[derive(Clone, Debug)]
pub(crate) struct Tallies {
    pub(crate) grouping: Grouping,
    pub(crate) tallies: Vec<Box<dyn Tally>>,
}

impl Tallies {
    /// The tallies in a file, unless no run of so many `samples` on so many `rows` can have given them.
    pub(crate) fn restore(record: OutputsRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let OutputsRecord { groups, has_bias, tallies } = record;
        let mut outputs = groups.concat();
        outputs.sort_unstable();
        let kind = |tally: &GroupTallyRecord<'_>| match tally {
            GroupTallyRecord::Paths(_) | GroupTallyRecord::FencedPaths(..) => "paths",
            GroupTallyRecord::Gradients(_) => "gradients",
            GroupTallyRecord::Walks(_) => "walks",
        };
        let is_valid = groups.len() == tallies.len()
            && groups.iter().all(|group| !group.is_empty() && group.is_sorted())
            && outputs.iter().copied().eq(0..outputs.len())
            && rows.is_multiple_of(outputs.len())
            && tallies
                .first()
                .map(kind)
                .is_some_and(|first| tallies.iter().all(|tally| kind(tally) == first));
        let inputs = is_valid.then(|| rows / outputs.len())?;
        let restore = |(tally, group): (GroupTallyRecord<'_>, &Vec<usize>)| {
            let record = match tally {
                GroupTallyRecord::Paths(record) => TallyRecord::Paths(record),
                GroupTallyRecord::Gradients(record) => TallyRecord::Gradients(record),
                GroupTallyRecord::Walks(record) => TallyRecord::Walks(record),
                GroupTallyRecord::FencedPaths(record, narrow) => {
                    TallyRecord::FencedPaths(record, narrow)
                }
            };
            list::restore(record, inputs * group.len(), samples)
        };
        let tallies = tallies.into_iter().zip(&groups).map(restore).collect::<Option<_>>()?;
        Some(Self { grouping: Grouping { groups, has_bias }, tallies })
    }
}

impl Tally for Tallies {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    fn matches(&self, other: &dyn Tally) -> bool {
        of_kind::<Self>(other).is_ok_and(|other| {
            let mut pairs = self.tallies.iter().zip(&other.tallies);
            self.grouping == other.grouping && pairs.all(|(mine, theirs)| mine.matches(&**theirs))
        })
    }

    fn add(&mut self, other: &dyn Tally) -> Result<(), Error> {
        let mut pairs = self.tallies.iter_mut().zip(&of_kind::<Self>(other)?.tallies);
        pairs.try_for_each(|(mine, theirs)| mine.add(&**theirs))
    }

    fn growing_bytes(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.growing_bytes()).sum()
    }

    fn spread(&self, samples: u64) -> Spread {
        let others = self.tallies[1..].iter().map(|tally| tally.spread(samples));
        others.fold(self.tallies[0].spread(samples), Spread::covering)
    }

    fn into_solution(
        self: Box<Self>,
        samples: u64,
        seed: u64,
        rare_draw: f64,
    ) -> Arc<dyn Solution> {
        let solutions =
            self.tallies.into_iter().map(|tally| tally.into_solution(samples, seed, rare_draw));
        Arc::new(Joined::new(self.grouping, solutions.collect()))
    }

    fn record(&self) -> TallyRecord<'_> {
        let tallies = self.tallies.iter().flat_map(|tally| match tally.record() {
            TallyRecord::Paths(record) => vec![GroupTallyRecord::Paths(record)],
            TallyRecord::Gradients(record) => vec![GroupTallyRecord::Gradients(record)],
            TallyRecord::Walks(record) => vec![GroupTallyRecord::Walks(record)],
            TallyRecord::FencedPaths(record, narrow) => {
                vec![GroupTallyRecord::FencedPaths(record, narrow)]
            }
            TallyRecord::Outputs(record) => record.tallies,
        });
        let Grouping { groups, has_bias } = self.grouping.clone();
        TallyRecord::Outputs(OutputsRecord { groups, has_bias, tallies: tallies.collect() })
    }
}
