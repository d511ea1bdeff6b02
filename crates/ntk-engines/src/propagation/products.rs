//! The products φ(x)·φ(x′) of the hits of one sample, added up.
//!
//! These are plain loops, since a library's matrix product rounds differently at each SIMD width.

use std::array;

use super::rows::{BLOCK, Block, Rows};
use super::walker::Course;
use crate::gradients::batches::FINER_FOR_WALKS;
use crate::gradients::sums::{Batch, unit};
use crate::gradients::tally::WALK_BITS;
use crate::{Error, Result};

/// Features wait until there are this many, so that each sum is loaded once for all of them.
const BACKLOG: usize = 64;

/// A tile of this many rows by one block stays in registers, for both matrices.
const TILE_ROWS: usize = 4;

#[derive(Clone, Copy)]
struct ProductWeights {
    ntk: f64,
    product: f64,
}

/// What a sample gives.
pub(super) struct Products<'a> {
    rows: &'a Rows,
    /// For each block of inputs, its values in each waiting feature.
    features: Vec<[Block; BACKLOG]>,
    weights: Vec<ProductWeights>,
    /// For each row its blocks, up to the one on the diagonal: of K, and of the mean product of two
    /// values less the exact part of the mean.
    ntk: Vec<Vec<Block>>,
    products: Vec<Vec<Block>>,
    /// The sampled part of the mean.
    mean: Vec<Block>,
}

impl<'a> Products<'a> {
    pub(super) fn new(rows: &'a Rows) -> Self {
        let row = |row: usize| vec![Block::default(); row / BLOCK + 1];
        let triangle = || (0..rows.count.next_multiple_of(TILE_ROWS)).map(row).collect();
        Self {
            rows,
            features: vec![[Block::default(); BACKLOG]; rows.blocks()],
            weights: Vec::with_capacity(BACKLOG),
            ntk: triangle(),
            products: triangle(),
            mean: vec![Block::default(); rows.blocks()],
        }
    }

    /// Adds the feature `scale`·`values` of a walk that ended on this `course`.
    pub(super) fn add(&mut self, course: &Course, scale: f64, values: &[Block]) {
        if course.holds_mean() {
            self.rows.combine(&mut self.mean, 1.0, values, course.weight * scale);
        }
        for (waiting, block) in self.features.iter_mut().zip(values) {
            waiting[self.weights.len()] = *block;
        }
        let square = scale * scale;
        self.weights.push(ProductWeights {
            ntk: square * course.ntk_weight(),
            product: square * course.product_weight(),
        });
        if self.weights.len() == BACKLOG {
            self.flush();
        }
    }

    /// Adds the features that wait. It must be called before the sums are read.
    pub(super) fn flush(&mut self) {
        let Self { rows, features, weights, ntk, products, .. } = self;
        let tiles = ntk.as_chunks_mut().0.iter_mut().zip(products.as_chunks_mut().0);
        rows.simd.run(
            #[inline(always)]
            || {
                for (first, (ntk, products)) in (0..).step_by(TILE_ROWS).zip(tiles) {
                    add_strip(first, features, weights, [ntk, products]);
                }
            },
        );
        weights.clear();
    }

    /// Adds it to a `batch` of sums with these ranges.
    pub(super) fn add_to(&self, batch: &mut Batch, ntk_range: f64, value_range: f64) -> Result<()> {
        let rows = self.rows.count;
        add(&mut batch.ntk, lower(&self.ntk[..rows]).flatten(), ntk_range)?;
        add(&mut batch.products, lower(&self.products[..rows]).flatten(), value_range.powi(2))?;
        add(&mut batch.values, self.mean.as_flattened().iter(), value_range)?;
        batch.count += 1;
        Ok(())
    }
}

/// Adds `values` up to about this `range` in fixed point.
fn add<'a>(sums: &mut [i128], values: impl Iterator<Item = &'a f64>, range: f64) -> Result<()> {
    let (units, most) = (FINER_FOR_WALKS / unit(range), (1u128 << WALK_BITS) as f64);
    for (sum, value) in sums.iter_mut().zip(values) {
        let value = value * units;
        // Most fit in 64 bits, which convert several times as fast.
        *sum += match value.abs() {
            size if size < i64::MAX as f64 => i128::from(value as i64),
            size if size <= most => value as i128,
            _ => {
                return Err(Error::Setting(
                    "the weight of a walk has outgrown the sums, so sampling cannot be trusted on \
                     this circuit; use the method `statevector`"
                        .into(),
                ));
            }
        };
    }
    Ok(())
}

/// The lower triangle, row by row.
fn lower(matrix: &[Vec<Block>]) -> impl Iterator<Item = &[f64]> {
    matrix.iter().enumerate().map(|(row, blocks)| &blocks.as_flattened()[..=row])
}

/// Adds to the rows of both matrices from the row `first` on.
#[inline(always)]
fn add_strip(
    first: usize,
    features: &[[Block; BACKLOG]],
    weights: &[ProductWeights],
    [ntk, products]: [&mut [Vec<Block>; TILE_ROWS]; 2],
) {
    // For each feature, its weighted values in these rows: for K, and then for the products.
    let mut left = [[0.0; 2 * TILE_ROWS]; BACKLOG];
    for ((left, block), weights) in left.iter_mut().zip(&features[first / BLOCK]).zip(weights) {
        for (row, value) in block[first % BLOCK..][..TILE_ROWS].iter().enumerate() {
            (left[row], left[TILE_ROWS + row]) = (weights.ntk * value, weights.product * value);
        }
    }
    for (column, right) in features[..=first / BLOCK].iter().enumerate() {
        let mut sums = [Block::default(); 2 * TILE_ROWS];
        for (left, right) in left[..weights.len()].iter().zip(right) {
            for row in 0..2 * TILE_ROWS {
                sums[row] = array::from_fn(|lane| sums[row][lane] + left[row] * right[lane]);
            }
        }
        for (row, sums) in ntk.iter_mut().chain(products.iter_mut()).zip(sums) {
            row[column] = array::from_fn(|lane| row[column][lane] + sums[lane]);
        }
    }
}
