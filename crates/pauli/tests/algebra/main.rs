//! Seeded property tests of the Pauli algebra.

mod dense;
mod draw;
mod strings;
mod sums;
mod words;
