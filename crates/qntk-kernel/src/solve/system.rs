//! The matrix that training inverts, on whichever side is smaller.
//!
//! With Ψ = Φ W^½ the kernel is K = Ψ Ψᵀ. The matrix G = ΨᵀΨ has the same eigenvalues apart from
//! zeros, and K(x, X) g(K) = ψ(x) g(G) Ψᵀ for any function g.
//!
//! On either side, any biases have the last coordinates, so that the matrix is [`Graded`]. Among the
//! features they are the last ones. The rows are reflected until the constant vectors lie there.

use std::ops::Range;
use std::sync::OnceLock;

use faer::MatMut;

use super::entrywise::{scale_columns, scale_rows};
use super::gram::lower_gram;
use super::reflections::Reflections;
use super::stream::step;
use super::{Cost, Graded, Meter, Result, Weighted};
use crate::dense::{add_product, check_finite, check_size, mirror, product, stack, strips};
use crate::features::Shortcut;
use crate::spectrum::{check_gram, zero_share};
use crate::{Bias, Deviation, Error, Mat, MatRef, Prior};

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

/// The matrix M of a prior, which is K or G, and the ways into and out of its coordinates.
#[derive(Debug)]
pub struct System<'a> {
    /// The prior.
    pub prior: &'a dyn Prior,
    /// What counts the work.
    pub meter: Meter,
    side: Side,
    features: Option<Weighted<'a>>,
    biased: Option<BiasedRows<'a>>,
    /// K(x, X) without any bias, if there are no features to give it.
    cross: OnceLock<Mat<f64>>,
}

/// What the side of the rows needs of a prior with a bias.
#[derive(Debug)]
struct BiasedRows<'a> {
    bias: Bias<'a>,
    /// The features without those of the bias.
    features: Option<Weighted<'a>>,
    /// They take each output's constant vector to −√n times one of the last axes.
    reflections: Reflections,
}

