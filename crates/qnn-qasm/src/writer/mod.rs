//! From a circuit to OpenQASM 3.

mod angle;
mod definitions;
mod names;
mod portable;

use pauli::PauliWord;
use qnn_circuit::{AmplitudeFormat, Angle, Circuit, Instruction, Model, Operation};

use crate::error::{Error, Result};
use crate::syntax::{AMPLITUDES, NOISE, NOISE_COMMENT};
use crate::{limits, register};
use angle::Written;
use definitions::Definitions;
use names::Names;

/// How the comment begins that says why Qiskit will not load a trained circuit.
const NOT_FOR_QISKIT: &str = "// Qiskit's qasm3.loads will not read this circuit: ";

/// Writes a circuit as OpenQASM 3 that needs only stdgates.inc.
///
/// [`read_circuit`](crate::read_circuit), with the default options, reads it back to the same
/// function of the parameters and the data, with both in the same order and every digit kept.
/// Names that OpenQASM does not allow are changed, as `theta[3]` is to `_theta_3_`. A gate that
/// stdgates.inc lacks gets a definition, and so comes back as the gates of that. Beyond the
/// standard are pragmas for [amplitudes](Circuit::amplitudes) and [noise](Circuit::noise), and `tanh`
/// of a parameter.
///
/// # Errors
/// [`Error::Unwritable`] if the circuit holds an [`Encoder`](qnn_circuit::Encoder), a number
/// that is not finite, or a qubit, parameter or feature that it does not have, or if it is too
/// large to be read back.
pub fn write_circuit(circuit: &Circuit) -> Result<String> {
    match circuit.amplitude_qubits() {
        [] => write(circuit, "", NOISE),
        _ => {
            write(circuit, &format!("{AMPLITUDES}{}\n", register::write_amplitudes(circuit)), NOISE)
        }
    }
}

/// Writes a model's circuit with the numbers `theta` in place of its parameters, for other programs
/// to run. The data stays open.
///
/// Comments give what OpenQASM cannot: each observable, the amplitudes to prepare in front, and the
/// noise, which [`read_circuit`](crate::read_circuit) reads back. Bits and integers among the data
/// are declared as real numbers. Qiskit's `qasm3.loads` reads the text, or else
/// [`qiskit_obstacle`] says why not.
///
/// # Errors
/// As [`write_circuit`], and unless `theta` has a number for each parameter.
pub fn write_trained(model: &Model, theta: &[f64]) -> Result<String> {
    let circuit = model.circuit().with_parameters(theta);
    let circuit = circuit.map_err(|error| Error::Unwritable { cause: error.to_string() })?;
    let mut comments = String::new();
    for (number, observable) in model.observables().iter().enumerate() {
        let output = match model.observables().len() {
            1 => "The output".into(),
            _ => format!("Output {number}"),
        };
        comments += &format!("// {output} is the expectation of the sum of these terms:\n");
        for (coefficient, term) in observable.all_terms() {
            comments += &format!("//   {coefficient:?} {term}\n");
        }
    }
    if !circuit.amplitude_qubits().is_empty() {
        let AmplitudeFormat { is_complex, padding } = circuit.amplitude_format();
        let padding = if padding == 0.0 { "zeros".into() } else { format!("{padding} beforehand") };
        comments += &format!(
            "// First prepare the input row, normalised and padded with {padding}, as the amplitudes of\n\
             // these qubits, lowest bit first: {}\n",
            register::write(circuit.amplitude_qubits())
        );
        if is_complex {
            comments +=
                "// Each amplitude has two columns: its real part, and its imaginary part.\n";
        }
    }
    let circuit = portable::circuit(&circuit);
    if circuit.is_noisy() {
        comments += "// The outputs include the noise in the comments below, which only qntk reads.\n\
                     // Give other programs that noise yourself.\n";
    }
    if let Some(obstacle) = portable::obstacle(&circuit) {
        comments += &format!(
            "{NOT_FOR_QISKIT}an angle holds {obstacle} of the data, and Qiskit reads only sums, \
             products and quotients; compute that beforehand, as a column of the data\n"
        );
    }
    write(&circuit, &comments, NOISE_COMMENT)
}

/// Why Qiskit's `qasm3.loads` will not read a text of [`write_trained`], with the way out.
pub fn qiskit_obstacle(trained: &str) -> Option<&str> {
    trained.lines().find_map(|line| line.strip_prefix(NOT_FOR_QISKIT))
}

/// `preamble` is whole lines, which follow the include. `noise` stands before each channel.
fn write(circuit: &Circuit, preamble: &str, noise: &'static str) -> Result<String> {
    if circuit.qubits() == 0 {
        return Err(Error::Unwritable { cause: "it has no qubits".into() });
    }
    let symbols = circuit.parameter_names().len() + circuit.feature_names().len();
    limits::QUBITS.check_written(circuit.qubits())?;
    limits::SYMBOLS.check_written(symbols + 1)?;
    limits::STATEMENTS.check_written(symbols + circuit.instructions().len())?;
    let mut writer = Writer {
        qubits: circuit.qubits(),
        names: Names::new(circuit),
        definitions: Definitions::default(),
        noise,
    };
    let mut body = String::new();
    for Instruction { operation, origin, .. } in circuit.instructions() {
        let statement = writer.statement(operation);
        body +=
            &statement.map_err(|cause| Error::Unwritable { cause: format!("{origin} {cause}") })?;
    }
    let (inputs, definitions) = (writer.names.declarations(), writer.definitions.text);
    let text = format!(
        "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n{preamble}{inputs}{definitions}qubit[{}] q;\n{body}",
        circuit.qubits()
    );
    limits::BYTES.check_written(text.len()).map(|()| text)
}

struct Writer {
    qubits: usize,
    names: Names,
    definitions: Definitions,
    noise: &'static str,
}

impl Writer {
    fn statement(&mut self, operation: &Operation) -> Written {
        match operation {
            Operation::Gate(gate, [a, b]) if gate.arity() == 2 && a == b => {
                Err("is given one qubit twice")
            }
            Operation::Gate(gate, qubits) => {
                self.definitions.need_gate(*gate);
                Ok(format!("{gate} {};\n", self.operands(qubits[..gate.arity()].iter().copied())?))
            }
            Operation::Rotation(axis, angle) => self.rotation(axis, angle),
            Operation::Noise(channel, qubits) => {
                self.operands(qubits.iter().copied())?;
                Ok(format!("{}{channel} {}\n", self.noise, register::write(qubits)))
            }
            _ => Err("chooses its gates in code; put the data into angles, or use `gate_if`"),
        }
    }

    fn rotation(&mut self, axis: &PauliWord, angle: &Angle) -> Written {
        if axis.weight() == 0 {
            return Ok(format!(
                "gphase({});\n",
                angle::write(&(angle.clone() / -2.0), &self.names)?
            ));
        }
        let (angle, operands) = (angle::write(angle, &self.names)?, self.operands(axis.support())?);
        Ok(format!("{}({angle}) {operands};\n", self.definitions.need_rotation(axis)))
    }

    fn operands(&self, qubits: impl Iterator<Item = usize>) -> Written {
        let operand = |qubit| (qubit < self.qubits).then(|| format!("q[{qubit}]"));
        let operands: Option<Vec<_>> = qubits.map(operand).collect();
        Ok(operands.ok_or("acts on a qubit that does not exist")?.join(", "))
    }
}
