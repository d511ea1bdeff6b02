//! The channels that follow gates by the options, and those that a file places by a pragma.

use clifford_sim::Gate;
use qnn_circuit::{Channel, Circuit, Operation, Origin};

use super::reading::{Warning, WarningKind};
use crate::error::{Error, Result, count, quote};
use crate::syntax::Parser;
use crate::syntax::tree::{Body, Definition};

/// The way out for noise that would act only for some outcomes of a measurement.
pub(super) const NOISELESS_CONTROL: &str =
    "write the gate as one that the qubit controls, with `ctrl @`, or leave the noise out";

/// The gates that a channel follows.
#[derive(Clone, Copy, PartialEq)]
enum Gates<'a> {
    OnOneQubit,
    OnSeveral,
    Named(&'a str),
}

struct Rule<'a> {
    channel: Channel,
    gates: Vec<Gates<'a>>,
    has_acted: bool,
}

/// What [`Options::noise`](crate::Options::noise) asks for.
#[derive(Default)]
pub(super) struct Rules<'a> {
    after_gates: Vec<Rule<'a>>,
    readout: Vec<Channel>,
}

/// A channel on some qubits as instructions, unless it does not fit them. One for a single qubit
/// acts on each by itself.
pub(super) fn instructions(
    channel: &Channel,
    qubits: &[usize],
    line: usize,
) -> Option<impl Iterator<Item = (Operation, Origin)>> {
    let origin = Origin::new(channel.name(), Some(line));
    let on = move |qubits: &[_]| (Operation::Noise(channel.clone(), qubits.into()), origin.clone());
    [1, qubits.len()].contains(&channel.qubits()).then(|| qubits.chunks(channel.qubits()).map(on))
}

fn refusal(cause: impl ToString) -> Error {
    Error::Setting { name: "noise", cause: cause.to_string() }
}

impl<'a> Rules<'a> {
    pub(super) fn new(texts: &'a [String]) -> Result<Self> {
        let mut rules = Self::default();
        for text in texts {
            let (channel, list) = text.split_once('@').unwrap_or((text, "2q"));
            let channel: Channel = channel.parse().map_err(refusal)?;
            if matches!(channel, Channel::Readout { .. }) {
                if text.contains('@') {
                    let cause =
                        "errors of readout follow no gate; leave out the @ and what follows";
                    return Err(refusal(cause));
                }
                rules.readout.push(channel);
                continue;
            }
            let named = Vec::from_iter(list.split(',').map(|name| match name.trim() {
                "1q" => Gates::OnOneQubit,
                "2q" => Gates::OnSeveral,
                name => Gates::Named(name),
            }));
            rules.after_gates.push(Rule { channel, gates: named, has_acted: false });
        }
        Ok(rules)
    }

    /// Once the file has been read: checks the names of gates, and tells of rules that met none.
    pub(super) fn warnings(&self, parser: &Parser<'_>) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for Rule { channel, gates, has_acted } in &self.after_gates {
            let is_unknown =
                |gates: &&Gates| matches!(gates, Gates::Named(name) if !parser.knows(name));
            if let Some(Gates::Named(name)) = gates.iter().find(is_unknown) {
                let advice = "write 1q, 2q, or names as in cx,ecr";
                return Err(refusal(format!("{} is no gate; {advice}", quote(name))));
            }
            if !has_acted {
                let message = format!(
                    "the setting `noise`: {channel} has no effect, as the circuit has none of the \
                     gates that it follows; name others after an @, as in @1q"
                );
                warnings.push(Warning { kind: WarningKind::NoEffect, message });
            }
        }
        Ok(warnings)
    }

    /// The noise behind a gate. The first `controls` of its `qubits` come from modifiers.
    pub(super) fn after(
        &mut self,
        gate: &Definition,
        qubits: &[usize],
        controls: usize,
        line: usize,
    ) -> Result<Vec<(Operation, Origin)>> {
        // A bare phase and a delay are no gates, and an `id` on several wires is one on each.
        let qubits = if matches!(gate.body, Body::Phase) { &qubits[..controls] } else { qubits };
        let width = match gate.body {
            _ if gate.name == "delay" => 0,
            Body::Clifford(Gate::I) => controls + 1,
            _ => qubits.len(),
        };
        let covers = |gates: &Gates| match *gates {
            Gates::OnOneQubit => gate.standard && width == 1,
            Gates::OnSeveral => gate.standard && width > 1,
            Gates::Named(name) => name == gate.name && controls == 0,
        };
        let mut noise = Vec::new();
        for rule in self.after_gates.iter_mut().filter(|rule| rule.gates.iter().any(covers)) {
            let channel = &rule.channel;
            noise.extend(instructions(channel, qubits, line).ok_or_else(|| {
                let (name, wanted) = (gate.name, count(channel.qubits(), "qubit"));
                refusal(format!(
                    "{channel} acts on {wanted}, and `{name}` on line {line} does not; name the \
                     gates that it follows, as in @cx"
                ))
            })?);
            rule.has_acted = true;
        }
        Ok(noise)
    }

    pub(super) fn add_readout(&self, circuit: &mut Circuit) {
        for channel in &self.readout {
            circuit.noise(channel, 0..circuit.qubits());
        }
    }
}
