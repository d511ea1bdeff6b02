//! A task by conjugate gradients on G + s, where G = ΨᵀΨ is never formed.
//!
//! Each step is one pass over the features. The preconditioner is SᵀS + ρ for a *sketch* S, in
//! which the rows of Ψ are added up with random signs to a few thousand.
//!
//! Any biases are eliminated first, so the iteration runs on the other features alone.

use std::sync::{Mutex, PoisonError};

use qntk_kernel::dense::{check_finite, gram, product, stack};
use qntk_kernel::faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use qntk_kernel::faer::matrix_free::conjugate_gradient::{
    CgParams, conjugate_gradient, conjugate_gradient_scratch,
};
use qntk_kernel::faer::matrix_free::{LinOp, Precond};
use qntk_kernel::faer::{MatMut, Par};
use qntk_kernel::solve::{Cholesky, Cost, Meter, Side, Signs, System, Weighted, orthonormal};
use qntk_kernel::{Bias, Mat, MatRef};
use rayon::prelude::*;

use super::flow::{self, Flow};
use super::job::{Job, Solve};
use crate::{Error, Result, Solution, Solver};

/// The rows of the sketch: as many as fit, within these limits.
const SKETCH: std::ops::RangeInclusive<usize> = 128..=4096;

/// Clearing an entry of the sketch, or adding to it, takes as long as so many flops of a product.
const SKETCHING: f64 = 100.0;

/// The steps that a solve is counted at before its sketch is known, and the most that it may take.
const USUAL_STEPS: f64 = 60.0;
const MOST_STEPS: f64 = 2000.0;

/// It takes about this many steps, times the root of ρ/s.
const STEPS_A_ROOT: f64 = 25.0;

/// A solve ends once its residual proves the solution right to this share of its length.
const TOLERANCE: f64 = 1e-7;

/// Or once the residual is as small as a product with G rounds: this times its trace and that length.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// The iteration starts afresh from the true residual once that has fallen by this factor, or after
/// so many steps. Beyond that, the residual that it carries along is not to be trusted.
const FALL_A_ROUND: f64 = 1e-7;
const STEPS_A_ROUND: usize = 400;

const NAME: Solver = Solver::Cg;

pub(super) struct ConjugateGradients;

impl ConjugateGradients {
    /// The rows of the sketch, and the numbers that the solve holds with it.
    fn sketch_rows(job: Job<'_, '_>, features: &Weighted<'_>) -> (usize, f64) {
        let (rows, columns) = (job.residuals.nrows(), features.scales.len());
        let vectors = flow::VECTORS
            * ((job.task.prior.mean().len() + 2 * columns) * job.residuals.ncols()) as f64;
        let beside = vectors + features.numbers().max(2.0 * features.train.block_numbers());
        let numbers =
            |size: usize| beside + (size * (columns + size)) as f64 + Cholesky::cost(size).numbers;
        let fitting = SKETCH
            .step_by(*SKETCH.start())
            .take_while(|&size| numbers(size) <= job.task.meter.room());
        let size = fitting.last().unwrap_or(*SKETCH.start()).min(rows);
        (size, numbers(size))
    }
}

impl Solve for ConjugateGradients {
    fn cost(&self, job: Job<'_, '_>) -> Result<Cost> {
        flow::shift(job.task, NAME)?;
        NAME.needs("the setting `mean_only`", !job.task.wants_details)?;
        let features = job.system.features().ok_or(NAME.unsuited("a kernel with features"))?;
        let (size, numbers) = Self::sketch_rows(job, features);
        let steps = USUAL_STEPS * flow::solves(&job.task.training) as f64;
        let sketching =
            (size * size * features.scales.len()) as f64 + 2.0 * Cholesky::cost(size).flops;
        Ok(Cost {
            flops: sketching + steps * features.train.pass(2 * job.residuals.ncols()),
            numbers,
        })
    }

