//! This crate has no code, only dependencies.
//!
//! The checks build three selections of packages: the default ones, the tools and the Python module.
//! Cargo gives each just the features that it asks for, and one feature of one small dependency is
//! enough to build faer and all of qntk again. Each selection includes this crate, which asks for
//! every feature in which they would differ. If they drift apart, the checks only get slower.
