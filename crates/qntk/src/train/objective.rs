//! The function that an optimiser makes small.

use super::entropy::Link;
use super::learner::Learner;
use crate::{Mat, MatRef, Result};

/// The loss of some networks of one circuit, with the ridge's term. Their parameters stand one
/// network after the other.
#[derive(Debug)]
pub(super) struct Objective<'a> {
    pub(super) learner: &'a Learner,
    /// The training rows, which are the first of the network.
    pub(super) rows: &'a [usize],
    /// Training rows × the outputs of all networks.
    pub(super) labels: MatRef<'a, f64>,
    /// That of the cross-entropy. The square loss has none.
    pub(super) link: Option<Link>,
    pub(super) ridge: f64,
    /// θ₀.
    pub(super) start: Vec<f64>,
}

/// The objective at some θ.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub(super) theta: Vec<f64>,
    pub(super) loss: f64,
    /// The loss with the ridge's term.
    pub(super) cost: f64,
    /// The gradient of the cost.
    pub(super) gradient: Vec<f64>,
}

impl Point {
    /// The squared length of the gradient.
    pub(super) fn steepness(&self) -> f64 {
        squared_length(&self.gradient)
    }

    pub(super) fn is_finite(&self) -> bool {
        self.cost.is_finite() && self.steepness().is_finite()
    }
}

pub(super) fn squared_length(vector: &[f64]) -> f64 {
    vector.iter().map(|entry| entry * entry).sum()
}

impl Objective<'_> {
    pub(super) fn at(&self, theta: Vec<f64>) -> Result<Point> {
        let (loss, mut gradient) = match self.link {
            None => self.square(&theta)?,
            Some(link) => self.cross_entropy(&theta, link)?,
        };
        let mut cost = loss;
        if self.ridge > 0.0 {
            for ((slope, now), start) in gradient.iter_mut().zip(&theta).zip(&self.start) {
                cost += self.ridge * (now - start).powi(2) / 2.0;
                *slope += self.ridge * (now - start);
            }
        }
        Ok(Point { theta, loss, cost, gradient })
    }

    /// About the length of an output's gradient on one row, without any bias, in the first network.
    pub(super) fn strength(&self, theta: &[f64]) -> Result<f64> {
        const ROWS: usize = 4;
        let (shape, rows) = (self.learner.shape, &self.rows[..self.rows.len().min(ROWS)]);
        let first = &theta[..shape.parameters()];
        let (values, gradient) = self.learner.values_and_gradient(first, rows, |_, _, _| 1.0)?;
        let squared = squared_length(&gradient[..shape.circuit + shape.weights]);
        Ok((squared / (values.nrows() * values.ncols()) as f64).sqrt())
    }

    /// The parameters of each network.
    fn networks<'t>(&self, theta: &'t [f64]) -> impl Iterator<Item = &'t [f64]> + use<'t> {
        theta.chunks(self.learner.shape.parameters())
    }

    fn square(&self, theta: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (values, gradient) =
            self.descend(theta, |row, column, value| value - self.labels[(row, column)])?;
        Ok(((values - self.labels).squared_norm_l2() / 2.0, gradient))
    }

    /// The values of all networks side by side, and the gradient of a loss with this `slope` by each.
    fn descend(
        &self,
        theta: &[f64],
        slope: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let outputs = self.learner.shape.outputs;
        let (mut values, mut gradient) =
            (Mat::zeros(self.rows.len(), self.labels.ncols()), Vec::new());
        for (theta, first) in self.networks(theta).zip((0..).step_by(outputs)) {
            let slope = |row, output, value| slope(row, first + output, value);
            let (own, slopes) = self.learner.values_and_gradient(theta, self.rows, slope)?;
            values.subcols_mut(first, outputs).copy_from(own);
            gradient.extend(slopes);
        }
        Ok((values, gradient))
    }

    /// The weight of an output's gradient depends on the other outputs, so all values come first.
    fn cross_entropy(&self, theta: &[f64], link: Link) -> Result<(f64, Vec<f64>)> {
        let values = self.learner.side_by_side(theta, self.rows)?;
        let of_row = |&row: &usize| {
            let [outputs, labels] = [values.as_ref(), self.labels]
                .map(|all| Vec::from_iter(all.row(row).iter().copied()));
            link.loss(&outputs, &labels)
        };
        let (losses, slopes): (Vec<f64>, Vec<_>) = self.rows.iter().map(of_row).unzip();
        Ok((losses.iter().sum(), self.descend(theta, |row, output, _| slopes[row][output])?.1))
    }

    /// About the largest curvature of the cost at the start. Gradient descent is stable at rates
    /// below 2 over this. `tick` is called before each gradient.
    pub(super) fn curvature(&self, tick: &dyn Fn() -> Result<()>) -> Result<f64> {
        /// The gradient already leans towards the steepest directions, so few rounds are needed.
        const ROUNDS: usize = 6;
        /// In radians: small against a turn, and large against rounding.
        const NUDGE: f64 = 1e-5;

        let start = self.at(self.start.clone())?;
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
