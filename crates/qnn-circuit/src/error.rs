use crate::{Obstacle, Origin};

/// The most qubits in a state vector. A gradient then takes 0.8 GB.
pub(crate) const MAX_STATE_WIDTH: usize = 24;

/// Why a model could not be built or evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An instruction does not fit its circuit.
    #[error("{origin}: {cause}")]
    #[non_exhaustive]
    Instruction {
        /// The instruction.
        origin: Origin,
        /// What is wrong with it.
        cause: String,
    },
    /// A term of the observable does not fit the circuit.
    #[error("the observable's term `{term}`: {cause}")]
    #[non_exhaustive]
    Term {
        /// The term.
        term: String,
        /// What is wrong with it.
        cause: pauli::Error,
    },
    /// The observable's coefficients are too large or too small to be squared twice.
    #[error(
        "the observable's coefficients add up to {0:e} in size; rescale them to between 1e-50 and 1e50"
    )]
    Scale(f64),
    /// Nothing in the circuit is trainable.
    #[error(
        "the circuit has no trainable parameter; declare some, or, if the export holds only numbers, \
         pass the setting `train_rotations` to make its rx, ry and rz angles trainable"
    )]
    NoParameters,
    /// No input was given.
    #[error(
        "there are no inputs; give at least one row, which is empty if the circuit takes no data"
    )]
    NoInputs,
    /// An input cannot be put into a gate.
    #[error("{origin} cannot take input row {row} (from 0): {cause}")]
    #[non_exhaustive]
    Input {
        /// The gate.
        origin: Origin,
        /// The input's row, from 0.
        row: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A list has the wrong length.
    #[error("{what}: expected {expected}, found {found}")]
    #[non_exhaustive]
    Length {
        /// The list.
        what: &'static str,
        /// The length that the model calls for.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A row that was not bound was asked for.
    #[error("row {row} does not exist: {rows} inputs were bound, counted from 0")]
    #[non_exhaustive]
    NoSuchRow {
        /// The row named.
        row: usize,
        /// The number of rows.
        rows: usize,
    },
    /// A setting is outside its range.
    #[error("{0}")]
    Setting(String),
    /// The circuit is outside the class that a method needs.
    #[error("{0}")]
    Class(Obstacle),
    /// A light cone has too many qubits for a state vector.
    #[error(
        "the light cone of the term `{}` has {qubits} qubits, and a state vector takes at most {}; \
         use a shallower circuit or terms on fewer qubits",
        abridged(term),
        MAX_STATE_WIDTH
    )]
    #[non_exhaustive]
    TooWide {
        /// The term.
        term: String,
        /// The qubits in its cone.
        qubits: usize,
    },
    /// A size is past a stated limit.
    #[error("{found} {what} are past the limit of {limit}; use a smaller circuit or fewer inputs")]
    #[non_exhaustive]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The count.
        found: usize,
        /// The limit.
        limit: usize,
    },
}

impl Error {
    /// The line of the circuit's file at which the trouble lies, if there is one.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Instruction { origin, .. } | Self::Input { origin, .. } => origin.line(),
            Self::Class(obstacle) => obstacle.origin().line(),
            _ => None,
        }
    }

    /// Terms that were each in order could not be added up.
    pub(crate) fn of_terms(cause: pauli::Error) -> Self {
        Self::Setting(cause.to_string())
    }

    pub(crate) fn check_length(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }

    pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit { Ok(()) } else { Err(Self::Limit { what, found, limit }) }
    }
}

/// A term with only the first and the last of many factors.
fn abridged(term: &str) -> String {
    match Vec::from_iter(term.split(' '))[..] {
        [first, second, _, _, _, .., last] => format!("{first} {second} … {last}"),
        _ => term.into(),
    }
}
