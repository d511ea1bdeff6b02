//! The kernel as a sum over Pauli paths.
//!
//! Take a term backwards through the circuit. At each trainable rotation that it anticommutes with,
//! it stays or is multiplied by the axis, each with probability ½. The path's *degree* is the sum
//! of s² over those rotations, and its *feature* φ(x) is the expectation of the word that it ends
//! in. Then
//!
//! K(x, x′) = Σ E[degree·φ(x)·φ(x′)], and K₀(x, x′) = Σ E[φ(x)·φ(x′)].
//!
//! The sums run over *groups* of terms that anticommute with the same rotations, and so travel
//! together. Signs cancel in φ(x)·φ(x′), and one path serves all inputs, as long as the inputs
//! differ only in the product state and in Pauli gates.
//!
//! Here a *rotation* is trainable, a *turn* is a fixed quarter turn, and a *flip* is a Pauli gate
//! that only some inputs apply. A *word* is a Pauli word, and 64 bits of memory are a *limb*.

mod compiled;
mod counter;
mod decay;
pub(crate) mod engines;
mod exact;
mod exact_table;
pub(crate) mod feature_map;
mod group;
mod hits;
mod program;
mod route;
mod sampler;
mod schedule;
mod slots;
mod solution;
mod strata;
mod support;
pub(crate) mod table;
mod tag;
pub(crate) mod tally;
mod walker;
