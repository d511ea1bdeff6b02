//! From statements to Clifford gates and Pauli rotations.

mod bits;
mod branch;
mod call;
mod declaration;
mod evaluation;
mod forecast;
mod machine;
mod noise;
mod operand;
mod power;
mod reading;
mod scope;
mod sequence;
mod types;
mod value;
mod wires;

use qnn_circuit::{AmplitudeFormat, Circuit};

use crate::error::{Error, Result};
use crate::syntax::Parser;
use crate::{Options, register};
use machine::{Frame, Machine};
pub use reading::{Reading, Warning, WarningKind};

/// Reads OpenQASM 2 or 3.
///
/// Qubits count through the registers as declared, and `$4` is qubit 4. Parameters keep their
/// declared order, and data symbols are ordered by number. Every gate becomes Clifford gates and
/// Pauli rotations, exactly up to the global phase, and no angle is merged or rounded. Barriers,
/// leading resets and measurements are left out, and a gate under an `if` on a measured bit is
/// controlled by the qubit.
///
/// # Errors
/// [`Error::Syntax`] or [`Error::Invalid`] for a faulty program. [`Error::Unsupported`] for one
/// that is no quantum neural network, as with a gate on a measured qubit, or an angle that
/// jumps with a parameter. [`Error::Limit`] for one that is too large, and [`Error::Setting`] for
/// amplitudes on qubits that it lacks, or noise that cannot be read.
pub fn read_circuit(text: &str, options: &Options) -> Result<Circuit> {
    options.reading(text).map(|reading| reading.circuit)
}

impl Options {
    /// Reads a circuit as [`read_circuit`] does, and keeps the warnings about it.
    ///
    /// # Errors
    /// Those of [`read_circuit`], and [`Error::Setting`] if even
    /// [`train_rotations`](Self::train_rotations) leaves nothing to train.
    pub fn read(&self, text: &str) -> Result<Reading> {
        let reading = self.reading(text)?;
        if self.train_rotations && reading.circuit.parameter_names().is_empty() {
            let cause = "the circuit has no trainable parameter, and no rx, ry or rz with an angle \
                that would become one; decompose gates such as u3 before the export, and bind generic angles";
            return Err(Error::Setting { name: "train_rotations", cause: cause.into() });
        }
        Ok(reading)
    }

    fn reading(&self, text: &str) -> Result<Reading> {
        let (mut machine, parser) = run(text, Machine::new(self, Vec::new())?)?;
        // A data symbol's column is known only once all are declared.
        let columns = machine.scope.columns();
        if !columns.is_sorted() {
            drop(machine);
            machine = run(text, Machine::new(self, columns)?)?.0;
        }
        if machine.wires.len() == 0 {
            let cause = "the circuit has no qubits; declare some, as in `qubit[2] q;`";
            return Err(Error::invalid(1, cause));
        }
        let mut warnings = match self.train_rotations {
            true => machine.trained.warnings(|name| parser.is_standard(name)),
            false => Vec::new(),
        };
        warnings.extend(machine.rules.warnings(&parser)?);
        let mut circuit = machine.into_circuit()?;
        let (register, format) = amplitudes(self, parser.amplitudes, circuit.qubits())?;
        circuit.amplitudes(register).set_amplitude_format(format);
        Ok(Reading::of(text, circuit, &self.data, warnings))
    }
}

/// The line of a file's pragma on amplitudes and its list of qubits, if there is one.
type Pragma<'a> = Option<(usize, &'a str)>;

/// The qubits and the format that the options or the file name. If both do, they must agree.
fn amplitudes(
    options: &Options,
    pragma: Pragma<'_>,
    qubits: usize,
) -> Result<(Vec<usize>, AmplitudeFormat)> {
    let refuse = |cause| Error::Setting { name: "amplitudes", cause };
    let given = options
        .amplitudes
        .as_ref()
        .map(|list| register::read_amplitudes(list, qubits).map_err(refuse));
    let given = given.transpose()?;
    let Some((line, list)) = pragma else { return Ok(given.unwrap_or_default()) };
    let written =
        register::read_amplitudes(list, qubits).map_err(|cause| Error::invalid(line, cause))?;
    if given.is_some_and(|given| given != written) {
        return Err(refuse(format!(
            "line {line} of the circuit names other qubits or another format; drop one of the two"
        )));
    }
    Ok(written)
}

fn run<'a>(text: &'a str, mut machine: Machine<'a>) -> Result<(Machine<'a>, Parser<'a>)> {
    let mut parser = Parser::new(text)?;
    parser.is_own_text = machine.options.is_own_text;
    let mut frame = Frame::default();
    while let Some(statement) = parser.next_statement()? {
        machine.check_forecast(&statement)?;
        machine.run(&statement, &mut frame)?;
    }
    Ok((machine, parser))
}
