//! One list of features for all groups, as training in feature space needs.

use std::ops::Range;

use pauli::PauliWord;
use qnn_circuit::bound::Column;
use qntk_kernel::{Mat, dense};
use rand::Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::blocks::{self, add_squares, by_strips};
use super::evaluator::{Evaluator, evaluate};
use super::expansion::{CHUNK, Expansion, Moments};
use super::feature::Feature;
use super::visible::{Visible, axis};
use crate::{Purpose, Result, stream};

/// The number of deviations that stand for the sampling noise.
pub(crate) const DEVIATIONS: usize = 64;

/// Features are evaluated on this many rows at a time, so that their factors stay in cache.
const STRIP: usize = 512;

/// The place of each feature in a [`Merged`], by its words and the bits of their coefficients.
pub(crate) type Places = FxHashMap<SmallVec<[(u64, PauliWord); 1]>, usize>;

/// Features that are all different, with K = Φ diag(w) Φᵀ and K₀ = Φ diag(w₀) Φᵀ.
#[derive(Clone, Debug, Default)]
pub(crate) struct Merged {
    pub(crate) features: Vec<Feature>,
    pub(crate) weights: Vec<f64>,
    pub(crate) covariance_weights: Vec<f64>,
    /// For each feature, the deviations of its weight. There are none if the weights are exact.
    pub(crate) deviations: Vec<[f64; DEVIATIONS]>,
}

impl Merged {
    /// The place of a feature, which is appended if it is new to the `places`.
    pub(crate) fn place(&mut self, places: &mut Places, feature: Feature, sampled: bool) -> usize {
        let name = feature.iter().map(|(share, word)| (share.to_bits(), word.clone())).collect();
        *places.entry(name).or_insert_with(|| {
            self.features.push(feature);
            self.weights.push(0.0);
            self.covariance_weights.push(0.0);
            self.deviations.extend(sampled.then_some([0.0; DEVIATIONS]));
            self.features.len() - 1
        })
    }

    /// Φ diag(`weights`) Φᵀ on these rows and columns.
    pub(crate) fn product(
        &self,
        sites: &[[Column; 3]],
        weights: &[f64],
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<Mat<f64>> {
        let chunks: Vec<_> = self.features.chunks(CHUNK).zip(weights.chunks(CHUNK)).collect();
        let [sum] = blocks::sum(rows, columns, chunks.len(), |chunk, tile, [sum]| {
            let (features, weights) = chunks[chunk];
            let (left, right) = tile.sides(|rows| evaluate(sites, features, rows));
            tile.add(sum, &left, weights.iter().copied(), right.as_ref().unwrap_or(&left));
        })?;
        Ok(sum)
    }

    /// The diagonal of that product.
    pub(crate) fn diagonal(
        &self,
        sites: &[[Column; 3]],
        weights: &[f64],
        rows: Range<usize>,
    ) -> Vec<f64> {
        by_strips(rows, |rows, diagonal| {
            for (features, weights) in self.features.chunks(CHUNK).zip(weights.chunks(CHUNK)) {
                let values = evaluate(sites, features, rows.clone());
                add_squares(diagonal, &values, weights.iter().copied());
            }
        })
    }

    /// Some columns of Φ, on some rows.
    pub(crate) fn values(
        &self,
        sites: &[[Column; 3]],
        features: Range<usize>,
        rows: Range<usize>,
    ) -> Result<Mat<f64>, qntk_kernel::Error> {
        dense::check_size(rows.len(), features.len())?;
        let mut values = Mat::zeros(rows.len(), features.len());
        let chunks = values
            .as_mut()
            .par_col_chunks_mut(CHUNK)
            .zip(self.features[features].par_chunks(CHUNK));
        chunks.for_each(|(values, features)| {
            values.par_row_chunks_mut(STRIP).enumerate().for_each(|(strip, values)| {
                let first = rows.start + strip * STRIP;
                Evaluator::new(sites, first..first + values.nrows()).fill(features, values);
            });
        });
        Ok(values)
    }
}

impl Expansion {
    /// Joins the features that several groups share, and drops words that are not `visible`.
    pub(crate) fn merge(&self, seed: u64, visible: &[Visible]) -> Merged {
        let mut merged = Merged::default();
        let mut places = Places::default();
        let groups = |part| (0..self.tables.len()).map(move |group| (part, group));
        for (part, group) in self.parts().flat_map(groups) {
            let (table, noise) = (&part.tables[group], part.noise(group, seed));
            for (entry, (key, moments)) in table.iter().enumerate() {
                let mut feature = self.readout.groups[group].feature(key);
                feature.retain(|(_, word)| {
                    word.iter().all(|(site, letter)| visible[site][axis(letter)])
                });
                let Some(&(scale, _)) = feature.first() else { continue };
                let weight = scale * scale;
                if moments.degree * weight <= 0.0 {
                    continue;
                }
                feature.iter_mut().for_each(|term| term.0 /= scale);
                let place = merged.place(&mut places, feature, self.paths.is_some());
                merged.weights[place] += weight * moments.degree;
                merged.covariance_weights[place] += weight * moments.share;
                if let Some(noise) = &noise {
                    let sums = merged.deviations[place].iter_mut().zip(noise(entry));
                    sums.for_each(|(sum, deviation)| *sum += weight * deviation);
                }
            }
        }
        merged
    }

    /// For each entry of a group, random deviations of its mean degree, with the covariance
    /// (diag(square) − degree·degreeᵀ)/n that sampling gives.
    fn noise(&self, group: usize, seed: u64) -> Option<impl Fn(usize) -> [f64; DEVIATIONS]> {
        let (paths, table) = (self.paths?, &self.tables[group]);
        let mut random = stream(seed, Purpose::Deviations, group, 0);
        let signs: Vec<u64> = table.iter().map(|_| random.next_u64()).collect();
        let sign = |signs: u64, place: usize| if signs >> place & 1 == 0 { 1.0 } else { -1.0 };

        // With b = degree/√square, the root of I − bbᵀ is I − κbbᵀ.
        let (mut length, mut overlaps) = (0.0, [0.0; DEVIATIONS]);
        for ((_, moments), &signs) in table.iter().zip(&signs) {
            let b = moments.degree / moments.degree_square.sqrt();
            length += b * b;
            (0..DEVIATIONS).for_each(|place| overlaps[place] += b * sign(signs, place));
        }
        let kappa = 1.0 / (1.0 + f64::max(1.0 - length, 0.0).sqrt());
        let scale = 1.0 / ((paths - 1.0) * DEVIATIONS as f64).sqrt();
        Some(move |entry: usize| {
            let Moments { degree, degree_square: square, .. } = table[entry].1;
            std::array::from_fn(|place| {
                scale
                    * (square.sqrt() * sign(signs[entry], place) - kappa * degree * overlaps[place])
            })
        })
    }
}
