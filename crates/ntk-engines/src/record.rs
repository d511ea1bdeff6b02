//! The tallies as a checkpoint holds them, which docs/internals/formats.md describes.
//!
//! These types and all that they hold are frozen: their fields, the order of those and the order of
//! variants are the format. A new kind of tally is a new last variant of [`TallyRecord`].

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::features::feature::Readout;
use crate::gradients::batches::WalkSample;
use crate::gradients::sums::Sums;
use crate::paths::table::{Endings, SortedTable};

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
    StratifiedPaths(PathsRecord<'a>, StrataRecord),
    /// Whole gradients from truncated tapes of two sizes.
    Truncated(TruncatedRecord<'a>),
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct PathsRecord<'a> {
    pub(crate) readout: Cow<'a, Readout>,
    pub(crate) repeats: u64,
    pub(crate) tables: Vec<SortedTable>,
    pub(crate) mean: Vec<f64>,
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StrataRecord(pub(crate) Vec<Endings>);

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct GradientsRecord<'a>(pub(crate) Cow<'a, Sums>);

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct WalksRecord<'a> {
    pub(crate) sample: WalkSample,
    pub(crate) sums: Cow<'a, Sums>,
}

/// See [`TallyRecord`].
#[derive(Debug, Serialize, Deserialize)]
pub struct TruncatedRecord<'a> {
    pub(crate) fine: Cow<'a, Sums>,
    pub(crate) coarse: Cow<'a, Sums>,
    pub(crate) extrapolation: f64,
}
