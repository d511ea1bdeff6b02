//! What the solves of `gp-mean` and `feature-ntk` are made of.
//!
//! A [`System`] is the matrix of a prior, on its rows or on its features. [`Cholesky`] factorises
//! it, [`Krylov`] finds some of its modes, and a [`Meter`] counts the work.

#![allow(clippy::missing_errors_doc, reason = "each passes on the errors of its prior and meter")]

mod band;
mod cholesky;
pub mod entrywise;
mod graded;
mod gram;
mod krylov;
mod meter;
mod reflections;
mod stream;
mod system;
mod unseen;
mod untrained;
mod weighted;

pub use cholesky::Cholesky;
pub use graded::{BiasModes, Graded};
pub use krylov::{Krylov, Modes, Signs, orthonormal};
pub use meter::{Cost, Meter};
pub use stream::Stream;
pub use system::{Side, System, checked_deviations};
pub use untrained::Untrained;
pub use weighted::Weighted;

use crate::Result;
pub use crate::features::Shortcut;
pub use crate::spectrum::{Eigenbasis, zero_share};
