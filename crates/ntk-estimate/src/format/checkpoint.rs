//! The record of a checkpoint, which docs/formats.md describes.
//!
//! These types are frozen: their fields, the order of those and the order of variants are the
//! format. A new kind of tally is a new last variant of [`TallyRecord`], in a new version, and
//! anything else that is new is a new last variant of [`Addition`].

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub(crate) const MAGIC: &[u8; 8] = b"QNTKEST\n";

/// The version that is written. All earlier ones are read.
pub(crate) const VERSION: u32 = 4;

/// From this version on, a list of [`Addition`]s follows the record if there are any.
pub(crate) const WITH_ADDITIONS: u32 = 3;

/// What only some runs have.
#[derive(Serialize, Deserialize)]
pub(crate) enum Addition {
    /// A second fingerprint, which is the same on every processor.
    Recipe([u8; 32]),
    /// About what one draw adds to K where an angle that saturates is steep.
    RareDraw(f64),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    pub(crate) fingerprint: [u8; 32],
    pub(crate) method: u32,
    pub(crate) class: u32,
    pub(crate) seed: u64,
    pub(crate) qubits: usize,
    pub(crate) parameters: usize,
    pub(crate) rows: usize,
    pub(crate) weight: f64,
    pub(crate) norm: f64,
    pub(crate) goal: u64,
    pub(crate) delta: Option<f64>,
    pub(crate) width: u64,
    pub(crate) reached: Vec<Option<u64>>,
    pub(crate) tally: TallyRecord<'a>,
}

/// The largest lists are borrowed for writing, so that saving does not copy them.
#[derive(Serialize, Deserialize)]
pub(crate) enum TallyRecord<'a> {
    Paths(PathsRecord<'a>),
    Gradients(GradientsRecord<'a>),
    Walks(WalksRecord<'a>),
    Outputs(OutputsRecord<'a>),
    /// Sampled paths, and for each group the narrow ones that they leave out.
    FencedPaths(PathsRecord<'a>, Vec<Vec<NarrowRecord>>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PathsRecord<'a> {
    pub(crate) rows: usize,
    pub(crate) sites: Vec<[ColumnRecord<'a>; 3]>,
    pub(crate) groups: Vec<GroupRecord>,
    pub(crate) repeats: u64,
    pub(crate) tables: Vec<TableRecord>,
    pub(crate) mean: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ColumnRecord<'a> {
    pub(crate) values: Cow<'a, [f64]>,
    pub(crate) codes: Option<Cow<'a, [u8]>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GroupRecord {
    pub(crate) bits: Vec<FactorRecord>,
    pub(crate) members: Vec<MemberRecord>,
    pub(crate) degree: u64,
}

/// A letter on a site, from 0 to 3 for I, X, Y and Z.
#[derive(Serialize, Deserialize)]
pub(crate) struct FactorRecord {
    pub(crate) site: usize,
    pub(crate) letter: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MemberRecord {
    pub(crate) coefficient: f64,
    pub(crate) imaginary: bool,
    pub(crate) shift: Vec<FactorRecord>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TableRecord {
    pub(crate) key_limbs: usize,
    pub(crate) entries: Vec<EntryRecord>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EntryRecord {
    pub(crate) key: Vec<u64>,
    pub(crate) share: u64,
    pub(crate) share_square: u64,
    pub(crate) degree: u128,
    pub(crate) degree_square: u128,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct NarrowRecord {
    pub(crate) key: Vec<u64>,
    pub(crate) share: f64,
    pub(crate) degree: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GradientsRecord<'a> {
    pub(crate) places: Vec<usize>,
    pub(crate) centres: Vec<f64>,
    pub(crate) centred: bool,
    pub(crate) ntk_range: f64,
    pub(crate) value_range: f64,
    pub(crate) batches: Vec<BatchRecord<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BatchRecord<'a> {
    pub(crate) count: u64,
    pub(crate) ntk: Cow<'a, [i128]>,
    pub(crate) products: Cow<'a, [i128]>,
    pub(crate) values: Cow<'a, [i128]>,
    pub(crate) squares: Cow<'a, [i128]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WalksRecord<'a> {
    pub(crate) walks: u64,
    pub(crate) ntk_step: f64,
    pub(crate) product_step: f64,
    pub(crate) sums: GradientsRecord<'a>,
}

/// A tally for each group of outputs.
#[derive(Serialize, Deserialize)]
pub(crate) struct OutputsRecord<'a> {
    pub(crate) groups: Vec<Vec<usize>>,
    pub(crate) has_bias: bool,
    pub(crate) tallies: Vec<GroupTallyRecord<'a>>,
}

/// It is no [`TallyRecord`], so that no file can nest records without end.
#[derive(Serialize, Deserialize)]
pub(crate) enum GroupTallyRecord<'a> {
    Paths(PathsRecord<'a>),
    Gradients(GradientsRecord<'a>),
    Walks(WalksRecord<'a>),
    FencedPaths(PathsRecord<'a>, Vec<Vec<NarrowRecord>>),
}
