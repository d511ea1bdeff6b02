//! The solutions of the groups as one, with the row *input × outputs + output*.

use std::ops::Range;
use std::sync::Arc;

use ntk_engines::{Error, Matrices, Mean, Solution};
use qntk_kernel::{Biased, Deviation, Mat, MatRef, Prior};

use crate::estimate::prior;

/// Outputs that have no kernel with any others, and their prior.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutputGroup {
    /// The numbers of the outputs, lowest first.
    pub outputs: Vec<usize>,
    /// It has the row *input × outputs + output*, where both count within the group.
    pub prior: Box<dyn Prior>,
}

/// How the results of the groups make that of the model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grouping {
    /// The outputs of each group. Each output is in one.
    pub(crate) groups: Vec<Vec<usize>>,
    /// The variance of each bias at the start, if there are biases.
    pub(crate) bias_variance: Option<f64>,
}

impl Grouping {
    pub(crate) fn outputs(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }
}

#[derive(Debug)]
pub(crate) struct Joined {
    pub(crate) grouping: Grouping,
    /// One for each group, without the bias.
    pub(crate) solutions: Vec<Arc<dyn Solution>>,

    mean: Mean,
}

/// The rows of one group among those of the whole.
#[derive(Clone, Copy)]
struct Places<'a> {
    group: &'a [usize],
    outputs: usize,
}

impl Places<'_> {
    /// The row of the whole for a row of the group.
    fn of(self, row: usize) -> usize {
        row / self.group.len() * self.outputs + self.group[row % self.group.len()]
    }

    /// The rows of the group that lie among these rows of the whole.
    fn within(self, rows: &Range<usize>) -> Range<usize> {
        let before = |row: usize| {
            let of_same_input = self.group.partition_point(|&output| output < row % self.outputs);
            row / self.outputs * self.group.len() + of_same_input
        };
        before(rows.start)..before(rows.end)
    }
}

impl Joined {
    pub(crate) fn new(grouping: Grouping, solutions: Vec<Arc<dyn Solution>>) -> Self {
        let rows = solutions.iter().map(|solution| solution.mean().values.len()).sum();
        let mut mean = Mean::exact(vec![0.0; rows]);
        for (places, solution) in parts(&grouping, &solutions) {
            let Mean { values, stderr } = solution.mean();
            for row in 0..values.len() {
                mean.values[places.of(row)] = values[row];
                mean.stderr[places.of(row)] = stderr[row];
            }
        }
        Self { grouping, solutions, mean }
    }

    /// The prior of each group, with so many inputs to `train` on.
    pub(crate) fn priors(&self, train: usize) -> Result<Vec<OutputGroup>, Error> {
        let group = |(outputs, solution): (&Vec<usize>, &Arc<dyn Solution>)| {
            let prior = prior::of(Arc::clone(solution), train * outputs.len());
            Ok(OutputGroup {
                outputs: outputs.clone(),
                prior: self.with_biases(prior, outputs.len())?,
            })
        };
        self.grouping.groups.iter().zip(&self.solutions).map(group).collect()
    }

    /// One prior for all groups.
    pub(crate) fn prior(&self, train: usize) -> Result<Box<dyn Prior>, Error> {
        let (outputs, grouping) =
            (self.grouping.outputs(), Grouping { bias_variance: None, ..self.grouping.clone() });
        let prior =
            prior::of(Arc::new(Self::new(grouping, self.solutions.clone())), train * outputs);
        self.with_biases(prior, outputs)
    }

    /// A `prior` of so many `outputs`, with any biases added.
    fn with_biases(&self, prior: Box<dyn Prior>, outputs: usize) -> Result<Box<dyn Prior>, Error> {
        let Some(variance) = self.grouping.bias_variance else { return Ok(prior) };
        Ok(Box::new(Biased::new(prior, outputs)?.with_variance(variance)?))
    }
}

fn parts<'a>(
    grouping: &'a Grouping,
    solutions: &'a [Arc<dyn Solution>],
) -> impl Iterator<Item = (Places<'a>, &'a Arc<dyn Solution>)> {
    let outputs = grouping.outputs();
    grouping.groups.iter().map(move |group| Places { group, outputs }).zip(solutions)
}

impl Solution for Joined {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        let mut whole = Matrices::zeros(rows.len(), columns.len())?;
        for (places, solution) in parts(&self.grouping, &self.solutions) {
            let (down, across) = (places.within(&rows), places.within(&columns));
            if down.is_empty() || across.is_empty() {
                continue;
            }
            let part = solution.block(down.clone(), across.clone())?;
            for (j, column) in across.map(|column| places.of(column)).enumerate() {
                for (i, row) in down.clone().map(|row| places.of(row)).enumerate() {
                    let (from, to) = ((i, j), (row - rows.start, column - columns.start));
                    let is_same_output = row % places.outputs == column % places.outputs;
                    let bias = self.grouping.bias_variance.filter(|_| is_same_output);
                    whole.ntk[to] = part.ntk[from] + f64::from(bias.is_some());
                    whole.stderr[to] = part.stderr[from];
                    whole.covariance[to] = part.covariance[from] + bias.unwrap_or(0.0);
                    whole.covariance_stderr[to] = part.covariance_stderr[from];
                }
            }
        }
        Ok(whole)
    }

    /// Groups may share their draws, so batches of the same number stay together.
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        let (rows, mut whole) = (self.mean.values.len(), Vec::new());
        for (places, solution) in parts(&self.grouping, &self.solutions) {
            let train = places.within(&(0..vectors.nrows())).len();
            let own = Mat::from_fn(train, vectors.ncols(), |i, j| vectors[(places.of(i), j)]);
            for (batch, part) in solution.deviations(own.as_ref())?.into_iter().enumerate() {
                if batch == whole.len() {
                    whole.push(Deviation::new(Mat::zeros(rows, vectors.ncols()), vec![0.0; rows]));
                }
                for (row, mean) in part.mean.into_iter().enumerate() {
                    whole[batch].mean[places.of(row)] = mean;
                    whole[batch].product.row_mut(places.of(row)).copy_from(part.product.row(row));
                }
            }
        }
        Ok(whole)
    }

    fn bytes(&self) -> u64 {
        self.solutions.iter().map(|solution| solution.bytes()).sum()
    }

    /// That of the smallest group, so that none underflows unnoticed.
    fn log10_size(&self) -> Option<f64> {
        self.solutions.iter().filter_map(|solution| solution.log10_size()).reduce(f64::min)
    }

    fn magnified(&self) -> Option<Arc<dyn Solution>> {
        let magnified = |part: &Arc<dyn Solution>| part.magnified().unwrap_or(Arc::clone(part));
        let solutions = self.solutions.iter().map(magnified).collect();
        Some(Arc::new(Self::new(self.grouping.clone(), solutions)))
    }
}
