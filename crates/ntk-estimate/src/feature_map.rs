use std::any::Any;
use std::sync::Arc;

use qnn_circuit::bound::Step;
use qnn_circuit::{Bound, Model};
use qntk_kernel::faer::{unzip, zip};
use qntk_kernel::{Mat, MatRef};

use crate::engine::paths::compiled::Paths;
use crate::engine::paths::engines::serve;
use crate::engine::paths::merged::Merged;
use crate::engine::paths::solution::PathSolution;
use crate::engine::paths::visible::{self, Visible};
use crate::problem::{Problem, Setup};
use crate::run::tally::DEFAULT_SAMPLES;
use crate::{Error, Method, job};

/// Explicit features Φ with Φ(x)·Φ(x′) = K(x, x′), for any model that takes plain vectors.
///
/// Each feature is the expectation of a Pauli word in the encoded state, or a short sum of them,
/// times the root of its weight. If the method samples, they give the sampled kernel.
#[derive(Clone, Debug)]
pub struct FeatureMap {
    model: Arc<Model>,
    /// What follows the product state.
    steps: Vec<Step>,
    visible: Visible,
    merged: Merged,
}

impl FeatureMap {
    pub(crate) fn new(
        setup: &Setup,
        model: Arc<Model>,
        examples: MatRef<'_, f64>,
    ) -> Result<Self, Error> {
        setup.settings.check(model.circuit().parameter_names())?;
        let bound = bind(&model, examples)?;
        let refuse = || {
            let cause = "the kernel has features only if one-qubit gates encode the input first, all \
                later gates are Clifford or have a uniform parameter of their own, and the method is \
                `auto`, `exact` or `sample`; use the kernel matrix instead";
            Error::NoFeatures(cause.into())
        };
        // A qubit that the examples leave alone may still be turned by later inputs.
        let visible = shown(&bound);
        let (steps, everywhere) = (bound.steps().to_vec(), vec![visible; bound.qubits()]);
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
        let problem = Problem::new(bound, setup)?;
        let has_data = |step: &Step| matches!(step, Step::Rotation { .. });
        if serve(&problem).is_err()
            || steps.iter().any(has_data)
            || !matches!(problem.settings().method, Method::Auto | Method::Exact | Method::Sample)
        {
            return Err(refuse());
        }
        // The engines take these paths in place of compiling their own.
        problem.compiled(|| Ok(Paths::new(&problem.clifford()?, &everywhere)))?;
        let solution = job::finish(&problem)?.estimate.solution;
        let solution =
            (&*solution as &dyn Any).downcast_ref::<PathSolution>().ok_or_else(refuse)?;
        let merged = Merged { deviations: Vec::new(), ..solution.expansion.merge(0, &everywhere) };
        Ok(Self { model, steps, visible, merged })
    }

    /// The number of features.
    pub fn len(&self) -> usize {
        self.merged.weights.len()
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
    pub fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let bound = bind(&self.model, inputs)?;
        let unseen = shown(&bound).iter().zip(self.visible).any(|(&now, before)| now && !before);
        if unseen || bound.steps() != self.steps {
            let cause = "these inputs make states or gates of a kind that none of the examples made; \
                build the feature map again with some of them among its examples";
            return Err(Error::NoFeatures(cause.into()));
        }
        let sites: Vec<_> = (0..bound.qubits()).map(|qubit| bound.bloch(qubit).clone()).collect();
        let mut values = self.merged.values(&sites, 0..self.len(), 0..bound.rows())?;
        for (column, weight) in values.col_iter_mut().zip(&self.merged.weights) {
            zip!(column).for_each(|unzip!(value)| *value *= weight.sqrt());
        }
        Ok(values)
    }
}

/// So whatever takes the classical maps takes this one. It starts from zero, without the mean m.
impl feature_ntk::FeatureMap for FeatureMap {
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, qntk_kernel::Error> {
        Ok(Self::apply(self, inputs)?)
    }
}

fn bind(model: &Model, inputs: MatRef<'_, f64>) -> Result<Bound, Error> {
    let entry = |row, column| inputs[(row, column)];
    Ok(model.bind_keeping_preparation(inputs.nrows(), inputs.ncols(), entry)?)
}

/// The letters that any qubit shows.
fn shown(bound: &Bound) -> Visible {
    let visible = visible::of_qubits(bound);
    [0, 1, 2].map(|axis| visible.iter().any(|qubit| qubit[axis]))
}
