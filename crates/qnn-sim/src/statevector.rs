use std::sync::Arc;

use qnn_circuit::simulation::Tuning;
use qnn_circuit::{Bound, Network};

use crate::{Cost, Error, Evaluation, Resources, Simulator, Weight, WeightedGradient};

/// The operations that a row takes for an amplitude's update, for a step and for a derivative.
const AN_UPDATE: f64 = 0.15;
const A_STEP: f64 = 2.5;
const A_DERIVATIVE: f64 = 6.0;

/// A state vector on each light cone, with gradients by the adjoint method. It is exact, and takes
/// every circuit without noise whose cones have at most [`Network::MAX_WIDTH`] qubits.
#[derive(Debug)]
pub struct Statevector {
    network: Network,
    cost: Cost,
}

impl Simulator for Statevector {
    fn new(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        let Resources { simd, uses_threads, .. } = *resources;
        let tuning = Tuning { simd, uses_threads, ..Tuning::default() };
        let network = Network::tuned(Arc::clone(bound), tuning)?;
        let cost = Cost {
            operations: AN_UPDATE * network.updates()
                + A_STEP * network.steps() as f64
                + A_DERIVATIVE * bound.derivatives() as f64,
            bytes: network.bytes(),
            held: "state vectors of this many qubits",
            fills_threads: network.is_wide(),
        };
        Ok(Self { network, cost })
    }

    fn name(&self) -> &'static str {
        "statevector"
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
