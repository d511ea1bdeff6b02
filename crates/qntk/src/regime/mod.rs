//! Whether real networks follow a prediction.
//!
//! Cheap [signals] give a [verdict] at any width, also for a start near a [stationary] point. A [check]
//! measures the truth on [real] networks, as far as a [budget] allows.

pub(crate) mod budget;
pub(crate) mod check;
pub(crate) mod range;
pub(crate) mod real;
pub(crate) mod signals;
pub(crate) mod stationary;
pub(crate) mod verdict;
