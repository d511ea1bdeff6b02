//! Pauli propagation as an engine.

use std::sync::Arc;

use qnn_circuit::bound::{Angles, StateInFront};
use qntk_kernel::Mat;

use super::compiled::{CompiledWalks, Piloted, Use, piloted};
use super::pilot::Pilot;
use super::products::Products;
use super::replay::Replay;
use super::variances::Derivatives;
use crate::features::explicit::operations_of_solve;
use crate::features::explicit::terms::BATCHES;
use crate::gradients::batches::{Source, WalkSample};
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::ranges::network_variance;
use crate::gradients::sums::{Sums, distribute, triangle};
use crate::gradients::tally::GradientTally;
use crate::gradients::variances::{self, Plan};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Mean, Outcome, Problem, Refusal, Result, Role, Solution,
    Takes, Variances, rare_draw,
};

/// A sample is a thousand walks or so, and a few hundred give errors below 1% on wide networks.
const DEFAULT_SAMPLES: u64 = 256;

/// So many hits are worth drawing for each feature that is kept, since equal ones merge.
const HITS_A_FEATURE: f64 = 16.0;

/// Where most are equal, none is thinned out and more do help. So this many may be drawn in any case.
const AFFORDABLE_HITS: f64 = 2e6;

/// The sampler for every circuit on a product state, at any width.
#[derive(Debug)]
pub(crate) struct PauliPropagation;

impl Engine for PauliPropagation {
    fn role(&self) -> Role {
        Role::Branching
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: false, any_cones: false }.check(problem)?;
        match &problem.bound.facts().state {
            StateInFront::Amplitudes(obstacle) => Err(Refusal::Gate(obstacle.clone())),
            StateInFront::Stabilizer | StateInFront::Product(_) => Ok(accepted),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let Piloted { compiled, pilot } = bounded(problem)?;
        let rows = if problem.anchor.is_some() {
            problem.tallied()?.bound.rows()
        } else {
            compiled.inputs.rows.len()
        };
        let mut operations = pilot.walking + pilot.tallying(triangle(rows));
        if problem.anchor.is_some() {
            operations += pilot.replaying(rows);
        }
        if problem.wants_features() {
            // The walks are taken again. What their features cost is fixed where those are thinned.
            let features = if problem.most_features().is_some() {
                0.0
            } else {
                pilot.replaying(problem.bound.rows())
            };
            operations += pilot.walking + features;
        }
        Ok(Cost { operations, features: 0.0, bytes: Sums::bytes(rows) })
    }

    fn effort(&self, problem: &Problem, _: f64) -> Result<f64> {
        let Pilot { hits, variance, .. } = bounded(problem)?.pilot;
        let in_solve =
            if problem.wants_features() { hits * operations_of_solve(problem) } else { 0.0 };
        let operations = self.cost(problem)?.operations + in_solve;
        // A sample draws the parameters of formulas once, and so scatters as one network does.
        Ok(match problem.bound.facts().angles {
            Angles::Affine => operations * variance,
            Angles::Formula(_) => operations * (variance + network_variance(&problem.bound)),
        })
    }

    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    fn samples_of_a_fixed_run(&self, problem: &Problem) -> Result<u64> {
        Ok(as_many_as_default(&bounded(problem)?.pilot))
    }

    fn sums_pairs(&self) -> bool {
        true
    }

    fn useful_samples(&self, problem: &Problem) -> Result<u64> {
        let hits = bounded(problem)?.pilot.hits;
        let samples = |most: usize| {
            (((HITS_A_FEATURE * most as f64).max(AFFORDABLE_HITS) / hits) as u64)
                .max(BATCHES as u64)
        };
        Ok(problem.most_features().map_or(u64::MAX, samples))
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        super::features::kernel(problem, bounded(problem)?, samples, &*found)
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        let (Piloted { compiled, pilot }, seed) = (bounded(problem)?, problem.request.seed);
        let mut walks =
            Walks { inputs: compiled.inputs.clone(), compiled, pilot, seed, replay: None };
        if problem.anchor.is_some() {
            let (joint, places) = problem.joint()?;
            walks.inputs = DistinctInputs::new(&problem.bound);
            Sums::check_memory(problem, walks.inputs.rows.len())?;
            let rows = Vec::from_iter(walks.inputs.rows.iter().map(|&row| places[row]));
            walks.replay = Some(walks.compiled.replay(&joint, &rows)?);
        }
        Ok(Outcome::Sampling(Box::new(walks)))
    }

    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        sampled_variances(problem, budget).map(Some)
    }

    fn one_network(
        &self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        super::point::evaluate(problem, derivatives).map(Some)
    }
}

/// The samples of a small circuit are smaller, and so it takes more of them for the usual precision.
fn as_many_as_default(pilot: &Pilot) -> u64 {
    (DEFAULT_SAMPLES as f64 / pilot.share_of_full) as u64
}

