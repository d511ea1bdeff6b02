//! The adjoint method on a patch, one row and one rotation at a time. It is the specification of
//! the [tuned](super::tuned) state vector, and its oracle.

use std::f64::consts::FRAC_PI_4;

use pauli::{Letter, PauliWord};

use super::batch::Batch;
use super::patch::{Factors, Patch};
use super::state::{Mask, State, spinor};
use crate::Bound;
use crate::bind::step::Step;

/// A rotation, with the sine and cosine of half its angle, and the step that it belongs to.
struct Rotation {
    axis: Mask,
    sin: f64,
    cos: f64,
    step: usize,
}

/// Adds a patch's part to the values of a batch, and to its derivatives if it has any.
pub(super) fn run(patch: &Patch, batch: &mut Batch<'_>) {
    let terms = patch.terms.iter().map(|&term| &batch.bound.observable().terms()[term]);
    let terms: Vec<_> =
        terms.map(|(coefficient, word)| (*coefficient, mask(patch, word))).collect();
    for lane in 0..batch.rows().len() {
        let rotations = rotations(patch, batch, lane);
        let mut state = product(patch, batch.bound, batch.rows()[lane]);
        if !patch.register.is_empty() {
            state.encode(&patch.register, |number| batch.amplitude(lane, number));
        }
        rotations.iter().for_each(|turn| state.rotate(turn.axis, (turn.sin, turn.cos)));
        let mut measured = state.measured(&terms);
        for product in &patch.products {
            let Factors { coefficient, sums } = product.map(local_mask);
            measured.add(
                coefficient,
                &sums.iter().fold(state.clone(), |image, sum| image.measured(sum)),
            );
        }
        batch.values.0[lane] += measured.sandwich(Mask { x: 0, z: 0 }, &state).re;
        if !batch.has_derivatives() {
            continue;
        }
        for &Rotation { axis, sin, cos, step } in rotations.iter().rev() {
            batch.derivatives[step].0[lane] += measured.sandwich(axis, &state).im;
            state.rotate(axis, (-sin, cos));
            measured.rotate(axis, (-sin, cos));
        }
        if batch.wants_derivatives_by_amplitudes() && !patch.register.is_empty() {
            let product = product(patch, batch.bound, batch.rows()[lane]);
            measured.by_amplitudes(&patch.register, &product, |number, derivative| {
                batch.add_by_amplitude(lane, number, derivative);
            });
        }
    }
}

fn product(patch: &Patch, bound: &Bound, row: usize) -> State {
    let bloch = |&qubit: &usize| bound.bloch(qubit).each_ref().map(|axis| axis.get(row));
    State::product(patch.qubits.iter().map(bloch).map(spinor))
}

/// The state in front, for inputs that are not open.
pub(super) fn start(patch: &Patch, bound: &Bound, row: usize) -> State {
    let mut state = product(patch, bound, row);
    if let Some(amplitudes) = bound.amplitudes().filter(|_| !patch.register.is_empty()) {
        state.encode(&patch.register, |column| amplitudes.get(row, column));
    }
    state
}

fn rotations(patch: &Patch, batch: &Batch<'_>, lane: usize) -> Vec<Rotation> {
    let mut rotations = Vec::new();
    for &step in &patch.steps {
        let mut push = |axis: &PauliWord, (sin, cos)| {
            rotations.push(Rotation { axis: mask(patch, axis), sin, cos, step });
        };
        match &batch.bound.steps()[step] {
            Step::Noise(_) => unreachable!("a network refuses noise"),
            Step::Clifford(clifford) => {
                for (axis, quarters) in clifford.turns() {
                    push(&axis, (f64::from(quarters) * FRAC_PI_4).sin_cos());
                }
            }
            Step::Rotation { axis, .. }
            | Step::Trainable { axis, .. }
            | Step::Formula { axis, .. } => {
                push(axis, (batch.halves[step].sin.0[lane], batch.halves[step].cos.0[lane]));
            }
        }
    }
    rotations
}

pub(super) fn mask(patch: &Patch, word: &PauliWord) -> Mask {
    local_mask(&patch.localise(word))
}

fn local_mask(word: &PauliWord) -> Mask {
    let part = |has: fn(Letter) -> bool| {
        word.iter().filter(|factor| has(factor.1)).map(|factor| 1 << factor.0).sum()
    };
    Mask { x: part(Letter::has_x), z: part(Letter::has_z) }
}
