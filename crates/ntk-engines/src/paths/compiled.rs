use std::sync::Arc;

use qnn_circuit::bound::CliffordView;
use rayon::prelude::*;

use super::group;
use super::program::{self, CompiledGroup, Program};
use crate::features::evaluator::evaluate;
use crate::features::feature::{self, Readout};
use crate::features::visible::Visible;

/// A bound model, compiled to one program for each group of terms.
#[derive(Debug)]
pub(crate) struct Paths {
    pub(super) programs: Vec<Program>,
    /// For each program, the parameter of each of its rotations.
    pub(super) parameters: Vec<Vec<usize>>,
    pub(super) readout: Arc<Readout>,
    /// The mean m of each row, which comes from the terms that commute with every rotation.
    pub(super) mean: Vec<f64>,
}

impl Paths {
    /// Compiles a circuit whose inputs differ only by flips. Paths that end in a letter that is
    /// not `visible` are dropped.
    pub(crate) fn new(view: &CliffordView<'_>, visible: &[Visible]) -> Self {
        let rows = view.bound().rows();
        let (sites, flip_sites) = feature::sites(view);
        let (groups, constant) = group::groups(view, &flip_sites);
        let mean = evaluate(&sites, &[constant], 0..rows).col_as_slice(0).to_vec();
        let compile = |group| {
            let CompiledGroup { program, parameters, decoder } =
                program::compile(view, visible, &flip_sites, group);
            (program, (parameters, decoder))
        };
        let (programs, (parameters, groups)) = groups.into_par_iter().map(compile).unzip();
        Self { programs, parameters, readout: Arc::new(Readout { rows, sites, groups }), mean }
    }
}
