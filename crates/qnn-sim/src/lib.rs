#![doc = include_str!("../README.md")]

mod error;
mod list;
mod simulator;
mod statevector;

pub use error::Error;
pub use list::{Prepare, SIMULATORS, cheapest, prepare};
pub use qnn_circuit;
pub use simulator::{Cost, Evaluation, Resources, Simulator, Weight, WeightedGradient};
pub use statevector::Statevector;
