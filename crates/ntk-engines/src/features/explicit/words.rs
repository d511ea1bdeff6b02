//! Expectations of Pauli words in the product state, as an explicit kernel.

use std::sync::Arc;

use qnn_circuit::bound::{CliffordView, Column};
use qntk_kernel::Mat;
use qntk_kernel::solve::entrywise::row_products;
use rayon::prelude::*;

use super::terms::{Term, Terms, keep};
use super::{Basis, ExplicitKernel};
use crate::features::evaluator::Evaluator;
use crate::features::expansion::CHUNK;
use crate::features::feature::Feature;
use crate::features::merged::Merged;

use crate::{Problem, Purpose, Result, Solution, stream};

/// Words are quick to evaluate, so a fit keeps as many as so many products of two rows take, and no
/// fewer than these.
const PRODUCTS: f64 = 4e12;
const FEWEST: usize = 16_384;

/// The operations of one value, and the rows that are evaluated at a time.
const A_VALUE: f64 = 0.4;
const STRIP: usize = 512;

/// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of all that a word can name, in each row.
pub(crate) type Sites = Arc<[[Column; 3]]>;

#[derive(Debug)]
pub(crate) struct Words {
    pub(crate) sites: Sites,
    pub(crate) features: Vec<Feature>,
}

impl Basis for Words {
    fn values(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>> {
        let mut values = Mat::zeros(rows.len(), features.len());
        values.as_mut().par_col_chunks_mut(CHUNK).zip(features.par_chunks(CHUNK)).for_each(
            |(values, features)| {
                values.par_row_chunks_mut(STRIP).zip(rows.par_chunks(STRIP)).for_each(
                    |(values, rows)| {
                        let features = features.iter().map(|&feature| &self.features[feature]);
                        Evaluator::new(&self.sites, rows.iter().copied()).fill(features, values);
                    },
                );
            },
        );
        Ok(values)
    }

    fn operations(&self) -> f64 {
        A_VALUE
    }
}

/// The number to which a problem thins words, if it does.
pub(crate) fn most_words(problem: &Problem) -> Option<usize> {
    let fitting = (PRODUCTS / (problem.deciding_rows() as f64).powi(2)) as usize;
    problem.most_features().map(|_| problem.request.features.unwrap_or(fitting.max(FEWEST)))
}

/// The sampled kernel that was `found`, with its `merged` features thinned to the `most` that it may
/// have. `sites_of` gives what their words name.
pub(crate) fn thinned(
    problem: &Problem,
    merged: Merged,
    most: usize,
    found: &dyn Solution,
    sites_of: impl Fn(&CliffordView<'_>) -> Sites,
) -> Result<Arc<dyn Solution>> {
    let Merged { features, weights, covariance_weights, deviations } = merged;
    let steered = problem.steering()?;
    let steering = Words { sites: sites_of(&steered.clifford()?), features };
    let (all, rows) = (Vec::from_iter(0..weights.len()), Vec::from_iter(0..steered.bound.rows()));
    let mut sizes = Vec::with_capacity(all.len());
    for part in super::parts(all.len(), rows.len()) {
        let values = steering.values(&all[part.clone()], &rows)?;
        sizes.extend(
            weights[part].iter().copied().zip(row_products(values.transpose(), values.transpose())),
        );
    }

    let mut random = stream(problem.request.seed, Purpose::Thinning, 0, 0);
    let kept = keep(&sizes, most, &mut random);
    let term = |(feature, &(place, chance)): (usize, &(usize, f64))| {
        let noise =
            (0..).zip(deviations[place].map(|deviation| deviation / weights[place])).collect();
        Term { feature, ntk: weights[place], covariance: covariance_weights[place], noise }
            .kept(chance, &mut random)
    };
    let trained = kept.iter().enumerate().map(term).collect();
    let terms = Terms { trained, is_thinned: kept.len() < all.len(), ..Terms::default() };
    let features = kept.iter().map(|&(place, _)| steering.features[place].clone()).collect();
    let basis = Arc::new(Words { sites: sites_of(&problem.clifford()?), features });
    Ok(Arc::new(ExplicitKernel::new(
        problem,
        basis,
        terms,
        found.mean().values.clone(),
        Some(found),
    )?))
}
