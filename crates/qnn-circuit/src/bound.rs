use pauli::{Letter, PauliSum, PauliWord};

use crate::column::Column;
use crate::step::{Placed, Step};
use crate::wires::Wires;
use crate::{Class, Cone, Error, Model, Obstacle, merge, preparation};

/// The most steps in all light cones together, where each step counts once for every cone.
const MAX_CONE_STEPS: usize = 1 << 27;

/// Whether the state preparation takes part in merging.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Front {
    Merged,
    Kept,
}

/// A [`Model`] with its inputs put in and its rotations merged. Inputs are named by their row.
#[derive(Clone, Debug)]
pub struct Bound {
    rows: usize,
    parameters: usize,
    observable: PauliSum,
    preparation: Vec<Step>,
    bloch: Vec<[Column; 3]>,
    steps: Vec<Step>,
    cones: Vec<Cone>,
    obstacle: Option<Obstacle>,
}

impl Bound {
    pub(crate) fn new(
        model: &Model,
        mut placed: Vec<Placed>,
        rows: usize,
        front: Front,
    ) -> Result<Self, Error> {
        let qubits = model.qubits();
        Error::check_limit("gates", placed.len(), MAX_CONE_STEPS)?;
        let kept = (front == Front::Kept).then(|| preparation::split_off(&mut placed, qubits));
        let (mut steps, origins): (Vec<_>, Vec<_>) = placed.into_iter().unzip();
        merge::merge(&mut steps, qubits, rows);
        let mut placed: Vec<Placed> =
            steps.into_iter().zip(origins).filter(|(step, _)| !step.is_identity()).collect();

        let prepared = kept.unwrap_or_else(|| preparation::split_off(&mut placed, qubits));
        let bloch: Vec<_> =
            (0..qubits).map(|qubit| preparation::bloch(&prepared[qubit], qubit, rows)).collect();
        let obstacle = Obstacle::among(&placed, model.circuit().parameter_names()).or_else(|| {
            let tilted = |axis: &Column| axis.values().iter().any(|value| value.fract() != 0.0);
            let mut tilted =
                prepared.iter().zip(&bloch).filter(|(_, axes)| axes.iter().any(tilted));
            tilted.find_map(|(steps, _)| Obstacle::rotation(steps, Class::Product))
        });

        let steps: Vec<Step> = placed.into_iter().map(|(step, _)| step).collect();
        let wires = Wires::new(qubits, &steps);
        let mut total = 0;
        let cone = |(_, term): &(f64, PauliWord)| {
            let cone = Cone::new(term, &steps, &wires);
            total += cone.steps().len();
            Error::check_limit("gates in all light cones together", total, MAX_CONE_STEPS)?;
            Ok(cone)
        };
        Ok(Self {
            rows,
            parameters: model.parameters(),
            observable: model.observable().clone(),
            preparation: prepared.into_iter().flatten().map(|(step, _)| step).collect(),
            bloch,
            cones: model.observable().terms().iter().map(cone).collect::<Result<_, Error>>()?,
            steps,
            obstacle,
        })
    }

    /// The number of inputs.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.bloch.len()
    }

    /// The number of trainable parameters.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// The observable.
    pub fn observable(&self) -> &PauliSum {
        &self.observable
    }

    /// The smallest class that holds the circuit at these inputs.
    pub fn class(&self) -> Class {
        self.obstacle.as_ref().map_or(Class::Clifford, Obstacle::class)
    }

    /// The gate that decides the class, unless that is [`Class::Clifford`].
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.obstacle.as_ref()
    }

    /// The light cone of each term of the observable.
    pub fn cones(&self) -> &[Cone] {
        &self.cones
    }

    /// What follows the preparation of the product state, earliest first.
    #[doc(hidden)]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of a qubit in the product state.
    #[doc(hidden)]
    pub fn bloch(&self, qubit: usize) -> &[Column; 3] {
        &self.bloch[qubit]
    }

    /// A word's expectation in the product state of a row.
    #[doc(hidden)]
    pub fn expectation(&self, word: &PauliWord, row: usize) -> f64 {
        let axis = |letter| letter as usize - Letter::X as usize;
        word.iter().map(|(qubit, letter)| self.bloch[qubit][axis(letter)].get(row)).product()
    }

    /// Writes bytes that tell this circuit, observable and inputs from any other.
    #[doc(hidden)]
    pub fn digest(&self, mut write: impl FnMut(&[u8])) {
        let Self { rows, parameters, observable, .. } = self;
        write(format!("{rows};{};{parameters};{observable};", self.qubits()).as_bytes());
        self.preparation.iter().chain(&self.steps).for_each(|step| step.digest(&mut write));
    }

    pub(crate) fn check_row(&self, row: usize) -> Result<(), Error> {
        if row < self.rows { Ok(()) } else { Err(Error::NoSuchRow { row, rows: self.rows }) }
    }
}
