//! Runs the programs of the manual's page on Rust.

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
mod manual {}
