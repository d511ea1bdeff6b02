//! The two engines on paths: one takes them all, and one draws some.

use std::sync::Arc;

use qnn_circuit::bound::FixedGates;

use super::compiled::Paths;
use super::group;
use super::sampler::PathSampler;
use super::solution::PathSolution;
use super::strata::Strata;
use crate::engine::{
    Accepted, Budget, Cost, Engine, Outcome, Refusal, Role, Takes, on_clifford_points,
};
use crate::features::explicit::words::{self, most_words};
use crate::features::{feature, visible};
use crate::solution::of_engine;
use crate::{Error, Mean, Problem, Result, Solution, Variances};

/// One operation of a [`Cost`] takes one sample through this many operations of a program, and
/// about one group in this many meets a new feature in a sample. Both were measured on brickwork.
const STEPS_IN_AN_OPERATION: f64 = 100.0;
const GROUPS_A_FEATURE: f64 = 4.0;

/// About the memory of a step of a light cone: there, in its program and in its route.
const BYTES_A_STEP: u64 = 100;

/// What exact gradient variances may take: some seconds. Each rotation needs a column of the
/// table, so they may not fit where the kernel does.
const VARIANCE_OPERATIONS: f64 = 1e9;
const VARIANCE_FEATURES: f64 = 1e6;

/// All paths at once, in a table.
#[derive(Debug)]
pub(crate) struct ExactPaths;

/// Random paths, 512 at a time. Those that stay [within a small support](super::strata) are summed exactly.
#[derive(Debug)]
pub(crate) struct SampledPaths;

impl Engine for ExactPaths {
    fn role(&self) -> Role {
        Role::Exact
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        accepts(problem)
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let paths = compiled(problem)?;
        let expansion = paths.exact(budget, problem)?;
        let mean = Mean::exact(paths.mean.clone());
        Ok(Outcome::Solved(Arc::new(PathSolution { expansion, mean, seed: problem.request.seed })))
    }

    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        let (parameters, bytes) = (problem.bound.parameters(), problem.memory_limit());
        let operations = VARIANCE_OPERATIONS.min(budget.limit.operations);
        let own = Budget::new(Cost { operations, features: VARIANCE_FEATURES, bytes });
        let found = compiled(problem)?.gradient_variance(parameters, &own, problem);
        budget.spend(own.spent());
        match found {
            Err(Error::ExactBudget { .. }) => Ok(None),
            values => Ok(Some(Variances::exact(values?))),
        }
    }
}

impl Engine for SampledPaths {
    fn role(&self) -> Role {
        Role::BitSliced
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        accepts(problem)
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let programs = &compiled(problem)?.programs;
        let steps: usize = programs.iter().map(|program| program.operations.len()).sum();
        Ok(Cost {
            operations: steps as f64 / STEPS_IN_AN_OPERATION,
            features: programs.len() as f64 / GROUPS_A_FEATURE,
            bytes: BYTES_A_STEP * steps as u64,
        })
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        let (seed, simd) = (problem.request.seed, problem.request.simd);
        let paths = compiled(problem)?;
        let strata = Strata::new(&paths.programs);
        Ok(Outcome::Sampling(Box::new(PathSampler::new(&paths, strata, seed, simd))))
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        _: u64,
    ) -> Result<Arc<dyn Solution>> {
        let solution: &PathSolution = of_engine(&*found);
        let expansion = &solution.expansion;
        let keys: usize = expansion.parts().flat_map(|part| &part.tables).map(Vec::len).sum();
        let Some(most) = most_words(problem).filter(|&most| keys > most) else { return Ok(found) };
        match solution.merged() {
            merged if merged.weights.len() <= most => Ok(found),
            merged => words::thinned(problem, merged, most, solution, |view| {
                feature::sites(view).0.into()
            }),
        }
    }
}

/// Whether one path serves all inputs.
pub(super) fn accepts(problem: &Problem) -> Result<Accepted, Refusal> {
    let accepted = Takes { noise: true, projectors: false, any_cones: false }.check(problem)?;
    on_clifford_points(problem)?;
    match problem.bound.facts().fixed_gates {
        FixedGates::Flips if !problem.request.without_paths && !terms_share_noise(problem)? => {
            Ok(accepted)
        }
        FixedGates::Flips | FixedGates::Cliffords | FixedGates::Any(_) => {
            Err(Refusal::LeftToAnother)
        }
    }
}

/// Whether some terms [share noise](group::share_noise).
struct SharesNoise(bool);

fn terms_share_noise(problem: &Problem) -> Result<bool, Refusal> {
    if problem.bound.facts().channels.first().is_none() {
        return Ok(false);
    }
    let found = problem.compiled(|| Ok(SharesNoise(group::share_noise(&problem.clifford()?))));
    Ok(found.map_err(Refusal::Other)?.0)
}

fn compiled(problem: &Problem) -> Result<Arc<Paths>> {
    problem.compiled(|| {
        let steps: usize = problem.bound.cones().iter().map(|cone| cone.steps().len()).sum();
        problem
            .memory()
            .check("the light cones of this many terms", BYTES_A_STEP * steps as u64)?;
        Ok(Paths::new(&problem.clifford()?, &visible::of_qubits(&problem.bound)))
    })
}
