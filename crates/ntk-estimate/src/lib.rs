#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Estimator`], [`Settings`], [`Method`] | Every method behind one interface. It is a [`Kernel`](qntk_kernel::Kernel). |
//! | [`Estimate`], [`Matrices`], [`Guarantee`] | K, m and K₀, with error bars. |
//! | [`OutputGroup`] | Those of several outputs that must be solved together. |
//! | [`Run`], [`Shard`], [`Checkpoint`] | Sampling that is split, saved, resumed and merged. |
//! | [`Diagnosis`] | Light cones and gradient variances. |
//! | [`FeatureMap`] | Explicit features with ΦΦᵀ = K. |
//! | [`bounds`] | The paper's sample counts. |

mod diagnosis;
mod engine;
mod error;
mod estimate;
mod estimator;
mod feature_map;
mod format;
mod job;
mod method;
mod outputs;
mod precision;
mod problem;
mod random;
mod run;
mod settings;
mod stats;

pub use diagnosis::{ConeSize, Diagnosis, Status};
pub use error::Error;
pub use estimate::Estimate;
pub use estimate::solution::Matrices;
pub use estimate::tiling;
pub use estimator::Estimator;
pub use feature_map::FeatureMap;
#[doc(hidden)]
pub use format::envelope;
pub use method::Method;
pub use outputs::OutputGroup;
pub use run::Run;
pub use run::checkpoint::Checkpoint;
pub use run::shard::Shard;
pub use settings::{FamilyInit, Settings};
pub use stats::bounds;
pub use stats::guarantee::Guarantee;
pub use {qnn_circuit, qntk_kernel};
