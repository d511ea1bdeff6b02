//! Gate calls: broadcasting, expansion and modifiers.

use clifford_sim::Gate;
use qnn_circuit::bound::quarters;
use qnn_circuit::{Expr, Operation, Origin};
use smallvec::SmallVec;

use super::bits::Control;
use super::machine::{Frame, Machine};
use super::noise::NOISELESS_CONTROL;
use super::operand::{Elements, Places};
use super::sequence::{self, Step, word};
use super::value::{Kind, Value, check_finite, constant, scaled_size, size};
use crate::error::{Error, Result, count};
use crate::gates::in_arguments;
use crate::limits;
use crate::syntax::tree::{Body, Call, Definition, Modifier};

/// What expanding a definition costs, in steps of about the same time as any other.
const EXPANSION_STEPS: usize = 3;

/// A modifier whose argument is known.
enum Change {
    Inverse,
    Power(Value),
    Control { on: bool, count: usize },
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, call: &Call<'a>, frame: &Frame) -> Result<()> {
        let name = call.gate.name;
        let changes = call.modifiers.iter().map(|modifier| self.change(modifier, frame));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        let controls = self.controls(call, &changes)?;
        let angles = call
            .angles
            .iter()
            .map(|angle| Ok(Value { kind: Kind::Real, ..self.evaluate(angle, frame)? }));
        let angles = angles.collect::<Result<Vec<_>>>();
        let mut angles = angles.map_err(|error| in_arguments(name, error))?;
        let operands = call.operands.iter().map(|operand| self.qubits(operand, frame));
        let operands = operands.collect::<Result<SmallVec<[_; 2]>>>()?;
        let width = self.width(name, &operands)?;
        for place in 0..width {
            let qubits = self.row(name, &operands, place)?;
            let angles =
                if place + 1 == width { std::mem::take(&mut angles) } else { self.copy(&angles)? };
            let (start, channels) = (self.pending.len(), self.channels.len());
            self.expand(&call.gate, angles, &qubits[controls..], frame.standard)?;
            if !changes.is_empty() && self.channels.len() > channels {
                let advice = "write out the gates that the modified call stands for";
                let feature = format!("noise on a gate under a modifier of `{name}`");
                return Err(Error::unsupported(self.line, feature, advice));
            }
            self.modify(start, &changes, &qubits[..controls])?;
            if !frame.standard {
                let noise = self.rules.after(&call.gate, &qubits, controls, self.line)?;
                self.channels.extend(noise.into_iter().map(|noise| (self.pending.len(), noise)));
                limits::GATES.check(self.instructions.len() + self.channels.len(), self.line)?;
            }
            if frame.qubits.is_none() {
                qubits.iter().try_for_each(|&qubit| self.wires.apply(name, qubit, self.line))?;
                self.emit(Origin::new(name, Some(self.line)))?;
            }
        }
        Ok(())
    }

    fn change(&mut self, modifier: &Modifier, frame: &Frame) -> Result<Change> {
        self.spend(EXPANSION_STEPS)?;
        Ok(match modifier {
            Modifier::Inverse => Change::Inverse,
            Modifier::Power(exponent) => Change::Power(self.evaluate(exponent, frame)?),
            Modifier::Control { on, count } => Change::Control {
                on: *on,
                count: count.as_ref().map_or(Ok(1), |count| self.count(count, frame))?,
            },
        })
    }

    /// How many of the operands are controls.
    fn controls(&self, call: &Call, changes: &[Change]) -> Result<usize> {
        let controls = changes.iter().fold(0usize, |sum, change| match change {
            Change::Control { count, .. } => sum.saturating_add(*count),
            _ => sum,
        });
        let (wanted, given) = (controls.saturating_add(call.gate.qubits), call.operands.len());
        // PennyLane exports one `id` for an identity on several wires.
        let takes_any = matches!(call.gate.body, Body::Phase | Body::Clifford(Gate::I));
        if given == wanted || (given > wanted && takes_any) {
            return Ok(controls);
        }
        let with = if controls > 0 { " with its controls" } else { "" };
        let cause =
            format!("`{}`{with} takes {}, not {given}", call.gate.name, count(wanted, "qubit"));
        Err(Error::invalid(self.line, cause))
    }

    /// How many times the gate is applied.
    fn width(&self, name: &str, operands: &[Elements]) -> Result<usize> {
        let mut lengths =
            operands.iter().filter(|operand| operand.several).map(|operand| operand.places.len());
        let width = lengths.next().unwrap_or(1);
        let Some(other) = lengths.find(|&length| length != width) else { return Ok(width) };
        let cause = format!(
            "`{name}` is applied to registers of {width} and {other} qubits; make the sizes agree"
        );
        Err(Error::invalid(self.line, cause))
    }

    /// The qubits of one application.
    fn row(&mut self, name: &str, operands: &[Elements], place: usize) -> Result<Places> {
        self.spend(operands.len())?;
        let qubits: Places = operands
            .iter()
            .map(|operand| operand.places[if operand.several { place } else { 0 }])
            .collect();
        let mut sorted = qubits.clone();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::invalid(
                self.line,
                format!("`{name}` is given qubit {} twice; its qubits must differ", pair[0]),
            )),
            None => Ok(qubits),
        }
    }

    fn copy(&mut self, angles: &[Value]) -> Result<Vec<Value>> {
        self.spend(angles.iter().map(|value| size(&value.angle)).sum())?;
        Ok(angles.to_vec())
    }

    fn expand(
        &mut self,
        gate: &Definition<'a>,
        mut angles: Vec<Value>,
        qubits: &[usize],
        within_standard: bool,
    ) -> Result<()> {
        if self.options.train_rotations
            && !within_standard
            && let ("rx" | "ry" | "rz", [value]) = (gate.name, angles.as_mut_slice())
            && let Some(number) = constant(&value.angle).filter(|&angle| quarters(angle).is_none())
        {
            let is_t_angle = quarters(2.0 * number).is_some();
            if !(is_t_angle && self.options.keep_t_angles) {
                // With several bits, the same gate may be run for several outcomes.
                if self.scope.bits.controls.len() > 1 {
                    let feature =
                        "the setting `train_rotations` under an `if` on several measured bits";
                    return Err(Error::unsupported(
                        self.line,
                        feature,
                        "declare the angle as an `input`",
                    ));
                }
                value.angle = self.scope.fresh_parameter(gate.name, self.line)?;
                self.trained.rotations += 1;
                self.trained.t_angles += usize::from(is_t_angle);
            }
        }
        let mut angle = || angles.swap_remove(0).angle;
        match &gate.body {
            Body::Clifford(gate) => {
                self.push(Step::Gate(*gate, [qubits[0], qubits[qubits.len() - 1]]))
            }
            Body::Rotation(letters) => self.push(Step::Rotation(word(letters, qubits), angle())),
            Body::Phase => self.push(Step::phase(angle())),
            Body::Statements(body) => {
                self.spend(EXPANSION_STEPS)?;
                let standard = within_standard || gate.standard;
                let trained_before = self.trained.rotations;
                self.run_all(body, &mut Frame { locals: angles, qubits: Some(qubits), standard })?;
                if self.trained.rotations > trained_before {
                    self.trained.gates.insert(gate.name);
                }
                Ok(())
            }
        }
    }

    /// Applies modifiers, innermost first, to the steps from `start` on.
    fn modify(&mut self, start: usize, changes: &[Change], controls: &[usize]) -> Result<()> {
        let mut controls = controls.iter().rev();
        for change in changes.iter().rev() {
            self.spend(1)?;
            match change {
                Change::Inverse => self.invert(start)?,
                Change::Power(exponent) => self.power(start, exponent)?,
                Change::Control { on, count } => {
                    for _ in 0..*count {
                        self.check_controlled(start, controls.len())?;
                        let Some(&control) = controls.next() else { break };
                        self.rewrite(start, |step| sequence::controlled(step, control, *on))?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn invert(&mut self, start: usize) -> Result<()> {
        self.pending[start..].reverse();
        self.rewrite(start, sequence::inverse)
    }

    /// Replaces each step from `start` on by several.
    pub(super) fn rewrite<I: IntoIterator<Item = Step>>(
        &mut self,
        start: usize,
        replace: impl Fn(Step) -> I,
    ) -> Result<()> {
        self.pending
            .split_off(start)
            .into_iter()
            .flat_map(replace)
            .try_for_each(|step| self.push(step))
    }

    pub(super) fn push(&mut self, step: Step) -> Result<()> {
        self.spend(step.size())?;
        self.pending.push(step);
        limits::GATES.check(self.instructions.len() + self.pending.len(), self.line)
    }

    /// Multiplies the angles from `start` on, after turning the gates there into rotations.
    pub(super) fn scale(&mut self, start: usize, factor: &Expr) -> Result<()> {
        for (axis, angle) in
            self.pending.split_off(start).into_iter().flat_map(Step::into_rotations)
        {
            limits::ANGLE.check(scaled_size(&angle, factor.tokens().len()), self.line)?;
            self.push(Step::Rotation(axis, angle * factor.clone()))?;
        }
        Ok(())
    }

    /// Turns the finished expansion of a call into instructions.
    fn emit(&mut self, origin: Origin) -> Result<()> {
        if !self.channels.is_empty() {
            self.check_uncontrolled("noise on a gate", NOISELESS_CONTROL)?;
        }
        let controls = self.scope.bits.controls.clone();
        for (done, &Control { qubit, is_one }) in controls.iter().enumerate() {
            self.check_controlled(0, controls.len() - done)?;
            self.rewrite(0, |step| sequence::controlled(step, qubit, is_one))?;
        }
        if let Some(condition) = self.condition.take() {
            if !self.channels.is_empty() {
                let advice = "put the input into an angle, as in rx(pi*x), which every row applies";
                let feature = "noise on a gate under an `if` on an input";
                return Err(Error::unsupported(self.line, feature, advice));
            }
            self.scale(0, &condition)?;
            self.condition = Some(condition);
        }
        let mut channels = self.channels.drain(..).peekable();
        for (place, step) in self.pending.drain(..).enumerate() {
            while let Some((_, noise)) = channels.next_if(|&(before, _)| before <= place) {
                self.instructions.push(noise);
            }
            let operation = match step {
                Step::Gate(gate, qubits) => Operation::Gate(gate, qubits),
                Step::Rotation(axis, _) if axis.weight() == 0 => continue,
                Step::Rotation(axis, angle) => {
                    check_finite(&angle, self.line)?;
                    Operation::Rotation(axis, angle)
                }
            };
            self.instructions.push((operation, origin.clone()));
        }
        self.instructions.extend(channels.map(|(_, noise)| noise));
        Ok(())
    }
}
