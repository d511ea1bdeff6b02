use serde::{Deserialize, Serialize};

use crate::Origin;

/// What the light cones of a circuit hold once its rotations are merged. Each class includes the
/// ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// Each parameter stands in one rotation, with a whole scale, and all other gates are Clifford.
    Clifford,
    /// Any one-qubit gates may prepare a product state first.
    Product,
    /// Any gates without parameters may stand anywhere, rows may be amplitudes, and noise may be
    /// other than Pauli errors.
    General,
    /// Parameters may be shared between rotations, and make any differentiable angle.
    Shared,
}

/// A gate that keeps a circuit out of the smaller classes.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{origin} {cause}, so the circuit is in the {class} class")]
pub struct Obstacle {
    origin: Origin,
    class: Class,
    cause: String,
}

impl Obstacle {
    /// `cause` continues a sentence that begins with the gate.
    pub(crate) fn new(origin: &Origin, class: Class, cause: String) -> Self {
        Self { origin: origin.clone(), class, cause }
    }

    /// The gate.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The smallest class that allows it.
    pub fn class(&self) -> Class {
        self.class
    }
}
