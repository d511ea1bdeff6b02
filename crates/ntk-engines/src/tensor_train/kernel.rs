//! The converged weights as K, K₀ and m on the inputs.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use qntk_kernel::{Covariance, Deviation, Mat, MatRef, Prior, dense};

use super::convergence::Converged;
use super::meter::WORK_IN_AN_OPERATION;
use super::reading::{Inputs, Rows};
use super::train::Scaled;
use super::words::DrawnWords;
use crate::{Matrices, Mean, Result, Solution};

/// The pairs of rows that are read before their results are stored.
const PAIRS_AT_ONCE: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct TrainKernel {
    pub(super) converged: Arc<Converged>,
    pub(super) inputs: Arc<Inputs>,
    pub(super) mean: Mean,
    /// The part of the mean that E[f f′] holds too.
    pub(super) projectors: Mean,
    /// K is given in units of 2 to this power.
    pub(super) unit: i64,
    /// The error that it was to reach.
    pub(super) target: f64,
    /// If the budget ended first: the precision at which the train stops there by itself.
    pub(super) settled_precision: Option<f64>,
    /// The features that will take its place, if there are too many rows to read.
    pub(super) words: Option<Arc<DrawnWords>>,
}

/// The values at two rows, and their changes since the coarse level.
#[derive(Clone, Copy)]
struct Entry {
    ntk: f64,
    ntk_change: f64,
    covariance: f64,
    covariance_change: f64,
}

impl TrainKernel {
    fn entries(&self, pairs: &[Rows]) -> Vec<Entry> {
        let fine = self.converged.fine.read(&self.inputs, pairs);
        let coarse = self.converged.coarse.as_ref().map(|coarse| coarse.read(&self.inputs, pairs));
        let entry = |index: usize| {
            let (fine, coarse) = (fine[index], coarse.as_ref().unwrap_or(&fine)[index]);
            let [a, b] = pairs[index].map(|row| self.projectors.values[row]);
            let (ntk, moment) = (fine.ntk.in_units(self.unit), fine.moment.in_units(0));
            // Rounding may leave a variance just below zero.
            let least = if pairs[index][0] == pairs[index][1] { 0.0 } else { f64::MIN };
            Entry {
                ntk: ntk.max(least),
                ntk_change: ntk - coarse.ntk.in_units(self.unit),
                covariance: (moment - a * b).max(least),
                covariance_change: moment - coarse.moment.in_units(0),
            }
        };
        (0..pairs.len()).map(entry).collect()
    }

    /// Gives `store` each entry of a block with its row and column. Mirror images are read once.
    fn visit(&self, rows: Range<usize>, columns: Range<usize>, mut store: impl FnMut(Rows, Entry)) {
        let has_mirror = |[row, column]: Rows| rows.contains(&column) && columns.contains(&row);
        let places = columns.clone().flat_map(|column| rows.clone().map(move |row| [row, column]));
        let mut places =
            places.filter(|&place| place[0] >= place[1] || !has_mirror(place)).peekable();
        while places.peek().is_some() {
            let places: Vec<Rows> = places.by_ref().take(PAIRS_AT_ONCE).collect();
            let ordered: Vec<Rows> = places.iter().map(|&[a, b]| [a.min(b), a.max(b)]).collect();
            for (&[row, column], entry) in places.iter().zip(self.entries(&ordered)) {
                store([row, column], entry);
                if has_mirror([row, column]) {
                    store([column, row], entry);
                }
            }
        }
    }
}

