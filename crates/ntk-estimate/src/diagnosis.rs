//! Whether a network can be trained.

mod fluctuation;
pub(crate) mod layers;
mod stationary;

use std::f64::consts::LOG10_2;

use qnn_circuit::bound::ConeSizes;
use qnn_circuit::{Bound, Class};
use serde::{Deserialize, Serialize};

use crate::engine::chain::Chain;
use crate::engine::{Engine, Role, Variances, choice, faint, point};
use crate::problem::Problem;
use crate::{Error, Method, job};

/// A mean square counts as seen once it lies this many standard errors above zero.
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
    /// The mean square of each derivative, averaged likewise. It is the variance plus the square of
    /// the mean, which is zero from uniform angles, and it says how strongly training starts.
    pub gradient_mean_square: Vec<f64>,
    /// Its standard error.
    pub gradient_mean_square_stderr: Vec<f64>,
    /// Its logarithm, unless it is zero.
    pub log10_gradient_mean_square: Vec<Option<f64>>,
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

impl Diagnosis {
    /// On a barren plateau no mean square gradient reaches this share of the largest squared
    /// coefficient. One derivative then takes more than 100,000 shots to be seen.
    pub const PLATEAU: f64 = 1e-5;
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

/// What is known of the mean square of a parameter's derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// It is above zero.
    Alive,
    /// It cannot be told from zero: it lies within twice its error.
    BelowResolution,
    /// It is zero for certain, wherever the parameters start.
    Dead,
    /// It vanishes at this start, but not at others. Either it is zero here, or the whole gradient
    /// is as small as on a plateau.
    Stationary,
}

pub(crate) fn diagnose(problem: &Problem) -> Result<Diagnosis, Error> {
    // Only a pursuit of the precision shows whether it ends with the chain or a population.
    let engine = if let Some(solved) = point::solve(problem)? {
        solved.engine
    } else if problem.settings().aim().is_some() && choice::suits(&Chain, problem).is_ok() {
        job::finish(problem)?.engine
    } else {
        choice::solve(problem)?
            .map_or_else(|| choice::sampler(problem), |solved| Ok(solved.engine))?
    };
    by(engine, problem, problem.bound.parameters())
}

/// The diagnosis of a problem whose kernel this engine gives. Its first `own` parameters are the
/// circuit's, and any others stand for a readout.
pub(crate) fn by(engine: &dyn Engine, problem: &Problem, own: usize) -> Result<Diagnosis, Error> {
    let (bound, variances) = (&problem.bound, variances(engine, problem)?);
    let (squares, squares_stderr) = variances.squares();
    let plain = |(parameter, value): (usize, &f64)| variances.plain(parameter, *value);
    let log10 = |(parameter, value): (usize, &f64)| {
        (*value > 0.0).then(|| value.log10() + LOG10_2 * variances.exponent(parameter))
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
        status: stationary::statuses(problem, &variances, own)?,
        gradient_variance: variances.values.iter().enumerate().map(plain).collect(),
        gradient_variance_stderr: variances.stderr.iter().enumerate().map(error).collect(),
        log10_gradient_variance: variances.values.iter().enumerate().map(log10).collect(),
        gradient_mean_square: squares.iter().enumerate().map(plain).collect(),
        gradient_mean_square_stderr: squares_stderr.iter().enumerate().map(error).collect(),
        log10_gradient_mean_square: squares.iter().enumerate().map(log10).collect(),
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
            chain => variances = chain?,
        }
    }
    let zeros_are_unsure = match variances.method {
        Method::Chain => faint::may_fade(problem),
        _ => may_underflow,
    };
    if zeros_are_unsure {
        let steps =
            problem.bound.steps().iter().zip(problem.bound.seen()).filter(|(_, seen)| **seen);
        for parameter in steps.flat_map(|(step, _)| step.parameters()) {
            let of_squares = variances.mean_squares.as_mut().map(|squares| &mut squares.stderr);
            for stderr in of_squares.into_iter().chain([&mut variances.stderr]) {
                stderr[parameter] = stderr[parameter].max(f64::MIN_POSITIVE);
            }
        }
    }
    Ok(variances)
}

fn status(variances: &Variances) -> Vec<Status> {
    let status = |(&square, &stderr): (&f64, &f64)| match square > RESOLVED * stderr {
        true => Status::Alive,
        false if stderr > 0.0 => Status::BelowResolution,
        false => Status::Dead,
    };
    let (squares, stderr) = variances.squares();
    squares.iter().zip(stderr).map(status).collect()
}
