//! Sampled paths, counted in integers so that the order of counting cannot matter.

use std::sync::Arc;

use rayon::prelude::*;

use super::record;
use super::solution::PathSolution;
use super::strata::Endings;
use super::table::Table;
use crate::Error;
use crate::dense_table::Weights;
use crate::features::expansion::{Expansion, Moments};
use crate::features::feature::{Decoder, Key, Readout};
use crate::record::{PathsRecord, StratumRecord, TallyRecord};
use crate::sampler::{Tally, of_kind};
use crate::solution::{Mean, Solution};
use crate::statistics::Spread;

/// About the memory of an entry in a table and in its expansion, and of each limb of its key.
const BYTES_AN_ENTRY: usize = 200;
const BYTES_A_LIMB: usize = 16;

/// A variance needs two paths, and no sampler takes more than this in one sample.
const REPEATS: std::ops::RangeInclusive<u64> = 2..=1024;

/// The paths of all groups, and what they mean.
#[derive(Clone, Debug)]
pub(crate) struct PathTally {
    readout: Arc<Readout>,
    /// For each group, the exact sums of its inner paths, which the tables leave out.
    strata: Arc<[Endings]>,
    /// The paths that each group takes in one sample.
    repeats: u64,
    pub(super) tables: Vec<Table>,
    /// The exact mean of each row.
    mean: Vec<f64>,
}

impl PathTally {
    pub(super) fn new(
        readout: Arc<Readout>,
        strata: Arc<[Endings]>,
        repeats: u64,
        mean: Vec<f64>,
    ) -> Self {
        let tables = readout.groups.iter().map(|group| Table::new(group.key_limbs())).collect();
        Self { readout, strata, repeats, tables, mean }
    }

    /// The tally in a file, if `samples` samples on `rows` rows can have given it.
    pub(crate) fn restore(
        record: PathsRecord<'_>,
        strata: Option<Vec<Vec<StratumRecord>>>,
        rows: usize,
        samples: u64,
    ) -> Option<Self> {
        let PathsRecord { rows: stored_rows, sites, groups, repeats, tables, mean } = record;
        let strata = strata.unwrap_or_else(|| groups.iter().map(|_| Vec::new()).collect());
        let is_valid = stored_rows == rows
            && mean.len() == rows
            && mean.iter().all(|mean| mean.is_finite())
            && REPEATS.contains(&repeats)
            && [tables.len(), strata.len()] == [groups.len(); 2];
        let readout = is_valid.then(|| record::read_readout(rows, sites, groups))??;
        let table = |(table, group)| record::read_table(table, group, samples * repeats);
        let tables = tables.into_iter().zip(&readout.groups).map(table).collect::<Option<_>>()?;
        let endings = |(endings, group)| record::read_endings(endings, group);
        let strata = strata.into_iter().zip(&readout.groups).map(endings).collect::<Option<_>>()?;
        Some(Self { readout: Arc::new(readout), strata, repeats, tables, mean })
    }

    fn expansion(&self, samples: u64) -> Expansion {
        let paths = (samples * self.repeats) as f64;
        let moments = |table: &Table| {
            table.sorted().into_iter().map(|(key, sums)| (key, sums.moments(paths))).collect()
        };
        let tables = self.tables.par_iter().map(moments).collect();
        let exact = |(key, Weights { share, degree }): &(Key, Weights)| {
            (key.clone(), Moments { share: *share, degree: *degree, ..Moments::default() })
        };
        let strata =
            self.strata.iter().map(|endings| endings.iter().map(exact).collect()).collect();
        let strata = Some(Box::new(Expansion::exact(&self.readout, strata)));
        Expansion { readout: Arc::clone(&self.readout), tables, paths: Some(paths), inner: strata }
    }
}

impl Tally for PathTally {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    fn matches(&self, other: &dyn Tally) -> bool {
        of_kind(other).is_ok_and(|other: &Self| {
            self.repeats == other.repeats
                && self.readout.groups == other.readout.groups
                && self.strata == other.strata
        })
    }

    fn add(&mut self, other: &dyn Tally) -> Result<(), Error> {
        let other: &Self = of_kind(other)?;
        self.tables.iter_mut().zip(&other.tables).for_each(|(table, other)| table.add(other));
        Ok(())
    }

    fn growing_bytes(&self) -> u64 {
        let bytes = |table: &Table| table.len() * (BYTES_AN_ENTRY + BYTES_A_LIMB * table.key_limbs);
        self.tables.iter().map(bytes).sum::<usize>() as u64
    }

    /// A path adds y(x, x′) with y(x, x′)² = y(x, x)·y(x′, x′) ≤ b·y(x, x), if b is its group's
    /// largest value, and the paths of a sample are pairwise independent.
    fn spread(&self, samples: u64) -> Spread {
        let ranges = self.readout.groups.iter().map(Decoder::ntk_range);
        Spread::SelfBounding {
            range: ranges.clone().sum(),
            factor: ranges.fold(0.0, f64::max) / self.repeats as f64,
            diagonal: self.expansion(samples).largest_diagonal(),
        }
    }

    fn into_solution(
        self: Box<Self>,
        samples: u64,
        seed: u64,
        rare_draw: f64,
    ) -> Arc<dyn Solution> {
        self.solution(samples, seed, rare_draw)
    }

    fn solution(&self, samples: u64, seed: u64, _rare_draw: f64) -> Arc<dyn Solution> {
        let expansion = self.expansion(samples);
        Arc::new(PathSolution { expansion, mean: Mean::exact(self.mean.clone()), seed })
    }

    fn record(&self) -> TallyRecord<'_> {
        let Readout { rows, sites, groups } = &*self.readout;
        let paths = PathsRecord {
            rows: *rows,
            sites: sites.iter().map(|site| site.each_ref().map(record::write_column)).collect(),
            groups: groups.iter().map(record::write_group).collect(),
            repeats: self.repeats,
            tables: self.tables.iter().map(record::write_table).collect(),
            mean: self.mean.clone(),
        };
        if self.strata.iter().all(Vec::is_empty) {
            return TallyRecord::Paths(paths);
        }
        TallyRecord::StratifiedPaths(paths, self.strata.iter().map(record::write_endings).collect())
    }
}
