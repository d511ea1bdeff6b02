//! A circuit as read, with the reasons why it may not be the one that its author meant.

use std::collections::BTreeSet;

use pauli::Observable;
use qnn_circuit::Circuit;

use crate::error::{Error, Result, count, quote};
use crate::read_observable;

/// So many names are listed in a warning.
const SHOWN: usize = 6;
/// How Cirq prints a qubit of a line or a grid, as in `q(1)` and `q(0, 1)`.
const CIRQ_QUBIT: &str = "q(";

/// A circuit and the warnings about it, from [`Options::read`](crate::Options::read).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The circuit.
    pub circuit: Circuit,
    /// The warnings so far. [`Reading::observable`] may add one.
    pub warnings: Vec<Warning>,
    /// Cirq's name for each qubit, if the file lists them.
    cirq_qubits: Vec<String>,
}

/// A reason to think that a text means another model than its author did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// Its kind.
    pub kind: WarningKind,
    /// The cause and the way out.
    pub message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Cirq numbers the qubits otherwise than the file does.
    QubitNumbers,
    /// An exporter seems to have renamed the data.
    RenamedData,
    /// Rotations that may be parts of fixed gates have been made trainable.
    TrainedTAngles,
    /// Rotations in a gate that is used several times have each got a parameter.
    TrainedCopies,
    /// A setting changes nothing in this circuit.
    NoEffect,
}

/// What [`Options::train_rotations`](crate::Options::train_rotations) has made trainable.
#[derive(Default)]
pub(super) struct Trained<'a> {
    pub(super) rotations: usize,
    /// Those whose angle was a multiple of π/4.
    pub(super) t_angles: usize,
    /// The file's own gates that hold any.
    pub(super) gates: BTreeSet<&'a str>,
}

impl Trained<'_> {
    /// `is_standard` says whether the gate of a name stays fixed.
    pub(super) fn warnings(&self, is_standard: impl Fn(&str) -> bool) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut warning = |kind, message| warnings.push(Warning { kind, message });
        if self.rotations == 0 {
            let cause = "no rx, ry or rz has a fixed angle that it would train";
            warning(
                WarningKind::NoEffect,
                format!("the setting `train_rotations` has no effect, as {cause}"),
            );
        }
        if self.t_angles > 0 {
            warning(
                WarningKind::TrainedTAngles,
                format!(
                    "{} of the {} had a multiple of π/4 as its angle, as the parts of a T, H or \
                     Toffoli gate do; keep such angles fixed with the setting `keep_t_angles`",
                    self.t_angles,
                    count(self.rotations, "trained rotation")
                ),
            );
        }
        let is_copy = |name: &&&str| without_number(name).is_some_and(&is_standard);
        let copies = Vec::from_iter(self.gates.iter().filter(is_copy).map(|name| quote(name)));
        if !copies.is_empty() {
            warning(
                WarningKind::TrainedCopies,
                format!(
                    "the rotations within {} are trained, but those of the standard gate that each \
                     copies stay fixed; decompose these gates before the export to train them all",
                    some_of(&copies)
                ),
            );
        }
        warnings
    }
}

impl Reading {
    pub(super) fn of(
        text: &str,
        circuit: Circuit,
        family: &str,
        mut warnings: Vec<Warning>,
    ) -> Self {
        warnings.extend(renamed_data(circuit.feature_names(), family));
        let cirq_qubits = cirq_qubits(text).filter(|names| names.len() == circuit.qubits());
        Self { circuit, warnings, cirq_qubits: cirq_qubits.unwrap_or_default() }
    }

