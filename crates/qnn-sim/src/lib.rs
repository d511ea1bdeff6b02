#![doc = include_str!("../README.md")]

mod error;
mod estimated;
mod list;
mod propagation;
mod simulator;
mod statevector;
mod together;

pub use error::Error;
pub use estimated::{Accuracy, Estimated, Wanted};
pub use list::{SimulatorChoice, cheapest};
pub use propagation::{
    Averages, DerivativeAverages, PairAverages, Propagation, Strategy, Trail, TruncatedGradients,
};
pub use qnn_circuit;
pub use simulator::{Cost, Evaluation, Resources, Simulator, Weight, WeightedGradient};
pub use statevector::Statevector;
pub use together::Together;
