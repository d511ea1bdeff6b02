//! The model, its merging, and its values and gradients, against dense simulation.

mod amplitudes;
mod binding;
mod clifford_points;
mod formulas;
mod real_points;
mod tuned;

use test_support::{dense, random};
