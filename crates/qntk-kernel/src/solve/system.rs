//! The matrix that training inverts, on whichever side is smaller.
//!
//! With Ψ = Φ W^½ the kernel is K = Ψ Ψᵀ. The matrix G = ΨᵀΨ has the same eigenvalues apart from
//! zeros, and K(x, X) g(K) = ψ(x) g(G) Ψᵀ for any function g.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use faer::MatMut;

use super::entrywise::{scale_columns, scale_rows};
use super::gram::lower_gram;
use super::stream::step;
use super::{Cost, Meter, Result, Stream, ranges};
use crate::dense::{add_lower_product, add_product, check_finite, check_size, mirror, product};
use crate::setting::{check_not_negative, check_positive};
use crate::spectrum::{check_gram, zero_share};
use crate::{Deviation, Error, Features, Mat, MatRef, Prior};

/// The rounding of a sum of n terms grows as √n ε. An eigenvalue must exceed that by this factor.
const SUM_MARGIN: f64 = 8.0;

/// A prior without features may form this many matrices to give one.
const MATRICES_FOR_ONE: f64 = 4.0;

/// The columns of K that a [`Shortcut`] fills between two reports.
const PANEL: usize = 256;

/// What the rows and columns of a [`System`] stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The training rows: the matrix is K.
    Rows,
    /// The features: the matrix is G.
    Features,
}

/// A quicker way to the entries of K than a product of its features.
pub trait Shortcut: Sync {
    /// The time of one entry, in operations of a matrix product.
    fn operations(&self) -> f64;

    /// Writes K between these `rows` and `columns`, which count all rows, into a `block` of that shape.
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, block: MatMut<'_, f64>);
}

/// The features of a prior, with their weights checked.
#[derive(Clone)]
pub struct Weighted<'a> {
    features: &'a dyn Features,
    /// The diagonal of W.
    pub weights: &'a [f64],
    /// The diagonal of W₀.
    pub covariance_weights: &'a [f64],
    /// Φ on the training rows.
    pub train: Stream<'a>,
    /// Φ on the test rows.
    pub test: Stream<'a>,
    /// W^½.
    pub scales: Vec<f64>,
}

/// The matrix M of a prior, which is K or G, and the ways into and out of its coordinates.
#[derive(Debug)]
pub struct System<'a> {
    /// The prior.
    pub prior: &'a dyn Prior,
    /// What counts the work.
    pub meter: Meter,
    side: Side,
    features: Option<Weighted<'a>>,
    /// K(x, X), if there are no features to give it.
    cross: OnceLock<Mat<f64>>,
}

impl<'a> System<'a> {
    /// The system on the smaller side. This does no work yet.
    pub fn new(prior: &'a dyn Prior, meter: &Meter) -> Result<Self> {
        let (train, test) = prior.shape();
        Error::check_shape("means of the prior", train + test, prior.mean().len())?;
        let features = prior.features().map(|features| Weighted::new(features, train, test, meter));
        let features = features.transpose()?;
        let side = match &features {
            Some(features) if features.scales.len() < train => Side::Features,
            _ => Side::Rows,
        };
        Ok(Self { prior, meter: meter.clone(), side, features, cross: OnceLock::new() })
    }

    /// The same on this side, if the prior has it.
    #[must_use]
    pub fn on(self, side: Side) -> Self {
        Self { side: if self.features.is_some() { side } else { Side::Rows }, ..self }
    }

