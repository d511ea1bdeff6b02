//! Means and standard errors from the batches of a tally.

use std::ops::Range;

use qntk_kernel::{Deviation, Mat, MatRef, dense};
use serde::{Deserialize, Serialize};

use super::sums::{Batch, Sums, triangle, unit};
use crate::statistics::{rests_on_few_draws, unseen_stderr};
use crate::{Matrices, Mean, Result, Solution};

/// Batches that scatter by less than this share of their range differ only by rounding.
const ROUNDING: f64 = 1e-17;

/// From this many effective draws on, 95% intervals hold the truth nine times in ten even where the
/// draws span orders of magnitude.
const ENOUGH_DRAWS: f64 = 30.0;

/// The sums of walks count in units this many times smaller than those of networks, since their
/// ranges lie further above their values.
pub(crate) const FINER_FOR_WALKS: f64 = 256.0;

/// The most walks in a sample.
pub(crate) const MAX_WALKS: u64 = 1 << 24;

/// What a sample is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    /// The gradients and values of one network.
    Networks,
    /// Many walks.
    Walks(WalkSample),
}

impl Source {
    /// Whether a sample takes every walk, and so does not scatter.
    pub(crate) fn is_exact(self) -> bool {
        matches!(self, Self::Walks(WalkSample { product_step: 0.0, .. }))
    }
}

/// The size of a sample of walks.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct WalkSample {
    pub(crate) walks: u64,
    /// About what one walk adds to K, and to K₀. Both are zero if it takes all walks there are.
    pub(crate) ntk_step: f64,
    pub(crate) product_step: f64,
}

/// How far an input's mean lies from its centre, and each batch's deviation from that.
#[derive(Clone, Debug)]
struct Shift {
    mean: f64,
    deviations: Vec<f64>,
}

/// What the scatter of an input's batches says of its errors, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tail {
    /// It gives them.
    Light,
    /// Rare draws matter, but the most that they could add is small beside the largest K(x, x).
    Bounded,
    /// It is not small, so the errors are unknown.
    Unknown,
}

/// A finished tally, with at least one sample.
#[derive(Clone, Debug)]
pub(crate) struct Batches {
    tally: Sums,
    source: Source,
    samples: f64,
    /// The [`rare_draw`](super::saturation::rare_draw) of the model.
    rare_draw: f64,
    /// One of both for each distinct input.
    shifts: Vec<Shift>,
    tails: Vec<Tail>,
    mean: Mean,
}

impl Batches {
    pub(crate) fn new(mut tally: Sums, source: Source, rare_draw: f64) -> Self {
        tally.batches.retain(|batch| batch.count > 0);
        let samples = tally.batches.iter().map(|batch| batch.count as f64).sum();
        let (shifts, tails, mean) = (Vec::new(), Vec::new(), Mean::exact(Vec::new()));
        let mut batches = Self { tally, source, samples, rare_draw, shifts, tails, mean };
        let shift = |input: usize| {
            let unit =
                if batches.tally.centred { 0.0 } else { batches.unit(batches.tally.value_range) };
            let (mean, deviations) = batches.average(unit, move |batch| batch.values[input]);
            Shift { mean, deviations: deviations.collect() }
        };
        batches.shifts = (0..batches.tally.centres.len()).map(shift).collect();
        batches.tails = batches.tails();
        batches.mean = batches.mean_of_rows();
        batches
    }

    /// Judges each input by its K(x, x), to which no draw adds less than zero.
    fn tails(&self) -> Vec<Tail> {
        let diagonal = |input: usize| {
            let (unit, entry) = (self.unit(self.tally.ntk_range), triangle(input) + input);
            let (mean, deviations) = self.average(unit, move |batch| batch.ntk[entry]);
            (mean, deviations.fold(0.0, f64::hypot))
        };
        let diagonal = Vec::from_iter((0..self.shifts.len()).map(diagonal));
        let largest = diagonal.iter().map(|entry| entry.0).fold(0.0, f64::max);
        let unseen = unseen_stderr(self.largest_draw(), self.samples);
        let tail = |&(mean, stderr): &(f64, f64)| {
            if rests_on_few_draws(mean, stderr, self.samples, ENOUGH_DRAWS) {
                let is_small = unseen.max(stderr) * ENOUGH_DRAWS.sqrt() <= largest;
                if is_small { Tail::Bounded } else { Tail::Unknown }
            } else if self.rare_draw > 0.0 {
                // Rare draws may hide beside a part that is common, with up to two such errors.
                if 2.0 * unseen <= largest { Tail::Bounded } else { Tail::Unknown }
            } else {
                Tail::Light
            }
        };
        diagonal.iter().map(tail).collect()
    }

    /// About the most that a draw which has not come would add to K.
    fn largest_draw(&self) -> f64 {
        if self.rare_draw > 0.0 { self.rare_draw } else { self.tally.ntk_range }
    }

    /// A standard error, with room for the draws up to `range` that a `tail` may hide.
    fn widened(&self, stderr: f64, tail: Tail, range: f64) -> f64 {
        match tail {
            Tail::Bounded => stderr.hypot(unseen_stderr(range, self.samples)),
            Tail::Unknown if range > 0.0 => f64::INFINITY,
            Tail::Light | Tail::Unknown => stderr,
        }
    }

    fn unit(&self, range: f64) -> f64 {
        match self.source {
            Source::Networks => unit(range),
            Source::Walks(_) => unit(range) / FINER_FOR_WALKS,
        }
    }

