//! From a bound model and settings to a method, and to its run or its exact result.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use clifford_sim::sliced::LANES;
use qnn_circuit::internal::{Column, Step};
use qnn_circuit::{Bound, Class, Init, Network};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::checkpoint::{Contents, Tally};
use crate::estimate::{Facts, Values};
use crate::gradients::{Engine, GradientTally, slope_ranges};
use crate::paths::{Budget, Paths, Sampler, Visible};
use crate::run::{Source, look_from};
use crate::shard::Ledger;
use crate::{Error, Estimate, Estimator, Guarantee, Method, Run, Shard, pairs};

/// `auto` always gives the exact method this much work, a fraction of a second.
const FREE_WORK: f64 = 3e7;

/// It also accepts this many multiplications, a second's worth, to form the exact matrix.
const FREE_PRODUCTS: f64 = 1e10;

pub(crate) struct Job<'a> {
    pub(crate) estimator: &'a Estimator,
    pub(crate) bound: Arc<Bound>,
    /// The paths, if they serve this circuit and the settings leave a use for them.
    pub(crate) paths: Option<Paths>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(estimator: &'a Estimator, bound: Bound) -> Self {
        let visible = Paths::visible(&bound);
        Self::seeing(estimator, bound, &visible)
    }

    pub(crate) fn seeing(estimator: &'a Estimator, bound: Bound, visible: &[Visible]) -> Self {
        let mut job = Self { estimator, bound: Arc::new(bound), paths: None };
        let wanted = !estimator.always_sweep && estimator.settings.method != Method::ParameterShift;
        if wanted && job.is_on_grid() && Paths::serve(&job.bound) {
            job.paths = Some(Paths::new(&job.bound, visible));
        }
        job
    }

    /// Whether the average over θ may be taken over Clifford points (Proposition 1).
    pub(crate) fn is_on_grid(&self) -> bool {
        let settings = &self.estimator.settings;
        self.bound.class() <= Class::Product
            && settings.init == Init::Uniform
            && settings.method != Method::Statevector
    }

    pub(crate) fn estimate(self) -> Result<Estimate, Error> {
        match self.exact()? {
            Some(estimate) => Ok(estimate),
            None => self.start()?.finish(),
        }
    }

    /// The exact result, if that is the method to use.
    pub(crate) fn exact(&self) -> Result<Option<Estimate>, Error> {
        let (bound, Estimator { settings, monitor, .. }) = (&self.bound, self.estimator);
        let budget = match settings.method {
            Method::Exact => {
                self.check_class(Method::Exact)?;
                Budget { work: f64::INFINITY, features: f64::INFINITY, bytes: settings.memory }
            }
            Method::Auto if self.is_on_grid() => self.budget_of_sampling(),
            _ => return Ok(None),
        };
        let values = match &self.paths {
            Some(paths) => paths.exact(budget, monitor).map(Values::Paths),
            None => pairs::exact(bound, budget, monitor).map(Box::new).map(Values::Exact),
        };
        let values = match values {
            Err(Error::ExactBudget { .. }) if settings.method == Method::Auto => return Ok(None),
            values => values?,
        };
        let certain = Guarantee { epsilon: 0.0, delta: settings.delta, operator_norm: 0.0 };
        Ok(Some(Estimate {
            facts: Facts::new(bound, Method::Exact, settings.seed),
            samples: 0,
            mean: match &self.paths {
                Some(paths) => paths.mean().to_vec(),
                None => {
                    (0..bound.rows()).into_par_iter().map(|row| pairs::mean(bound, row)).collect()
                }
            },
            mean_stderr: vec![0.0; bound.rows()],
            guarantee: settings.epsilon.map(|_| certain),
            values,
        }))
    }

    /// What sampling would cost, which is what `auto` lets the exact method try with.
    pub(crate) fn budget_of_sampling(&self) -> Budget {
        let settings = &self.estimator.settings;
        // A distant target must be announced early, so it earns the exact method no long try.
        let for_epsilon = settings.epsilon.map(|epsilon| epsilon.powi(-2).min(1e6));
        let samples = for_epsilon.unwrap_or(settings.samples_for(Method::Sample) as f64);
        let rows = self.bound.rows() as f64;
        let (work, features) = match &self.paths {
            Some(paths) => (paths.length() as f64 / 100.0, paths.groups() as f64 / 4.0),
            None => {
                let steps: usize = self.bound.cones().iter().map(|cone| cone.steps().len()).sum();
                (rows * (steps as f64 / 50.0 + rows / 4.0), 0.0)
            }
        };
        Budget {
            work: FREE_WORK.max(samples * work),
            features: (FREE_PRODUCTS / rows.powi(2)).min(1e6).max(samples * features),
            bytes: settings.memory,
        }
    }

    /// The method, if the work is sampled.
    pub(crate) fn sampling_method(&self) -> Result<Method, Error> {
        let method = match self.estimator.settings.method {
            Method::Auto if self.is_on_grid() => Method::Sample,
            Method::Auto => Method::Statevector,
            Method::Exact => {
                let cause = "the method `exact` takes no samples that could be saved or split; use `sample`";
                return Err(Error::Setting(cause.into()));
            }
            method => method,
        };
        self.check_class(method).map(|()| method)
    }

    fn check_class(&self, method: Method) -> Result<(), Error> {
        let widest = match method {
            Method::ParameterShift => Class::Clifford,
            Method::Sample | Method::Exact => Class::Product,
            Method::Auto | Method::Statevector => Class::Shared,
        };
        match self.bound.obstacle() {
            Some(obstacle) if obstacle.class() > widest => {
                Err(Error::Unsuited { method, obstacle: obstacle.clone() })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn network(&self) -> Result<Network, Error> {
        Network::new(Arc::clone(&self.bound)).map_err(|cause| match self.bound.obstacle() {
            Some(obstacle) if obstacle.class() > Class::Product => {
                Error::NoMethod { obstacle: Box::new(obstacle.clone()), cause }
            }
            _ => cause.into(),
        })
    }

    pub(crate) fn start(mut self) -> Result<Run, Error> {
        let Estimator { settings, monitor, simd, .. } = self.estimator;
        let method = self.sampling_method()?;
        let (source, tally) = match self.paths.take() {
            Some(paths) => {
                let mean = paths.mean().to_vec();
                let (sampler, tally) = Sampler::new(paths, settings.seed, *simd);
                (Source::Paths(sampler), Tally::Paths(tally, mean))
            }
            None => self.gradients(method)?,
        };

        let mut hasher = Sha256::new();
        self.bound.digest(|bytes| hasher.update(bytes));
        hasher.update(format!(";{method};{};{}", settings.seed, settings.init));
        let width = if method == Method::Statevector { 1 } else { LANES as u64 };
        let contents = Contents {
            fingerprint: hasher.finalize().into(),
            facts: Facts::new(&self.bound, method, settings.seed),
            goal: settings.epsilon.map_or(settings.samples_for(method), |_| look_from(width, 0)),
            delta: settings.epsilon.map(|_| settings.delta),
            ledger: Ledger::new(width, Shard::new(0, 1)?),
            tally,
        };
        Ok(Run::new(source, contents, settings.clone(), monitor.clone()))
    }

    fn gradients(&self, method: Method) -> Result<(Source, Tally), Error> {
        let (bound, Estimator { settings, simd, .. }) = (&self.bound, self.estimator);
        let engine = match method {
            Method::Statevector => {
                Engine::Statevector { network: self.network()?, init: settings.init }
            }
            _ => {
                Engine::Grid { bound: Arc::clone(bound), shifted: method == Method::ParameterShift }
            }
        };
        let (inputs, places) = distinct_inputs(bound);
        let (constants, others): (Vec<_>, Vec<_>) =
            bound.observable().terms().iter().partition(|(_, word)| word.weight() == 0);
        let centred = method != Method::Statevector;
        let centre = |&row: &usize| match centred {
            true => pairs::mean(bound, row),
            false => constants.first().map_or(0.0, |term| term.0),
        };
        let ntk_range: f64 = slope_ranges(bound).iter().map(|range| range * range).sum();
        let value_range = 2.0 * others.iter().fold(0.0, |sum, term| sum + term.0.abs());
        let centres = (inputs.iter().map(centre).collect(), centred);
        let tally = GradientTally::new(places, centres, [ntk_range, value_range], settings.memory)?;
        Ok((Source::Gradients(engine, inputs, *simd), Tally::Gradients(tally)))
    }
}

/// One row for each circuit that the inputs make, and each row's place among those.
fn distinct_inputs(bound: &Bound) -> (Vec<usize>, Vec<usize>) {
    let columns = bound.steps().iter().filter_map(|step| match step {
        Step::Rotation { angle: column, .. } | Step::Trainable { scale: column, .. } => {
            Some(column)
        }
        Step::Clifford(_) => None,
    });
    let columns = columns.chain((0..bound.qubits()).flat_map(|qubit| bound.bloch(qubit)));
    let columns: Vec<&Column> = columns.filter(|column| column.as_constant().is_none()).collect();

    let (mut inputs, mut known) = (Vec::new(), FxHashMap::default());
    let place = |row: usize| {
        let mut hasher = Sha256::new();
        columns.iter().for_each(|column| hasher.update((column.get(row) + 0.0).to_le_bytes()));
        match known.entry(<[u8; 32]>::from(hasher.finalize())) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                inputs.push(row);
                *entry.insert(inputs.len() - 1)
            }
        }
    };
    let places = (0..bound.rows()).map(place).collect();
    (inputs, places)
}