    /// The features, if the prior has any.
    pub fn features(&self) -> Option<&Weighted<'a>> {
        self.features.as_ref()
    }

    /// The features, if they are the coordinates.
    pub fn feature_side(&self) -> Option<&Weighted<'a>> {
        self.features().filter(|_| self.side == Side::Features)
    }

    /// The number of rows of M.
    pub fn size(&self) -> usize {
        self.feature_side().map_or(self.prior.shape().0, |features| features.scales.len())
    }

    /// The share of the largest eigenvalue of M below which one cannot be told from zero.
    pub fn zero_share(&self) -> f64 {
        // An entry of G is a sum over the rows, whose rounding the size of G does not show.
        let summed = self.feature_side().map_or(0, |features| features.train.rows());
        zero_share(self.size()).max(SUM_MARGIN * (summed as f64).sqrt() * f64::EPSILON)
    }

    /// What it takes to form and hold M and, without features, K(x, X).
    pub fn cost(&self) -> Cost {
        let (size, test) = (self.size() as f64, self.prior.shape().1 as f64);
        match &self.features {
            Some(features) => Cost {
                operations: self
                    .shortcut()
                    .map_or(features.train.pass(self.size() / 2), |shortcut| {
                        shortcut.operations() * size * size / 2.0
                    }),
                numbers: size * size + features.numbers(),
            },
            None => {
                Cost { operations: 0.0, numbers: size * (size + MATRICES_FOR_ONE * size.max(test)) }
            }
        }
    }

    /// The operations of a product of K(all rows, X) and so many `vectors`.
    pub fn pass(&self, vectors: usize) -> f64 {
        let (train, test) = self.prior.shape();
        match &self.features {
            Some(features) => features.train.pass(vectors) + features.test.pass(vectors),
            None => 2.0 * (train + test) as f64 * train as f64 * vectors as f64,
        }
    }

    /// M, which is finite and symmetric.
    pub fn matrix(&self) -> Result<Mat<f64>> {
        let size = self.size();
        // A budget that has room for it overrules the limit on one matrix.
        if (size as f64).powi(2) > self.meter.room() {
            check_size(size, size)?;
        }
        let Some(features) = &self.features else {
            let matrix = self.prior.train()?;
            Error::check_shape("rows of the training block", size, matrix.nrows())?;
            check_gram(matrix.as_ref())?;
            return Ok(matrix);
        };
        let mut matrix = match (self.side, self.shortcut()) {
            (Side::Rows, Some(shortcut)) => {
                let mut lower = Mat::zeros(size, size);
                for columns in ranges(size, PANEL) {
                    let panel = lower.get_mut(columns.start.., columns.clone());
                    self.fill(shortcut, columns.start..size, columns, panel)?;
                }
                lower
            }
            (Side::Rows, None) => features.lower_kernel()?,
            (Side::Features, _) => lower_gram(&features.train, &features.scales)?,
        };
        mirror(&mut matrix);
        check_finite("the Gram matrix", matrix.as_ref())?;
        Ok(matrix)
    }

    /// Vectors on the training rows in the coordinates of M: themselves, or Ψᵀ times them.
    pub fn enter(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.feature_side().map_or(Ok(vectors.to_owned()), |features| features.moments(vectors))
    }

    /// The outputs on the test rows that coefficients in those coordinates give.
    pub fn reach(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let Some(features) = &self.features else { return product(self.cross()?, coefficients) };
        let Weighted { weights, train, test, .. } = features;
        if self.side == Side::Features {
            return test.times(features.scaled(coefficients).as_ref());
        }
        let mut sum = Mat::zeros(test.rows(), coefficients.ncols());
        let parts = ranges(weights.len(), step(train.rows().max(test.rows())));
        for columns in parts.filter(|_| test.rows() > 0) {
            let part = train.piece(0..train.rows(), columns.clone())?;
            let along = train.block_times(part.transpose(), coefficients)?;
            let along = scale_rows(&weights[columns.clone()], along.as_ref());
            sum +=
                test.block_times(test.piece(0..test.rows(), columns)?.as_ref(), along.as_ref())?;
        }
        Ok(sum)
    }

    /// K(X, x) for some of the test rows.
    pub fn against(&self, tests: Range<usize>) -> Result<Mat<f64>> {
        let Some(Weighted { weights, train, test, .. }) = &self.features else {
            return Ok(self.cross()?.get(tests, ..).transpose().to_owned());
        };
        let (rows, mut sum) = (train.rows(), Mat::zeros(train.rows(), tests.len()));
        if let Some(shortcut) = self.shortcut() {
            self.fill(shortcut, 0..rows, rows + tests.start..rows + tests.end, sum.as_mut())?;
            return Ok(sum);
        }
        for part in train.parts() {
            let (columns, part) = part?;
            let values = test.piece(tests.clone(), columns.clone())?;
            let weighted = scale_columns(values.as_ref(), &weights[columns]);
            add_product(&mut sum, part.as_ref(), weighted.transpose())?;
            self.meter.add_product(part.nrows(), part.ncols(), tests.len())?;
        }
        Ok(sum)
    }

    /// The shortcut of the features, if M is K.
    fn shortcut(&self) -> Option<&'a dyn Shortcut> {
        self.features().filter(|_| self.side == Side::Rows)?.features.shortcut()
    }

    fn fill(
        &self,
        shortcut: &dyn Shortcut,
        rows: Range<usize>,
        columns: Range<usize>,
        block: MatMut<'_, f64>,
    ) -> Result<()> {
        let entries = (rows.len() * columns.len()) as f64;
        shortcut.fill(rows, columns, block);
        self.meter.add(shortcut.operations() * entries)
    }

    fn cross(&self) -> Result<MatRef<'_, f64>> {
        if let Some(cross) = self.cross.get() {
            return Ok(cross.as_ref());
        }
        let ((train, test), cross) = (self.prior.shape(), self.prior.cross()?);
        Error::check_shape("rows of the test block", test, cross.nrows())?;
        Error::check_shape("columns of the test block", train, cross.ncols())?;
        Ok(self.cross.get_or_init(|| cross).as_ref())
    }
}

