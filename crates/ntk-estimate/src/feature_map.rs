use std::sync::Arc;

use ntk_engines::{DEFAULT_SAMPLES, Method, PathFeatures};
use qnn_circuit::Model;
use qntk_kernel::solve::entrywise::scale_columns;
use qntk_kernel::{Mat, MatRef};

use crate::planner::estimates;
use crate::task::{Setup, Task};
use crate::{Error, Estimate, Estimator, Result};

/// The most features that are no expectations of words, unless the settings say otherwise.
const DEFAULT_FEATURES: usize = 8192;

/// Weights that differ by less than this share are those of the same draws.
const ROUNDING: f64 = 1e-9;

/// Explicit features Φ with Φ(x)·Φ(x′) = K(x, x′), for any model that takes plain vectors.
///
/// Behind an encoding in front, each feature is the expectation of a Pauli word in the encoded state, or a
/// short sum of them. Otherwise it is what one Pauli path makes of the data, or one derivative of a drawn
/// network. Each is times the root of its weight. If the method samples, they give the sampled kernel,
/// [thinned](crate::Settings::max_features) to 8,192 features by default unless they are such expectations.
#[derive(Clone, Debug)]
pub struct PauliFeatures(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Words {
        model: Arc<Model>,
        features: PathFeatures,
    },
    /// The estimator repeats its draws on any rows, and then has these weights.
    Drawn {
        estimator: Box<Estimator>,
        weights: Vec<f64>,
    },
}

impl PauliFeatures {
    /// The features of an `estimator` that has this `setup`.
    pub(crate) fn new(
        setup: &Setup,
        estimator: Estimator,
        examples: MatRef<'_, f64>,
    ) -> Result<Self> {
        let model = Arc::new(estimator.model().clone());
        if let Some(features) = words(setup, &model, examples)? {
            return Ok(Self(Kind::Words { model, features }));
        }
        let most = setup.settings.max_features.unwrap_or(DEFAULT_FEATURES);
        let estimator = estimator
            .with_settings(setup.settings.clone().with_max_features(most))
            .anchored_to(examples)
            .with_features();
        let estimate = estimator.estimate(examples.get(..examples.nrows().min(1), ..))?;
        let estimator = Box::new(estimator.repeating(&estimate.draws()));
        let weights = with_features(estimate, |features| Ok(features.weights().to_vec()))?;
        Ok(Self(Kind::Drawn { estimator, weights }))
    }

    /// The number of features.
    pub fn len(&self) -> usize {
        match &self.0 {
            Kind::Words { features, .. } => features.count(),
            Kind::Drawn { weights, .. } => weights.len(),
        }
    }

    /// Whether there are none, as when the kernel is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Φ, with a row for each input.
    ///
    /// # Errors
    /// [`Error::NoFeatures`] for inputs that the circuit treats unlike any of the examples, and
    /// errors for inputs that the model cannot take or for a matrix that is too large.
    pub fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let values = match &self.0 {
            Kind::Words { model, features } => {
                features.values(&model.bind_keeping_preparation(&inputs)?)?
            }
            Kind::Drawn { estimator, weights } => {
                with_features(estimator.estimate(inputs)?, |features| {
                    let is_near =
                        |(own, first): (&f64, &f64)| (own - first).abs() <= ROUNDING * first;
                    let found = features.weights();
                    if found.len() != weights.len() || !found.iter().zip(weights).all(is_near) {
                        return Ok(None);
                    }
                    let roots = Vec::from_iter(weights.iter().map(|weight| weight.sqrt()));
                    Ok(Some(scale_columns(features.values(0..inputs.nrows())?.as_ref(), &roots)))
                })?
            }
        };
        values.ok_or_else(|| {
            let cause = "these inputs make states or gates of a kind that none of the examples made; \
                         build the feature map again with some of them among its examples";
            Error::NoFeatures(cause.into())
        })
    }
}

/// What `read` makes of the features of an estimate.
fn with_features<T>(
    estimate: Estimate,
    read: impl FnOnce(&dyn qntk_kernel::Features) -> Result<T>,
) -> Result<T> {
    let (method, rows) = (estimate.method(), estimate.inputs());
    let prior = estimate.into_prior(rows)?;
    read(prior.features().ok_or_else(|| {
        Error::NoFeatures(format!(
            "the method `{method}` has no features for this circuit; use the method `sample` or \
             `statevector`, or the kernel matrix"
        ))
    })?)
}

/// The features of a circuit whose encoding comes first, and that Pauli paths take.
fn words(setup: &Setup, model: &Model, examples: MatRef<'_, f64>) -> Result<Option<PathFeatures>> {
    let (mut setup, names) = (setup.clone(), model.circuit().parameter_names());
    setup.settings.check(names)?;
    setup.settings.last_layer(model)?;
    let bound = model.bind_keeping_preparation(&examples)?;
    let has_paths = matches!(setup.settings.method, Method::Auto | Method::Exact | Method::Sample);
    if !has_paths || setup.settings.max_features.is_some() {
        return Ok(None);
    }
    // `auto` must not turn to another engine.
    match (setup.settings.method, setup.settings.precision) {
        (Method::Auto, Some(_)) => setup.settings.method = Method::Sample,
        (Method::Auto, None) if setup.settings.aim().is_some() => {
            setup.settings.samples = Some(DEFAULT_SAMPLES)
        }
        _ => {}
    }
    let task = Task::new(bound, setup.settings.distributions(names)?, setup, None)?;
    if !PathFeatures::prepare(&task.problem)? {
        return Ok(None);
    }
    let solution = estimates::estimate(&task.clone().into(), None)?.solution;
    Ok(PathFeatures::new(&task.problem, &*solution))
}

/// So whatever takes the classical maps takes this one. It starts from zero, without the mean m.
impl qntk_kernel::FeatureMap for PauliFeatures {
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, qntk_kernel::Error> {
        Ok(Self::apply(self, inputs)?)
    }
}
