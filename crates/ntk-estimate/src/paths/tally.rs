//! Sampled paths, counted in integers so that the order of counting cannot matter.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::expansion::{Expansion, Moments};
use super::feature::{Key, Readout};

/// The number of paths with one key, and the sums of their degrees and squared degrees.
type Sums = (u64, u128, u128);

/// The paths of one group, by key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", from = "Stored")]
pub(super) struct Table {
    key_words: usize,
    sums: FxHashMap<Key, Sums>,
}

/// The words in a key, and the entries in the order of their keys.
#[derive(Serialize, Deserialize)]
struct Stored(usize, Vec<(Key, Sums)>);

impl From<Table> for Stored {
    fn from(table: Table) -> Self {
        Self(table.key_words, table.sorted())
    }
}

impl From<Stored> for Table {
    fn from(Stored(key_words, entries): Stored) -> Self {
        Self { key_words, sums: entries.into_iter().collect() }
    }
}

impl Table {
    /// Counts paths, each given as its degree and then the words of its key.
    pub(super) fn record(&mut self, hits: &[u64]) {
        for hit in hits.chunks_exact(1 + self.key_words) {
            let (degree, key) = (u128::from(hit[0]), &hit[1..]);
            match self.sums.get_mut(key) {
                Some(sums) => *sums = (sums.0 + 1, sums.1 + degree, sums.2 + degree * degree),
                None => drop(self.sums.insert(key.into(), (1, degree, degree * degree))),
            }
        }
    }

    fn sorted(&self) -> Vec<(Key, Sums)> {
        let mut entries: Vec<_> =
            self.sums.iter().map(|(key, sums)| (key.clone(), *sums)).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }
}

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
        let table = |key_words| Table { key_words, sums: FxHashMap::default() };
        let tables = readout.groups.iter().map(|group| table(group.key_words())).collect();
        Self { readout, repeats, tables }
    }

    /// About the memory that the tables and their expansion take.
    pub(crate) fn bytes(&self) -> u64 {
        self.tables
            .iter()
            .map(|table| (table.sums.len() * (160 + 16 * table.key_words)) as u64)
            .sum()
    }

    /// Whether a tally from a file is one that `samples` samples on `rows` rows can give.
    pub(crate) fn is_valid(&self, rows: usize, samples: u64) -> bool {
        let fits = |(table, group): (&Table, &super::feature::Decoder)| {
            let degree = u128::from(group.degree);
            let entry = |(key, &(count, sum, squares)): (&Key, &Sums)| {
                key.len() == table.key_words
                    && (1..=samples * self.repeats).contains(&count)
                    && (u128::from(count)..=u128::from(count) * degree).contains(&sum)
                    && sum.checked_mul(degree).is_some_and(|most| (sum..=most).contains(&squares))
            };
            table.key_words == group.key_words() && degree < 1 << 52 && table.sums.iter().all(entry)
        };
        self.readout.rows == rows
            && self.readout.is_valid()
            && (2..=1024).contains(&self.repeats)
            && self.tables.len() == self.readout.groups.len()
            && self.tables.iter().zip(&self.readout.groups).all(fits)
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        let shape =
            |tally: &Self| tally.tables.iter().map(|table| table.key_words).collect::<Vec<_>>();
        self.repeats == other.repeats && shape(self) == shape(other)
    }

    /// Adds the counts of a tally that [`matches`](Self::matches).
    pub(crate) fn add(&mut self, other: Self) {
        for (table, other) in self.tables.iter_mut().zip(other.tables) {
            for (key, (count, sum, squares)) in other.sums {
                let sums = table.sums.entry(key).or_default();
                *sums = (sums.0 + count, sums.1 + sum, sums.2.saturating_add(squares));
            }
        }
    }

    pub(crate) fn expansion(&self, samples: u64) -> Expansion {
        let paths = (samples * self.repeats) as f64;
        let moments = |(key, (count, sum, squares)): (Key, Sums)| {
            let [share, degree, square] =
                [count.into(), sum, squares].map(|sum| sum as f64 / paths);
            (key, Moments { share, degree, square })
        };
        let tables =
            self.tables.par_iter().map(|table| table.sorted().into_iter().map(moments).collect());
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
