//! The loss of networks on some rows.

use std::sync::{Arc, OnceLock};

use qnn_sim::Trail;
use qntk_kernel::{Error, Mat, MatRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::objective::squared_length;
use crate::{Learner, Link, Margin, Objective, Point, Poles, Result};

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
    /// A loss of y·f for each output, where y is 1 for a label above 0, and else −1.
    Margin(MatRef<'a, f64>, Margin, Poles),
    /// The outputs themselves, as for an energy.
    Outputs,
}

impl Criterion<'_> {
    /// The loss of one output, and its derivative by that, unless it depends on the others too.
    fn of_output(self, output: f64, label: f64) -> Option<(f64, f64)> {
        match self {
            Self::Square(_) => Some(((output - label).powi(2) / 2.0, output - label)),
            Self::Margin(_, margin, poles) => Some(margin.loss(poles, output, label)),
            Self::Outputs => Some((output, 1.0)),
            Self::CrossEntropy(..) => None,
        }
    }
}

/// What the simulators of a [`NetworkLoss`] remember of a descent. It is saved beside the
/// [`Descent`](crate::Descent), if they truncate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trails(Vec<Vec<Trail>>);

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
    /// Where the followers begin.
    trails: Option<&'a Trails>,
    rows: &'a [usize],
    criterion: Criterion<'a>,
    ridge: f64,
    /// θ₀.
    anchor: &'a [f64],
}

impl<'a> NetworkLoss<'a> {
    /// The sum of the `criterion` over these inputs, which may be any of the learner's in any order.
    pub fn new(learner: &'a Learner, rows: &'a [usize], criterion: Criterion<'a>) -> Self {
        Self {
            learner,
            followers: Arc::default(),
            all_rows: rows,
            trails: None,
            rows,
            criterion,
            ridge: 0.0,
            anchor: &[],
        }
    }

