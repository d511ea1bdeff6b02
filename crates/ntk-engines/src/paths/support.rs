//! The few qubits around a term, and the gates by which a path can leave them.

use pauli::{Letter, PauliWord};
use smallvec::SmallVec;

use super::program::{Operation, Program};

/// Qubits of a program, lowest first.
#[derive(Clone, Debug)]
pub(super) struct Support(Vec<usize>);

impl Support {
    pub(super) fn new(qubits: &[usize]) -> Self {
        let mut qubits = qubits.to_vec();
        qubits.sort_unstable();
        Self(qubits)
    }

    pub(super) fn width(&self) -> usize {
        self.0.len()
    }

    /// The place of a qubit in the support, if it has one.
    pub(super) fn place(&self, qubit: usize) -> Option<usize> {
        self.0.binary_search(&qubit).ok()
    }

    /// If a path can leave the support at an operation: the word that it then anticommutes with.
    ///
    /// A path that meets a flip counts as having left too, as its key then depends on its past.
    pub(super) fn fence(&self, operation: &Operation) -> Option<PauliWord> {
        let holds = |qubit: usize| self.place(qubit).is_some();
        let inside = |axis: &PauliWord| {
            let inside = PauliWord::from_iter(axis.iter().filter(|factor| holds(factor.0)));
            (inside.weight() > 0).then_some(inside)
        };
        match *operation {
            Operation::Cx { control, target } => match (holds(control), holds(target)) {
                (true, false) => Some(PauliWord::single(control, Letter::Z)),
                (false, true) => Some(PauliWord::single(target, Letter::X)),
                (true, true) | (false, false) => None,
            },
            Operation::Turn(ref axis) | Operation::Rotation { ref axis, .. } => {
                inside(axis).filter(|inside| inside != axis)
            }
            Operation::Flip(ref axis) => inside(axis),
            Operation::Noise(_) | Operation::Finish { .. } => None,
        }
    }
}

/// Up to `count` qubits of a program, in the order of the gates between them and its term. Of those
/// that are equally far, the one that a path can reach sooner comes first.
pub(super) fn nearest(program: &Program, count: usize) -> Vec<usize> {
    // The qubits of each gate on several, and the longest chain of such gates that leads to it.
    let mut depths = vec![0; program.qubits];
    let mut links: Vec<(usize, SmallVec<[usize; 2]>)> = Vec::new();
    for operation in &program.operations {
        let qubits: SmallVec<[usize; 2]> = match operation {
            &Operation::Cx { control, target } => [control, target].into(),
            Operation::Turn(axis) | Operation::Rotation { axis, .. } if axis.weight() > 1 => {
                axis.support().collect()
            }
            _ => continue,
        };
        let depth = 1 + qubits.iter().map(|&qubit| depths[qubit]).max().unwrap_or(0);
        qubits.iter().for_each(|&qubit| depths[qubit] = depth);
        links.push((depth, qubits));
    }
    links.sort_by_key(|link| link.0);

    let (mut nearest, mut known) = (Vec::from_iter(program.start.support()), 0);
    while known < nearest.len() && nearest.len() < count {
        let frontier = nearest[known..].to_vec();
        known = nearest.len();
        let touching = links.iter().filter(|link| link.1.iter().any(|at| frontier.contains(at)));
        for &qubit in touching.flat_map(|link| &link.1) {
            if nearest.len() < count && !nearest.contains(&qubit) {
                nearest.push(qubit);
            }
        }
    }
    nearest.truncate(count);
    nearest
}
