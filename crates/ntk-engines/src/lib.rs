#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Problem`], [`Request`], [`Layout`], [`Budget`] | All that an engine is given. |
//! | [`Engine`], [`Takes`], [`Role`] | What it says of itself, and what it does. |
//! | [`Solution`], [`Variances`] | Its results. |
//! | [`Sampler`], [`Tally`], [`record`] | Samples in steps, and their form in a checkpoint. |
//! | [`Method`], [`Listed`] | Every engine, by its name. |

// What an engine is given, and what it gives.
mod anchor;
mod compiled;
mod engine;
mod error;
mod list;
mod problem;
pub mod record;
mod sampler;
mod solution;
mod variances;
mod whole;

// What several engines use.
mod dense_table;
mod features;
mod gradients;
mod groups;
mod pair_kernel;
mod random;
mod statistics;
mod turns;

// The engines.
mod averaged_tape;
mod monte_carlo;
mod pairs;
mod paths;
mod propagation;
mod register;
mod sequential;
mod sweep;
mod taped;
mod tensor_train;

pub use anchor::Layout;
pub use engine::{Accepted, Budget, Cost, Engine, Outcome, Refusal, Role, Takes, WORK_LIMIT};
pub use error::Error;
pub use gradients::ranges::ntk_range;
pub use gradients::saturation::rare_draw;
pub use list::{Listed, Method, restore_tally};
pub use paths::feature_map::PathFeatures;
pub use problem::{Form, Problem, Request};
pub use qnn_circuit;
pub use random::{Purpose, stream};
pub use sampler::{DEFAULT_SAMPLES, SampleBlock, Sampler, Taken, Tally};
pub use solution::{Matrices, Mean, Solution};
pub use statistics::{MAX_NTK, Spread};
pub use variances::Variances;

type Result<T, E = Error> = std::result::Result<T, E>;
