//! Plain Monte Carlo: the mean of the empirical kernels of real networks at drawn θ, on any simulator.

use std::marker::PhantomData;
use std::sync::Arc;

use qnn_circuit::bound::Angles;
use qnn_sim::{Evaluation, Resources, Simulator};
use qntk_kernel::Mat;
use qntk_kernel::context::Memory;
use qntk_kernel::faer::RowRef;
use rayon::prelude::*;

use crate::gradients::inputs::DistinctInputs;
use crate::gradients::ranges::{derivative_ranges, network_variance};
use crate::gradients::sums::Sums;
use crate::gradients::tally::{Centres, GradientTally, Sample};
use crate::gradients::variances::{self, Estimates, Plan};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Outcome, Problem, Refusal, Result, Role, Takes,
    Variances,
};

/// Each sample is a whole network, so a few hundred already give errors of some percent.
const DEFAULT_SAMPLES: u64 = 256;

/// The operations that each pair of rows takes in one sample: for itself, and for a parameter.
const A_PAIR: f64 = 0.5;
const A_PRODUCT: f64 = 0.025;

/// A simulator leaves a derivative below this share of its range where the true one is zero.
const ROUNDING: f64 = 1e-14;

/// Progress on one network is reported after this many rows.
const ROWS_A_REPORT: usize = 64;

/// The rows that one task takes through a narrow network together, which fill the SIMD lanes twice.
const ROWS_A_TASK: usize = 8;

