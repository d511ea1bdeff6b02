//! The kernel as weighted features, and the matrices and error bars that follow from them.

use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::Mat;
use qntk_kernel::faer::{unzip, zip};

use super::blocks::{self, Tile, add_squares, by_strips};
use super::evaluator::Evaluator;
use super::feature::{Decoder, Key, Readout};
use crate::statistics::unseen_stderr;
use crate::{Matrices, Result};

/// Features are evaluated this many at a time.
pub(crate) const CHUNK: usize = 256;

/// Averages over a group's paths, of which only those that end in a given key count.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    /// The key's probability, and so its weight in K₀.
    pub(crate) share: f64,
    /// Its weight in K.
    pub(crate) degree: f64,
    /// The mean squares of what one sampled path adds to those.
    pub(crate) share_square: f64,
    pub(crate) degree_square: f64,
}

/// The keys of each group with their moments, exact or sampled.
#[derive(Clone, Debug)]
pub(crate) struct Expansion {
    pub(crate) readout: Arc<Readout>,
    pub(crate) tables: Vec<Vec<(Key, Moments)>>,
    /// The paths that each group took, unless the moments are exact.
    pub(crate) paths: Option<f64>,
    /// The exact part that sampled tables leave out.
    pub(crate) inner: Option<Box<Self>>,
}

impl Expansion {
    pub(crate) fn exact(readout: &Arc<Readout>, tables: Vec<Vec<(Key, Moments)>>) -> Self {
        Self { readout: Arc::clone(readout), tables, paths: None, inner: None }
    }

    /// Itself and its inner stratum, whose tables add up to the kernel.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.inner.as_deref())
    }

    pub(crate) fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        let add = |group, tile: &Tile, sums: &mut [Mat<f64>; 4]| {
            self.parts().for_each(|part| part.add_group(group, tile, sums));
        };
        let [ntk, covariance, mut stderr, mut covariance_stderr] =
            blocks::sum(rows, columns, self.tables.len(), add)?;
        if let Some(paths) = self.paths {
            let most = |range: fn(&Decoder) -> f64| {
                self.readout.groups.iter().map(range).fold(0.0, f64::max)
            };
            let (ntk_range, covariance_range) = (most(Decoder::ntk_range), most(Decoder::range));
            for (errors, range) in
                [(&mut stderr, ntk_range), (&mut covariance_stderr, covariance_range)]
            {
                let floor = unseen_stderr(range, paths);
                zip!(errors).for_each(|unzip!(error)| {
                    *error = (*error / (paths - 1.0)).max(0.0).sqrt().max(floor)
                });
            }
        }
        Ok(Matrices { ntk, stderr, covariance, covariance_stderr })
    }

    /// Adds a group's part of K and K₀, and the variance of one of its paths in each.
    fn add_group(&self, group: usize, tile: &Tile, sums: &mut [Mat<f64>; 4]) {
        let [ntk, covariance, ntk_variance, covariance_variance] = sums;
        let mut means = self.paths.map(|_| [tile.zeros(), tile.zeros()]);
        let (decoder, sites) = (&self.readout.groups[group], &self.readout.sites);
        let (mut down, mut across) = tile.sides(|rows| Evaluator::new(sites, rows));
        // A feature that is a sign has the same square for every input, and needs no product.
        let (is_flat, mut flat) = (decoder.is_sign(sites), [0.0; 2]);
        for entries in self.tables[group].chunks(CHUNK) {
            let keys = entries.iter().map(|(key, _)| &key[..]);
            let left = down.keys(decoder, keys.clone());
            let right = across.as_mut().map(|across| across.keys(decoder, keys));
            let right = right.as_ref().unwrap_or(&left);
            let weights =
                |pick: fn(&Moments) -> f64| entries.iter().map(move |entry| pick(&entry.1));
            let [ntk, covariance] =
                means.as_mut().map_or([&mut *ntk, &mut *covariance], |means| means.each_mut());
            tile.add(ntk, &left, weights(|moments| moments.degree), right);
            tile.add(covariance, &left, weights(|moments| moments.share), right);
            let squares =
                [weights(|moments| moments.degree_square), weights(|moments| moments.share_square)];
            if is_flat {
                flat.iter_mut().zip(squares).for_each(|(sum, squares)| {
                    *sum += decoder.range().powi(2) * squares.sum::<f64>()
                });
            } else if self.paths.is_some() {
                let [left, right] =
                    [&left, right].map(|values| zip!(values).map(|unzip!(value)| value * value));
                for (variance, squares) in
                    [&mut *ntk_variance, &mut *covariance_variance].into_iter().zip(squares)
                {
                    tile.add(variance, &left, squares, &right);
                }
            }
        }
        let totals = [(ntk, ntk_variance), (covariance, covariance_variance)];
        for (((total, variance), mean), flat) in
            totals.into_iter().zip(means.iter().flatten()).zip(flat)
        {
            zip!(total, variance, mean).for_each(|unzip!(total, variance, mean)| {
                *total += mean;
                *variance += flat - mean * mean;
            });
        }
    }

    /// The largest K(x, x), without the inner stratum.
    pub(crate) fn largest_diagonal(&self) -> f64 {
        let diagonal = by_strips(0..self.readout.rows, |rows, diagonal| {
            let mut evaluator = Evaluator::new(&self.readout.sites, rows);
            for (decoder, table) in self.readout.groups.iter().zip(&self.tables) {
                for entries in table.chunks(CHUNK) {
                    let values = evaluator.keys(decoder, entries.iter().map(|(key, _)| &key[..]));
                    add_squares(diagonal, &values, entries.iter().map(|entry| entry.1.degree));
                }
            }
        });
        diagonal.into_iter().fold(0.0, f64::max)
    }
}
