//! An estimator as a [`Kernel`], whose blocks agree however many it is asked for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use qntk_kernel::{Error, Kernel, Mat, MatRef, Prior, dense};

use crate::{Estimate, Estimator, Method};

/// The first estimate that was made for a block and is not exact. Clones of an estimator share it.
#[derive(Clone, Debug, Default)]
pub(super) struct FirstSampled(Arc<Mutex<Option<Held>>>);

#[derive(Debug)]
struct Held {
    estimate: Estimate,
    /// What finds the same kernel on other rows.
    repeating: Estimator,
    /// The place among its inputs of each, by the bits of its entries.
    places: HashMap<Vec<u64>, usize>,
}

fn bits(inputs: MatRef<'_, f64>, row: usize) -> Vec<u64> {
    // Adding zero turns −0 into 0.
    inputs.row(row).iter().map(|entry| (entry + 0.0).to_bits()).collect()
}

impl Held {
    /// The place of each of some `inputs`, if it has them all.
    fn places(&self, inputs: MatRef<'_, f64>) -> Option<Vec<usize>> {
        (0..inputs.nrows()).map(|row| self.places.get(&bits(inputs, row)).copied()).collect()
    }

    fn block(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Option<Mat<f64>>, Error> {
        let Some((down, across)) = self.places(x).zip(self.places(y)) else { return Ok(None) };
        let outputs = self.estimate.outputs();
        let span = |places: &[usize]| -> Range<usize> {
            let (first, last) = (places.iter().min(), places.iter().max());
            first.zip(last).map_or(0..0, |(first, last)| first * outputs..(last + 1) * outputs)
        };
        let (rows, columns) = (span(&down), span(&across));
        let around = self.estimate.block(rows.clone(), columns.clone())?.ntk;
        let place = |places: &[usize], at: usize| places[at / outputs] * outputs + at % outputs;
        dense::check_size(down.len() * outputs, across.len() * outputs)?;
        Ok(Some(Mat::from_fn(down.len() * outputs, across.len() * outputs, |i, j| {
            around[(place(&down, i) - rows.start, place(&across, j) - columns.start)]
        })))
    }
}

impl Estimator {
    fn held_block(
        &self,
        x: MatRef<'_, f64>,
        y: MatRef<'_, f64>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let held = self.first_sampled.0.lock().unwrap_or_else(PoisonError::into_inner);
        held.as_ref().map_or(Ok(None), |held| held.block(x, y))
    }

    /// An estimate at these inputs, by the draws of the first if there has been one. Otherwise the `training`
    /// rows among them steer the draws.
    fn estimate_alike(
        &self,
        inputs: MatRef<'_, f64>,
        training: MatRef<'_, f64>,
    ) -> Result<Estimate, Error> {
        // No lock is kept while it works, since a thread that waits may take up another such call.
        let held = || self.first_sampled.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = held()
            .as_ref()
            .map(|held| (held.estimate.clone(), held.places(inputs), held.repeating.clone()));
        match first {
            Some((first, Some(places), _)) if places.iter().copied().eq(0..first.inputs()) => {
                Ok(first)
            }
            Some((.., repeating)) => {
                match repeating.with_context(self.context().clone()).estimate(inputs) {
                    // These rows may be of a class that the first method does not take.
                    Err(error) if !error.is_cancelled() => Ok(self.estimate(inputs)?),
                    repeated => Ok(repeated?),
                }
            }
            None => {
                let anchored = if self.setup.anchor.is_some() {
                    self.clone()
                } else {
                    self.clone().anchored_to(training)
                };
                let estimate = anchored.estimate(inputs)?;
                if estimate.method() == Method::Exact {
                    return Ok(estimate);
                }
                let places = (0..inputs.nrows()).map(|row| (bits(inputs, row), row)).collect();
                held().get_or_insert_with(|| Held {
                    estimate: estimate.clone(),
                    repeating: anchored.repeating(&estimate.draws()),
                    places,
                });
                Ok(estimate)
            }
        }
    }
}

/// The first call that cannot be exact makes an estimate, and the estimator keeps that until its settings
/// change. Every later block among the same rows is read from it, in any order.
///
/// For other rows it repeats that estimate's draws, which the training rows of the first call have
/// [steered](Estimator::anchored_to). That gives the same kernel to rounding.
///
/// A model with several outputs has the row *input × outputs + output* for each.
impl Kernel for Estimator {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        self.held_block(x, y)?.map_or_else(|| self.prior(y, x)?.cross(), Ok)
    }

    fn gram(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        self.held_block(x, x)?.map_or_else(|| self.prior(x, x.subrows(0, 0))?.train(), Ok)
    }

    fn prior(
        &self,
        train: MatRef<'_, f64>,
        test: MatRef<'_, f64>,
    ) -> Result<Box<dyn Prior>, Error> {
        let estimate = match test.nrows() {
            0 => self.estimate_alike(train, train)?,
            _ => self.estimate_alike(dense::stack(train, test)?.as_ref(), train)?,
        };
        Ok(estimate.into_prior(train.nrows())?)
    }
}
