//! The model, its merging, and its values and gradients, against dense simulation.

mod binding;
mod clifford_points;
mod dense;
mod random;
mod real_points;
