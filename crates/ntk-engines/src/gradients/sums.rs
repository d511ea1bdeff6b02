//! Sums of sampled kernels in fixed point, so that the order of adding cannot matter.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ranges::{ntk_range, value_range};
use crate::{MAX_NTK, Problem, Result};

/// The batches whose spread gives the standard errors. With many inputs they are fewer, to save
/// memory.
const BATCHES: usize = 64;
const FEW_BATCHES: usize = 16;
const MANY_INPUTS: usize = 512;

/// Coefficients add up to at most 1e50, so no sound file holds a larger value than this.
const MAX_VALUE: f64 = 1e51;

/// A value at the end of its range becomes at most this integer.
const FULL_SCALE: f64 = (1u64 << 61) as f64;

/// A smaller range counts as this one, whose unit is still a normal number.
const SMALLEST_RANGE: f64 = 1e-280;

/// The bits of an `f64` that hold its exponent.
const EXPONENT: u64 = 0x7ff << 52;

/// The worth of 1 in the fixed-point form of numbers up to `range`. It is a power of two.
pub(crate) fn unit(range: f64) -> f64 {
    2.0 * f64::from_bits(range.max(SMALLEST_RANGE).to_bits() & EXPONENT) / FULL_SCALE
}

/// The entries in the lower triangle of a square matrix, which is also where its row `side` begins.
pub(crate) fn triangle(side: usize) -> usize {
    side * (side + 1) / 2
}

/// Sums over the samples of one batch. Matrices are lower triangles, row by row.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) count: u64,
    pub(crate) ntk: Vec<i128>,
    /// Products of values less their centres.
    pub(crate) products: Vec<i128>,
    pub(crate) values: Vec<i128>,
    /// Squares of the kernel's diagonal.
    pub(crate) squares: Vec<i128>,
}

impl Batch {
    fn new(inputs: usize) -> Self {
        Self {
            count: 0,
            ntk: vec![0; triangle(inputs)],
            products: vec![0; triangle(inputs)],
            values: vec![0; inputs],
            squares: vec![0; inputs],
        }
    }

    fn parts(&self) -> [&[i128]; 4] {
        [&self.ntk, &self.products, &self.values, &self.squares]
    }

    /// Adds the sums of a batch on the same inputs.
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        let mine = [&mut self.ntk, &mut self.products, &mut self.values, &mut self.squares];
        let pairs = mine.into_iter().flatten().zip(other.parts().into_iter().flatten());
        pairs.for_each(|(sum, more)| *sum += more);
    }
}

/// The batches of a run, and what their integers stand for. Sample j goes to batch j mod their number.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sums {
    /// For each row, its place among the inputs that differ.
    pub(crate) places: Vec<usize>,
    /// What is taken off each input's values: the mean itself, if `centred`.
    pub(crate) centres: Vec<f64>,
    pub(crate) centred: bool,
    /// No entry of one network's kernel is larger.
    pub(crate) ntk_range: f64,
    /// No value is further from its centre.
    pub(crate) value_range: f64,
    pub(crate) batches: Vec<Batch>,
}

impl Sums {
    /// The memory for the sums on this many distinct inputs. A checkpoint or an estimate holds
    /// them a second time, and there is a triangle each for K and K₀.
    pub(crate) fn bytes(inputs: usize) -> u64 {
        2 * batch_count(inputs) as u64 * 2 * triangle(inputs) as u64 * size_of::<i128>() as u64
    }

    /// Fails unless the sums on this many distinct inputs fit the problem's memory.
    pub(crate) fn check_memory(problem: &Problem, inputs: usize) -> Result<()> {
        Ok(problem.memory().check("the sums for this many rows", Self::bytes(inputs))?)
    }

    /// Sums of no samples, with a centre for each distinct input.
    pub(crate) fn new(
        problem: &Problem,
        places: Vec<usize>,
        centres: Vec<f64>,
        centred: bool,
    ) -> Result<Self> {
        let inputs = centres.len();
        Self::check_memory(problem, inputs)?;
        Ok(Self {
            places,
            centres,
            centred,
            ntk_range: ntk_range(problem)?,
            value_range: value_range(&problem.bound),
            batches: (0..batch_count(inputs)).map(|_| Batch::new(inputs)).collect(),
        })
    }

    /// Whether the integers of both stand for the same.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let shape = |sums: &Self| {
            (sums.centres.len(), sums.batches.len(), unit(sums.ntk_range), unit(sums.value_range))
        };
        self.places == other.places && shape(self) == shape(other)
    }

    /// Adds sums that [match](Self::matches).
    pub(crate) fn merge(&mut self, other: &Self) {
        self.batches.iter_mut().zip(&other.batches).for_each(|(mine, theirs)| mine.merge(theirs));
    }

    /// Whether `samples` samples on `rows` rows can have given the sums in a file, if each adds no more
    /// than 2 to the power `bits`.
    pub(crate) fn is_valid(&self, rows: usize, samples: u64, bits: u32) -> bool {
        let Self { places, centres, ntk_range, value_range, batches, .. } = self;
        let inputs = centres.len();
        let fits = |batch: &Batch| {
            let is_reachable = |sum: &i128| sum.unsigned_abs() <= u128::from(batch.count) << bits;
            batch.parts().map(<[_]>::len) == [triangle(inputs), triangle(inputs), inputs, inputs]
                && batch.parts().into_iter().flatten().all(is_reachable)
        };
        places.len() == rows
            && places.iter().all(|&place| place < inputs)
            && centres.iter().all(|centre| centre.abs() <= MAX_VALUE)
            && (0.0..MAX_NTK).contains(ntk_range)
            && (0.0..MAX_VALUE).contains(value_range)
            && !batches.is_empty()
            && batches.iter().map(|batch| u128::from(batch.count)).sum::<u128>() == samples.into()
            && batches.iter().all(fits)
    }
}

/// Calls `add` with each sample and the batch that its number gives it, on all threads.
pub(crate) fn distribute<T: Send>(
    batches: &mut [Batch],
    samples: impl Iterator<Item = (u64, T)>,
    add: impl Fn(&mut Batch, &T) -> Result<()> + Sync,
) -> Result<()> {
    let mut queues: Vec<Vec<T>> = batches.iter().map(|_| Vec::new()).collect();
    samples
        .for_each(|(number, sample)| queues[(number % batches.len() as u64) as usize].push(sample));
    let busy = batches.iter_mut().zip(queues).filter(|(_, queue)| !queue.is_empty());
    let busy: Vec<_> = busy.collect();
    busy.into_par_iter()
        .try_for_each(|(batch, queue)| queue.iter().try_for_each(|sample| add(batch, sample)))
}

fn batch_count(inputs: usize) -> usize {
    if inputs <= MANY_INPUTS { BATCHES } else { FEW_BATCHES }
}
