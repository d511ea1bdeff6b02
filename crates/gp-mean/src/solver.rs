//! The solvers behind one trait, and the choice among them by their counted cost.

mod cholesky;
mod conjugate;
mod eigen;
mod flow;
mod job;
mod name;
mod quadrature;
mod spread;

use job::{Job, Solve};
pub use name::Solver;
use qntk_kernel::solve::{Cost, System};

use crate::decomposition::Kind;
use crate::fit::residuals;
use crate::{Decomposition, Error, Result, Solution, Task};

/// The eigendecomposition estimates nothing, so it is kept unless another solver saves more
/// flops than this: about a second on two cores.
const WORTH_SAVING: f64 = 8e10;

const SOLVERS: [(Solver, &dyn Solve); 3] = [
    (Solver::Eigen, &eigen::Eigen),
    (Solver::Cholesky, &cholesky::Factorisation),
    (Solver::Cg, &conjugate::ConjugateGradients),
];

impl<'a> Task<'a> {
    /// Solves it. No bit of the result depends on the number of threads.
    ///
    /// # Errors
    /// As [`Process::new`](crate::Process::new) and [`Process::fit`](crate::Process::fit), if a solver
    /// that was named does not suit the task, or if a solve does not converge.
    pub fn solve(&self) -> Result<Solution<'a>> {
        if self.prior.shape().0 == 0 {
            return Err(Error::NoRows);
        }
        let (system, residuals) =
            (System::new(self.prior, &self.meter)?, residuals(self.prior, self.labels)?);
        let solution =
            match self.earlier.and_then(|earlier| Some((earlier, earlier.side_of(system)?))) {
                Some((earlier, system)) => by_earlier(
                    Job { task: self, system: &system, residuals: residuals.as_ref() },
                    earlier,
                ),
                None => {
                    let (task, system) =
                        (&self.clone().with_earlier(None), &System::new(self.prior, &self.meter)?);
                    cheapest(Job { task, system, residuals: residuals.as_ref() })
                }
            }?;
        self.meter.expect(0.0)?;
        Ok(solution)
    }

    /// Refuses at once what [`solve`](Self::solve) would refuse for its sizes, or for a solver that does not suit.
    ///
    /// # Errors
    /// Those.
    pub fn check(&self) -> Result<()> {
        let (system, residuals) =
            (System::new(self.prior, &self.meter)?, residuals(self.prior, self.labels)?);
        let (.., cost) =
            ranked(Job { task: self, system: &system, residuals: residuals.as_ref() })?[0];
        self.meter.begin(Cost { flops: 0.0, ..cost }).map_err(Error::from)
    }
}

fn by_earlier<'a>(job: Job<'_, 'a>, earlier: &Decomposition) -> Result<Solution<'a>> {
    match &earlier.kind {
        Kind::Eigen(modes) => {
            job.task.meter.begin(eigen::Eigen.cost(job)?)?;
            eigen::by_modes(job, modes.basis()?, modes.trace)
        }
        Kind::Cholesky { factor, spectrum } => {
            job.task.meter.begin(cholesky::cost_by_factor(job)?)?;
            cholesky::by_factor(job, factor, spectrum)
        }
    }
}

/// The solvers that suit the job, of which there is at least one, from the cheapest on.
fn ranked(job: Job<'_, '_>) -> Result<Vec<(Solver, &'static dyn Solve, Cost)>> {
    let task = job.task;
    let mut line = Vec::new();
    for (name, solver) in
        SOLVERS.into_iter().filter(|(name, _)| [Solver::Auto, *name].contains(&task.solver))
    {
        match solver.cost(job) {
            Ok(cost) => line.push((name, solver, cost)),
            Err(Error::Unsuited { .. }) if task.solver == Solver::Auto => {}
            Err(error) => return Err(error),
        }
    }
    // Those that do not fit come last, the smallest first, so that a refusal names the least memory.
    let fits = |cost: Cost| cost.numbers <= task.meter.room();
    let place = |&(name, _, cost): &(Solver, _, Cost)| match (fits(cost), name) {
        (true, Solver::Eigen) => cost.flops - WORTH_SAVING,
        (true, _) => cost.flops,
        (false, _) => cost.numbers,
    };
    line.sort_by(|a, b| fits(b.2).cmp(&fits(a.2)).then(place(a).total_cmp(&place(b))));
    Ok(line)
}

/// Tries them in that order.
fn cheapest<'a>(job: Job<'_, 'a>) -> Result<Solution<'a>> {
    let (task, mut line) = (job.task, ranked(job)?);
    let fits = |cost: Cost| cost.numbers <= task.meter.room();
    loop {
        let (_, solver, cost) = line.remove(0);
        let next = line.first().map(|&(.., cost)| cost);
        task.meter.begin(cost)?;
        let patience = next.filter(|&next| fits(next)).map(|next| next.flops.max(cost.flops));
        match solver.solve(job, patience.unwrap_or(f64::INFINITY)) {
            Err(Error::Unsuited { .. }) if next.is_some() => {}
            Err(Error::NoConvergence { .. }) if patience.is_some() => {}
            solved => return solved,
        }
    }
}
