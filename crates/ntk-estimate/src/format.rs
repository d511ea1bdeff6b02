//! Saved files. The tallies in a checkpoint are those of [`ntk_engines::record`].

pub(crate) mod checkpoint;
pub mod envelope;
