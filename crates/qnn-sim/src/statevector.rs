use std::sync::Arc;

use qnn_circuit::simulation::Tuning;
use qnn_circuit::{Bound, Network};

use crate::{Cost, Error, Evaluation, Resources, Simulator, Weight, WeightedGradient};

/// The operations that a row takes for an amplitude's update, for a step and for a derivative.
const AN_UPDATE: f64 = 0.15;
const A_STEP: f64 = 2.5;
const A_DERIVATIVE: f64 = 6.0;

/// The rows of a weighted gradient share their angles and their sum, which leaves this much of the last two.
const AMONG_MANY: f64 = 0.2;

/// A state vector on each light cone, with gradients by the adjoint method. It is exact, and takes
/// every circuit without noise whose cones have at most [`Network::MAX_WIDTH`] qubits.
#[derive(Debug)]
pub struct Statevector {
    network: Network,
    cost: Cost,
}

pub(crate) fn cost(network: &Network, resources: &Resources) -> Cost {
    let beside =
        A_STEP * network.steps() as f64 + A_DERIVATIVE * network.bound().derivatives() as f64;
    let share = AMONG_MANY.max((resources.rows_at_once as f64).recip());
    Cost {
        operations: AN_UPDATE * network.updates() + share * beside,
        bytes: network.bytes(),
        held: "state vectors of this many qubits",
        fills_threads: network.is_wide(),
    }
}

impl Statevector {
    /// Its name, as reports give it.
    pub const NAME: &str = "statevector";
}

impl Simulator for Statevector {
    fn new(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        let Resources { simd, uses_threads, .. } = *resources;
        let tuning = Tuning { simd, uses_threads, ..Tuning::default() };
        let network = Network::tuned(Arc::clone(bound), tuning)?;
        Ok(Self { cost: cost(&network, resources), network })
    }

    fn bound(&self) -> &Bound {
        self.network.bound()
    }

    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn cost(&self) -> Cost {
        self.cost
    }

    fn gradients(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<Evaluation>, Error> {
        let found = self.network.values_and_gradients(theta, rows)?;
        Ok(found.into_iter().map(|(value, gradient)| Evaluation { value, gradient }).collect())
    }

    fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        Ok(self.network.values(theta, rows)?)
    }

    fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: &Weight<'_>,
    ) -> Result<WeightedGradient, Error> {
        let (values, gradient) = self.network.values_and_weighted_gradient(theta, rows, weight)?;
        Ok(WeightedGradient { values, gradient })
    }
}
