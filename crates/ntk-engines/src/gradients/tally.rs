//! The tally of sums on all pairs of inputs, and what whole gradients add to it.

use std::borrow::Cow;
use std::sync::Arc;

use clifford_sim::sliced::Simd;
use qnn_sim::Evaluation;

use super::batches::{Batches, MAX_WALKS, Source, WalkSample};
use super::ranges::too_steep;
use super::sums::{Batch, Sums, distribute, unit};
use crate::record::{GradientsRecord, TallyRecord, WalksRecord};
use crate::sampler::{Taken, Tally, of_kind};
use crate::{MAX_NTK, Problem, Result, Solution, Spread};

/// One network adds less than 2 to this power to a sum.
const NETWORK_BITS: u32 = 62;

/// A sample of walks may add up to 2 to this power, so that 2⁴⁰ samples fit in an `i128`. That is
/// over 100,000 times the most that one network can give.
pub(crate) const WALK_BITS: u32 = 86;

/// Rounding alone may take a sample past its range by this factor, which the sums have room for.
const RANGE_TOLERANCE: f64 = 1.001;

/// The value and the gradient at every input, for one draw of θ.
pub(crate) struct Sample {
    values: Vec<f64>,
    /// One row for each parameter that has a derivative somewhere, with a column for each input.
    derivatives: Vec<f64>,
}

impl Sample {
    pub(crate) fn new<'a>(inputs: impl Iterator<Item = (f64, &'a [(usize, f64)])> + Clone) -> Self {
        let values: Vec<f64> = inputs.clone().map(|(value, _)| value).collect();
        let mut parameters =
            Vec::from_iter(inputs.clone().flat_map(|(_, own)| own).map(|own| own.0));
        parameters.sort_unstable();
        parameters.dedup();
        let mut derivatives = vec![0.0; parameters.len() * values.len()];
        for (input, (_, own)) in inputs.enumerate() {
            for &(parameter, derivative) in own {
                let row = parameters.partition_point(|&other| other < parameter);
                derivatives[row * values.len() + input] = derivative;
            }
        }
        Self { values, derivatives }
    }

    /// The same from whole gradients, of which there is at least one.
    pub(crate) fn of_gradients(inputs: &[Evaluation]) -> Self {
        let of_parameter =
            |parameter: usize| inputs.iter().map(move |input| input.gradient[parameter]);
        let moving = (0..inputs[0].gradient.len())
            .filter(|&it| of_parameter(it).any(|derivative| derivative != 0.0));
        Self {
            values: inputs.iter().map(|input| input.value).collect(),
            derivatives: moving.flat_map(of_parameter).collect(),
        }
    }

    /// The largest entry of its kernel, which lies on the diagonal.
    fn largest_entry(&self) -> f64 {
        let mut diagonal = vec![0.0; self.values.len()];
        for derivatives in self.derivatives.chunks_exact(diagonal.len()) {
            diagonal.iter_mut().zip(derivatives).for_each(|(entry, own)| *entry += own * own);
        }
        diagonal.into_iter().fold(0.0, f64::max)
    }
}

/// What is taken off each distinct input's values before they are multiplied.
pub(crate) enum Centres {
    /// The exact means.
    Means(Vec<f64>),
    /// The observable's constant, for so many inputs. The means are then sampled.
    Constant { inputs: usize },
}

/// Sums of empirical kernels, and of values and their products.
#[derive(Clone, Debug)]
pub(crate) struct GradientTally {
    pub(crate) sums: Sums,
    pub(crate) source: Source,
}

impl GradientTally {
    /// An empty tally of networks. `places` gives each row's place among the distinct inputs.
    pub(crate) fn new(problem: &Problem, places: Vec<usize>, centres: Centres) -> Result<Self> {
        let bound = &problem.bound;
        let constant = bound.observable().identity_coefficient();
        let (centres, centred) = match centres {
            Centres::Means(means) => (means, true),
            Centres::Constant { inputs } => (vec![constant; inputs], false),
        };
        let sums = Sums::new(problem, places, centres, centred)?;
        (sums.ntk_range < MAX_NTK)
            .then_some(Self { sums, source: Source::Networks })
            .ok_or_else(too_steep)
    }

