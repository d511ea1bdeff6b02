//! The exact kernel from any start, where the tape of a real network holds few coefficients at a time.
//!
//! Such tapes are those of shallow ladders, rings and trees, however wide their light cones are. On a
//! barren plateau no number of drawn networks would find their kernel, which a few rare ones carry.

use std::sync::Arc;

use qnn_sim::{Averages, PairAverages};
use rayon::prelude::*;

use crate::pair_kernel::{self, Entries, Entry, PairKernel};
use crate::pairs::Pairs;
use crate::{Accepted, Budget, Cost, Engine, Outcome, Problem, Refusal, Result, Role, Takes};

/// A kernel that stays below this may have lost its digits on the way, or all of itself.
const SMALLEST: f64 = 1e-270;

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

/// The same for a problem that it has accepted.
fn averages(problem: &Problem) -> Result<Arc<Averages>> {
    Ok(compiled(problem)?.expect("the engine has accepted the problem"))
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
            !problem.request.without_paths && compiled(problem).map_err(Refusal::Other)?.is_some();
        if is_suited { Ok(accepted) } else { Err(Refusal::LeftToAnother) }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let averages = averages(problem)?;
        let mut cost = pair_kernel::cost(problem, averages.operations());
        cost.bytes += averages.bytes();
        Ok(cost)
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let averages = averages(problem)?;
        let diagonal = Vec::from_iter((0..problem.bound.rows()).map(|row| [row; 2]));
        let diagonal = of_pairs(&averages, problem, &diagonal)?;
        if diagonal.iter().all(|entry| entry.ntk < SMALLEST) {
            return Pairs.run(problem, budget);
        }
        budget.spend(self.cost(problem)?.operations);
        let means = diagonal.iter().map(|entry| entry.means[0]).collect();
        Ok(Outcome::Solved(Arc::new(PairKernel::new(problem, averages, means, budget)?)))
    }
}

impl Entries for Arc<Averages> {
    fn entries(&self, problem: &Problem, pairs: &[[usize; 2]], _: &Budget) -> Result<Vec<Entry>> {
        let entry = |PairAverages { covariance, ntk, .. }| Entry { covariance, ntk };
        Ok(of_pairs(self, problem, pairs)?.into_iter().map(entry).collect())
    }
}
