//! Descents, and the layer for other libraries.

mod descents;
mod layer;
