//! The steps that a gate expands to, with their inverses and controlled forms.

use std::f64::consts::FRAC_PI_2;

use clifford_sim::Gate;
use pauli::{Letter, PauliWord};
use qnn_circuit::Angle;

use super::value::size;

/// A factor of a gate. Their product is the gate exactly, global phase included.
#[derive(Clone)]
pub(super) enum Step {
    Gate(Gate, [usize; 2]),
    /// exp(−i·angle·P/2). About the identity, it is a global phase.
    Rotation(PauliWord, Angle),
}

/// The word with these letters on these distinct qubits.
pub(super) fn word(letters: &[Letter], qubits: &[usize]) -> PauliWord {
    qubits.iter().copied().zip(letters.iter().copied()).collect()
}

impl Step {
    /// The factor e^(i·angle).
    pub(super) fn phase(angle: Angle) -> Self {
        Self::Rotation(PauliWord::identity(), angle * -2.0)
    }

    /// What it costs to make.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Gate(..) => 1,
            Self::Rotation(axis, angle) => axis.weight() + size(angle),
        }
    }

    /// The step as rotations, earliest first.
    pub(super) fn into_rotations(self) -> Vec<(PauliWord, Angle)> {
        match self {
            Self::Rotation(axis, angle) => vec![(axis, angle)],
            Self::Gate(gate, qubits) => {
                let turn =
                    |(letters, quarters)| (word(letters, &qubits), f64::from(quarters) * FRAC_PI_2);
                let phase =
                    (gate.phase() != 0.0).then(|| (PauliWord::identity(), -2.0 * gate.phase()));
                gate.turns()
                    .map(turn)
                    .chain(phase)
                    .map(|(axis, angle)| (axis, angle.into()))
                    .collect()
            }
        }
    }
}

pub(super) fn inverse(step: Step) -> Vec<Step> {
    use Gate::{Cx, Cy, Cz, Dcx, Ecr, H, I, ISwap, S, Sdg, Swap, Sx, Sxdg, X, Y, Z};
    match step {
        Step::Gate(I | X | Y | Z | H | Cx | Cy | Cz | Swap | Ecr, _) => vec![step],
        Step::Gate(S, qubits) => vec![Step::Gate(Sdg, qubits)],
        Step::Gate(Sdg, qubits) => vec![Step::Gate(S, qubits)],
        Step::Gate(Sx, qubits) => vec![Step::Gate(Sxdg, qubits)],
        Step::Gate(Sxdg, qubits) => vec![Step::Gate(Sx, qubits)],
        Step::Gate(Dcx, [a, b]) => vec![Step::Gate(Dcx, [b, a])],
        Step::Gate(ISwap, [a, b]) => vec![step, Step::Gate(Z, [a; 2]), Step::Gate(Z, [b; 2])],
        _ => step
            .into_rotations()
            .into_iter()
            .rev()
            .map(|(axis, angle)| Step::Rotation(axis, -angle))
            .collect(),
    }
}

/// The step where `control` is 1, or with `on` false where it is 0, and the identity elsewhere.
pub(super) fn controlled(step: Step, control: usize, on: bool) -> Vec<Step> {
    let clifford = |gate, target| {
        let (gate, flip) = (Step::Gate(gate, [control, target]), Step::Gate(Gate::X, [control; 2]));
        if on { vec![gate] } else { vec![flip.clone(), gate, flip] }
    };
    // The generator P becomes P (1 ∓ Z)/2, whose two parts commute.
    let split = |(axis, angle): (PauliWord, Angle)| {
        let (mut with_control, half) = (axis.clone(), angle / 2.0);
        with_control.set(control, Letter::Z);
        [
            Step::Rotation(axis, half.clone()),
            Step::Rotation(with_control, if on { -half } else { half }),
        ]
    };
    match step {
        Step::Gate(Gate::X, [target, _]) => clifford(Gate::Cx, target),
        Step::Gate(Gate::Y, [target, _]) => clifford(Gate::Cy, target),
        Step::Gate(Gate::Z, [target, _]) => clifford(Gate::Cz, target),
        _ => step.into_rotations().into_iter().flat_map(split).collect(),
    }
}
