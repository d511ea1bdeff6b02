//! Sampled paths, counted in integers so that the order of counting cannot matter.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::solution::PathSolution;
use super::table::{Endings, Table};
use crate::dense_table::Weights;
use crate::features::expansion::{Expansion, Moments};
use crate::features::feature::{Decoder, Key, Readout};
use crate::record::{PathsRecord, StrataRecord, TallyRecord};
use crate::sampler::{Taken, Tally, of_kind};
use crate::{Mean, Result, Solution, Spread};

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
        strata: Option<StrataRecord>,
        rows: usize,
        samples: u64,
    ) -> Option<Self> {
        let PathsRecord { readout, repeats, tables, mean } = record;
        let groups = &readout.groups;
        let strata = strata.map_or_else(|| vec![Vec::new(); groups.len()], |strata| strata.0);
        let is_valid = [readout.rows, mean.len()] == [rows; 2]
            && readout.is_valid()
            && mean.iter().all(|mean| mean.is_finite())
            && REPEATS.contains(&repeats)
            && [tables.len(), strata.len()] == [groups.len(); 2]
            && strata.iter().zip(groups).all(|(endings, group)| can_end_in(group, endings));
        let table = |(table, group)| Table::restore(table, group, samples * repeats);
        let tables = is_valid.then_some(tables)?.into_iter().zip(groups).map(table);
        let tables = tables.collect::<Option<_>>()?;
        let (readout, strata) = (Arc::new(readout.into_owned()), strata.into());
        Some(Self { readout, strata, repeats, tables, mean })
    }

    fn expansion(&self, samples: u64) -> Expansion {
        let paths = (samples * self.repeats) as f64;
        let moments = |table: &Table| {
            let entries = table.sorted().entries.into_iter();
            entries.map(|(key, sums)| (key, sums.moments(paths))).collect()
        };
        let tables = self.tables.par_iter().map(moments).collect();
        let exact = |(key, Weights { share, degree }): &(Key, Weights)| {
            (key.clone(), Moments { share: *share, degree: *degree, ..Moments::default() })
        };
        let inner = self.strata.iter().map(|endings| endings.iter().map(exact).collect()).collect();
        let inner = Some(Box::new(Expansion::exact(&self.readout, inner)));
        Expansion { readout: Arc::clone(&self.readout), tables, paths: Some(paths), inner }
    }
}

/// Whether the inner paths of a group can have these sums.
fn can_end_in(group: &Decoder, endings: &Endings) -> bool {
    endings.iter().all(|(key, Weights { share, degree })| {
        key.len() == group.key_limbs()
            && (0.0..=1.0).contains(share)
            && (0.0..=group.degree as f64).contains(degree)
    })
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

    fn add(&mut self, other: &dyn Tally) -> Result<()> {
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

    fn into_solution(self: Box<Self>, taken: Taken) -> Arc<dyn Solution> {
        self.solution(taken)
    }

    fn solution(&self, Taken { samples, seed, .. }: Taken) -> Arc<dyn Solution> {
        let expansion = self.expansion(samples);
        Arc::new(PathSolution { expansion, mean: Mean::exact(self.mean.clone()), seed })
    }

    fn record(&self) -> TallyRecord<'_> {
        let paths = PathsRecord {
            readout: Cow::Borrowed(&self.readout),
            repeats: self.repeats,
            tables: self.tables.iter().map(Table::sorted).collect(),
            mean: self.mean.clone(),
        };
        if self.strata.iter().all(Vec::is_empty) {
            return TallyRecord::Paths(paths);
        }
        TallyRecord::StratifiedPaths(paths, StrataRecord(self.strata.to_vec()))
    }
}
