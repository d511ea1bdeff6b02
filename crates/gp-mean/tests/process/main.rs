//! The trained process against its definitions: integrated flows, refits and finite differences.

mod bias;
mod bound;
mod flow;
mod network;
mod noise;
#[cfg(feature = "quantum")]
mod quantum;
mod ridge;
mod solvers;
mod spaces;
mod traps;
