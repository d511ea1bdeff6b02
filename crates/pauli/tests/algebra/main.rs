//! Seeded property tests of the Pauli algebra.

mod dense;
mod draw;
mod packed;
mod strings;
mod sums;
mod words;
