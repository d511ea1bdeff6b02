#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Circuit`], [`ansatz`] | Gates, and rotations by an [`Angle`] of parameters and input [`Expr`]essions. |
//! | [`Channel`] | Noise between the gates. |
//! | [`Model`] | A checked circuit with its observables, and any readout and bias. |
//! | [`Bound`] | A model at given [`Rows`]: its [`Class`] after merging, and each term's [`Cone`]. |
//! | [`Grid`] | Values and gradients at Clifford points, at any width. |
//! | [`Network`] | Values and gradients at any real θ, on narrow light cones. |

mod bind;
mod class;
mod error;
mod model;
mod rows;
mod sim;

pub use bind::bound::Bound;
pub use bind::cone::Cone;
pub use class::{Class, Obstacle};
pub use clifford_sim::{self, Gate};
pub use error::Error;
pub use model::angle::Angle;
pub use model::channel::Channel;
pub use model::circuit::{AmplitudeFormat, Circuit, Encoder, Instruction, Operation};
pub use model::distribution::{self, Distribution};
pub use model::expr::{Expr, Function, Operator, Token};
pub use model::init::Init;
pub use model::origin::Origin;
pub use model::{Model, ansatz};
pub use pauli;
pub use rows::Rows;
pub use sim::grid::Grid;
pub use sim::network::Network;

/// What a [`Bound`] circuit is made of, for those who write a simulator or an engine.
///
/// Its [steps](Bound::steps) act on a product state, or on [`Amplitudes`](bound::Amplitudes). What
/// depends on the input is a [`Column`](bound::Column), with a value for each row. Its
/// [`Facts`](bound::Facts) say what the light cones hold, and a [`CliffordView`](bound::CliffordView)
/// can hold nothing but the paper's class.
pub mod bound {
    pub use crate::bind::amplitudes::Amplitudes;
    pub use crate::bind::breadth::Breadth;
    pub use crate::bind::clifford::{CliffordStep, CliffordView};
    pub use crate::bind::column::{Column, Quarters, quarters, sin_cos};
    pub use crate::bind::cone::sizes::ConeSize;
    pub use crate::bind::facts::{Angles, Channels, Facts, FixedGates, Sharing, StateInFront};
    pub use crate::bind::formula::Formula;
    pub use crate::bind::noise::{Noise, PauliNoise};
    pub use crate::bind::step::Step;
    pub use crate::bind::survey::Survey;
    pub use crate::model::channel::Transfer;
    pub use crate::model::parts::{Cutter, Part};
}

/// Small dense states, the gradients of 512 Clifford points at once, and a narrow order of the qubits.
pub mod simulation {
    pub use crate::sim::encoded::{Encoded, Rotations};
    pub use crate::sim::line::CouplingGraph;
    pub use crate::sim::state::{Mask, State};
    pub use crate::sim::sweep::{Record, Sweep, Turns};
    pub use crate::sim::tuned::Tuning;
    pub use crate::sim::words::EachWord;
}
