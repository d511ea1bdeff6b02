//! The kernel as a sum over Pauli paths.
//!
//! Take a term backwards through the circuit. At each trainable rotation that it anticommutes
//! with, it stays or turns, each with probability ½. The path's *degree* is the sum of s² over
//! those rotations, and its *feature* φ(x) is the expectation of the word that it ends in. Then
//!
//! K(x, x′) = Σ E[degree·φ(x)·φ(x′)], and K₀(x, x′) = Σ E[φ(x)·φ(x′)].
//!
//! The sums run over *groups* of terms that anticommute with the same rotations, and so travel
//! together. Signs cancel in φ(x)·φ(x′), and one path serves all inputs, as long as the inputs
//! differ only in the product state and in Pauli gates.

mod blocks;
mod counter;
mod evaluator;
mod exact;
mod expansion;
mod feature;
mod group;
mod hits;
mod merged;
mod program;
mod route;
mod sampler;
mod table;
mod tally;
mod walker;

use pauli::Letter;
use qnn_circuit::Bound;
use qnn_circuit::internal::{Column, Step, quarters};
use rayon::prelude::*;

use evaluator::evaluate;
pub(crate) use exact::Budget;
pub(crate) use expansion::Expansion;
use feature::Readout;
pub(crate) use merged::Merged;
use program::Program;
pub(crate) use sampler::Sampler;
pub(crate) use tally::PathTally;

/// Which of X, Y and Z have an expectation other than zero in some input's product state.
pub(crate) type Visible = [bool; 3];

const AXES: [Letter; 3] = [Letter::X, Letter::Y, Letter::Z];

/// The place of X, Y or Z in a Bloch vector.
pub(crate) fn axis(letter: Letter) -> usize {
    (letter as usize).saturating_sub(Letter::X as usize)
}

/// A bound model, compiled to one program for each group of terms.
#[derive(Debug)]
pub(crate) struct Paths {
    programs: Vec<Program>,
    /// For each program, the parameter of each of its rotations.
    parameters: Vec<Vec<usize>>,
    readout: Readout,
    mean: Vec<f64>,
}

impl Paths {
    /// Whether a circuit in the clifford or product class has paths that serve all inputs.
    pub(crate) fn serve(bound: &Bound) -> bool {
        bound.cones().iter().flat_map(|cone| cone.steps()).all(|index| {
            match &bound.steps()[index] {
                Step::Rotation { angle, .. } => {
                    let odd = |&angle: &f64| quarters(angle).map(|turns| turns % 2);
                    angle.values().iter().all(|value| odd(value) == odd(&angle.get(0)))
                }
                _ => true,
            }
        })
    }

    /// The letters that each qubit shows.
    pub(crate) fn visible(bound: &Bound) -> Vec<Visible> {
        let shows = |axis: &Column| axis.as_constant() != Some(0.0);
        (0..bound.qubits()).map(|qubit| bound.bloch(qubit).each_ref().map(shows)).collect()
    }

    /// Compiles a circuit that paths [`serve`](Self::serve). Paths that end in a letter that is
    /// not `visible` are dropped.
    pub(crate) fn new(bound: &Bound, visible: &[Visible]) -> Self {
        let (sites, flip_sites) = feature::sites(bound);
        let (groups, constant) = group::groups(bound, &flip_sites);
        let mean = evaluate(&sites, &[constant], 0..bound.rows()).col_as_slice(0).to_vec();
        let (programs, (parameters, groups)) = groups
            .into_par_iter()
            .map(|group| {
                let (program, parameters, decoder) =
                    program::compile(bound, visible, &flip_sites, group);
                (program, (parameters, decoder))
            })
            .unzip();
        Self { programs, parameters, readout: Readout { rows: bound.rows(), sites, groups }, mean }
    }

    /// The mean m of each row, which comes from the terms that no rotation can turn.
    pub(crate) fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The operations that one path of every group takes.
    pub(crate) fn length(&self) -> usize {
        self.programs.iter().map(|program| program.operations.len()).sum()
    }

    pub(crate) fn groups(&self) -> usize {
        self.programs.len()
    }
}
