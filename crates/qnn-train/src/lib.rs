#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Learner`] | A circuit with any readout and bias, on a [simulator](qnn_sim::Simulator) for each observable. |
//! | [`NetworkLoss`], [`Criterion`] | Its loss on any rows, with a ridge. |
//! | [`Objective`] | That, or any other function with a gradient. |
//! | [`Descent`], [`Optimizer`] | Gradient descent, Adam and L-BFGS. |
//! | [`Layer`] | A network within another library's model, with gradients by its weights and its inputs. |

mod adam;
mod descent;
mod entropy;
mod error;
mod inputs;
mod layer;
mod lbfgs;
mod learner;
mod loss;
mod margin;
mod objective;
mod path;
mod shape;

pub use descent::{Descent, Optimizer};
pub use entropy::Link;
pub use error::Error;
pub use layer::{Gradients, Layer, Truncation};
pub use learner::{Learner, Outputs};
pub use loss::{Criterion, NetworkLoss, Trails};
pub use margin::{Margin, Poles};
pub use objective::{Objective, Point};
pub use qnn_circuit;
pub use qnn_sim;
pub use shape::{Parts, Shape};

type Result<T, E = Error> = std::result::Result<T, E>;
