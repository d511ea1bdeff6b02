mod cones;

use cones::{Cones, MAX_CONE_STEPS};
use pauli::{Letter, Observable, PauliSum, PauliWord, Product};

use super::amplitudes::Amplitudes;
use super::column::Column;
use super::cone::Scene;
use super::cone::sizes::ConeSize;
use super::facts::Facts;
use super::lower::Lowered;
use super::step::{Placed, Step};
use super::{euler, merge, preparation, unwrap};
use crate::error::MAX_STATE_WIDTH;
use crate::{Circuit, Class, Cone, Error, Obstacle, Origin};

/// A term with at most this many projectors is written out as words, which every engine takes.
pub(super) const FEW_PROJECTORS: usize = 8;

/// Whether the state preparation takes part in merging.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Front {
    Merged,
    Kept,
}

/// A [`Model`](crate::Model) with its inputs put in and its rotations merged. Inputs are named by their row.
#[derive(Clone, Debug)]
pub struct Bound {
    rows: usize,
    open_columns: Option<usize>,
    parameter_names: Vec<String>,
    /// The observable as its readout shows it, and with its short projectors written out.
    measured: Observable,
    observable: Observable,
    amplitudes: Option<Amplitudes>,
    preparation: Vec<Step>,
    bloch: Vec<[Column; 3]>,
    steps: Vec<Step>,
    /// The gate that each step came from.
    origins: Vec<Origin>,
    cones: Cones,
    /// Whether each step lies in some cone.
    seen: Vec<bool>,
    facts: Facts,
}

impl Bound {
    pub(super) fn new(
        circuit: &Circuit,
        measured: Observable,
        Lowered { rows, open_columns, amplitudes, mut placed }: Lowered,
        front: Front,
    ) -> Result<Self, Error> {
        let (qubits, register) = (circuit.qubits(), circuit.amplitude_qubits());
        Error::check_limit("gates", placed.len(), MAX_CONE_STEPS)?;
        let kept =
            (front == Front::Kept).then(|| preparation::split_off(&mut placed, qubits, register));
        let mut placed = merged(placed, qubits, rows);
        let prepared =
            kept.unwrap_or_else(|| preparation::split_off(&mut placed, qubits, register));
        let bloch: Vec<_> =
            (0..qubits).map(|qubit| preparation::bloch(&prepared[qubit], qubit, rows)).collect();

        let of_inputs = (0..open_columns.unwrap_or(0)).map(|column| format!("column {column}"));
        let names = Vec::from_iter(circuit.parameter_names().iter().cloned().chain(of_inputs));
        let placed = simplified(&placed, qubits, rows).unwrap_or(placed);
        let (steps, origins) = unzip(placed);
        let observable = measured.written_out(FEW_PROJECTORS).map_err(Error::of_terms)?;
        let cones = Cones::new(&observable, Scene { steps: &steps, qubits, register })?;
        let (mut seen, mut seen_qubits) = (vec![false; steps.len()], vec![false; qubits]);
        for cone in cones.covering() {
            cone.steps().for_each(|index| seen[index] = true);
            cone.qubits().iter().for_each(|&qubit| seen_qubits[qubit] = true);
        }
        let facts = Facts::new(
            (0..steps.len()).filter(|&index| seen[index]).map(|at| (&steps[at], &origins[at])),
            (0..qubits).filter(|&qubit| seen_qubits[qubit]).map(|at| (&*prepared[at], &bloch[at])),
            register.iter().any(|&qubit| seen_qubits[qubit]),
            &names,
            observable.products().first().map(|(_, product)| product),
        );
        Ok(Self {
            rows,
            open_columns,
            parameter_names: names,
            measured,
            observable,
            amplitudes,
            preparation: prepared.into_iter().flatten().map(|placed| placed.step).collect(),
            bloch,
            steps,
            origins,
            cones,
            seen,
            facts,
        })
    }

