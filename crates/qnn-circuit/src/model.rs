//! A network as its author wrote it, before any input is known.

pub(crate) mod angle;
pub mod ansatz;
mod builder;
pub(crate) mod channel;
pub(crate) mod circuit;
pub mod distribution;
mod encoding;
pub(crate) mod expr;
pub(crate) mod init;
pub(crate) mod origin;
mod outputs;
pub(crate) mod parts;
mod readout;

use pauli::{Factor, Letter, Observable};

use crate::{Circuit, Error};

/// Coefficients are raised to the fourth power in variances, which must neither overflow nor vanish.
const COEFFICIENTS: std::ops::RangeInclusive<f64> = 1e-50..=1e50;

/// A quantum neural network f(θ, x) = ⟨0|U†OU|0⟩: a circuit U and an observable O.
///
/// It may [measure several](Self::measuring_each) observables, and end in a
/// [readout](Self::with_readout) and a [bias](Self::with_bias).
#[derive(Clone, Debug)]
pub struct Model {
    circuit: Circuit,
    /// There is at least one.
    observables: Vec<Observable>,
    has_readout: bool,
    has_bias: bool,
}

impl Model {
    /// Checks a circuit and an observable, and joins them. The observable may be a
    /// [`PauliWord`](pauli::PauliWord), a [`PauliSum`](pauli::PauliSum), or hold projectors.
    ///
    /// # Errors
    /// If either names a qubit, parameter or feature that does not exist, if nothing is trainable,
    /// or if the observable's scale is outside 10⁻⁵⁰ to 10⁵⁰.
    pub fn new(circuit: Circuit, observable: impl Into<Observable>) -> Result<Self, Error> {
        Self::measuring_each(circuit, [observable.into()])
    }

    /// One network with an output for each observable.
    ///
    /// # Errors
    /// As [`new`](Self::new), and if there is no observable.
    pub fn measuring_each(
        circuit: Circuit,
        observables: impl IntoIterator<Item = Observable>,
    ) -> Result<Self, Error> {
        let observables = Vec::from_iter(observables);
        circuit.check()?;
        if observables.is_empty() {
            return Err(Error::Setting("there is no observable; give at least one".into()));
        }
        observables.iter().try_for_each(|observable| check(observable, circuit.qubits()))?;
        if circuit.parameter_names().is_empty() {
            return Err(Error::NoParameters);
        }
        observables.iter().try_for_each(|observable| check_collapsed(observable, &circuit))?;
        Ok(Self { circuit, observables, has_readout: false, has_bias: false })
    }

    /// The circuit.
    pub fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    /// Every observable. There is at least one.
    pub fn observables(&self) -> &[Observable] {
        &self.observables
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.circuit.qubits()
    }

    /// The number of trainable parameters in the circuit.
    pub fn parameters(&self) -> usize {
        self.circuit.parameter_names().len()
    }

    /// The number of data symbols, and so of [columns](Self::columns) in an input.
    pub fn features(&self) -> usize {
        self.circuit.feature_names().len()
    }

    /// The number of columns in an input, or `None` if the rows are only
    /// [amplitudes](Circuit::amplitudes) and may have any length that their qubits hold.
    pub fn columns(&self) -> Option<usize> {
        Some(self.features())
            .filter(|&count| count > 0 || self.circuit.amplitude_qubits().is_empty())
    }
}

fn check(observable: &Observable, qubits: usize) -> Result<(), Error> {
    for (_, product) in observable.products() {
        (product.check_fits(qubits))
            .map_err(|cause| Error::Term { term: product.to_string(), cause })?;
    }
    for (_, word) in observable.words().terms() {
        word.check_fits(qubits).map_err(|cause| Error::Term { term: word.to_string(), cause })?;
    }
    let norm = observable.one_norm();
    if norm != 0.0 && !COEFFICIENTS.contains(&norm) {
        return Err(Error::Scale(norm));
    }
    Ok(())
}

/// A controlled gate keeps a coherence that the measurement, for which it stands, would have ended.
fn check_collapsed(observable: &Observable, circuit: &Circuit) -> Result<(), Error> {
    let collapsed = circuit.collapsed_qubits();
    for (_, term) in observable.all_terms().filter(|_| !collapsed.is_empty()) {
        for (qubit, factor) in term.factors() {
            let is_diagonal = Factor::letters(*factor).all(|(_, letter)| !Letter::has_x(letter));
            if !is_diagonal && collapsed.contains(qubit) {
                return Err(Error::Setting(format!(
                    "the observable's term `{term}` looks across qubit {qubit}, whose measurement \
                     controls a gate; only Z is left to observe there"
                )));
            }
        }
    }
    Ok(())
}
