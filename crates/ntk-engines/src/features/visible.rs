//! The letters that a product state can see.

use pauli::Letter;
use qnn_circuit::Bound;
use qnn_circuit::bound::Column;

/// Which of X, Y and Z have an expectation other than zero in some input's product state.
pub(crate) type Visible = [bool; 3];

pub(crate) const AXES: [Letter; 3] = [Letter::X, Letter::Y, Letter::Z];

/// The place of X, Y or Z in a Bloch vector.
pub(crate) fn axis(letter: Letter) -> usize {
    (letter as usize).saturating_sub(Letter::X as usize)
}

/// The expectation of a letter in one row's state.
#[inline]
pub(crate) fn expectation(bloch: &[Column; 3], letter: Letter, row: usize) -> f64 {
    if letter == Letter::I { 1.0 } else { bloch[axis(letter)].get(row) }
}

/// Whether an expectation is ±1 in every row.
pub(crate) fn is_sign(column: &Column) -> bool {
    column.values().iter().all(|value| value.abs() == 1.0)
}

/// The letters that a Bloch vector shows.
pub(crate) fn of_site(bloch: &[Column; 3]) -> Visible {
    bloch.each_ref().map(|axis| axis.as_constant() != Some(0.0))
}

/// The letters that each qubit shows.
pub(crate) fn of_qubits(bound: &Bound) -> Vec<Visible> {
    (0..bound.qubits()).map(|qubit| of_site(bound.bloch(qubit))).collect()
}

/// The only visible letter, if there is just one.
pub(crate) fn sole(visible: Visible) -> Option<Letter> {
    let mut letters = AXES.into_iter().zip(visible).filter(|(_, visible)| *visible);
    letters.next().filter(|_| letters.next().is_none()).map(|(letter, _)| letter)
}
