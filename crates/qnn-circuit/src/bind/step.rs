use clifford_sim::Clifford;
use pauli::PauliWord;

use super::column::{Column, quarters};
use super::formula::Formula;
use super::noise::Noise;
use crate::Origin;

/// A gate, once the inputs are known.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Step {
    /// The same Clifford for every input.
    Clifford(Clifford),
    /// A rotation by an angle that is not Clifford, or that depends on the input.
    Rotation { axis: PauliWord, angle: Column },
    /// A rotation by scale·θ + offset.
    Trainable { axis: PauliWord, parameter: usize, scale: Column, offset: f64 },
    /// A rotation by an angle that is not affine in the parameters.
    Formula { axis: PauliWord, angle: Formula },
    /// A channel.
    Noise(Noise),
}

/// A step and the gate that it came from.
#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub(crate) step: Step,
    pub(crate) origin: Origin,
}

impl Step {
    /// A rotation without parameters, as a Clifford where it is the same one for every input.
    pub(crate) fn rotation(axis: PauliWord, angle: Column) -> Self {
        let first = angle.values().first().copied().and_then(quarters);
        match first {
            Some(turns) if angle.values().iter().all(|&value| quarters(value) == first) => {
                Self::Clifford(Clifford::turn(axis, turns.into()))
            }
            _ => Self::Rotation { axis, angle },
        }
    }

    /// Its parameter and that parameter's scale, if its angle is affine in one.
    pub fn parameter(&self) -> Option<(usize, &Column)> {
        match self {
            Self::Trainable { parameter, scale, .. } => Some((*parameter, scale)),
            Self::Clifford(_) | Self::Rotation { .. } | Self::Formula { .. } | Self::Noise(_) => {
                None
            }
        }
    }

    /// All parameters of its angle, some perhaps more than once.
    pub fn parameters(&self) -> impl Iterator<Item = usize> + Clone {
        let formula = if let Self::Formula { angle, .. } = self { Some(angle) } else { None };
        let affine = self.parameter().map(|(parameter, _)| parameter);
        affine.into_iter().chain(formula.into_iter().flat_map(Formula::parameters))
    }

    /// Whether its angle holds a parameter.
    pub fn is_trainable(&self) -> bool {
        matches!(self, Self::Trainable { .. } | Self::Formula { .. })
    }

    /// The qubits on which it acts.
    pub fn qubits(&self) -> impl Iterator<Item = usize> + Clone {
        let (clifford, axis, noisy) = match self {
            Self::Clifford(clifford) => (Some(clifford), None, &[][..]),
            Self::Noise(noise) => (None, None, noise.qubits()),
            Self::Rotation { axis, .. }
            | Self::Trainable { axis, .. }
            | Self::Formula { axis, .. } => (None, Some(axis), &[][..]),
        };
        let support = axis.into_iter().flat_map(PauliWord::support);
        clifford.into_iter().flat_map(Clifford::qubits).chain(support).chain(noisy.iter().copied())
    }

    /// Whether it is a rotation by no angle at all.
    pub(crate) fn is_identity(&self) -> bool {
        matches!(self, Self::Clifford(step) if step.as_gate().is_none() && step.turns()[0].1 == 0)
    }

    /// The same step on some of the rows.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Clifford(_) | Self::Noise(_) => self.clone(),
            Self::Rotation { axis, angle } => {
                Self::Rotation { axis: axis.clone(), angle: angle.select(rows) }
            }
            &Self::Trainable { ref axis, parameter, ref scale, offset } => {
                Self::Trainable { axis: axis.clone(), parameter, scale: scale.select(rows), offset }
            }
            Self::Formula { axis, angle } => {
                Self::Formula { axis: axis.clone(), angle: angle.select(rows) }
            }
        }
    }

    pub(crate) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        match self {
            Self::Clifford(clifford) => {
                for (axis, quarters) in clifford.turns() {
                    write(format!("c{axis}:{quarters};").as_bytes());
                }
            }
            Self::Rotation { axis, angle } => {
                write(format!("r{axis};").as_bytes());
                angle.digest(write);
            }
            Self::Trainable { axis, parameter, scale, offset } => {
                write(format!("t{axis}:{parameter}:{offset};").as_bytes());
                scale.digest(write);
            }
            Self::Noise(noise) => noise.digest(write),
            Self::Formula { axis, angle } => {
                write(format!("f{axis};").as_bytes());
                angle.digest(write);
            }
        }
    }
}