    fn solve<'a>(&self, job: Job<'_, 'a>, patience: f64) -> Result<Solution<'a>> {
        let (task, shift) = (job.task, flow::shift(job.task, NAME)?);
        let system = System::new(task.prior, &task.meter)?.on(Side::Features);
        let bias = task.prior.bias();
        let rest = System::new(task.prior.without_bias(), &task.meter)?;
        let features = rest.features().filter(|features| !features.scales.is_empty());
        let features = features.ok_or(NAME.unsuited("a kernel with features"))?;
        let sketch = Sketch::new(features, Self::sketch_rows(job, features).0, shift, &task.meter)?;

        let step =
            flow::solves(&task.training) as f64 * features.train.pass(2 * job.residuals.ncols());
        let expected = STEPS_A_ROOT * (sketch.shift / shift).sqrt();
        NAME.needs("more memory to be the quickest", expected * step < patience)?;
        task.meter.expect(expected.min(MOST_STEPS) * step)?;
        let steps = (patience / step).min(MOST_STEPS) as usize;
        let biases = bias.map(|bias| Biases::new(bias, features, shift)).transpose()?;
        let iteration = Iteration { features, sketch, biases, shift, steps };

        let solve = |right: MatRef<'_, f64>| iteration.solve_with_biases(right);
        let flow = Flow { job: Job { system: &system, ..job }, shift, solve: &solve };
        flow.solution(NAME, flow.gain(system.enter(job.residuals)?.as_ref())?.as_ref())
    }
}

/// The preconditioner SᵀS + ρ.
struct Sketch {
    rows: Mat<f64>,
    /// The factor of S Sᵀ + ρ.
    factor: Cholesky,
    /// ρ.
    shift: f64,
}

impl Sketch {
    /// A sketch with `size` rows for G + `shift`.
    fn new(features: &Weighted<'_>, size: usize, shift: f64, meter: &Meter) -> Result<Self> {
        /// The last pivots are one in this many.
        const LAST: usize = 16;
        let (mut rows, mut signs) = (Mat::zeros(size, features.scales.len()), Signs::default());
        meter.add(SKETCHING * (size * rows.ncols()) as f64)?;
        for block in features.train.blocks() {
            let (range, block) = block?;
            let signs = signs.draw(range.len(), 1);
            let places = Vec::from_iter(range.map(|row| row % size));
            rows.par_col_iter_mut().zip(&features.scales).enumerate().for_each(
                |(j, (mut sums, scale))| {
                    let signed = block.col_as_slice(j).iter().zip(signs.col_as_slice(0));
                    for (&place, (value, sign)) in places.iter().zip(signed) {
                        sums[place] += scale * sign * value;
                    }
                },
            );
            meter.add(SKETCHING * (places.len() * rows.ncols()) as f64)?;
        }
        let mut factor = Cholesky::new(gram(rows.as_ref())?, meter);
        meter.add_product(size, rows.ncols(), size / 2)?;
        let trace = factor.trace();
        flow::factorise(&mut factor, trace, shift, NAME)?;
        if size == features.train.rows() {
            return Ok(Self { rows, factor, shift });
        }
        // The last pivots tell how much of a row the others leave unexplained. That is about the
        // size of the eigenvalues that the sketch misses, and ρ stands in for them.
        let last = &factor.pivots()[size - size.div_ceil(LAST)..];
        let shift = last.iter().sum::<f64>() / last.len() as f64;
        flow::factorise(&mut factor, trace, shift, NAME)?;
        Ok(Self { rows, factor, shift })
    }

    /// (SᵀS + ρ)⁻¹ B, by Woodbury's identity.
    fn solve(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let solved = self.factor.solve(product(self.rows.as_ref(), right)?.as_ref())?;
        Ok((right - product(self.rows.transpose(), solved.as_ref())?) / self.shift)
    }
}

/// What biases add to G + s: the border C = ΨᵀB, and in the corner a multiple of the identity.
struct Biases {
    border: Mat<f64>,
    corner: f64,
}

impl Biases {
    fn new(bias: Bias<'_>, features: &Weighted<'_>, shift: f64) -> Result<Self> {
        let border = features.moments(bias.constants().as_ref())?;
        Ok(Self { border, corner: bias.eigenvalue() + shift })
    }
}

struct Iteration<'i, 'a> {
    features: &'i Weighted<'a>,
    sketch: Sketch,
    biases: Option<Biases>,
    shift: f64,
    /// The most steps of one solve.
    steps: usize,
}

