//! Plain Monte Carlo: the mean of the empirical kernels of real networks at drawn θ, on any simulator.

use std::marker::PhantomData;
use std::sync::Arc;

use qnn_circuit::bound::Angles;
use qnn_circuit::{Bound, Network};
use qnn_sim::{Evaluation, Simulator};
use qntk_kernel::Mat;
use qntk_kernel::context::{Memory, Threads};
use qntk_kernel::dense::strips;
use qntk_kernel::faer::RowRef;
use rayon::prelude::*;

use crate::gradients::features::{
    Drawn, Networks, Quantity, effort_of_features, pick, useful_samples, with_features,
};
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::ranges::{derivative_ranges, network_variance};
use crate::gradients::sums::Sums;
use crate::gradients::tally::{Centres, GradientTally, Sample};
use crate::gradients::variances::{self, Estimates, Plan};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Outcome, Problem, Refusal, Result, Role, Solution,
    Takes, Variances,
};

/// Each sample is a whole network, so a few hundred already give errors of some percent.
pub(crate) const DEFAULT_SAMPLES: u64 = 256;

/// The operations that each pair of rows takes in one sample: for itself, and for a parameter.
const A_PAIR: f64 = 0.5;
const A_PRODUCT: f64 = 0.025;

/// A simulator leaves a derivative below this share of its range where the true one is zero.
const ROUNDING: f64 = 1e-14;

/// Progress on one network is reported after this many rows.
const ROWS_A_REPORT: usize = 64;

/// One task takes a multiple of this many rows through a narrow network, which fill the SIMD lanes,
/// and enough of them for so many operations.
const ROWS_IN_LANES: usize = 8;
const LEAST_TASK: f64 = 5e4;

/// The whole gradients of so many rows are held while features are picked from them.
const ROWS_AT_ONCE: usize = 512;

/// A derivative is held in its gradient, and then in a sample whose list may have doubled.
const BYTES_A_DERIVATIVE: u64 = 24;

/// The engine for every class and initialisation that the simulator `S` takes.
#[derive(Debug)]
pub(crate) struct MonteCarlo<S>(PhantomData<S>);

impl<S> MonteCarlo<S> {
    pub(crate) const ENGINE: Self = Self(PhantomData);
}

