//! Whether a network can be trained.

mod fluctuation;
pub(crate) mod groups;
mod layers;
mod stationary;
pub(crate) mod task;

use ntk_engines::{Method, Variances};
use qnn_circuit::Class;
use qnn_circuit::bound::ConeSize;
use serde::{Deserialize, Serialize};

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
    /// Their samples over all inputs, or 0 for the exact method and the tensor train.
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

impl Status {
    /// What these variances show by themselves.
    pub(crate) fn of_each(variances: &Variances) -> Vec<Status> {
        let status = |(&square, &stderr): (&f64, &f64)| match square > RESOLVED * stderr {
            true => Status::Alive,
            false if stderr > 0.0 => Status::BelowResolution,
            false => Status::Dead,
        };
        let (squares, stderr) = variances.squares();
        squares.iter().zip(stderr).map(status).collect()
    }
}
