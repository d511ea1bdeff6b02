//! Products with the feature matrix Φ, which is never held whole.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};
use rayon::prelude::*;

use super::{Meter, Result};
use crate::dense::{add_product, check_finite, check_size, strips};
use crate::{Error, Features, Mat, MatRef};

/// About the most entries of Φ that are in memory at a time: 24 MB.
const ENTRIES: usize = 3_000_000;

/// The most rows of a block, or features of a part.
pub(super) const LONGEST: usize = 4096;

/// Their number is a multiple of this. So many rows are one thread's share of a product, too.
const SHORTEST: usize = 64;

/// Some rows of Φ. They come in *blocks* of rows, or in *parts* of the features.
#[derive(Clone, derive_more::Debug)]
pub struct Stream<'a> {
    #[debug(skip)]
    pub(super) features: &'a dyn Features,
    rows: Range<usize>,
    /// What counts its work.
    pub meter: Meter,
}

impl<'a> Stream<'a> {
    pub(super) fn new(features: &'a dyn Features, rows: Range<usize>, meter: &Meter) -> Self {
        Self { features, rows, meter: meter.clone() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        self.features.weights().len()
    }

    /// About the numbers in one part or, unless the features outnumber the rows, in one block.
    pub(super) fn numbers(&self) -> f64 {
        let most = ENTRIES.max(SHORTEST * self.rows()) as f64;
        most.min(self.rows() as f64 * self.columns() as f64)
    }

    /// The rows of a whole block.
    pub fn block_rows(&self) -> usize {
        step(self.columns())
    }

    /// The numbers in one block.
    pub fn block_numbers(&self) -> f64 {
        (self.rows().min(self.block_rows()) * self.columns()) as f64
    }

    /// The flops of one pass, in which Φ is multiplied by so many `vectors`.
    pub fn pass(&self, vectors: usize) -> f64 {
        self.rows() as f64 * self.columns() as f64 * (self.features.flops() + 2.0 * vectors as f64)
    }

    /// Some of this stream's rows, with some of the features.
    pub fn piece(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>> {
        let first = self.rows.start;
        let piece = self.features.part(first + rows.start..first + rows.end, columns.clone())?;
        Error::check_shape("rows of the features", rows.len(), piece.nrows())?;
        Error::check_shape("features", columns.len(), piece.ncols())?;
        self.meter.add(self.features.flops() * (rows.len() * columns.len()) as f64)?;
        Ok(piece)
    }

    /// Each block, and its rows.
    pub fn blocks(&self) -> impl Iterator<Item = Result<(Range<usize>, Mat<f64>)>> {
        strips(0..self.rows(), self.block_rows())
            .map(|rows| Ok((rows.clone(), self.piece(rows, 0..self.columns())?)))
    }

    /// Each part, and its features.
    pub fn parts(&self) -> impl Iterator<Item = Result<(Range<usize>, Mat<f64>)>> {
        strips(0..self.columns(), step(self.rows()))
            .map(|columns| Ok((columns.clone(), self.piece(0..self.rows(), columns)?)))
    }

    /// Stacks the images of the blocks, which have `columns` columns.
    pub fn map<E: From<Error>>(
        &self,
        columns: usize,
        image: impl Fn(MatRef<'_, f64>) -> std::result::Result<Mat<f64>, E>,
    ) -> std::result::Result<Mat<f64>, E> {
        check_size(self.rows(), columns)?;
        let mut stacked = Mat::zeros(self.rows(), columns);
        for block in self.blocks() {
            let (rows, block) = block?;
            stacked.get_mut(rows, ..).copy_from(image(block.as_ref())?);
        }
        check_finite("a product with the features", stacked.as_ref())?;
        Ok(stacked)
    }

    /// Φ B.
    pub fn times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        if self.columns() <= self.rows() {
            return self.map(right.ncols(), |block| self.block_times(block, right));
        }
        let mut sum = Mat::zeros(self.rows(), right.ncols());
        for part in self.parts() {
            let (columns, part) = part?;
            sum += self.block_times(part.as_ref(), right.get(columns, ..))?;
        }
        check_finite("a product with the features", sum.as_ref())?;
        Ok(sum)
    }

    /// Φᵀ Z.
    pub fn transpose_times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        if self.columns() <= self.rows() {
            return self.sum(right.ncols(), |rows, _| Ok(right.get(rows, ..).to_owned()));
        }
        let mut stacked = Mat::zeros(self.columns(), right.ncols());
        for part in self.parts() {
            let (columns, part) = part?;
            stacked.get_mut(columns, ..).copy_from(self.block_times(part.transpose(), right)?);
        }
        Ok(stacked)
    }

    /// Φᵀ Φ B, in one pass.
    pub fn gram_times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.sum(right.ncols(), |_, block| self.block_times(block, right))
    }

    /// Φᵀ Z, where `right` gives the rows of Z that belong to a block.
    fn sum(
        &self,
        columns: usize,
        right: impl Fn(Range<usize>, MatRef<'_, f64>) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let mut sum = Mat::zeros(self.columns(), columns);
        for block in self.blocks() {
            let (rows, block) = block?;
            add_product(&mut sum, block.transpose(), right(rows, block.as_ref())?.as_ref())?;
            self.meter.add_product(block.ncols(), block.nrows(), columns)?;
        }
        Ok(sum)
    }

    /// A piece of Φ times B. It may have too few rows for the tiles of a plain product to share out.
    pub fn block_times(&self, block: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_shape("rows of the right factor", block.ncols(), right.nrows())?;
        let mut product = Mat::zeros(block.nrows(), right.ncols());
        let shares = product.as_mut().par_row_chunks_mut(SHORTEST);
        shares.zip(block.par_row_chunks(SHORTEST)).for_each(|(product, rows)| {
            matmul(product, Accum::Add, rows, right, 1.0, Par::Seq);
        });
        self.meter.add_product(block.nrows(), block.ncols(), right.ncols())?;
        Ok(product)
    }
}

/// How many rows or features are taken at a time, if each has so many `entries`.
pub(super) fn step(entries: usize) -> usize {
    (ENTRIES / entries.max(1) / SHORTEST * SHORTEST).clamp(SHORTEST, LONGEST)
}
