//! The parts of a tally of paths, to and from their records. Reading checks every length and range.

use std::borrow::Cow;

use pauli::{Letter, PauliWord};
use qnn_circuit::bound::Column;

use super::strata::Endings;
use super::table::{PathSums, Table};
use crate::dense_table::Weights;
use crate::features::feature::{Decoder, Key, Member, Readout};
use crate::record::{
    ColumnRecord, EntryRecord, FactorRecord, GroupRecord, MemberRecord, StratumRecord, TableRecord,
};

/// The letters in the order of their numbers in a file.
const LETTERS: [Letter; 4] = [Letter::I, Letter::X, Letter::Y, Letter::Z];

/// An expectation lies within ±1 but for rounding, and a model's coefficients are at most 1e50.
const MAX_EXPECTATION: f64 = 1.001;
const MAX_COEFFICIENT: f64 = 1e50;

/// A larger degree would not be exact as an `f64`.
const MAX_DEGREE: u64 = 1 << 52;

pub(super) fn write_column(column: &Column) -> ColumnRecord<'_> {
    let (values, codes) = column.parts();
    ColumnRecord { values: values.into(), codes: codes.map(Cow::from) }
}

pub(super) fn write_group(group: &Decoder) -> GroupRecord {
    let factor = |(site, letter): (usize, Letter)| FactorRecord { site, letter: letter as u32 };
    let member = |member: &Member| MemberRecord {
        coefficient: member.coefficient,
        imaginary: member.imaginary,
        shift: member.shift.iter().map(factor).collect(),
    };
    GroupRecord {
        bits: group.bits.iter().copied().map(factor).collect(),
        members: group.members.iter().map(member).collect(),
        degree: group.degree,
    }
}

pub(super) fn write_table(table: &Table) -> TableRecord {
    let entry =
        |(key, PathSums { share, share_square, degree, degree_square }): (Key, PathSums)| {
            EntryRecord { key: key.to_vec(), share, share_square, degree, degree_square }
        };
    TableRecord {
        key_limbs: table.key_limbs,
        entries: table.sorted().into_iter().map(entry).collect(),
    }
}

pub(super) fn write_endings(endings: &Endings) -> Vec<StratumRecord> {
    let record = |&(ref key, Weights { share, degree }): &(Key, Weights)| StratumRecord {
        key: key.to_vec(),
        share,
        degree,
    };
    endings.iter().map(record).collect()
}

pub(super) fn read_endings(records: Vec<StratumRecord>, group: &Decoder) -> Option<Endings> {
    let ending = |StratumRecord { key, share, degree }| {
        let is_valid = key.len() == group.key_limbs()
            && (0.0..=1.0).contains(&share)
            && (0.0..=group.degree as f64).contains(&degree);
        is_valid.then(|| (key.into(), Weights { share, degree }))
    };
    records.into_iter().map(ending).collect()
}

pub(super) fn read_readout(
    rows: usize,
    sites: Vec<[ColumnRecord<'_>; 3]>,
    groups: Vec<GroupRecord>,
) -> Option<Readout> {
    let column = |ColumnRecord { values, codes }| {
        Column::from_parts(values.into_owned(), codes.map(Cow::into_owned))
    };
    let sites: Vec<[Column; 3]> = sites.into_iter().map(|site| site.map(column)).collect();
    let is_valid = |column: &Column| {
        column.fits(rows) && column.values().iter().all(|value| value.abs() < MAX_EXPECTATION)
    };
    let groups = groups.into_iter().map(|group| read_group(group, sites.len()));
    let groups = groups.collect::<Option<_>>()?;
    sites.iter().flatten().all(is_valid).then_some(Readout { rows, sites, groups })
}

fn read_group(GroupRecord { bits, members, degree }: GroupRecord, sites: usize) -> Option<Decoder> {
    let factors = |records: Vec<FactorRecord>| -> Option<Vec<(usize, Letter)>> {
        let factor = |FactorRecord { site, letter }| {
            (site < sites).then_some((site, *LETTERS.get(letter as usize)?))
        };
        records.into_iter().map(factor).collect()
    };
    let member = |MemberRecord { coefficient, imaginary, shift }| {
        let shift = PauliWord::new(factors(shift)?).ok()?;
        (coefficient.abs() <= MAX_COEFFICIENT).then_some(Member { coefficient, imaginary, shift })
    };
    let members = members.into_iter().map(member).collect::<Option<_>>()?;
    (degree < MAX_DEGREE).then_some(Decoder { bits: factors(bits)?, members, degree })
}

/// The table of a group that took so many `paths`.
pub(super) fn read_table(record: TableRecord, group: &Decoder, paths: u64) -> Option<Table> {
    let TableRecord { key_limbs, entries } = record;
    if key_limbs != group.key_limbs() || !entries.is_sorted_by(|a, b| a.key < b.key) {
        return None;
    }
    let mut table = Table::new(key_limbs);
    for EntryRecord { key, share, share_square, degree, degree_square } in entries {
        let sums = PathSums { share, share_square, degree, degree_square };
        if key.len() != key_limbs || !sums.is_valid(paths, group.degree) {
            return None;
        }
        table.count(&key, sums);
    }
    Some(table)
}
