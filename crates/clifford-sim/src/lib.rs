#![doc = include_str!("../README.md")]

mod clifford;
mod error;
mod gate;
#[doc(hidden)]
pub mod sliced;

pub use clifford::{Clifford, turn_preimage};
pub use error::Error;
pub use gate::Gate;
pub use pauli;
