mod last_layer;
mod start;

pub use last_layer::LastLayer;
use ntk_engines::Method;
use qnn_circuit::Init;
use qnn_sim::{Resources, SimulatorChoice};
use qntk_kernel::Context;
use qntk_kernel::context::Memory;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A distribution for the parameters of one family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FamilyInit {
    /// The name before the indices: `w` covers `w`, `w3`, `w_3` and `w[3, 1]`, and `w[3]` the last three.
    pub family: String,
    /// The distribution.
    pub init: Init,
}

/// How to estimate a kernel. They are checked when the work starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The method, by default [`Method::Auto`].
    pub method: Method,
    /// Exactly this many samples. A method that is named takes 16,384 by default, or 256 with real
    /// networks or sums of Pauli strings, or 262,144 walkers.
    pub samples: Option<u64>,
    /// In place of `samples`: work until the rms error of K is this share of its rms entry, or for
    /// about half a minute. If neither is given, nor an epsilon, [`Method::Auto`] aims at 0.01.
    pub precision: Option<f64>,
    /// In place of `samples`: sample until every entry of K is this close to the truth.
    pub epsilon: Option<f64>,
    /// The probability with which that may fail, by default 0.05.
    pub delta: f64,
    /// The seed, by default 0. It fixes the result, whatever the threads and shards.
    pub seed: u64,
    /// The distribution of θ, by default uniform.
    pub init: Init,
    /// Other distributions for some families of parameters. A narrower family overrules a wider one.
    ///
    /// The families `readout` and `bias` are the weights of a readout and the biases.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[setters(skip)]
    pub families: Vec<FamilyInit>,
    /// One number for each parameter, in declared order, which is added to its draw.
    ///
    /// The weights of a readout, output after output, and the biases may follow. They then start
    /// just there, unless their families have distributions too.
    ///
    /// It changes nothing where the draw is uniform and the network has the period 2π in each
    /// parameter, as it has in all classes but [`Shared`](qnn_circuit::Class::Shared).
    pub centre: Option<Vec<f64>>,
    /// What simulates the real networks that are evaluated or trained, by default the cheapest.
    pub simulator: SimulatorChoice,
    /// The most Pauli words that the propagation of a real network keeps at a time. By default they
    /// grow until the result has its precision, or the budget ends.
    pub words: Option<usize>,
    /// The most explicit features to which the sampled kernel of a fit is thinned. By default they are as
    /// many as a solve on its training rows takes in under a minute, and a fit on few rows keeps them all.
    pub max_features: Option<usize>,
    /// The bytes that tables and sums may take, by default 4 GB.
    pub memory: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            samples: None,
            precision: None,
            epsilon: None,
            delta: 0.05,
            seed: 0,
            init: Init::Uniform,
            families: Vec::new(),
            centre: None,
            simulator: SimulatorChoice::Auto,
            words: None,
            max_features: None,
            memory: Memory::DEFAULT_BYTES,
        }
    }
}

impl Settings {
    /// The most samples in one run.
    pub const MAX_SAMPLES: u64 = 1 << 40;

    /// The most words that may be asked for.
    const MAX_WORDS: usize = 1 << 28;

    /// What [`Method::Auto`] aims at if nothing else is asked for.
    pub(crate) const DEFAULT_PRECISION: f64 = 0.01;

    /// The [precision](crate::Estimate::precision) that an estimate aims at, if any.
    pub fn aim(&self) -> Option<f64> {
        let is_open =
            self.method == Method::Auto && self.samples.is_none() && self.epsilon.is_none();
        self.precision.or(is_open.then_some(Self::DEFAULT_PRECISION))
    }

    /// What a simulator of real networks may use.
    ///
    /// # Errors
    /// If the precision or the words are out of range, or do not go with the simulator.
    pub fn resources(&self, context: &Context) -> Result<Resources> {
        self.check_precision()?;
        self.check_words()?;
        let precision = self.precision.unwrap_or(Self::DEFAULT_PRECISION);
        Ok(Resources {
            context: context.clone(),
            words: self.words,
            precision,
            ..Resources::default()
        })
    }

    fn check_words(&self) -> Result<()> {
        Err(Error::Setting(match (self.words, self.simulator) {
            (Some(words), _) if !(1..=Self::MAX_WORDS).contains(&words) => {
                format!("the number of words is {words}, but it must be from 1 to 2^28")
            }
            (Some(_), SimulatorChoice::Statevector) => {
                "state vectors keep no Pauli words; leave out the setting `words`, or use the setting \
                 `simulator = propagation`".into()
            }
            _ => return Ok(()),
        }))
    }

    fn check_precision(&self) -> Result<()> {
        let Some(precision) = self.precision else { return Ok(()) };
        Err(Error::Setting(if !(precision > 0.0 && precision < 1.0) {
            format!(
                "the precision is {precision}, but it must lie between 0 and 1, as 0.01 does for 1%"
            )
        } else if self.samples.is_some() || self.epsilon.is_some() {
            "give only one of a precision, a number of samples and an epsilon".into()
        } else {
            return Ok(());
        }))
    }

    /// Checks the settings for a model with these parameter `names`.
    pub(crate) fn check(&self, names: &[String]) -> Result<()> {
        let Self { samples, epsilon, delta, .. } = *self;
        self.distributions(names)?;
        self.check_words()?;
        self.check_precision()?;
        Err(Error::Setting(match (samples, epsilon) {
            (Some(_), Some(_)) => "give either a number of samples or an epsilon, not both".into(),
            (Some(samples), _) if !(1..=Self::MAX_SAMPLES).contains(&samples) => {
                format!("the number of samples is {samples}, but it must be from 1 to 2^40")
            }
            (_, Some(epsilon)) if !(epsilon > 0.0 && epsilon.is_finite()) => {
                format!("epsilon is {epsilon}, but it must be positive and finite")
            }
            _ if self.max_features == Some(0) => {
                "the largest number of features is 0, but it must be at least 1".into()
            }
            _ if !(delta > 0.0 && delta < 1.0) => {
                format!("delta is {delta}, but it must lie between 0 and 1")
            }
            _ => return Ok(()),
        }))
    }
}
