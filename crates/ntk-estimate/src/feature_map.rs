use std::sync::Arc;

use ntk_engines::{DEFAULT_SAMPLES, Method, PathFeatures};
use qnn_circuit::Model;
use qntk_kernel::{Mat, MatRef};

use crate::planner::estimates;
use crate::task::{Setup, Task};
use crate::{Error, Result};

/// Explicit features Φ with Φ(x)·Φ(x′) = K(x, x′), for any model that takes plain vectors.
///
/// Each feature is the expectation of a Pauli word in the encoded state, or a short sum of them,
/// times the root of its weight. If the method samples, they give the sampled kernel.
#[derive(Clone, Debug)]
pub struct PauliFeatures {
    model: Arc<Model>,
    features: PathFeatures,
}

impl PauliFeatures {
    pub(crate) fn new(setup: &Setup, model: Arc<Model>, examples: MatRef<'_, f64>) -> Result<Self> {
        setup.settings.check(model.circuit().parameter_names())?;
        setup.settings.last_layer(&model)?;
        let bound = model.bind_keeping_preparation(&examples)?;
        let refuse = || {
            let cause = "the kernel has features only if one-qubit gates encode the input first, all \
                later gates are Clifford or have a uniform parameter of their own, and the method is \
                `auto`, `exact` or `sample`; use the kernel matrix instead";
            Error::NoFeatures(cause.into())
        };
        // Only paths have features, so `auto` must not turn to another engine.
        let mut setup = setup.clone();
        match (setup.settings.method, setup.settings.precision) {
            (Method::Auto, Some(_)) => setup.settings.method = Method::Sample,
            (Method::Auto, None) if setup.settings.aim().is_some() => {
                setup.settings.samples = Some(DEFAULT_SAMPLES)
            }
            _ => {}
        }
        if let Some(projectors) = &bound.facts().projectors {
            return Err(Error::NoFeatures(format!(
                "features cannot hold {projectors}; use the kernel matrix instead"
            )));
        }
        bound.check_cones()?;
        let has_paths =
            matches!(setup.settings.method, Method::Auto | Method::Exact | Method::Sample);
        let task = Task::new(bound, setup)?;
        if !has_paths || !PathFeatures::prepare(&task.problem)? {
            return Err(refuse());
        }
        let solution = estimates::estimate(&task.clone().into(), None)?.solution;
        let features = PathFeatures::new(&task.problem, &*solution).ok_or_else(refuse)?;
        Ok(Self { model, features })
    }

    /// The number of features.
    pub fn len(&self) -> usize {
        self.features.count()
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
        self.features.values(&self.model.bind_keeping_preparation(&inputs)?)?.ok_or_else(|| {
            let cause = "these inputs make states or gates of a kind that none of the examples made; \
                build the feature map again with some of them among its examples";
            Error::NoFeatures(cause.into())
        })
    }
}

/// So whatever takes the classical maps takes this one. It starts from zero, without the mean m.
impl qntk_kernel::FeatureMap for PauliFeatures {
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, qntk_kernel::Error> {
        Ok(Self::apply(self, inputs)?)
    }
}
