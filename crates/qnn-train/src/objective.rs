//! The function that an optimiser makes small.

use serde::{Deserialize, Serialize};

use crate::Result;

/// A function of the parameters with a gradient. It may have either sign.
#[expect(clippy::missing_errors_doc, reason = "all fail where the function is undefined")]
pub trait Objective {
    /// Its value and gradient at θ.
    fn at(&self, theta: Vec<f64>) -> Result<Point>;

    /// The [cost](Point::cost) alone. Override it where that is cheaper.
    fn cost(&self, theta: &[f64]) -> Result<f64> {
        Ok(self.at(theta.to_vec())?.cost)
    }

    /// If some parameters are far steeper than the rest at θ: for each parameter, a power of two
    /// in units of which all are about equally steep.
    fn units(&self, _theta: &[f64]) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// About the largest curvature of the cost at θ. Gradient descent is stable at rates below 2
    /// over this. `tick` is called before each gradient, and may end the search.
    fn curvature(&self, theta: Vec<f64>, tick: &dyn Fn() -> Result<()>) -> Result<f64> {
        /// The gradient already leans towards the steepest directions, so few rounds are needed.
        const ROUNDS: usize = 6;
        /// In radians: small against a turn, and large against rounding.
        const NUDGE: f64 = 1e-5;

        let start = self.at(theta)?;
        let (mut direction, mut curvature) = (start.gradient.clone(), 0.0);
        // Power iteration, where a difference of gradients stands for a product with the Hessian.
        for _ in 0..ROUNDS {
            tick()?;
            let scale = NUDGE / squared_length(&direction).sqrt();
            if !scale.is_normal() {
                break;
            }
            let nudged = start.theta.iter().zip(&direction).map(|(at, way)| at + scale * way);
            let nudged = self.at(nudged.collect())?;
            direction = nudged.gradient.iter().zip(&start.gradient).map(|(a, b)| a - b).collect();
            curvature = squared_length(&direction).sqrt() / NUDGE;
        }
        Ok(curvature)
    }
}

/// An objective at some θ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The parameters.
    pub theta: Vec<f64>,
    /// The figure that is reported.
    pub loss: f64,
    /// What is made small: the loss with any penalty, such as a ridge.
    pub cost: f64,
    /// The gradient of the cost.
    pub gradient: Vec<f64>,
}

impl Point {
    /// The squared length of the gradient.
    pub(crate) fn steepness(&self) -> f64 {
        squared_length(&self.gradient)
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.cost.is_finite() && self.steepness().is_finite()
    }
}

pub(crate) fn squared_length(vector: &[f64]) -> f64 {
    vector.iter().map(|entry| entry * entry).sum()
}
