//! Real θ, and a state vector on each light cone.

use std::sync::Arc;

use clifford_sim::sliced::Simd;
use qnn_circuit::Network;
use qnn_circuit::bound::Angles;
use qnn_circuit::simulation::Tuning;
use qntk_kernel::context::Memory;
use rayon::prelude::*;

use super::gradients::inputs::DistinctInputs;
use super::gradients::ranges::network_variance;
use super::gradients::sums::Sums;
use super::gradients::tally::{Centres, GradientTally, Sample};
use super::gradients::variances::{self, Estimates, Plan};
use super::{Cost, Engine, Outcome, Refusal, Role, Variances};
use crate::problem::Problem;
use crate::run::shard::Stripe;
use crate::run::tally::{Layout, Sampler, Tally, of_kind_mut};
use crate::{Error, Method, Settings};

/// Each sample is a whole network, so a few hundred already give errors of some percent.
const LAYOUT: Layout = Layout { stripe: 1, default_samples: 256 };

/// The operations of a [`Cost`] in one sample. Each row takes them for an amplitude's update, for a
/// step and for a parameter. Each pair of rows takes them for itself and for a parameter.
const AN_UPDATE: f64 = 0.15;
const A_STEP: f64 = 2.5;
const A_SLOPE: f64 = 6.0;
const A_PAIR: f64 = 0.5;
const A_PRODUCT: f64 = 0.025;

/// The rows that one task takes through a narrow network together, which fill the SIMD lanes twice.
const ROWS_A_TASK: usize = 8;

/// A derivative is held with its parameter's number twice over, and then in a sample.
const BYTES_A_DERIVATIVE: u64 = 40;

/// The engine for every class and initialisation, on narrow cones.
#[derive(Debug)]
pub(crate) struct Statevector;

impl Engine for Statevector {
    fn method(&self) -> Method {
        Method::Statevector
    }

    fn role(&self) -> Role {
        Role::General
    }

    fn suits(&self, problem: &Problem) -> Result<(), Refusal> {
        problem.refuse_noise()?;
        if let (Angles::Formula(obstacle), Some(_)) =
            (&problem.bound.facts().angles, problem.settings().epsilon)
        {
            return Err(Refusal::Other(Error::Setting(format!(
                "the setting `epsilon` needs a bound on the gradient, and there is none, as {} has \
                 an angle that is not affine in the parameters; use the setting `samples`",
                obstacle.origin()
            ))));
        }
        network(problem).map(drop).map_err(Refusal::Other)
    }

    fn cost(&self, problem: &Problem) -> Result<Cost, Error> {
        let (bound, network) = (&problem.bound, network(problem)?);
        let ((updates, steps), rows) = ((network.updates(), network.steps()), bound.rows() as f64);
        let seen = bound.steps().iter().zip(bound.seen()).filter(|(_, seen)| **seen);
        let slopes =
            seen.flat_map(|(step, _)| step.parameters()).count().min(bound.parameters()) as f64;
        let a_row = AN_UPDATE * updates + A_STEP * steps as f64 + A_SLOPE * slopes;
        Ok(Cost {
            operations: rows * a_row + rows * rows / 2.0 * (A_PAIR + A_PRODUCT * slopes),
            features: 0.0,
            bytes: Sums::bytes(bound.rows()) + network.bytes(),
        })
    }

    fn effort(&self, problem: &Problem) -> Result<f64, Error> {
        Ok(self.cost(problem)?.operations * network_variance(&problem.bound))
    }

    fn default_samples(&self) -> u64 {
        LAYOUT.default_samples
    }

    fn begin(&self, problem: &Problem, _: Cost) -> Result<Outcome, Error> {
        let (network, inputs) = (network(problem)?, DistinctInputs::new(&problem.bound));
        let derivatives = (inputs.rows.len() * problem.bound.parameters()) as u64;
        let bytes = network.bytes() + BYTES_A_DERIVATIVE * derivatives;
        let sums = Sums::bytes(inputs.rows.len());
        problem.memory().check("the sums and gradients of this many rows", sums + bytes)?;
        Ok(Outcome::Sampling(Box::new(Draws {
            network,
            inputs,
            budget: problem.memory().beside(sums),
            bytes,
            settings: problem.settings().clone(),
            simd: problem.setup.simd,
        })))
    }

    /// Half the squared difference of two independent derivatives estimates their variance,
    /// whatever their mean.
    fn gradient_variances(&self, problem: &Problem) -> Result<Variances, Error> {
        let network = network(problem)?;
        let (method, default_samples) = (self.method(), LAYOUT.default_samples);
        let plan = Plan { method, default_samples, per_task: 1, step: f64::INFINITY };
        let task = |task: u64, row: usize, estimates: &mut [Estimates]| {
            let gradient = |draw: u64| network.gradient(&problem.draw(draw), row);
            let pairs = gradient(2 * task)?.into_iter().zip(gradient(2 * task + 1)?);
            for (estimates, (first, second)) in estimates.iter_mut().zip(pairs) {
                let square = (first * first + second * second) / 2.0;
                estimates.add((first - second).powi(2) / 2.0, square);
            }
            Ok(())
        };
        problem.memory().install(network.bytes(), || variances::sample(problem, plan, task))?
    }
}

