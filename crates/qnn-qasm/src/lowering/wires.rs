//! What has happened to each qubit, which decides whether a reset or a measurement can be left out.

use std::collections::BTreeMap;

use qnn_circuit::{Channel, Circuit, Operation};

use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Copy)]
enum State {
    Fresh,
    Used,
    Measured { line: usize },
}

#[derive(Default)]
pub(super) struct Wires {
    states: Vec<State>,
    /// Whether the qubits are written `$0`, once that is known.
    physical: Option<bool>,
    /// The qubits whose outcomes an `if` reads, each with the line of the first.
    collapsed: BTreeMap<usize, usize>,
}

impl Wires {
    pub(super) fn len(&self) -> usize {
        self.states.len()
    }

    /// Adds a register, and gives its first qubit.
    pub(super) fn declare(&mut self, length: usize, line: usize) -> Result<usize> {
        let first = self.len();
        self.grow(first.saturating_add(length), false, line).map(|()| first)
    }

    /// Notes a use of `$qubit`.
    pub(super) fn mention(&mut self, qubit: usize, line: usize) -> Result<()> {
        self.grow(self.len().max(qubit.saturating_add(1)), true, line)
    }

    fn grow(&mut self, qubits: usize, physical: bool, line: usize) -> Result<()> {
        if *self.physical.get_or_insert(physical) != physical {
            let feature = "a mix of declared qubits and physical ones such as `$0`";
            return Err(Error::unsupported(
                line,
                feature,
                "use one kind, so that an observable can number them",
            ));
        }
        limits::QUBITS.check(qubits, line)?;
        self.states.resize(qubits, State::Fresh);
        Ok(())
    }

    pub(super) fn apply(&mut self, gate: &str, qubit: usize, line: usize) -> Result<()> {
        if let State::Measured { line: measured } = self.states[qubit] {
            let feature =
                format!("`{gate}` on qubit {qubit} after its measurement on line {measured}");
            return Err(Error::unsupported(
                line,
                feature,
                "use a qubit no more once it is measured",
            ));
        }
        self.states[qubit] = State::Used;
        Ok(())
    }

    pub(super) fn measure(&mut self, qubit: usize, line: usize) {
        self.states[qubit] = State::Measured { line };
    }

    pub(super) fn collapse(&mut self, qubit: usize, line: usize) {
        self.collapsed.entry(qubit).or_insert(line);
    }

    /// Tells the finished circuit of those. An error in reading one would have to reach the gates too.
    pub(super) fn mark_collapsed(&self, circuit: &mut Circuit) -> Result<()> {
        for instruction in circuit.instructions() {
            if let Operation::Noise(Channel::Readout { .. }, qubits) = &instruction.operation
                && let Some(&line) = qubits.iter().find_map(|qubit| self.collapsed.get(qubit))
            {
                let feature = "an `if` on a bit that is read with errors";
                let advice = "leave out the errors of readout on that qubit, and flip it by a channel before it is measured";
                return Err(Error::unsupported(line, feature, advice));
            }
        }
        self.collapsed.keys().for_each(|&qubit| _ = circuit.collapse(qubit));
        Ok(())
    }

    pub(super) fn reset(&self, qubit: usize, line: usize) -> Result<()> {
        match self.states[qubit] {
            State::Fresh => Ok(()),
            _ => Err(Error::unsupported(
                line,
                format!("a `reset` of qubit {qubit} after its first use"),
                "reset only at the start, or take a new qubit",
            )),
        }
    }
}
