//! Values and gradients of a bound circuit: at Clifford points on the [grid], and at any real θ by
//! the state vectors of a [network].
//!
//! A network is covered by [patches](patch). A [batch] of rows gives them their angles, and the
//! [tuned] state vector runs them. The [plain] one is its oracle.

mod batch;
pub(crate) mod encoded;
mod gram;
pub(crate) mod grid;
mod lanes;
pub(crate) mod line;
pub(crate) mod network;
mod patch;
mod plain;
pub(crate) mod state;
pub(crate) mod sweep;
pub(crate) mod tuned;
pub(crate) mod words;