impl<'a> System<'a> {
    /// The system on the smaller side. This does no work yet.
    pub fn new(prior: &'a dyn Prior, meter: &Meter) -> Result<Self> {
        let (train, test) = prior.shape();
        Error::check_shape("means of the prior", train + test, prior.mean().len())?;
        let weighted = |prior: &'a dyn Prior| {
            prior.features().map(|features| Weighted::new(features, train, test, meter)).transpose()
        };
        let biased = |bias: Bias<'a>| {
            let reflections = Reflections::onto_last(bias.constants());
            let features = weighted(bias.rest())?.filter(|_| prior.features().is_some());
            Result::Ok(BiasedRows { bias, features, reflections })
        };
        let biased = prior.bias().filter(|_| train > 0).map(biased).transpose()?;
        let features = weighted(prior)?;
        let side = match &features {
            Some(features) if features.scales.len() < train => Side::Features,
            _ => Side::Rows,
        };
        Ok(Self { prior, meter: meter.clone(), side, features, biased, cross: OnceLock::new() })
    }

    /// The same on this side, if the prior has it.
    #[must_use]
    pub fn on(self, side: Side) -> Self {
        Self { side: if self.features.is_some() { side } else { Side::Rows }, ..self }
    }

    /// The features, if the prior has any. Those of a bias are among them only on their own side.
    pub fn features(&self) -> Option<&Weighted<'a>> {
        self.reflected().map_or(&self.features, |biased| &biased.features).as_ref()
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
        match self.features() {
            Some(features) => Cost {
                flops: self.shortcut().map_or(features.train.pass(self.size() / 2), |shortcut| {
                    shortcut.flops() * size * size / 2.0
                }),
                numbers: size * size + features.numbers(),
            },
            None => Cost { flops: 0.0, numbers: size * (size + MATRICES_FOR_ONE * size.max(test)) },
        }
    }

    /// The flops of a product of K(all rows, X) and so many `vectors`.
    pub fn pass(&self, vectors: usize) -> f64 {
        let (train, test) = self.prior.shape();
        match self.features() {
            Some(features) => features.train.pass(vectors) + features.test.pass(vectors),
            None => 2.0 * (train + test) as f64 * train as f64 * vectors as f64,
        }
    }

    /// M, which is finite and symmetric.
    pub fn matrix(&self) -> Result<Graded<'a>> {
        let mut entries = self.gram()?;
        let bias = self.biased.as_ref().map(|biased| biased.bias);
        let first_bias = self.size() - bias.map_or(0, Bias::outputs);
        let own = if self.side == Side::Features { first_bias } else { self.size() };
        let rest = entries.get(..own, ..own);
        let trace = rest.diagonal().column_vector().sum();
        let bias = bias.map(|bias| (bias, rest.norm_l2()));
        if let Some(BiasedRows { bias, reflections, .. }) = self.reflected() {
            entries = reflections.conjugate(entries);
            (first_bias..self.size()).for_each(|i| entries[(i, i)] += bias.eigenvalue());
        }
        Ok(Graded { entries, trace, bias })
    }

    /// G, or K without any bias.
    fn gram(&self) -> Result<Mat<f64>> {
        let size = self.size();
        // A budget that has room for it overrules the limit on one matrix.
        if (size as f64).powi(2) > self.meter.room() {
            check_size(size, size)?;
        }
        let Some(features) = self.features() else {
            let matrix = self.prior.without_bias().train()?;
            Error::check_shape("rows of the training block", size, matrix.nrows())?;
            check_gram(matrix.as_ref())?;
            return Ok(matrix);
        };
        let mut matrix = match (self.side, self.shortcut()) {
            (Side::Rows, Some(shortcut)) => {
                let mut lower = Mat::zeros(size, size);
                for columns in strips(0..size, PANEL) {
                    let panel = lower.get_mut(columns.start.., columns.clone());
                    self.fill(shortcut, columns.start..size, columns, panel)?;
                }
                lower
            }
            (Side::Rows, None) => features.lower_kernel()?,
            (Side::Features, _) => lower_gram(&features.train, &features.scales)?,
        };
        mirror(matrix.as_mut());
        check_finite("the Gram matrix", matrix.as_ref())?;
        Ok(matrix)
    }

    /// Vectors on the training rows in the coordinates of M. Among the features that is Ψᵀ times them.
    pub fn enter(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(match (self.feature_side(), self.reflected()) {
            (Some(features), _) => features.moments(vectors)?,
            (_, Some(biased)) => biased.reflections.apply(vectors.to_owned()),
            _ => vectors.to_owned(),
        })
    }

    /// The way back, on the side of the rows.
    pub fn leave(&self, vectors: Mat<f64>) -> Mat<f64> {
        match self.reflected() {
            Some(biased) => biased.reflections.undo(vectors),
            None => vectors,
        }
    }

    /// The bias of each output that `coefficients` in the coordinates of M give. Without a bias it
    /// has no rows.
    pub fn biases(&self, coefficients: MatRef<'_, f64>) -> Mat<f64> {
        let outputs = self.prior.bias().map_or(0, Bias::outputs);
        let unit = self.reflected().map_or(1.0, |biased| -biased.bias.eigenvalue().sqrt());
        unit * coefficients.get(self.size() - outputs.., ..)
    }

    /// The coefficients α `on_rows`, and below them any biases. `learnt` is α in the coordinates of M.
    pub fn with_biases(&self, on_rows: Mat<f64>, learnt: MatRef<'_, f64>) -> Result<Mat<f64>> {
        stack(on_rows.as_ref(), self.biases(learnt).as_ref())
    }

    /// The outputs on the test rows that coefficients in the coordinates of M give.
    pub fn reach(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        match self.feature_side() {
            Some(features) => features.test.times(features.scaled(coefficients).as_ref()),
            None => self.reach_by(coefficients, |on_rows| self.reach_without_bias(on_rows)),
        }
    }

    /// The same on the side of the rows, through the whole matrix K(x, X). That suits many vectors.
    pub fn reach_at_once(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.reach_by(coefficients, |on_rows| product(self.new_cross()?.as_ref(), on_rows))
    }

    /// `cross` multiplies by K(x, X) without any bias.
    fn reach_by(
        &self,
        coefficients: MatRef<'_, f64>,
        cross: impl FnOnce(MatRef<'_, f64>) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let Some(biased) = self.reflected() else { return cross(coefficients) };
        let outputs = cross(self.leave(coefficients.to_owned()).as_ref())?;
        Ok(biased.bias.add(outputs, self.biases(coefficients).as_ref()))
    }

    fn reach_without_bias(&self, coefficients: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let Some(Weighted { weights, train, test, .. }) = self.features() else {
            return product(self.cross()?, coefficients);
        };
        let mut sum = Mat::zeros(test.rows(), coefficients.ncols());
        let parts = strips(0..weights.len(), step(train.rows().max(test.rows())));
        for columns in parts.filter(|_| test.rows() > 0) {
            let part = train.piece(0..train.rows(), columns.clone())?;
            let along = train.block_times(part.transpose(), coefficients)?;
            let along = scale_rows(&weights[columns.clone()], along.as_ref());
            sum +=
                test.block_times(test.piece(0..test.rows(), columns)?.as_ref(), along.as_ref())?;
        }
        Ok(sum)
    }

    /// K(X, x) for some of the test rows, in the coordinates of the side of the rows.
    pub fn against(&self, tests: Range<usize>) -> Result<Mat<f64>> {
        let kernel = self.against_without_bias(tests.clone())?;
        let Some(BiasedRows { bias, reflections, .. }) = self.reflected() else {
            return Ok(kernel);
        };
        let (mut kernel, first_bias) = (reflections.apply(kernel), self.size() - bias.outputs());
        for (column, test) in tests.enumerate() {
            kernel[(first_bias + test % bias.outputs(), column)] -= bias.eigenvalue().sqrt();
        }
        Ok(kernel)
    }

    fn against_without_bias(&self, tests: Range<usize>) -> Result<Mat<f64>> {
        let Some(Weighted { weights, train, test, .. }) = self.features() else {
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

    /// The bias, if the coordinates are reflected rows.
    fn reflected(&self) -> Option<&BiasedRows<'a>> {
        self.biased.as_ref().filter(|_| self.side == Side::Rows)
    }

    /// The shortcut of the features, if M is K.
    fn shortcut(&self) -> Option<&'a dyn Shortcut> {
        self.features().filter(|_| self.side == Side::Rows)?.train.features.shortcut()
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
        self.meter.add(shortcut.flops() * entries)
    }

    fn cross(&self) -> Result<MatRef<'_, f64>> {
        if let Some(cross) = self.cross.get() {
            return Ok(cross.as_ref());
        }
        let cross = self.new_cross()?;
        Ok(self.cross.get_or_init(|| cross).as_ref())
    }

    fn new_cross(&self) -> Result<Mat<f64>> {
        let ((train, test), cross) = (self.prior.shape(), self.prior.without_bias().cross()?);
        Error::check_shape("rows of the test block", test, cross.nrows())?;
        Error::check_shape("columns of the test block", train, cross.ncols())?;
        Ok(cross)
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