    /// The mean of a sum, and for each batch a deviation. Their squares add up to its variance.
    fn average(&self, unit: f64, sum: impl Fn(&Batch) -> i128) -> (f64, impl Iterator<Item = f64>) {
        let batches = &self.tally.batches;
        let mean = batches.iter().map(&sum).sum::<i128>() as f64 / self.samples;
        let count = batches.len() as f64;
        let scale = unit * (count / (count - 1.0).max(1.0)).sqrt() / self.samples;
        let deviation =
            move |batch: &Batch| scale * (sum(batch) as f64 - batch.count as f64 * mean);
        (unit * mean, batches.iter().map(deviation))
    }

    /// The standard error of a quantity within `range`, to which one walk adds about `step`.
    ///
    /// The batches say nothing of what no sample has met. For networks that matters only where they
    /// agree to rounding. Nor do they show that each sample of walks is cut down to whole units.
    fn stderr(&self, deviations: impl Iterator<Item = f64>, range: f64, step: Option<f64>) -> f64 {
        let stderr = deviations.fold(0.0, |sum, deviation| sum + deviation * deviation).sqrt();
        match step {
            Some(0.0) => 0.0,
            // A single batch has no scatter to show.
            Some(step) if self.tally.batches.len() > 1 => {
                stderr.max(unseen_stderr(step, self.samples)).max(self.unit(range))
            }
            None if stderr > ROUNDING * range => stderr,
            Some(_) | None => unseen_stderr(range, self.samples),
        }
    }

    fn mean_of_rows(&self) -> Mean {
        let range = if self.tally.centred { 0.0 } else { self.tally.value_range };
        let at = |&place: &usize| {
            let Shift { mean: shift, deviations } = &self.shifts[place];
            let stderr = self.stderr(deviations.iter().copied(), range, None);
            (self.tally.centres[place] + shift, self.widened(stderr, self.tails[place], range))
        };
        let (values, stderr) = self.tally.places.iter().map(at).unzip();
        Mean { values, stderr }
    }

    /// The places of two rows, and of their entry in a lower triangle.
    fn locate(&self, row: usize, column: usize) -> (usize, usize, usize) {
        let (a, b) = (self.tally.places[row], self.tally.places[column]);
        let (high, low) = (a.max(b), a.min(b));
        (high, low, triangle(high) + low)
    }
}

impl Solution for Batches {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn has_unknown_error(&self) -> bool {
        self.tails.contains(&Tail::Unknown)
    }

    fn bytes(&self) -> u64 {
        let triangles = |batch: &Batch| 2 * size_of_val(&batch.ntk[..]) as u64;
        self.tally.batches.iter().map(triangles).sum()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        let mut block = Matrices::zeros(rows.len(), columns.len())?;
        let (ntk_range, product_range) = (self.tally.ntk_range, self.tally.value_range.powi(2));
        // The product of two sampled means is too large by their covariance. For networks that is
        // a share of the result. For walks it is taken from the batches.
        let (ntk_step, product_step, unbiased) = match self.source {
            Source::Networks if self.tally.centred => (None, None, 1.0),
            Source::Networks => (None, None, self.samples / (self.samples - 1.0).max(1.0)),
            Source::Walks(sample) => (Some(sample.ntk_step), Some(sample.product_step), 1.0),
        };
        let corrects_means = product_step.is_some() && !self.tally.centred;
        for (i, row) in rows.enumerate() {
            for (j, column) in columns.clone().enumerate() {
                let (a, b, entry) = self.locate(row, column);
                let (ntk, deviations) =
                    self.average(self.unit(ntk_range), |batch| batch.ntk[entry]);
                block.ntk[(i, j)] = ntk;
                let tail = self.tails[a].max(self.tails[b]);
                let stderr = self.stderr(deviations, ntk_range, ntk_step);
                block.stderr[(i, j)] = self.widened(stderr, tail, self.largest_draw());

                let (product, deviations) =
                    self.average(self.unit(product_range), |batch| batch.products[entry]);
                let Shift { mean: mean_a, deviations: off_a } = &self.shifts[a];
                let Shift { mean: mean_b, deviations: off_b } = &self.shifts[b];
                let deviations = deviations.zip(off_a.iter().zip(off_b));
                let deviations =
                    deviations.map(|(off, (a, b))| unbiased * (off - mean_a * b - mean_b * a));
                block.covariance[(i, j)] = unbiased * (product - mean_a * mean_b);
                if corrects_means {
                    block.covariance[(i, j)] +=
                        off_a.iter().zip(off_b).map(|(a, b)| a * b).sum::<f64>();
                }
                let stderr = self.stderr(deviations, product_range, product_step);
                // K₀ does not grow with the derivative of an angle, as K does.
                let range = product_range.min(self.largest_draw());
                block.covariance_stderr[(i, j)] = self.widened(stderr, tail, range);
            }
        }
        Ok(block)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        let (rows, batches) = (self.tally.places.len(), &self.tally.batches);
        dense::check_size(rows, vectors.nrows())?;
        let count = batches.len() as f64;
        let scale = self.unit(self.tally.ntk_range) * (count / (count - 1.0).max(1.0)).sqrt()
            / self.samples;
        let means: Vec<f64> = (0..batches[0].ntk.len())
            .map(|entry| self.average(1.0, |batch| batch.ntk[entry]).0)
            .collect();
        let deviation = |(number, batch): (usize, &Batch)| {
            let matrix = Mat::from_fn(rows, vectors.nrows(), |row, column| {
                let (.., entry) = self.locate(row, column);
                scale * (batch.ntk[entry] as f64 - batch.count as f64 * means[entry])
            });
            let of_mean = |&place: &usize| self.shifts[place].deviations[number];
            let mean = self.tally.places.iter().map(of_mean).collect();
            Ok(Deviation::new(dense::product(matrix.as_ref(), vectors)?, mean))
        };
        batches.iter().enumerate().map(deviation).collect()
    }
}
