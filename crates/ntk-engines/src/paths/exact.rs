//! All paths at once: a table from each word to its probability and its mean degree.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::compiled::Paths;
use super::exact_table::{Degrees, Ending, ExactTable};
use super::program::{Operation, Program};
use crate::features::evaluator::Evaluator;
use crate::features::expansion::{Expansion, Moments};
use crate::{Budget, Cost, Error, Problem, Result};

/// This many tables are built side by side, whatever the number of threads, so that the same
/// circuits fit the budget on every machine.
const SIDE_BY_SIDE: usize = 4;

/// One operation of a [`Cost`] passes over this many numbers of a table. A rotation also looks
/// each entry up in an index. Both were measured on brickwork.
const NUMBERS_IN_AN_OPERATION: f64 = 4.0;
const OPERATIONS_A_LOOKUP: f64 = 8.0;

/// Progress is reported about ten times a second.
const OPERATIONS_A_REPORT: f64 = 1e7;

/// A number takes 8 bytes. A rotation can double the table, and holds the old one and an index
/// beside it.
const BYTES_A_NUMBER: u64 = 8 * 4;

/// About the memory of a feature in the tables and in their expansion, besides its key, which both hold.
const BYTES_A_FEATURE: u64 = 200;

/// Features are evaluated on all rows about this many values at a time.
const VALUES_AT_ONCE: usize = 1 << 20;

impl Paths {
    pub(super) fn exact(&self, budget: &Budget, problem: &Problem) -> Result<Expansion> {
        let moments = |Ending { key, probability, degrees }: &Ending| {
            (key.clone(), Moments { share: *probability, degree: degrees[0], ..Moments::default() })
        };
        let solved = self.solve(budget, Degrees::Total, problem)?;
        let tables = solved.iter().map(|table| table.iter().map(moments).collect()).collect();
        Ok(Expansion::exact(&self.readout, tables))
    }

    /// E[(∂f)²] for each parameter, averaged over the rows.
    pub(crate) fn gradient_variance(
        &self,
        parameters: usize,
        budget: &Budget,
        problem: &Problem,
    ) -> Result<Vec<f64>> {
        let (solved, rows) = (self.solve(budget, Degrees::ByRotation, problem)?, self.readout.rows);
        let part = |group: usize| {
            let mut sums = vec![0.0; self.parameters[group].len()];
            let mut evaluator = Evaluator::new(&self.readout.sites, 0..rows);
            for entries in solved[group].chunks((VALUES_AT_ONCE / rows).max(1)) {
                let keys = entries.iter().map(|ending| &ending.key[..]);
                let values = evaluator.keys(&self.readout.groups[group], keys);
                for (column, ending) in values.col_iter().zip(entries) {
                    let square =
                        column.iter().map(|value| value * value).sum::<f64>() / rows as f64;
                    sums.iter_mut()
                        .zip(&ending.degrees)
                        .for_each(|(sum, weight)| *sum += square * weight);
                }
            }
            sums
        };
        let parts: Vec<_> = (0..solved.len()).into_par_iter().map(part).collect();
        let mut variances = vec![0.0; parameters];
        for (&parameter, part) in self.parameters.iter().flatten().zip(parts.iter().flatten()) {
            variances[parameter] += part;
        }
        Ok(variances)
    }

    /// The table of each group. Equal programs are solved once.
    fn solve(
        &self,
        budget: &Budget,
        degrees: Degrees,
        problem: &Problem,
    ) -> Result<Vec<Arc<Vec<Ending>>>> {
        let mut uses: IndexMap<&Program, usize, FxBuildHasher> = IndexMap::default();
        self.programs.iter().for_each(|program| *uses.entry(program).or_default() += 1);
        let mut distinct = Vec::from_iter(uses.keys().copied());
        // The longest is the likeliest to break the budget, and that should show early.
        distinct.sort_by_key(|program| std::cmp::Reverse(program.operations.len()));

        let limit = budget.limit;
        let (mut left, mut solved) = (limit, FxHashMap::default());
        let mut bytes = 0;
        for wave in distinct.chunks(SIDE_BY_SIDE) {
            let report = || problem.report(solved.len() as u64, distinct.len() as u64);
            let (operations, room) =
                (left.operations / wave.len() as f64, (limit.bytes - bytes) / SIDE_BY_SIDE as u64);
            let share = Cost { operations, bytes: room, ..left };
            let tables =
                wave.par_iter().map(|program| run(program, degrees, share, budget, &report));
            for (program, result) in wave.iter().zip(tables.collect::<Vec<_>>()) {
                let (table, work) = result?.ok_or(Error::exact_budget(limit.bytes))?;
                let features = table.len() * uses[program];
                (left.operations, left.features) =
                    (left.operations - work, left.features - features as f64);
                bytes += features as u64 * (BYTES_A_FEATURE + 2 * program.key_bits as u64 / 8);
                if left.operations < 0.0 || left.features < 0.0 || bytes > limit.bytes {
                    return Err(Error::exact_budget(limit.bytes));
                }
                solved.insert(*program, Arc::new(table));
            }
        }
        Ok(self.programs.iter().map(|program| Arc::clone(&solved[program])).collect())
    }
}

/// Runs one program. Returns the table at its end, and the operations that it took, unless it
/// passes its `share` of the `budget`.
fn run(
    program: &Program,
    degrees: Degrees,
    share: Cost,
    budget: &Budget,
    report: &(impl Fn() -> Result<()> + Sync),
) -> Result<Option<(Vec<Ending>, f64)>> {
    let mut table = ExactTable::new(program, degrees);
    let (mut work, mut reported) = (0.0, 0.0);
    for operation in &program.operations {
        work += table.numbers() as f64 / NUMBERS_IN_AN_OPERATION;
        if let Operation::Rotation { .. } = operation {
            work += OPERATIONS_A_LOOKUP * table.len() as f64;
        }
        if work > share.operations || table.numbers() as u64 * BYTES_A_NUMBER > share.bytes {
            budget.spend(work);
            return Ok(None);
        }
        if work > reported + OPERATIONS_A_REPORT {
            reported = work;
            report()?;
        }
        table.apply(operation);
    }
    budget.spend(work);
    Ok(Some((table.endings(), work)))
}
