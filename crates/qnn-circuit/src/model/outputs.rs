//! Several outputs, a readout and a bias, and the models of one observable that stand for them.
//!
//! Give each observable O_a a new qubit of its own, its *tag*, and measure Σ O_a Z_a. The result is
//! Σ w_a f_a, where the weight w_a is ⟨Z⟩ of the tag. Whatever computes the kernel of one observable
//! then computes that of several:
//!
//! - If the input sets one weight to 1 and the others to 0, each pair of a row and an output is one
//!   input. [`Model::bind`] does that.
//! - If the weights are trainable, they are a [readout](Model::readout_in_circuit).

use pauli::{Factor, Letter, Observable, Product};

use crate::{Error, Model};

impl Model {
    /// Whether the model ends in a trainable linear layer from its m observables to its outputs,
    /// whose weights start from N(0, 1/m) by default. There are then as many outputs as the labels need.
    #[must_use]
    pub fn with_readout(self, readout: bool) -> Self {
        Self { has_readout: readout, ..self }
    }

    /// Whether each output has a trainable constant added to it, which starts from 0 by default.
    #[must_use]
    pub fn with_bias(self, bias: bool) -> Self {
        Self { has_bias: bias, ..self }
    }

    /// See [`with_readout`](Self::with_readout).
    pub fn has_readout(&self) -> bool {
        self.has_readout
    }

    /// See [`with_bias`](Self::with_bias).
    pub fn has_bias(&self) -> bool {
        self.has_bias
    }

    /// The weights that each output of a readout has: one for each observable, and any bias.
    pub fn weights_of_an_output(&self) -> usize {
        self.observables.len() + usize::from(self.has_bias)
    }

    /// The outputs that its kernel has for each input: one for each observable, or one behind a
    /// readout, whose outputs all have the same kernel and none between them.
    pub fn outputs(&self) -> usize {
        if self.has_readout { 1 } else { self.observables.len() }
    }

    /// Whether it is just the expectation of one observable.
    pub fn is_plain(&self) -> bool {
        self.observables.len() == 1 && !self.has_readout && !self.has_bias
    }

    /// The circuit with the observables of these numbers, and nothing behind them.
    #[must_use]
    pub fn select(&self, observables: &[usize]) -> Self {
        self.observing(observables.iter().map(|&at| self.observables[at].clone()).collect())
    }

    /// The model with one of these `constants` added to each of the first observables.
    ///
    /// # Errors
    /// If a coefficient overflows.
    pub fn with_constants(mut self, constants: &[f64]) -> Result<Self, Error> {
        for (observable, &constant) in self.observables.iter_mut().zip(constants) {
            let terms = observable.all_terms().chain([(constant, Product::default())]);
            *observable = Observable::new(terms).map_err(Error::of_terms)?;
        }
        Ok(self)
    }

    /// The plain model of Σ O_a Z_a, whose tags follow the circuit's own qubits.
    pub(crate) fn tagged(&self) -> Result<Self, Error> {
        let mut tagged = Vec::new();
        for (tag, observable) in (self.qubits()..).zip(&self.observables) {
            tagged.extend(with_tag(observable, 1.0, tag)?);
        }
        let mut model = self.observing(vec![Observable::new(tagged).map_err(Error::of_terms)?]);
        model.circuit.add_qubits(self.observables.len());
        Ok(model)
    }

    pub(crate) fn observing(&self, observables: Vec<Observable>) -> Self {
        Self { circuit: self.circuit.clone(), observables, has_readout: false, has_bias: false }
    }
}

/// The terms of `factor` times an observable, times Z on its `tag`.
pub(super) fn with_tag(
    observable: &Observable,
    factor: f64,
    tag: usize,
) -> Result<Vec<(f64, Product)>, Error> {
    let tagged = observable.all_terms().map(|(coefficient, product)| {
        let factors = product.factors().iter().copied().chain([(tag, Factor::Pauli(Letter::Z))]);
        Ok((factor * coefficient, Product::new(factors).map_err(Error::of_terms)?))
    });
    tagged.collect()
}
