//! The rotations of a register, and the tables that the terms begin.

use std::sync::Arc;

use qnn_circuit::simulation::{Encoded, Mask, Rotations, State};

use crate::dense_table::{DenseTable, Pairing};
use crate::groups::TermGroups;
use crate::{Problem, Result};

/// The widest register. Its table has four million words.
pub(super) const MAX_WIDTH: usize = 11;

/// A problem as this engine sees it.
pub(super) struct CompiledRegister {
    pub(super) encoded: Encoded,
    /// The axes of the rotations, latest first, with their squared scales.
    pub(super) axes: Vec<(Mask, f64)>,
    /// The terms that commute with every rotation, and so make up the mean.
    steady: Vec<(f64, Mask)>,
    pub(super) tables: Vec<Start>,
}

/// What one table begins with.
pub(super) enum Start {
    /// All terms that are alone in their groups.
    Singles(Vec<(f64, Mask)>),
    /// Terms that travel together, behind the first of them.
    Group(Vec<(f64, Mask)>),
}

pub(super) fn compiled(problem: &Problem) -> Result<Arc<CompiledRegister>> {
    problem.compiled(|| {
        let encoded =
            Encoded::new(&problem.bound, MAX_WIDTH).expect("the engine suits the problem");
        let Rotations { axes, terms } = encoded.rotations(&problem.bound);
        let TermGroups { groups, constant } =
            TermGroups::new(&problem.bound, problem.bound.observable().terms());
        let members =
            |numbers: Vec<usize>| Vec::from_iter(numbers.into_iter().map(|term| terms[term]));
        let (singles, groups): (Vec<_>, Vec<_>) =
            groups.into_iter().map(|(_, group)| members(group)).partition(|group| group.len() == 1);
        let singles = (!singles.is_empty()).then(|| Start::Singles(singles.concat()));
        let tables = singles.into_iter().chain(groups.into_iter().map(Start::Group)).collect();
        Ok(CompiledRegister { encoded, axes, steady: members(constant), tables })
    })
}

impl Start {
    /// The weights of all words after the rotations about these `axes`. A word's Z part is in the
    /// low bits of its place, and its X part above them.
    pub(super) fn table(
        &self,
        width: usize,
        axes: &[(Mask, f64)],
        report: impl Fn() -> Result<()>,
    ) -> Result<DenseTable> {
        let place = |Mask { x, z }| x << width | z;
        let mut table = match self {
            Self::Singles(terms) => DenseTable::new(
                width,
                terms.iter().map(|&(share, word)| (place(word), share * share)),
            ),
            Self::Group(terms) => DenseTable::new(width, [(place(terms[0].1), 1.0)]),
        };
        for &(axis, weight) in axes {
            report()?;
            let test = place(Mask { x: axis.z, z: axis.x });
            table.split(Pairing { test, flip: place(axis) }, weight);
        }
        Ok(table)
    }

    /// The vector with which a word Q has the feature ⟨ψ|Q|vector⟩. Where the first term P₀ of a
    /// group ends in Q, its term P ends in QP₀P.
    pub(super) fn ket(&self, state: &State) -> State {
        match self {
            Self::Singles(_) => state.clone(),
            Self::Group(terms) => state.measured(terms).measured(&[(1.0, terms[0].1)]),
        }
    }
}

impl CompiledRegister {
    /// The mean output in an encoded state.
    pub(super) fn mean(&self, state: &State) -> f64 {
        self.steady
            .iter()
            .fold(0.0, |sum, &(share, word)| sum + share * state.sandwich(word, state).re)
    }
}