impl<S: Simulator + 'static> Engine for MonteCarlo<S> {
    fn role(&self) -> Role {
        Role::Simulating
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: false, projectors: true, any_cones: false }.check(problem)?;
        check_guarantee(problem)?;
        match exact::<S>(problem) {
            Ok(_) => Ok(accepted),
            // Only amplitudes leave no other method to be named.
            Err(Error::Circuit(qnn_circuit::Error::TooWide { qubits, .. }))
                if problem.bound.amplitudes().is_none() =>
            {
                Err(Refusal::Described(format!(
                    "a light cone of {qubits} qubits, as it holds at most {}",
                    Network::MAX_WIDTH
                )))
            }
            Err(error) => Err(Refusal::Other(error)),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let a_row = exact::<S>(problem)?.cost();
        cost_of_draw(problem, a_row.operations, a_row.bytes)
    }

    fn effort(&self, problem: &Problem, _: f64) -> Result<f64> {
        Ok((self.cost(problem)?.operations + effort_of_features(problem))
            * network_variance(&problem.bound))
    }

    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    fn sums_pairs(&self) -> bool {
        true
    }

    fn useful_samples(&self, problem: &Problem) -> Result<u64> {
        Ok(useful_samples(problem))
    }

    fn as_features(
        &self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        let (joint, _) = problem.joint()?;
        let simulator = exact::<S>(&joint)?;
        let threads = Arc::new(problem.memory().pool(simulator.cost().bytes)?);
        let networks = || Simulated {
            simulator: Arc::clone(&simulator),
            problem: joint.clone(),
            threads: Arc::clone(&threads),
        };
        Drawn::new(problem, networks(), samples, None)?.kernel(problem, networks(), &*found)
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        let (simulator, inputs) = (exact::<S>(problem)?, DistinctInputs::new(&problem.bound));
        let bytes = simulator.cost().bytes + bytes_of_draw(&problem.bound, &inputs);
        let sums = Sums::bytes(inputs.rows.len());
        problem.memory().check("the sums and gradients of this many rows", sums + bytes)?;
        Ok(Outcome::Sampling(Box::new(Draws {
            simulator,
            inputs,
            memory: problem.memory().beside(sums),
            bytes,
            problem: problem.clone(),
        })))
    }

    fn gradient_variances(&self, problem: &Problem, budget: &Budget) -> Result<Option<Variances>> {
        let simulator = exact::<S>(problem)?;
        let gradient = |theta: &[f64], row| Ok(simulator.gradients(theta, &[row])?.swap_remove(0));
        let sample = || {
            variances_of(problem, DEFAULT_SAMPLES, simulator.cost().operations, budget, gradient)
        };
        problem.memory().install(simulator.cost().bytes, sample)?.map(Some)
    }

    fn one_network(
        &self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        let (simulator, theta) = (exact::<S>(problem)?, problem.draw(0));
        let (all, mut values) = (Vec::from_iter(0..derivatives.nrows()), Vec::new());
        for rows in all.chunks(ROWS_A_REPORT) {
            problem.report(rows[0] as u64, all.len() as u64)?;
            problem.request.context.spend(simulator.cost().operations * rows.len() as f64);
            let each = rows.par_iter().map(|&row| simulator.gradients(&theta, &[row]));
            let found =
                problem.memory().install(simulator.cost().bytes, || each.collect::<Vec<_>>())?;
            for (&row, found) in rows.iter().zip(found) {
                let Evaluation { value, gradient } = found?.swap_remove(0);
                values.push(value);
                derivatives.row_mut(row).copy_from(RowRef::from_slice(&gradient));
            }
        }
        for (mut column, range) in derivatives.col_iter_mut().zip(derivative_ranges(problem)?) {
            if column.norm_max() <= ROUNDING * range {
                column.fill(0.0);
            }
        }
        Ok(Some(values))
    }
}

/// Refuses a guarantee where nothing bounds a gradient.
pub(crate) fn check_guarantee(problem: &Problem) -> Result<(), Refusal> {
    match &problem.bound.facts().angles {
        Angles::Formula(obstacle) if problem.request.needs_guarantee => {
            Err(Refusal::Other(Error::Setting(format!(
                "the setting `epsilon` needs a bound on the gradient, and there is none, as {} has \
             an angle that is not affine in the parameters; use the setting `samples`",
                obstacle.origin()
            ))))
        }
        Angles::Formula(_) | Angles::Affine => Ok(()),
    }
}

/// The cost of a sample, if the gradient of each row takes so many operations and all take so many bytes.
pub(crate) fn cost_of_draw(problem: &Problem, a_row: f64, bytes: u64) -> Result<Cost> {
    let bound = problem.tallied()?.bound;
    let (rows, a_pair) = (bound.rows() as f64, A_PAIR + A_PRODUCT * bound.derivatives() as f64);
    let operations = rows * a_row + rows * rows / 2.0 * a_pair;
    Ok(with_features(
        problem,
        Cost { operations, features: 0.0, bytes: Sums::bytes(bound.rows()) + bytes },
        a_row,
    ))
}

/// The memory of the derivatives of one draw.
pub(crate) fn bytes_of_draw(bound: &Bound, inputs: &DistinctInputs) -> u64 {
    BYTES_A_DERIVATIVE * (inputs.rows.len() * bound.parameters()) as u64
}

