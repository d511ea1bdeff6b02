//! The exact kernel in its plain form, for Cliffords that depend on the input in any way.
//!
//! It carries pairs of words (P, Q), one for each of two inputs, backwards through the circuit.
//! This takes a pass for every pair of inputs, where [paths](crate::paths) take one for all.

use std::collections::{BTreeMap, BTreeSet};

use clifford_sim::turn_preimage;
use pauli::{PauliWord, Phase};
use qnn_circuit::Bound;
use qnn_circuit::internal::{Step, quarters};
use rayon::prelude::*;

use crate::paths::Budget;
use crate::progress::Monitor;
use crate::{Error, Matrices, Method};

/// A step of one pair costs about as much as this many units of a [`Budget`]'s work.
const WORK: f64 = 20.0;

/// Takes a word back through a step that is not trainable, and returns its sign.
fn pull(step: &Step, row: usize, word: &mut PauliWord) -> Phase {
    match step {
        Step::Clifford(clifford) => clifford.preimage(word),
        Step::Rotation { axis, angle } => {
            turn_preimage(axis, quarters(angle.get(row)).unwrap_or(0), word)
        }
        Step::Trainable { .. } => Phase::ONE,
    }
}

/// The mean m(x). A term that anticommutes with any trainable rotation averages to zero.
pub(crate) fn mean(bound: &Bound, row: usize) -> f64 {
    let terms = bound.observable().terms().iter().zip(bound.cones());
    terms.fold(0.0, |mean, ((coefficient, term), cone)| {
        let mut word = term.clone();
        let sign = cone.steps().try_fold(Phase::ONE, |sign, index| match &bound.steps()[index] {
            Step::Trainable { axis, .. } => axis.commutes_with(&word).then_some(sign),
            step => Some(sign * pull(step, row, &mut word)),
        });
        mean + sign.map_or(0.0, |sign| coefficient * sign.re() * bound.expectation(&word, row))
    })
}

/// K and K₀ on all rows.
pub(crate) fn exact(bound: &Bound, budget: Budget, monitor: &Monitor) -> Result<Matrices, Error> {
    let rows = bound.rows();
    let entries = (rows * (rows + 1) / 2) as u64;
    if 64 * entries > budget.bytes {
        return Err(Error::ExactBudget { bytes: budget.bytes });
    }
    let budget = Budget { work: budget.work / entries as f64, bytes: budget.bytes / 16, ..budget };
    let overlapping = overlapping(bound, budget)?;
    let mut matrices = Matrices::zeros(rows, rows)?;
    for row in 0..rows {
        monitor.report(Method::Exact, (row * (row + 1) / 2) as u64, entries, None)?;
        let entry = |column: usize| {
            let (mut sums, mut budget) = ([0.0; 2], budget);
            for &terms in &overlapping {
                let part = average(bound, terms, [row, column], &mut budget)?;
                sums = [sums[0] + part[0], sums[1] + part[1]];
            }
            Ok(sums)
        };
        let strip = (0..=row).into_par_iter().map(entry).collect::<Result<Vec<_>, Error>>()?;
        for (column, [covariance, ntk]) in strip.into_iter().enumerate() {
            for place in [(row, column), (column, row)] {
                (matrices.covariance[place], matrices.ntk[place]) = (covariance, ntk);
            }
        }
    }
    Ok(matrices)
}

fn refusal(budget: &Budget) -> Error {
    Error::ExactBudget { bytes: 16 * budget.bytes }
}

/// The ordered pairs of terms that share a parameter. All others are independent.
fn overlapping(bound: &Bound, budget: Budget) -> Result<Vec<[usize; 2]>, Error> {
    let mut seen_by = vec![Vec::new(); bound.parameters()];
    for (term, cone) in bound.cones().iter().enumerate() {
        cone.parameters().iter().for_each(|&parameter| seen_by[parameter].push(term));
    }
    let mut pairs = Vec::new();
    for (term, cone) in bound.cones().iter().enumerate() {
        let others: BTreeSet<_> =
            cone.parameters().iter().flat_map(|&parameter| &seen_by[parameter]).collect();
        pairs.extend(others.into_iter().map(|&other| [term, other]));
        if pairs.len() as f64 * WORK > budget.work || pairs.len() as u64 * 16 > budget.bytes {
            return Err(refusal(&budget));
        }
    }
    Ok(pairs)
}

/// What two terms add to K₀ and to K at two rows.
fn average(
    bound: &Bound,
    terms: [usize; 2],
    rows: [usize; 2],
    budget: &mut Budget,
) -> Result<[f64; 2], Error> {
    let [(a, first), (b, second)] = terms.map(|term| bound.observable().terms()[term].clone());
    let mut table = BTreeMap::from([([first, second], [a * b, 0.0])]);
    let mut cones = terms.map(|term| bound.cones()[term].steps().peekable());
    let mut has_split = false;
    while let Some(index) = cones.iter_mut().filter_map(|cone| cone.peek().copied()).max() {
        for cone in &mut cones {
            cone.next_if_eq(&index);
        }
        budget.work -= WORK * table.len() as f64;
        if budget.work < 0.0 || table.len() as u64 * 512 > budget.bytes {
            return Err(refusal(budget));
        }
        let step = &bound.steps()[index];
        for (mut pair, [weight, degree]) in std::mem::take(&mut table) {
            let mut add = |pair, factor: f64, degree: f64| {
                let sums = table.entry(pair).or_insert([0.0; 2]);
                *sums = [sums[0] + factor * weight, sums[1] + factor * degree];
            };
            let Step::Trainable { axis, scale, .. } = step else {
                let sign = pull(step, rows[0], &mut pair[0]) * pull(step, rows[1], &mut pair[1]);
                add(pair, sign.re(), degree);
                continue;
            };
            match pair.each_ref().map(|word| word.commutes_with(axis)) {
                [true, true] => add(pair, 1.0, degree),
                [false, false] => {
                    let degree = degree + scale.get(0).powi(2) * weight;
                    add(pair.clone(), 0.5, degree);
                    let [left, right] = pair.each_mut().map(|word| turn_preimage(axis, 1, word));
                    add(pair, 0.5 * (left * right).re(), degree);
                    has_split = true;
                }
                _ => {}
            }
        }
        if table.is_empty() {
            break;
        }
    }
    // A pair that never split is the product of two means, and no part of the covariance.
    Ok(table.iter().filter(|_| has_split).fold([0.0; 2], |sums, ([left, right], weights)| {
        let value = bound.expectation(left, rows[0]) * bound.expectation(right, rows[1]);
        [sums[0] + value * weights[0], sums[1] + value * weights[1]]
    }))
}
