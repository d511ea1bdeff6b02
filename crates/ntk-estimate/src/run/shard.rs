//! Who takes which samples. Samples come in blocks, and block s belongs to shard s mod N.

use std::str::FromStr;

use clifford_sim::sliced::LANES;
use ntk_engines::SampleBlock;

use crate::{Error, Result, Settings};

const MAX_SHARDS: usize = 1 << 16;

/// Part I of N of a run. The parts merge to the same bits as the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{index}/{count}")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Part `index`, counted from 0, of `count` parts.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `index` < `count` ≤ 65,536.
    pub fn new(index: usize, count: usize) -> Result<Self> {
        if index < count && count <= MAX_SHARDS {
            return Ok(Self { index, count });
        }
        Err(Error::Setting(format!(
            "there is no shard {index}/{count}; in I/N, I runs from 0 to N − 1, and N up to {MAX_SHARDS}"
        )))
    }

    /// I.
    pub fn index(self) -> usize {
        self.index
    }

    /// N.
    pub fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = Error;

    /// Reads `I/N`.
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(Error::Setting(format!("`{text}` is no shard; write I/N, as in 0/4"))),
        }
    }
}

/// The samples that a tally holds.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    /// The samples in a block.
    pub(crate) width: u64,
    /// For each shard that is present: it holds its samples with numbers below this.
    pub(crate) reached: Vec<Option<u64>>,
}

impl Ledger {
    pub(crate) fn new(width: u64, shard: Shard) -> Self {
        let reached = (0..shard.count).map(|index| (index == shard.index).then_some(0)).collect();
        Self { width, reached }
    }

    pub(crate) fn is_valid(&self) -> bool {
        [1, LANES as u64].contains(&self.width)
            && (1..=MAX_SHARDS).contains(&self.reached.len())
            && self.reached.iter().flatten().all(|&end| end <= Settings::MAX_SAMPLES)
    }

    /// How many of the samples below `end` belong to a shard.
    fn share(&self, shard: usize, end: u64) -> u64 {
        let (shard, shards, whole) = (shard as u64, self.reached.len() as u64, end / self.width);
        let partial = if whole % shards == shard { end % self.width } else { 0 };
        (whole + shards - 1 - shard) / shards * self.width + partial
    }

    pub(crate) fn present(&self) -> impl Iterator<Item = (usize, u64)> {
        self.reached.iter().enumerate().filter_map(|(shard, end)| Some((shard, (*end)?)))
    }

    /// All its samples have numbers below this.
    pub(crate) fn furthest(&self) -> u64 {
        self.present().map(|(_, end)| end).max().unwrap_or(0)
    }

    pub(crate) fn samples(&self) -> u64 {
        self.present().map(|(shard, end)| self.share(shard, end)).sum()
    }

    /// The samples that the present shards hold when they reach `goal`.
    pub(crate) fn samples_at(&self, goal: u64) -> u64 {
        self.present().map(|(shard, _)| self.share(shard, goal)).sum()
    }

    /// The shards that are absent, or that lack some of their samples below `goal`.
    pub(crate) fn missing(&self, goal: u64) -> Vec<usize> {
        (0..self.reached.len()).filter(|&shard| !self.holds(shard, goal)).collect()
    }

    /// Whether a shard is present with all its samples below `goal`.
    pub(crate) fn holds(&self, shard: usize, goal: u64) -> bool {
        self.reached[shard].is_some_and(|end| self.share(shard, end) >= self.share(shard, goal))
    }

    /// Enters about `blocks` more blocks for each present shard, below `goal`, and returns them.
    pub(crate) fn take(&mut self, blocks: u64, goal: u64) -> Vec<SampleBlock> {
        let (width, shards) = (self.width, self.reached.len() as u64);
        let first = self.present().map(|(_, end)| end).min().unwrap_or(goal) / width;
        let rounds = blocks.div_ceil(self.present().count().max(1) as u64);
        let end = goal.min((first + rounds * shards) * width);
        let mut taken = Vec::new();
        for (shard, reached) in self.reached.iter_mut().enumerate() {
            let Some(reached) = reached else { continue };
            let own = first + (shard as u64 + shards - first % shards) % shards;
            for index in (own..end.div_ceil(width)).step_by(shards as usize) {
                let lane = |sample: u64| sample.saturating_sub(index * width).min(width) as usize;
                taken.push(SampleBlock { index, lanes: lane(*reached)..lane(end) });
            }
            *reached = end.max(*reached);
        }
        taken.retain(|block| !block.lanes.is_empty());
        taken
    }
}
