//! A few rows at one θ, with a row in each lane: the angles of their steps, and the way back from
//! derivatives by angles to derivatives by parameters.

use std::array::from_fn;

use num_complex::Complex64;

use super::lanes::{Complex, Half, LANES, Real};
use super::state::spinor;
use crate::bind::amplitudes::Amplitudes;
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
    /// The amplitudes of each lane, where those are open inputs.
    open_amplitudes: Option<Amplitudes>,
    /// The derivatives of f by those that are given, and their sum over the padding, if they are wanted.
    by_amplitude: Vec<[Complex64; LANES]>,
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
        let open_amplitudes = bound.amplitudes().filter(|_| bound.open_columns().is_some());
        let by_amplitudes =
            open_amplitudes.filter(|_| with_derivatives).map_or(0, |all| all.given() + 1);
        let mut batch = Self {
            bound,
            needs,
            theta,
            rows: [0; LANES],
            filled: 0,
            halves: vec![Half::default(); steps],
            spinors: vec![[Complex::ZERO; 2]; bound.qubits()],
            open_amplitudes: open_amplitudes.cloned(),
            by_amplitude: vec![[Complex64::ZERO; LANES]; by_amplitudes],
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
        if let (Some(amplitudes), Some(columns)) =
            (&mut self.open_amplitudes, self.bound.open_columns())
        {
            let inputs = &self.theta[self.bound.weights()..];
            *amplitudes = amplitudes
                .filled(self.rows.into_iter(), |row, at| Some(inputs[row * columns + at]))?;
        }
        self.by_amplitude.fill([Complex64::ZERO; LANES]);
        self.values = Real::ZERO;
        self.derivatives.fill(Real::ZERO);
        self.by_word.fill(Real::ZERO);
        Ok(())
    }

    pub(super) fn rows(&self) -> &[usize] {
        &self.rows[..self.filled]
    }

    /// That of the basis state with this `number` in the register of a lane's row.
    #[inline(always)]
    pub(super) fn amplitude(&self, lane: usize, number: usize) -> Complex64 {
        match (&self.open_amplitudes, self.bound.amplitudes()) {
            (Some(of_lanes), _) => of_lanes.get(lane, number),
            (None, Some(of_rows)) => of_rows.get(self.rows[lane], number),
            (None, None) => Complex64::ONE,
        }
    }

    pub(super) fn wants_derivatives_by_amplitudes(&self) -> bool {
        !self.by_amplitude.is_empty()
    }

    #[inline(always)]
    pub(super) fn add_by_amplitude(&mut self, lane: usize, number: usize, derivative: Complex64) {
        let padding = self.by_amplitude.len() - 1;
        self.by_amplitude[number.min(padding)][lane] += derivative;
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
                            let derivative =
                                self.bound.check_derivative(derivative, parameter, step, row)?;
                            gradient[parameter].0[lane] += derivative * derivatives.0[lane];
                        }
                    }
                }
                Step::Clifford(_) | Step::Rotation { .. } | Step::Noise(_) => {}
            }
        }
        if let Some(amplitudes) = &self.open_amplitudes {
            for lane in 0..self.filled {
                let by_columns =
                    amplitudes.pull_back(lane, |number| self.by_amplitude[number][lane]);
                for (sum, derivative) in gradient[self.bound.weights()..].iter_mut().zip(by_columns)
                {
                    sum.0[lane] += weights.0[lane] * derivative;
                }
            }
        }
        Ok(())
    }
}

/// The weighted sum of the gradients of one batch after another.
pub(super) struct GradientSum {
    in_lanes: Vec<Real>,
    /// The derivatives by the open inputs of each row so far, which add up with no others.
    by_inputs: Vec<f64>,
    weights: usize,
}

impl GradientSum {
    pub(super) fn new(bound: &Bound) -> Self {
        let in_lanes = vec![Real::ZERO; bound.parameters()];
        Self { in_lanes, by_inputs: Vec::new(), weights: bound.weights() }
    }

    pub(super) fn add(&mut self, batch: &Batch<'_>, weights: Real) -> Result<(), Error> {
        batch.add_gradients(weights, &mut self.in_lanes)?;
        let by_columns = &mut self.in_lanes[self.weights..];
        for lane in 0..batch.filled {
            self.by_inputs.extend(by_columns.iter().map(|derivative| derivative.0[lane]));
        }
        by_columns.fill(Real::ZERO);
        Ok(())
    }

    pub(super) fn finish(self) -> Vec<f64> {
        self.in_lanes.into_iter().take(self.weights).map(Real::sum).chain(self.by_inputs).collect()
    }
}
