//! The loss of networks on some rows.

use qntk_kernel::{Error, Mat, MatRef};

use crate::objective::squared_length;
use crate::{Learner, Link, Objective, Point, Result};

/// A circuit whose output has a shorter gradient than this would be lost beside its bias.
const WEAK: f64 = 1.0 / 16.0;

/// That gradient is measured on this many rows.
const PROBED_ROWS: usize = 4;

/// What each row adds to a loss. Labels have a row for each input of the learner that is used, under
/// its own number, and a column for each output of each network.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Criterion<'a> {
    /// ½ (f − y)² for each output, with these labels.
    Square(MatRef<'a, f64>),
    /// −ln of the probability of the class that these labels give.
    CrossEntropy(MatRef<'a, f64>, Link),
    /// The outputs themselves, as for an energy.
    Outputs,
}

/// The loss of one or more networks of a [`Learner`], whose parameters stand one network after the other.
#[derive(Clone, Debug)]
pub struct NetworkLoss<'a> {
    learner: &'a Learner,
    rows: &'a [usize],
    criterion: Criterion<'a>,
    ridge: f64,
    /// θ₀.
    anchor: Vec<f64>,
}

impl<'a> NetworkLoss<'a> {
    /// The sum of the `criterion` over these inputs, which may be any of the learner's in any order.
    pub fn new(learner: &'a Learner, rows: &'a [usize], criterion: Criterion<'a>) -> Self {
        Self { learner, rows, criterion, ridge: 0.0, anchor: Vec::new() }
    }

    /// Adds ½ `ridge` ‖θ − `anchor`‖² to the cost.
    #[must_use]
    pub fn with_ridge(self, ridge: f64, anchor: Vec<f64>) -> Self {
        Self { ridge, anchor, ..self }
    }

    /// The labels of its rows, in their order, for so many `networks`.
    fn own_labels(&self, labels: MatRef<'_, f64>, networks: usize) -> Result<Mat<f64>> {
        let needed = self.rows.iter().map(|row| row.saturating_add(1)).max().unwrap_or(0);
        let (rows, columns) = (self.rows, networks * self.learner.shape().outputs);
        Error::check_enough("rows of labels, at least", needed, labels.nrows())?;
        Error::check_shape("columns of labels", columns, labels.ncols())?;
        Ok(Mat::from_fn(rows.len(), columns, |place, at| labels[(rows[place], at)]))
    }

    fn loss_and_gradient(&self, theta: &[f64]) -> Result<(f64, Vec<f64>)> {
        let networks = self.learner.networks(theta)?.len();
        match self.criterion {
            Criterion::Square(labels) => {
                let labels = self.own_labels(labels, networks)?;
                let residual = |place, column, value| value - labels[(place, column)];
                let (values, gradient) = self.pull_back(theta, residual)?;
                Ok(((values - labels).squared_norm_l2() / 2.0, gradient))
            }
            // The weight of an output's gradient depends on the other outputs, so all values come first.
            Criterion::CrossEntropy(labels, link) => {
                let labels = self.own_labels(labels, networks)?;
                let values = self.learner.values(theta, self.rows)?;
                let of_row = |place: usize| {
                    let row = |all: &Mat<f64>| Vec::from_iter(all.row(place).iter().copied());
                    link.loss(&row(&values), &row(&labels))
                };
                let (losses, derivatives): (Vec<f64>, Vec<_>) =
                    (0..self.rows.len()).map(of_row).unzip();
                let (_, gradient) =
                    self.pull_back(theta, |place, output, _| derivatives[place][output])?;
                Ok((losses.iter().sum(), gradient))
            }
            Criterion::Outputs => {
                let (values, gradient) = self.pull_back(theta, |_, _, _| 1.0)?;
                Ok((values.sum(), gradient))
            }
        }
    }

    /// The values of all networks side by side, and the gradient of a loss with this `derivative` by each.
    fn pull_back(
        &self,
        theta: &[f64],
        derivative: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let (networks, outputs) = (self.learner.networks(theta)?, self.learner.shape().outputs);
        let mut values = Mat::zeros(self.rows.len(), networks.len() * outputs);
        let mut gradient = Vec::new();
        for (theta, first) in networks.zip((0..).step_by(outputs)) {
            let derivative = |place, output, value| derivative(place, first + output, value);
            let (own, derivatives) =
                self.learner.values_and_gradient(theta, self.rows, derivative)?;
            values.subcols_mut(first, outputs).copy_from(own);
            gradient.extend(derivatives);
        }
        Ok((values, gradient))
    }
}

impl Objective for NetworkLoss<'_> {
    fn at(&self, theta: Vec<f64>) -> Result<Point> {
        let (loss, mut gradient) = self.loss_and_gradient(&theta)?;
        let mut cost = loss;
        if self.ridge > 0.0 {
            Error::check_shape("parameters of the ridge's anchor", theta.len(), self.anchor.len())?;
            for ((derivative, now), start) in gradient.iter_mut().zip(&theta).zip(&self.anchor) {
                cost += self.ridge * (now - start).powi(2) / 2.0;
                *derivative += self.ridge * (now - start);
            }
        }
        Ok(Point { theta, loss, cost, gradient })
    }

    /// Beside a weak circuit, the biases count in units of about the length of an output's gradient.
    fn units(&self, theta: &[f64]) -> Result<Option<Vec<f64>>> {
        let (shape, rows) = (self.learner.shape(), &self.rows[..self.rows.len().min(PROBED_ROWS)]);
        let Some(first) = self.learner.networks(theta)?.next().filter(|_| shape.biases > 0) else {
            return Ok(None);
        };
        let (values, gradient) = self.learner.values_and_gradient(first, rows, |_, _, _| 1.0)?;
        let first_bias = shape.circuit + shape.weights;
        let entries = (values.nrows() * values.ncols()) as f64;
        let length = (squared_length(&gradient[..first_bias]) / entries).sqrt();
        let unit = |at: usize| match at % shape.parameters() < first_bias {
            true => 1.0,
            false => length.log2().round().exp2(),
        };
        Ok((length.is_normal() && length < WEAK).then(|| (0..theta.len()).map(unit).collect()))
    }
}
