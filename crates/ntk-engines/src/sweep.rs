//! Algorithm 1 at Clifford points: by one sweep for each input, or by the parameter-shift rule.

use std::sync::Arc;

use clifford_sim::sliced::{LANES, Lanes, Simd};
use qnn_circuit::Bound;
use qnn_circuit::simulation::{Sweep, Turns};
use qntk_kernel::Mat;
use qntk_kernel::dense::strips;
use rayon::prelude::*;

use crate::engine::{
    Accepted, Budget, Cost, Engine, Outcome, Refusal, Role, Takes, on_clifford_points,
};
use crate::gradients::features::{Drawn, Networks, Quantity, with_features};
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::sums::Sums;
use crate::gradients::tally::{Centres, GradientTally, Sample};
use crate::gradients::variances::{self, Plan};
use crate::problem::{Problem, clifford_view};
use crate::random::{Purpose, planes, stream};
use crate::sampler::{DEFAULT_SAMPLES, SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{Result, Solution, Variances};

/// One operation of a [`Cost`] sweeps this many steps for one sample, or adds this many products.
/// Both were measured on brickwork circuits.
const STEPS_IN_AN_OPERATION: f64 = 50.0;
const PRODUCTS_IN_AN_OPERATION: f64 = 4.0;

/// About this many sweeps run side by side, which keeps the threads busy when the inputs are few.
const SWEEPS_AT_ONCE: usize = 256;

/// The memory of a [`Lanewise`] without its derivatives.
const BYTES_A_SWEEP: usize = size_of::<Lanewise>() + LANES * size_of::<Vec<()>>();

/// The parts of the random streams of points that serve the kernel and the gradient variances.
const FOR_THE_KERNEL: usize = 0;
const FOR_VARIANCES: usize = 1;

/// How the derivatives are found. Each way is an engine.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
    /// All from one pass of the inverse tableau.
    OneSweep,
    /// As Algorithm 1 is printed, with two simulations for each.
    ParameterShift,
}

impl Engine for Rule {
    fn role(&self) -> Role {
        match self {
            Self::OneSweep => Role::BitSliced,
            Self::ParameterShift => Role::Reference,
        }
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted =
            Takes { noise: false, projectors: false, any_cones: false }.check(problem)?;
        on_clifford_points(problem)?;
        // As few Clifford points as thinned features hold would scatter far more than other draws do.
        if matches!(self, Self::OneSweep) && problem.most_features().is_some() {
            return Err(Refusal::LeftToAnother);
        }
        match (self, problem.bound.obstacle()) {
            (Self::ParameterShift, Some(obstacle)) => Err(Refusal::Gate(obstacle.clone())),
            _ => Ok(accepted),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let bound = problem.tallied()?.bound;
        let passes = match self {
            Self::OneSweep => 1,
            Self::ParameterShift => 2 * bound.parameters(),
        };
        let steps: usize = bound.cones().iter().map(|cone| cone.steps().len()).sum();
        let (rows, steps) = (bound.rows() as f64, passes as f64 * steps as f64);
        let operations = rows * (steps / STEPS_IN_AN_OPERATION + rows / PRODUCTS_IN_AN_OPERATION);
        let cost = Cost { operations, features: 0.0, bytes: Sums::bytes(bound.rows()) };
        Ok(with_features(problem, cost, steps / STEPS_IN_AN_OPERATION + bound.derivatives() as f64))
    }

    fn sums_pairs(&self) -> bool {
        true
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        let (view, (joint, _)) = (problem.clifford()?, problem.joint()?);
        let mean = (0..problem.bound.rows()).map(|row| view.mean(row)).collect();
        let networks = || PointNetworks { problem: joint.clone(), rule: *self };
        Drawn::new(problem, networks(), samples, Some(mean))?.kernel(problem, networks(), &*found)
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        Points::sampling(problem, *self)
    }

    /// From sampled Clifford points, where every mean derivative is zero.  The slow rule leaves them to the sweep.
    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        if let Self::ParameterShift = self {
            return Ok(None);
        }
        let sweep = Sweep::new(&problem.clifford()?, problem.request.simd);
        let steps: usize = problem.bound.cones().iter().map(|cone| cone.steps().len()).sum();
        let operations = LANES as f64 * steps as f64 / STEPS_IN_AN_OPERATION;
        let plan = Plan {
            default_samples: DEFAULT_SAMPLES,
            per_task: LANES,
            operations,
            step: f64::INFINITY,
        };
        let found = variances::sample(problem, plan, budget, |block, row, estimates| {
            let points = points(&problem.bound, problem.request.seed, FOR_VARIANCES, block);
            let swept = lanewise(&sweep, Rule::OneSweep, &points, row, Lanes::ALL)?;
            for (parameter, derivative) in swept.derivatives.into_iter().flatten() {
                estimates[parameter].add(derivative * derivative, derivative * derivative);
            }
            Ok(())
        });
        found.map(Some)
    }
}

/// Samples whole gradients at Clifford points.
#[derive(Debug)]
struct Points {
    bound: Arc<Bound>,
    inputs: DistinctInputs,
    rule: Rule,
    seed: u64,
    simd: Simd,
    /// For how many samples the gradients at all inputs are held at once.
    lanes_at_once: usize,
}

