//! Every simulator, and the choice among them.

use std::sync::Arc;

use qnn_circuit::Bound;

use serde::{Deserialize, Serialize};

use crate::propagation::starts_from_a_product;
use crate::{Error, Propagation, Resources, Simulator, Statevector};

/// A simulator as users name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", parse_err_ty = qntk_kernel::Error, parse_err_fn = unknown)]
#[non_exhaustive]
pub enum SimulatorChoice {
    /// The [`cheapest`].
    #[default]
    Auto,
    /// See [`Statevector`].
    Statevector,
    /// See [`Propagation`].
    Propagation,
}

fn unknown(text: &str) -> qntk_kernel::Error {
    qntk_kernel::setting::unknown::<SimulatorChoice>("simulator", text)
}

impl SimulatorChoice {
    /// Every choice, with [`Auto`](Self::Auto) first. Of two that cost the same, that takes the earlier.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The simulator of a circuit.
    ///
    /// # Errors
    /// If it does not take the circuit.
    pub fn prepare(
        self,
        bound: &Arc<Bound>,
        resources: &Resources,
    ) -> Result<Box<dyn Simulator>, Error> {
        Ok(match self {
            Self::Auto => cheapest(bound, resources)?,
            Self::Statevector => match Statevector::new(bound, resources) {
                Err(Error::Circuit(cause)) if starts_from_a_product(bound) => {
                    return Err(Error::Unsuited(format!(
                        "{cause}, or use the setting `simulator = propagation`"
                    )));
                }
                simulator => Box::new(simulator?),
            },
            Self::Propagation => Box::new(Propagation::new(bound, resources)?),
        })
    }
}

/// The exact simulator with the fewest operations that fits the memory, or else one that truncates.
/// A fixed number of [words](Resources::words) asks for propagation, where that takes the circuit.
///
/// # Errors
/// The refusal of the first simulator, if none takes the circuit.
pub fn cheapest(bound: &Arc<Bound>, resources: &Resources) -> Result<Box<dyn Simulator>, Error> {
    if resources.words.is_some() && starts_from_a_product(bound) {
        return SimulatorChoice::Propagation.prepare(bound, resources);
    }
    let fits =
        |simulator: &dyn Simulator| simulator.cost().bytes <= resources.context.memory().left();
    let rank = |simulator: &dyn Simulator| {
        (!fits(simulator), !simulator.is_exact(), simulator.cost().operations)
    };
    let (first, others) = (SimulatorChoice::ALL[1], &SimulatorChoice::ALL[2..]);
    let (mut best, mut resources) = (first.prepare(bound, resources), resources.clone());
    for choice in others {
        if let Ok((false, false, operations)) = best.as_deref().map(rank) {
            resources.rival = resources.rival.min(operations);
        }
        match (choice.prepare(bound, &resources), &best) {
            (Err(error @ Error::Kernel(qntk_kernel::Error::Cancelled)), _) => return Err(error),
            (Ok(rival), Ok(best)) if rank(&**best) <= rank(&*rival) => {}
            (Ok(rival), _) => best = Ok(rival),
            (Err(_), _) => {}
        }
    }
    best
}
