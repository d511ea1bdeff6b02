//! Several outputs, a readout and a bias, and the models of one observable that stand for them.
//!
//! Give each observable O_a a new qubit of its own, its *tag*, and measure Σ O_a Z_a. The result is
//! Σ w_a f_a, where the weight w_a is ⟨Z⟩ of the tag. Whatever computes the kernel of one observable
//! then computes that of several:
//!
//! - If the input sets one weight to 1 and the others to 0, each pair of a row and an output is one
//!   input. [`Model::bind`] does that.
//! - If the weights are trainable, they are a [readout](Model::readout_in_circuit).

use pauli::{Factor, Letter, Observable, PauliWord, Product};

use crate::{Error, Model, Operation, Origin};

impl Model {
    /// The name of the parameters that [`readout_in_circuit`](Self::readout_in_circuit) and
    /// [`readout_at`](Self::readout_at) add.
    pub const READOUT_FAMILY: &str = "weight of the readout";

    /// Whether the model ends in a trainable linear layer from its m observables to its outputs,
    /// whose weights start from N(0, 1/m). There are then as many outputs as the labels need.
    #[must_use]
    pub fn with_readout(self, readout: bool) -> Self {
        Self { has_readout: readout, ..self }
    }

    /// Whether each output has a trainable constant added to it, which starts from 0.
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

    /// A plain model with the kernel, mean and covariance of one output of a readout, provided that
    /// the parameters that follow the circuit's own are uniform.
    ///
    /// Those depend on the weights only through E w = 0, E w² = 1/m and E ‖∇w‖² = 1. The weight
    /// √(2/m) cos(Σ sᵢφᵢ) has the same three if Σ sᵢ² = m.
    ///
    /// # Errors
    /// If a coefficient overflows.
    pub fn readout_in_circuit(&self) -> Result<Self, Error> {
        let count = self.observables.len();
        let mut model = self.tagged((2.0 / count as f64).sqrt())?;
        for tag in self.qubits()..model.qubits() {
            let mut left = count;
            while left > 0 {
                let scale = left.isqrt();
                let angle = model.circuit.named_parameter(Self::READOUT_FAMILY) * scale as f64;
                let turn = Operation::Rotation(PauliWord::y(tag), angle);
                model.circuit.push(turn, Origin::new("readout", None));
                left -= scale * scale;
            }
        }
        Ok(model)
    }

    /// The circuit with an observable for each output of a readout that has these `weights`, output
    /// after output. Where the parameters that follow the circuit's own are zero, it has the values and
    /// the gradients of that network.
    ///
    /// Each weight w has a tag, and is √(1 + w²) cos(arccot w − φ), whose derivative by φ is 1 at 0.
    ///
    /// # Errors
    /// If a coefficient overflows.
    pub fn readout_at(&self, weights: &[f64]) -> Result<Self, Error> {
        let (mut model, mut tags) = (self.observing(Vec::new()), self.qubits()..);
        model.circuit.add_qubits(weights.len());
        for of_output in weights.chunks(self.observables.len()) {
            let mut terms = Vec::new();
            for ((&weight, observable), tag) in
                of_output.iter().zip(&self.observables).zip(&mut tags)
            {
                let angle =
                    -model.circuit.named_parameter(Self::READOUT_FAMILY) + 1f64.atan2(weight);
                let turn = Operation::Rotation(PauliWord::y(tag), angle);
                model.circuit.push(turn, Origin::new("readout", None));
                terms.extend(with_tag(observable, weight.hypot(1.0), tag)?);
            }
            model.observables.push(Observable::new(terms).map_err(Error::of_terms)?);
        }
        Ok(model)
    }

    /// The same with one of these `constants` added to each of the first observables.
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

    /// The plain model of `factor` times Σ O_a Z_a, whose tags follow the circuit's own qubits.
    pub(crate) fn tagged(&self, factor: f64) -> Result<Self, Error> {
        let mut tagged = Vec::new();
        for (tag, observable) in (self.qubits()..).zip(&self.observables) {
            tagged.extend(with_tag(observable, factor, tag)?);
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
fn with_tag(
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
