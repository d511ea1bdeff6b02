//! A kernel as a list of features that can be evaluated on any rows.
//!
//! An engine gives a [`Basis`] of functions and the [`terms`] that weigh them. Its draws were steered by
//! the [anchor](crate::anchor) alone, so time and memory grow only linearly with the rows.

mod blocks;
mod prior;
pub(crate) mod terms;
pub(crate) mod words;

use std::fmt::Debug;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use prior::ExplicitPrior;
use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::dense::{add_product, strips};
use qntk_kernel::{Deviation, Mat, MatRef, Prior};
use terms::{BATCHES, Term, Terms};

use crate::{Matrices, Mean, Problem, Result, Solution};

/// Features are evaluated about so many values at a time, and no fewer than so many features.
const VALUES_AT_ONCE: usize = 1 << 23;
const FEWEST_AT_ONCE: usize = 256;

/// The values on all rows are kept if they take no more than these bytes, and this share of the memory.
const KEPT_BYTES: u64 = 800_000_000;
const KEPT_SHARE: u64 = 4;

/// An operation takes as long as so many flops of a matrix product.
const FLOPS_AN_OPERATION: f64 = 250.0;

/// Functions of the input, known by their numbers.
pub(crate) trait Basis: Debug + Send + Sync {
    /// Their values on some rows of the problem, as rows × features. The numbers ascend.
    fn values(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>>;

    /// The operations of one value.
    fn operations(&self) -> f64;
}

/// About what the solve of a problem takes for each of its features.
pub(crate) fn operations_of_solve(problem: &Problem) -> f64 {
    let side = problem.deciding_rows().min(problem.most_features().unwrap_or(usize::MAX));
    problem.bound.rows() as f64 * side as f64 / FLOPS_AN_OPERATION
}

/// The result of an engine as features. Clones share all that it holds.
#[derive(Clone, Debug, derive_more::Deref)]
pub(crate) struct ExplicitKernel(Arc<Explicit>);

#[derive(Debug)]
pub(crate) struct Explicit {
    basis: AssertUnwindSafe<Arc<dyn Basis>>,
    terms: Terms,
    /// The trained features on all rows, if there is room for them.
    kept: Option<Mat<f64>>,
    mean: Mean,
    /// The part of the mean that is sampled, and in further columns its deviations.
    sampled_mean: Option<Mat<f64>>,
    /// The least standard error of an entry of K and of K₀. It is infinite if they are unknown.
    floors: [f64; 2],
}

impl ExplicitKernel {
    /// The kernel whose mean has this `exact` part. `found` is the same kernel on some rows, which
    /// shows what the scatter of the features cannot.
    pub(crate) fn new(
        problem: &Problem,
        basis: Arc<dyn Basis>,
        terms: Terms,
        exact: Vec<f64>,
        found: Option<&dyn Solution>,
    ) -> Result<Self> {
        let floors = found.map_or(Ok([0.0; 2]), floors)?;
        let (basis, mean) = (AssertUnwindSafe(basis), Mean::exact(exact));
        let mut kernel = Explicit { basis, terms, kept: None, mean, sampled_mean: None, floors };
        kernel.sample_mean(problem)?;
        kernel.keep_values(problem)?;
        Ok(Self(Arc::new(kernel)))
    }
}

/// The least errors of a solution, on its first row.
fn floors(found: &dyn Solution) -> Result<[f64; 2]> {
    if found.has_unknown_error() {
        return Ok([f64::INFINITY; 2]);
    }
    let block = found.block(0..found.mean().values.len().min(FEWEST_AT_ONCE), 0..1)?;
    Ok([block.stderr, block.covariance_stderr].map(|errors| errors.min().unwrap_or(0.0)))
}

/// So many features in parts whose values on so many `rows` are held at once.
fn parts(features: usize, rows: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    strips(0..features, (VALUES_AT_ONCE / rows.max(1)).max(FEWEST_AT_ONCE))
}

impl Explicit {
    fn rows(&self) -> usize {
        self.mean.values.len()
    }

    fn evaluate(&self, terms: &[Term], rows: &[usize]) -> Result<Mat<f64>> {
        qntk_kernel::dense::check_size(rows.len(), terms.len())?;
        match terms.is_empty() || rows.is_empty() {
            true => Ok(Mat::zeros(rows.len(), terms.len())),
            false => {
                self.basis.values(&Vec::from_iter(terms.iter().map(|term| term.feature)), rows)
            }
        }
    }

