//! The kernel as weighted features, and the matrices and error bars that follow from them.

use std::ops::Range;

use qnn_circuit::internal::Column;
use qntk_kernel::Mat;
use qntk_kernel::faer::{unzip, zip};

use super::blocks::{self, Tile, add_squares, by_strips};
use super::feature::{Feature, Key, Readout, evaluate};
use crate::{Error, Matrices};

/// Features are evaluated this many at a time.
pub(super) const CHUNK: usize = 256;

/// E[hit], E[degree·hit] and E[degree²·hit], where a hit is a path that ends in a given key.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    pub(super) share: f64,
    pub(super) degree: f64,
    pub(super) square: f64,
}

/// The keys of each group with their moments, exact or sampled.
#[derive(Clone, Debug)]
pub(crate) struct Expansion {
    readout: Readout,
    pub(super) tables: Vec<Vec<(Key, Moments)>>,
    /// The paths that each group took, unless the moments are exact.
    pub(super) paths: Option<f64>,
}

impl Expansion {
    pub(super) fn new(
        readout: Readout,
        tables: Vec<Vec<(Key, Moments)>>,
        paths: Option<f64>,
    ) -> Self {
        Self { readout, tables, paths }
    }

    pub(crate) fn block(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<Matrices, Error> {
        let add = |group, tile: &Tile, sums: &mut [Mat<f64>; 4]| self.add_group(group, tile, sums);
        let [ntk, covariance, mut stderr, mut covariance_stderr] =
            blocks::sum(rows, columns, self.tables.len(), add)?;
        if let Some(paths) = self.paths {
            // With no hit in n paths, a value is below three times one path's most over n, at
            // 95% confidence. That is two standard errors of this floor.
            let groups = self.readout.groups.iter();
            let ranges = groups.map(|group| [group.range() * group.degree as f64, group.range()]);
            let ranges = ranges
                .fold([0.0; 2], |most: [f64; 2], range| [0, 1].map(|i| most[i].max(range[i])));
            for (errors, range) in [&mut stderr, &mut covariance_stderr].into_iter().zip(ranges) {
                let floor = 1.5 * range / paths;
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
        let mut flat = [0.0; 2];
        for entries in self.tables[group].chunks(CHUNK) {
            let features = self.features(group, entries);
            let (left, right) = tile_values(&self.readout.sites, &features, tile);
            let right = right.as_ref().unwrap_or(&left);
            let weights =
                |pick: fn(&Moments) -> f64| entries.iter().map(move |entry| pick(&entry.1));
            let [ntk, covariance] =
                means.as_mut().map_or([&mut *ntk, &mut *covariance], |means| means.each_mut());
            tile.add(ntk, &left, weights(|moments| moments.degree), right);
            tile.add(covariance, &left, weights(|moments| moments.share), right);
            if self.paths.is_none() {
                continue;
            }
            // A feature that is a sign has the same square for every input, and needs no product.
            let level = |column| left[(0, column)].abs();
            let is_flat = |values: &Mat<f64>| {
                (0..entries.len()).all(|column| {
                    let level = level(column);
                    values
                        .col_as_slice(column)
                        .iter()
                        .fold(true, |flat, value| flat & (value.abs() == level))
                })
            };
            if is_flat(&left) && (tile.on_diagonal() || is_flat(right)) {
                for (column, (_, moments)) in entries.iter().enumerate() {
                    flat[0] += moments.square * level(column).powi(4);
                    flat[1] += moments.share * level(column).powi(4);
                }
            } else {
                let [left, right] =
                    [&left, right].map(|values| zip!(values).map(|unzip!(value)| value * value));
                tile.add(ntk_variance, &left, weights(|moments| moments.square), &right);
                tile.add(covariance_variance, &left, weights(|moments| moments.share), &right);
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

    pub(super) fn features(&self, group: usize, entries: &[(Key, Moments)]) -> Vec<Feature> {
        entries.iter().map(|(key, _)| self.readout.groups[group].feature(key)).collect()
    }

    /// The largest K(x, x).
    pub(crate) fn largest_diagonal(&self) -> f64 {
        let diagonal = by_strips(0..self.readout.rows, |rows, diagonal| {
            for (group, table) in self.tables.iter().enumerate() {
                for entries in table.chunks(CHUNK) {
                    let values =
                        evaluate(&self.readout.sites, &self.features(group, entries), rows.clone());
                    add_squares(diagonal, &values, entries.iter().map(|entry| entry.1.degree));
                }
            }
        });
        diagonal.into_iter().fold(0.0, f64::max)
    }

    /// Whether a site's ⟨X⟩, ⟨Y⟩ or ⟨Z⟩ differs from zero for some row.
    pub(crate) fn shown(&self) -> Vec<[bool; 3]> {
        let shows = |axis: &Column| axis.as_constant() != Some(0.0);
        self.readout.sites.iter().map(|site| site.each_ref().map(shows)).collect()
    }

    pub(crate) fn into_sites(self) -> Vec<[Column; 3]> {
        self.readout.sites
    }
}

/// The features on a tile's rows and, unless those are the same, on its columns.
pub(super) fn tile_values(
    sites: &[[Column; 3]],
    features: &[Feature],
    tile: &Tile,
) -> (Mat<f64>, Option<Mat<f64>>) {
    let on = |range: &Range<usize>| evaluate(sites, features, range.clone());
    (on(&tile.rows), (!tile.on_diagonal()).then(|| on(&tile.columns)))
}
