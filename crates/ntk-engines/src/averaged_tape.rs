//! The exact kernel from any start, where the tape of a real network holds few coefficients at a time.
//!
//! Such tapes are those of shallow ladders, rings and trees, however wide their light cones are. On a
//! barren plateau no number of drawn networks would find their kernel, which a few rare ones carry.

use std::sync::Arc;

use qnn_sim::{Averages, PairAverages};
use rayon::prelude::*;

use crate::pair_kernel::{self, Entries, Entry, PairKernel};

use crate::{
    Accepted, Budget, Cost, Engine, Error, Mean, Outcome, Problem, Refusal, Result, Role, Takes,
    Variances,
};

/// The variances of one row take as long as so many pairs, and no more than this memory on each thread.
const PAIRS_A_ROW: f64 = 4.0;
const MOST_BYTES: u64 = 1 << 28;

/// Progress on them is reported after this many rows.
const ROWS_A_REPORT: usize = 64;

/// The engine.
#[derive(Debug)]
pub(crate) struct AveragedTape;

/// What it makes of a problem, if the tape suits.
#[derive(Debug)]
struct Compiled(Option<Arc<Averages>>);

fn compiled(problem: &Problem) -> Result<Option<Arc<Averages>>> {
    let compile = || {
        let averages = Averages::new(&problem.bound, &problem.distributions, &problem.resources())?;
        Ok(Compiled(averages.map(Arc::new)))
    };
    Ok(problem.compiled(compile)?.0.clone())
}

/// The same for the rows by which it judges a problem. A tape holds a few numbers for each gate and row,
/// so on many rows a few stand for all.
fn on_trial(problem: &Problem) -> Result<Option<Arc<Averages>>> {
    struct OnTrial(Option<Arc<Averages>>);

    if !problem.wants_features() {
        return compiled(problem);
    }
    let compile = || compiled(&problem.on(problem.typical()?)).map(OnTrial);
    Ok(problem.compiled(compile)?.0.clone())
}

fn of_pairs(
    averages: &Averages,
    problem: &Problem,
    pairs: &[[usize; 2]],
) -> Result<Vec<PairAverages>> {
    let blocks = pairs.par_chunks(Averages::LANES).map(|block| averages.of_pairs(block));
    let found =
        problem.memory().install(averages.bytes(), || blocks.collect::<Result<Vec<_>, _>>())??;
    Ok(found.concat())
}

impl Engine for AveragedTape {
    fn role(&self) -> Role {
        Role::Exact
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: false, any_cones: false }.check(problem)?;
        pair_kernel::check_form(problem)?;
        let is_suited =
            !problem.request.without_paths && on_trial(problem).map_err(Refusal::Other)?.is_some();
        if is_suited { Ok(accepted) } else { Err(Refusal::LeftToAnother) }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let averages = on_trial(problem)?.expect("the engine has accepted the problem");
        let mut cost = pair_kernel::cost(problem, averages.operations());
        cost.bytes += averages.bytes() + averages.bytes_a_row() * problem.bound.rows() as u64;
        Ok(cost)
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let averages = compiled(problem)?.ok_or(Error::exact_budget(budget.limit.bytes))?;
        let diagonal = Vec::from_iter((0..problem.bound.rows()).map(|row| [row; 2]));
        let diagonal = of_pairs(&averages, problem, &diagonal)?;
        if !averages.holds(&diagonal)? {
            return Err(Error::ExactUnderflow);
        }
        budget.spend(self.cost(problem)?.operations);
        let means = diagonal.iter().map(|entry| entry.means[0]).collect();
        Ok(Outcome::Solved(Arc::new(PairKernel::new(problem, averages, means, budget)?)))
    }

    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        let Some(averages) = compiled(problem)? else { return Ok(None) };
        let rows = Vec::from_iter(0..problem.bound.rows());
        let (bytes, count) = (averages.bytes_of_derivatives(), rows.len() as f64);
        let operations = PAIRS_A_ROW * count * averages.operations();
        if operations > budget.limit.operations || bytes > MOST_BYTES.min(problem.memory().left()) {
            return Ok(None);
        }
        budget.spend(operations);
        let [mut variances, mut squares] = [(); 2].map(|()| vec![0.0; problem.bound.parameters()]);
        for strip in rows.chunks(ROWS_A_REPORT) {
            problem.report(strip[0] as u64, rows.len() as u64)?;
            let blocks =
                strip.par_chunks(Averages::LANES).map(|block| averages.of_derivatives(block));
            let found =
                problem.memory().install(bytes, || blocks.collect::<Result<Vec<_>, _>>())??;
            for (parameter, own) in found.iter().flatten().flat_map(|row| row.iter().enumerate()) {
                variances[parameter] += own.variance / count;
                squares[parameter] += (own.variance + own.mean.powi(2)) / count;
            }
        }
        Ok(Some(Variances {
            mean_squares: Some(Mean::exact(squares)),
            ..Variances::exact(variances)
        }))
    }
}

impl Entries for Arc<Averages> {
    fn entries(&self, problem: &Problem, pairs: &[[usize; 2]], _: &Budget) -> Result<Vec<Entry>> {
        let entry = |PairAverages { covariance, ntk, .. }| Entry { covariance, ntk };
        Ok(of_pairs(self, problem, pairs)?.into_iter().map(entry).collect())
    }
}
