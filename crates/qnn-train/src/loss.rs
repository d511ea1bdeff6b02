//! The loss of networks on some rows.

use std::sync::{Arc, OnceLock};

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
///
/// It serves one descent. A simulator that truncates follows θ from call to call, so each descent
/// needs a loss of its own.
#[derive(Clone, Debug)]
pub struct NetworkLoss<'a> {
    learner: &'a Learner,
    /// For each network, the learner that follows it, and the rows that those are for.
    followers: Arc<OnceLock<Vec<Learner>>>,
    all_rows: &'a [usize],
    rows: &'a [usize],
    criterion: Criterion<'a>,
    ridge: f64,
    /// θ₀.
    anchor: Vec<f64>,
}

impl<'a> NetworkLoss<'a> {
    /// The sum of the `criterion` over these inputs, which may be any of the learner's in any order.
    pub fn new(learner: &'a Learner, rows: &'a [usize], criterion: Criterion<'a>) -> Self {
        Self {
            learner,
            followers: Arc::default(),
            all_rows: rows,
            rows,
            criterion,
            ridge: 0.0,
            anchor: Vec::new(),
        }
    }

    /// The same on a mini-batch of its rows, for a step of the same descent.
    #[must_use]
    pub fn on_batch(&self, rows: &'a [usize]) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Adds ½ `ridge` ‖θ − `anchor`‖² to the cost.
    #[must_use]
    pub fn with_ridge(self, ridge: f64, anchor: Vec<f64>) -> Self {
        Self { ridge, anchor, ..self }
    }

    /// The labels of its rows, in their order, in so many `columns`.
    fn own_labels(&self, labels: MatRef<'_, f64>, columns: usize) -> Result<Mat<f64>> {
        let needed = self.rows.iter().map(|row| row.saturating_add(1)).max().unwrap_or(0);
        let rows = self.rows;
        Error::check_enough("rows of labels, at least", needed, labels.nrows())?;
        Error::check_shape("columns of labels", columns, labels.ncols())?;
        Ok(Mat::from_fn(rows.len(), columns, |place, at| labels[(rows[place], at)]))
    }

    /// The loss for these `values` on its rows, with those of all networks side by side.
    ///
    /// # Errors
    /// If they do not have the shape of the labels.
    pub fn of_values(&self, values: MatRef<'_, f64>) -> Result<f64> {
        Error::check_shape("rows of values", self.rows.len(), values.nrows())?;
        Ok(match self.criterion {
            Criterion::Square(labels) => {
                (values - self.own_labels(labels, values.ncols())?).squared_norm_l2() / 2.0
            }
            Criterion::CrossEntropy(labels, link) => self.entropies(link, labels, values)?.0,
            Criterion::Outputs => values.sum(),
        })
    }

    /// The cross-entropy, and its derivatives by the values of each row.
    fn entropies(
        &self,
        link: Link,
        labels: MatRef<'_, f64>,
        values: MatRef<'_, f64>,
    ) -> Result<(f64, Vec<Vec<f64>>)> {
        let labels = self.own_labels(labels, values.ncols())?;
        let of_row = |place: usize| {
            let row = |all: MatRef<'_, f64>| Vec::from_iter(all.row(place).iter().copied());
            link.loss(&row(values), &row(labels.as_ref()))
        };
        let (losses, derivatives): (Vec<f64>, Vec<_>) = (0..self.rows.len()).map(of_row).unzip();
        Ok((losses.iter().sum(), derivatives))
    }

    /// The parameters of each network, with the learner that follows it.
    fn networks<'t>(
        &self,
        theta: &'t [f64],
    ) -> Result<impl Iterator<Item = (&'t [f64], &Learner)>> {
        let networks = self.learner.networks(theta)?;
        let new = || networks.clone().map(|_| self.learner.following(self.all_rows)).collect();
        let followers = self.followers.get_or_init(new);
        Error::check_shape("networks", followers.len(), networks.len())?;
        Ok(networks.zip(followers))
    }

    fn loss_and_gradient(&self, theta: &[f64]) -> Result<(f64, Vec<f64>)> {
        let outputs = self.learner.shape().outputs;
        let columns = self.learner.networks(theta)?.len() * outputs;
        let (values, gradient) = match self.criterion {
            Criterion::Square(labels) => {
                let labels = self.own_labels(labels, columns)?;
                self.pull_back(theta, |place, column, value| value - labels[(place, column)])?
            }
            // The weight of an output's gradient depends on the other outputs, so all values come first.
            Criterion::CrossEntropy(labels, link) => {
                let mut values = Mat::zeros(self.rows.len(), columns);
                for ((theta, learner), first) in self.networks(theta)?.zip((0..).step_by(outputs)) {
                    values.subcols_mut(first, outputs).copy_from(learner.values(theta, self.rows)?);
                }
                let (loss, derivatives) = self.entropies(link, labels, values.as_ref())?;
                return Ok((
                    loss,
                    self.pull_back(theta, |place, output, _| derivatives[place][output])?.1,
                ));
            }
            Criterion::Outputs => self.pull_back(theta, |_, _, _| 1.0)?,
        };
        Ok((self.of_values(values.as_ref())?, gradient))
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
        for ((theta, learner), first) in self.networks(theta)?.zip((0..).step_by(outputs)) {
            let derivative = |place, output, value| derivative(place, first + output, value);
            let (own, derivatives) = learner.values_and_gradient(theta, self.rows, derivative)?;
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
        let Some((first, learner)) = self.networks(theta)?.next().filter(|_| shape.biases > 0)
        else {
            return Ok(None);
        };
        let (values, gradient) = learner.values_and_gradient(first, rows, |_, _, _| 1.0)?;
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
