//! The words of an observable one by one, so that one state vector serves many observables.

use std::sync::Arc;

use super::batch::{Batch, GradientSum, Wanted};
use super::lanes::Real;
use super::network::Network;
use super::tuned::Tuning;
use crate::{Bound, Error};

/// A [`Network`] that measures each word of its [observable](Bound::observable) by itself. Their
/// coefficients, the identity and any projectors play no part.
#[derive(Clone, Debug)]
pub struct EachWord(Network);

impl EachWord {
    /// It always takes the tuned state vector.
    ///
    /// # Errors
    /// As [`Network::new`], and [`Error::Setting`] if the observable has long projectors.
    pub fn new(bound: impl Into<Arc<Bound>>, tuning: Tuning) -> Result<Self, Error> {
        let bound: Arc<Bound> = bound.into();
        if !bound.projectors().is_empty() {
            return Err(Error::Setting(
                "long projectors are no words; measure them by themselves".into(),
            ));
        }
        let tile_qubits = tuning.tile_qubits.or(Tuning::default().tile_qubits);
        Network::tuned(bound, Tuning { tile_qubits, ..tuning }).map(Self)
    }

    /// The network of the whole observable, which has its sizes.
    pub fn network(&self) -> &Network {
        &self.0
    }

    /// The expectation of each word, row after row.
    ///
    /// # Errors
    /// As [`Network::value`].
    pub fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let parts = self.0.in_parts(theta, rows, |_, rows| {
            let mut values = Vec::new();
            let visit = |batch: &Batch<'_>| {
                for lane in 0..batch.rows().len() {
                    values.extend(batch.by_word.iter().map(|value| value.0[lane]));
                }
                Ok(())
            };
            self.0.simulate(theta, rows, Wanted::ValuesOfWords, visit)?;
            Ok(values)
        })?;
        Ok(parts.concat())
    }

    /// The gradient of the sum of those, each times its `weight`, which gets the place in `rows` and the
    /// number of the word.
    ///
    /// # Errors
    /// As [`Network::value`].
    pub fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Vec<f64>, Error> {
        let parts = self.0.in_parts(theta, rows, |first, rows| {
            let mut sum = GradientSum::new(self.0.bound());
            let weigh = |batch: &mut Batch<'_>, place: usize| {
                for lane in 0..batch.rows().len() {
                    for (word, weights) in batch.by_word.iter_mut().enumerate() {
                        weights.0[lane] = weight(first + place + lane, word);
                    }
                }
            };
            let visit = |batch: &Batch<'_>| sum.add(batch, Real::ONE);
            self.0.prepare_and_simulate(
                theta,
                rows,
                Wanted::GradientOfWeightedWords,
                weigh,
                visit,
            )?;
            Ok(sum.finish())
        })?;
        let mut gradient = vec![0.0; self.0.bound().weights()];
        parts.iter().for_each(|part| self.0.bound().add_gradient(&mut gradient, part));
        Ok(gradient)
    }
}
