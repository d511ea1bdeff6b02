mod outline;

use std::ops::Range;

use ntk_estimate::tiling::{self, Tile};
use ntk_estimate::{Checkpoint, Guarantee};
pub use outline::KernelOutline;
use serde::Serialize;

use crate::matrix::by_rows;
use crate::warning::of_estimate;
use crate::{
    Context, Error, Estimate, Estimator, Header, Mat, MatRef, Result, Settings, Warning, stack,
};

/// Entries that differ by less than this share are equal.
const ROUNDING: f64 = 1e-12;

/// The kernel K(x, x), or K(x, y) if `y` is given.
///
/// # Errors
/// If the method does not suit the circuit or the inputs, or the four matrices do not fit in
/// [`Settings::memory`]. [`Estimate::block`] gives them in parts.
pub fn kernel(
    estimator: &Estimator,
    x: MatRef<'_, f64>,
    y: Option<MatRef<'_, f64>>,
) -> Result<KernelReport> {
    kernel_from(estimator, x, y, None)
}

/// The same, going on from a `checkpoint` of the [first run](Estimator::first_run) on x, or on
/// [`stack`]`(x, y)`.
///
/// # Errors
/// As [`kernel`], and if the checkpoint is of another run.
pub fn kernel_from(
    estimator: &Estimator,
    x: MatRef<'_, f64>,
    y: Option<MatRef<'_, f64>>,
    checkpoint: Option<Checkpoint>,
) -> Result<KernelReport> {
    let context = estimator.context();
    let outputs = estimator.outputs();
    tiling::beside_whole(context, x.nrows() * outputs, y.unwrap_or(x).nrows() * outputs)?;
    let estimate = match y {
        None => estimator.estimate_from(x, checkpoint)?,
        Some(y) => estimator.estimate_from(stack(x, y)?.as_ref(), checkpoint)?,
    };
    let mut report = KernelReport::within(&estimate, y.map(|_| x.nrows()), context)?;
    report.add_warnings(&estimate, estimator.settings())?;
    Ok(report)
}

/// The network before training.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct KernelReport {
    /// Where the kernel comes from.
    #[deref]
    #[serde(flatten)]
    pub header: Header,
    /// The number of outputs. The matrices and the mean are indexed by *row × outputs + output*.
    pub outputs: usize,
    /// The neural tangent kernel K.
    #[serde(serialize_with = "by_rows")]
    pub ntk: Mat<f64>,
    /// The standard error of each entry of K. It is zero only where the value is certain, and
    /// infinite where it is unknown.
    #[serde(serialize_with = "by_rows")]
    pub stderr: Mat<f64>,
    /// The mean output m, for each row of the matrices.
    pub mean: Vec<f64>,
    /// The standard error of m.
    pub mean_stderr: Vec<f64>,
    /// The covariance K₀ of the output.
    #[serde(serialize_with = "by_rows")]
    pub covariance: Mat<f64>,
    /// The standard error of each entry of K₀.
    #[serde(serialize_with = "by_rows")]
    pub covariance_stderr: Mat<f64>,
    /// The bound that was reached, if the settings asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<GuaranteeReport>,
    /// Reasons to doubt the kernel.
    pub warnings: Vec<Warning>,
}

impl KernelReport {
    /// The report on all pairs of an estimate's rows.
    ///
    /// # Errors
    /// If the matrices are too large.
    pub fn new(estimate: &Estimate) -> Result<Self> {
        Self::within(estimate, None, &Context::default().with_memory(u64::MAX))
    }

    /// Adds the warnings that depend on the `settings` by which its estimate was made.
    ///
    /// # Errors
    /// As [`Estimate::precision`].
    pub fn add_warnings(&mut self, estimate: &Estimate, settings: &Settings) -> Result<()> {
        let mut of_kernel = of_estimate(estimate, settings)?;
        of_kernel.retain(|warning| !self.warnings.contains(warning));
        self.warnings.extend(of_kernel);
        Ok(())
    }

    /// The report within a budget. It is on K(x, y) if x has so many `first_rows` of the estimate.
    fn within(estimate: &Estimate, first_rows: Option<usize>, context: &Context) -> Result<Self> {
        let mut survey = Survey::new(estimate, first_rows)?;
        let (rows, columns) = survey.shape();
        tiling::beside_whole(&context.beside(estimate.bytes()), rows, columns)?;
        let context = tiling::beside_whole(context, rows, columns)?;
        let mut whole = [(); 4].map(|()| Mat::zeros(rows, columns));
        tiling::visit_tiles(&context, estimate, survey.ranges(), |tile| {
            survey.take(tile);
            for (whole, part) in whole.iter_mut().zip(tile.each()) {
                let (rows, columns) = part.shape();
                whole.submatrix_mut(tile.row, tile.column, rows, columns).copy_from(part);
            }
            Ok::<_, Error>(())
        })?;
        let [ntk, stderr, covariance, covariance_stderr] = whole;
        Ok(Self { ntk, stderr, covariance, covariance_stderr, ..survey.report(estimate) })
    }
}

