//! The product state that the one-qubit gates and channels at the start of a circuit prepare.

use std::f64::consts::FRAC_PI_2;
use std::ptr;

use pauli::Letter;

use super::column::{Column, sin_cos};
use super::step::{Placed, Step};

/// Takes from `steps`, for each qubit, the fixed one-qubit gates that nothing else precedes. On the
/// qubits of `register`, amplitudes precede them.
pub(crate) fn split_off(
    steps: &mut Vec<Placed>,
    qubits: usize,
    register: &[usize],
) -> Vec<Vec<Placed>> {
    let mut prepared = vec![Vec::new(); qubits];
    let mut started = vec![false; qubits];
    register.iter().for_each(|&qubit| started[qubit] = true);
    for placed in std::mem::take(steps) {
        let step = &placed.step;
        let alone = step.qubits().last().filter(|_| step.qubits().count() == 1);
        match alone {
            Some(qubit) if !step.is_trainable() && !started[qubit] => prepared[qubit].push(placed),
            _ => {
                step.qubits().for_each(|qubit| started[qubit] = true);
                steps.push(placed);
            }
        }
    }
    prepared
}

/// What moves a Bloch vector.
enum Move {
    Turn(Letter, Column),
    /// A channel, by its [rows](super::noise::Noise::rows).
    Noise([[f64; 4]; 4]),
}

/// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ after these steps on `qubit`, for each row.
pub(crate) fn bloch(steps: &[Placed], qubit: usize, rows: usize) -> [Column; 3] {
    let mut moves = Vec::new();
    for Placed { step, .. } in steps {
        match step {
            Step::Clifford(clifford) => {
                for (axis, quarters) in clifford.turns() {
                    let angle = Column::constant(f64::from(quarters) * FRAC_PI_2);
                    moves.push(Move::Turn(axis.letter(qubit), angle));
                }
            }
            Step::Rotation { axis, angle } => {
                moves.push(Move::Turn(axis.letter(qubit), angle.clone()))
            }
            Step::Noise(noise) => moves.extend(noise.rows().map(Move::Noise)),
            Step::Trainable { .. } | Step::Formula { .. } => {}
        }
    }
    let vector = |angle_of: &dyn Fn(&Column) -> f64| {
        moves.iter().fold([0.0, 0.0, 1.0], |[x, y, z], by| match by {
            Move::Turn(axis, angle) => rotate([x, y, z], *axis, angle_of(angle)),
            Move::Noise([_, rows @ ..]) => {
                rows.map(|row| row[0] + row[1] * x + row[2] * y + row[3] * z)
            }
        })
    };

    let mut varying = moves.iter().filter_map(|by| match by {
        Move::Turn(_, angle) if angle.as_constant().is_none() => Some(angle),
        _ => None,
    });
    match (varying.next(), varying.next()) {
        (None, _) => vector(&|angle| angle.get(0)).map(Column::constant),
        // With one angle that varies, its few different values stand for all the rows.
        (Some(data), None) => {
            let at =
                |value| vector(&|angle| if ptr::eq(angle, data) { value } else { angle.get(0) });
            let column = |axis: usize| data.map(|value| at(value)[axis]);
            [0, 1, 2]
                .map(column)
                .map(|column| column.as_constant().map_or(column, Column::constant))
        }
        _ => {
            let vectors: Vec<_> = (0..rows).map(|row| vector(&|angle| angle.get(row))).collect();
            [0, 1, 2].map(|axis| Column::new(vectors.iter().map(|vector| vector[axis]).collect()))
        }
    }
}

/// A Bloch vector after a rotation about a letter.
pub(super) fn rotate(mut vector: [f64; 3], axis: Letter, angle: f64) -> [f64; 3] {
    let (a, b) = match axis {
        Letter::I => return vector,
        Letter::X => (1, 2),
        Letter::Y => (2, 0),
        Letter::Z => (0, 1),
    };
    let (sin, cos) = sin_cos(angle);
    (vector[a], vector[b]) = (cos * vector[a] - sin * vector[b], sin * vector[a] + cos * vector[b]);
    vector
}
