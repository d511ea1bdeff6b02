//! The exact kernel behind any encoding on a few qubits, such as amplitudes or a ZZ map on all pairs.
//!
//! The sum over paths holds for any state in front. Here a dense table has the probability and the
//! degree of all 4ʷ words on the register, and a word's feature is its expectation in the input's
//! state vector. Such kernels are often close to diagonal, and sampling is slow to resolve the rest.

use std::sync::Arc;

use qnn_circuit::bound::Sharing;
use qnn_circuit::simulation::{Encoded, Mask, Rotations, State};
use qntk_kernel::Mat;
use rayon::prelude::*;

use crate::dense_table::{DenseTable, Pairing, Weights};
use crate::features::blocks::{self, Tile};
use crate::groups::TermGroups;
use crate::whole::Whole;
use crate::{
    Accepted, Budget, Cost, Engine, Matrices, Mean, Outcome, Problem, Refusal, Result, Role, Takes,
};

/// The widest register. Its table has four million words.
const MAX_WIDTH: usize = 11;

/// The operations of a [`Cost`] that a word takes: at a rotation, on an input, and on a pair of inputs.
const A_ROTATION: f64 = 0.1;
const AN_INPUT: f64 = 0.6;
const A_PAIR: f64 = 0.012;

/// The memory of a word's weights, of an amplitude in the two states of an input, and of an entry
/// of the matrices.
const BYTES_A_WORD: f64 = 16.0;
const BYTES_AN_AMPLITUDE: f64 = 64.0;
const BYTES_AN_ENTRY: f64 = 96.0;

/// Progress is reported after this many X parts of words.
const X_PARTS_A_REPORT: usize = 64;

/// The engine.
#[derive(Debug)]
pub(crate) struct Register;

/// A problem as this engine sees it.
struct CompiledRegister {
    encoded: Encoded,
    /// The axes of the rotations, latest first, with their squared scales.
    axes: Vec<(Mask, f64)>,
    /// The terms that commute with every rotation, and so make up the mean.
    steady: Vec<(f64, Mask)>,
    tables: Vec<Start>,
}

/// What one table begins with.
enum Start {
    /// All terms that are alone in their groups.
    Singles(Vec<(f64, Mask)>),
    /// Terms that travel together, behind the first of them.
    Group(Vec<(f64, Mask)>),
}

impl Engine for Register {
    fn role(&self) -> Role {
        Role::Exact
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted =
            Takes { noise: false, projectors: false, any_cones: false }.check(problem)?;
        let facts = problem.bound.facts();
        let is_suited = facts.clifford_obstacle().is_some()
            && matches!(facts.sharing, Sharing::None)
            && problem.starts_uniform()
            && !problem.request.without_paths
            && Encoded::new(&problem.bound, MAX_WIDTH).is_some();
        if is_suited { Ok(accepted) } else { Err(Refusal::LeftToAnother) }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        let (compiled, rows) = (compiled(problem)?, problem.bound.rows() as f64);
        let amplitudes = (1u64 << compiled.encoded.width()) as f64;
        let (words, pairs) = (amplitudes * amplitudes, rows * rows / 2.0);
        let a_word = A_ROTATION * compiled.axes.len() as f64 + AN_INPUT * rows + A_PAIR * pairs;
        let bytes =
            BYTES_A_WORD * words + BYTES_AN_AMPLITUDE * amplitudes * rows + BYTES_AN_ENTRY * pairs;
        let operations = compiled.tables.len() as f64 * words * a_word;
        Ok(Cost { operations, features: 0.0, bytes: bytes as u64 })
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let (compiled, rows) = (compiled(problem)?, problem.bound.rows());
        let CompiledRegister { encoded, axes, steady, tables } = &*compiled;
        budget.spend(self.cost(problem)?.operations);
        let states = (0..rows).into_par_iter().map(|row| encoded.state(&problem.bound, row));
        let states = states.collect::<Result<Vec<State>, _>>()?;
        let (side, mut matrices) = (1 << encoded.width(), Matrices::zeros(rows, rows)?);
        for (number, start) in tables.iter().enumerate() {
            let report = |x: usize| {
                let [done, total] = [number * side + x, tables.len() * side].map(|x| x as u64);
                problem.report(done, total)
            };
            let DenseTable(table) = start.table(encoded.width(), axes, || report(0))?;
            let kets: Vec<State> = states.par_iter().map(|state| start.ket(state)).collect();
            for first in (0..side).step_by(X_PARTS_A_REPORT) {
                report(first)?;
                let add = |part: usize, tile: &Tile, sums: &mut [Mat<f64>; 2]| {
                    let words = Words::new(&table, side, first + part);
                    words.add(problem, [&states, &kets], tile, sums);
                };
                let [ntk, covariance] =
                    blocks::sum(0..rows, 0..rows, X_PARTS_A_REPORT.min(side), add)?;
                matrices.ntk += ntk;
                matrices.covariance += covariance;
            }
        }
        let mean = |state: &State| {
            steady
                .iter()
                .fold(0.0, |sum, &(share, word)| sum + share * state.sandwich(word, state).re)
        };
        let mean = Mean::exact(states.iter().map(mean).collect());
        Ok(Outcome::Solved(Arc::new(Whole { matrices, mean })))
    }
}

fn compiled(problem: &Problem) -> Result<Arc<CompiledRegister>> {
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
    fn table(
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
    fn ket(&self, state: &State) -> State {
        match self {
            Self::Singles(_) => state.clone(),
            Self::Group(terms) => state.measured(terms).measured(&[(1.0, terms[0].1)]),
        }
    }
}

/// The words with one X part in which some path ends, by their Z parts.
struct Words {
    x: usize,
    ends: Vec<(usize, Weights)>,
}

impl Words {
    fn new(table: &[Weights], side: usize, x: usize) -> Self {
        let all = table[x * side..][..side].iter().copied().enumerate();
        Self { x, ends: all.filter(|(_, weights)| weights.share > 0.0).collect() }
    }

    /// Adds their part of K and of K₀.
    fn add(
        &self,
        problem: &Problem,
        [bras, kets]: [&[State]; 2],
        tile: &Tile,
        sums: &mut [Mat<f64>; 2],
    ) {
        if self.ends.is_empty() {
            return;
        }
        let features = |rows: std::ops::Range<usize>| {
            let all = |row: usize| {
                problem.request.simd.run(
                    #[inline(always)]
                    || bras[row].sandwiches(self.x, &kets[row]),
                )
            };
            let all: Vec<Vec<f64>> = rows.map(all).collect();
            Mat::from_fn(all.len(), self.ends.len(), |row, end| all[row][self.ends[end].0])
        };
        let (left, right) = tile.sides(features);
        let ([ntk, covariance], right) = (sums, right.as_ref().unwrap_or(&left));
        tile.add(ntk, &left, self.ends.iter().map(|end| end.1.degree), right);
        tile.add(covariance, &left, self.ends.iter().map(|end| end.1.share), right);
    }
}
