//! A few draws on a few rows, which tell how large the tapes must be and how far the draws scatter.
//!
//! Over many draws the chance in what a tape drops averages out. The bias that is left of a kernel
//! falls by some ratio from one size to the next, so the last change extrapolates to it. That ratio is
//! the larger of two: of the scores that are dropped, and of the squared changes of the gradients.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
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

/// With fewer words than this, the smaller tapes hold too little to show a trend.
const FEWEST_WORDS: usize = 64;

/// The words stop growing before one draw takes more operations than this, a fifth of a second.
const MOST_A_DRAW: f64 = 2e7;

/// The factor on an extrapolated bias, and what a change may then be multiplied by.
const MARGIN: f64 = 1.5;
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
    fn of(networks: &[Vec<Evaluation>]) -> Result<Self> {
        let kernel = |rows: &Vec<Evaluation>| {
            let jacobian =
                Mat::from_fn(rows.len(), rows[0].gradient.len(), |row, at| rows[row].gradient[at]);
            Ok(dense::product(jacobian.as_ref(), jacobian.transpose())?)
        };
        networks.iter().map(kernel).collect::<Result<_>>().map(Self)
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

/// The variance of one network's kernel over the square of K, from an exact simulator.
pub(super) fn variance(problem: &Problem, simulator: &Propagation) -> Result<f64> {
    let (rows, cost) = (problem.some_rows(ROWS), simulator.cost());
    let draws = ((MOST_OPERATIONS / (ROWS as f64 * cost.operations)) as u64)
        .clamp(*DRAWS.start(), *DRAWS.end());
    let draw = |number| simulator.gradients(&problem.draw(number), &rows);
    let networks = || (0..draws).into_par_iter().map(draw).collect::<Result<Vec<_>, _>>();
    Ok(Kernels::of(&problem.memory().install(cost.bytes, networks)??)?.variance())
}

/// What tapes of one size give.
struct Level {
    networks: Vec<Vec<Evaluation>>,
    dropped: f64,
    has_dropped: bool,
    /// As in [`Sizes`].
    a_draw: f64,
    a_row: f64,
}

impl Level {
    fn new(problem: &Problem, simulator: &Propagation, words: usize) -> Result<Self> {
        problem.report(0, 0)?;
        let rows = problem
            .anchor
            .as_ref()
            .map_or_else(|| problem.some_rows(ROWS), |anchor| anchor.some_training_rows(ROWS));
        let draw = |number| simulator.truncated_gradients(&problem.draw(number), [&rows; 2], words);
        let networks =
            || (0..TRUNCATED_DRAWS).into_par_iter().map(draw).collect::<Result<Vec<_>, _>>();
        let networks = problem.memory().install(simulator.cost().bytes, networks)??;
        let count = networks.len() as f64;
        Ok(Self {
            dropped: networks.iter().filter_map(|each| each.dropped).sum(),
            has_dropped: networks.iter().any(|each| each.dropped.is_some()),
            a_draw: networks.iter().map(|each| each.recording).sum::<f64>() / count,
            a_row: networks.iter().map(|each| each.a_row).sum::<f64>() / count,
            networks: networks.into_iter().map(|each| each.rows).collect(),
        })
    }

    /// The sum of the squared differences of their derivatives.
    fn squared_change(&self, other: &Self) -> f64 {
        let [mine, theirs] = [self, other]
            .map(|level| level.networks.iter().flatten().flat_map(|row| &row.gradient));
        mine.zip(theirs).map(|(mine, theirs)| (mine - theirs).powi(2)).sum()
    }
}

/// The least sizes whose bias is small beside the precision, or beside the noise of the draws that
/// can be afforded.
pub(super) fn sizes(problem: &Problem, simulator: &Propagation) -> Result<Arc<Sizes>> {
    let (joint, _) = problem.joint()?;
    joint.compiled(|| {
        let (mut words, mut extrapolation) = (problem.request.words.unwrap_or(FIRST_WORDS), 0.0);
        if words < FEWEST_WORDS {
            return Err(Error::Setting(format!(
                "Pauli propagation must truncate here, as it holds {} qubits at a time, and cannot tell the \
                 error of so few words; give the setting `words` at least {FEWEST_WORDS}",
                simulator.width()
            )));
        }
        for band in simulator.bands() {
            let subject = format!("the kernel of its terms on up to {} qubits", band.longest_term());
            let own = search(problem, &band, words, UNSETTLED, subject)?;
            (words, extrapolation) = (own.fine, own.extrapolation.max(extrapolation));
        }
        let whole = search(problem, simulator, words, problem.request.precision / 2.0, "the kernel".into())?;
        Ok(Sizes { extrapolation: whole.extrapolation.max(extrapolation), ..whole })
    })
}

/// Doubles the `words` until the bias is at most the share `wanted` of the kernel, or cannot be seen. A
/// refusal calls that kernel the `subject`.
fn search(
    problem: &Problem,
    simulator: &Propagation,
    mut words: usize,
    wanted: f64,
    subject: String,
) -> Result<Sizes> {
    let (request, mut levels) = (&problem.request, BTreeMap::new());
    loop {
        let sizes = [words, words / COARSER, words / COARSER.pow(2)];
        for words in sizes {
            if let Entry::Vacant(new) = levels.entry(words) {
                new.insert(Level::new(problem, simulator, words)?);
            }
        }
        let [fine, coarse, coarsest] = sizes.map(|words| &levels[&words]);
        let ratio = share(fine.dropped, coarse.dropped)
            .max(share(fine.squared_change(coarse), coarse.squared_change(coarsest)));
        let still_to_come = share(ratio, (1.0 - ratio).max(0.0));
        let sizes = Sizes {
            fine: sizes[0],
            coarse: sizes[1],
            extrapolation: (MARGIN * still_to_come)
                .clamp(*EXTRAPOLATIONS.start(), *EXTRAPOLATIONS.end()),
            a_draw: fine.a_draw + coarse.a_draw,
            a_row: fine.a_row + coarse.a_row,
        };
        let kernels = Kernels::of(&fine.networks)?;
        let kernel = kernels.mean();
        // A kernel of zero shows nothing of what was dropped.
        let change = match kernel.norm_l2() {
            0.0 if fine.has_dropped => 1.0,
            0.0 => 0.0,
            size => (&kernel - Kernels::of(&coarse.networks)?.mean()).norm_l2() / size,
        };
        let operations = sizes.a_draw + sizes.a_row * problem.deciding_rows() as f64;
        let draws = request.samples.map_or(WORK_LIMIT / operations, |samples| samples as f64);
        let (bias, noise) = (sizes.extrapolation * change, (kernels.variance() / draws).sqrt());
        let is_last = request.words.is_some() || 2.0 * fine.a_draw > MOST_A_DRAW;
        if bias <= UNSETTLED && (is_last || bias <= noise.max(wanted)) {
            return Ok(sizes);
        }
        if is_last {
            return Err(Error::Unsettled { width: simulator.width(), words, subject, change });
        }
        words *= 2;
    }
}
