//! Sums of words as an engine.

use std::sync::Arc;

use qnn_circuit::bound::{Angles, StateInFront};

use super::compiled::{Compiled, Piloted, Use, piloted};
use super::pilot::Pilot;
use super::products::Products;
use super::tally::WalkTally;
use super::variances::Derivatives;
use crate::engine::gradients::inputs::DistinctInputs;
use crate::engine::gradients::ranges::network_variance;
use crate::engine::gradients::saturation::rare_draw;
use crate::engine::gradients::sums::Sums;
use crate::engine::gradients::variances::{self, Plan};
use crate::engine::statevector::Statevector;
use crate::engine::{Cost, Engine, MeanSquares, Outcome, Refusal, Role, Variances, choice};
use crate::problem::Problem;
use crate::run::shard::Stripe;
use crate::run::tally::{Layout, Sampler, Tally, of_kind_mut};
use crate::{Error, Method};

/// A sample is a thousand walks or so, and a few hundred give errors below 1% on wide networks.
const LAYOUT: Layout = Layout { stripe: 1, default_samples: 256 };

/// The sampler for every circuit on a product state, at any width.
#[derive(Debug)]
pub(crate) struct SumsOfWords;

impl Engine for SumsOfWords {
    fn method(&self) -> Method {
        Method::Sample
    }

    fn role(&self) -> Role {
        Role::General
    }

    fn suits(&self, problem: &Problem) -> Result<(), Refusal> {
        match &problem.bound.facts().state {
            StateInFront::Amplitudes(obstacle) => Err(Refusal::Gate(obstacle.clone())),
            StateInFront::Stabilizer | StateInFront::Product(_) => Ok(()),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost, Error> {
        let Piloted { compiled, pilot } = bounded(problem)?;
        let bytes = Sums::bytes(compiled.inputs.rows.len());
        Ok(Cost { operations: pilot.operations, features: 0.0, bytes })
    }

    fn effort(&self, problem: &Problem) -> Result<f64, Error> {
        let Pilot { operations, variance, .. } = bounded(problem)?.pilot;
        // A sample draws the parameters of formulas once, and so scatters as one network does.
        Ok(match problem.bound.facts().angles {
            Angles::Affine => operations * variance,
            Angles::Formula(_) => operations * (variance + network_variance(&problem.bound)),
        })
    }

    fn default_samples(&self) -> u64 {
        LAYOUT.default_samples
    }

    fn begin(&self, problem: &Problem, _: Cost) -> Result<Outcome, Error> {
        let (Piloted { compiled, pilot }, seed) = (bounded(problem)?, problem.settings().seed);
        Ok(Outcome::Sampling(Box::new(Walks { compiled, pilot, seed })))
    }

    fn gradient_variances(&self, problem: &Problem) -> Result<Variances, Error> {
        let again = |engine: &dyn Engine| engine.gradient_variances(problem);
        choice::or_by_state_vectors(problem, gradient_variances(problem), again)
    }
}

fn gradient_variances(problem: &Problem) -> Result<Variances, Error> {
    let (bound, seed) = (&problem.bound, problem.settings().seed);
    let compiled = Compiled::new(problem, DistinctInputs::new(bound))?;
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
        let mean_squares = Some(MeanSquares::exact(whole.mean_squares().collect()));
        return Ok(Variances { mean_squares, ..Variances::exact(whole.squares) });
    }
    // Every sample serves all rows, and each estimate takes two.
    let plan = Plan {
        method: Method::Sample,
        default_samples: LAYOUT.default_samples / 4,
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
fn bounded(problem: &Problem) -> Result<Piloted, Error> {
    let piloted = piloted(problem)?;
    if problem.settings().epsilon.is_some() && !piloted.pilot.is_exact {
        let cause = match problem.bound.facts().clifford_obstacle() {
            Some(obstacle) => obstacle.to_string(),
            None => "the circuit needs sums of words".into(),
        };
        let other =
            if Statevector.suits(problem).is_ok() { ", or the method `statevector`" } else { "" };
        return Err(Error::Setting(format!(
            "the setting `epsilon` needs a bound on one sample, and the method `sample` knows none \
             here: {cause}; use the setting `precision`{other}"
        )));
    }
    Ok(piloted)
}

#[derive(Debug)]
struct Walks {
    compiled: Arc<Compiled>,
    pilot: Pilot,
    seed: u64,
}

impl Sampler for Walks {
    fn layout(&self) -> Layout {
        LAYOUT
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>, Error> {
        let Compiled { inputs, mean, is_centred, max_degree, .. } = &*self.compiled;
        let walks = self.pilot.density.walks;
        let product_step = if self.pilot.is_exact { 0.0 } else { self.compiled.norm() / walks };
        Ok(Box::new(WalkTally {
            walks: walks as u64,
            ntk_step: self.pilot.largest_step.min(product_step * max_degree),
            product_step,
            sums: Sums::new(problem, inputs.places.clone(), mean.clone(), *is_centred)?,
        }))
    }

    fn sample(&self, stripes: &[Stripe], tally: &mut dyn Tally) -> Result<(), Error> {
        let Self { compiled, pilot, seed } = self;
        let tally: &mut WalkTally = of_kind_mut(tally)?;
        tally.add_samples(stripes.iter().map(|stripe| stripe.index), |number| {
            let mut products = Products::new(compiled.rows());
            compiled
                .sample(pilot.density, *seed, Use::Kernel, number, &mut |hit| products.add(&hit))?;
            products.flush();
            Ok(products)
        })
    }
}