/// The part of an estimate that is reported, and what its tiles have shown so far.
struct Survey {
    rows: Range<usize>,
    columns: Range<usize>,
    /// The least and the greatest entry of K.
    least: f64,
    greatest: f64,
    largest_stderr: f64,
}

impl Survey {
    fn new(estimate: &Estimate, first_rows: Option<usize>) -> Result<Self> {
        let all = estimate.rows();
        let first_rows = first_rows.map(|inputs| inputs.saturating_mul(estimate.outputs()));
        let (rows, columns) = first_rows.map_or((0..all, 0..all), |rows| (0..rows, rows..all));
        if rows.is_empty() || columns.is_empty() {
            let cause = "a rectangular kernel needs at least one row on each side";
            return Err(Error::Data(cause.into()));
        }
        Ok(Self { rows, columns, least: f64::MAX, greatest: f64::MIN, largest_stderr: 0.0 })
    }

    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len())
    }

    fn ranges(&self) -> [Range<usize>; 2] {
        [self.rows.clone(), self.columns.clone()]
    }

    fn take(&mut self, tile: Tile<'_>) {
        for &entry in tile.ntk.col_iter().flat_map(|column| column.iter()) {
            (self.least, self.greatest) = (self.least.min(entry), self.greatest.max(entry));
        }
        self.largest_stderr = self.largest_stderr.max(tile.stderr.norm_max());
    }

    /// The report once all tiles are taken, with empty matrices.
    fn report(&self, estimate: &Estimate) -> KernelReport {
        let Self { ref rows, least, greatest, largest_stderr, .. } = *self;
        // A block off the diagonal can be zero in a kernel that is not, and a zero can be certain.
        let is_square = *rows == self.columns;
        let is_zero = is_square && [least, greatest] == [0.0; 2] && largest_stderr > 0.0;
        let is_constant = is_square
            && rows.len() > 1
            && estimate.underflow().is_none()
            && greatest - least <= ROUNDING * greatest
            && !varies_beneath_a_bias(estimate);
        let found = is_constant.then_some(gp_mean::Warning::ConstantKernel);
        let warnings = match Warning::unknown_error(estimate) {
            // What was found in such a kernel says nothing about the true one.
            Some(unknown) => vec![unknown],
            None => Warning::about_kernel(estimate.samples(), is_zero, found),
        };
        KernelReport {
            header: Header::of(estimate),
            outputs: estimate.outputs(),
            ntk: Mat::new(),
            stderr: Mat::new(),
            mean: estimate.mean()[rows.clone()].to_vec(),
            mean_stderr: estimate.mean_stderr()[rows.clone()].to_vec(),
            covariance: Mat::new(),
            covariance_stderr: Mat::new(),
            guarantee: GuaranteeReport::of(estimate),
            warnings,
        }
    }
}

/// Whether the first rows show that a kernel only reads as constant, since rounding has lost it
/// beside the 1 of a bias.
fn varies_beneath_a_bias(estimate: &Estimate) -> bool {
    const INPUTS: usize = 256;
    let Ok(prior) = estimate.clone().into_prior(estimate.inputs().min(INPUTS)) else {
        return false;
    };
    let Some(Ok(rest)) = prior.bias().map(|bias| bias.rest().train()) else { return false };
    let range = rest.as_ref().min().zip(rest.as_ref().max());
    range.is_some_and(|(least, most)| most - least > ROUNDING * most)
}

/// The empirical Bernstein bound that a run reached, beside the paper's count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct GuaranteeReport {
    /// The bound, whose fields it shows as its own.
    #[deref]
    #[serde(flatten)]
    pub reached: Guarantee,
    /// The samples that the corrected Theorem 3 asks for, to bring one entry within the same ε.
    /// It is `None` if that count is not finite, as for an exact kernel.
    pub paper_samples: Option<f64>,
}

impl GuaranteeReport {
    pub(crate) fn of(estimate: &Estimate) -> Option<Self> {
        estimate.guarantee().map(|reached| Self {
            reached,
            paper_samples: estimate.scale().entry_samples(reached.epsilon, reached.delta).ok(),
        })
    }
}
