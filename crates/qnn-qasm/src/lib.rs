#![doc = include_str!("../README.md")]

// A circuit passes through `syntax`, which gives statements, and `lowering`, which runs them.
mod error;
mod family;
mod functions;
mod gates;
mod limits;
mod lowering;
mod observable;
mod options;
mod register;
mod scanner;
mod syntax;
mod writer;

pub use error::Error;
pub use family::feature_number;
pub use lowering::{Reading, Warning, WarningKind, read_circuit};
pub use observable::read_observable;
pub use options::Options;
pub use pauli;
pub use qnn_circuit;
pub use writer::{qiskit_obstacle, write_circuit, write_trained};
