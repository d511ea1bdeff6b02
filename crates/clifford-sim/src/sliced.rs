//! The bit-sliced form: each bit of a word belongs to another circuit, so that one XOR advances
//! hundreds of them.
//!
//! This module serves the other crates of qntk and changes with their tuning. It is not part of
//! the public API.

mod lanes;
mod tableau;

pub use lanes::{LANES, Lanes, Simd};
pub use tableau::{InverseTableau, SlicedPauli};
