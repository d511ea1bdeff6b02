//! Every simulator, and the choice among them.

use std::sync::Arc;

use qnn_circuit::Bound;

use crate::{Error, Resources, Simulator};

/// One kind of simulator: what makes it from a circuit.
pub type Prepare = fn(&Arc<Bound>, &Resources) -> Result<Box<dyn Simulator>, Error>;

/// Every simulator. Of those that cost the same, the earliest is chosen.
pub const SIMULATORS: &[Prepare] = &[prepare::<crate::statevector::Statevector>];

/// The [`Prepare`] of the simulator `S`.
///
/// # Errors
/// As [`Simulator::new`].
pub fn prepare<S: Simulator + 'static>(
    bound: &Arc<Bound>,
    resources: &Resources,
) -> Result<Box<dyn Simulator>, Error> {
    Ok(Box::new(S::new(bound, resources)?))
}

/// The simulator with the fewest operations, of those that take a circuit. One that fits the memory
/// comes before all that do not.
///
/// # Errors
/// The refusal of the first simulator, if none takes the circuit.
pub fn cheapest(bound: &Arc<Bound>, resources: &Resources) -> Result<Box<dyn Simulator>, Error> {
    let rank = |simulator: &dyn Simulator| {
        let cost = simulator.cost();
        (cost.bytes > resources.context.memory().left(), cost.operations)
    };
    let mut best = SIMULATORS[0](bound, resources);
    for prepare in &SIMULATORS[1..] {
        match (prepare(bound, resources), &best) {
            (Err(error @ Error::Kernel(qntk_kernel::Error::Cancelled)), _) => return Err(error),
            (Ok(rival), Ok(best)) if rank(&**best) <= rank(&*rival) => {}
            (Ok(rival), _) => best = Ok(rival),
            (Err(_), _) => {}
        }
    }
    best
}
