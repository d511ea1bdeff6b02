//! Kernels as weighted sums over explicit features, for every engine that ends in Pauli words.
//!
//! A [`feature`] is the expectation of a word in an input's product state. An [`expansion`] weighs
//! them for each group of terms, and the [`merged`] form serves as a [`prior`].
//!
//! An [`explicit`] kernel takes features of any kind, and thins them where they are too many.

pub(crate) mod blocks;
pub(crate) mod evaluator;
pub(crate) mod expansion;
pub(crate) mod explicit;
pub(crate) mod feature;
pub(crate) mod merged;
pub(crate) mod prior;
pub(crate) mod product_kernel;
pub(crate) mod visible;
