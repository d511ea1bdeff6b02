//! An exact kernel whose entries are found for one pair of rows after another.

use std::fmt::Debug;
use std::ops::Range;
use std::panic::AssertUnwindSafe;

use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::{Deviation, MatRef};

use crate::gradients::sums::triangle;
use crate::whole::Whole;
use crate::{Budget, Cost, Form, Matrices, Mean, Problem, Refusal, Result, Solution};

/// The memory of an entry of the matrices.
const BYTES_AN_ENTRY: u64 = 64;

/// K₀ and K at two rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub(crate) covariance: f64,
    pub(crate) ntk: f64,
}

/// What finds the entries.
pub(crate) trait Entries: Debug + Send + Sync + 'static {
    /// Those of some pairs of rows, of which the first is never the earlier. All of the problem's
    /// [`wanted_entries`] share the limit of the `budget`.
    fn entries(
        &self,
        problem: &Problem,
        pairs: &[[usize; 2]],
        budget: &Budget,
    ) -> Result<Vec<Entry>>;
}

/// Refuses a problem that asks for features.
pub(crate) fn check_form(problem: &Problem) -> Result<(), Refusal> {
    match problem.request.form {
        Form::Features => Err(Refusal::Described("this circuit as explicit features".into())),
        Form::Cheapest | Form::Sums => Ok(()),
    }
}

/// The first rows, whose pairs are found at once. A fit needs few pairs of the others.
fn rows_at_once(problem: &Problem) -> usize {
    let rows = problem.bound.rows();
    if problem.wants_features() { rows.min(problem.deciding_rows()) } else { rows }
}

/// Those pairs, and each other row with those rows and with itself.
pub(crate) fn wanted_entries(problem: &Problem) -> u64 {
    let at_once = rows_at_once(problem);
    (triangle(at_once) + (problem.bound.rows() - at_once) * (at_once + 1)) as u64
}

/// The cost of those, if each takes so many `operations`.
pub(crate) fn cost(problem: &Problem, operations: f64) -> Cost {
    let entries = wanted_entries(problem);
    Cost { operations: operations * entries as f64, features: 0.0, bytes: BYTES_AN_ENTRY * entries }
}

/// The kernel on the first rows, which finds any other entry when it is asked for.
#[derive(Debug)]
pub(crate) struct PairKernel<E> {
    first: Whole,
    problem: AssertUnwindSafe<Problem>,
    source: AssertUnwindSafe<E>,
}

impl<E: Entries> PairKernel<E> {
    /// With the exact mean of each row.
    pub(crate) fn new(
        problem: &Problem,
        source: E,
        means: Vec<f64>,
        budget: &Budget,
    ) -> Result<Self> {
        let at_once = rows_at_once(problem);
        let mut matrices = Matrices::zeros(at_once, at_once)?;
        for row in 0..at_once {
            problem.report(triangle(row) as u64, triangle(at_once) as u64)?;
            let pairs = Vec::from_iter((0..=row).map(|column| [row, column]));
            for (column, entry) in source.entries(problem, &pairs, budget)?.into_iter().enumerate()
            {
                entry.store(&mut matrices, (row, column));
                entry.store(&mut matrices, (column, row));
            }
        }
        Ok(Self {
            first: Whole { matrices, mean: Mean::exact(means) },
            problem: AssertUnwindSafe(problem.clone()),
            source: AssertUnwindSafe(source),
        })
    }
}

impl Entry {
    fn store(self, matrices: &mut Matrices, place: (usize, usize)) {
        (matrices.covariance[place], matrices.ntk[place]) = (self.covariance, self.ntk);
    }
}

impl<E: Entries> Solution for PairKernel<E> {
    fn mean(&self) -> &Mean {
        &self.first.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        if rows.end.max(columns.end) <= self.first.matrices.ntk.nrows() {
            return self.first.block(rows, columns);
        }
        let budget = Budget::new(Cost::within(self.problem.memory_limit()));
        let (mut block, total) = (Matrices::zeros(rows.len(), columns.len())?, rows.len() as u64);
        for (i, row) in rows.enumerate() {
            self.problem.report_progress(Progress::new(Stage::Matrices, i as u64, total))?;
            let pairs =
                Vec::from_iter(columns.clone().map(|column| [row.max(column), row.min(column)]));
            for (j, entry) in
                self.source.entries(&self.problem, &pairs, &budget)?.into_iter().enumerate()
            {
                entry.store(&mut block, (i, j));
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
