//! Python's keywords as the settings of the crate `qntk`. `None` leaves that crate's default.

use std::sync::Arc;

use pyo3::prelude::*;
use qntk::feature_ntk::{Family, Mask, Start, Weights};
use qntk::{AuditOptions, Context, Estimator, Kernel, Model, PredictOptions, Result};

use crate::arrays::Matrix;
use crate::worker::Stop;

#[derive(FromPyObject)]
pub(crate) struct Settings {
    method: Option<String>,
    precision: Option<f64>,
    samples: Option<u64>,
    epsilon: Option<f64>,
    delta: Option<f64>,
    seed: Option<u64>,
    init: Option<Vec<String>>,
    centre: Option<Vec<f64>>,
    simulator: Option<String>,
    words: Option<usize>,
    max_features: Option<usize>,
    memory: Option<u64>,
    pub(crate) threads: Option<usize>,
    pub(crate) quiet: bool,
}

impl Settings {
    pub(crate) fn memory(&self) -> u64 {
        self.memory.unwrap_or(qntk::Settings::default().memory)
    }

    pub(crate) fn context(&self, stop: Stop) -> Context {
        Context::default().with_memory(self.memory()).with_progress(stop.callback())
    }

    pub(crate) fn estimator(&self, model: Arc<Model>, stop: Stop) -> Result<Estimator> {
        Ok(Estimator::new(model, self.read()?).with_context(self.context(stop)))
    }

    pub(crate) fn read(&self) -> Result<qntk::Settings> {
        let inits = self.init.as_deref().unwrap_or_default();
        let mut settings = qntk::Settings::default().with_inits(inits)?;
        settings.method = self.method.as_deref().map_or(Ok(settings.method), str::parse)?;
        settings.centre.clone_from(&self.centre);
        settings.max_features = self.max_features;
        settings.simulator =
            self.simulator.as_deref().map_or(Ok(settings.simulator), str::parse)?;
        (settings.precision, settings.words) = (self.precision, self.words);
        (settings.samples, settings.epsilon) = (self.samples, self.epsilon);
        settings.delta = self.delta.unwrap_or(settings.delta);
        settings.seed = self.seed.unwrap_or(settings.seed);
        Ok(settings)
    }
}

#[derive(FromPyObject)]
pub(crate) struct Training {
    time: f64,
    learning_rate: f64,
    ridge: Option<String>,
    baselines: bool,
    check: String,
    solver: String,
}

impl Training {
    pub(crate) fn options(&self, settings: &Settings) -> Result<PredictOptions> {
        let mut options = PredictOptions::default()
            .with_time(self.time)
            .with_learning_rate(self.learning_rate)
            .with_baselines(self.baselines);
        options.check = self.check.parse()?;
        options.ridge = self.ridge.as_deref().map(str::parse).transpose()?;
        options.solver = self.solver.parse()?;
        options.epsilon = settings.epsilon.unwrap_or(options.epsilon);
        options.delta = settings.delta.unwrap_or(options.delta);
        options.check().map(|()| options)
    }
}

#[derive(FromPyObject)]
pub(crate) struct Attack {
    hide: String,
    fill: String,
    ridge: String,
    time: f64,
    check: String,
}

impl Attack {
    pub(crate) fn options(&self, columns: usize, settings: &Settings) -> Result<AuditOptions> {
        let mut options = AuditOptions::default()
            .with_hide(Mask::parse(&self.hide, columns)?.hidden().iter().copied())
            .with_fill(self.fill.parse()?)
            .with_time(self.time);
        (options.ridge, options.check) = (self.ridge.parse()?, self.check.parse()?);
        options.seed = settings.seed.unwrap_or(options.seed);
        Ok(options)
    }
}

/// A classical model, for an audit.
#[derive(FromPyObject)]
pub(crate) struct Features {
    family: String,
    activation: String,
    layer: Layer,
    start: Option<String>,
}

#[derive(FromPyObject)]
enum Layer {
    Weights(Matrix),
    Width(usize),
}

impl Features {
    pub(crate) fn kernel(self, columns: usize, seed: u64) -> Result<Box<dyn Kernel + Send + Sync>> {
        let family: Family = self.family.parse()?;
        let start = self.start.as_deref().map_or(Ok(Start::default()), str::parse)?;
        let weights = match self.layer {
            Layer::Weights(weights) => Weights::new(weights.0)?,
            Layer::Width(width) => Weights::gaussian(width, columns, seed)?,
        };
        Ok(family.kernel(weights, family.activation(&self.activation)?, start)?)
    }
}

/// The bytes of a size such as `8G`.
#[pyfunction]
pub(crate) fn byte_count(size: &str) -> Option<u64> {
    let has_unit = size.ends_with(char::is_alphabetic);
    size.parse::<bytesize::ByteSize>().ok().filter(|_| has_unit).map(|size| size.as_u64())
}
