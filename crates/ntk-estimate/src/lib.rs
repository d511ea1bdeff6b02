#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Estimator`], [`Settings`], [`Method`] | Every method behind one interface. It is a [`Kernel`](qntk_kernel::Kernel). |
//! | [`Estimate`], [`Matrices`], [`Guarantee`] | K, m and K₀, with error bars. |
//! | [`Run`], [`Shard`], [`Checkpoint`] | Sampling that is split, saved, resumed and merged. |
//! | [`Diagnosis`] | Light cones and gradient variances. |
//! | [`FeatureMap`] | Explicit features with ΦΦᵀ = K. |
//! | [`bounds`] | The paper's sample counts. |

pub mod bounds;
mod checkpoint;
mod diagnosis;
mod error;
mod estimate;
mod estimator;
mod feature_map;
mod gradients;
mod guarantee;
mod job;
mod pairs;
mod paths;
mod prior;
mod progress;
mod random;
mod run;
mod settings;
mod shard;

pub use checkpoint::Checkpoint;
pub use diagnosis::{ConeSize, Diagnosis, Status};
pub use error::Error;
pub use estimate::{Estimate, Matrices};
pub use estimator::Estimator;
pub use feature_map::FeatureMap;
pub use guarantee::Guarantee;
pub use progress::Progress;
pub use run::Run;
pub use settings::{Method, Settings};
pub use shard::Shard;
pub use {qnn_circuit, qntk_kernel};
