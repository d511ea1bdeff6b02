//! How a kernel's errors are measured, and what its features cost.

use std::ops::Range;

use ntk_engines::{Cost, Error, Purpose, Solution, stream};
use rand::Rng;

/// Up to this many rows, the errors are measured on the whole matrix. More are cut into strips of
/// this many, so that the cost is in proportion to the rows.
const WHOLE: usize = 64;
const STRIP: usize = 16;

/// If rows times features are more than this, only a random part of the strips is looked at, but
/// never fewer than these.
const MOST_VALUES: usize = 50_000_000;
const FEWEST_STRIPS: usize = 64;

/// What a feature costs: operations for itself and for each pair of rows, and bytes.
pub(crate) const FEATURE: f64 = 300.0;
pub(crate) const FEATURE_PRODUCT: f64 = 0.005;
pub(crate) const FEATURE_BYTES: f64 = 1500.0;

/// A block of the kernel that stands for so many `copies` of its size.
pub(crate) struct Watched {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
    copies: f64,
}

/// Blocks that stand for the whole kernel: each strip with itself, and with a random other one.
pub(crate) fn watched(solution: &dyn Solution) -> Vec<Watched> {
    let rows = solution.mean().values.len();
    let rows = if solution.is_slow_to_read() { rows.min(WHOLE) } else { rows };
    if rows <= WHOLE {
        return vec![Watched { rows: 0..rows, columns: 0..rows, copies: 1.0 }];
    }
    let mut strips = Vec::from_iter(qntk_kernel::dense::strips(0..rows, STRIP));
    let (mut random, others) = (stream(0, Purpose::Probes, 1, 0), (strips.len() - 1) as f64);
    strips.sort_by_cached_key(|_| random.next_u64());
    strips.truncate((MOST_VALUES / (STRIP * solution.features()).max(1)).max(FEWEST_STRIPS));
    let blocks = |(own, next): (&Range<usize>, &Range<usize>)| {
        [(own, 1.0), (next, others)].map(|(columns, copies)| Watched {
            rows: own.clone(),
            columns: columns.clone(),
            copies,
        })
    };
    strips.iter().zip(strips.iter().cycle().skip(1)).flat_map(blocks).collect()
}

/// The rms error of K over its rms entry. It is infinite if nothing has been seen or an error is
/// unknown, and zero if K is certain.
pub(crate) fn measure(solution: &dyn Solution) -> Result<f64, Error> {
    if solution.has_unknown_error() {
        return Ok(f64::INFINITY);
    }
    let magnified = solution.magnified();
    let solution = magnified.as_deref().unwrap_or(solution);
    let (mut error, mut size) = (0.0, 0.0);
    for Watched { rows, columns, copies } in watched(solution) {
        let block = solution.block(rows, columns)?;
        error = f64::hypot(error, copies.sqrt() * block.stderr.norm_l2());
        size = f64::hypot(size, copies.sqrt() * block.ntk.norm_l2());
        // The errors of a result that is not exact have a floor in every entry.
        if error == 0.0 {
            return Ok(0.0);
        }
    }
    Ok(error / size)
}

/// With real-valued inputs, the first samples may meet this many times the features of their [`Cost`].
const UNDERCOUNT: f64 = 2.0;

/// Fewer samples than this say too little of their own error.
const FEWEST_SAMPLES: u64 = 8;

/// The samples of a pilot run: the `usual` ones, or fewer whole `block`s if those of this cost `each`
/// would take more time, or bring more features, than there is `room` for.
pub(crate) fn pilot_samples(usual: u64, block: u64, each: Cost, room: Cost) -> u64 {
    let fitting = room.bytes as f64 / (UNDERCOUNT * FEATURE_BYTES * each.features);
    let affordable = fitting.min(room.operations / each.operations) as u64;
    usual.min((affordable / block * block).max(block).max(FEWEST_SAMPLES))
}
