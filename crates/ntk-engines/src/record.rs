//! The tallies as a checkpoint holds them, which docs/formats.md describes.
//!
//! These types are frozen: their fields, the order of those and the order of variants are the
//! format. A new kind of tally is a new last variant of [`TallyRecord`].

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The samples of one problem. The largest lists are borrowed for writing, so that saving does not
/// copy them.
#[derive(Debug, Serialize, Deserialize)]
pub enum TallyRecord<'a> {
    /// Sampled Pauli paths.
    Paths(PathsRecord<'a>),
    /// Whole gradients.
    Gradients(GradientsRecord<'a>),
    /// Random walks of Pauli propagation.
    Walks(WalksRecord<'a>),
    /// Sampled paths, and for each group those of small support, which are summed exactly.
    StratifiedPaths(PathsRecord<'a>, Vec<Vec<StratumRecord>>),
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct PathsRecord<'a> {
    pub(crate) rows: usize,
    pub(crate) sites: Vec<[ColumnRecord<'a>; 3]>,
    pub(crate) groups: Vec<GroupRecord>,
    pub(crate) repeats: u64,
    pub(crate) tables: Vec<TableRecord>,
    pub(crate) mean: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ColumnRecord<'a> {
    pub(crate) values: Cow<'a, [f64]>,
    pub(crate) codes: Option<Cow<'a, [u8]>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct GroupRecord {
    pub(crate) bits: Vec<FactorRecord>,
    pub(crate) members: Vec<MemberRecord>,
    pub(crate) degree: u64,
}

/// A letter on a site, from 0 to 3 for I, X, Y and Z.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FactorRecord {
    pub(crate) site: usize,
    pub(crate) letter: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MemberRecord {
    pub(crate) coefficient: f64,
    pub(crate) imaginary: bool,
    pub(crate) shift: Vec<FactorRecord>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TableRecord {
    pub(crate) key_limbs: usize,
    pub(crate) entries: Vec<EntryRecord>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EntryRecord {
    pub(crate) key: Vec<u64>,
    pub(crate) share: u64,
    pub(crate) share_square: u64,
    pub(crate) degree: u128,
    pub(crate) degree_square: u128,
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StratumRecord {
    pub(crate) key: Vec<u64>,
    pub(crate) share: f64,
    pub(crate) degree: f64,
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct GradientsRecord<'a> {
    pub(crate) places: Vec<usize>,
    pub(crate) centres: Vec<f64>,
    pub(crate) centred: bool,
    pub(crate) ntk_range: f64,
    pub(crate) value_range: f64,
    pub(crate) batches: Vec<BatchRecord<'a>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BatchRecord<'a> {
    pub(crate) count: u64,
    pub(crate) ntk: Cow<'a, [i128]>,
    pub(crate) products: Cow<'a, [i128]>,
    pub(crate) values: Cow<'a, [i128]>,
    pub(crate) squares: Cow<'a, [i128]>,
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct WalksRecord<'a> {
    pub(crate) walks: u64,
    pub(crate) ntk_step: f64,
    pub(crate) product_step: f64,
    pub(crate) sums: GradientsRecord<'a>,
}
