//! The ways to compute a kernel. Each is an [`Engine`] in a module of its own, and a line of the
//! [list]. The [choice] among them follows from what they say of themselves.

pub(crate) mod chain;
pub(crate) mod choice;
pub(crate) mod faint;
pub(crate) mod gradients;
pub(crate) mod list;
mod pairs;
pub(crate) mod paths;
pub(crate) mod point;
pub(crate) mod population;
pub(crate) mod statevector;
mod sums;
mod sweep;
mod turns;

use std::fmt::Debug;
use std::sync::Arc;

use qnn_circuit::Obstacle;

use crate::estimate::solution::Solution;
use crate::problem::Problem;
use crate::run::tally::{DEFAULT_SAMPLES, Sampler};
use crate::{Error, Method};

/// The operations of a [`Cost`] that take about a second. Nothing faster is sought for such work.
pub(crate) const QUICK: f64 = 1e8;

/// A way to compute K, K₀ and m. The other functions are called only on a problem that it suits.
pub(crate) trait Engine: Debug + Sync {
    /// The name under which users ask for it. Of the engines of one method, the first in the list
    /// that suits a problem serves.
    fn method(&self) -> Method;

    /// How `auto` treats it.
    fn role(&self) -> Role;

    /// Whether it would give the right answer, and why not. This must be quick.
    fn suits(&self, problem: &Problem) -> Result<(), Refusal>;

    /// What one sample costs, or an exact result. An exact engine that cannot foresee its operations
    /// gives none, and counts them against its budget as it works.
    fn cost(&self, problem: &Problem) -> Result<Cost, Error>;

    /// The operations of one sample times its variance, relative to the square of the kernel. That
    /// is in proportion to the time for any accuracy.
    fn effort(&self, problem: &Problem) -> Result<f64, Error> {
        Ok(self.cost(problem)?.operations)
    }

    /// The samples that it takes unless the settings say otherwise.
    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    /// Its exact result, or its sampler.
    ///
    /// An exact engine fails with [`Error::ExactBudget`] once it passes the `budget`.
    fn begin(&self, problem: &Problem, budget: Cost) -> Result<Outcome, Error>;

    /// The variance of each parameter's derivative, averaged over the inputs.
    fn gradient_variances(&self, problem: &Problem) -> Result<Variances, Error>;
}

/// How `auto` treats an engine. It takes a sampler of the first role that has one for the problem,
/// and the cheapest if there are several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It takes no samples. `auto` lets it try for as long as sampling would take.
    Exact,
    /// It samples Clifford points, bit-sliced, which no other sampler comes near.
    Sliced,
    /// It samples a wider class of circuits.
    General,
    /// It rounds, and errs by a share of the kernel however small that is. `auto` turns to it when
    /// samples would take long.
    Rounded,
    /// Its samples depend on one another, so they cannot be saved or split. It is `auto`'s last resort.
    Resampled,
    /// It is there to check the others, and runs only when asked for.
    Reference,
}

impl Role {
    /// Whether its engines give a [`Sampler`], and not a result at once.
    pub(crate) fn samples_in_steps(self) -> bool {
        match self {
            Self::Sliced | Self::General | Self::Reference => true,
            Self::Exact | Self::Rounded | Self::Resampled => false,
        }
    }
}

/// Why an engine does not suit a problem.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// It would get this gate wrong.
    Gate(Obstacle),
    /// It needs uniform parameters.
    Init,
    /// It cannot take what these words describe.
    Described(String),
    /// A later engine of its method takes such circuits.
    LeftToAnother,
    /// Any other reason.
    Other(Error),
}

/// What some work takes, or what it may take. The counts are the same on every machine.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    /// Operations of about ten nanoseconds each.
    pub(crate) operations: f64,
    /// Features to be kept, each of which takes a product for every pair of rows.
    pub(crate) features: f64,
    pub(crate) bytes: u64,
}

impl Cost {
    /// A budget that bounds only the memory.
    pub(crate) fn within(bytes: u64) -> Self {
        Self { operations: f64::INFINITY, features: f64::INFINITY, bytes }
    }

    /// Whether an exact engine has given its operations in advance.
    pub(crate) fn is_foreseen(&self) -> bool {
        self.operations > 0.0
    }

    pub(crate) fn fits(&self, budget: &Self) -> bool {
        self.operations <= budget.operations
            && self.features <= budget.features
            && self.bytes <= budget.bytes
    }
}

/// What an engine gives.
#[derive(Debug)]
pub(crate) enum Outcome {
    Solved(Arc<dyn Solution>),
    Sampling(Box<dyn Sampler>),
}

/// For each parameter, the variance of its derivative and the standard error of that.
#[derive(Debug)]
pub(crate) struct Variances {
    pub(crate) values: Vec<f64>,
    pub(crate) stderr: Vec<f64>,
    /// The mean squares of the derivatives, unless their means are zero.
    pub(crate) mean_squares: Option<MeanSquares>,
    /// All are in units of 2 to these powers, if there are any.
    pub(crate) exponents: Vec<i64>,
    /// What gave them, which need not be the method of the kernel, and from how many samples.
    pub(crate) method: Method,
    pub(crate) samples: u64,
}

impl Variances {
    pub(crate) fn exact(values: Vec<f64>) -> Self {
        let stderr = vec![0.0; values.len()];
        let (mean_squares, exponents) = (None, Vec::new());
        Self { values, stderr, mean_squares, exponents, method: Method::Exact, samples: 0 }
    }

    /// The mean squares, and their standard errors.
    pub(crate) fn squares(&self) -> (&[f64], &[f64]) {
        match &self.mean_squares {
            Some(MeanSquares { values, stderr }) => (values, stderr),
            None => (&self.values, &self.stderr),
        }
    }

    /// The power of 2 that is the unit of a parameter's numbers.
    pub(crate) fn exponent(&self, parameter: usize) -> f64 {
        self.exponents.get(parameter).map_or(0.0, |&exponent| exponent as f64)
    }

    /// One of a parameter's numbers as a plain double.
    pub(crate) fn plain(&self, parameter: usize, value: f64) -> f64 {
        // In two steps, as the power alone may be out of range where the product is not.
        let half = self.exponent(parameter) / 2.0;
        value * half.floor().exp2() * half.ceil().exp2()
    }
}

/// For each parameter, the mean square of its derivative and the standard error of that.
#[derive(Debug)]
pub(crate) struct MeanSquares {
    pub(crate) values: Vec<f64>,
    pub(crate) stderr: Vec<f64>,
}

impl MeanSquares {
    pub(crate) fn exact(values: Vec<f64>) -> Self {
        Self { stderr: vec![0.0; values.len()], values }
    }
}

/// Whether the average over θ may be taken over Clifford points (Proposition 1).
fn on_clifford_points(problem: &Problem) -> Result<(), Refusal> {
    if !problem.starts_uniform() {
        return Err(Refusal::Init);
    }
    let obstacle = problem.bound.facts().clifford_obstacle();
    obstacle.map_or(Ok(()), |obstacle| Err(Refusal::Gate(obstacle.clone())))
}