impl Points {
    fn sampling(problem: &Problem, rule: Rule) -> Result<Outcome> {
        let (bound, inputs) = (Arc::clone(&problem.bound), DistinctInputs::new(&problem.bound));
        let (seed, simd) = (problem.request.seed, problem.request.simd);
        // Most derivatives are zero, and one sweep shows how many are not.
        let (sweep, rows) = (Sweep::new(&problem.clifford()?, simd), inputs.rows.len());
        let points = points(&bound, seed, FOR_THE_KERNEL, 0);
        let trial = lanewise(&sweep, Rule::OneSweep, &points, 0, Lanes::ALL)?;
        let derivatives: usize = trial.derivatives.iter().map(Vec::capacity).sum();
        let a_lane = (rows * (1 + derivatives / LANES) * size_of::<(usize, f64)>()) as u64;
        let fixed = Sums::bytes(rows) + (rows * BYTES_A_SWEEP) as u64;
        problem.memory().check("the sums and gradients of this many rows", fixed + a_lane)?;
        let fitting = (problem.memory().beside(fixed).left() / a_lane) as usize;
        let lanes_at_once = fitting.min(LANES * SWEEPS_AT_ONCE.div_ceil(rows));
        Ok(Outcome::Sampling(Box::new(Self { bound, inputs, rule, seed, simd, lanes_at_once })))
    }
}

impl Sampler for Points {
    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>> {
        let view = problem.clifford()?;
        let means = self.inputs.rows.iter().map(|&row| view.mean(row)).collect();
        let places = self.inputs.places.clone();
        Ok(Box::new(GradientTally::new(problem, places, Centres::Means(means))?))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        let tally: &mut GradientTally = of_kind_mut(tally)?;
        let (sweep, rows) =
            (Sweep::new(&clifford_view(&self.bound)?, self.simd), &self.inputs.rows);
        let pieces = blocks.iter().flat_map(|block| {
            strips(block.lanes.clone(), self.lanes_at_once)
                .map(|lanes| SampleBlock { lanes, ..*block })
        });
        for blocks in Vec::from_iter(pieces).chunks((self.lanes_at_once / LANES).max(1)) {
            let swept = |block: &SampleBlock| {
                let points = points(&self.bound, self.seed, FOR_THE_KERNEL, block.index);
                let at = |&row: &usize| lanewise(&sweep, self.rule, &points, row, block.mask());
                rows.par_iter().map(at).collect::<Result<Vec<_>, _>>()
            };
            let swept = blocks.par_iter().map(swept).collect::<Result<Vec<_>, _>>()?;
            let lanes = blocks.iter().zip(&swept).flat_map(|(block, swept)| {
                block.lanes.clone().map(move |lane| (block.sample(lane), (swept, lane)))
            });
            tally.add_samples(lanes, self.simd, |&(swept, lane)| {
                Ok(Sample::new(swept.iter().map(|at| (at.values[lane], &at.derivatives[lane][..]))))
            })?;
        }
        Ok(())
    }
}

/// The same networks as features, less their exact mean.
#[derive(Debug)]
struct PointNetworks {
    problem: Problem,
    rule: Rule,
}

impl Networks for PointNetworks {
    fn width(&self) -> u64 {
        LANES as u64
    }

    fn evaluate(&self, quantities: &[Quantity], rows: &[usize]) -> Result<Mat<f64>> {
        let (view, request) = (self.problem.clifford()?, &self.problem.request);
        let (sweep, lane) = (Sweep::new(&view, request.simd), |quantity: &Quantity| {
            quantity.sample as usize % LANES
        });
        let points = points(
            &self.problem.bound,
            request.seed,
            FOR_THE_KERNEL,
            quantities[0].sample / LANES as u64,
        );
        let lanes = lane(&quantities[0])..lane(&quantities[quantities.len() - 1]) + 1;
        let mask = Lanes::from_fn(|lane| lanes.contains(&lane));
        let mut values = Mat::zeros(rows.len(), quantities.len());
        values.par_row_iter_mut().zip(rows).try_for_each(|(values, &row)| {
            let (swept, mean) = (lanewise(&sweep, self.rule, &points, row, mask)?, view.mean(row));
            for (value, quantity) in values.iter_mut().zip(quantities) {
                let own = |parameter| {
                    swept.derivatives[lane(quantity)].iter().find(|own| own.0 == parameter)
                };
                *value = match quantity.parameter {
                    Some(parameter) => own(parameter).map_or(0.0, |own| own.1),
                    None => swept.values[lane(quantity)] - mean,
                };
            }
            Result::<()>::Ok(())
        })?;
        Ok(values)
    }

    fn operations(&self) -> f64 {
        self.problem.bound.derivatives() as f64
    }
}

/// At one input and in each lane: the value, and the derivatives that are not zero.
struct Lanewise {
    values: [f64; LANES],
    derivatives: Vec<Vec<(usize, f64)>>,
}

/// A block of Clifford points: a uniform number of quarter turns for each parameter and lane.
fn points(bound: &Bound, seed: u64, part: usize, block: u64) -> Vec<Turns> {
    let planes = planes(&mut stream(seed, Purpose::Points, part, block), 2 * bound.parameters());
    planes.as_chunks().0.to_vec()
}

fn lanewise(
    sweep: &Sweep<'_>,
    rule: Rule,
    points: &[Turns],
    row: usize,
    mask: Lanes,
) -> Result<Lanewise> {
    let mut derivatives = vec![Vec::new(); LANES];
    let mut record = |parameter, found: &[f64; LANES], lanes: Lanes| {
        for lane in lanes.ones().filter(|&lane| found[lane] != 0.0) {
            derivatives[lane].push((parameter, found[lane]));
        }
    };
    let values = match rule {
        Rule::OneSweep => sweep.gradients(points, row, mask, &mut record),
        Rule::ParameterShift => sweep.shifted_gradients(points, row, mask, &mut record),
    }?;
    Ok(Lanewise { values, derivatives })
}
