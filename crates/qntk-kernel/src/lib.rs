#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Kernel`] | A kernel as a function of its inputs. [`Linear`] and [`Rbf`] are two. |
//! | [`Prior`] | A kernel evaluated on training and test rows. [`Blocks`] holds plain matrices, and [`Factored`] features. |
//! | [`FeatureMap`] | Explicit features. [`Induced`] makes them a kernel. |
//! | [`Biased`] | Any prior with a trainable constant on each output. |
//! | [`Context`] | The memory, work, progress and cancellation of a run. |
//! | [`Spectrum`] | The eigendecomposition of a Gram matrix, with its rank. |
//! | [`dense`] | Matrix products whose bits do not depend on the number of threads. |
//! | `ToMat`, `ToArray` | With the feature `ndarray`: its arrays in and out. |

#[cfg(feature = "ndarray")]
mod arrays;
mod bias;
mod classical;
pub mod context;
pub mod dense;
mod eigen;
mod error;
mod factored;
mod feature_map;
mod features;
mod kernel;
mod prior;
pub mod setting;
pub mod solve;
mod spectrum;

#[cfg(feature = "ndarray")]
pub use arrays::{ToArray, ToMat};
pub use bias::Biased;
pub use classical::{Linear, Rbf};
pub use context::Context;
pub use dense::rows;
pub use error::Error;
pub use factored::Factored;
pub use faer::{self, Mat, MatRef};
pub use feature_map::{FeatureMap, Induced};
pub use features::Features;
pub use kernel::Kernel;
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use prior::{Bias, Blocks, Covariance, Deviation, Prior};
pub use spectrum::Spectrum;

type Result<T, E = Error> = std::result::Result<T, E>;