impl<'a> Weighted<'a> {
    fn new(features: &'a dyn Features, train: usize, test: usize, meter: &Meter) -> Result<Self> {
        let (weights, initial) = (features.weights(), features.covariance_weights());
        Error::check_shape("weights of the covariance", weights.len(), initial.len())?;
        weights.iter().try_for_each(|&weight| check_positive("weight of a feature", weight))?;
        initial
            .iter()
            .try_for_each(|&weight| check_not_negative("variance of a feature", weight))?;
        let [train, test] =
            [0..train, train..train + test].map(|rows| Stream::new(features, rows, meter));
        Ok(Self {
            features,
            weights,
            covariance_weights: initial,
            train,
            test,
            scales: weights.iter().map(|weight| weight.sqrt()).collect(),
        })
    }

    /// The numbers that a pass holds: a piece of Φ, and one made from it.
    pub fn numbers(&self) -> f64 {
        2.0 * self.train.numbers().max(self.test.numbers())
    }

    /// W^½ B.
    pub fn scaled(&self, coefficients: MatRef<'_, f64>) -> Mat<f64> {
        scale_rows(&self.scales, coefficients)
    }

    /// Ψᵀ Z.
    pub fn moments(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.scaled(self.train.transpose_times(vectors)?.as_ref()))
    }

    /// Ψ B on the training rows.
    pub fn outputs(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.train.times(self.scaled(coefficients).as_ref())
    }

    /// √(w₀/w) for each feature: the spread of its coefficient at the start.
    pub fn spreads(&self) -> Vec<f64> {
        let weights = self.covariance_weights.iter().zip(&self.scales);
        weights.map(|(initial, scale)| initial.sqrt() / scale).collect()
    }

    /// The standard error of each weight over that weight. An exact kernel has none.
    pub fn relative_errors(&self) -> Result<Vec<f64>> {
        let errors = self.features.weight_errors();
        if !errors.is_empty() {
            Error::check_shape("errors of the weights", self.weights.len(), errors.len())?;
        }
        Ok(errors.iter().zip(self.weights).map(|(error, weight)| error / weight).collect())
    }

    /// vᵀK₀v for each of some vectors on the training rows.
    pub fn initial_variances(&self, vectors: MatRef<'_, f64>) -> Result<Vec<f64>> {
        let mut variances = vec![0.0; vectors.ncols()];
        for part in self.train.parts() {
            let (columns, part) = part?;
            let along = self.train.block_times(part.transpose(), vectors)?;
            for (variance, along) in variances.iter_mut().zip(along.col_iter()) {
                let terms = along.iter().zip(&self.covariance_weights[columns.clone()]);
                *variance += terms.map(|(along, weight)| weight * along * along).sum::<f64>();
            }
        }
        Ok(variances)
    }

    /// The sampling noise δw/w, as features × batches. An exact kernel has no batches.
    pub fn relative_deviations(&self) -> Result<Mat<f64>> {
        let (weights, batches) = (self.weights, self.features.weight_deviations());
        for batch in &batches {
            Error::check_shape("weights of a deviation", weights.len(), batch.len())?;
        }
        Ok(Mat::from_fn(weights.len(), batches.len(), |i, batch| batches[batch][i] / weights[i]))
    }

    /// The lower triangle of K.
    fn lower_kernel(&self) -> Result<Mat<f64>> {
        let rows = self.train.rows();
        let mut lower = Mat::zeros(rows, rows);
        for part in self.train.parts() {
            let (columns, part) = part?;
            let weighted = scale_columns(part.as_ref(), &self.weights[columns]);
            add_lower_product(lower.as_mut(), part.as_ref(), weighted.transpose());
            self.train.meter.add_product(rows, part.ncols(), rows / 2)?;
        }
        Ok(lower)
    }
}

/// [`Prior::deviations`], with their shapes checked.
pub fn checked_deviations(prior: &dyn Prior, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
    let (rows, deviations) = (prior.mean().len(), prior.deviations(vectors)?);
    for Deviation { product, mean } in &deviations {
        Error::check_shape("rows of a deviation", rows, product.nrows())?;
        Error::check_shape("columns of a deviation", vectors.ncols(), product.ncols())?;
        Error::check_shape("means of a deviation", rows, mean.len())?;
    }
    Ok(deviations)
}

impl fmt::Debug for Weighted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Weighted").field("train", &self.train).finish_non_exhaustive()
    }
}
