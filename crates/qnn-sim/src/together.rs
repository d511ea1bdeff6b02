//! Several observables on the same state vectors.

use std::collections::BTreeMap;

use pauli::{PauliSum, PauliWord};
use qnn_circuit::simulation::{EachWord, Tuning};
use qnn_circuit::{Bound, Model, Operation};
use qntk_kernel::{Mat, MatRef};

use crate::statevector::cost;
use crate::{Cost, Error, Resources};

/// All observables of a model, by state vectors that they share. A [`Simulator`](crate::Simulator) has one
/// observable, and so goes through a deep circuit once for each.
#[derive(Debug)]
pub struct Together {
    words: EachWord,
    /// For each word, the observables that have it, with its coefficient in each.
    coefficients: Vec<Vec<(usize, f64)>>,
    constants: Vec<f64>,
    cost: Cost,
}

impl Together {
    /// There is none if the model has noise or projectors, or state vectors do not take what `bind` makes
    /// of it, such as [`Model::bind`] at some inputs.
    pub fn new(
        model: &Model,
        bind: impl FnOnce(&Model) -> Result<Bound, qnn_circuit::Error>,
        resources: &Resources,
    ) -> Option<Self> {
        let (observables, mut instructions) =
            (model.observables(), model.circuit().instructions().iter());
        if instructions.any(|each| matches!(each.operation, Operation::Noise(..)))
            || observables.iter().any(|each| !each.products().is_empty())
        {
            return None;
        }
        let mut uses = BTreeMap::<&PauliWord, Vec<(usize, f64)>>::new();
        for (number, observable) in observables.iter().enumerate() {
            for (coefficient, word) in
                observable.words().terms().iter().filter(|term| term.1.weight() > 0)
            {
                uses.entry(word).or_default().push((number, *coefficient));
            }
        }
        let all = PauliSum::new(uses.keys().map(|&word| (1.0, word.clone()))).ok()?;
        let all = Model::new(model.circuit().clone(), all).ok()?;
        let bound = bind(&all).ok()?;
        let of_word = |(_, word): &(f64, PauliWord)| uses.get(word).cloned();
        let coefficients = bound.observable().terms().iter().map(of_word).collect::<Option<_>>()?;
        let Resources { simd, uses_threads, .. } = *resources;
        let words =
            EachWord::new(bound, Tuning { simd, uses_threads, ..Tuning::default() }).ok()?;
        let constants =
            observables.iter().map(|each| each.words().identity_coefficient()).collect();
        Some(Self { cost: cost(words.network(), resources), words, coefficients, constants })
    }

    /// What each row takes of a [gradient](Self::weighted_gradient).
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Rows × observables.
    ///
    /// # Errors
    /// If θ or a row does not suit the circuit.
    pub fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Mat<f64>, Error> {
        let mut values = Mat::from_fn(rows.len(), self.constants.len(), |_, at| self.constants[at]);
        let of_words = self.words.values(theta, rows)?;
        for (place, of_row) in of_words.chunks(self.coefficients.len().max(1)).enumerate() {
            for (value, uses) in of_row.iter().zip(&self.coefficients) {
                uses.iter()
                    .for_each(|&(at, coefficient)| values[(place, at)] += coefficient * value);
            }
        }
        Ok(values)
    }

    /// The gradient of the sum of those values, each times its entry of the `weights`.
    ///
    /// # Errors
    /// As [`values`](Self::values), and if the weights have another shape.
    pub fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weights: MatRef<'_, f64>,
    ) -> Result<Vec<f64>, Error> {
        qntk_kernel::Error::check_shape("rows of weights", rows.len(), weights.nrows())?;
        qntk_kernel::Error::check_shape(
            "columns of weights",
            self.constants.len(),
            weights.ncols(),
        )?;
        let weight = |place: usize, word: usize| {
            self.coefficients[word]
                .iter()
                .map(|&(at, coefficient)| coefficient * weights[(place, at)])
                .sum()
        };
        Ok(self.words.weighted_gradient(theta, rows, weight)?)
    }
}
