//! The channels that follow gates by the options, and those that a file places by a pragma.

use clifford_sim::Gate;
use qnn_circuit::{Channel, Circuit, Operation, Origin};

use super::machine::Machine;
use super::reading::{Warning, WarningKind};
use crate::error::{Error, Result, count, quote};
use crate::syntax::Parser;
use crate::syntax::tree::{Body, Definition};
use crate::{limits, register};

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

/// A channel within the call that is being expanded.
pub(super) struct Pending {
    /// The number of the call's steps that come before it.
    pub(super) after: usize,
    pub(super) operation: Operation,
    pub(super) origin: Origin,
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

    pub(super) fn add_readout(&self, circuit: &mut Circuit) {
        for channel in &self.readout {
            circuit.noise(channel, 0..circuit.qubits());
        }
    }
}

impl Machine<'_> {
    /// Puts the noise behind a gate that has just been expanded. The first `controls` of its
    /// `qubits` come from modifiers.
    pub(super) fn follow(
        &mut self,
        gate: &Definition,
        qubits: &[usize],
        controls: usize,
    ) -> Result<()> {
        // A bare phase and a delay are no gates, and an `id` on several wires is one on each.
        let width = match gate.body {
            _ if gate.name == "delay" => 0,
            Body::Phase => controls,
            Body::Clifford(Gate::I) => controls + 1,
            _ => qubits.len(),
        };
        let qubits = if matches!(gate.body, Body::Phase) { &qubits[..controls] } else { qubits };
        let covers = |gates: &Gates| match *gates {
            Gates::OnOneQubit => gate.standard && width == 1,
            Gates::OnSeveral => gate.standard && width > 1,
            Gates::Named(name) => name == gate.name && controls == 0,
        };
        for Rule { channel, gates, has_acted } in &mut self.rules.after_gates {
            if !gates.iter().any(covers) {
                continue;
            }
            if ![1, qubits.len()].contains(&channel.qubits()) {
                let (name, wanted) = (gate.name, count(channel.qubits(), "qubit"));
                return Err(refusal(format!(
                    "{channel} acts on {wanted}, and `{name}` on line {} does not; name the gates \
                     that it follows, as in @cx",
                    self.line
                )));
            }
            *has_acted = true;
            let (after, origin) =
                (self.pending.len(), Origin::new(channel.name(), Some(self.line)));
            self.channels.extend(qubits.chunks(channel.qubits()).map(|qubits| Pending {
                after,
                operation: Operation::Noise(channel.clone(), qubits.to_vec()),
                origin: origin.clone(),
            }));
        }
        limits::GATES.check(self.instructions.len() + self.channels.len(), self.line)
    }

    /// The refusal of a gate that would need its noise changed, by what these words describe.
    pub(super) fn noise_under(&self, what: &str, advice: &'static str) -> Error {
        Error::unsupported(self.line, format!("noise on a gate under {what}"), advice)
    }

    /// Runs a pragma, from its channel on.
    pub(super) fn place_noise(&mut self, text: &str) -> Result<()> {
        let line = self.line;
        let invalid = |cause: String| Error::invalid(line, cause);
        let Some((channel, list)) = text.trim().split_once(' ') else {
            return Err(invalid("give a channel and its qubits, as in `damping:0.1 0,1`".into()));
        };
        let channel = channel.parse::<Channel>().map_err(|error| invalid(error.to_string()))?;
        let qubits = register::read(list, self.wires.len()).map_err(invalid)?;
        self.spend(qubits.len())?;
        if ![1, qubits.len()].contains(&channel.qubits()) {
            let wanted = count(channel.qubits(), "qubit");
            return Err(invalid(format!("{channel} acts on {wanted}; list that many")));
        }
        if !matches!(channel, Channel::Readout { .. }) {
            qubits.iter().try_for_each(|&qubit| self.wires.apply(channel.name(), qubit, line))?;
        }
        for qubits in qubits.chunks(channel.qubits()) {
            let operation = Operation::Noise(channel.clone(), qubits.to_vec());
            self.instructions.push((operation, Origin::new(channel.name(), Some(line))));
        }
        limits::GATES.check(self.instructions.len(), line)
    }
}
