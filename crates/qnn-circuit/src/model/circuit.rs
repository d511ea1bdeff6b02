use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::Arc;

use clifford_sim::{Clifford, Gate};
use pauli::PauliWord;

use crate::{Angle, Channel, Error, Origin};

/// The circuit U(θ, x) of (2.3): Clifford gates, and rotations about Pauli words whose angles
/// hold trainable parameters and input features.
///
/// Appending never fails. [`Model::new`](crate::Model::new) checks the whole.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    qubits: usize,
    parameters: Vec<String>,
    features: Vec<String>,
    amplitudes: Vec<usize>,
    amplitude_format: AmplitudeFormat,
    collapsed: BTreeSet<usize>,
    instructions: Vec<Instruction>,
}

/// How a row gives [amplitudes](Circuit::amplitudes). By default they are real, and padded with zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AmplitudeFormat {
    /// Whether each takes two columns: its real part, and then its imaginary part.
    pub is_complex: bool,
    /// What stands for each that a short row lacks, before the state is normalised.
    pub padding: f64,
}

/// What an [`Instruction`] does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operation {
    /// A Clifford gate. One that acts on a single qubit ignores the second.
    Gate(Gate, [usize; 2]),
    /// The rotation exp(−i·angle·P/2) about a Pauli word P.
    Rotation(PauliWord, Angle),
    /// Gates that the caller's code chooses for each input.
    Encoding(Arc<dyn Encoder>),
    /// Noise on these qubits.
    Noise(Channel, Vec<usize>),
}

/// An operation, and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub operation: Operation,
    /// How errors name it.
    pub origin: Origin,
}

/// Why the caller's code could not encode an input.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Gates that depend on the input in any way. A closure `|input, circuit| { .. }` is one.
pub trait Encoder: Send + Sync {
    /// Appends the gates for one input to an empty circuit. They may hold no parameter.
    ///
    /// # Errors
    /// If the input cannot be encoded.
    fn encode(&self, input: &[f64], circuit: &mut Circuit) -> Result<(), Failure>;
}

impl<F: Fn(&[f64], &mut Circuit) + Send + Sync> Encoder for F {
    fn encode(&self, input: &[f64], circuit: &mut Circuit) -> Result<(), Failure> {
        self(input, circuit);
        Ok(())
    }
}

impl fmt::Debug for dyn Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Encoder")
    }
}

impl Circuit {
    /// The most qubits that a model may have.
    pub const MAX_QUBITS: usize = 1 << 20;

    /// An empty circuit that takes inputs with `features` columns, named `x[0]`, `x[1]` and so on.
    pub fn new(qubits: usize, features: usize) -> Self {
        let features = (0..features).map(|column| format!("x[{column}]")).collect();
        Self::with_names(qubits, Vec::new(), features)
    }

    /// An empty circuit with these parameters and input features.
    pub fn with_names(qubits: usize, parameters: Vec<String>, features: Vec<String>) -> Self {
        Self { qubits, parameters, features, ..Self::default() }
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// The trainable parameters, in declared order.
    pub fn parameter_names(&self) -> &[String] {
        &self.parameters
    }

    /// The input features, in the order of their columns.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// Gives the parameters and the input features other names, in their order.
    ///
    /// # Errors
    /// If there is not one name for each.
    pub fn rename(&mut self, parameters: Vec<String>, features: Vec<String>) -> Result<(), Error> {
        Error::check_length("names of parameters", self.parameters.len(), parameters.len())?;
        Error::check_length("names of input features", self.features.len(), features.len())?;
        (self.parameters, self.features) = (parameters, features);
        Ok(())
    }

    /// The instructions, earliest first.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// Whether any instruction is [noise](Self::noise).
    pub fn is_noisy(&self) -> bool {
        self.instructions.iter().any(|each| matches!(each.operation, Operation::Noise(..)))
    }

    /// The two-qubit gates that a device would run, if all its qubits were coupled. A rotation about
    /// w qubits takes 2w − 3: one about two of them, within a ladder of CX. Amplitudes and the gates of
    /// an [`Encoder`](crate::Encoder) are not counted.
    pub fn two_qubit_gates(&self) -> usize {
        let gates = |instruction: &Instruction| match &instruction.operation {
            Operation::Gate(gate, _) => gate.arity() - 1,
            Operation::Rotation(axis, _) => (2 * axis.weight()).saturating_sub(3),
            Operation::Noise(..) | Operation::Encoding(_) => 0,
        };
        self.instructions().iter().map(gates).sum()
    }

    /// Declares a new trainable parameter, named `theta[0]`, `theta[1]` and so on.
    pub fn parameter(&mut self) -> Angle {
        self.named_parameter(format!("theta[{}]", self.parameters.len()))
    }

    /// Declares a new trainable parameter with a name.
    pub fn named_parameter(&mut self, name: impl Into<String>) -> Angle {
        self.parameters.push(name.into());
        Angle::parameter(self.parameters.len() - 1)
    }

    /// Starts these qubits in the state whose amplitudes are the input row, normalised and padded
    /// with zeros. The first qubit is the lowest bit of a column's number.
    ///
    /// The instructions all come after that, and their features read the same row. A circuit
    /// without features then takes rows of any length that the qubits hold.
    pub fn amplitudes(&mut self, qubits: impl IntoIterator<Item = usize>) -> &mut Self {
        self.amplitudes = qubits.into_iter().collect();
        self
    }

    /// The qubits that were given to [`amplitudes`](Self::amplitudes).
    pub fn amplitude_qubits(&self) -> &[usize] {
        &self.amplitudes
    }

    /// Makes those amplitudes complex, or pads them with another number.
    pub fn set_amplitude_format(&mut self, format: AmplitudeFormat) -> &mut Self {
        self.amplitude_format = format;
        self
    }

    /// What was given to [`set_amplitude_format`](Self::set_amplitude_format).
    pub fn amplitude_format(&self) -> AmplitudeFormat {
        self.amplitude_format
    }

    /// Says that the gates which this qubit controls stand for gates that its measurement controls.
    /// A model may then observe only Z on it.
    pub fn collapse(&mut self, qubit: usize) -> &mut Self {
        self.collapsed.insert(qubit);
        self
    }

    pub(crate) fn collapsed_qubits(&self) -> &BTreeSet<usize> {
        &self.collapsed
    }

    /// The circuit with the numbers `theta` in place of its parameters. The data stays open.
    ///
    /// # Errors
    /// Unless there is a number for each parameter, or if an instruction does not fit the circuit.
    pub fn with_parameters(&self, theta: &[f64]) -> Result<Self, Error> {
        Error::check_length("parameters", self.parameters.len(), theta.len())?;
        self.check()?;
        let mut circuit = Self { parameters: Vec::new(), ..self.clone() };
        for instruction in &mut circuit.instructions {
            if let Operation::Rotation(_, angle) = &mut instruction.operation {
                *angle = angle.clone().into_expr().with_parameters(theta).into();
            }
        }
        Ok(circuit)
    }

    /// Adds idle qubits after the others.
    pub(crate) fn add_qubits(&mut self, count: usize) {
        self.qubits += count;
    }

    /// Appends any operation.
    pub fn push(&mut self, operation: Operation, origin: Origin) -> &mut Self {
        self.instructions.push(Instruction { operation, origin });
        self
    }

    /// Checks that every instruction names qubits, parameters and features that exist.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Error::check_limit("qubits", self.qubits, Self::MAX_QUBITS)?;
        self.check_amplitudes()
            .map_err(|cause| Error::Instruction { origin: Origin::amplitudes(), cause })?;
        self.instructions.iter().try_for_each(|Instruction { operation, origin }| {
            self.check_operation(operation)
                .map_err(|cause| Error::Instruction { origin: origin.clone(), cause })
        })?;
        self.check_readout()
    }

