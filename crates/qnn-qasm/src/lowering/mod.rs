//! From statements to Clifford gates and Pauli rotations.

mod call;
mod evaluation;
mod forecast;
mod machine;
mod operand;
mod power;
mod scope;
mod sequence;
mod value;
mod wires;

use qnn_circuit::Circuit;

use crate::Options;
use crate::error::{Error, Result};
use crate::syntax::Parser;
use machine::{Frame, Machine};

/// Reads OpenQASM 2 or 3.
///
/// Qubits count through the registers as declared, and `$4` is qubit 4. Parameters keep their
/// declared order, and data symbols are ordered by number. Every gate becomes Clifford gates and
/// Pauli rotations, exactly up to the global phase, and no angle is merged or rounded. Barriers,
/// leading resets and final measurements are left out.
///
/// # Errors
/// [`Error::Syntax`] or [`Error::Invalid`] for a faulty program. [`Error::Unsupported`] for one
/// that is no quantum neural network, as with a gate after a measurement, or an angle that is not
/// affine in the parameters. [`Error::Limit`] for one that is too large.
pub fn read_circuit(text: &str, options: &Options) -> Result<Circuit> {
    let mut machine = run(text, Machine::new(options, Vec::new()))?;
    // A data symbol's column is known only once all are declared.
    let columns = machine.scope.columns();
    if !columns.is_sorted() {
        drop(machine);
        machine = run(text, Machine::new(options, columns))?;
    }
    if machine.wires.len() == 0 {
        return Err(Error::invalid(
            1,
            "the circuit has no qubits; declare some, as in `qubit[2] q;`",
        ));
    }
    Ok(machine.into_circuit())
}

fn run<'a>(text: &'a str, mut machine: Machine<'a>) -> Result<Machine<'a>> {
    let mut parser = Parser::new(text)?;
    let mut frame = Frame::default();
    while let Some(statement) = parser.next_statement()? {
        machine.check_forecast(&statement)?;
        machine.run(&statement, &mut frame)?;
    }
    Ok(machine)
}
