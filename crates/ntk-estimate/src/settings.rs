use std::fmt;
use std::str::FromStr;

use qnn_circuit::Init;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A way to compute the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The cheapest that is right, by a count of operations that is the same on every machine.
    #[default]
    Auto,
    /// Algorithm 1's average over Clifford points, bit-sliced. For the clifford and product classes.
    Sample,
    /// No sampling, within a memory budget. For the clifford and product classes.
    Exact,
    /// Real θ and a state vector on each light cone. For every class and initialisation.
    Statevector,
    /// Algorithm 1 as printed, with two simulations for each derivative. For the clifford class.
    ParameterShift,
}

const NAMES: [(Method, &str); 5] = [
    (Method::Auto, "auto"),
    (Method::Sample, "sample"),
    (Method::Exact, "exact"),
    (Method::Statevector, "statevector"),
    (Method::ParameterShift, "parameter-shift"),
];

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        NAMES.iter().find(|entry| entry.1 == text).map(|entry| entry.0).ok_or_else(|| {
            let names = NAMES.map(|entry| entry.1).join(", ");
            Error::Setting(format!("`{text}` is no method; choose one of {names}"))
        })
    }
}

/// How to estimate a kernel. They are checked when the work starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The method, by default [`Method::Auto`].
    pub method: Method,
    /// Exactly this many samples. The default is 16,384, or 256 for state vectors.
    pub samples: Option<u64>,
    /// In place of `samples`: sample until every entry of K is this close to the truth.
    pub epsilon: Option<f64>,
    /// The probability with which that may fail, by default 0.05.
    pub delta: f64,
    /// The seed, by default 0. It fixes the result, whatever the threads and shards.
    pub seed: u64,
    /// The distribution of θ, by default uniform.
    pub init: Init,
    /// The bytes that tables and sums may take, by default 4 GB.
    pub memory: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            samples: None,
            epsilon: None,
            delta: 0.05,
            seed: 0,
            init: Init::Uniform,
            memory: 4_000_000_000,
        }
    }
}

macro_rules! setters {
    ($($setter:ident $field:ident: $type:ty),*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $setter(self, $field: $type) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl Settings {
    /// The most samples in one run.
    pub const MAX_SAMPLES: u64 = 1 << 40;

    setters!(
        with_method method: Method,
        with_samples samples: u64,
        with_epsilon epsilon: f64,
        with_delta delta: f64,
        with_seed seed: u64,
        with_init init: Init,
        with_memory memory: u64
    );

    pub(crate) fn samples_for(&self, method: Method) -> u64 {
        self.samples.unwrap_or(if method == Method::Statevector { 256 } else { 16_384 })
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let Self { method, samples, epsilon, delta, init, .. } = *self;
        init.draw(0, 0, 0)?;
        Err(Error::Setting(match (samples, epsilon) {
            (Some(_), Some(_)) => "give either a number of samples or an epsilon, not both".into(),
            (Some(samples), _) if !(1..=Self::MAX_SAMPLES).contains(&samples) => {
                format!("the number of samples is {samples}, but it must be from 1 to 2^40")
            }
            (_, Some(epsilon)) if !(epsilon > 0.0 && epsilon.is_finite()) => {
                format!("epsilon is {epsilon}, but it must be positive and finite")
            }
            _ if !(delta > 0.0 && delta < 1.0) => {
                format!("delta is {delta}, but it must lie between 0 and 1")
            }
            _ if init != Init::Uniform && !matches!(method, Method::Auto | Method::Statevector) => {
                format!(
                    "the method `{method}` needs uniform parameters; for {init} use `statevector`"
                )
            }
            _ => return Ok(()),
        }))
    }
}
