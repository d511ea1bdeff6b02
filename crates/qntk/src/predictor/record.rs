//! What a saved predictor holds. It is only numbers, text and the frozen [`Decomposition`], so that no
//! other type's layout is part of the format.

use std::borrow::Cow;

use gp_mean::Decomposition;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Any change to these fields or their order needs a new version.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) circuit: String,
    /// The names that the symbols had in the fit. OpenQASM does not take them all.
    pub(super) parameter_names: Vec<String>,
    pub(super) feature_names: Vec<String>,
    pub(super) observables: Vec<String>,
    pub(super) has_readout: bool,
    pub(super) has_bias: bool,
    pub(super) method: String,
    /// Distributions as text, each with any family in front.
    pub(super) inits: Vec<String>,
    pub(super) centre: Option<Vec<f64>>,
    pub(super) samples: Option<u64>,
    pub(super) precision: Option<f64>,
    pub(super) seed: u64,
    pub(super) time: f64,
    pub(super) learning_rate: f64,
    pub(super) ridge: f64,
    pub(super) train: Table,
    pub(super) labels: LabelRecord,
    /// A row for each training row, and one more for a bias.
    pub(super) coefficients: Table,
    pub(super) metadata: String,
}

/// What follows the record from version 5 on: all that spares new rows a solve. The same holds for its fields.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FitRecord<'a> {
    pub(super) max_features: Option<usize>,
    /// One for each group of outputs.
    pub(super) draws: Vec<DrawsRecord>,
    pub(super) signature: Option<Vec<Vec<f64>>>,
    pub(super) decompositions: Cow<'a, [Decomposition]>,
    pub(super) instability: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DrawsRecord {
    pub(super) method: String,
    pub(super) samples: Option<u64>,
    pub(super) words: Option<usize>,
    pub(super) precision: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum LabelRecord {
    Values(Table),
    Classes(Vec<String>),
}

/// A matrix, row after row.
#[derive(Serialize, Deserialize)]
pub(super) struct Table {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) values: Vec<f64>,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Predictor(format!(
        "the saved predictor is damaged: {cause}; copy it again or fit it anew"
    ))
}
