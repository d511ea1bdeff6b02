//! A few draws on a few rows, which tell how large the tapes must be and how far the draws scatter.
//!
//! Over many draws the chance in what a tape drops averages out. The bias that is left of a kernel is
//! in proportion to the score that was dropped, so the change between two sizes extrapolates to it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use qnn_sim::{Evaluation, Propagation, Simulator};
use qntk_kernel::{Mat, dense};
use rayon::prelude::*;

use crate::{Error, Problem, Result, WORK_LIMIT};

const ROWS: usize = 8;

/// The draws on an exact tape, unless they would take more operations than this.
const DRAWS: RangeInclusive<u64> = 4..=32;
const MOST_OPERATIONS: f64 = 5e7;

/// If fewer than this share of the draws carry the kernel, larger ones are still to come.
const RARE: f64 = 0.125;

/// The draws on truncated tapes of each size, and the words of the first that may give a kernel. They
/// double from there.
const TRUNCATED_DRAWS: u64 = 12;
const FIRST_WORDS: usize = 256;

/// The tape that one is compared with has this many times fewer words.
const COARSER: usize = 4;

/// The words stop growing before one draw takes more operations than this, a fifth of a second.
const MOST_A_DRAW: f64 = 2e7;

/// The factor on an extrapolated bias, and what a change may then be multiplied by.
const MARGIN: f64 = 2.0;
pub(super) const EXTRAPOLATIONS: RangeInclusive<f64> = 0.5..=20.0;

/// A bias above this share of the kernel cannot be told from what has not settled.
const UNSETTLED: f64 = 0.3;

/// The tapes of each draw.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    /// The words of the one that gives the kernel, and of the one that it is compared with.
    pub(super) fine: usize,
    pub(super) coarse: usize,
    /// The bias of the first is about this many times their difference.
    pub(super) extrapolation: f64,
    /// The operations of both: to record them, and for each row.
    pub(super) a_draw: f64,
    pub(super) a_row: f64,
}

/// The kernels of some networks on the pilot's rows.
struct Kernels(Vec<Mat<f64>>);

impl Kernels {
    fn of(networks: impl Iterator<Item = Vec<Evaluation>>) -> Result<Self> {
        let kernel = |rows: Vec<Evaluation>| {
            let jacobian =
                Mat::from_fn(rows.len(), rows[0].gradient.len(), |row, at| rows[row].gradient[at]);
            Ok(dense::product(jacobian.as_ref(), jacobian.transpose())?)
        };
        networks.map(kernel).collect::<Result<_>>().map(Self)
    }

    fn mean(&self) -> Mat<f64> {
        self.0[1..].iter().fold(self.0[0].clone(), |sum, kernel| sum + kernel) / self.0.len() as f64
    }

    /// The variance of one, over the square of their mean.
    fn variance(&self) -> f64 {
        let (mean, count) = (self.mean(), self.0.len() as f64);
        let square = |kernel: &Mat<f64>| share((kernel - &mean).norm_l2(), mean.norm_l2()).powi(2);
        let variance = self.0.iter().map(square).sum::<f64>() / (count - 1.0);
        if RARE * variance >= 1.0 { variance * count } else { variance }
    }
}

/// Nothing is no share of nothing.
fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

fn rows(problem: &Problem) -> Vec<usize> {
    let (all, count) = (problem.bound.rows(), problem.bound.rows().min(ROWS));
    (0..count).map(|place| place * all / count).collect()
}

/// The variance of one network's kernel over the square of K, from an exact simulator.
pub(super) fn variance(problem: &Problem, simulator: &Propagation) -> Result<f64> {
    let (rows, cost) = (rows(problem), simulator.cost());
    let draws = ((MOST_OPERATIONS / (ROWS as f64 * cost.operations)) as u64)
        .clamp(*DRAWS.start(), *DRAWS.end());
    let draw = |number| simulator.gradients(&problem.draw(number), &rows);
    let networks = || (0..draws).into_par_iter().map(draw).collect::<Result<Vec<_>, _>>();
    Ok(Kernels::of(problem.memory().install(cost.bytes, networks)??.into_iter())?.variance())
}

/// What tapes of one size give.
struct Level {
    words: usize,
    kernels: Kernels,
    dropped: f64,
    /// As in [`Sizes`].
    a_draw: f64,
    a_row: f64,
}

impl Level {
    fn new(problem: &Problem, simulator: &Propagation, words: usize) -> Result<Self> {
        problem.report(0, 0)?;
        let rows = rows(problem);
        let draw = |number| simulator.truncated_gradients(&problem.draw(number), &rows, words);
        let networks =
            || (0..TRUNCATED_DRAWS).into_par_iter().map(draw).collect::<Result<Vec<_>, _>>();
        let networks = problem.memory().install(simulator.cost().bytes, networks)??;
        let count = networks.len() as f64;
        Ok(Self {
            words,
            dropped: networks.iter().filter_map(|each| each.dropped).sum(),
            a_draw: networks.iter().map(|each| each.recording).sum::<f64>() / count,
            a_row: networks.iter().map(|each| each.a_row).sum::<f64>() / count,
            kernels: Kernels::of(networks.into_iter().map(|each| each.rows))?,
        })
    }
}

/// The least sizes whose bias is small beside the precision, or beside the noise of the draws that
/// can be afforded.
pub(super) fn sizes(problem: &Problem, simulator: &Propagation) -> Result<Arc<Sizes>> {
    problem.compiled(|| {
        let (request, level) = (&problem.request, |words| Level::new(problem, simulator, words));
        let (mut words, mut earlier) = (request.words.unwrap_or(FIRST_WORDS), Vec::<Level>::new());
        loop {
            let fewer = (words / COARSER).max(1);
            let known = earlier.iter().position(|level| level.words == fewer);
            let coarse =
                known.map_or_else(|| level(fewer), |place| Ok(earlier.swap_remove(place)))?;
            let fine = level(words)?;
            let left = share(fine.dropped, (coarse.dropped - fine.dropped).max(0.0));
            let sizes = Sizes {
                fine: fine.words,
                coarse: coarse.words,
                extrapolation: (MARGIN * left)
                    .clamp(*EXTRAPOLATIONS.start(), *EXTRAPOLATIONS.end()),
                a_draw: fine.a_draw + coarse.a_draw,
                a_row: fine.a_row + coarse.a_row,
            };
            let kernel = fine.kernels.mean();
            // A kernel of zero shows nothing of what was dropped.
            let change = match kernel.norm_l2() {
                0.0 => 1.0,
                size => (&kernel - coarse.kernels.mean()).norm_l2() / size,
            };
            let operations = sizes.a_draw + sizes.a_row * problem.bound.rows() as f64;
            let draws = request.samples.map_or(WORK_LIMIT / operations, |samples| samples as f64);
            let (bias, noise) =
                (sizes.extrapolation * change, (fine.kernels.variance() / draws).sqrt());
            let is_last = request.words.is_some() || 2.0 * fine.a_draw > MOST_A_DRAW;
            if bias <= UNSETTLED && (is_last || bias <= noise.max(request.precision / 2.0)) {
                return Ok(sizes);
            }
            if is_last {
                return Err(Error::Unsettled {
                    width: simulator.width(),
                    words: fine.words,
                    change,
                });
            }
            earlier.push(fine);
            words *= 2;
        }
    })
}
