//! The record of a checkpoint, which docs/internals/formats.md describes.
//!
//! These types are frozen: their fields, the order of those and the order of variants are the
//! format. Whatever is new is a new last variant, of [`SamplesRecord`] or of [`Addition`].

use ntk_engines::record::{
    GradientsRecord, PathsRecord, StrataRecord, TallyRecord, TruncatedRecord, WalksRecord,
};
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
    InputHash([u8; 32]),
    /// About what one draw adds to K where an angle that saturates is steep.
    RareDraw(f64),
    /// The variance of each bias at the start, if that is not 0.
    BiasVariance(f64),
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
    pub(crate) tally: SamplesRecord<'a>,
}

/// The tally of a plain model, or those of several outputs.
#[derive(Serialize, Deserialize)]
pub(crate) enum SamplesRecord<'a> {
    Paths(PathsRecord<'a>),
    Gradients(GradientsRecord<'a>),
    Walks(WalksRecord<'a>),
    Outputs(OutputsRecord<'a>),
    /// Sampled paths, and for each group the inner ones that they leave out.
    StratifiedPaths(PathsRecord<'a>, StrataRecord),
    Truncated(TruncatedRecord<'a>),
}

/// A tally for each group of outputs.
#[derive(Serialize, Deserialize)]
pub(crate) struct OutputsRecord<'a> {
    pub(crate) groups: Vec<Vec<usize>>,
    pub(crate) has_bias: bool,
    pub(crate) tallies: Vec<TallyRecord<'a>>,
}
