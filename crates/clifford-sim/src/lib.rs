#![doc = include_str!("../README.md")]

mod clifford;
mod error;
mod gate;
pub mod sliced;
mod tableau;

pub use clifford::{Clifford, turn_preimage};
pub use error::Error;
pub use gate::Gate;
pub use num_complex;
pub use pauli;
pub use tableau::Tableau;
