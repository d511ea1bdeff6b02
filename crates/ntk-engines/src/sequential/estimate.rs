//! The words in which the populations end, as a kernel with error bars.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use pauli::PauliWord;
use qnn_circuit::bound::Column;
use qntk_kernel::faer::{unzip, zip};
use qntk_kernel::{Deviation, Mat, MatRef, Prior};
use rayon::prelude::*;

use super::course::Course;
use super::walkers::End;
use crate::features::merged::{DEVIATIONS, Merged, Places};
use crate::features::prior::FeaturePrior;
use crate::turns::Turns;
use crate::{Error, Matrices, Mean, Result, Solution};

/// Each population is one deviation of the prior.
pub(super) const POPULATIONS: usize = DEVIATIONS;

/// On each K(x, x) the populations must agree to this share of their mean. Estimates that spread
/// further are skewed: the mean then rests on a few of them, or on some that were never drawn.
const AGREEMENT: f64 = 0.5;

/// The mean of the populations' estimates, and its standard error.
pub(super) struct Spread {
    pub(super) mean: f64,
    pub(super) stderr: f64,
}

impl Spread {
    pub(super) fn is_resolved(&self) -> bool {
        self.stderr * (POPULATIONS as f64).sqrt() <= AGREEMENT * self.mean
    }
}

pub(super) fn spread(estimates: impl Iterator<Item = f64> + Clone) -> Spread {
    let mean = estimates.clone().sum::<f64>() / POPULATIONS as f64;
    let length = estimates.fold(0.0, |length: f64, estimate| length.hypot(estimate - mean));
    Spread { mean, stderr: length * deviation_scale() }
}

/// What turns the distances of the populations from their mean into deviations.
fn deviation_scale() -> f64 {
    ((POPULATIONS * (POPULATIONS - 1)) as f64).sqrt().recip()
}

/// The different ends of one population, with their weights.
pub(super) fn features(course: &Course, ends: Vec<End>) -> Merged {
    let mut sums = BTreeMap::<(usize, PauliWord), [f64; 2]>::new();
    for End { group, word, weight, degree } in ends {
        let [covariance, ntk] = sums.entry((group, word)).or_default();
        *covariance += weight;
        *ntk += weight * degree;
    }
    Merged {
        features: sums.keys().map(|(group, word)| course.groups[*group].feature(word)).collect(),
        covariance_weights: sums.values().map(|[covariance, _]| *covariance).collect(),
        weights: sums.values().map(|[_, ntk]| *ntk).collect(),
        deviations: Vec::new(),
    }
}

#[derive(Debug)]
pub(crate) struct PopulationEstimate {
    populations: Vec<Merged>,
    states: Arc<[[Column; 3]]>,
    mean: Mean,
    walkers: u64,
    /// The largest K(x, x) and K₀(x, x), over the number of ends. An entry that
    /// no end adds to may be about as large.
    unseen: [f64; 2],
}

impl PopulationEstimate {
    /// The kernel from populations of this `size`, unless they disagree on the `typical` rows.
    pub(super) fn new(
        populations: Vec<Merged>,
        [turns, typical]: [&Turns; 2],
        course: &Course,
        size: usize,
    ) -> Result<Self> {
        let walkers = (size * POPULATIONS) as u64;
        let rows = 0..typical.rows;
        let spreads = |weights: fn(&Merged) -> &[f64]| {
            let diagonal =
                |ends: &Merged| ends.diagonal(&typical.states, weights(ends), rows.clone());
            let diagonals: Vec<Vec<f64>> = populations.par_iter().map(diagonal).collect();
            rows.clone()
                .map(|row| spread(diagonals.iter().map(|diagonal| diagonal[row])))
                .collect::<Vec<_>>()
        };
        let both = [spreads(|ends| &ends.weights), spreads(|ends| &ends.covariance_weights)];
        let largest = both
            .each_ref()
            .map(|spreads| spreads.iter().map(|spread| spread.mean).fold(0.0, f64::max));
        if !populations.is_empty()
            && (largest[0] == 0.0 || !both[0].iter().all(Spread::is_resolved))
        {
            return Err(Error::BelowResolution { walkers });
        }
        let mean = Mean::exact(course.mean.clone());
        Ok(Self {
            populations,
            states: turns.states.clone().into(),
            mean,
            walkers,
            unseen: largest.map(|largest| largest / walkers as f64),
        })
    }

    /// The mean of a block over the populations, and its standard error, by Welford's recurrence.
    fn average(
        &self,
        weights: fn(&Merged) -> &[f64],
        [rows, columns]: [&Range<usize>; 2],
        floor: f64,
    ) -> Result<(Mat<f64>, Mat<f64>)> {
        let [mut mean, mut length] = [(); 2].map(|()| Mat::<f64>::zeros(rows.len(), columns.len()));
        for (before, ends) in self.populations.iter().enumerate() {
            let block = ends.product(&self.states, weights(ends), rows.clone(), columns.clone())?;
            let share = 1.0 / (before + 1) as f64;
            zip!(&mut mean, &mut length, &block).for_each(|unzip!(mean, length, value)| {
                *length = length.hypot((value - *mean) * (1.0 - share).sqrt());
                *mean += share * (value - *mean);
            });
        }
        Ok((mean, zip!(&length).map(|unzip!(length)| floor.max(length * deviation_scale()))))
    }

    fn prior(&self, train: usize) -> FeaturePrior {
        FeaturePrior::new(self.merged(), Arc::clone(&self.states), self.mean.values.clone(), train)
    }

    pub(super) fn merged(&self) -> Merged {
        let (mut merged, mut places) = (Merged::default(), Places::default());
        for (population, ends) in self.populations.iter().enumerate() {
            for (index, feature) in ends.features.iter().enumerate() {
                let place = merged.place(&mut places, feature.clone(), true);
                merged.weights[place] += ends.weights[index] / POPULATIONS as f64;
                merged.covariance_weights[place] +=
                    ends.covariance_weights[index] / POPULATIONS as f64;
                merged.deviations[place][population] += ends.weights[index];
            }
        }
        for (estimates, mean) in merged.deviations.iter_mut().zip(&merged.weights) {
            *estimates = estimates.map(|estimate| (estimate - mean) * deviation_scale());
        }
        merged
    }
}

impl Solution for PopulationEstimate {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        qntk_kernel::dense::check_size(rows.len(), columns.len())?;
        let (ntk, stderr) =
            self.average(|ends| &ends.weights, [&rows, &columns], self.unseen[0])?;
        let (covariance, covariance_stderr) =
            self.average(|ends| &ends.covariance_weights, [&rows, &columns], self.unseen[1])?;
        Ok(Matrices { ntk, stderr, covariance, covariance_stderr })
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        Ok(self.prior(vectors.nrows()).deviations(vectors)?)
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        Some(Box::new(self.prior(train_rows)))
    }

    fn samples(&self) -> u64 {
        self.walkers
    }
}