    /// The same on a mini-batch of its rows, for a step of the same descent. The sum is scaled up to
    /// stand for all rows, so that a ridge and a learning rate keep their meaning.
    #[must_use]
    pub fn on_batch(&self, rows: &'a [usize]) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Adds ½ `ridge` ‖θ − `anchor`‖² to the cost.
    #[must_use]
    pub fn with_ridge(self, ridge: f64, anchor: &'a [f64]) -> Self {
        Self { ridge, anchor, ..self }
    }

    /// Goes on, with the same bits, from where another has left these [`trails`](Self::trails).
    #[must_use]
    pub fn going_on_from(self, trails: &'a Trails) -> Self {
        Self { trails: Some(trails), followers: Arc::default(), ..self }
    }

    /// What its simulators remember of the calls so far.
    pub fn trails(&self) -> Trails {
        match self.followers.get() {
            Some(followers) => Trails(followers.iter().map(Learner::trails).collect()),
            None => self.trails.cloned().unwrap_or_default(),
        }
    }

    /// All rows over those of this batch.
    fn scale(&self) -> f64 {
        self.all_rows.len() as f64 / self.rows.len().max(1) as f64
    }

    /// The labels of its rows, in their order, in so many `columns`.
    fn own_labels(&self, columns: usize) -> Result<Mat<f64>> {
        let (Criterion::Square(labels)
        | Criterion::CrossEntropy(labels, _)
        | Criterion::Margin(labels, ..)) = self.criterion
        else {
            return Ok(Mat::zeros(self.rows.len(), columns));
        };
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
        let labels = self.own_labels(values.ncols())?;
        let sum = match self.criterion {
            Criterion::CrossEntropy(_, link) => entropies(link, labels.as_ref(), values).0,
            criterion => {
                let labels = labels.col_iter().flat_map(|column| column.iter());
                let entries = values.col_iter().flat_map(|column| column.iter()).zip(labels);
                let each = entries.filter_map(|(&value, &label)| criterion.of_output(value, label));
                each.map(|(loss, _)| loss).sum()
            }
        };
        Ok(self.scale() * sum)
    }

    /// The outputs on its rows as the loss sees them, with those of all networks side by side.
    ///
    /// # Errors
    /// If θ or a row does not suit the model.
    pub fn values(&self, theta: &[f64]) -> Result<Mat<f64>> {
        let each =
            self.for_each_network(theta, |_, learner, theta| learner.values(theta, self.rows))?;
        Ok(side_by_side(&each))
    }

    /// The `work` of each network, which gets its number, the learner that follows it and its parameters.
    fn for_each_network<T: Send>(
        &self,
        theta: &[f64],
        work: impl Fn(usize, &Learner, &[f64]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (networks, followers) =
            (Vec::from_iter(self.learner.networks(theta)?), self.followers(theta)?);
        let work = |network: usize| work(network, &followers[network], networks[network]);
        if networks.len() == 1 || self.learner.fills_threads() {
            return (0..networks.len()).map(work).collect();
        }
        // Collected first, so that the error of the earliest network is the one reported.
        (0..networks.len()).into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
    }

    /// One for each network of θ.
    fn followers(&self, theta: &[f64]) -> Result<&[Learner]> {
        let networks = self.learner.networks(theta)?.len();
        let follow = |network: usize| {
            let trails = self.trails.and_then(|trails| trails.0.get(network));
            self.learner.following(self.all_rows, trails.map_or(&[], Vec::as_slice))
        };
        let followers = self.followers.get_or_init(|| (0..networks).map(follow).collect());
        Error::check_shape("networks", followers.len(), networks)?;
        Ok(followers)
    }

    fn loss_and_gradient(&self, theta: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (outputs, criterion) = (self.learner.shape().outputs, self.criterion);
        let labels = self.own_labels(self.learner.networks(theta)?.len() * outputs)?;
        // Where the weight of an output's gradient depends on the other outputs, all values come first.
        let mut tied = Vec::new();
        if let Criterion::CrossEntropy(_, link) = criterion {
            tied = entropies(link, labels.as_ref(), self.values(theta)?.as_ref()).1;
        }
        let scale = self.scale();
        let each = self.for_each_network(theta, |network, learner, theta| {
            learner.values_and_gradient(theta, self.rows, |place, output, value| {
                let column = network * outputs + output;
                let own = criterion.of_output(value, labels[(place, column)]);
                scale * own.map_or_else(|| tied[place][column], |(_, derivative)| derivative)
            })
        })?;
        let (values, gradients): (Vec<_>, Vec<_>) = each.into_iter().unzip();
        Ok((self.of_values(side_by_side(&values).as_ref())?, gradients.concat()))
    }

    /// The ridge's term.
    fn penalty(&self, theta: &[f64]) -> Result<f64> {
        if self.ridge == 0.0 {
            return Ok(0.0);
        }
        Error::check_shape("parameters of the ridge's anchor", theta.len(), self.anchor.len())?;
        let squares = theta.iter().zip(self.anchor).map(|(now, start)| (now - start).powi(2));
        Ok(self.ridge * squares.sum::<f64>() / 2.0)
    }
}

/// The cross-entropy, and its derivatives by the values of each row.
fn entropies(link: Link, labels: MatRef<'_, f64>, values: MatRef<'_, f64>) -> (f64, Vec<Vec<f64>>) {
    let of_row = |place: usize| {
        let row = |all: MatRef<'_, f64>| Vec::from_iter(all.row(place).iter().copied());
        link.loss(&row(values), &row(labels))
    };
    let (losses, derivatives): (Vec<f64>, Vec<_>) = (0..values.nrows()).map(of_row).unzip();
    (losses.iter().sum(), derivatives)
}

/// There is at least one of these `parts`, and all have the same shape.
fn side_by_side(parts: &[Mat<f64>]) -> Mat<f64> {
    let (rows, each) = parts[0].shape();
    Mat::from_fn(rows, parts.len() * each, |row, column| parts[column / each][(row, column % each)])
}

impl Objective for NetworkLoss<'_> {
    fn at(&self, theta: Vec<f64>) -> Result<Point> {
        let (loss, mut gradient) = self.loss_and_gradient(&theta)?;
        let cost = loss + self.penalty(&theta)?;
        for ((derivative, now), start) in gradient.iter_mut().zip(&theta).zip(self.anchor) {
            *derivative += self.ridge * (now - start);
        }
        Ok(Point { theta, loss, cost, gradient })
    }

    fn cost(&self, theta: &[f64]) -> Result<f64> {
        Ok(self.of_values(self.values(theta)?.as_ref())? + self.penalty(theta)?)
    }

    /// Beside a weak circuit, the biases count in units of about the length of an output's gradient.
    fn units(&self, theta: &[f64]) -> Result<Option<Vec<f64>>> {
        let (shape, rows) = (self.learner.shape(), &self.rows[..self.rows.len().min(PROBED_ROWS)]);
        if shape.biases == 0 {
            return Ok(None);
        }
        let (learner, first) = (&self.followers(theta)?[0], &theta[..shape.parameters()]);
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
