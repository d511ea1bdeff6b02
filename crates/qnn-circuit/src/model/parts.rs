//! The small models that some outputs of a wide one depend on.

use std::collections::{BTreeSet, BinaryHeap};

use pauli::{Observable, PauliSum};
use smallvec::SmallVec;

use crate::{Bound, Circuit, Error, Expr, Instruction, Model, Operation, Rows};

/// Some observables of a model, behind just the gates that can reach them.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its qubits, parameters and columns are numbered anew, in their order.
    pub model: Model,
    /// The number in the whole model of each parameter.
    pub parameters: Vec<usize>,
    /// The same for each column of an input.
    columns: Vec<usize>,
    /// The columns of the whole.
    width: usize,
}

impl Part {
    /// Its model at the `inputs` of the whole.
    ///
    /// # Errors
    /// As [`Model::bind`].
    pub fn bind(&self, inputs: &(impl Rows + ?Sized)) -> Result<Bound, Error> {
        (0..inputs.count()).try_for_each(|row| {
            Error::check_length(
                "columns in an input, one for each data symbol",
                self.width,
                inputs.length(row),
            )
        })?;
        self.model.bind(&Selected { inputs, columns: &self.columns })
    }

    /// Its own entries of a list that has one for each parameter of the whole.
    pub fn select<T: Clone>(&self, all: &[T]) -> Vec<T> {
        self.parameters.iter().map(|&at| all[at].clone()).collect()
    }
}

/// Some columns of the inputs.
struct Selected<'a, R: ?Sized> {
    inputs: &'a R,
    columns: &'a [usize],
}

impl<R: Rows + ?Sized> Rows for Selected<'_, R> {
    fn count(&self) -> usize {
        self.inputs.count()
    }

    fn length(&self, _: usize) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.inputs.entry(row, self.columns[column])
    }
}

/// Cuts [`Part`]s out of a model, each in a time in proportion to its own size.
#[derive(Clone, Debug)]
pub struct Cutter<'a> {
    model: &'a Model,
    /// The instructions on each qubit, earliest first. There are none if the circuit cannot be cut.
    wires: Option<Vec<Vec<usize>>>,
}

/// The qubits of an operation, unless the caller's code chooses them.
pub(super) fn qubits(operation: &Operation) -> Option<SmallVec<[usize; 2]>> {
    match operation {
        Operation::Gate(gate, qubits) => Some(qubits[..gate.arity()].into()),
        Operation::Rotation(axis, _) => Some(axis.support().collect()),
        Operation::Noise(_, qubits) => Some(qubits[..].into()),
        Operation::Encoding(_) => None,
    }
}

/// The place of a number in a sorted `list`.
fn place_in(list: &[usize]) -> impl Fn(usize) -> usize + Copy {
    move |number| list.partition_point(|&other| other < number)
}

impl<'a> Cutter<'a> {
    /// A cutter for this model.
    pub fn new(model: &'a Model) -> Self {
        let circuit = model.circuit();
        let enter = |mut wires: Vec<Vec<usize>>, (index, instruction): (usize, &Instruction)| {
            qubits(&instruction.operation)?.into_iter().for_each(|qubit| wires[qubit].push(index));
            Some(wires)
        };
        let wires = circuit
            .instructions()
            .iter()
            .enumerate()
            .try_fold(vec![Vec::new(); circuit.qubits()], enter);
        Self { model, wires: wires.filter(|_| circuit.amplitude_qubits().is_empty()) }
    }

    /// The part of the `observables` with these numbers. There is none if it would hold most of the qubits
    /// or no parameter, nor for a model with amplitudes, projectors or an encoder in Rust.
    pub fn of(&self, observables: &[usize]) -> Option<Part> {
        let whole = self.model.circuit();
        let observables = Vec::from_iter(observables.iter().map(|&at| &self.model.observables[at]));
        if observables.iter().any(|observable| !observable.products().is_empty()) {
            return None;
        }
        let terms = observables.iter().flat_map(|observable| observable.words().terms());
        let (reached, instructions) = self.past(terms.flat_map(|(_, word)| word.support()))?;
        let angles = instructions.iter().filter_map(|instruction| match &instruction.operation {
            Operation::Rotation(_, angle) => Some(angle),
            _ => None,
        });
        let sorted = |numbers: BTreeSet<usize>| Vec::from_iter(numbers);
        let parameters = sorted(angles.clone().flat_map(|angle| angle.parameters()).collect());
        let columns =
            sorted(angles.flat_map(|angle| angle.parts()).flat_map(Expr::columns).collect());
        let names =
            |all: &[String], kept: &[usize]| kept.iter().map(|&at| all[at].clone()).collect();
        let mut circuit = Circuit::with_names(
            reached.len(),
            names(whole.parameter_names(), &parameters),
            names(whole.feature_names(), &columns),
        );
        let qubit = place_in(&reached);
        for Instruction { operation, origin } in instructions {
            let operation = match operation {
                Operation::Gate(gate, qubits) => Operation::Gate(*gate, qubits.map(qubit)),
                Operation::Rotation(axis, angle) => Operation::Rotation(
                    axis.renumbered(qubit),
                    angle.renumbered(place_in(&parameters), place_in(&columns)),
                ),
                Operation::Noise(channel, qubits) => {
                    Operation::Noise(channel.clone(), qubits.iter().copied().map(qubit).collect())
                }
                Operation::Encoding(_) => return None,
            };
            circuit.push(operation, origin.clone());
        }
        let renumbered = |observable: &&Observable| {
            let terms = observable.words().terms().iter();
            PauliSum::new(terms.map(|(coefficient, word)| (*coefficient, word.renumbered(qubit))))
                .ok()
                .map(Observable::from)
        };
        let observables = observables.iter().map(renumbered).collect::<Option<Vec<_>>>()?;
        Some(Part {
            model: Model::measuring_each(circuit, observables).ok()?,
            parameters,
            columns,
            width: self.model.features(),
        })
    }

    /// The qubits and the instructions that can reach some `measured` qubits, both in order, unless those
    /// are most of the qubits.
    fn past(
        &self,
        measured: impl Iterator<Item = usize>,
    ) -> Option<(Vec<usize>, Vec<&'a Instruction>)> {
        let (wires, all) = (self.wires.as_ref()?, self.model.circuit().instructions());
        let mut reached = BTreeSet::from_iter(measured);
        let mut waiting =
            BinaryHeap::from_iter(reached.iter().flat_map(|&qubit| &wires[qubit]).copied());
        let mut found = Vec::new();
        while let Some(index) = waiting.pop().filter(|_| 2 * reached.len() <= wires.len()) {
            for qubit in
                qubits(&all[index].operation)?.into_iter().filter(|&qubit| reached.insert(qubit))
            {
                waiting.extend(wires[qubit].iter().take_while(|&&earlier| earlier < index));
            }
            found.push(index);
        }
        found.dedup();
        let instructions = found.into_iter().rev().map(|index| &all[index]).collect();
        (2 * reached.len() <= wires.len()).then(|| (reached.into_iter().collect(), instructions))
    }
}
