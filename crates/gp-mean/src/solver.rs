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

use crate::fit::residuals;
use crate::{Error, Result, Solution, Task};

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
        let system = System::new(self.prior, &self.meter)?;
        let residuals = residuals(self.prior, self.labels)?;
        let solution =
            cheapest(Job { task: self, system: &system, residuals: residuals.as_ref() })?;
        self.meter.expect(0.0)?;
        Ok(solution)
    }
}

/// Tries the solvers that suit the job, from the cheapest on.
fn cheapest<'a>(job: Job<'_, 'a>) -> Result<Solution<'a>> {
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
