#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Circuit`], [`ansatz`] | Gates, and rotations by an [`Angle`] of parameters and input [`Expr`]essions. |
//! | [`Model`] | A checked circuit with its observable. |
//! | [`Bound`] | A model at given inputs: its [`Class`] after merging, and each term's [`Cone`]. |
//! | [`Grid`] | Values and gradients at Clifford points, at any width. |
//! | [`Network`] | Values, gradients and training at any real θ, on narrow light cones. |

mod angle;
pub mod ansatz;
mod bound;
mod circuit;
mod class;
mod column;
mod cone;
mod error;
mod expr;
mod grid;
mod init;
mod instruction;
mod lower;
mod merge;
mod model;
mod network;
mod patch;
mod preparation;
mod state;
mod step;
mod sweep;
mod wires;

pub use angle::Angle;
pub use bound::Bound;
pub use circuit::Circuit;
pub use class::{Class, Obstacle};
pub use clifford_sim::{self, Gate};
pub use cone::Cone;
pub use error::Error;
pub use expr::{Expr, Function, Operator};
pub use grid::Grid;
pub use init::Init;
pub use instruction::{Encoder, Instruction, Operation, Origin};
pub use model::Model;
pub use network::Network;
pub use pauli;

/// What the estimators of qntk build on. It changes with their tuning, and is not part of the
/// public API.
#[doc(hidden)]
pub mod internal {
    pub use crate::class::whole;
    pub use crate::column::{Column, quarters};
    pub use crate::expr::Token;
    pub use crate::step::Step;
    pub use crate::sweep::{Record, Sweep, Turns};
}
