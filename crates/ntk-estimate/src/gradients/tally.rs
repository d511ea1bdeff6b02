//! Sums of sampled kernels in fixed point, so that the order of adding cannot matter.

use clifford_sim::sliced::Simd;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A value at the end of its range becomes this integer.
const FULL_SCALE: f64 = (1u64 << 61) as f64;

/// The value and the gradient at every input, for one draw of θ.
pub(super) struct Sample {
    values: Vec<f64>,
    /// One row for each parameter that has a derivative somewhere, with a column for each input.
    slopes: Vec<f64>,
}

impl Sample {
    pub(super) fn new<'a>(inputs: impl Iterator<Item = (f64, &'a [(usize, f64)])> + Clone) -> Self {
        let values: Vec<f64> = inputs.clone().map(|(value, _)| value).collect();
        let mut parameters: Vec<usize> =
            inputs.clone().flat_map(|(_, slopes)| slopes).map(|slope| slope.0).collect();
        parameters.sort_unstable();
        parameters.dedup();
        let mut slopes = vec![0.0; parameters.len() * values.len()];
        for (input, (_, derivatives)) in inputs.enumerate() {
            for &(parameter, slope) in derivatives {
                slopes[parameters.partition_point(|&other| other < parameter) * values.len()
                    + input] = slope;
            }
        }
        Self { values, slopes }
    }
}

/// Sums over the samples of one batch. Matrices are lower triangles, row by row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) count: u64,
    pub(super) ntk: Vec<i128>,
    /// Products of values less their centres.
    pub(super) products: Vec<i128>,
    pub(super) values: Vec<i128>,
    /// Squares of the kernel's diagonal.
    pub(super) squares: Vec<i128>,
}

/// Sample j goes to batch j mod the number of batches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GradientTally {
    /// For each row, its place among the inputs that differ.
    pub(super) places: Vec<usize>,
    /// What is taken off each input's values: the mean itself, if `centred`.
    pub(super) centres: Vec<f64>,
    pub(super) centred: bool,
    /// No entry of one sample's kernel is larger.
    pub(super) ntk_range: f64,
    /// No value is further from its centre.
    pub(super) value_range: f64,
    pub(super) batches: Vec<Batch>,
}

/// The worth of 1 in the fixed-point form of numbers up to `range`. It is a power of two.
pub(super) fn unit(range: f64) -> f64 {
    let exponent = range.max(1e-280).to_bits() & 0x7ff << 52;
    2.0 * f64::from_bits(exponent) / FULL_SCALE
}

impl GradientTally {
    pub(crate) fn new(
        places: Vec<usize>,
        (centres, centred): (Vec<f64>, bool),
        [ntk_range, value_range]: [f64; 2],
        memory: u64,
    ) -> Result<Self, Error> {
        let (inputs, entries) = (centres.len(), centres.len() * (centres.len() + 1) / 2);
        let batches = if inputs <= 512 { 64 } else { 16 };
        // A checkpoint or an estimate holds the sums a second time.
        let needed = 2 * batches as u64 * 2 * entries as u64 * size_of::<i128>() as u64;
        if needed > memory {
            return Err(Error::Memory {
                what: "the sums for this many rows",
                needed,
                budget: memory,
            });
        }
        let zeros = |length| vec![0; length];
        let batch = |_| Batch {
            count: 0,
            ntk: zeros(entries),
            products: zeros(entries),
            values: zeros(inputs),
            squares: zeros(inputs),
        };
        Ok(Self {
            places,
            centres,
            centred,
            ntk_range,
            value_range,
            batches: (0..batches).map(batch).collect(),
        })
    }

    /// Adds samples, each given by its number and by what `compute` makes it from.
    pub(super) fn add_samples<T: Sync + Send>(
        &mut self,
        samples: impl Iterator<Item = (u64, T)>,
        simd: Simd,
        compute: impl Fn(&T) -> Result<Sample, Error> + Sync,
    ) -> Result<(), Error> {
        let mut queues: Vec<Vec<T>> = self.batches.iter().map(|_| Vec::new()).collect();
        samples.for_each(|(number, source)| {
            queues[(number % self.batches.len() as u64) as usize].push(source)
        });
        let (centres, ranges) = (&self.centres, [self.ntk_range, self.value_range]);
        let busy = self.batches.iter_mut().zip(queues).filter(|(_, queue)| !queue.is_empty());
        busy.collect::<Vec<_>>().into_par_iter().try_for_each(|(batch, queue)| {
            queue.iter().try_for_each(|source| {
                let sample = compute(source)?;
                simd.run(
                    #[inline(always)]
                    || batch.add(&sample, centres, ranges),
                );
                Ok(())
            })
        })
    }

