//! The exact kernel behind any encoding on a few qubits, such as amplitudes or a ZZ map on all pairs.
//!
//! The sum over paths holds for any state in front. Here a dense table has the probability and the
//! degree of all 4ʷ words on the register, and a word's feature is its expectation in the input's
//! state vector. Such kernels are often close to diagonal, and sampling is slow to resolve the rest.

mod compiled;
mod features;

use std::sync::Arc;

use compiled::{CompiledRegister, MAX_WIDTH, compiled};
use qnn_circuit::bound::Sharing;
use qnn_circuit::simulation::{Encoded, State};
use qntk_kernel::Mat;
use rayon::prelude::*;

use crate::dense_table::{DenseTable, Weights};
use crate::features::blocks::{self, Tile};

use crate::whole::Whole;
use crate::{
    Accepted, Budget, Cost, Engine, Matrices, Mean, Outcome, Problem, Refusal, Result, Role, Takes,
};

/// The operations of a [`Cost`] that a word takes: at a rotation, on an input, and on a pair of inputs.
const A_ROTATION: f64 = 0.1;
const AN_INPUT: f64 = 0.6;
const A_PAIR: f64 = 0.012;

/// The memory of a word's weights, of an amplitude in the two states of an input, and of an entry
/// of the matrices.
const BYTES_A_WORD: f64 = 16.0;
const BYTES_AN_AMPLITUDE: f64 = 64.0;
const BYTES_AN_ENTRY: f64 = 96.0;

/// As features, each word has a term and a weight in the solve, and is evaluated a few times.
const BYTES_A_FEATURE: f64 = 160.0;
const PASSES: f64 = 4.0;

/// Progress is reported after this many X parts of words.
const X_PARTS_A_REPORT: usize = 64;

/// The engine.
#[derive(Debug)]
pub(crate) struct Register;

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
        let words = amplitudes * amplitudes;
        if problem.wants_features() {
            let features = compiled.tables.len() as f64 * words;
            let side = (problem.deciding_rows() as f64).min(features);
            let a_word = A_ROTATION * compiled.axes.len() as f64
                + rows * (PASSES * AN_INPUT + A_PAIR * side / 2.0);
            return Ok(Cost {
                operations: features * a_word,
                features: 0.0,
                bytes: (BYTES_A_FEATURE * features) as u64,
            });
        }
        let pairs = rows * rows / 2.0;
        let a_word = A_ROTATION * compiled.axes.len() as f64 + AN_INPUT * rows + A_PAIR * pairs;
        let bytes =
            BYTES_A_WORD * words + BYTES_AN_AMPLITUDE * amplitudes * rows + BYTES_AN_ENTRY * pairs;
        let operations = compiled.tables.len() as f64 * words * a_word;
        Ok(Cost { operations, features: 0.0, bytes: bytes as u64 })
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let (compiled, rows) = (compiled(problem)?, problem.bound.rows());
        let CompiledRegister { encoded, axes, tables, .. } = &*compiled;
        budget.spend(self.cost(problem)?.operations);
        if problem.wants_features() {
            return features::kernel(problem, Arc::clone(&compiled)).map(Outcome::Solved);
        }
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
        let mean = Mean::exact(states.iter().map(|state| compiled.mean(state)).collect());
        Ok(Outcome::Solved(Arc::new(Whole { matrices, mean })))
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