    /// Reads an observable for this circuit, as [`read_observable`] does. For an
    /// export of Cirq, it also reads Cirq's own form, `0.5*Z(q(1))*X(q(2))`, by the file's list of qubits.
    ///
    /// # Errors
    /// As for [`read_observable`], and for a qubit of Cirq's that the file does not list.
    pub fn observable(&mut self, text: &str) -> Result<Observable> {
        let opening = format!("({CIRQ_QUBIT}");
        let mut pieces = text.split(&opening);
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (place, rest) = piece.split_once(')').unwrap_or((piece, ""));
            let name = format!("{CIRQ_QUBIT}{place})");
            let Some(qubit) = self.cirq_qubits.iter().position(|known| *known == name) else {
                let cause = format!(
                    "{} stands in no comment `// Qubits: [...]` of the circuit; export it with \
                     that qubit in `qubit_order`, or number the qubits as in Z0",
                    quote(&name)
                );
                return Err(Error::invalid(numbered.lines().count(), cause));
            };
            numbered += &format!("({qubit}{rest}");
        }
        let observable = read_observable(&numbered, self.circuit.qubits())?;
        // Words such as `sum-z` treat all qubits alike.
        if numbered == text && text.contains(|next: char| next.is_ascii_digit()) {
            self.warnings.extend(self.other_numbers());
        }
        Ok(observable)
    }

    /// As [`observable`](Self::observable), or for `each-z` one Z on each qubit.
    ///
    /// # Errors
    /// The same.
    pub fn observables(&mut self, text: &str) -> Result<Vec<Observable>> {
        if text.trim() != "each-z" {
            return Ok(vec![self.observable(text)?]);
        }
        let z = |qubit| pauli::PauliSum::from(pauli::PauliWord::z(qubit)).into();
        Ok((0..self.circuit.qubits()).map(z).collect())
    }

    fn other_numbers(&self) -> Option<Warning> {
        // Only a qubit of a line has a number that could be meant.
        let number =
            |name: &str| name.strip_prefix(CIRQ_QUBIT)?.strip_suffix(')')?.parse::<i64>().ok();
        let moved = (self.cirq_qubits.iter().enumerate())
            .filter(|(qubit, name)| number(name).is_some_and(|number| number != *qubit as i64))
            .map(|(qubit, name)| format!("qubit {qubit} is Cirq's {name}"));
        let moved = Vec::from_iter(moved);
        (!moved.is_empty()).then(|| Warning {
            kind: WarningKind::QubitNumbers,
            message: format!(
                "the observable counts qubits from 0 in the file's order, so {}; check its \
                 numbers, or give it as Cirq prints it, as in Z(q(1))",
                some_of(&moved)
            ),
        })
    }
}

/// The names in Cirq's comment `// Qubits: [q(1), q(0, 2), ancilla]`.
fn cirq_qubits(text: &str) -> Option<Vec<String>> {
    let list = text.split_once("// Qubits: [")?.1.split(['\n', '\r']).next()?;
    let mut depth = 0;
    let parts = list.trim_end().strip_suffix(']')?.split(|next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        next == ',' && depth == 0
    });
    Some(parts.map(|name| name.trim().to_owned()).collect())
}

/// Qiskit exports a parameter that is named like a gate, as `x` is, with a running number: `x_2`.
/// It then stands among the data in a spelling of its own.
fn renamed_data(names: &[String], family: &str) -> Option<Warning> {
    let mut suffixed =
        names.iter().enumerate().filter(|(_, name)| without_number(name) == Some(family));
    let (column, name) = suffixed.next().filter(|&(column, _)| column > 0)?;
    suffixed.next().is_none().then(|| Warning {
        kind: WarningKind::RenamedData,
        message: format!(
            "`{name}` is read as data column {column}, but it may be Qiskit's new name for \
             `{family}`, which comes first; number all the data, as {family}0 and {family}1, \
             before the export"
        ),
    })
}

/// `ryy` for `ryy_1402`.
fn without_number(name: &str) -> Option<&str> {
    name.rsplit_once('_').filter(|(_, number)| number.parse::<u64>().is_ok()).map(|parts| parts.0)
}

fn some_of(items: &[String]) -> String {
    let more = if items.len() > SHOWN { ", …" } else { "" };
    items[..items.len().min(SHOWN)].join(", ") + more
}
