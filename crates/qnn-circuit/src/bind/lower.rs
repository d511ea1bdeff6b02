//! From instructions and inputs to steps.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::FRAC_PI_2;

use clifford_sim::Clifford;
use pauli::{Observable, PauliWord};

use super::amplitudes::Amplitudes;
use super::column::{Column, reduce};
use super::formula::{Formula, OpenInputs};
use super::noise::Noise;
use super::readout::misread;
use super::step::{Placed, Step};
use crate::model::expr::OutOfType;
use crate::{
    Angle, Channel, Circuit, Encoder, Error, Expr, Instruction, Model, Operation, Origin, Rows,
};

/// A channel with a smaller factor than this takes in no other, lest their product underflow to zero.
const FAINTEST_MERGED: f64 = 1e-100;

/// The most memory for the angles that depend on the input.
const MAX_BYTES: usize = 1 << 31;

/// The largest scale of a parameter. Its fourth power must stay finite in a variance.
const MAX_SCALE: f64 = 1e12;

/// A circuit at some inputs, before anything is merged.
pub(super) struct Lowered {
    pub(super) rows: usize,
    /// The columns of the inputs, if those are left open.
    pub(super) open_columns: Option<usize>,
    pub(super) amplitudes: Option<Amplitudes>,
    pub(super) placed: Vec<Placed>,
}

impl Lowered {
    /// Also gives the model's observables, with any errors of readout that are no steps.
    pub(super) fn new(
        model: &Model,
        inputs: &(impl Rows + ?Sized),
    ) -> Result<(Self, Vec<Observable>), Error> {
        let rows = 0..inputs.count();
        rows.clone().try_for_each(|row| check_row(model, row, inputs.length(row)))?;
        // Only amplitudes can fall short of the longest row.
        let columns = rows.clone().map(|row| inputs.length(row)).max().ok_or(Error::NoInputs)?;
        let entry = |row, column| (column < inputs.length(row)).then(|| inputs.entry(row, column));
        let amplitudes =
            Amplitudes::of(model.circuit(), columns).map(|empty| empty.filled(rows, entry));
        let amplitudes = amplitudes.transpose()?;
        let (lowered, observables) = Self::of_gates(model, inputs, None)?;
        Ok((Self { amplitudes, ..lowered }, observables))
    }

    /// The same with the inputs left open.
    pub(super) fn open(model: &Model, columns: usize) -> Result<(Self, Vec<Observable>), Error> {
        check_row(model, 0, columns)?;
        let open = OpenInputs { weights: model.parameters(), columns };
        let (lowered, observables) = Self::of_gates(model, &[[0.0; 0]], Some(open))?;
        Ok((Self { amplitudes: Amplitudes::of(model.circuit(), columns), ..lowered }, observables))
    }

    fn of_gates(
        model: &Model,
        inputs: &(impl Rows + ?Sized),
        open: Option<OpenInputs>,
    ) -> Result<(Self, Vec<Observable>), Error> {
        let (circuit, observables, rows) = (model.circuit(), model.observables(), inputs.count());
        let misread: Option<_> = observables.iter().map(|each| misread(each, circuit)).collect();

        let latest = vec![None; circuit.qubits()];
        let mut lowering =
            Lowering { circuit, rows, inputs, open, steps: Vec::new(), latest, bytes: 0 };
        for Instruction { operation, origin } in circuit.instructions() {
            match operation {
                Operation::Gate(gate, qubits) => {
                    if let Ok(clifford) = Clifford::gate(*gate, &qubits[..gate.arity()]) {
                        lowering.push(Step::Clifford(clifford), origin);
                    }
                }
                Operation::Rotation(axis, _) if axis.weight() == 0 => {}
                Operation::Rotation(axis, angle) => lowering.rotation(axis, angle, origin)?,
                Operation::Encoding(encoding) => lowering.encoding(encoding.as_ref(), origin)?,
                Operation::Noise(Channel::Readout { .. }, _) if misread.is_some() => {}
                Operation::Noise(channel, qubits) => {
                    lowering.noise(Noise::new(qubits, channel.transfer()), origin);
                }
            }
        }
        let observables = misread.unwrap_or_else(|| observables.to_vec());
        let open_columns = open.map(|open| open.columns);
        Ok((Self { rows, open_columns, amplitudes: None, placed: lowering.steps }, observables))
    }
}

