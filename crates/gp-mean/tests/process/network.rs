//! A linear network with random features, whose every matrix can be written down.

use std::ops::Range;

use gp_mean::Training;
use qntk_kernel::{Covariance, Deviation, Error, Features, Mat, MatRef, Prior};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub(crate) fn random(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

pub(crate) fn training(time: f64, ridge: f64) -> Training {
    let training = Training::default().with_learning_rate(0.7).unwrap();
    training.with_time(time).unwrap().with_ridge(ridge).unwrap()
}

pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    qntk_kernel::rows(values, 1).unwrap()
}

#[track_caller]
pub(crate) fn assert_close(found: MatRef<'_, f64>, expected: MatRef<'_, f64>, tolerance: f64) {
    let gap = (found - expected).norm_max();
    assert!(found.is_all_finite() && gap <= tolerance, "off by {gap:e}:\n{found:?}\n{expected:?}");
}

#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub(crate) features: Mat<f64>,
    pub(crate) train: usize,
    pub(crate) weights: Vec<f64>,
    pub(crate) initial: Vec<f64>,
    pub(crate) mean: Vec<f64>,
    /// δw and δm for each batch.
    pub(crate) batches: Vec<(Vec<f64>, Vec<f64>)>,
    /// Whether the prior offers its features.
    pub(crate) explicit: bool,
}

impl Network {
    pub(crate) fn new(train: usize, test: usize, features: usize, explicit: bool) -> Self {
        let positive =
            |seed| random(features, 1, seed).col(0).iter().map(|v| 0.3 + v / 4.0).collect();
        Self {
            features: random(train + test, features, 1),
            train,
            weights: positive(2),
            initial: positive(3),
            mean: random(train + test, 1, 4).col_as_slice(0).to_vec(),
            batches: Vec::new(),
            explicit,
        }
    }

    /// A full-rank kernel, and a singular one by each of the two solves.
    pub(crate) fn examples() -> [Self; 3] {
        [Self::new(5, 3, 12, false), Self::new(9, 3, 4, false), Self::new(9, 3, 4, true)]
    }

    /// Φ diag(√weights).
    pub(crate) fn factor(&self, weights: &[f64]) -> Mat<f64> {
        Mat::from_fn(self.mean.len(), weights.len(), |i, j| {
            self.features[(i, j)] * weights[j].sqrt()
        })
    }

    /// Φ diag(weights) Φᵀ on all rows.
    pub(crate) fn matrix(&self, weights: &[f64]) -> Mat<f64> {
        let entry = |i, j, k| self.features[(i, k)] * weights[k] * self.features[(j, k)];
        let rows = self.mean.len();
        Mat::from_fn(rows, rows, |i, j| (0..weights.len()).map(|k| entry(i, j, k)).sum())
    }
}

impl Prior for Network {
    fn shape(&self) -> (usize, usize) {
        (self.train, self.mean.len() - self.train)
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        assert!(!self.explicit, "features must give the kernel");
        Ok(self.matrix(&self.weights).get(..self.train, ..self.train).to_owned())
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.matrix(&self.weights).get(self.train.., ..self.train).to_owned())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn covariance(&self) -> Result<Option<Covariance>, Error> {
        let all = self.matrix(&self.initial);
        let (train, _, cross, test) = all.split_at(self.train, self.train);
        let test = test.diagonal().column_vector().iter().copied().collect();
        Covariance::new(train.to_owned(), cross.to_owned(), test).map(Some)
    }

    fn features(&self) -> Option<&dyn Features> {
        self.explicit.then_some(self)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        let deviations = self.batches.iter().map(|(weights, mean)| {
            Deviation::new(self.matrix(weights).subcols(0, self.train) * vectors, mean.clone())
        });
        Ok(deviations.collect())
    }
}

impl Features for Network {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.initial
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        Ok(self.features.get(rows, columns).to_owned())
    }

    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        self.batches.iter().map(|batch| batch.0.clone()).collect()
    }
}
