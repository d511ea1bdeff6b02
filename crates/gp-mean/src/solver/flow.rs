//! Gradient flow from nothing but solves with M + s.
//!
//! Each function of training is f(λ) = φ(λ)/(λ + s). At infinite time s is the ridge, and φ is a
//! constant. At a finite time s is larger by a multiple of 1/ηt. Then φ is a smooth function of
//! s/(λ + s) on [0, 1], whatever the kernel, and a Chebyshev series of a fixed length gives it.

use std::f64::consts::PI;

use qntk_kernel::dense::check_finite;
use qntk_kernel::solve::Cholesky;
use qntk_kernel::{Mat, MatRef};

use super::job::Job;
use crate::prediction::test_mean;
use crate::{Result, Solution, Solver, Task, Training};

/// The terms of the series, and the multiple of 1/ηt with which they err by about 10⁻¹².
const TERMS: usize = 32;
const MULTIPLE: f64 = 22.0;

/// A solve holds about this many vectors for each output, besides its matrices.
pub(super) const VECTORS: f64 = 8.0;

/// The shift s of a task, if the `solver` can work with one.
pub(super) fn shift(task: &Task<'_>, solver: Solver) -> Result<f64> {
    let training = task.training;
    let shift = training.ridge() + MULTIPLE / (training.learning_rate() * training.time());
    solver.needs("a ridge that is given as a number", !task.wants_best_ridge)?;
    solver.needs("a ridge, or a time between 0 and infinity", shift.is_normal())?;
    solver.needs(
        "a kernel that the method `chain` has not truncated",
        task.prior.rounding() == 0.0,
    )?;
    Ok(shift)
}

/// Factorises a matrix plus this `shift`, if the `solver` can work with that. Its `trace` is without any bias.
pub(super) fn factorise(
    matrix: &mut Cholesky,
    trace: f64,
    shift: f64,
    solver: Solver,
) -> Result<()> {
    let needs = "a ridge of at least 1e-10 times the trace of the kernel, or a shorter time";
    solver.needs(needs, shift >= Cholesky::LEAST_SHIFT * trace)?;
    solver.needs("a positive semidefinite kernel", matrix.factorise(shift)?)
}

/// The solves that one function of this training takes.
pub(super) fn solves(training: &Training) -> usize {
    if training.time().is_finite() { TERMS } else { 1 }
}

/// Functions of the job's matrix M.
pub(super) struct Flow<'f, 'a> {
    pub(super) job: Job<'f, 'a>,
    pub(super) shift: f64,
    /// Multiplies by (M + s)⁻¹.
    pub(super) solve: &'f dyn Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
}

impl<'a> Flow<'_, 'a> {
    /// g(M) Z.
    pub(super) fn gain(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.apply(|value| self.job.task.training.gain(value), vectors)
    }

    /// (1 − M g(M)) Z: what training leaves of Z.
    pub(super) fn remainder(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.apply(|value| self.job.task.training.remainder(value), vectors)
    }

    /// g(K) Z, for vectors on the training rows.
    pub(super) fn gain_on_rows(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let system = self.job.system;
        let Some(features) = system.feature_side() else {
            return Ok(system.leave(self.gain(system.enter(vectors)?.as_ref())?));
        };
        let training = self.job.task.training;
        let quotient = |value: f64| (training.gain(value) - training.gain(0.0)) / value;
        let change = self.apply(quotient, features.moments(vectors)?.as_ref())?;
        Ok(training.gain(0.0) * vectors + features.outputs(change.as_ref())?)
    }

    /// The solution without details, from the `learnt` coefficients g(M) in the coordinates of M.
    pub(super) fn solution(&self, solver: Solver, learnt: MatRef<'_, f64>) -> Result<Solution<'a>> {
        let Job { task, system, residuals } = self.job;
        let mean = test_mean(task.prior, system.reach(learnt)?.as_ref())?;
        let training = task.training;
        let coefficients = match system.feature_side() {
            _ if !task.wants_coefficients => None,
            None => Some(system.leave(learnt.to_owned())),
            Some(_) if training.time().is_finite() => Some(self.gain_on_rows(residuals)?),
            // This saves a second solve.
            Some(features) => Some((residuals - features.outputs(learnt)?) / training.ridge()),
        };
        let coefficients = coefficients.map(|all| system.with_biases(all, learnt)).transpose()?;
        coefficients.iter().try_for_each(|all| check_finite("the coefficients", all.as_ref()))?;
        Ok(Solution {
            solver,
            training,
            best_ridge: None,
            mean,
            coefficients,
            details: None,
            decomposition: None,
            process: None,
        })
    }

    /// f(M) Z, by Clenshaw's recurrence.
    fn apply(&self, function: impl Fn(f64) -> f64, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let series = self.series(function);
        let solved = (self.solve)(vectors)?;
        // The variable of the series, 2s(M + s)⁻¹ − 1, times a matrix.
        let step = |matrix: &Mat<f64>| {
            Result::Ok(2.0 * self.shift * (self.solve)(matrix.as_ref())? - matrix)
        };
        let (mut sum, mut earlier) = (series[series.len() - 1] * &solved, 0.0 * &solved);
        for (degree, coefficient) in series.iter().enumerate().rev().skip(1) {
            let twice = if degree > 0 { 2.0 } else { 1.0 };
            (sum, earlier) = (*coefficient * &solved + twice * step(&sum)? - earlier, sum);
        }
        Ok(sum)
    }

    /// The Chebyshev coefficients of φ.
    fn series(&self, function: impl Fn(f64) -> f64) -> Vec<f64> {
        let terms = solves(&self.job.task.training);
        let node = |number: usize| {
            let angle = PI * (number as f64 + 0.5) / terms as f64;
            let value = self.shift * (angle / 2.0).tan().powi(2);
            (angle, function(value) * (value + self.shift))
        };
        let coefficient = |degree: usize| {
            let sum: f64 = (0..terms)
                .map(node)
                .map(|(angle, height)| height * (degree as f64 * angle).cos())
                .sum();
            sum * if degree > 0 { 2.0 } else { 1.0 } / terms as f64
        };
        (0..terms).map(coefficient).collect()
    }
}