    /// Adds samples, each given by its number and by what `compute` makes it from.
    pub(crate) fn add_samples<T: Sync + Send>(
        &mut self,
        samples: impl Iterator<Item = (u64, T)>,
        simd: Simd,
        compute: impl Fn(&T) -> Result<Sample> + Sync,
    ) -> Result<()> {
        let Sums { centres, ntk_range, value_range, batches, .. } = &mut self.sums;
        distribute(batches, samples, |batch, source| {
            let sample = compute(source)?;
            if sample.largest_entry() > RANGE_TOLERANCE * *ntk_range {
                return Err(too_steep());
            }
            simd.run(
                #[inline(always)]
                || batch.add(&sample, centres, *ntk_range, *value_range),
            );
            Ok(())
        })
    }

    /// The tally in a file, if `samples` samples on `rows` rows can have given it.
    pub(crate) fn restore(
        sums: Cow<'_, Sums>,
        source: Source,
        rows: usize,
        samples: u64,
    ) -> Option<Self> {
        let is_valid = match source {
            Source::Networks => sums.is_valid(rows, samples, NETWORK_BITS),
            Source::Walks(WalkSample { walks, ntk_step, product_step }) => {
                (1..=MAX_WALKS).contains(&walks)
                    && [ntk_step, product_step].iter().all(|step| (0.0..MAX_NTK).contains(step))
                    && sums.is_valid(rows, samples, WALK_BITS)
            }
        };
        is_valid.then(|| Self { sums: sums.into_owned(), source })
    }
}

impl Tally for GradientTally {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    /// Another release may take more or fewer walks in a sample, which has the same mean.
    fn matches(&self, other: &dyn Tally) -> bool {
        let kind = |tally: &Self| (std::mem::discriminant(&tally.source), tally.source.is_exact());
        of_kind(other)
            .is_ok_and(|other| kind(self) == kind(other) && self.sums.matches(&other.sums))
    }

    fn add(&mut self, other: &dyn Tally) -> Result<()> {
        of_kind(other).map(|other: &Self| self.sums.merge(&other.sums))
    }

    fn spread(&self, samples: u64) -> Spread {
        // No bound is known on walks that chance has chosen.
        if let Source::Walks(_) = self.source {
            let range = if self.source.is_exact() { 0.0 } else { f64::INFINITY };
            return Spread::Empirical { range, mean_square: 0.0 };
        }
        let Sums { centres, batches, ntk_range, .. } = &self.sums;
        let total = |input: usize| batches.iter().map(|batch| batch.squares[input]).sum::<i128>();
        let largest = (0..centres.len()).map(total).max().unwrap_or(0);
        let mean_square = largest as f64 * unit(ntk_range.powi(2)) / samples as f64;
        Spread::Empirical { range: *ntk_range, mean_square }
    }

    fn into_solution(self: Box<Self>, Taken { rare_draw, .. }: Taken) -> Arc<dyn Solution> {
        let rare_draw = if self.source.is_exact() { 0.0 } else { rare_draw };
        Arc::new(Batches::new(self.sums, self.source, rare_draw))
    }

    fn record(&self) -> TallyRecord<'_> {
        let sums = Cow::Borrowed(&self.sums);
        match self.source {
            Source::Networks => TallyRecord::Gradients(GradientsRecord(sums)),
            Source::Walks(sample) => TallyRecord::Walks(WalksRecord { sample, sums }),
        }
    }
}

impl Batch {
    /// The products are plain loops, which give the same bits at every SIMD width.
    #[inline(always)]
    fn add(&mut self, sample: &Sample, centres: &[f64], ntk_range: f64, value_range: f64) {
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
            for derivatives in sample.derivatives.chunks_exact(values.len()) {
                let derivative = derivatives[row];
                if derivative != 0.0 {
                    for (entry, other) in entries.iter_mut().zip(derivatives) {
                        *entry += derivative * other;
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
