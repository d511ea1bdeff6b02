//! The solvers behind one trait, and the choice among them by their counted cost.

mod cholesky;
mod conjugate;
mod eigen;
mod flow;
mod quadrature;
mod spread;

use qntk_kernel::MatRef;
use qntk_kernel::solve::{Cost, System};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Solution, Task};

/// The eigendecomposition estimates nothing, so it is kept unless another solver saves more
/// flops than this: about a second on two cores.
const WORTH_SAVING: f64 = 8e10;

/// How a [`Task`] is solved. As text it is `auto`, `eigen`, `cholesky` or `cg`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_solver)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// The one that takes the fewest flops, of those that suit the task and fit in memory.
    #[default]
    Auto,
    /// An eigendecomposition. It suits every task.
    Eigen,
    /// A Cholesky factor, with Lanczos steps for the loss. It needs a ridge or a finite time.
    Cholesky,
    /// Preconditioned conjugate gradients on features that are never held whole. They need a ridge
    /// or a finite time, and give only the mean.
    Cg,
}

fn unknown_solver(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Solver>("solver", text).into()
}

const SOLVERS: [(Solver, &dyn Solve); 3] = [
    (Solver::Eigen, &eigen::Eigen),
    (Solver::Cholesky, &cholesky::Factorisation),
    (Solver::Cg, &conjugate::ConjugateGradients),
];

/// What a solver is given.
#[derive(Clone, Copy)]
struct Job<'j, 'a> {
    task: &'j Task<'a>,
    system: &'j System<'a>,
    /// Y − m(X).
    residuals: MatRef<'j, f64>,
}

/// Both methods give [`Error::Unsuited`] where another solver may still do.
trait Solve {
    /// What the job would take, counted from its sizes.
    fn cost(&self, job: Job<'_, '_>) -> Result<Cost>;

    /// An iteration may give up after the `patience` flops that the next best solver takes.
    fn solve<'a>(&self, job: Job<'_, 'a>, patience: f64) -> Result<Solution<'a>>;
}

pub(crate) fn solve<'a>(
    task: &Task<'a>,
    system: &System<'a>,
    residuals: MatRef<'_, f64>,
) -> Result<Solution<'a>> {
    let job = Job { task, system, residuals };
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

impl Solver {
    /// Checks something that this solver `needs`.
    fn needs(self, needs: &'static str, is_given: bool) -> Result<()> {
        if is_given { Ok(()) } else { Err(self.unsuited(needs)) }
    }

    fn unsuited(self, needs: &'static str) -> Error {
        Error::Unsuited { solver: self, needs }
    }
}