    /// Gives `take` the values of some `terms` on all rows, part by part.
    fn pass(
        &self,
        problem: &Problem,
        terms: &[Term],
        mut take: impl FnMut(Range<usize>, Mat<f64>) -> Result<()>,
    ) -> Result<()> {
        let rows = Vec::from_iter(0..self.rows());
        for part in parts(terms.len(), rows.len()) {
            problem.report_progress(Progress::new(
                Stage::Matrices,
                part.start as u64,
                terms.len() as u64,
            ))?;
            take(part.clone(), self.evaluate(&terms[part], &rows)?)?;
        }
        Ok(())
    }

    fn sample_mean(&mut self, problem: &Problem) -> Result<()> {
        let terms = &self.terms.of_mean;
        if terms.is_empty() {
            return Ok(());
        }
        let mut sampled = Mat::zeros(self.rows(), 1 + BATCHES);
        self.pass(problem, terms, |part, values| {
            let mut weights = Mat::zeros(part.len(), 1 + BATCHES);
            for (place, term) in terms[part].iter().enumerate() {
                weights[(place, 0)] = term.covariance;
                for (batch, noise) in self.terms.deviations(term).into_iter().enumerate() {
                    weights[(place, 1 + batch)] = noise * term.covariance;
                }
            }
            Ok(add_product(&mut sampled, values.as_ref(), weights.as_ref())?)
        })?;
        for (row, sampled) in sampled.row_iter().enumerate() {
            self.mean.values[row] += sampled[0];
            self.mean.stderr[row] =
                if self.floors[0].is_finite() { sampled.get(1..).norm_l2() } else { f64::INFINITY };
        }
        self.sampled_mean = Some(sampled);
        Ok(())
    }

    fn keep_values(&mut self, problem: &Problem) -> Result<()> {
        let (rows, features) = (self.rows(), self.terms.trained.len());
        let bytes = (rows * features * size_of::<f64>()) as u64;
        if bytes > KEPT_BYTES.min(problem.memory().left() / KEPT_SHARE) {
            return Ok(());
        }
        let mut kept = Mat::zeros(rows, features);
        self.pass(problem, &self.terms.trained, |part, values| {
            kept.get_mut(.., part).copy_from(values);
            Ok(())
        })?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Some of the features of K.
    fn trained(&self, columns: Range<usize>, rows: &[usize]) -> Result<Mat<f64>> {
        let Some(kept) = &self.kept else {
            return self.evaluate(&self.terms.trained[columns], rows);
        };
        qntk_kernel::dense::check_size(rows.len(), columns.len())?;
        let mut values = Mat::zeros(rows.len(), columns.len());
        for (place, column) in columns.enumerate() {
            let (own, kept) = (values.col_as_slice_mut(place), kept.col_as_slice(column));
            own.iter_mut().zip(rows).for_each(|(value, &row)| *value = kept[row]);
        }
        Ok(values)
    }

    /// Some of the features that only K₀ has, in the order of [`Terms::untrained_weights`].
    fn untrained(&self, columns: Range<usize>, rows: &[usize]) -> Result<Mat<f64>> {
        let Terms { untrained, of_mean, .. } = &self.terms;
        let within = |first: usize, count: usize| {
            let place = |column: usize| column.saturating_sub(first).min(count);
            place(columns.start)..place(columns.end)
        };
        let plain = self.evaluate(&untrained[within(0, untrained.len())], rows)?;
        let Some(sampled) = &self.sampled_mean else { return Ok(plain) };
        let mut centred = self.evaluate(&of_mean[within(untrained.len(), of_mean.len())], rows)?;
        for column in centred.col_iter_mut() {
            column.iter_mut().zip(rows).for_each(|(value, &row)| *value -= sampled[(row, 0)]);
        }
        let own = within(untrained.len() + of_mean.len(), sampled.ncols());
        let own = Mat::from_fn(rows.len(), own.len(), |i, j| sampled[(rows[i], own.start + j)]);
        Ok(qntk_kernel::faer::concat![[plain, centred, own]])
    }
}

impl Solution for ExplicitKernel {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        self.matrices(rows, columns)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        self.noise_times(vectors)
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        Some(Box::new(ExplicitPrior::new(self.clone(), train_rows)))
    }

    fn has_unknown_error(&self) -> bool {
        self.floors[0].is_infinite()
    }

    fn bytes(&self) -> u64 {
        let numbers = |matrix: &Mat<f64>| matrix.nrows() * matrix.ncols();
        let numbers: usize = self.kept.iter().chain(&self.sampled_mean).map(numbers).sum();
        (numbers * size_of::<f64>()) as u64 + self.terms.bytes()
    }

    fn features(&self) -> usize {
        self.terms.trained.len()
    }

    fn is_thinned(&self) -> bool {
        self.terms.is_thinned
    }

    fn is_slow_to_read(&self) -> bool {
        true
    }
}