    /// Checks that errors of readout come last on their qubits.
    fn check_readout(&self) -> Result<(), Error> {
        let mut read = HashSet::new();
        for Instruction { operation, origin } in &self.instructions {
            let late = match operation {
                Operation::Noise(Channel::Readout { .. }, qubits) => {
                    read.extend(qubits.iter().copied());
                    None
                }
                _ if read.is_empty() => None,
                Operation::Noise(_, qubits) => qubits.iter().copied().find(|at| read.contains(at)),
                Operation::Gate(gate, qubits) => {
                    qubits[..gate.arity()].iter().copied().find(|at| read.contains(at))
                }
                Operation::Rotation(axis, _) => axis.support().find(|at| read.contains(at)),
                Operation::Encoding(_) => read.iter().copied().min(),
            };
            if let Some(qubit) = late {
                let cause = format!("it follows the readout of qubit {qubit}; put that last");
                return Err(Error::Instruction { origin: origin.clone(), cause });
            }
        }
        Ok(())
    }

    fn check_amplitudes(&self) -> Result<(), String> {
        if !self.amplitude_format.padding.is_finite() {
            return Err("their padding is not finite; give a number".into());
        }
        let mut is_named = vec![false; self.qubits];
        for &qubit in &self.amplitudes {
            exists("qubit", self.qubits, qubit)?;
            if std::mem::replace(&mut is_named[qubit], true) {
                return Err(format!("qubit {qubit} is named twice; name each once"));
            }
        }
        Ok(())
    }

    fn check_operation(&self, operation: &Operation) -> Result<(), String> {
        match operation {
            Operation::Gate(gate, qubits) => Clifford::gate(*gate, &qubits[..gate.arity()])
                .map_err(|error| error.to_string())?
                .qubits()
                .try_for_each(|qubit| exists("qubit", self.qubits, qubit)),
            Operation::Rotation(axis, angle) => {
                axis.check_fits(self.qubits).map_err(|error| error.to_string())?;
                for parameter in angle.parameters() {
                    exists("parameter", self.parameters.len(), parameter)?;
                }
                angle.parts().try_for_each(|part| {
                    if part.jumps_with_a_parameter() {
                        let cause = "its angle is not differentiable";
                        return Err(format!(
                            "{cause}; do not round or compare a parameter, or take it modulo"
                        ));
                    }
                    if part.as_constant().is_some_and(|value| !value.is_finite()) {
                        return Err("its angle is not a finite number".into());
                    }
                    part.columns()
                        .try_for_each(|column| exists("feature", self.features.len(), column))
                })
            }
            Operation::Encoding(_) => Ok(()),
            Operation::Noise(channel, qubits) => {
                channel.check()?;
                let distinct = HashSet::<&usize>::from_iter(qubits).len();
                if [qubits.len(), distinct] != [channel.qubits(); 2] {
                    let wanted = channel.qubits();
                    return Err(format!("it is given {qubits:?}; give {wanted} distinct qubits"));
                }
                qubits.iter().try_for_each(|&qubit| exists("qubit", self.qubits, qubit))
            }
        }
    }
}

fn exists(what: &str, count: usize, number: usize) -> Result<(), String> {
    if number < count {
        return Ok(());
    }
    Err(format!("{what} {number} does not exist: there are {count}, counted from 0"))
}