    /// Whether a tally from a file is one that `samples` samples on `rows` rows can give.
    pub(crate) fn is_valid(&self, rows: usize, samples: u64) -> bool {
        let inputs = self.centres.len();
        let fits = |batch: &Batch| {
            let lengths =
                [&batch.ntk, &batch.products, &batch.values, &batch.squares].map(Vec::len);
            let mut sums =
                [&batch.ntk, &batch.products, &batch.values, &batch.squares].into_iter().flatten();
            lengths == [inputs * (inputs + 1) / 2, inputs * (inputs + 1) / 2, inputs, inputs]
                && sums.all(|sum| sum.unsigned_abs() <= u128::from(batch.count) << 62)
        };
        self.places.len() == rows
            && self.places.iter().all(|&place| place < inputs)
            && self.centres.iter().all(|centre| centre.abs() <= 1e51)
            && (0.0..1e150).contains(&self.ntk_range)
            && (0.0..1e51).contains(&self.value_range)
            && !self.batches.is_empty()
            && self.batches.iter().all(fits)
            && self.batches.iter().map(|batch| u128::from(batch.count)).sum::<u128>()
                == samples.into()
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        let shape = |tally: &Self| {
            (
                tally.centres.len(),
                tally.batches.len(),
                unit(tally.ntk_range),
                unit(tally.value_range),
            )
        };
        self.places == other.places && shape(self) == shape(other)
    }

    /// Adds the sums of a tally that [`matches`](Self::matches).
    pub(crate) fn add(&mut self, other: &Self) {
        for (batch, other) in self.batches.iter_mut().zip(&other.batches) {
            batch.count += other.count;
            let mine = [&mut batch.ntk, &mut batch.products, &mut batch.values, &mut batch.squares];
            let theirs = [&other.ntk, &other.products, &other.values, &other.squares];
            mine.into_iter()
                .flatten()
                .zip(theirs.into_iter().flatten())
                .for_each(|(sum, more)| *sum += more);
        }
    }

    /// The bound B on one sample's entries, and the largest mean square of a diagonal entry.
    pub(crate) fn spread(&self, samples: u64) -> (f64, f64) {
        let total =
            |input: usize| self.batches.iter().map(|batch| batch.squares[input]).sum::<i128>();
        let largest = (0..self.centres.len()).map(total).max().unwrap_or(0);
        (self.ntk_range, largest as f64 * unit(self.ntk_range.powi(2)) / samples as f64)
    }
}

impl Batch {
    /// The products are plain loops, which give the same bits at every SIMD width.
    #[inline(always)]
    fn add(&mut self, sample: &Sample, centres: &[f64], [ntk_range, value_range]: [f64; 2]) {
        let [to_ntk, to_square, to_value, to_product] =
            [ntk_range, ntk_range.powi(2), value_range, value_range.powi(2)]
                .map(|range| 1.0 / unit(range));
        let values: Vec<f64> =
            sample.values.iter().zip(centres).map(|(value, centre)| value - centre).collect();
        let mut entries = vec![0.0; values.len()];
        let mut start = 0;
        for (row, &value) in values.iter().enumerate() {
            let entries = &mut entries[..=row];
            entries.fill(0.0);
            for slopes in sample.slopes.chunks_exact(values.len()) {
                let slope = slopes[row];
                if slope != 0.0 {
                    for (entry, other) in entries.iter_mut().zip(slopes) {
                        *entry += slope * other;
                    }
                }
            }
            for (sum, entry) in self.ntk[start..].iter_mut().zip(&*entries) {
                *sum += i128::from((entry * to_ntk) as i64);
            }
            for (sum, other) in self.products[start..].iter_mut().zip(&values[..=row]) {
                *sum += i128::from((value * other * to_product) as i64);
            }
            self.values[row] += i128::from((value * to_value) as i64);
            self.squares[row] += i128::from((entries[row].powi(2) * to_square).ceil() as i64);
            start += row + 1;
        }
        self.count += 1;
    }
}
