//! Monte Carlo on real networks whose gradients come from a tape of Pauli propagation.
//!
//! With an exact tape this is [plain Monte Carlo](crate::monte_carlo). Otherwise every draw records
//! two truncated tapes of its own, whose sizes a [pilot] run has chosen. The result is that of the
//! larger, and the [kernel] adds the difference between the two to its errors.

mod kernel;
mod pilot;
pub(crate) mod tally;

use std::sync::Arc;

use kernel::TruncatedKernel;
use pilot::{Sizes, sizes};
use qnn_circuit::bound::StateInFront;
use qnn_sim::{Evaluation, Propagation, Resources, Simulator, Statevector};
use qntk_kernel::Mat;
use qntk_kernel::context::Memory;
use tally::TruncatedTally;

use crate::gradients::features::{
    Drawn, Networks, Quantity, effort_of_features, pick, useful_samples,
};
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::ranges::network_variance;
use crate::gradients::sums::Sums;
use crate::gradients::tally::{Centres, GradientTally, Sample};
use crate::monte_carlo::{
    self, MonteCarlo, bytes_of_draw, check_guarantee, cost_of_draw, simulator, variances_of,
};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Outcome, Problem, Refusal, Result, Role, Solution,
    Takes, Variances,
};

/// Each row's variances need tapes of their own, so they get fewer draws than a kernel does.
const SAMPLES_OF_VARIANCES: u64 = 64;

/// Beside an engine that averages over some angles exactly, the effort of drawing them all counts this
/// many times. On brickwork of 100 qubits it took about so much longer than the pilot runs foretold.
const HANDICAP: f64 = 4.0;

/// Each try for an exact tape takes no more than this share of what a rival needs for the whole kernel.
const SEARCH_SHARE: f64 = 0.05;

/// The engine for every initialisation and all noise on a product state, at any width.
#[derive(Debug)]
pub(crate) struct Taped;

const ON_AN_EXACT_TAPE: MonteCarlo<Propagation> = MonteCarlo::ENGINE;

/// The simulator of a problem on its [joint](Problem::joint) rows, unless it is exact.
fn truncating(problem: &Problem) -> Result<Option<Arc<Propagation>>> {
    Ok(Some(simulator::<Propagation>(&problem.joint()?.0)?)
        .filter(|simulator| !simulator.is_exact()))
}

impl Engine for Taped {
    fn role(&self) -> Role {
        Role::Simulating
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: true, any_cones: false }.check(problem)?;
        match &problem.bound.facts().state {
            StateInFront::Amplitudes(obstacle) => return Err(Refusal::Gate(obstacle.clone())),
            StateInFront::Stabilizer | StateInFront::Product(_) => check_guarantee(problem)?,
        }
        if problem.request.needs_guarantee
            && let Some(simulator) = truncating(problem).map_err(Refusal::Other)?
        {
            return Err(Refusal::Other(Error::Setting(format!(
                "the setting `epsilon` needs exact gradients, and Pauli propagation must truncate here, \
                 as it holds {} qubits at a time; use the setting `precision`",
                simulator.width()
            ))));
        }
        Ok(accepted)
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let Some(simulator) = truncating(problem)? else { return ON_AN_EXACT_TAPE.cost(problem) };
        let Sizes { a_draw, a_row, .. } = *sizes(problem, &simulator)?;
        let mut cost = cost_of_draw(problem, a_row, simulator.cost().bytes)?;
        // The smaller tape has sums of its own.
        cost += cost_of_draw(problem, 0.0, 0)?;
        Ok(Cost { operations: cost.operations + a_draw, ..cost })
    }

    /// Truncation is the last resort.
    fn effort(&self, problem: &Problem, to_beat: f64) -> Result<f64> {
        let (bound, least_variance) = (&problem.bound, network_variance(&problem.bound));
        // State vectors draw the same networks, so where they lead only the cost of a draw counts.
        let states = MonteCarlo::<Statevector>::ENGINE;
        let do_states_lead =
            states.accepts(problem).is_ok() && states.effort(problem, to_beat)? <= to_beat;
        let handicap = if do_states_lead { 1.0 } else { HANDICAP };
        let (rows, draws) =
            (bound.rows() as f64, least_variance / problem.request.precision.powi(2));
        let rival = to_beat / (handicap * least_variance * rows);
        let resources =
            Resources { rival, gradients: SEARCH_SHARE * draws * rows, ..problem.resources() };
        // A tape holds a few numbers for each gate and row, so on many rows a few stand for all.
        let tried = &if problem.wants_features() {
            problem.on(problem.typical()?)
        } else {
            problem.clone()
        };
        let simulator = match rival.is_finite() {
            true => Arc::new(Propagation::new(&tried.bound, &resources)?),
            false => simulator::<Propagation>(tried)?,
        };
        if !simulator.is_exact() {
            return Ok(f64::INFINITY);
        }
        let variance = match do_states_lead {
            true => least_variance,
            false => pilot::variance(tried, &simulator)?.max(least_variance),
        };
        let a_draw = cost_of_draw(problem, simulator.cost().operations, 0)?.operations;
        Ok(variance * (handicap * a_draw + effort_of_features(problem)))
    }

    fn default_samples(&self) -> u64 {
        monte_carlo::DEFAULT_SAMPLES
    }

    fn sums_pairs(&self) -> bool {
        true
    }

    fn useful_samples(&self, problem: &Problem) -> Result<u64> {
        Ok(useful_samples(problem))
    }

    fn words(&self, problem: &Problem) -> Result<Option<usize>> {
        truncating(problem)?.map(|simulator| Ok(sizes(problem, &simulator)?.fine)).transpose()
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        let Some(simulator) = truncating(problem)? else {
            return ON_AN_EXACT_TAPE.as_features(problem, found, samples);
        };
        let tapes = Tapes::new(problem, simulator)?;
        let Sizes { fine, coarse, extrapolation, .. } = tapes.sizes;
        let of_size = |words| OfSize { tapes: tapes.clone(), words };
        let drawn = Drawn::new(problem, of_size(fine), samples, None)?;
        let [fine, coarse] =
            [fine, coarse].map(|words| drawn.kernel(problem, of_size(words), &*found));
        Ok(Arc::new(TruncatedKernel::new(fine?, coarse?, extrapolation)))
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let Some(simulator) = truncating(problem)? else {
            return ON_AN_EXACT_TAPE.run(problem, budget);
        };
        let inputs = DistinctInputs::new(&problem.bound);
        let bytes = simulator.cost().bytes + bytes_of_draw(&problem.bound, &inputs);
        let sums = 2 * Sums::bytes(inputs.rows.len());
        problem.memory().check("the sums and gradients of this many rows", sums + bytes)?;
        Ok(Outcome::Sampling(Box::new(TruncatedDraws {
            tapes: Tapes::new(problem, simulator)?,
            inputs,
            memory: problem.memory().beside(sums),
            bytes,
        })))
    }

    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        let Some(simulator) = truncating(problem)? else {
            return ON_AN_EXACT_TAPE.gradient_variances(problem, budget);
        };
        let Sizes { fine, coarse, extrapolation, a_draw, a_row } = *sizes(problem, &simulator)?;
        let (_, places) = problem.joint()?;
        let with = |words| {
            let gradient = |theta: &[f64], row: usize| {
                Ok(simulator
                    .truncated_gradients(theta, [&places[row..=row]; 2], words)?
                    .rows
                    .swap_remove(0))
            };
            problem.memory().install(simulator.cost().bytes, || {
                variances_of(problem, SAMPLES_OF_VARIANCES, a_draw + a_row, budget, gradient)
            })?
        };
        let (mut fine, coarse) = (with(fine)?, with(coarse)?);
        kernel::widen(&mut fine.stderr, [&fine.values, &coarse.values], extrapolation);
        if let Some(squares) = &mut fine.mean_squares {
            kernel::widen(
                &mut squares.stderr,
                [&squares.values, coarse.squares().0],
                extrapolation,
            );
        }
        Ok(Some(fine))
    }

    fn one_network(
        &self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        match truncating(problem)? {
            Some(_) => Ok(None),
            None => ON_AN_EXACT_TAPE.one_network(problem, derivatives),
        }
    }
}

