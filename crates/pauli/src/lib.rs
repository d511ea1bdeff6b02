#![doc = include_str!("../README.md")]

mod error;
mod letter;
mod observable;
pub mod packed;
mod phase;
mod string;
mod sum;
mod word;

pub use bitvec;
pub use error::Error;
pub use letter::Letter;
pub use observable::{Factor, Observable, Product};
pub use phase::Phase;
pub use string::PauliString;
pub use sum::PauliSum;
pub use word::PauliWord;

/// Bits in 64-bit words, lowest first.
pub type Bits = bitvec::vec::BitVec<u64, bitvec::order::Lsb0>;
