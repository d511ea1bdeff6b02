//! What the planner asks of an engine.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use qnn_circuit::Obstacle;
use qntk_kernel::Mat;

use crate::{DEFAULT_SAMPLES, Error, Problem, Result, Sampler, Solution, Variances};

/// The most operations that open-ended work on one problem takes: about half a minute of one core.
pub const WORK_LIMIT: f64 = 3e9;

/// A way to compute K, K₀ and m. Its other functions are called only on a problem that it accepts.
#[expect(
    clippy::missing_errors_doc,
    reason = "all pass on the errors of the circuit and the context"
)]
pub trait Engine: Debug + Sync {
    /// How the planner treats it.
    fn role(&self) -> Role;

    /// Whether it would give the right answer, and why not. This must be quick.
    ///
    /// It begins with [`Takes::check`], and then refuses any other [fact](qnn_circuit::Bound::facts)
    /// or start that it cannot take.
    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal>;

    /// Its sampler, or else the best result that the `budget` buys. If that buys none, it fails with
    /// an error that [says so](Error::is_over_budget).
    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome>;

    /// What one sample costs, or an exact result. An engine that cannot foresee its operations gives
    /// none, and counts them against its budget as it works.
    fn cost(&self, _: &Problem) -> Result<Cost> {
        Ok(Cost::default())
    }

    /// The operations of one sample times its variance, relative to the square of the kernel. That
    /// is in proportion to the time for any accuracy. It may give infinity once it knows that it is
    /// above the effort `to_beat`, and does so if it should be the last resort.
    fn effort(&self, problem: &Problem, _to_beat: f64) -> Result<f64> {
        Ok(self.cost(problem)?.operations)
    }

    /// The samples that it takes unless it is told otherwise.
    fn default_samples(&self) -> u64 {
        DEFAULT_SAMPLES
    }

    /// The same for a run that aims at no precision, and so cannot make up for samples that are small.
    fn samples_of_a_fixed_run(&self, _: &Problem) -> Result<u64> {
        Ok(self.default_samples())
    }

    /// Whether its tally has sums for all pairs of rows. Where a problem [wants features](Problem::wants_features),
    /// it then samples on a few rows, and [`as_features`](Self::as_features) takes those draws to all.
    fn sums_pairs(&self) -> bool {
        false
    }

    /// More samples than this would only give features that are thinned out again.
    fn useful_samples(&self, _: &Problem) -> Result<u64> {
        Ok(u64::MAX)
    }

    /// For a problem that [wants features](Problem::wants_features): the kernel on all its rows, from
    /// what it has `found` with so many `samples`.
    fn as_features(
        &self,
        _: &Problem,
        found: Arc<dyn Solution>,
        _samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        Ok(found)
    }

    /// The most Pauli words that its real networks keep, if it drops any.
    fn words(&self, _: &Problem) -> Result<Option<usize>> {
        Ok(None)
    }

    /// The variance of each parameter's derivative, averaged over the inputs. If it has no way to
    /// them within the budget, the planner asks another engine.
    fn gradient_variances(&self, _: &Problem, _: &Budget) -> Result<Option<Variances>> {
        Ok(None)
    }

    /// For a start with no spread: the values of that one network, if it can find them. Their
    /// derivatives go into the matrix, which is rows × parameters.
    fn one_network(&self, _: &Problem, _: &mut Mat<f64>) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }
}

/// How the planner treats an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It takes no samples. `auto` lets it try for as long as sampling would take.
    Exact,
    /// It samples Clifford points, bit-sliced, which no other sampler comes near.
    BitSliced,
    /// It samples a wider class of circuits, by sums that may [outgrow](Error::SumBudget) the memory.
    Branching,
    /// It simulates real networks at drawn θ, at a cost that it foresees. `auto` takes the one of
    /// least [effort](Engine::effort) of these and the branching ones.
    Simulating,
    /// It truncates, and errs by a share of the kernel however small that is. `auto` turns to it when
    /// samples would take long.
    Truncating,
    /// Its samples depend on one another, so they cannot be saved or split. It is `auto`'s last resort.
    Resampling,
    /// It is there to check the others, and runs only when asked for.
    Reference,
}

