//! Runs statements, unrolling loops and gathering instructions.

use qnn_circuit::{Channel, Circuit, Expr, Operation, Origin};

use super::bits::Content;
use super::branch::Branch;
use super::noise::{self, NOISELESS_CONTROL, Rules};
use super::reading::Trained;
use super::scope::Scope;
use super::sequence::Step;
use super::value::{Kind, Value};
use super::wires::Wires;
use crate::error::{Error, Result, count};
use crate::limits::{self, Budget};
use crate::syntax::tree::{Action, Operand, Scalar, Selection, Statement};
use crate::{Options, register};

/// What a statement sees of the gate and the loops around it.
#[derive(Default)]
pub(super) struct Frame<'q> {
    /// The gate's angles, and then the loops' variables.
    pub(super) locals: Vec<Value>,
    /// The gate's qubits, or `None` outside any gate.
    pub(super) qubits: Option<&'q [usize]>,
    /// Whether this is within a standard gate, whose rotations are never made trainable.
    pub(super) standard: bool,
}

pub(super) struct Machine<'a> {
    pub(super) options: &'a Options,
    pub(super) trained: Trained<'a>,
    pub(super) scope: Scope<'a>,
    pub(super) wires: Wires,
    /// The line of the statement being run, outside any gate definition.
    pub(super) line: usize,
    /// Bounds the time and the memory: all work is paid for from this.
    pub(super) budget: Budget,
    /// 1 for the inputs that meet every enclosing `if`, and 0 for the others.
    pub(super) condition: Option<Expr>,
    /// The expansion so far of the gate call on `line`.
    pub(super) pending: Vec<Step>,
    /// The noise within it, each channel with the number of steps that come before it.
    pub(super) channels: Vec<(usize, (Operation, Origin))>,
    pub(super) rules: Rules<'a>,
    pub(super) instructions: Vec<(Operation, Origin)>,
    /// Scratch space for expressions.
    pub(super) stack: Vec<Value>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(options: &'a Options, columns: Vec<usize>) -> Result<Self> {
        Ok(Self {
            options,
            trained: Trained::default(),
            scope: Scope::new(&options.data, columns),
            wires: Wires::default(),
            line: 1,
            budget: Budget::new(limits::STEPS),
            condition: None,
            pending: Vec::new(),
            channels: Vec::new(),
            rules: Rules::new(&options.noise)?,
            instructions: Vec::new(),
            stack: Vec::new(),
        })
    }

    pub(super) fn into_circuit(self) -> Result<Circuit> {
        let (parameters, features) = self.scope.into_names();
        let mut circuit = Circuit::with_names(self.wires.len(), parameters, features);
        for (operation, origin) in self.instructions {
            circuit.push(operation, origin);
        }
        self.rules.add_readout(&mut circuit);
        self.wires.mark_collapsed(&mut circuit).map(|()| circuit)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.budget.spend(steps, self.line)
    }

    pub(super) fn run(&mut self, statement: &Statement<'a>, frame: &mut Frame) -> Result<()> {
        if frame.qubits.is_none() {
            self.line = statement.line;
        }
        self.spend(1)?;
        match &statement.action {
            Action::Declare(declaration) => self.declare(declaration, frame),
            Action::Call(call) => self.call(call, frame),
            Action::Barrier(operands) => {
                operands.iter().try_for_each(|operand| self.qubits(operand, frame).map(drop))
            }
            Action::Reset(operand) => {
                let qubits = self.qubits(operand, frame)?.places;
                qubits.into_iter().try_for_each(|qubit| self.wires.reset(qubit, self.line))
            }
            Action::Measure { qubits, bits } => self.measure(qubits, bits.as_ref(), frame),
            Action::If { condition, then, otherwise } => {
                self.branch(Branch { condition, then, otherwise }, frame)
            }
            Action::For { variable, values, body } => self.repeat(variable, values, body, frame),
            Action::Block(body) => self.run_all(body, frame),
            Action::Noise(text) => self.place_noise(text),
        }
    }

    pub(super) fn run_all(&mut self, body: &[Statement<'a>], frame: &mut Frame) -> Result<()> {
        body.iter().try_for_each(|statement| self.run(statement, frame))
    }

    /// Runs a pragma, from its channel on.
    fn place_noise(&mut self, text: &str) -> Result<()> {
        let line = self.line;
        self.check_uncontrolled("noise", NOISELESS_CONTROL)?;
        let invalid = |cause: String| Error::invalid(line, cause);
        let Some((channel, list)) = text.trim().split_once(' ') else {
            return Err(invalid("give a channel and its qubits, as in `damping:0.1 0,1`".into()));
        };
        let channel = channel.parse::<Channel>().map_err(|error| invalid(error.to_string()))?;
        let qubits = register::read(list, self.wires.len()).map_err(invalid)?;
        self.spend(qubits.len())?;
        let Some(noise) = noise::instructions(&channel, &qubits, line) else {
            let wanted = count(channel.qubits(), "qubit");
            return Err(invalid(format!("{channel} acts on {wanted}; list that many")));
        };
        if !matches!(channel, Channel::Readout { .. }) {
            qubits.iter().try_for_each(|&qubit| self.wires.apply(channel.name(), qubit, line))?;
        }
        self.instructions.extend(noise);
        limits::GATES.check(self.instructions.len(), line)
    }

    fn measure(&mut self, qubits: &Operand, bits: Option<&Operand>, frame: &Frame) -> Result<()> {
        self.check_uncontrolled("a measurement", "measure outside it")?;
        let qubits = self.qubits(qubits, frame)?.places;
        let bits = bits.map(|bits| self.bits(bits, frame)).transpose()?;
        if let Some(bits) = bits.as_ref().filter(|bits| bits.len() != qubits.len()) {
            let (qubits, bits) = (count(qubits.len(), "qubit"), count(bits.len(), "bit"));
            return Err(Error::invalid(
                self.line,
                format!("`measure` puts {qubits} into {bits}; make the sizes agree"),
            ));
        }
        for (&bit, &qubit) in bits.iter().flatten().zip(&qubits) {
            self.scope.bits.fill(
                bit,
                match self.condition {
                    Some(_) => Content::Unknown,
                    None => Content::Outcome(qubit),
                },
            );
        }
        qubits.into_iter().for_each(|qubit| self.wires.measure(qubit, self.line));
        Ok(())
    }

    fn repeat(
        &mut self,
        variable: &Scalar,
        values: &Selection,
        body: &[Statement<'a>],
        frame: &mut Frame,
    ) -> Result<()> {
        let variable = self.sized(variable, frame)?;
        let visit = |machine: &mut Self, frame: &mut Frame, value| {
            frame.locals.push(value);
            machine.run_all(body, frame).map(|()| drop(frame.locals.pop()))
        };
        match values {
            Selection::Range(bounds) => {
                let range = self.range(bounds, None, frame)?;
                self.spend(range.len())?;
                for index in range {
                    let value =
                        variable.assign(Value::new(index as f64, Kind::Integer), self.line)?;
                    visit(self, frame, value)?;
                }
            }
            Selection::Set(members) => {
                for member in members {
                    let value = self.typed(member, variable, frame)?;
                    visit(self, frame, value)?;
                }
            }
        }
        Ok(())
    }
}
