//! The exact kernel in its plain form, for any affine circuit on a product state.
//!
//! It carries [pairs of words](table), one for each of two inputs, backwards through the circuit.
//! This takes a pass for every pair of inputs, where [paths](crate::paths) take one for all.

mod table;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use pauli::PauliWord;
use qnn_circuit::Bound;
use qnn_circuit::bound::{Angles, StateInFront};
use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::{Deviation, MatRef};
use rayon::prelude::*;
use table::{Averages, Table};

use crate::whole::Whole;
use crate::{
    Accepted, Budget, Cost, Engine, Error, Form, Matrices, Mean, Outcome, Problem, Refusal, Result,
    Role, Solution, Takes,
};

/// A covariance below this share of the product of the means is the rounding of their difference.
const ROUNDING: f64 = 1e-14;

/// A step of one pair costs about this many operations of a [`Cost`].
const OPERATIONS_A_PAIR: f64 = 20.0;

/// A trainable rotation costs this many times as much, as it has more summands.
const TRAINABLE_OVER_FIXED: f64 = 4.0;

/// The memory of a pair in the table, of an entry of the matrices, and of two terms' numbers.
const BYTES_A_PAIR: u64 = 512;
const BYTES_AN_ENTRY: u64 = 64;
const BYTES_OF_TWO_TERMS: u64 = 16;

/// Each table gets one part in this many of the memory, since every thread holds one.
const TABLES: u64 = 16;

/// The exact engine for every class, where the circuit is small.
#[derive(Debug)]
pub(crate) struct Pairs;

impl Engine for Pairs {
    fn role(&self) -> Role {
        Role::Exact
    }

    fn accepts(&self, problem: &Problem) -> Result<Accepted, Refusal> {
        let accepted = Takes { noise: true, projectors: false, any_cones: false }.check(problem)?;
        if problem.request.form == Form::Features {
            return Err(Refusal::Described("this circuit as explicit features".into()));
        }
        let facts = problem.bound.facts();
        match (&facts.angles, &facts.state) {
            (Angles::Formula(obstacle), _) | (_, StateInFront::Amplitudes(obstacle)) => {
                Err(Refusal::Gate(obstacle.clone()))
            }
            (Angles::Affine, StateInFront::Stabilizer | StateInFront::Product(_)) => Ok(accepted),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        Ok(Cost { bytes: BYTES_AN_ENTRY * wanted_entries(problem), ..Cost::default() })
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let (rows, at_once) = (problem.bound.rows(), rows_at_once(problem));
        let share = |parts: u64| Cost {
            operations: budget.limit.operations / parts as f64,
            bytes: budget.limit.bytes / TABLES,
            ..budget.limit
        };
        let (an_entry, mut means) = (share(wanted_entries(problem)), Vec::with_capacity(rows));
        let overlapping = overlapping(&problem.bound, an_entry)?;
        let mut matrices = Matrices::zeros(at_once, at_once)?;
        for row in 0..rows {
            problem.report(entries(row.min(at_once)), entries(at_once))?;
            let mut left = share(rows as u64);
            let mean =
                |term| Ok(average(problem, term, None, [row; 2], &mut left, budget)?.product);
            means.push((0..problem.bound.cones().len()).map(mean).collect::<Result<_>>()?);
            let terms = Terms { problem, overlapping: &overlapping, means: &means };
            let columns = if row < at_once { 0..row + 1 } else { 0..0 };
            let strip =
                columns.into_par_iter().map(|column| terms.entry([row, column], an_entry, budget));
            for (column, entry) in strip.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
                for place in [(row, column), (column, row)] {
                    (matrices.covariance[place], matrices.ntk[place]) = entry;
                }
            }
        }
        let total = |terms: &Vec<f64>| terms.iter().fold(0.0, |sum, mean| sum + mean);
        let first = Whole { matrices, mean: Mean::exact(means.iter().map(total).collect()) };
        let problem = AssertUnwindSafe(problem.clone());
        Ok(Outcome::Solved(Arc::new(PairKernel { first, problem, overlapping, means })))
    }
}

/// The first rows, whose pairs are found at once. A fit needs few pairs of the others.
fn rows_at_once(problem: &Problem) -> usize {
    let rows = problem.bound.rows();
    if problem.wants_features() { rows.min(problem.deciding_rows()) } else { rows }
}

/// Those pairs, and each other row with those rows and with itself.
fn wanted_entries(problem: &Problem) -> u64 {
    let at_once = rows_at_once(problem);
    entries(at_once) + ((problem.bound.rows() - at_once) * (at_once + 1)) as u64
}

/// The terms of a problem.
struct Terms<'a> {
    problem: &'a Problem,
    overlapping: &'a [[usize; 2]],
    /// For each row, the mean of each term.
    means: &'a [Vec<f64>],
}

