//! A task by way of a [`Process`].

use qntk_kernel::solve::{Cost, Eigenbasis};

use super::job::{Job, Solve};
use super::{flow, spread};
use crate::decomposition::{Kind, Modes};
use crate::leave_one_out::RIDGES;
use crate::process::{DECOMPOSITION, decompose};
use crate::{Decomposition, Details, Process, Result, Solution, Solver};

/// A decomposition holds this many matrices of its size, beside the one that it is given.
const MATRICES: f64 = 4.0;

pub(super) struct Eigen;

impl Solve for Eigen {
    fn cost(&self, job: Job<'_, '_>) -> Result<Cost> {
        let Job { task, system, residuals } = job;
        let (size, (train, test)) = (system.size() as f64, system.prior.shape());
        let (formed, outputs) = (system.cost(), residuals.ncols() as f64);
        let mut flops =
            if task.earlier.is_some() { 0.0 } else { formed.flops + DECOMPOSITION * size.powi(3) };
        let mut numbers = formed.numbers + MATRICES * size * size;
        let tests = system.features().map_or(0.0, |features| features.test.pass(system.size()));
        if system.feature_side().is_none() {
            // K(x, X) and K₀, each turned into modes.
            let (blocks, test) = (if task.wants_details { 3.0 } else { 1.0 }, test as f64);
            flops += blocks * (tests + 2.0 * test * size * size);
            numbers += 2.0 * blocks * test * size;
        }
        if task.wants_details {
            flops += 4.0 * size.powi(3) + system.feature_side().map_or(formed.flops, |_| tests);
            numbers +=
                spread::noise_numbers(job)? + f64::from(task.wants_decomposition) * size * size;
        }
        if task.wants_best_ridge {
            flops += system.feature_side().map_or(0.0, |_| 2.0 * formed.flops);
            numbers += 2.0 * size * outputs * RIDGES as f64;
        }
        numbers += flow::VECTORS * (train + test) as f64 * outputs;
        Ok(Cost { flops, numbers })
    }

    fn solve<'a>(
        &self,
        job @ Job { task, system, .. }: Job<'_, 'a>,
        _: f64,
    ) -> Result<Solution<'a>> {
        let (basis, trace) = decompose(system)?;
        let kept = || Decomposition::new(system, Kind::Eigen(Modes::new(&basis, trace)));
        let decomposition = (task.wants_decomposition && task.wants_details).then(kept);
        Ok(Solution { decomposition, ..by_modes(job, basis, trace)? })
    }
}

/// The solution from the decomposition of the job's matrix, and the `trace` of that without any bias.
pub(super) fn by_modes<'a>(
    Job { task, system, .. }: Job<'_, 'a>,
    basis: Eigenbasis,
    trace: f64,
) -> Result<Solution<'a>> {
    let process = Process::of_basis(system, basis, trace)?;
    let fit = process.fit(task.labels)?;
    let best_ridge = task.wants_best_ridge.then(|| fit.best_ridge()).transpose()?;
    let training =
        task.training.with_ridge(best_ridge.map_or(task.training.ridge(), |best| best.ridge))?;
    let coefficients = task.wants_coefficients.then(|| fit.coefficients(&training)).transpose()?;
    let mean = fit.mean(&training)?;
    let mut details = None;
    if task.wants_details {
        let (findings, measure) = (fit.findings(&training)?, fit.measure()?);
        let (rank, largest) = (process.rank(), process.eigenvalues()[0]);
        let found = Details::new(&mean, training, findings, measure, rank, largest)?;
        details.insert(found).unfittable = fit.unfittable()?;
    }
    let (solver, process) = (Solver::Eigen, Some(process));
    Ok(Solution {
        solver,
        training,
        best_ridge,
        mean,
        coefficients,
        details,
        decomposition: None,
        process,
    })
}
