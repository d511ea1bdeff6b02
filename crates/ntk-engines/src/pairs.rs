//! The exact kernel in its plain form, for any affine circuit on a product state.
//!
//! It carries [pairs of words](table), one for each of two inputs, backwards through the circuit.
//! This takes a pass for every pair of inputs, where [paths](crate::paths) take one for all.

mod table;

use std::collections::BTreeSet;

use std::sync::Arc;

use pauli::PauliWord;
use qnn_circuit::Bound;
use qnn_circuit::bound::{Angles, StateInFront};

use rayon::prelude::*;
use table::{Averages, Table};

use crate::pair_kernel::{self, Entries, Entry, PairKernel, wanted_entries};
use crate::{
    Accepted, Budget, Cost, Engine, Error, Outcome, Problem, Refusal, Result, Role, Takes,
};

/// A covariance below this share of the product of the means is the rounding of their difference.
const ROUNDING: f64 = 1e-14;

/// A step of one pair costs about this many operations of a [`Cost`].
const OPERATIONS_A_PAIR: f64 = 20.0;

/// A trainable rotation costs this many times as much, as it has more summands.
const TRAINABLE_OVER_FIXED: f64 = 4.0;

/// The memory of a pair in the table, and of two terms' numbers.
const BYTES_A_PAIR: u64 = 512;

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
        pair_kernel::check_form(problem)?;
        let facts = problem.bound.facts();
        match (&facts.angles, &facts.state) {
            (Angles::Formula(obstacle), _) | (_, StateInFront::Amplitudes(obstacle)) => {
                Err(Refusal::Gate(obstacle.clone()))
            }
            (Angles::Affine, StateInFront::Stabilizer | StateInFront::Product(_)) => Ok(accepted),
        }
    }

    fn cost(&self, problem: &Problem) -> Result<Cost> {
        Ok(pair_kernel::cost(problem, 0.0))
    }

    fn run(&self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let rows = problem.bound.rows();
        let overlapping = overlapping(&problem.bound, share(budget, wanted_entries(problem)))?;
        let of_row = |row: usize| {
            problem.report(0, 0)?;
            let mut left = share(budget, rows as u64);
            let mean =
                |term| Ok(average(problem, term, None, [row; 2], &mut left, budget)?.product);
            (0..problem.bound.cones().len()).map(mean).collect::<Result<Vec<_>>>()
        };
        let means = (0..rows).map(of_row).collect::<Result<Vec<_>>>()?;
        let total = |terms: &Vec<f64>| terms.iter().fold(0.0, |sum, mean| sum + mean);
        let totals = means.iter().map(total).collect();
        let kernel = PairKernel::new(problem, Terms { overlapping, means }, totals, budget)?;
        Ok(Outcome::Solved(Arc::new(kernel)))
    }
}

/// What one table may take, if so many `parts` of the work share a budget.
fn share(budget: &Budget, parts: u64) -> Cost {
    let Cost { operations, features, bytes } = budget.limit;
    Cost { operations: operations / parts as f64, features, bytes: bytes / TABLES }
}

/// The terms of a problem.
#[derive(Debug)]
struct Terms {
    overlapping: Vec<[usize; 2]>,
    /// For each row, the mean of each term.
    means: Vec<Vec<f64>>,
}

impl Terms {
    fn entry(&self, problem: &Problem, rows: [usize; 2], budget: &Budget) -> Result<Entry> {
        let (mut entry, mut left) = (Entry::default(), share(budget, wanted_entries(problem)));
        for &[first, second] in &self.overlapping {
            let found = average(problem, first, Some(second), rows, &mut left, budget)?;
            let of_means = self.means[rows[0]][first] * self.means[rows[1]][second];
            if (found.product - of_means).abs() > ROUNDING * of_means.abs() {
                entry.covariance += found.product - of_means;
            }
            entry.ntk += found.ntk;
        }
        Ok(entry)
    }
}

impl Entries for Terms {
    fn entries(
        &self,
        problem: &Problem,
        pairs: &[[usize; 2]],
        budget: &Budget,
    ) -> Result<Vec<Entry>> {
        pairs.par_iter().map(|&rows| self.entry(problem, rows, budget)).collect()
    }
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
