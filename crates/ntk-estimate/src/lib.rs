#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Estimator`], [`Settings`], [`Method`] | Every method behind one interface. It is a [`Kernel`](qntk_kernel::Kernel). |
//! | [`Estimate`], [`Matrices`], [`Guarantee`] | K, m and K₀, with error bars. |
//! | [`Draws`] | What finds the kernel of a fit again, on new rows. |
//! | [`OutputGroup`] | Those of several outputs that must be solved together. |
//! | [`Run`], [`Shard`], [`Checkpoint`] | Sampling that is split, saved, resumed and merged. |
//! | [`Diagnosis`] | Light cones and gradient variances. |
//! | [`PauliFeatures`] | Explicit features with ΦΦᵀ = K. |
//! | [`algorithm_1`], [`bounds`] | The paper's algorithm as it is printed, and its sample counts. |

mod algorithm;
mod anchor;
pub mod bounds;
mod diagnosis;
mod draws;
mod error;
mod estimate;
mod estimator;
mod feature_map;
mod format;
mod guarantee;
mod job;
mod planner;
mod precision;
mod run;
mod settings;
mod task;

pub use algorithm::algorithm_1;
pub use diagnosis::{Diagnosis, Status};
pub use draws::Draws;
pub use error::Error;
pub use estimate::joined::OutputGroup;
pub use estimate::{Estimate, tiling};
pub use estimator::Estimator;
pub use feature_map::PauliFeatures;
pub use format::envelope;
pub use guarantee::Guarantee;
pub use ntk_engines::{self, Matrices, Method};
pub use qnn_circuit;
pub use qnn_circuit::bound::ConeSize;
pub use qntk_kernel;
pub use run::Run;
pub use run::checkpoint::Checkpoint;
pub use run::shard::Shard;
pub use settings::{FamilyInit, LastLayer, Settings};

type Result<T, E = Error> = std::result::Result<T, E>;
