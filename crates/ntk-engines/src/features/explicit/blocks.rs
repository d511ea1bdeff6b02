//! The matrices of an explicit kernel, and their sampling noise.

use std::ops::Range;

use qntk_kernel::dense::{add_product, check_size, mirror, product, strips};
use qntk_kernel::faer::{unzip, zip};
use qntk_kernel::solve::entrywise::{scale_columns, scale_rows};
use qntk_kernel::{Deviation, Mat, MatRef};
use rayon::prelude::*;

use super::terms::{BATCHES, Term};
use super::{Explicit, parts};
use crate::{Matrices, Result};

/// The side of a block whose errors are found at once, with a matrix for each batch.
const SIDE: usize = 128;

/// Which matrix is formed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matrix {
    Ntk,
    Covariance,
}

/// Some features on some rows.
pub(super) struct Part<'a> {
    pub(super) values: Mat<f64>,
    pub(super) weights: Vec<f64>,
    /// Their terms. The last few of K₀ have none, and no noise.
    terms: Vec<&'a Term>,
}

impl Explicit {
    /// All features of a matrix on these `rows`, a few at a time.
    pub(super) fn features_of<'a>(
        &'a self,
        matrix: Matrix,
        rows: &'a [usize],
    ) -> impl Iterator<Item = Result<Part<'a>>> {
        let trained = parts(self.terms.trained.len(), rows.len()).map(move |part| {
            let terms = Vec::from_iter(&self.terms.trained[part.clone()]);
            let weight =
                |term: &&Term| if matrix == Matrix::Ntk { term.ntk } else { term.covariance };
            Ok(Part {
                values: self.trained(part, rows)?,
                weights: terms.iter().map(weight).collect(),
                terms,
            })
        });
        let weights =
            if matrix == Matrix::Ntk { Vec::new() } else { self.terms.untrained_weights() };
        let untrained = parts(weights.len(), rows.len()).map(move |part| {
            let terms = self.terms.untrained.iter().chain(&self.terms.of_mean);
            let terms = terms.skip(part.start).take(part.len()).collect();
            Ok(Part {
                values: self.untrained(part.clone(), rows)?,
                weights: weights[part].to_vec(),
                terms,
            })
        });
        trained.chain(untrained)
    }

    /// A matrix between two ranges of rows.
    pub(super) fn product(
        &self,
        matrix: Matrix,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<Mat<f64>> {
        check_size(rows.len(), columns.len())?;
        let (sides, mut sum) = (Sides::new(&rows, &columns), Mat::zeros(rows.len(), columns.len()));
        for part in self.features_of(matrix, &sides.all) {
            let Part { values, weights, .. } = part?;
            let [down, across] = sides.split(&values);
            add_product(&mut sum, down, scale_columns(across, &weights).transpose())?;
        }
        if rows == columns {
            mirror(sum.as_mut());
        }
        Ok(sum)
    }

    pub(super) fn matrices(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        let mut block = Matrices::zeros(rows.len(), columns.len())?;
        let Matrices { ntk, stderr, covariance, covariance_stderr } = &mut block;
        for (matrix, wholes, floor) in [
            (Matrix::Ntk, [ntk, stderr], self.floors[0]),
            (Matrix::Covariance, [covariance, covariance_stderr], self.floors[1]),
        ] {
            let [values, errors] = wholes;
            for down in strips(rows.clone(), SIDE) {
                for across in strips(columns.clone(), SIDE) {
                    let corner = (down.start - rows.start, across.start - columns.start);
                    let tiles = self.with_errors(matrix, &down, &across, floor)?;
                    for (whole, tile) in [&mut *values, &mut *errors].into_iter().zip(tiles) {
                        whole
                            .submatrix_mut(corner.0, corner.1, down.len(), across.len())
                            .copy_from(tile);
                    }
                }
            }
            if rows == columns {
                [values, errors].into_iter().for_each(|whole| mirror(whole.as_mut()));
            }
        }
        Ok(block)
    }

    /// A small block of a matrix, and its standard errors.
    fn with_errors(
        &self,
        matrix: Matrix,
        rows: &Range<usize>,
        columns: &Range<usize>,
        floor: f64,
    ) -> Result<[Mat<f64>; 2]> {
        let (sides, zeros) = (Sides::new(rows, columns), Mat::zeros(rows.len(), columns.len()));
        let (mut sum, mut batches) = (zeros.clone(), vec![zeros.clone(); BATCHES]);
        for part in self.features_of(matrix, &sides.all) {
            let part = part?;
            let [down, across] = sides.split(&part.values);
            let weighted = scale_columns(across, &part.weights);
            add_product(&mut sum, down, weighted.transpose())?;
            part.add_noise(down, weighted.transpose(), &mut batches)?;
        }
        let mut errors = zeros;
        for noise in self.centred(batches, &sum) {
            zip!(&mut errors, &noise).for_each(|unzip!(error, noise)| *error = error.hypot(*noise));
        }
        Ok([sum, zip!(&errors).map(|unzip!(error)| error.max(floor))])
    }

    /// See [`Solution::deviations`](crate::Solution::deviations).
    pub(super) fn noise_times(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        if !self.terms.is_sampled() {
            return Ok(Vec::new());
        }
        check_size(self.rows(), BATCHES * vectors.ncols())?;
        let (rows, mut sum) =
            (Vec::from_iter(0..self.rows()), Mat::zeros(self.rows(), vectors.ncols()));
        let mut batches = vec![sum.clone(); BATCHES];
        // Vectors of zeros only ask whether there is any noise.
        if vectors.norm_max() > 0.0 {
            for part in self.features_of(Matrix::Ntk, &rows) {
                let part = part?;
                let along = product(part.values.get(..vectors.nrows(), ..).transpose(), vectors)?;
                let along = scale_rows(&part.weights, along.as_ref());
                add_product(&mut sum, part.values.as_ref(), along.as_ref())?;
                part.add_noise(part.values.as_ref(), along.as_ref(), &mut batches)?;
            }
        }
        let of_mean = |batch: usize| match &self.sampled_mean {
            Some(sampled) => sampled.col_as_slice(1 + batch).to_vec(),
            None => vec![0.0; self.rows()],
        };
        let deviation = |(batch, product)| Deviation::new(product, of_mean(batch));
        Ok(self.centred(batches, &sum).into_iter().enumerate().map(deviation).collect())
    }

    /// What each batch has added to a `sum`, less its due share of that.
    fn centred(&self, mut batches: Vec<Mat<f64>>, sum: &Mat<f64>) -> Vec<Mat<f64>> {
        batches
            .iter_mut()
            .zip(&self.terms.shares)
            .for_each(|(batch, &share)| *batch -= share * sum);
        batches
    }
}

