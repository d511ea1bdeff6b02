//! The features that only K₀ has. To training they are like labels that it must undo.

use super::entrywise::{row_products, scale_columns, scale_rows};
use super::{Meter, Result, Signs, Stream, Weighted};
use crate::dense::{add_product, check_size, strips};
use crate::setting::check_not_negative;
use crate::{Features, Mat, MatRef};

/// The [`untrained`](Features::untrained) features Z of a prior, each times the root of its weight.
#[derive(Clone, Debug)]
pub struct Untrained<'a> {
    /// Their values on the training rows, without those roots.
    pub train: Stream<'a>,
    /// The same on the test rows.
    pub test: Stream<'a>,
    /// The roots.
    pub scales: Vec<f64>,
}

impl<'a> Untrained<'a> {
    pub(super) fn new(
        features: &'a dyn Features,
        train: usize,
        test: usize,
        meter: &Meter,
    ) -> Result<Self> {
        let root = |&weight: &f64| {
            check_not_negative("variance of a feature", weight).map(|()| weight.sqrt())
        };
        let scales = features.weights().iter().map(root).collect::<Result<_>>()?;
        let [train, test] =
            [0..train, train..train + test].map(|rows| Stream::new(features, rows, meter));
        Ok(Self { train, test, scales })
    }

    /// So many draws of their part of the initial output on the training rows.
    pub fn draws(&self, count: usize, signs: &mut Signs) -> Result<Mat<f64>> {
        self.train
            .times(scale_rows(&self.scales, signs.draw(self.scales.len(), count).as_ref()).as_ref())
    }

    /// ΦᵀZ for the `trained` features Φ, and the sum of the squares of Z, on the training rows.
    pub fn moments(&self, trained: &Weighted<'_>) -> Result<(Mat<f64>, f64)> {
        check_size(trained.scales.len(), self.scales.len())?;
        let (mut moments, mut squares) = (Mat::zeros(trained.scales.len(), self.scales.len()), 0.0);
        for rows in strips(0..self.train.rows(), self.block_rows(trained)) {
            let own = self.scaled(&self.train, rows.clone())?;
            let others = trained.train.piece(rows, 0..trained.scales.len())?;
            add_product(&mut moments, others.transpose(), own.as_ref())?;
            self.train.meter.add_product(others.ncols(), own.nrows(), own.ncols())?;
            squares += own.squared_norm_l2();
        }
        Ok((moments, squares))
    }

    /// Adds the squares of Z − ΦB to the `variance` of each test row, for the `coefficients` B that
    /// training on Z gives the `trained` features.
    pub fn add_variance(
        &self,
        trained: &Weighted<'_>,
        coefficients: MatRef<'_, f64>,
        variance: &mut [f64],
    ) -> Result<()> {
        for rows in strips(0..self.test.rows(), self.block_rows(trained)) {
            let others = trained.test.piece(rows.clone(), 0..trained.scales.len())?;
            let rest = self.scaled(&self.test, rows.clone())?
                - trained.test.block_times(others.as_ref(), coefficients)?;
            let squares = row_products(rest.as_ref(), rest.as_ref());
            variance[rows].iter_mut().zip(squares).for_each(|(sum, square)| *sum += square);
        }
        Ok(())
    }

    fn block_rows(&self, trained: &Weighted<'_>) -> usize {
        self.train.block_rows().min(trained.train.block_rows())
    }

    fn scaled(&self, stream: &Stream<'_>, rows: std::ops::Range<usize>) -> Result<Mat<f64>> {
        Ok(scale_columns(stream.piece(rows, 0..self.scales.len())?.as_ref(), &self.scales))
    }
}
