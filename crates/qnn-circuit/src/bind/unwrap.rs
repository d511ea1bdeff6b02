//! Recognises a rotation that is written between two equal gates, as ZZ is in `cx; rz; cx`.
//!
//! As one rotation it commutes with its neighbours, where the two gates would each widen a cone.

use clifford_sim::{Clifford, Gate};
use pauli::{PauliWord, Phase};

use super::step::{Placed, Step};

/// The steps with every such pair of gates folded into its rotations, if there is any.
pub(super) fn unwrap(placed: &[Placed], qubits: usize) -> Option<Vec<Placed>> {
    // For each qubit the steps on it so far, and for each step the axis that it has been given.
    let mut wires: Vec<Vec<usize>> = vec![Vec::new(); qubits];
    let (mut axes, mut gone) = (vec![None; placed.len()], vec![false; placed.len()]);
    for (index, Placed { step, .. }) in placed.iter().enumerate() {
        let Some(wrapped) = wrapped_by(step, placed, &wires, &axes) else {
            step.qubits().for_each(|qubit| wires[qubit].push(index));
            continue;
        };
        (gone[wrapped.opening], gone[index]) = (true, true);
        for qubit in step.qubits() {
            let wire = &mut wires[qubit];
            wire.truncate(wire.partition_point(|&other| other < wrapped.opening));
            if wrapped.axis.support().any(|other| other == qubit) {
                wire.extend(&wrapped.rotations);
            }
        }
        wrapped.rotations.iter().for_each(|&rotation| axes[rotation] = Some(wrapped.axis.clone()));
    }
    let kept = placed.iter().zip(axes).zip(&gone).filter(|(_, gone)| !**gone);
    let rebuilt = kept.map(|((Placed { step, origin }, axis), _)| Placed {
        step: axis.map_or_else(|| step.clone(), |axis| about(step, axis)),
        origin: origin.clone(),
    });
    gone.contains(&true).then(|| rebuilt.collect())
}

/// Rotations about one axis, between an `opening` gate and the same gate again.
struct Wrapped {
    opening: usize,
    rotations: Vec<usize>,
    /// The axis as it is seen from outside the two gates.
    axis: PauliWord,
}

/// What a gate that is its own inverse closes, if nothing else lies between on its two wires.
fn wrapped_by(
    closing: &Step,
    placed: &[Placed],
    wires: &[Vec<usize>],
    axes: &[Option<PauliWord>],
) -> Option<Wrapped> {
    let Step::Clifford(gate) = closing else { return None };
    let (Gate::Cx | Gate::Cy | Gate::Cz, &[first, second]) = gate.as_gate()? else { return None };
    let axis_of = |index: usize| axes[index].clone().or_else(|| axis(&placed[index].step));
    // On one wire: the last step that is no rotation, and the rotations since.
    let since_a_gate = |qubit: usize| {
        let wire = &wires[qubit];
        let place = wire.iter().rposition(|&index| is_gate(&placed[index].step))?;
        Some((wire[place], &wire[place + 1..]))
    };
    let ((opening, on_first), (other, on_second)) = (since_a_gate(first)?, since_a_gate(second)?);
    if opening != other || placed[opening].step != *closing {
        return None;
    }
    let mut axis = axis_of(*on_first.first().or(on_second.first())?)?;
    let share_it =
        on_first.iter().chain(on_second).all(|&index| axis_of(index).as_ref() == Some(&axis));
    let rotations = if on_first.is_empty() { on_second } else { on_first }.to_vec();
    let are_turns = rotations.iter().all(|&index| matches!(placed[index].step, Step::Clifford(_)));
    (share_it && !are_turns && gate.preimage(&mut axis) == Phase::ONE).then_some(Wrapped {
        opening,
        rotations,
        axis,
    })
}

fn is_gate(step: &Step) -> bool {
    matches!(step, Step::Clifford(clifford) if clifford.as_gate().is_some())
}

/// The axis of a step that is one rotation.
fn axis(step: &Step) -> Option<PauliWord> {
    match step {
        Step::Clifford(clifford) => (!is_gate(step)).then(|| clifford.turns().swap_remove(0).0),
        Step::Rotation { axis, .. } | Step::Trainable { axis, .. } | Step::Formula { axis, .. } => {
            Some(axis.clone())
        }
        Step::Noise(_) => None,
    }
}

/// The same rotation about another axis.
fn about(rotation: &Step, new: PauliWord) -> Step {
    let mut step = rotation.clone();
    match &mut step {
        Step::Clifford(turn) => *turn = Clifford::turn(new, turn.turns()[0].1.into()),
        Step::Rotation { axis, .. } | Step::Trainable { axis, .. } | Step::Formula { axis, .. } => {
            *axis = new;
        }
        Step::Noise(_) => {}
    }
    step
}
