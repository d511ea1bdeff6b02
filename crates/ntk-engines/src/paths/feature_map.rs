//! The features of a kernel on paths, for inputs that it has not seen.

use std::any::Any;

use qnn_circuit::Bound;
use qnn_circuit::bound::Step;
use qntk_kernel::Mat;
use qntk_kernel::faer::{unzip, zip};

use super::compiled::Paths;
use super::engines::accepts;
use super::solution::PathSolution;
use crate::features::merged::Merged;
use crate::features::visible::{self, Visible};
use crate::{Problem, Result, Solution};

/// Pauli words with their weights, whose expectations are features Φ with ΦΦᵀ = K.
#[derive(Clone, Debug)]
pub struct PathFeatures {
    /// What follows the product state.
    steps: Vec<Step>,
    visible: Visible,
    merged: Merged,
}

#[expect(clippy::missing_errors_doc, reason = "they pass on those of the engines")]
impl PathFeatures {
    /// Makes the engines on paths keep every word that a later input may show, and says whether
    /// the problem has such features at all.
    pub fn prepare(problem: &Problem) -> Result<bool> {
        let has_data = |step: &Step| matches!(step, Step::Rotation { .. });
        if accepts(problem).is_err() || problem.bound.steps().iter().any(has_data) {
            return Ok(false);
        }
        // A qubit that the examples leave alone may still be turned by later inputs.
        let everywhere = vec![shown(&problem.bound); problem.bound.qubits()];
        problem.compiled(|| Ok(Paths::new(&problem.clifford()?, &everywhere))).map(|_| true)
    }

    /// The features of the `solution` of a prepared problem, if an engine on paths gave that.
    pub fn new(problem: &Problem, solution: &dyn Solution) -> Option<Self> {
        let solution: &PathSolution = (solution as &dyn Any).downcast_ref()?;
        let visible = shown(&problem.bound);
        let merged = solution.expansion.merge(0, &vec![visible; problem.bound.qubits()]);
        let (steps, deviations) = (problem.bound.steps().to_vec(), Vec::new());
        Some(Self { steps, visible, merged: Merged { deviations, ..merged } })
    }

    /// The number of features.
    pub fn count(&self) -> usize {
        self.merged.weights.len()
    }

    /// Φ for the same model at other inputs, unless those make states or gates of another kind.
    pub fn values(&self, bound: &Bound) -> Result<Option<Mat<f64>>> {
        let unseen = shown(bound).iter().zip(self.visible).any(|(&now, before)| now && !before);
        if unseen || bound.steps() != self.steps {
            return Ok(None);
        }
        let sites: Vec<_> = (0..bound.qubits()).map(|qubit| bound.bloch(qubit).clone()).collect();
        let mut values = self.merged.values(&sites, 0..self.count(), 0..bound.rows())?;
        for (column, weight) in values.col_iter_mut().zip(&self.merged.weights) {
            zip!(column).for_each(|unzip!(value)| *value *= weight.sqrt());
        }
        Ok(Some(values))
    }
}

/// The letters that any qubit shows.
fn shown(bound: &Bound) -> Visible {
    let visible = visible::of_qubits(bound);
    [0, 1, 2].map(|axis| visible.iter().any(|qubit| qubit[axis]))
}
