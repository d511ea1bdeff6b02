//! A few rows at one θ, with a row in each lane: the angles of their steps, and the way back from
//! derivatives by angles to derivatives by parameters.

use std::array::from_fn;

use num_complex::Complex64;

use super::lanes::{Complex, Half, LANES, Real};
use super::state::spinor;
use crate::bind::column::Column;
use crate::bind::step::Step;
use crate::{Bound, Error};

/// The steps and qubits that some light cone holds, by whether they depend on the row.
#[derive(Clone, Debug)]
pub(super) struct Needs {
    shared_steps: Vec<usize>,
    row_steps: Vec<usize>,
    trainable_steps: Vec<usize>,
    qubits: Vec<usize>,
}

impl Needs {
    pub(super) fn new(bound: &Bound) -> Self {
        let steps = bound.steps();
        let seen = (0..steps.len()).filter(|&index| bound.seen()[index]);
        let rotations = seen.filter(|&index| !matches!(steps[index], Step::Clifford(_)));
        let (shared_steps, row_steps) = rotations.clone().partition(|&index| match &steps[index] {
            Step::Rotation { angle: column, .. } | Step::Trainable { scale: column, .. } => {
                column.as_constant().is_some()
            }
            Step::Clifford(_) | Step::Formula { .. } | Step::Noise(_) => false,
        });
        let trainable_steps = rotations.filter(|&index| steps[index].is_trainable()).collect();
        let mut qubits: Vec<usize> =
            bound.cones().iter().flat_map(|cone| cone.qubits()).copied().collect();
        qubits.sort_unstable();
        qubits.dedup();
        Self { shared_steps, row_steps, trainable_steps, qubits }
    }
}

/// What state vectors are to find.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Values,
    Gradients,
    /// Into [`Batch::by_word`].
    ValuesOfWords,
    /// With [`Batch::by_word`] in place of the coefficients.
    GradientOfWeightedWords,
}

/// What the state vectors of up to [`LANES`] rows start from, and what they find.
pub(super) struct Batch<'a> {
    pub(super) bound: &'a Bound,
    needs: &'a Needs,
    theta: &'a [f64],
    /// The row in each lane. Lanes past the `filled` ones repeat the last row.
    rows: [usize; LANES],
    filled: usize,
    /// For each step, half of its angle.
    pub(super) halves: Vec<Half>,
    /// For each qubit, its two amplitudes in the product state.
    pub(super) spinors: Vec<[Complex; 2]>,
    /// f(θ, x).
    pub(super) values: Real,
    /// For each step, the derivative of f by its angle. It is empty if none is wanted.
    pub(super) derivatives: Vec<Real>,
    pub(super) wanted: Wanted,
    /// For each word of the observable, its value or its weight, if either is wanted.
    pub(super) by_word: Vec<Real>,
}

impl<'a> Batch<'a> {
    /// A batch with no rows yet. θ has the right length.
    pub(super) fn new(
        bound: &'a Bound,
        needs: &'a Needs,
        theta: &'a [f64],
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let with_derivatives =
            matches!(wanted, Wanted::Gradients | Wanted::GradientOfWeightedWords);
        let by_word = matches!(wanted, Wanted::ValuesOfWords | Wanted::GradientOfWeightedWords);
        let steps = bound.steps().len();
        let mut batch = Self {
            bound,
            needs,
            theta,
            rows: [0; LANES],
            filled: 0,
            halves: vec![Half::default(); steps],
            spinors: vec![[Complex::ZERO; 2]; bound.qubits()],
            values: Real::ZERO,
            derivatives: vec![Real::ZERO; if with_derivatives { steps } else { 0 }],
            wanted,
            by_word: vec![Real::ZERO; if by_word { bound.observable().terms().len() } else { 0 }],
        };
        for &step in &needs.shared_steps {
            batch.halves[step] = Half::splat(bound.angle(step, theta, 0)?);
        }
        Ok(batch)
    }

    /// Starts over, with from 1 to [`LANES`] rows that exist.
    pub(super) fn load(&mut self, rows: &[usize]) -> Result<(), Error> {
        (self.rows, self.filled) = (from_fn(|lane| rows[lane.min(rows.len() - 1)]), rows.len());
        for &step in &self.needs.row_steps {
            let mut angles = Real::ZERO;
            for (angle, &row) in angles.0.iter_mut().zip(rows) {
                *angle = self.bound.angle(step, self.theta, row)?;
            }
            self.halves[step] = Half::of(angles);
        }
        for &qubit in &self.needs.qubits {
            let bloch = self.bound.bloch(qubit).each_ref();
            let spinors = self.rows.map(|row| spinor(bloch.map(|axis| axis.get(row))));
            self.spinors[qubit] = [0, 1].map(|bit| {
                let amplitudes: [Complex64; LANES] = spinors.map(|spinor| spinor[bit]);
                Complex { re: Real(amplitudes.map(|a| a.re)), im: Real(amplitudes.map(|a| a.im)) }
            });
        }
        self.values = Real::ZERO;
        self.derivatives.fill(Real::ZERO);
        self.by_word.fill(Real::ZERO);
        Ok(())
    }

    pub(super) fn rows(&self) -> &[usize] {
        &self.rows[..self.filled]
    }

    /// A row for every lane.
    pub(super) fn lane_rows(&self) -> [usize; LANES] {
        self.rows
    }

    pub(super) fn has_derivatives(&self) -> bool {
        !self.derivatives.is_empty()
    }

    /// The chain rule: adds each lane's ∇f, times its weight, to that lane of `gradient`.
    pub(super) fn add_gradients(&self, weights: Real, gradient: &mut [Real]) -> Result<(), Error> {
        let in_lanes = |column: &Column| Real(self.rows.map(|row| column.get(row)));
        for &step in &self.needs.trainable_steps {
            let derivatives = weights * self.derivatives[step];
            match &self.bound.steps()[step] {
                Step::Trainable { parameter, scale, .. } => {
                    gradient[*parameter] += in_lanes(scale) * derivatives;
                }
                Step::Formula { angle, .. } => {
                    for (lane, &row) in self.rows().iter().enumerate() {
                        for (parameter, derivative) in angle.derivatives(self.theta, row) {
                            let derivative = self.bound.check_derivative(derivative, step, row)?;
                            gradient[parameter].0[lane] += derivative * derivatives.0[lane];
                        }
                    }
                }
                Step::Clifford(_) | Step::Rotation { .. } | Step::Noise(_) => {}
            }
        }
        Ok(())
    }
}
