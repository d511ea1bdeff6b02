#![doc = include_str!("../README.md")]
#![expect(clippy::missing_errors_doc, reason = "each error is a message for the user, as it is")]

mod checkpoint;
mod destination;
mod lock;
pub mod pace;
mod text;

pub use checkpoint::{CheckpointFile, TrainingKeeper};
pub use destination::{Destination, buffered};
pub use text::{Decoded, decode};
