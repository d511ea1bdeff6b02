//! Joins rotations about the same axis, which often leaves a Clifford circuit.

use clifford_sim::{Clifford, turn_preimage};
use pauli::Phase;

use super::column::{Column, Quarters};
use super::step::Step;
use super::wires::{Direction, Next, Wires};

/// A rotation looks for a partner among this many steps at most, so that merging stays linear.
const REACH: usize = 4096;

/// Merges until nothing changes. A rotation that has joined another stays as a turn by zero.
pub(crate) fn merge(steps: &mut [Step], qubits: usize, rows: usize) {
    let wires = Wires::new(qubits, steps);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for index in 0..steps.len() {
            let Step::Rotation { axis, angle } = &steps[index] else { continue };
            if angle.is_clifford() {
                continue;
            }
            let search = |direction| partner(steps, &wires, rows, index, direction);
            let Some((other, sign)) =
                search(Direction::Earlier).or_else(|| search(Direction::Later))
            else {
                continue;
            };
            let (spent, added) = (Clifford::turn(axis.clone(), 0), angle.map(|angle| sign * angle));
            steps[index] = Step::Clifford(spent);
            absorb(&mut steps[other], &added, rows);
            changed = true;
        }
    }
}

fn absorb(step: &mut Step, added: &Column, rows: usize) {
    match step {
        Step::Trainable { offset, .. } => *offset += added.get(0),
        Step::Rotation { axis, angle } => {
            let sum = match added.as_constant() {
                Some(added) => angle.map(|angle| angle + added),
                None => Column::new((0..rows).map(|row| angle.get(row) + added.get(row)).collect()),
            };
            *step = Step::rotation(axis.clone(), sum);
        }
        Step::Clifford(_) | Step::Formula { .. } | Step::Noise(_) => {}
    }
}

/// The step that the rotation at `index` can join, and their relative sign.
///
/// Only a constant may join a trainable rotation. Other rotations join only earlier ones, so that
/// a state preparation stays in front.
fn partner(
    steps: &[Step],
    wires: &Wires,
    rows: usize,
    index: usize,
    direction: Direction,
) -> Option<(usize, f64)> {
    let Step::Rotation { axis, angle } = &steps[index] else { return None };
    let constant = angle.as_constant().is_some();
    if direction == Direction::Later && !constant {
        return None;
    }
    // The signed axis as each input sees it: one for all, until a gate tells them apart.
    let mut moved = vec![(Phase::ONE, axis.clone())];
    let (mut found, mut met) = (None, 0);
    wires.walk(steps, index, direction, axis.support(), |other| {
        met += 1;
        let (axis, joins) = match &steps[other] {
            _ if met > REACH => return Next::Stop,
            Step::Clifford(clifford) => {
                for (sign, word) in &mut moved {
                    *sign *= match direction {
                        Direction::Earlier => clifford.preimage(word),
                        Direction::Later => clifford.image(word),
                    };
                }
                return Next::Spread;
            }
            Step::Rotation { axis, angle } => {
                (axis, direction == Direction::Earlier && !angle.is_clifford())
            }
            Step::Trainable { axis, .. } => (axis, constant),
            Step::Formula { axis, .. } => (axis, false),
            Step::Noise(noise) => {
                let passes =
                    moved.chunk_by(PartialEq::eq).all(|run| noise.commutes_with(&run[0].1));
                return if passes { Next::Pass } else { Next::Stop };
            }
        };
        if joins && moved[0].1 == *axis && moved.iter().all(|seen| *seen == moved[0]) {
            found = Some((other, moved[0].0.re()));
            return Next::Stop;
        }
        if moved.iter().all(|(_, word)| word.commutes_with(axis)) {
            return Next::Pass;
        }
        let Step::Rotation { angle, .. } = &steps[other] else { return Next::Stop };
        let Some(quarters) = Quarters::new(angle, rows) else { return Next::Stop };
        moved.resize(rows, moved[0].clone());
        for (row, (sign, word)) in moved.iter_mut().enumerate() {
            let turns = quarters.get(row);
            let turns = if direction == Direction::Earlier { turns } else { 4 - turns };
            *sign *= turn_preimage(axis, turns, word);
        }
        Next::Spread
    });
    found
}