/// The variances from the `gradient` of a row at some θ, which takes so many `operations`. Half the
/// squared difference of two independent derivatives estimates their variance, whatever their mean.
pub(crate) fn variances_of(
    problem: &Problem,
    default_samples: u64,
    operations: f64,
    budget: &Budget,
    gradient: impl Fn(&[f64], usize) -> Result<Evaluation> + Sync,
) -> Result<Variances> {
    let plan =
        Plan { default_samples, per_task: 1, operations: 2.0 * operations, step: f64::INFINITY };
    variances::sample(
        problem,
        plan,
        budget,
        |task: u64, row: usize, estimates: &mut [Estimates]| {
            let at = |draw: u64| gradient(&problem.draw(draw), row).map(|found| found.gradient);
            for (estimates, (first, second)) in
                estimates.iter_mut().zip(at(2 * task)?.into_iter().zip(at(2 * task + 1)?))
            {
                estimates
                    .add((first - second).powi(2) / 2.0, (first * first + second * second) / 2.0);
            }
            Ok(())
        },
    )
}

/// The simulator of a problem.
pub(crate) fn simulator<S: Simulator + 'static>(problem: &Problem) -> Result<Arc<S>> {
    problem.compiled(|| {
        let simulator = S::new(&problem.bound, &problem.resources())?;
        problem.memory().check(simulator.cost().held, simulator.cost().bytes)?;
        Ok(simulator)
    })
}

/// The same for results whose error bars hold only the noise of sampling, so that it must drop nothing.
fn exact<S: Simulator + 'static>(problem: &Problem) -> Result<Arc<S>> {
    let simulator = simulator::<S>(problem)?;
    let cause = || {
        format!(
            "the simulator `{}` is not exact on this circuit; use another method",
            simulator.name()
        )
    };
    if simulator.is_exact() { Ok(simulator) } else { Err(Error::Setting(cause())) }
}

/// Samples whole gradients at real θ.
#[derive(Debug)]
struct Draws<S> {
    simulator: Arc<S>,
    problem: Problem,
    inputs: DistinctInputs,
    /// The memory beside the tally, and what one draw takes of it.
    memory: Memory,
    bytes: u64,
}

impl<S: Simulator> Draws<S> {
    fn draw(&self, number: u64) -> Result<Sample> {
        let theta = self.problem.draw(number);
        Ok(Sample::of_gradients(&in_tasks(&*self.simulator, &self.inputs.rows, |rows| {
            self.simulator.gradients(&theta, rows)
        })?))
    }
}

