//! Sampled paths, counted in integers so that the order of counting cannot matter.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::expansion::Expansion;
use super::feature::{Decoder, Readout};
use super::table::Table;

/// The paths of all groups, and what they mean.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PathTally {
    readout: Readout,
    /// The paths that each group takes in one sample.
    pub(super) repeats: u64,
    pub(super) tables: Vec<Table>,
}

impl PathTally {
    pub(super) fn new(readout: Readout, repeats: u64) -> Self {
        let tables = readout.groups.iter().map(|group| Table::new(group.key_words())).collect();
        Self { readout, repeats, tables }
    }

    /// About the memory that the tables and their expansion take.
    pub(crate) fn bytes(&self) -> u64 {
        self.tables.iter().map(|table| (table.len() * (160 + 16 * table.key_words)) as u64).sum()
    }

    /// Whether a tally from a file is one that `samples` samples on `rows` rows can give.
    pub(crate) fn is_valid(&self, rows: usize, samples: u64) -> bool {
        let fits = |(table, group): (&Table, &Decoder)| {
            table.key_words == group.key_words()
                && group.degree < 1 << 52
                && table.iter().all(|(_, sums)| sums.is_valid(samples * self.repeats, group.degree))
        };
        self.readout.rows == rows
            && self.readout.is_valid()
            && (2..=1024).contains(&self.repeats)
            && self.tables.len() == self.readout.groups.len()
            && self.tables.iter().zip(&self.readout.groups).all(fits)
    }

    /// Whether the keys of both mean the same.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.repeats == other.repeats && self.readout.groups == other.readout.groups
    }

    /// Adds the counts of a tally that [`matches`](Self::matches).
    pub(crate) fn add(&mut self, other: &Self) {
        self.tables.iter_mut().zip(&other.tables).for_each(|(table, other)| table.add(other));
    }

    pub(crate) fn expansion(&self, samples: u64) -> Expansion {
        let paths = (samples * self.repeats) as f64;
        let moments = |table: &Table| {
            table.sorted().into_iter().map(|(key, sums)| (key, sums.moments(paths))).collect()
        };
        let tables = self.tables.par_iter().map(moments);
        Expansion::new(self.readout.clone(), tables.collect(), Some(paths))
    }

    /// The most that one sample can add to an entry of K, and a factor β for which the variance of
    /// that is at most β times the largest diagonal entry.
    ///
    /// A path adds y(x, x′) with y(x, x′)² = y(x, x)·y(x′, x′) ≤ b·y(x, x), if b is its group's
    /// largest value, and the paths of a sample are pairwise independent.
    pub(crate) fn ranges(&self) -> (f64, f64) {
        let ranges = self.readout.groups.iter().map(|group| group.range() * group.degree as f64);
        (ranges.clone().sum(), ranges.fold(0.0, f64::max) / self.repeats as f64)
    }
}
