use pauli::PauliSum;

use crate::bound::Front;
use crate::step::Placed;
use crate::{Bound, Circuit, Error};

/// Coefficients are raised to the fourth power in variances, which must neither overflow nor vanish.
const COEFFICIENTS: std::ops::RangeInclusive<f64> = 1e-50..=1e50;

/// A quantum neural network f(θ, x) = ⟨0|U†OU|0⟩: a circuit U and an observable O.
#[derive(Clone, Debug)]
pub struct Model {
    circuit: Circuit,
    observable: PauliSum,
}

impl Model {
    /// Checks a circuit and an observable, and joins them.
    ///
    /// # Errors
    /// If either names a qubit, parameter or feature that does not exist, if nothing is trainable,
    /// or if the observable's scale is outside 10⁻⁵⁰ to 10⁵⁰.
    pub fn new(circuit: Circuit, observable: PauliSum) -> Result<Self, Error> {
        circuit.check()?;
        for (_, word) in observable.terms() {
            word.check_fits(circuit.qubits())
                .map_err(|cause| Error::Term { term: word.to_string(), cause })?;
        }
        if circuit.parameter_names().is_empty() {
            return Err(Error::NoParameters);
        }
        let norm = observable.one_norm();
        if norm != 0.0 && !COEFFICIENTS.contains(&norm) {
            return Err(Error::Scale(norm));
        }
        Ok(Self { circuit, observable })
    }

    /// The circuit.
    pub fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    /// The observable.
    pub fn observable(&self) -> &PauliSum {
        &self.observable
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.circuit.qubits()
    }

    /// The number of trainable parameters.
    pub fn parameters(&self) -> usize {
        self.circuit.parameter_names().len()
    }

    /// The number of columns in an input.
    pub fn features(&self) -> usize {
        self.circuit.feature_names().len()
    }

    /// Puts these inputs into the circuit, merges its rotations and finds its class.
    ///
    /// # Errors
    /// If there is no input, or one has the wrong length or makes an angle undefined.
    pub fn bind(&self, inputs: &[impl AsRef<[f64]>]) -> Result<Bound, Error> {
        inputs.iter().try_for_each(|input| self.check_columns(input.as_ref().len()))?;
        self.bind_with(inputs.len(), self.features(), |row, column| inputs[row].as_ref()[column])
    }

    /// As [`bind`](Self::bind), for a table in any layout: `entry` gives the value at a row and
    /// a column.
    ///
    /// # Errors
    /// As [`bind`](Self::bind).
    pub fn bind_with(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Bound, Error> {
        Bound::new(self, self.lower(rows, columns, entry)?, rows, Front::Merged)
    }

    /// As [`bind_with`](Self::bind_with), but no rotation leaves the state preparation, so that
    /// an input's product state does not depend on the inputs beside it.
    #[doc(hidden)]
    pub fn bind_keeping_preparation(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Bound, Error> {
        Bound::new(self, self.lower(rows, columns, entry)?, rows, Front::Kept)
    }

    fn lower(
        &self,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Vec<Placed>, Error> {
        if rows == 0 {
            return Err(Error::NoInputs);
        }
        self.check_columns(columns)?;
        crate::lower::lower(&self.circuit, rows, &entry)
    }

    fn check_columns(&self, found: usize) -> Result<(), Error> {
        Error::check_length("columns in an input, one for each data symbol", self.features(), found)
    }
}