impl Part<'_> {
    /// Adds `left`·diag(noise)·`right` to each of the `batches`, from the features that have noise in it.
    fn add_noise(
        &self,
        left: MatRef<'_, f64>,
        right: MatRef<'_, f64>,
        batches: &mut [Mat<f64>],
    ) -> Result<()> {
        let mut members = vec![Vec::new(); BATCHES];
        for (place, term) in self.terms.iter().enumerate() {
            term.noise
                .iter()
                .for_each(|&(batch, noise)| members[usize::from(batch)].push((place, noise)));
        }
        batches.par_iter_mut().zip(members).try_for_each(|(sum, members)| {
            let left = Mat::from_fn(left.nrows(), members.len(), |i, j| left[(i, members[j].0)]);
            let right = Mat::from_fn(members.len(), right.ncols(), |i, j| {
                members[i].1 * right[(members[i].0, j)]
            });
            Ok(add_product(sum, left.as_ref(), right.as_ref())?)
        })
    }
}

/// The rows and the columns of a block, so that features are evaluated once on both.
struct Sides {
    all: Vec<usize>,
    places: [Range<usize>; 2],
}

impl Sides {
    fn new(rows: &Range<usize>, columns: &Range<usize>) -> Self {
        if rows.start <= columns.start && columns.end <= rows.end {
            let within = columns.start - rows.start..columns.end - rows.start;
            return Self { all: rows.clone().collect(), places: [0..rows.len(), within] };
        }
        let places = [0..rows.len(), rows.len()..rows.len() + columns.len()];
        Self { all: rows.clone().chain(columns.clone()).collect(), places }
    }

    fn split<'m>(&self, values: &'m Mat<f64>) -> [MatRef<'m, f64>; 2] {
        self.places.clone().map(|places| values.get(places, ..))
    }
}
