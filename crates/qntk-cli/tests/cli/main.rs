//! The binary, run as a user runs it.

mod advice;
mod audit;
mod centre;
mod compare;
mod errors;
mod evaluate;
mod interface;
mod kernel;
mod long_runs;
mod manual;
#[cfg(target_os = "linux")]
mod memory;
mod observables;
mod outputs;
mod pages;
mod predict;
mod sandbox;
mod stored;
mod train;
mod weights;