fn sampled_variances(problem: &Problem, budget: &Budget) -> Result<Variances> {
    let (bound, seed) = (&problem.bound, problem.request.seed);
    let compiled = CompiledWalks::new(problem, DistinctInputs::new(bound))?;
    let mut shares = vec![0.0; compiled.inputs.rows.len()];
    compiled.inputs.places.iter().for_each(|&place| shares[place] += 1.0 / bound.rows() as f64);
    let pilot = compiled.pilot(0)?;
    let take = |number: u64| {
        let mut derivatives = Derivatives::new(bound.parameters(), &shares);
        compiled.sample(pilot.density, seed, Use::Variances, number, &mut |hit| {
            derivatives.add(&hit)
        })?;
        Ok::<_, Error>(derivatives)
    };
    if pilot.is_exact {
        let whole = take(0)?;
        let mean_squares = Some(Mean::exact(whole.mean_squares().collect()));
        return Ok(Variances { mean_squares, ..Variances::exact(whole.squares) });
    }
    // Every sample serves all rows, and each estimate takes two.
    let plan = Plan {
        default_samples: as_many_as_default(&pilot) / 4,
        per_task: 1,
        operations: 2.0 * pilot.walking,
        step: (compiled.norm() / pilot.density.walks).max(rare_draw(problem)?),
    };
    variances::sample(problem, plan, budget, |task, _, estimates| {
        let (first, second) = (take(2 * task)?, take(2 * task + 1)?);
        let squares = first.mean_squares().zip(second.mean_squares()).map(|(a, b)| (a + b) / 2.0);
        for ((estimates, variance), square) in
            estimates.iter_mut().zip(first.variances(&second)).zip(squares)
        {
            estimates.add(variance, square);
        }
        Ok(())
    })
}

/// The piloted problem, unless an epsilon asks for a bound that its samples do not have.
fn bounded(problem: &Problem) -> Result<Piloted> {
    let piloted = piloted(problem)?;
    if problem.request.needs_guarantee && !piloted.pilot.is_exact {
        let cause = match problem.bound.facts().clifford_obstacle() {
            Some(obstacle) => obstacle.to_string(),
            None => "its start or its noise needs sums of Pauli strings".into(),
        };
        return Err(Error::Unbounded { cause, alternative: None });
    }
    Ok(piloted)
}

#[derive(Debug)]
struct Walks {
    compiled: Arc<CompiledWalks>,
    pilot: Pilot,
    seed: u64,
    inputs: DistinctInputs,
    /// For an anchored problem, what takes the hits to those inputs.
    replay: Option<Box<dyn Replay>>,
}

impl Walks {
    /// The sample with this `number`.
    fn products(&self, number: u64) -> Result<Products<'_>> {
        let Self { compiled, pilot, seed, .. } = self;
        let Some(replay) = &self.replay else {
            let mut products = Products::new(compiled.rows());
            compiled.sample(pilot.density, *seed, Use::Kernel, number, &mut |hit| {
                products.add(hit.course, hit.scale, hit.values)
            })?;
            return Ok(products);
        };
        let (mut products, mut hits) = (Products::new(replay.rows()), Vec::new());
        compiled.sample(pilot.density, *seed, Use::Routes, number, &mut |hit| {
            hits.push((*hit.course, hit.route()))
        })?;
        let mut courses = hits.iter().map(|(course, _)| course);
        replay.features(&mut hits.iter().map(|(_, route)| route), &mut |scale, values| {
            if let Some(course) = courses.next().filter(|_| !values.is_empty()) {
                products.add(course, scale, values);
            }
        })?;
        Ok(products)
    }
}

impl Sampler for Walks {
    fn width(&self) -> u64 {
        1
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>> {
        let CompiledWalks { mean, is_centred, max_degree, .. } = &*self.compiled;
        let mean = self.replay.as_ref().map_or(&mean[..], |replay| replay.mean());
        let walks = self.pilot.density.walks;
        let product_step = if self.pilot.is_exact { 0.0 } else { self.compiled.norm() / walks };
        let ntk_step = self.pilot.largest_step.min(product_step * max_degree);
        let source = Source::Walks(WalkSample { walks: walks as u64, ntk_step, product_step });
        let sums = Sums::new(problem, self.inputs.places.clone(), mean.to_vec(), *is_centred)?;
        Ok(Box::new(GradientTally { sums, source }))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        let Sums { ntk_range, value_range, ref mut batches, .. } =
            of_kind_mut::<GradientTally>(tally)?.sums;
        let flushed = |number: u64| {
            let mut products = self.products(number)?;
            products.flush();
            Ok::<_, Error>(products)
        };
        // Where a sample takes every walk, they are all the same.
        let whole = self.pilot.is_exact.then(|| flushed(0)).transpose()?;
        let numbers = blocks.iter().map(|block| (block.index, block.index));
        distribute(batches, numbers, |batch, &number| match &whole {
            Some(whole) => whole.add_to(batch, ntk_range, value_range),
            None => flushed(number)?.add_to(batch, ntk_range, value_range),
        })
    }
}
