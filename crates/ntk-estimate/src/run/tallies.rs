//! The samples of all tasks of a job, taken in step by one engine.

use std::any::Any;
use std::sync::Arc;

use ntk_engines::record::TallyRecord;
use ntk_engines::{Solution, Spread, Taken, Tally, restore_tally};

use crate::Result;
use crate::estimate::joined::{Grouping, Joined};
use crate::format::checkpoint::{OutputsRecord, SamplesRecord};

#[derive(Clone, Debug)]
pub(crate) struct Tallies {
    /// There is none for a model that is just the expectation of one observable.
    pub(crate) grouping: Option<Grouping>,
    /// One for each task, all of one kind.
    pub(crate) each: Vec<Box<dyn Tally>>,
}

impl Tallies {
    /// The tallies in a file, unless no run of so many `samples` on so many `rows` can have given them.
    pub(crate) fn restore(record: SamplesRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let only = match record {
            SamplesRecord::Paths(record) => TallyRecord::Paths(record),
            SamplesRecord::Gradients(record) => TallyRecord::Gradients(record),
            SamplesRecord::Walks(record) => TallyRecord::Walks(record),
            SamplesRecord::StratifiedPaths(record, strata) => {
                TallyRecord::StratifiedPaths(record, strata)
            }
            SamplesRecord::Truncated(record) => TallyRecord::Truncated(record),
            SamplesRecord::Outputs(record) => return Self::restore_groups(record, rows, samples),
        };
        Some(Self { grouping: None, each: vec![restore_tally(only, rows, samples)?] })
    }

    fn restore_groups(record: OutputsRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let OutputsRecord { groups, has_bias, tallies } = record;
        let mut outputs = groups.concat();
        outputs.sort_unstable();
        let is_valid = !groups.is_empty()
            && groups.len() == tallies.len()
            && groups.iter().all(|group| !group.is_empty() && group.is_sorted())
            && outputs.iter().copied().eq(0..outputs.len())
            && rows.is_multiple_of(outputs.len());
        let inputs = is_valid.then(|| rows / outputs.len())?;
        let restore =
            |(tally, group): (_, &Vec<usize>)| restore_tally(tally, inputs * group.len(), samples);
        let each: Vec<_> = tallies.into_iter().zip(&groups).map(restore).collect::<Option<_>>()?;
        let kind = |at: usize| (&*each[at] as &dyn Any).type_id();
        let are_alike = (0..each.len()).all(|at| kind(at) == kind(0));
        are_alike.then_some(Self {
            grouping: Some(Grouping { groups, bias_variance: has_bias.then_some(0.0) }),
            each,
        })
    }

    pub(crate) fn record(&self) -> SamplesRecord<'_> {
        if let Some(Grouping { groups, bias_variance }) = self.grouping.clone() {
            let has_bias = bias_variance.is_some();
            let tallies = self.each.iter().map(|tally| tally.record()).collect();
            return SamplesRecord::Outputs(OutputsRecord { groups, has_bias, tallies });
        }
        match self.each[0].record() {
            TallyRecord::Paths(record) => SamplesRecord::Paths(record),
            TallyRecord::Gradients(record) => SamplesRecord::Gradients(record),
            TallyRecord::Walks(record) => SamplesRecord::Walks(record),
            TallyRecord::Truncated(record) => SamplesRecord::Truncated(record),
            TallyRecord::StratifiedPaths(record, strata) => {
                SamplesRecord::StratifiedPaths(record, strata)
            }
        }
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        let mut pairs = self.each.iter().zip(&other.each);
        self.grouping == other.grouping && pairs.all(|(mine, theirs)| mine.matches(&**theirs))
    }

    pub(crate) fn add(&mut self, other: &Self) -> Result<()> {
        let mut pairs = self.each.iter_mut().zip(&other.each);
        Ok(pairs.try_for_each(|(mine, theirs)| mine.add(&**theirs))?)
    }

    pub(crate) fn growing_bytes(&self) -> u64 {
        self.each.iter().map(|tally| tally.growing_bytes()).sum()
    }

    pub(crate) fn spread(&self, samples: u64) -> Spread {
        let others = self.each[1..].iter().map(|tally| tally.spread(samples));
        others.fold(self.each[0].spread(samples), Spread::covering)
    }

    /// As [`Tally::into_solution`].
    pub(crate) fn into_solution(self, taken: Taken) -> Arc<dyn Solution> {
        let each = self.each.into_iter().map(|tally| tally.into_solution(taken));
        let mut solutions = Vec::from_iter(each);
        match self.grouping {
            Some(grouping) => Arc::new(Joined::new(grouping, solutions)),
            None => solutions.swap_remove(0),
        }
    }
}