/// A derivative is held with its parameter's number twice over, and then in a sample.
const BYTES_A_DERIVATIVE: u64 = 40;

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
        if let Angles::Formula(obstacle) = &problem.bound.facts().angles
            && problem.request.needs_guarantee
        {
            return Err(Refusal::Other(Error::Setting(format!(
                "the setting `epsilon` needs a bound on the gradient, and there is none, as {} has \
                 an angle that is not affine in the parameters; use the setting `samples`",
                obstacle.origin()
            ))));
        }
        simulator::<S>(problem).map(|_| accepted).map_err(Refusal::Other)
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let (bound, a_row) = (&problem.bound, simulator::<S>(problem)?.cost());
        let (rows, a_pair) = (bound.rows() as f64, A_PAIR + A_PRODUCT * bound.derivatives() as f64);
        Ok(Cost {
            operations: rows * a_row.operations + rows * rows / 2.0 * a_pair,
            features: 0.0,
            bytes: Sums::bytes(bound.rows()) + a_row.bytes,
        })
    }

    fn effort(&self, problem: &Problem) -> Result<f64> {
        Ok(self.cost(problem)?.operations * network_variance(&problem.bound))
    }

    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    fn run(&self, problem: &Problem, _: &Budget) -> Result<Outcome> {
        let (simulator, inputs) = (simulator::<S>(problem)?, DistinctInputs::new(&problem.bound));
        let derivatives = (inputs.rows.len() * problem.bound.parameters()) as u64;
        let bytes = simulator.cost().bytes + BYTES_A_DERIVATIVE * derivatives;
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

    /// Half the squared difference of two independent derivatives estimates their variance,
    /// whatever their mean.
    fn gradient_variances(&self, problem: &Problem, _: &Budget) -> Result<Option<Variances>> {
        let simulator = simulator::<S>(problem)?;
        let plan = Plan { default_samples: DEFAULT_SAMPLES, per_task: 1, step: f64::INFINITY };
        let task = |task: u64, row: usize, estimates: &mut [Estimates]| {
            let gradient = |draw: u64| {
                exact(&*simulator, &problem.draw(draw), &[row])
                    .map(|mut found| found.swap_remove(0).gradient)
            };
            let pairs = gradient(2 * task)?.into_iter().zip(gradient(2 * task + 1)?);
            for (estimates, (first, second)) in estimates.iter_mut().zip(pairs) {
                let square = (first * first + second * second) / 2.0;
                estimates.add((first - second).powi(2) / 2.0, square);
            }
            Ok(())
        };
        let sample = || variances::sample(problem, plan, task);
        problem.memory().install(simulator.cost().bytes, sample)?.map(Some)
    }

    fn one_network(
        &self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        let (simulator, theta) = (simulator::<S>(problem)?, problem.draw(0));
        let (all, mut values) = (Vec::from_iter(0..derivatives.nrows()), Vec::new());
        for rows in all.chunks(ROWS_A_REPORT) {
            problem.report(rows[0] as u64, all.len() as u64)?;
            problem.request.context.spend(simulator.cost().operations * rows.len() as f64);
            let each = rows.par_iter().map(|&row| exact(&*simulator, &theta, &[row]));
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

/// The simulator of a problem. Its callers share draws among the threads.
fn simulator<S: Simulator + 'static>(problem: &Problem) -> Result<Arc<S>> {
    let explain = |error| match (error, problem.bound.facts().clifford_obstacle()) {
        (qnn_sim::Error::Circuit(cause), Some(obstacle)) => {
            Error::NoMethod { obstacle: Box::new(obstacle.clone()), cause }
        }
        (error, _) => error.into(),
    };
    problem.compiled(|| {
        let (context, simd) = (problem.request.context.clone(), problem.request.simd);
        let resources = Resources { context, simd, uses_threads: false };
        let simulator = S::new(&problem.bound, &resources).map_err(explain)?;
        problem.memory().check(simulator.cost().held, simulator.cost().bytes)?;
        Ok(simulator)
    })
}

/// The values and gradients of some rows. The error bars hold only the noise of sampling, so a
/// simulator must drop nothing.
fn exact(simulator: &impl Simulator, theta: &[f64], rows: &[usize]) -> Result<Vec<Evaluation>> {
    if simulator.error(theta, rows)? != Some(0.0) {
        let name = simulator.name();
        let cause =
            format!("the simulator `{name}` is not exact on this circuit; use another method");
        return Err(Error::Setting(cause));
    }
    Ok(simulator.gradients(theta, rows)?)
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
        let sparse = |Evaluation { value, gradient }| {
            let derivatives =
                gradient.into_iter().enumerate().filter(|(_, derivative)| *derivative != 0.0);
            (value, derivatives.collect::<Vec<_>>())
        };
        let task = |rows: &[usize]| {
            Ok(exact(&*self.simulator, &theta, rows)?.into_iter().map(sparse).collect())
        };
        let rows_a_task = if self.simulator.cost().fills_threads { 1 } else { ROWS_A_TASK };
        let tasks = self.inputs.rows.par_chunks(rows_a_task);
        let at: Vec<_> = tasks.map(task).collect::<Result<Vec<Vec<_>>>>()?.concat();
        Ok(Sample::new(at.iter().map(|(value, derivatives)| (*value, &derivatives[..]))))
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
    use qnn_circuit::{Bound, Circuit, Distribution, Model};
    use qntk_kernel::Context;

    use super::*;
    use crate::Request;

    const BYTES: u64 = 1 << 20;

    /// A simulator whose derivative is the size of the pool on which it runs.
    #[derive(Debug)]
    struct PoolSize<const IS_EXACT: bool>;

    impl<const IS_EXACT: bool> Simulator for PoolSize<IS_EXACT> {
        fn new(_: &Arc<Bound>, _: &Resources) -> Result<Self, qnn_sim::Error> {
            Ok(Self)
        }

        fn name(&self) -> &'static str {
            "pool-size"
        }

        fn cost(&self) -> qnn_sim::Cost {
            qnn_sim::Cost { operations: 1.0, bytes: BYTES, held: "states", fills_threads: false }
        }

        fn error(&self, _: &[f64], _: &[usize]) -> Result<Option<f64>, qnn_sim::Error> {
            Ok(IS_EXACT.then_some(0.0))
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
