use std::fmt;
use std::sync::Arc;

use clifford_sim::Gate;
use pauli::PauliWord;

use crate::{Angle, Circuit};

/// What an [`Instruction`] does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operation {
    /// A Clifford gate. One that acts on a single qubit ignores the second.
    Gate(Gate, [usize; 2]),
    /// The rotation exp(−i·angle·P/2) about a Pauli word P.
    Rotation(PauliWord, Angle),
    /// Gates that the caller's code chooses for each input.
    Encoding(Arc<dyn Encoder>),
}

/// An operation, and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub operation: Operation,
    /// How errors name it.
    pub origin: Origin,
}

/// The gate as its author wrote it, which may have become several rotations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    name: Arc<str>,
    line: Option<usize>,
}

impl Origin {
    /// A gate's name, and its line if it stands in a file.
    pub fn new(name: impl Into<Arc<str>>, line: Option<usize>) -> Self {
        Self { name: name.into(), line }
    }

    /// The gate's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its line, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        self.line.map_or(Ok(()), |line| write!(f, " on line {line}"))
    }
}

/// Gates that depend on the input in any way. A closure `|input, circuit| { .. }` is one.
pub trait Encoder: Send + Sync {
    /// Appends the gates for one input to an empty circuit. They may hold no parameter.
    ///
    /// # Errors
    /// If the input cannot be encoded.
    fn encode(
        &self,
        input: &[f64],
        circuit: &mut Circuit,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>>;
}

impl<F: Fn(&[f64], &mut Circuit) + Send + Sync> Encoder for F {
    fn encode(
        &self,
        input: &[f64],
        circuit: &mut Circuit,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        self(input, circuit);
        Ok(())
    }
}

impl fmt::Debug for dyn Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Encoder")
    }
}