    /// The circuit on some of its rows. It keeps the steps, the cones and the class that all rows gave it.
    ///
    /// # Errors
    /// If there is no row, one does not exist, or the inputs are open.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        if rows.is_empty() || self.open_columns.is_some() {
            return Err(Error::NoInputs);
        }
        rows.iter().try_for_each(|&row| self.check_row(row))?;
        let select = |steps: &[Step]| steps.iter().map(|step| step.select(rows)).collect();
        let state = |bloch: &[Column; 3]| bloch.each_ref().map(|axis| axis.select(rows));
        Ok(Self {
            rows: rows.len(),
            open_columns: None,
            parameter_names: self.parameter_names.clone(),
            measured: self.measured.clone(),
            observable: self.observable.clone(),
            amplitudes: self.amplitudes.as_ref().map(|amplitudes| amplitudes.select(rows)),
            preparation: select(&self.preparation),
            bloch: self.bloch.iter().map(state).collect(),
            steps: select(&self.steps),
            origins: self.origins.clone(),
            cones: self.cones.clone(),
            seen: self.seen.clone(),
            facts: self.facts.clone(),
        })
    }

    /// The number of inputs, or 1 if they are open.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns of the inputs, if those are [open](crate::Model::bind_open).
    pub fn open_columns(&self) -> Option<usize> {
        self.open_columns
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.bloch.len()
    }

    /// The number of trainable parameters.
    pub fn parameters(&self) -> usize {
        self.parameter_names.len()
    }

    /// At most so many derivatives of a value are not zero, as the others lie in no light cone.
    pub fn derivatives(&self) -> usize {
        let seen = self.steps.iter().zip(&self.seen).filter(|(_, seen)| **seen);
        seen.flat_map(|(step, _)| step.parameters()).count().min(self.parameters())
    }

    /// The names of the parameters, in declared order.
    pub fn parameter_names(&self) -> &[String] {
        &self.parameter_names
    }

    /// The words of the observable. They include those of terms with up to eight projectors, and
    /// leave out the other [`projectors`](Self::projectors).
    pub fn observable(&self) -> &PauliSum {
        self.observable.words()
    }

    /// The terms that have too many projectors to be written as words.
    pub fn projectors(&self) -> &[(f64, Product)] {
        self.observable.products()
    }

    /// The whole observable, as it was given.
    pub fn measured(&self) -> &Observable {
        &self.measured
    }

    /// The coefficient of the term that has the cone with this index.
    pub fn coefficient(&self, term: usize) -> f64 {
        let words = self.observable().terms();
        words.get(term).map_or_else(|| self.projectors()[term - words.len()].0, |term| term.0)
    }

    pub(crate) fn term(&self, index: usize) -> Product {
        cones::term(&self.observable, index)
    }

    /// The smallest class that holds the light cones at these inputs.
    pub fn class(&self) -> Class {
        self.obstacle().map_or(Class::Clifford, Obstacle::class)
    }

    /// The gate that decides the class, unless that is [`Class::Clifford`].
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.facts.obstacle()
    }

    /// What the light cones hold.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The light cone of each word of the observable, and then of each of its projectors.
    pub fn cones(&self) -> &[Cone] {
        self.cones.all(&self.observable, self.scene())
    }

    /// Whether some cones span more than a hundred qubits. The [`cones`](Self::cones) of many terms
    /// are then found only on request.
    pub fn has_long_cones(&self) -> bool {
        self.cones.are_long
    }

    /// Checks that all [`cones`](Self::cones) can be held.
    ///
    /// # Errors
    /// [`Error::Limit`] if not.
    pub fn check_cones(&self) -> Result<(), Error> {
        self.cones.check(self.observable.terms())
    }

    /// The size of the cone of each term as it was given. The cones themselves are not found.
    pub fn cone_sizes(&self) -> Vec<ConeSize> {
        let terms = (0..self.measured.terms()).map(|index| cones::term(&self.measured, index));
        ConeSize::of_each(terms, self.scene())
    }

    /// The cones with their indices: all of them, or a few typical ones where they are long.
    pub(crate) fn typical_cones(&self) -> impl Iterator<Item = (usize, &Cone)> {
        self.cones.at_hand()
    }

    fn scene(&self) -> Scene<'_> {
        let register = self.amplitudes.as_ref().map_or(&[][..], |amplitudes| amplitudes.qubits());
        Scene { steps: &self.steps, qubits: self.qubits(), register }
    }

    /// What follows the preparation of the product state, earliest first.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The gate that the step with this index came from.
    pub fn origin(&self, step: usize) -> &Origin {
        &self.origins[step]
    }

    /// Whether each step lies in some light cone.
    pub fn seen(&self) -> &[bool] {
        &self.seen
    }

    /// Those steps, with their indices.
    pub fn seen_steps(&self) -> impl DoubleEndedIterator<Item = (usize, &Step)> + Clone {
        self.steps.iter().enumerate().filter(|&(index, _)| self.seen[index])
    }

    /// The qubits that start in the rows' amplitudes, and are no part of the product state.
    pub fn amplitudes(&self) -> Option<&Amplitudes> {
        self.amplitudes.as_ref()
    }

    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of a qubit in the product state. It is |0⟩ for a qubit of the
    /// [`amplitudes`](Self::amplitudes), which is its state before they are prepared.
    pub fn bloch(&self, qubit: usize) -> &[Column; 3] {
        &self.bloch[qubit]
    }

    /// A word's expectation in the product state of a row.
    pub fn expectation(&self, word: &PauliWord, row: usize) -> f64 {
        let axis = |letter| letter as usize - Letter::X as usize;
        word.iter().map(|(qubit, letter)| self.bloch[qubit][axis(letter)].get(row)).product()
    }

    /// Writes bytes that tell this circuit, observable and inputs from any other.
    pub fn digest(&self, mut write: impl FnMut(&[u8])) {
        let (Self { rows, observable, .. }, parameters) = (self, self.parameters());
        write(format!("{rows};{};{parameters};{observable};", self.qubits()).as_bytes());
        self.amplitudes.iter().for_each(|amplitudes| amplitudes.digest(&mut write));
        self.preparation.iter().for_each(|step| step.digest(&mut write));
        self.steps.iter().for_each(|step| step.digest(&mut write));
    }

    /// Refuses noise, and a typical cone that is too wide for a state vector.
    pub(crate) fn check_fits_state_vectors(&self) -> Result<(), Error> {
        self.check_noiseless("the state vectors of a real network")?;
        let widths = self.typical_cones().map(|(term, cone)| (term, cone.qubits().len()));
        match widths.max_by_key(|&(_, qubits)| qubits) {
            Some((term, qubits)) if qubits > MAX_STATE_WIDTH => {
                Err(Error::TooWide { term: self.term(term).to_string(), qubits })
            }
            _ => Ok(()),
        }
    }

    /// Refuses noise on behalf of what holds a pure state, which these words name.
    pub(crate) fn check_noiseless(&self, holder: &str) -> Result<(), Error> {
        let Some(origin) = self.facts.channels.first() else { return Ok(()) };
        let cause = format!(
            "{holder} cannot take noise, except for errors of readout; leave the noise out"
        );
        Err(Error::Instruction { origin: origin.clone(), cause })
    }

    pub(crate) fn check_row(&self, row: usize) -> Result<(), Error> {
        if row < self.rows { Ok(()) } else { Err(Error::NoSuchRow { row, rows: self.rows }) }
    }
}

fn unzip(placed: Vec<Placed>) -> (Vec<Step>, Vec<Origin>) {
    placed.into_iter().map(|Placed { step, origin }| (step, origin)).unzip()
}

/// The steps that are left after merging.
fn merged(placed: Vec<Placed>, qubits: usize, rows: usize) -> Vec<Placed> {
    let (mut steps, origins) = unzip(placed);
    merge::merge(&mut steps, qubits, rows);
    let placed = steps.into_iter().zip(origins).map(|(step, origin)| Placed { step, origin });
    placed.filter(|placed| !placed.step.is_identity()).collect()
}

/// Steps that do the same with narrower cones or fewer non-Clifford angles, if any are found.
fn simplified(placed: &[Placed], qubits: usize, rows: usize) -> Option<Vec<Placed>> {
    let mut simpler = unwrap::unwrap(placed, qubits).map(|steps| merged(steps, qubits, rows));
    // Each round leaves fewer non-Clifford angles, so this ends.
    while let Some(shorter) = euler::shorten(simpler.as_deref().unwrap_or(placed), qubits) {
        simpler = Some(merged(shorter, qubits, rows));
    }
    simpler
}