impl Iteration<'_, '_> {
    /// (G + s) Z. With biases, G stands for its Schur complement.
    fn times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        if right.norm_max() == 0.0 {
            return Ok(right.to_owned());
        }
        let image = self.features.train.gram_times(self.features.scaled(right).as_ref())?;
        let mut image = self.features.scaled(image.as_ref()) + self.shift * right;
        if let Some(Biases { border, corner }) = &self.biases {
            let along = product(border.transpose(), right)? / *corner;
            image -= product(border.as_ref(), along.as_ref())?;
        }
        Ok(image)
    }

    /// The solve on all features, of which any biases are the last.
    fn solve_with_biases(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let Some(Biases { border, corner }) = &self.biases else { return self.solve(right) };
        let (others, own) = right.split_at_row(border.nrows());
        let solved = self.solve((others - product(border.as_ref(), own)? / *corner).as_ref())?;
        let biases = (own - product(border.transpose(), solved.as_ref())?) / *corner;
        Ok(stack(solved.as_ref(), biases.as_ref())?)
    }

    /// (G + s)⁻¹ Z.
    fn solve(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let allowed = TOLERANCE * self.shift + ROUNDING * self.sketch.factor.trace();
        let (mut solution, mut residual) =
            (Mat::zeros(right.nrows(), right.ncols()), right.to_owned());
        let mut steps = 0;
        loop {
            let excess =
                |j: usize| residual.col(j).norm_l2() / (allowed * solution.col(j).norm_l2());
            // A column of zeros gives NaN, which `max` passes over.
            let excess = (0..right.ncols()).map(excess).fold(0.0, f64::max);
            if excess <= 1.0 {
                return Ok(solution);
            } else if steps >= self.steps {
                return Err(Error::NoConvergence {
                    steps,
                    residual: residual.norm_l2() / right.norm_l2(),
                });
            }
            // Outputs may differ in size, or depend on one another. A basis of them does neither.
            let basis = orthonormal(residual.as_ref(), FALL_A_ROUND);
            let fall = (0.5 / excess).max(FALL_A_ROUND);
            let (solved, taken) =
                self.round(basis.as_ref(), fall, STEPS_A_ROUND.min(self.steps - steps))?;
            solution +=
                product(solved.as_ref(), product(basis.transpose(), residual.as_ref())?.as_ref())?;
            check_finite("the coefficients", solution.as_ref())?;
            residual = right - self.times(solution.as_ref())?;
            steps += taken + 1;
        }
    }

    /// faer's iteration, until the residual has fallen by this factor. It also counts its steps.
    fn round(&self, right: MatRef<'_, f64>, fall: f64, steps: usize) -> Result<(Mat<f64>, usize)> {
        let (size, failure) = (right.nrows(), Mutex::new(None));
        let matrix = Operator { size, failure: &failure, apply: &|right| self.times(right) };
        let preconditioner = Operator { apply: &|right| self.sketch.solve(right), ..matrix };
        // With `InitialGuessStatus::Zero`, faer 0.24 never sets its first residual.
        let limits = CgParams { rel_tolerance: fall, max_iters: steps, ..Default::default() };
        let scratch = conjugate_gradient_scratch(preconditioner, matrix, right.ncols(), Par::Seq);
        let (mut solution, mut taken) = (Mat::zeros(size, right.ncols()), 0);
        // However it ends, the true residual is the judge.
        let _ = conjugate_gradient(
            solution.as_mut(),
            preconditioner,
            matrix,
            right,
            limits,
            |_| taken += 1,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
        );
        failure
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok((solution, taken)), Err)
    }
}

/// A real matrix as faer takes it. Its products cannot fail there, so an error is put aside, and
/// NaN ends the iteration.
#[derive(Clone, Copy, derive_more::Debug)]
struct Operator<'o> {
    size: usize,
    #[debug(skip)]
    apply: &'o (dyn Fn(MatRef<'_, f64>) -> Result<Mat<f64>> + Sync),
    failure: &'o Mutex<Option<Error>>,
}

impl LinOp<f64> for Operator<'_> {
    fn apply_scratch(&self, _: usize, _: Par) -> StackReq {
        StackReq::EMPTY
    }

    fn nrows(&self) -> usize {
        self.size
    }

    fn ncols(&self) -> usize {
        self.size
    }

    fn apply(&self, mut out: MatMut<'_, f64>, right: MatRef<'_, f64>, _: Par, _: &mut MemStack) {
        match (self.apply)(right) {
            Ok(image) => out.copy_from(image),
            Err(error) => {
                self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
                out.fill(f64::NAN);
            }
        }
    }

    fn conj_apply(
        &self,
        out: MatMut<'_, f64>,
        right: MatRef<'_, f64>,
        par: Par,
        stack: &mut MemStack,
    ) {
        self.apply(out, right, par, stack);
    }
}

impl Precond<f64> for Operator<'_> {}
