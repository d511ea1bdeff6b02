#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Circuit`], [`ansatz`] | Gates, and rotations by an [`Angle`] of parameters and input [`Expr`]essions. |
//! | [`Channel`] | Noise between the gates. |
//! | [`Model`] | A checked circuit with its observables, and any readout and bias. |
//! | [`Bound`] | A model at given inputs: its [`Class`] after merging, and each term's [`Cone`]. |
//! | [`Grid`] | Values and gradients at Clifford points, at any width. |
//! | [`Network`] | Values, gradients and training at any real θ, on narrow light cones. |

mod bind;
mod class;
mod error;
mod model;
mod sim;

pub use bind::bound::Bound;
pub use bind::cone::Cone;
pub use class::{Class, Obstacle};
pub use clifford_sim::{self, Gate};
pub use error::Error;
pub use model::angle::Angle;
pub use model::channel::Channel;
pub use model::circuit::{Circuit, Encoder, Instruction, Operation};
pub use model::expr::{Expr, Function, Operator};
pub use model::init::Init;
pub use model::origin::Origin;
pub use model::{Model, ansatz};
pub use pauli;
pub use sim::grid::Grid;
pub use sim::network::Network;

/// What the estimators of qntk build on. It changes with their tuning, and is not part of the
/// public API.
#[doc(hidden)]
pub mod internal {
    pub use crate::bind::amplitudes::Amplitudes;
    pub use crate::bind::breadth::Breadth;
    pub use crate::bind::clifford::{CliffordStep, CliffordView};
    pub use crate::bind::column::{Column, Quarters, quarters, sin_cos};
    pub use crate::bind::cone::sizes::ConeSizes;
    pub use crate::bind::facts::{Angles, Channels, Facts, FixedGates, Sharing, StateInFront};
    pub use crate::bind::formula::Formula;
    pub use crate::bind::noise::{Noise, PauliNoise};
    pub use crate::bind::step::Step;
    pub use crate::bind::survey::Survey;
    pub use crate::model::channel::Transfer;
    pub use crate::model::distribution::{Distribution, Moments, Spread, draw_each};
    pub use crate::model::expr::Token;
    pub use crate::sim::encoded::{Encoded, Rotations};
    pub use crate::sim::state::{Mask, State};
    pub use crate::sim::sweep::{Record, Sweep, Turns};
}