/// Checks that the model takes a row of this length.
fn check_row(model: &Model, row: usize, length: usize) -> Result<(), Error> {
    let expected = model.columns().unwrap_or(length);
    Error::check_length("columns in an input, one for each data symbol", expected, length)?;
    Amplitudes::check_length(model.circuit(), row, length)
}

struct Lowering<'a, R: ?Sized> {
    circuit: &'a Circuit,
    rows: usize,
    inputs: &'a R,
    open: Option<OpenInputs>,
    steps: Vec<Placed>,
    /// The last of them on each qubit.
    latest: Vec<Option<usize>>,
    bytes: usize,
}

impl<R: Rows + ?Sized> Lowering<'_, R> {
    /// An offset that depends on the input is a rotation of its own, and so is each parameter.
    fn rotation(&mut self, axis: &PauliWord, angle: &Angle, origin: &Origin) -> Result<(), Error> {
        let has_data = || angle.parts().flat_map(Expr::columns).next().is_some();
        if !angle.is_affine() || self.open.is_some() && has_data() {
            let angle = Formula::new(&angle.clone().into_expr(), self.open, |data| {
                self.column(data, origin)
            })?;
            self.push(Step::Formula { axis: axis.clone(), angle }, origin);
            return Ok(());
        }
        let offset = self.column(angle.offset(), origin)?;
        self.fixed(axis, offset, origin);
        for &(parameter, ref scale) in angle.terms() {
            let scale = self.column(scale, origin)?;
            if let Some(large) = scale.values().iter().find(|scale| scale.abs() > MAX_SCALE) {
                let cause = format!("it scales a parameter by {large:e}; keep scales below 1e12");
                return Err(Error::Instruction { origin: origin.clone(), cause });
            }
            if scale.as_constant() != Some(0.0) {
                let step = Step::Trainable { axis: axis.clone(), parameter, scale, offset: 0.0 };
                self.push(step, origin);
            }
        }
        Ok(())
    }

    /// Splits a constant off an angle such as πx + 0.3, which leaves a Clifford.
    fn fixed(&mut self, axis: &PauliWord, angle: Column, origin: &Origin) {
        let angle = angle.map(reduce);
        let first = angle.get(0);
        let rest = (!angle.is_clifford() && angle.as_constant().is_none())
            .then(|| angle.map(|value| value - first))
            .filter(Column::is_clifford);
        let constant = rest.is_some().then(|| Column::constant(first));
        let angles = [rest.unwrap_or(angle)].into_iter().chain(constant);
        let steps = angles.map(|angle| Step::rotation(axis.clone(), angle));
        steps.filter(|step| !step.is_identity()).for_each(|step| self.push(step, origin));
    }

    /// Channels that follow one another on a qubit become one step.
    fn noise(&mut self, noise: Noise, origin: &Origin) {
        if noise.is_idle() {
            return;
        }
        if let Some(latest) = self.latest[noise.qubits()[0]].map(|index| &mut self.steps[index])
            && let Step::Noise(earlier) = &mut latest.step
            && earlier.faintest() >= FAINTEST_MERGED
            && let Some(both) = earlier.followed_by(&noise)
        {
            *earlier = both;
            // A refusal must name the channel that mixes words.
            if noise.as_pauli().is_none() {
                latest.origin = origin.clone();
            }
            return;
        }
        self.push(Step::Noise(noise), origin);
    }

    fn push(&mut self, step: Step, origin: &Origin) {
        step.qubits().for_each(|qubit| self.latest[qubit] = Some(self.steps.len()));
        self.steps.push(Placed { step, origin: origin.clone() });
    }

    fn column(&mut self, expr: &Expr, origin: &Origin) -> Result<Column, Error> {
        if let Some(value) = expr.as_constant() {
            return Ok(Column::constant(value));
        }
        let values = (0..self.rows).map(|row| self.evaluate(expr, row, origin));
        let column = Column::new(values.collect::<Result<_, _>>()?);
        self.reserve(column.bytes())?;
        Ok(column)
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        self.bytes += bytes;
        Error::check_limit("bytes of angles that depend on the input", self.bytes, MAX_BYTES)
    }

    fn evaluate(&self, expr: &Expr, row: usize, origin: &Origin) -> Result<f64, Error> {
        let cause = match expr.evaluate(|column| self.inputs.entry(row, column)) {
            Ok(value) if value.is_finite() => return Ok(value),
            Ok(value) => format!("its angle comes to {value}; check the row's values"),
            Err(OutOfType { column, value, integers: Some(integers) }) => format!(
                "`{}` is {value}, but its type holds the integers from {} to {}; mend the data, \
                 or declare it as `float`",
                self.circuit.feature_names()[column],
                integers.start(),
                integers.end()
            ),
            Err(OutOfType { column, value, integers: None }) => {
                let name = &self.circuit.feature_names()[column];
                format!(
                    "`{name}` is {value}, but it is read as a bit; threshold the data to 0 and 1"
                )
            }
        };
        Err(Error::Input { origin: origin.clone(), row, cause })
    }

    /// Lays the gates of all rows over one another. A rotation's slot is its axis and its depth
    /// in its own row, and the rows that do not use a slot turn by zero there.
    fn encoding(&mut self, encoding: &dyn Encoder, origin: &Origin) -> Result<(), Error> {
        if self.open.is_some() {
            let cause = "an encoder in Rust has no derivative by the data, and no gates that serve all \
                         inputs; write its angles as an `Expr`";
            return Err(Error::Instruction { origin: origin.clone(), cause: cause.into() });
        }
        let mut slots = BTreeMap::new();
        for row in 0..self.rows {
            let mut depths = HashMap::new();
            for (axis, angle) in self.encoded(encoding, row, origin)? {
                let below = axis.support().filter_map(|qubit| depths.get(&qubit).copied()).max();
                let depth = below.map_or(0, |depth: usize| depth + 1);
                depths.extend(axis.support().map(|qubit| (qubit, depth)));
                let known = slots.len();
                slots.entry((depth, axis)).or_insert_with(|| vec![0.0; self.rows])[row] = angle;
                self.reserve((slots.len() - known) * self.rows * size_of::<f64>())?;
            }
        }
        for ((_, axis), angles) in slots {
            self.fixed(&axis, Column::new(angles), origin);
        }
        Ok(())
    }

    /// The rotations that an encoding makes of one row.
    fn encoded(
        &self,
        encoding: &dyn Encoder,
        row: usize,
        origin: &Origin,
    ) -> Result<Vec<(PauliWord, f64)>, Error> {
        let refuse =
            |cause: &str| Error::Input { origin: origin.clone(), row, cause: cause.into() };
        let features = self.circuit.feature_names().len();
        let input: Vec<f64> = (0..features).map(|column| self.inputs.entry(row, column)).collect();
        if input.iter().any(|value| !value.is_finite()) {
            return Err(refuse("the row holds a value that is not finite"));
        }
        let mut circuit = Circuit::new(self.circuit.qubits(), 0);
        encoding.encode(&input, &mut circuit).map_err(|error| refuse(&error.to_string()))?;
        circuit.check().map_err(|error| refuse(&error.to_string()))?;
        if !circuit.amplitude_qubits().is_empty() {
            return Err(refuse("an encoding may not set amplitudes; set them on the circuit"));
        }

        let mut rotations = Vec::new();
        for instruction in circuit.instructions() {
            match &instruction.operation {
                Operation::Gate(gate, qubits) => {
                    let clifford = Clifford::gate(*gate, &qubits[..gate.arity()]);
                    let turns = clifford.iter().flat_map(Clifford::turns);
                    rotations
                        .extend(turns.map(|(axis, turns)| (axis, f64::from(turns) * FRAC_PI_2)));
                }
                Operation::Rotation(axis, _) if axis.weight() == 0 => {}
                Operation::Rotation(axis, angle)
                    if angle.terms().is_empty() && angle.is_affine() =>
                {
                    rotations.push((axis.clone(), self.evaluate(angle.offset(), row, origin)?));
                }
                _ => {
                    return Err(refuse("an encoding may append only gates with plain angles"));
                }
            }
        }
        Ok(rotations)
    }
}
