//! Exact averages over θ, from the tape of one network.
//!
//! If each parameter stands in one rotation, the stages of a tape are independent random matrices. So
//! the means of its coefficients go from stage to stage, and so do the [`Products`] of any two of them,
//! for two rows. A tape with w coefficients at a time then takes w² numbers, and no draws.
//!
//! With the angle at its centre plus δ, a stage's matrix is F + U·cos δ + V·sin δ. As δ is as likely as
//! −δ, its cosine and its sine are uncorrelated.

use std::sync::Arc;

use clifford_sim::sliced::Simd;

use qnn_circuit::{Bound, Distribution};

use super::exact::Candidates;
use super::forms::{Forms, Share};
use super::lanes::{Block, Lanes};
use super::plan::Plan;
use super::products::{Deviation, Products, RandomShare, State};
use super::recorder::{Limits, record};
use super::starts_from_a_product;
use super::tape::Tape;
use crate::{Error, Resources};

/// The words at a time of the plans that are tried. Many never reach the result.
const MOST_WORDS: usize = 1024;

/// The coefficients at a time that do reach it. Their products then take 16 MB on each thread.
const MOST_REGISTERS: usize = 256;

/// A product below this has lost digits on its way, or may have.
const SMALLEST: f64 = 1e-270;

/// The operations that a pair of rows takes: for a stage, for two of its summands, and for two of its outputs.
const A_STAGE: f64 = 4.0;
const TWO_SUMMANDS: f64 = 0.08;
const TWO_OUTPUTS: f64 = 0.1;

/// Averages over θ for two rows x and x′.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairAverages {
    /// E f(x) and E f(x′).
    pub means: [f64; 2],
    /// The covariance of f(x) and f(x′).
    pub covariance: f64,
    /// E[∇f(x)·∇f(x′)].
    pub ntk: f64,
}

/// The mean of one derivative of f over θ, and its variance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DerivativeAverages {
    /// E ∂f(x).
    pub mean: f64,
    /// Var ∂f(x).
    pub variance: f64,
}

/// The exact averages of a circuit whose tape holds few coefficients at a time, from any start.
#[derive(Debug)]
pub struct Averages {
    plan: Plan,
    stages: Vec<(Forms, Option<Deviation>)>,
    /// The numbers of the plan, with each parameter at its centre.
    centres: Vec<f64>,
    shared: Vec<f64>,
    /// The factor on what the last stage gives, which is zero if the tape is empty.
    unit: f64,
    simd: Simd,
}

impl Averages {
    /// The pairs that it takes side by side.
    pub const LANES: usize = Block::WIDTH;

    /// There are none if the tape is too wide, or unless each parameter stands in one rotation, with
    /// the same scale on all rows. There is one of the `distributions` for each.
    ///
    /// # Errors
    /// If there is not, or the search is cancelled.
    pub fn new(
        bound: &Arc<Bound>,
        distributions: &[Distribution],
        resources: &Resources,
    ) -> Result<Option<Self>, Error> {
        let centres = Vec::from_iter(distributions.iter().map(|each| each.centre));
        bound.check_point(&centres, &[])?;
        let Some(scales) = own_scales(bound).filter(|_| starts_from_a_product(bound)) else {
            return Ok(None);
        };
        let small = Resources { words: Some(MOST_WORDS), ..resources.clone() };
        let Some((plan, _)) = Candidates::all(bound).exact(&small)? else { return Ok(None) };
        let (plan, bytes) = (plan.with_one_rotation_a_map(), resources.context.memory().left());
        let limits = Limits { words: usize::MAX, operations: f64::INFINITY, bytes };
        let tape = record(&plan, None, limits, &|| Ok(()))?.map(|it| Tape::new(it.draft, &plan));
        let Some(tape) = tape.filter(|tape| tape.registers <= MOST_REGISTERS) else {
            return Ok(None);
        };

        let with_deviation = |forms: Forms| {
            let deviation = plan.maps[forms.map as usize].trainable_angle().map(|angle| {
                let (parameter, _) = angle.derivatives[0];
                let scale = scales[parameter];
                Deviation {
                    parameter,
                    moments: distributions[parameter].spread.moments(scale),
                    scale,
                }
            });
            (forms, deviation)
        };
        let stages = Forms::of(&tape, &plan).into_iter().map(with_deviation).collect();
        let sign =
            tape.ends.map_or(0.0, |[_, result]| if result.is_negative() { -1.0 } else { 1.0 });
        let (unit, shared) = (sign * plan.unit, plan.numbers.shared(bound, &centres)?);
        Ok(Some(Self { plan, stages, centres, shared, unit, simd: resources.simd }))
    }

