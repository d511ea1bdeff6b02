#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! Equation numbers are those of the paper.
//!
//! | Item | Its job |
//! |---|---|
//! | [`Activation`], [`Weights`] | The hidden layer of a two-layer network. |
//! | [`RandomFeatures`], [`NtkFeatures`] | Its two kernels, (5.1) and (6.2). [`Family`] picks one by name. |
//! | [`FeatureMap`], [`Induced`] | Explicit features, and the kernel of any such map. |
//! | [`Interpolator`] | The trained model (3.3), with stability (3.5) and feature alignment (4.1). |
//! | [`Mask`] | The hidden columns, and the queries that lack them. |
//! | [`audit`], [`Audit`] | What those queries give away about the [`Labels`], for any kernel. |
//! | [`theory`] | Hermite expansions, Theorems 1 and 2, and a heuristic for finite sizes. |
//! | [`data`] | The synthetic model, noise frames, and readers for IDX and CIFAR-10. |

mod activation;
mod audit;
pub mod data;
mod error;
mod family;
mod figures;
mod hermite;
mod interpolator;
mod labels;
mod layer;
mod mask;
mod ntk_features;
mod paired;
mod random_features;
mod stream;
pub mod theory;
mod weights;

pub use activation::Activation;
pub use audit::{Audit, audit};
pub use error::Error;
pub use family::Family;
pub use interpolator::Interpolator;
pub use labels::Labels;
pub use mask::{Fill, Mask};
pub use ntk_features::{NtkFeatures, Start};
pub use qntk_kernel::{self, FeatureMap, Induced, Kernel, Mat, MatRef};
pub use random_features::RandomFeatures;
pub use weights::Weights;

type Result<T, E = Error> = std::result::Result<T, E>;
