//! Whether a network can be trained.

mod fluctuation;
pub(crate) mod layers;

use std::f64::consts::LOG10_2;

use qnn_circuit::internal::ConeSizes;
use qnn_circuit::{Bound, Class};
use serde::{Deserialize, Serialize};

use crate::engine::chain::Chain;
use crate::engine::{Engine, Role, Variances, choice, faint};
use crate::problem::Problem;
use crate::{Error, Method, job};

/// A variance counts as seen once it lies this many standard errors above zero.
const RESOLVED: f64 = 2.0;

/// What [`Estimator::diagnose`](crate::Estimator::diagnose) finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The circuit's class at these inputs.
    pub class: Class,
    /// The method that an estimate uses.
    pub method: Method,
    /// The size of each term's light cone.
    pub cones: Vec<ConeSize>,
    /// The method that gave the gradient variances. They may have to be sampled where the kernel
    /// is exact.
    pub variance_method: Method,
    /// Their samples over all inputs, or 0 for the exact method and the chain.
    pub variance_samples: u64,
    /// The variance of each parameter's derivative at initialisation, averaged over the inputs
    /// and the outputs.
    pub gradient_variance: Vec<f64>,
    /// Its standard error, which is zero where it is exact.
    pub gradient_variance_stderr: Vec<f64>,
    /// Its logarithm, unless it is zero. That also holds a variance that is too small for a double.
    pub log10_gradient_variance: Vec<Option<f64>>,
    /// Whether each parameter moves the output.
    pub status: Vec<Status>,
    /// Each parameter's layer, from 0. A new layer begins after entangling gates.
    pub layers: Vec<usize>,
    /// How far the empirical NTK of one network lies from the mean of many, as a ratio of root
    /// mean squares over the entries. The Gaussian process describes training when it is small.
    ///
    /// It comes from real θ, as Clifford points get it wrong. It is `None` if the light cones are
    /// too wide for that, the kernel is zero, or the model has a readout. Of several groups of
    /// outputs it is the largest.
    pub fluctuation: Option<f64>,
    /// Its standard error.
    pub fluctuation_stderr: Option<f64>,
}

/// The size of a light cone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConeSize {
    /// Its qubits.
    pub qubits: usize,
    /// Its parameters.
    pub parameters: usize,
}

/// What is known of a parameter's gradient variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// It is above zero.
    Alive,
    /// It cannot be told from zero: it lies within twice its error.
    BelowResolution,
    /// It is zero for certain.
    Dead,
}

pub(crate) fn diagnose(problem: &Problem) -> Result<Diagnosis, Error> {
    // Only a pursuit of the precision shows whether it ends with the chain or a population.
    let engine = if problem.settings().aim().is_some() && choice::suits(&Chain, problem).is_ok() {
        job::finish(problem)?.engine
    } else {
        choice::solve(problem)?
            .map_or_else(|| choice::sampler(problem), |solved| Ok(solved.engine))?
    };
    by(engine, problem)
}

/// The diagnosis of a problem whose kernel this engine gives.
pub(crate) fn by(engine: &dyn Engine, problem: &Problem) -> Result<Diagnosis, Error> {
    let (bound, variances) = (&problem.bound, variances(engine, problem)?);
    let exponent = |parameter: usize| {
        variances.exponents.get(parameter).map_or(0.0, |&exponent| exponent as f64)
    };
    // In two steps, as the power alone may be out of range where the product is not.
    let plain = |(parameter, value): (usize, &f64)| {
        value
            * (exponent(parameter) / 2.0).floor().exp2()
            * (exponent(parameter) / 2.0).ceil().exp2()
    };
    let log10 = |(parameter, value): (usize, &f64)| {
        (*value > 0.0).then(|| value.log10() + LOG10_2 * exponent(parameter))
    };
    // An error that underflows must not read as certainty.
    let error = |entry: (usize, &f64)| {
        if *entry.1 > 0.0 { plain(entry).max(f64::MIN_POSITIVE) } else { 0.0 }
    };
    let fluctuation = fluctuation::measure(problem)?;
    Ok(Diagnosis {
        class: bound.class(),
        method: engine.method(),
        cones: cone_sizes(bound),
        variance_method: variances.method,
        variance_samples: variances.samples,
        status: status(&variances),
        gradient_variance: variances.values.iter().enumerate().map(plain).collect(),
        gradient_variance_stderr: variances.stderr.iter().enumerate().map(error).collect(),
        log10_gradient_variance: variances.values.iter().enumerate().map(log10).collect(),
        layers: layers::of_parameters(bound),
        fluctuation: fluctuation.map(|found| found.value),
        fluctuation_stderr: fluctuation.map(|found| found.stderr),
    })
}

pub(crate) fn cone_sizes(bound: &Bound) -> Vec<ConeSize> {
    let ConeSizes { qubits, parameters } = bound.cone_sizes();
    qubits
        .into_iter()
        .zip(parameters)
        .map(|(qubits, parameters)| ConeSize { qubits, parameters })
        .collect()
}

/// The engine's own variances, or the chain's where those would say too little.
fn variances(engine: &dyn Engine, problem: &Problem) -> Result<Variances, Error> {
    let mut variances = engine.gradient_variances(problem)?;
    let count =
        |wanted: Status| status(&variances).iter().filter(|&&status| status == wanted).count();
    let is_blind = problem.settings().aim().is_some()
        && problem.settings().method == Method::Auto
        && count(Status::BelowResolution) > count(Status::Alive);
    // Exact tables hold plain doubles, and on a large cone their zeros may be underflows.
    let may_underflow = variances.method == Method::Exact
        && faint::may_underflow(problem)
        && count(Status::Dead) > 0;
    if engine.role() != Role::Rounded
        && (is_blind || may_underflow)
        && choice::suits(&Chain, problem).is_ok()
    {
        match Chain::variances(problem, job::BRIEF) {
            Err(Error::ChainBudget { .. }) => {}
            variances => return variances,
        }
    }
    if may_underflow {
        let steps =
            problem.bound.steps().iter().zip(problem.bound.seen()).filter(|(_, seen)| **seen);
        for parameter in steps.flat_map(|(step, _)| step.parameters()) {
            variances.stderr[parameter] = variances.stderr[parameter].max(f64::MIN_POSITIVE);
        }
    }
    Ok(variances)
}

fn status(variances: &Variances) -> Vec<Status> {
    let status = |(&variance, &stderr): (&f64, &f64)| match variance > RESOLVED * stderr {
        true => Status::Alive,
        false if stderr > 0.0 => Status::BelowResolution,
        false => Status::Dead,
    };
    variances.values.iter().zip(&variances.stderr).map(status).collect()
}