    /// The operations of one pair among many.
    pub fn operations(&self) -> f64 {
        let of_stage = |(forms, _): &(Forms, _)| {
            let [summands, outputs] = [forms.summands(), forms.outputs.len()].map(|it| it as f64);
            A_STAGE + TWO_SUMMANDS * summands.powi(2) + TWO_OUTPUTS * outputs.powi(2)
        };
        self.stages.iter().map(of_stage).sum()
    }

    /// The memory that one call of [`of_pairs`](Self::of_pairs) takes.
    pub fn bytes(&self) -> u64 {
        let widest = self.stages.iter().map(|(forms, _)| forms.outputs.len()).max().unwrap_or(1);
        2 * (widest.pow(2) * size_of::<Products>() + self.shared.len() * size_of::<Block>()) as u64
    }

    /// The memory that it holds for each row of the circuit.
    pub fn bytes_a_row(&self) -> u64 {
        let [lookups, _] = self.plan.numbers.work_of_a_row();
        (lookups * size_of::<f64>()) as u64
    }

    /// The memory of one call of [`of_derivatives`](Self::of_derivatives).
    pub fn bytes_of_derivatives(&self) -> u64 {
        let kept: usize = self.stages.iter().map(|(forms, _)| forms.outputs.len().pow(2)).sum();
        2 * self.bytes() + (kept * size_of::<Products>()) as u64
    }

