//! Pauli propagation as an engine.

use std::sync::Arc;

use qnn_circuit::bound::{Angles, StateInFront};
use qntk_kernel::Mat;

use super::compiled::{CompiledWalks, Piloted, Use, piloted};
use super::pilot::Pilot;
use super::products::Products;
use super::variances::Derivatives;
use crate::gradients::batches::{Source, WalkSample};
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::ranges::network_variance;
use crate::gradients::sums::{Sums, distribute};
use crate::gradients::tally::GradientTally;
use crate::gradients::variances::{self, Plan};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Mean, Outcome, Problem, Refusal, Result, Role, Takes,
    Variances, rare_draw,
};

/// A sample is a thousand walks or so, and a few hundred give errors below 1% on wide networks.
const DEFAULT_SAMPLES: u64 = 256;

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
        let bytes = Sums::bytes(compiled.inputs.rows.len());
        Ok(Cost { operations: pilot.operations, features: 0.0, bytes })
    }

    fn effort(&self, problem: &Problem, _: f64) -> Result<f64> {
        let Pilot { operations, variance, .. } = bounded(problem)?.pilot;
        // A sample draws the parameters of formulas once, and so scatters as one network does.
        Ok(match problem.bound.facts().angles {
            Angles::Affine => operations * variance,
            Angles::Formula(_) => operations * (variance + network_variance(&problem.bound)),
        })
    }

    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        let (Piloted { compiled, pilot }, seed) = (bounded(problem)?, problem.request.seed);
        Ok(Outcome::Sampling(Box::new(Walks { compiled, pilot, seed })))
    }

    fn gradient_variances(&self, problem: &Problem, _: &Budget) -> Result<Option<Variances>> {
        sampled_variances(problem).map(Some)
    }

    fn one_network(
        &self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        super::point::evaluate(problem, derivatives).map(Some)
    }
}

fn sampled_variances(problem: &Problem) -> Result<Variances> {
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
        default_samples: DEFAULT_SAMPLES / 4,
        per_task: 1,
        step: (compiled.norm() / pilot.density.walks).max(rare_draw(problem)?),
    };
    variances::sample(problem, plan, |task, _, estimates| {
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
}

impl Sampler for Walks {
    fn width(&self) -> u64 {
        1
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>> {
        let CompiledWalks { inputs, mean, is_centred, max_degree, .. } = &*self.compiled;
        let walks = self.pilot.density.walks;
        let product_step = if self.pilot.is_exact { 0.0 } else { self.compiled.norm() / walks };
        let ntk_step = self.pilot.largest_step.min(product_step * max_degree);
        let source = Source::Walks(WalkSample { walks: walks as u64, ntk_step, product_step });
        let sums = Sums::new(problem, inputs.places.clone(), mean.clone(), *is_centred)?;
        Ok(Box::new(GradientTally { sums, source }))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        let Self { compiled, pilot, seed } = self;
        let Sums { ntk_range, value_range, ref mut batches, .. } =
            of_kind_mut::<GradientTally>(tally)?.sums;
        distribute(
            batches,
            blocks.iter().map(|block| (block.index, block.index)),
            |batch, &number| {
                let mut products = Products::new(compiled.rows());
                compiled.sample(pilot.density, *seed, Use::Kernel, number, &mut |hit| {
                    products.add(&hit)
                })?;
                products.flush();
                products.add_to(batch, ntk_range, value_range)
            },
        )
    }
}