impl Role {
    /// Whether its engines give a [`Sampler`], and not a result at once.
    pub fn samples_in_steps(self) -> bool {
        match self {
            Self::BitSliced | Self::Branching | Self::Simulating | Self::Reference => true,
            Self::Exact | Self::Truncating | Self::Resampling => false,
        }
    }
}

/// What an engine could overlook with no sign of it, and so must say that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Takes {
    /// Channels among the steps.
    pub noise: bool,
    /// Terms with [many projectors](qnn_circuit::Bound::projectors), beside the words.
    pub projectors: bool,
    /// More light cones than can be [held](qnn_circuit::Bound::check_cones).
    pub any_cones: bool,
}

/// Shows that a problem has passed [`Takes::check`], which alone makes one.
#[derive(Clone, Copy, Debug)]
pub struct Accepted(());

impl Takes {
    /// Checks a problem for what is not taken.
    ///
    /// # Errors
    /// The first such thing.
    pub fn check(self, problem: &Problem) -> Result<Accepted, Refusal> {
        let facts = problem.bound.facts();
        if let Some(projectors) = facts.projectors.as_ref().filter(|_| !self.projectors) {
            return Err(Refusal::Described(projectors.clone()));
        }
        if !self.any_cones {
            problem.bound.check_cones().map_err(|error| Refusal::Other(error.into()))?;
        }
        match facts.channels.first().filter(|_| !self.noise) {
            Some(origin) => Err(Refusal::Described(format!("noise, such as {origin}"))),
            None => Ok(Accepted(())),
        }
    }
}

/// Why an engine does not accept a problem.
#[derive(Debug)]
pub enum Refusal {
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
#[derive(Clone, Copy, Debug, Default, derive_more::AddAssign)]
pub struct Cost {
    /// Its [operations](qntk_kernel::context).
    pub operations: f64,
    /// Features to be kept, each of which takes a product for every pair of rows.
    pub features: f64,
    /// Its memory.
    pub bytes: u64,
}

impl Cost {
    /// A limit on the memory alone.
    pub fn within(bytes: u64) -> Self {
        Self { operations: f64::INFINITY, features: f64::INFINITY, bytes }
    }

    /// Whether an exact engine has given its operations in advance.
    pub fn is_foreseen(&self) -> bool {
        self.operations > 0.0
    }

    /// Whether no part of it is above the `limit`.
    pub fn fits(&self, limit: &Self) -> bool {
        self.operations <= limit.operations
            && self.features <= limit.features
            && self.bytes <= limit.bytes
    }
}

/// What one call of an engine may take, and what it has taken, also if it fails.
#[derive(Debug)]
pub struct Budget {
    /// The most that it may take.
    pub limit: Cost,
    /// For a [resampling](Role::Resampling) engine: its samples, in place of those of the request.
    pub samples: Option<u64>,
    spent: Mutex<f64>,
}

impl Budget {
    /// A budget of which nothing is spent.
    pub fn new(limit: Cost) -> Self {
        Self { limit, samples: None, spent: Mutex::new(0.0) }
    }

    /// Counts so many operations as done.
    pub fn spend(&self, operations: f64) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += operations;
    }

    /// The operations that are done.
    pub fn spent(&self) -> f64 {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What an engine gives.
#[derive(Debug)]
pub enum Outcome {
    /// Its result.
    Solved(Arc<dyn Solution>),
    /// What takes its samples, in steps that can be saved and split.
    Sampling(Box<dyn Sampler>),
}

/// Whether the average over θ may be taken over Clifford points (Proposition 1).
pub(crate) fn on_clifford_points(problem: &Problem) -> Result<(), Refusal> {
    if !problem.starts_uniform() {
        return Err(Refusal::Init);
    }
    let obstacle = problem.bound.facts().clifford_obstacle();
    obstacle.map_or(Ok(()), |obstacle| Err(Refusal::Gate(obstacle.clone())))
}