    /// Whether doubles hold the kernel of which this is the `diagonal`. They do if it is not tiny, or
    /// if it is zero and nothing on the way to it has faded away.
    ///
    /// # Errors
    /// If it is longer than the rows.
    pub fn holds(&self, diagonal: &[PairAverages]) -> Result<bool, Error> {
        if diagonal.iter().any(|entry| entry.ntk >= SMALLEST * self.unit.powi(2).max(1.0)) {
            return Ok(true);
        }
        let (mut states, mut has_faded) = (Default::default(), false);
        for rows in Vec::from_iter(0..diagonal.len()).chunks(Self::LANES) {
            let table = self.table(rows.iter().copied())?;
            self.replay(&mut [table.clone(), table], &mut states, |state| {
                has_faded |= state.has_any_below(SMALLEST);
            });
            if has_faded || states[0].products[0].ntk.sum() != 0.0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// For each of some rows, the averages of the derivative by each parameter. A row takes about as
    /// long as four pairs.
    ///
    /// # Errors
    /// If there is no such row.
    pub fn of_derivatives(&self, rows: &[usize]) -> Result<Vec<Vec<DerivativeAverages>>, Error> {
        let parameters = self.plan.bound.parameters();
        let mut found = vec![vec![DerivativeAverages::default(); parameters]; rows.len()];
        for (block, found) in rows.chunks(Self::LANES).zip(found.chunks_mut(Self::LANES)) {
            let mut table = self.table(block.iter().copied())?;
            self.simd.run(
                #[inline(always)]
                || self.find_derivatives(&mut table, found),
            );
        }
        Ok(found)
    }

    /// A derivative is the product of three independent parts: the coefficients before its stage, the
    /// derivative of that, and the adjoints after it.
    #[inline(always)]
    fn find_derivatives(&self, table: &mut [Block], found: &mut [Vec<DerivativeAverages>]) {
        let [mut now, mut next]: [State; 2] = Default::default();
        let (mut shares, mut derived) = ([Vec::new(), Vec::new()], Vec::new());
        now.reset();
        for (forms, deviation) in &self.stages {
            for shares in &mut shares {
                self.random_shares(forms, *deviation, table, shares);
            }
            next.follow(&now, forms, &shares, *deviation);
            if let Some(deviation) = *deviation {
                shares.iter_mut().flatten().for_each(|share| *share = share.derivative(deviation));
                let mut state = State::default();
                state.follow(&now, forms, &shares, Some(deviation));
                derived.push(state);
            }
            std::mem::swap(&mut now, &mut next);
        }
        now.reset();
        for (forms, deviation) in self.stages.iter().rev() {
            if let Some(Deviation { parameter, scale, .. }) = *deviation
                && let Some(derived) = derived.pop()
            {
                let ([mean, variance], factor) = (derived.meet(&now), scale * self.unit);
                for (lane, row) in found.iter_mut().enumerate() {
                    let variance = factor.powi(2) * variance.get(lane).max(0.0);
                    row[parameter] = DerivativeAverages { mean: factor * mean.get(lane), variance };
                }
            }
            for shares in &mut shares {
                self.random_shares(forms, *deviation, table, shares);
            }
            next.follow(&now, &forms.transposed(), &shares, *deviation);
            std::mem::swap(&mut now, &mut next);
        }
    }

    /// The numbers of the plan on some `rows`, which are repeated to fill the lanes.
    fn table(&self, rows: impl Iterator<Item = usize> + Clone) -> Result<Vec<Block>, Error> {
        let Plan { bound, numbers, .. } = &self.plan;
        let rows = Vec::from_iter(rows.cycle().take(Self::LANES));
        bound.check_point(&self.centres, &rows)?;
        let mut table = Vec::from_iter(self.shared.iter().map(|&number| Block::splat(number)));
        numbers.load_rows(bound, &self.centres, &rows, false, &mut table)?;
        Ok(table)
    }

    /// The averages of each pair of rows, on the caller's thread. No bit depends on the other pairs.
    ///
    /// # Errors
    /// If there is no such row.
    pub fn of_pairs(&self, pairs: &[[usize; 2]]) -> Result<Vec<PairAverages>, Error> {
        let (terms, mut states, mut found) = (&self.plan.terms, Default::default(), Vec::new());
        for block in pairs.chunks(Self::LANES) {
            let table = |side: usize| self.table(block.iter().map(move |pair| pair[side]));
            let mut tables = [table(0)?, table(1)?];
            self.simd.run(
                #[inline(always)]
                || self.replay(&mut tables, &mut states, |_| ()),
            );
            let [State { means, products, .. }, _] = &states;
            found.extend((0..block.len()).map(|lane| PairAverages {
                means:
                    means.each_ref().map(|means| terms.constant + self.unit * means[0].get(lane)),
                covariance: self.unit.powi(2) * products[0].covariance.get(lane),
                ntk: self.unit.powi(2) * products[0].ntk.get(lane),
            }));
        }
        Ok(found)
    }

    /// Leaves the result in the first of the `states`. `watch` sees the state after each stage.
    #[inline(always)]
    fn replay(
        &self,
        tables: &mut [Vec<Block>; 2],
        [now, next]: &mut [State; 2],
        mut watch: impl FnMut(&State),
    ) {
        now.reset();
        let mut shares = [Vec::new(), Vec::new()];
        for (forms, deviation) in &self.stages {
            for (table, shares) in tables.iter_mut().zip(&mut shares) {
                self.random_shares(forms, *deviation, table, shares);
            }
            next.follow(now, forms, &shares, *deviation);
            std::mem::swap(now, next);
            watch(now);
        }
    }

    /// The `shares` of a stage on the rows of a `table`, which is left as it was.
    #[inline(always)]
    fn random_shares(
        &self,
        forms: &Forms,
        deviation: Option<Deviation>,
        table: &mut [Block],
        shares: &mut Vec<RandomShare>,
    ) {
        let map = &self.plan.maps[forms.map as usize];
        let [mut fixed, mut quarter_on, mut at_centre] = [[[Block::ZERO; 4]; 4]; 3];
        if let Some(angle) = map.trainable_angle() {
            let (sin, cos) = (table[angle.sin.0], table[angle.cos.0]);
            (table[angle.sin.0], table[angle.cos.0]) = (Block::ZERO, Block::ZERO);
            map.matrix(table, &mut fixed, None);
            (table[angle.sin.0], table[angle.cos.0]) = (cos, Block::ZERO - sin);
            map.matrix(table, &mut quarter_on, None);
            (table[angle.sin.0], table[angle.cos.0]) = (sin, cos);
        }
        map.matrix(table, &mut at_centre, None);
        let mean_cos = Block::splat(deviation.map_or(1.0, |it| it.moments.mean_cos));
        shares.clear();
        for &Share { out, from, is_negative } in &forms.shares {
            let fixed = fixed[out][from].negated_if(is_negative.into());
            let of_cos = at_centre[out][from].negated_if(is_negative.into()) - fixed;
            let of_sin = quarter_on[out][from].negated_if(is_negative.into()) - fixed;
            shares.push(RandomShare { mean: fixed + mean_cos * of_cos, of_cos, of_sin });
        }
    }
}

/// The scale of each parameter, if none has two rotations or a scale that depends on the row.
fn own_scales(bound: &Bound) -> Option<Vec<f64>> {
    let mut scales = vec![None; bound.parameters()];
    for (_, step) in bound.seen_steps().filter(|(_, step)| step.is_trainable()) {
        let (parameter, scale) = step.parameter()?;
        if scales[parameter].replace(scale.as_constant()?).is_some() {
            return None;
        }
    }
    Some(scales.into_iter().map(Option::unwrap_or_default).collect())
}