/// The light cones of a problem, ready for state vectors. Its callers share draws among the threads.
pub(crate) fn network(problem: &Problem) -> Result<Arc<Network>, Error> {
    let explain = |cause| match problem.bound.facts().clifford_obstacle() {
        Some(obstacle) => Error::NoMethod { obstacle: Box::new(obstacle.clone()), cause },
        None => cause.into(),
    };
    problem.compiled(|| {
        let tuning = Tuning { simd: problem.setup.simd, uses_threads: false, ..Tuning::default() };
        let network = Network::tuned(Arc::clone(&problem.bound), tuning).map_err(explain)?;
        problem.memory().check("state vectors of this many qubits", network.bytes())?;
        Ok(network)
    })
}

/// Samples whole gradients at real θ.
#[derive(Debug)]
struct Draws {
    network: Arc<Network>,
    inputs: DistinctInputs,
    /// The memory beside the tally, and what one draw takes of it.
    budget: Memory,
    bytes: u64,
    settings: Settings,
    simd: Simd,
}

impl Draws {
    fn draw(&self, number: u64) -> Result<Sample, Error> {
        #[cfg(test)]
        tests::POOL_SIZES.lock().unwrap().push(rayon::current_num_threads());
        let theta = self.settings.draw(self.network.bound().parameter_names(), number)?;
        let sparse = |(value, gradient): (f64, Vec<f64>)| {
            let derivatives = gradient.into_iter().enumerate().filter(|(_, slope)| *slope != 0.0);
            (value, derivatives.collect::<Vec<_>>())
        };
        let task = |rows: &[usize]| {
            let found = self.network.values_and_gradients(&theta, rows)?;
            Ok(found.into_iter().map(sparse).collect())
        };
        let tasks =
            self.inputs.rows.par_chunks(if self.network.is_wide() { 1 } else { ROWS_A_TASK });
        let at: Vec<_> = tasks.map(task).collect::<Result<Vec<Vec<_>>, Error>>()?.concat();
        Ok(Sample::new(at.iter().map(|(value, derivatives)| (*value, &derivatives[..]))))
    }
}

impl Sampler for Draws {
    fn layout(&self) -> Layout {
        LAYOUT
    }

    fn tally(&self, problem: &Problem) -> Result<Box<dyn Tally>, Error> {
        let centres = Centres::Constant { inputs: self.inputs.rows.len() };
        Ok(Box::new(GradientTally::new(problem, self.inputs.places.clone(), centres)?))
    }

    fn sample(&self, stripes: &[Stripe], tally: &mut dyn Tally) -> Result<(), Error> {
        let tally: &mut GradientTally = of_kind_mut(tally)?;
        let draws = stripes.iter().map(|stripe| (stripe.index, stripe.index));
        self.budget.install(self.bytes, || {
            tally.add_samples(draws, self.simd, |&number| self.draw(number))
        })?
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use qnn_circuit::pauli::{Letter, PauliWord};
    use qnn_circuit::{Model, ansatz};
    use qntk_kernel::Mat;

    use super::*;
    use crate::Estimator;

    /// The threads of the pool on which each sample was drawn.
    pub(super) static POOL_SIZES: Mutex<Vec<usize>> = Mutex::new(Vec::new());

    #[test]
    fn state_vectors_take_fewer_threads_to_fit_the_memory_and_give_the_same_bits() {
        let circuit = ansatz::real_amplitudes(14, 1, ansatz::Encoding::Angle).unwrap();
        let term = PauliWord::new((0..14).map(|qubit| (qubit, Letter::X))).unwrap();
        let model = Model::new(circuit, term).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let run = |states: u64| {
            let settings = Settings::default().with_method(Method::Statevector).with_samples(4);
            // Half a state is for the sums, and a third on top for the program.
            let settings = settings.with_memory((2 * states + 1) * (48 << 13) * 4 / 3);
            let (estimator, inputs) = (Estimator::new(model.clone(), settings), Mat::ones(1, 14));
            let found = pool.install(|| estimator.estimate(inputs.as_ref())?.matrices()).unwrap();
            (found, std::mem::take(&mut *POOL_SIZES.lock().unwrap()))
        };
        let (plain, threads) = run(100);
        assert_eq!(threads, [3; 4]);
        assert_eq!(run(2), (plain.clone(), vec![2; 4]));
        assert_eq!(run(1), (plain, vec![1; 4]));
    }
}
