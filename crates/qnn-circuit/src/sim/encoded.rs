//! A narrow circuit in two parts: an encoding, which may entangle, and an ansatz of Cliffords and
//! trainable rotations that is the same for every input.

use std::f64::consts::FRAC_PI_4;

use pauli::PauliWord;

use super::patch::Patch;
use super::plain::{mask, start};
use super::state::{Mask, State};
use crate::bind::step::Step;
use crate::{Bound, Error};

/// All light cones of a bound circuit on one register, cut where the encoding ends.
#[derive(Clone, Debug)]
pub struct Encoded {
    patch: Patch,
    /// The steps of each part, earliest first.
    encoding: Vec<usize>,
    ansatz: Vec<usize>,
}

/// An ansatz whose Cliffords have all been moved to its end, and then into the observable.
#[derive(Clone, Debug)]
pub struct Rotations {
    /// The axis of each, latest first, and the square of its parameter's scale.
    pub axes: Vec<(Mask, f64)>,
    /// The terms of the observable.
    pub terms: Vec<(f64, Mask)>,
}

impl Encoded {
    /// The two parts, unless the cones hold more than `most` qubits in all, or a gate that follows
    /// a trainable one is neither Clifford nor trainable.
    pub fn new(bound: &Bound, most: usize) -> Option<Self> {
        let patch = Patch::around_all(bound, most)?;
        let (mut encoding, mut ansatz) = (Vec::new(), Vec::new());
        let mut is_encoded = vec![false; bound.qubits()];
        for &index in &patch.steps {
            let step = &bound.steps()[index];
            let is_in_front = step.qubits().all(|qubit| !is_encoded[qubit]);
            match step {
                Step::Clifford(_) | Step::Rotation { .. } if is_in_front => encoding.push(index),
                Step::Clifford(_) | Step::Trainable { .. } => {
                    step.qubits().for_each(|qubit| is_encoded[qubit] = true);
                    ansatz.push(index);
                }
                Step::Rotation { .. } | Step::Formula { .. } | Step::Noise(_) => return None,
            }
        }
        Some(Self { patch, encoding, ansatz })
    }

    /// The qubits of the register.
    pub fn width(&self) -> usize {
        self.patch.qubits.len()
    }

    /// The state that the encoding makes of a row.
    ///
    /// # Errors
    /// If an angle is not finite.
    pub fn state(&self, bound: &Bound, row: usize) -> Result<State, Error> {
        let mut state = start(&self.patch, bound, row);
        for &index in &self.encoding {
            let mut rotate =
                |axis: &PauliWord, half: f64| state.rotate(mask(&self.patch, axis), half.sin_cos());
            if let Step::Clifford(clifford) = &bound.steps()[index] {
                for (axis, quarters) in clifford.turns() {
                    rotate(&axis, f64::from(quarters) * FRAC_PI_4);
                }
            } else if let Step::Rotation { axis, .. } = &bound.steps()[index] {
                rotate(axis, bound.angle(index, &[], row)? / 2.0);
            }
        }
        Ok(state)
    }

    /// The ansatz and the observable, as they act on that state.
    pub fn rotations(&self, bound: &Bound) -> Rotations {
        let (mut terms, mut axes) = (bound.observable().terms().to_vec(), Vec::new());
        for &index in self.ansatz.iter().rev() {
            if let Step::Clifford(clifford) = &bound.steps()[index] {
                terms.iter_mut().for_each(|(share, word)| *share *= clifford.preimage(word).re());
                axes.iter_mut().for_each(|(axis, _)| _ = clifford.preimage(axis));
            } else if let Step::Trainable { axis, scale, .. } = &bound.steps()[index] {
                axes.push((axis.clone(), scale.largest().powi(2)));
            }
        }
        Rotations {
            axes: axes.iter().map(|(axis, weight)| (mask(&self.patch, axis), *weight)).collect(),
            terms: terms.iter().map(|(share, word)| (*share, mask(&self.patch, word))).collect(),
        }
    }
}
