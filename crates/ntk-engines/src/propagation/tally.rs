//! The tally of walks: sums of their products on all pairs of inputs, in fixed point.

use std::borrow::Cow;
use std::sync::Arc;

use super::pilot::MAX_WALKS;
use super::products::Products;
use crate::gradients::batches::{Batches, FINER_FOR_WALKS, Source};
use crate::gradients::sums::{Batch, Sums, distribute, unit};
use crate::record::{TallyRecord, WalksRecord};
use crate::sampler::{Taken, Tally, of_kind};
use crate::{Error, MAX_NTK, Result, Solution, Spread};

/// One sample may add up to 2 to this power to a sum, so that 2⁴⁰ samples fit in an `i128`. That is
/// over 100,000 times the most that one network can give.
const SAMPLE_BITS: u32 = 86;

#[derive(Clone, Debug)]
pub(crate) struct WalkTally {
    /// The walks in a sample.
    pub(super) walks: u64,
    /// About what one walk adds to a sample of K, and of K₀. Both are zero if a sample is exact.
    pub(super) ntk_step: f64,
    pub(super) product_step: f64,
    pub(super) sums: Sums,
}

impl WalkTally {
    /// Whether a sample takes every walk.
    fn is_exact(&self) -> bool {
        self.product_step == 0.0
    }

    /// Adds the samples with these numbers, which `take` computes.
    pub(super) fn add_samples<'a>(
        &mut self,
        numbers: impl Iterator<Item = u64>,
        take: impl Fn(u64) -> Result<Products<'a>> + Sync,
    ) -> Result<()> {
        let Sums { ntk_range, value_range, ref mut batches, .. } = self.sums;
        distribute(batches, numbers.map(|number| (number, number)), |batch, &number| {
            let (sample, Batch { count, ntk, products, values, .. }) = (take(number)?, batch);
            add(ntk, sample.ntk().flatten(), ntk_range)?;
            add(products, sample.products().flatten(), value_range.powi(2))?;
            add(values, sample.mean().iter(), value_range)?;
            *count += 1;
            Ok(())
        })
    }

    /// The tally in a file, if `samples` samples on `rows` rows can have given it.
    pub(crate) fn restore(record: WalksRecord<'_>, rows: usize, samples: u64) -> Option<Self> {
        let WalksRecord { walks, ntk_step, product_step, sums } = record;
        let is_valid = (1..=MAX_WALKS).contains(&walks)
            && [ntk_step, product_step].iter().all(|step| (0.0..MAX_NTK).contains(step))
            && sums.is_valid(rows, samples, SAMPLE_BITS);
        is_valid.then(|| Self { walks, ntk_step, product_step, sums: sums.into_owned() })
    }
}

fn add<'a>(sums: &mut [i128], values: impl Iterator<Item = &'a f64>, range: f64) -> Result<()> {
    let (units, most) = (FINER_FOR_WALKS / unit(range), (1u128 << SAMPLE_BITS) as f64);
    for (sum, value) in sums.iter_mut().zip(values) {
        let value = value * units;
        // Most fit in 64 bits, which convert several times as fast.
        *sum += match value.abs() {
            size if size < i64::MAX as f64 => i128::from(value as i64),
            size if size <= most => value as i128,
            _ => {
                return Err(Error::Setting(
                    "the weight of a walk has outgrown the sums, so sampling cannot be trusted on \
                     this circuit; use the method `statevector`"
                        .into(),
                ));
            }
        };
    }
    Ok(())
}

impl Tally for WalkTally {
    fn duplicate(&self) -> Box<dyn Tally> {
        Box::new(self.clone())
    }

    /// Another release may take more or fewer walks in a sample, which has the same mean.
    fn matches(&self, other: &dyn Tally) -> bool {
        of_kind(other).is_ok_and(|other: &Self| {
            self.is_exact() == other.is_exact() && self.sums.matches(&other.sums)
        })
    }

    fn add(&mut self, other: &dyn Tally) -> Result<()> {
        of_kind(other).map(|other: &Self| self.sums.merge(&other.sums))
    }

    /// A sample that takes every walk does not scatter. No bound is known on any other.
    fn spread(&self, _: u64) -> Spread {
        let range = if self.is_exact() { 0.0 } else { f64::INFINITY };
        Spread::Empirical { range, mean_square: 0.0 }
    }

    fn into_solution(self: Box<Self>, Taken { rare_draw, .. }: Taken) -> Arc<dyn Solution> {
        let rare_draw = if self.is_exact() { 0.0 } else { rare_draw };
        let Self { ntk_step, product_step, sums, .. } = *self;
        Arc::new(Batches::new(sums, Source::Walks { ntk_step, product_step }, rare_draw))
    }

    fn record(&self) -> TallyRecord<'_> {
        let Self { walks, ntk_step, product_step, ref sums } = *self;
        TallyRecord::Walks(WalksRecord { walks, ntk_step, product_step, sums: Cow::Borrowed(sums) })
    }
}