/// The truncated tapes of a problem's draws.
#[derive(Clone, Debug)]
struct Tapes {
    simulator: Arc<Propagation>,
    sizes: Sizes,
    problem: Problem,
    /// The rows of the simulator that choose the words.
    focus: Arc<[usize]>,
}

impl Tapes {
    fn new(problem: &Problem, simulator: Arc<Propagation>) -> Result<Self> {
        let focus = match &problem.anchor {
            Some(anchor) => anchor.training.clone().collect(),
            None => DistinctInputs::new(&problem.bound).rows.into(),
        };
        Ok(Self { sizes: *sizes(problem, &simulator)?, simulator, problem: problem.clone(), focus })
    }

    /// The network of a draw on some rows of the simulator.
    fn gradients(&self, draw: u64, rows: &[usize], words: usize) -> Result<Vec<Evaluation>> {
        Ok(self
            .simulator
            .truncated_gradients(&self.problem.draw(draw), [&self.focus, rows], words)?
            .rows)
    }
}

/// Those of one size, as features.
#[derive(Debug)]
struct OfSize {
    tapes: Tapes,
    words: usize,
}

impl Networks for OfSize {
    fn evaluate(&self, quantities: &[Quantity], rows: &[usize]) -> Result<Mat<f64>> {
        Ok(pick(quantities, &self.tapes.gradients(quantities[0].sample, rows, self.words)?))
    }

    fn operations(&self) -> f64 {
        self.tapes.sizes.a_row
    }
}

#[derive(Debug)]
struct TruncatedDraws {
    tapes: Tapes,
    inputs: DistinctInputs,
    /// The memory beside the tally, and what one draw takes of it.
    memory: Memory,
    bytes: u64,
}

impl Sampler for TruncatedDraws {
    fn width(&self) -> u64 {
        1
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>> {
        let centres = Centres::Constant { inputs: self.inputs.rows.len() };
        let fine = GradientTally::new(problem, self.inputs.places.clone(), centres)?;
        Ok(Box::new(TruncatedTally {
            coarse: fine.clone(),
            fine,
            extrapolation: self.tapes.sizes.extrapolation,
        }))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        let (Tapes { sizes, problem, .. }, tally) =
            (&self.tapes, of_kind_mut::<TruncatedTally>(tally)?);
        let (_, places) = problem.joint()?;
        let rows = Vec::from_iter(self.inputs.rows.iter().map(|&row| places[row]));
        tally.extrapolation = tally.extrapolation.max(sizes.extrapolation);
        for (tally, words) in [(&mut tally.fine, sizes.fine), (&mut tally.coarse, sizes.coarse)] {
            let draws = blocks.iter().map(|block| (block.index, block.index));
            let draw = |&number: &u64| {
                Ok(Sample::of_gradients(&self.tapes.gradients(number, &rows, words)?))
            };
            self.memory
                .install(self.bytes, || tally.add_samples(draws, problem.request.simd, draw))??;
        }
        Ok(())
    }
}