impl Solution for TrainKernel {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        let mut block = Matrices::zeros(rows.len(), columns.len())?;
        let Converged { error, largest, .. } = *self.converged;
        // What underflows is not zero for certain.
        let least = if largest.moment.magnitude().is_some() { f64::MIN_POSITIVE } else { 0.0 };
        let least = self.words.as_ref().map_or(least, |words| words.error.max(least));
        let (largest_ntk, largest_moment) =
            (largest.ntk.in_units(self.unit), largest.moment.in_units(0));
        let covering = |value: f64, change: f64, largest: f64| {
            change.abs().max(error * largest.max(value.abs())).max(least)
        };
        let Mean { values: means, stderr: mean_errors } = &self.projectors;
        self.visit(rows.clone(), columns.clone(), |[a, b], entry| {
            let place = (a - rows.start, b - columns.start);
            let of_means = means[a].abs() * mean_errors[b] + means[b].abs() * mean_errors[a];
            block.ntk[place] = entry.ntk;
            block.stderr[place] = covering(entry.ntk, entry.ntk_change, largest_ntk);
            block.covariance[place] = entry.covariance;
            block.covariance_stderr[place] =
                covering(entry.covariance, entry.covariance_change, largest_moment) + of_means;
        });
        Ok(block)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        Ok(KernelPrior::new(self, vectors.nrows()).deviations(vectors)?)
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        Some(Box::new(KernelPrior::new(self, train_rows)))
    }

    fn log10_size(&self) -> Option<f64> {
        let largest = self.converged.largest.ntk;
        Scaled { exponent: largest.exponent - self.unit, ..largest }.log10()
    }

    fn is_slow_to_read(&self) -> bool {
        self.words.is_some()
    }

    fn cost_of_matrices(&self) -> f64 {
        if self.words.is_some() {
            return 0.0;
        }
        self.converged.cost(self.inputs.rows * (self.inputs.rows + 1) / 2) / WORK_IN_AN_OPERATION
    }

    fn settled_precision(&self) -> Option<f64> {
        self.settled_precision
    }

    fn has_converged(&self) -> bool {
        self.converged.error <= self.target
    }

    fn magnified(&self) -> Option<Arc<dyn Solution>> {
        Some(Arc::new(Self { unit: self.converged.largest.ntk.magnitude()?, ..self.clone() }))
    }
}

/// A prior that reads each pair of rows once, as one reading gives K, K₀ and their changes.
#[derive(Debug)]
struct KernelPrior {
    kernel: TrainKernel,
    train: usize,
    against_train: OnceLock<AgainstTrain>,
}

/// Matrices between all rows and the training rows.
#[derive(Debug)]
struct AgainstTrain {
    ntk: Mat<f64>,
    ntk_change: Mat<f64>,
    covariance: Mat<f64>,
}

impl KernelPrior {
    fn new(kernel: &TrainKernel, train: usize) -> Self {
        Self { kernel: kernel.clone(), train, against_train: OnceLock::new() }
    }

    fn against_train(&self) -> Result<&AgainstTrain, qntk_kernel::Error> {
        let (rows, train) = (self.kernel.inputs.rows, self.train);
        dense::check_size(train.max(rows - train), train)?;
        if let Some(matrices) = self.against_train.get() {
            return Ok(matrices);
        }
        let [mut ntk, mut ntk_change, mut covariance] = [(); 3].map(|()| Mat::zeros(rows, train));
        self.kernel.visit(0..rows, 0..train, |[row, column], entry| {
            ntk[(row, column)] = entry.ntk;
            ntk_change[(row, column)] = entry.ntk_change;
            covariance[(row, column)] = entry.covariance;
        });
        Ok(self.against_train.get_or_init(|| AgainstTrain { ntk, ntk_change, covariance }))
    }
}

impl Prior for KernelPrior {
    fn shape(&self) -> (usize, usize) {
        (self.train, self.kernel.inputs.rows - self.train)
    }

    fn train(&self) -> Result<Mat<f64>, qntk_kernel::Error> {
        Ok(self.against_train()?.ntk.get(..self.train, ..).to_owned())
    }

    fn cross(&self) -> Result<Mat<f64>, qntk_kernel::Error> {
        Ok(self.against_train()?.ntk.get(self.train.., ..).to_owned())
    }

    fn mean(&self) -> &[f64] {
        &self.kernel.mean.values
    }

    fn covariance(&self) -> Result<Option<Covariance>, qntk_kernel::Error> {
        let (train, cross) = self.against_train()?.covariance.split_at_row(self.train);
        let diagonal: Vec<Rows> =
            (self.train..self.kernel.inputs.rows).map(|row| [row; 2]).collect();
        let variances =
            self.kernel.entries(&diagonal).iter().map(|entry| entry.covariance).collect();
        Covariance::new(train.to_owned(), cross.to_owned(), variances).map(Some)
    }

    /// The change since the coarse level is the one deviation.
    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, qntk_kernel::Error> {
        qntk_kernel::Error::check_shape("rows of the vectors", self.train, vectors.nrows())?;
        if self.kernel.converged.coarse.is_none() {
            return Ok(Vec::new());
        }
        let product = dense::product(self.against_train()?.ntk_change.as_ref(), vectors)?;
        Ok(vec![Deviation::new(product, vec![0.0; self.kernel.inputs.rows])])
    }

    fn rounding(&self) -> f64 {
        self.kernel.converged.error
    }
}
