//! A circuit without its Clifford gates. Each moves to the end, and turns the axes of the rotations
//! that it passes. There the observable absorbs it.
//!
//! Rotations about X between rings of CX then all commute, and each acts on a few neighbours. The
//! observable may become long, but an [automaton](super::automaton) hands out its letters one by one.

use clifford_sim::{Clifford, Tableau};
use pauli::{PauliString, PauliWord};
use qnn_circuit::Bound;
use qnn_circuit::bound::Step;

use super::terms::Terms;

/// A tableau grows with the square of the qubits, so none is made for more than these.
const MOST_QUBITS: usize = 2048;

/// All letters of an axis are awake at once, so no exact tape would fit a longer one.
const LONGEST_AXIS: usize = 16;

/// The rotation of a step, about the axis that it has at the start of the circuit.
#[derive(Debug)]
pub(super) struct MovedRotation {
    pub(super) step: usize,
    pub(super) axis: PauliWord,
    /// Whether it turns the other way about that.
    pub(super) is_reversed: bool,
}

#[derive(Debug)]
pub(super) struct Frame {
    /// Earliest first.
    pub(super) rotations: Vec<MovedRotation>,
    pub(super) terms: Terms,
}

impl Frame {
    /// There is none with noise or projectors, which would not stay products, or if it cannot help.
    pub(super) fn of(bound: &Bound) -> Option<Self> {
        let entangles =
            |step: &Step| matches!(step, Step::Clifford(gate) if gate.qubits().count() > 1);
        if bound.qubits() > MOST_QUBITS
            || !bound.projectors().is_empty()
            || !bound.seen_steps().any(|(_, step)| entangles(step))
        {
            return None;
        }
        let (mut undoing, mut rotations) = (Tableau::identity(bound.qubits()), Vec::new());
        for (index, step) in bound.seen_steps() {
            match step {
                Step::Clifford(clifford) => {
                    for (axis, quarters) in clifford.turns() {
                        undoing
                            .prepend(&Clifford::turn(axis, -i32::from(quarters)))
                            .expect("the gate is in the circuit");
                    }
                }
                Step::Rotation { axis, .. }
                | Step::Trainable { axis, .. }
                | Step::Formula { axis, .. } => {
                    let (sign, axis) = image(&undoing, axis);
                    if axis.weight() > LONGEST_AXIS {
                        return None;
                    }
                    rotations.push(MovedRotation { step: index, axis, is_reversed: sign < 0.0 });
                }
                Step::Noise(_) => return None,
            }
        }
        Some(Self { rotations, terms: Terms::with_words(bound, |word| image(&undoing, word)) })
    }
}

/// The sign and the letters of what a tableau makes of a word.
fn image(tableau: &Tableau, word: &PauliWord) -> (f64, PauliWord) {
    let string =
        PauliString::from_word(word, tableau.qubits()).expect("the word is in the circuit");
    let image = tableau.image(&string).expect("both have the same qubits");
    (image.sign().re(), image.word())
}