/// What `evaluate` gives for each of some `rows`, which are shared among the threads.
fn in_tasks<T: Send>(
    simulator: &impl Simulator,
    rows: &[usize],
    evaluate: impl Fn(&[usize]) -> Result<Vec<T>, qnn_sim::Error> + Send + Sync,
) -> Result<Vec<T>> {
    let cost = simulator.cost();
    let rows_a_task = match cost.fills_threads {
        true => 1,
        false => ((LEAST_TASK / cost.operations.max(1.0)) as usize)
            .max(1)
            .next_multiple_of(ROWS_IN_LANES),
    };
    let found = rows.par_chunks(rows_a_task).map(evaluate).collect::<Result<Vec<_>, _>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// The same networks as features.
#[derive(Debug)]
struct Simulated<S> {
    simulator: Arc<S>,
    problem: Problem,
    threads: Arc<Threads>,
}

impl<S: Simulator> Networks for Simulated<S> {
    fn evaluate(&self, quantities: &[Quantity], rows: &[usize]) -> Result<Mat<f64>> {
        let (simulator, theta) = (&*self.simulator, self.problem.draw(quantities[0].sample));
        if let [Quantity { parameter: None, .. }] = quantities {
            let values = self
                .threads
                .install(|| in_tasks(simulator, rows, |rows| simulator.values(&theta, rows)))?;
            return Ok(Mat::from_fn(rows.len(), 1, |row, _| values[row]));
        }
        let mut values = Mat::zeros(rows.len(), quantities.len());
        for strip in strips(0..rows.len(), ROWS_AT_ONCE) {
            let gradients = || {
                in_tasks(simulator, &rows[strip.clone()], |rows| simulator.gradients(&theta, rows))
            };
            values
                .get_mut(strip.clone(), ..)
                .copy_from(pick(quantities, &self.threads.install(gradients)?));
        }
        Ok(values)
    }

    fn operations(&self) -> f64 {
        self.simulator.cost().operations
    }
}

impl<S: Simulator> Sampler for Draws<S> {
    fn width(&self) -> u64 {
        1
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>> {
        let centres = Centres::Constant { inputs: self.inputs.rows.len() };
        Ok(Box::new(GradientTally::new(problem, self.inputs.places.clone(), centres)?))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        let tally: &mut GradientTally = of_kind_mut(tally)?;
        let draws = blocks.iter().map(|block| (block.index, block.index));
        self.memory.install(self.bytes, || {
            tally.add_samples(draws, self.problem.request.simd, |&number| self.draw(number))
        })?
    }
}

#[cfg(test)]
mod tests {
    use qnn_circuit::pauli::PauliWord;
    use qnn_circuit::{Circuit, Distribution, Model};
    use qnn_sim::Resources;
    use qntk_kernel::Context;

    use super::*;
    use crate::Request;

    const BYTES: u64 = 1 << 20;

    /// A simulator whose derivative is the size of the pool on which it runs.
    #[derive(Debug)]
    struct PoolSize<const IS_EXACT: bool>(Arc<Bound>);

    impl<const IS_EXACT: bool> Simulator for PoolSize<IS_EXACT> {
        fn new(bound: &Arc<Bound>, _: &Resources) -> Result<Self, qnn_sim::Error> {
            Ok(Self(Arc::clone(bound)))
        }

        fn bound(&self) -> &Bound {
            &self.0
        }

        fn name(&self) -> &'static str {
            "pool-size"
        }

        fn cost(&self) -> qnn_sim::Cost {
            qnn_sim::Cost { operations: 1.0, bytes: BYTES, held: "states", fills_threads: false }
        }

        fn is_exact(&self) -> bool {
            IS_EXACT
        }

        fn gradients(&self, _: &[f64], _: &[usize]) -> Result<Vec<Evaluation>, qnn_sim::Error> {
            let gradient = vec![rayon::current_num_threads() as f64 / 4.0];
            Ok(vec![Evaluation { value: 0.0, gradient }])
        }
    }

    /// The derivative of one sample, with memory for so many `states` and on three threads.
    fn derivative(engine: &dyn Engine, states: u64) -> Result<f64, Error> {
        let mut circuit = Circuit::new(1, 0);
        circuit.trainable(PauliWord::y(0));
        let bound = Model::new(circuit, PauliWord::z(0))?.bind(&[[]])?;
        // Half a state is for the sums, and a third on top for the program.
        let context = Context::default().with_memory((2 * states + 1) * BYTES * 2 / 3);
        let request = Request { context, ..Request::default() };
        let problem = Problem::new(bound, vec![Distribution::FULL_TURN], request)?;
        let Outcome::Sampling(sampler) = engine.run(&problem, &Budget::new(Cost::default()))?
        else {
            panic!("it samples");
        };
        let mut tally = sampler.tally(&problem)?;
        let taken = crate::Taken { samples: 1, seed: 0, rare_draw: 0.0 };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(|| sampler.sample(&[SampleBlock { index: 0, lanes: 0..1 }], &mut *tally))?;
        Ok(tally.into_solution(taken).block(0..1, 0..1)?.ntk[(0, 0)].sqrt())
    }

    #[test]
    fn it_takes_fewer_threads_to_fit_the_memory_and_no_simulator_that_drops_anything() {
        for (states, threads) in [(100, 3.0), (2, 2.0), (1, 1.0)] {
            let found = derivative(&MonteCarlo::<PoolSize<true>>::ENGINE, states).unwrap();
            assert_eq!((4.0 * found).round(), threads);
        }
        let refusal = derivative(&MonteCarlo::<PoolSize<false>>::ENGINE, 100).unwrap_err();
        assert!(refusal.to_string().contains("`pool-size` is not exact"), "{refusal}");
    }
}
