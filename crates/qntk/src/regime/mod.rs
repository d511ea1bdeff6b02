//! Whether real networks follow a prediction.
//!
//! Cheap [signals] give a [verdict] at any width, also for a start near a [stationary] point, and a [check] measures the truth where the light
//! cones allow.

pub(crate) mod check;
pub(crate) mod range;
pub(crate) mod signals;
pub(crate) mod stationary;
pub(crate) mod verdict;