impl Terms<'_> {
    /// K₀ and K at two `rows`, within what is `left` of a share of the `budget`.
    fn entry(&self, rows: [usize; 2], mut left: Cost, budget: &Budget) -> Result<(f64, f64)> {
        let (mut covariance, mut ntk) = (0.0, 0.0);
        for &[first, second] in self.overlapping {
            let found = average(self.problem, first, Some(second), rows, &mut left, budget)?;
            let of_means = self.means[rows[0]][first] * self.means[rows[1]][second];
            if (found.product - of_means).abs() > ROUNDING * of_means.abs() {
                covariance += found.product - of_means;
            }
            ntk += found.ntk;
        }
        Ok((covariance, ntk))
    }
}

/// The kernel on the first rows, which finds any other entry when it is asked for.
#[derive(Debug)]
struct PairKernel {
    first: Whole,
    problem: AssertUnwindSafe<Problem>,
    overlapping: Vec<[usize; 2]>,
    means: Vec<Vec<f64>>,
}

impl Solution for PairKernel {
    fn mean(&self) -> &Mean {
        &self.first.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        if rows.end.max(columns.end) <= self.first.matrices.ntk.nrows() {
            return self.first.block(rows, columns);
        }
        let terms =
            Terms { problem: &self.problem, overlapping: &self.overlapping, means: &self.means };
        let budget = Budget::new(Cost::within(self.problem.memory_limit() / TABLES));
        let mut block = Matrices::zeros(rows.len(), columns.len())?;
        for (i, row) in rows.enumerate() {
            self.problem.report_progress(Progress::new(
                Stage::Matrices,
                i as u64,
                block.ntk.nrows() as u64,
            ))?;
            let entry = |column: usize| {
                terms.entry([row.max(column), row.min(column)], budget.limit, &budget)
            };
            for (j, entry) in columns
                .clone()
                .into_par_iter()
                .map(entry)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .enumerate()
            {
                (block.covariance[(i, j)], block.ntk[(i, j)]) = entry;
            }
        }
        Ok(block)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        self.first.deviations(vectors)
    }

    fn bytes(&self) -> u64 {
        self.first.bytes()
    }
}

/// The entries of a symmetric matrix that differ.
fn entries(rows: usize) -> u64 {
    (rows * (rows + 1) / 2) as u64
}

fn refusal(budget: &Cost) -> Error {
    Error::exact_budget(TABLES * budget.bytes)
}

/// The ordered pairs of terms that share a parameter. All others are independent.
fn overlapping(bound: &Bound, budget: Cost) -> Result<Vec<[usize; 2]>> {
    let mut seen_by = vec![Vec::new(); bound.parameters()];
    for (term, cone) in bound.cones().iter().enumerate() {
        cone.parameters().iter().for_each(|&parameter| seen_by[parameter].push(term));
    }
    let mut pairs = Vec::new();
    for (term, cone) in bound.cones().iter().enumerate() {
        let others: BTreeSet<_> =
            cone.parameters().iter().flat_map(|&parameter| &seen_by[parameter]).collect();
        pairs.extend(others.into_iter().map(|&other| [term, other]));
        if pairs.len() as f64 * OPERATIONS_A_PAIR > budget.operations
            || pairs.len() as u64 * BYTES_OF_TWO_TERMS > budget.bytes
        {
            return Err(refusal(&budget));
        }
    }
    Ok(pairs)
}

/// The averages of two terms at two rows. Without a `second`, the product is the first one's mean.
/// Its work comes off what is `left` of a share of the `budget`.
fn average(
    problem: &Problem,
    first: usize,
    second: Option<usize>,
    rows: [usize; 2],
    left: &mut Cost,
    budget: &Budget,
) -> Result<Averages> {
    let bound = &problem.bound;
    let cones = [Some(first), second].into_iter().flatten().map(|term| &bound.cones()[term]);
    let steps: BTreeSet<usize> = cones.flat_map(|cone| cone.steps()).collect();
    let terms = bound.observable().terms();
    let second = second.map_or((1.0, PauliWord::identity()), |term| terms[term].clone());
    let mut table = Table::new(problem, [terms[first].clone(), second], rows, &steps);
    let mut work = 0.0;
    for &index in steps.iter().rev() {
        let summands = if bound.steps()[index].is_trainable() { TRAINABLE_OVER_FIXED } else { 1.0 };
        let step = summands * OPERATIONS_A_PAIR * table.len() as f64;
        (left.operations, work) = (left.operations - step, work + step);
        if left.operations < 0.0 || table.len() as u64 * BYTES_A_PAIR > left.bytes {
            budget.spend(work);
            return Err(refusal(left));
        }
        table.apply(index)?;
        if table.len() == 0 {
            break;
        }
    }
    budget.spend(work);
    Ok(table.averages())
}
