//! The weights of explicit features, their sampling noise, and how they are thinned without bias.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use smallvec::SmallVec;

use crate::{Problem, Purpose, Result, stream};

/// The batches whose spread gives the standard errors. Sample j is in batch j mod their number.
pub(crate) const BATCHES: usize = 64;

/// K₀ alone may keep one feature for so many of K, and at least these.
const FOR_THE_COVARIANCE: usize = 6;
const FEWEST_OF_COVARIANCE: usize = 64;

/// A feature counts as if its mean square were larger by this share of the weighted mean of all,
/// since the rows that measured it may have missed where it is large.
const EVEN_SHARE: f64 = 0.02;

/// A number for some of the batches. One that comes twice has their sum.
pub(crate) type ByBatch = SmallVec<[(u8, f64); 1]>;

/// A feature of a [`Basis`](super::Basis), with its weights in K and in K₀.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) feature: usize,
    pub(crate) ntk: f64,
    pub(crate) covariance: f64,
    /// A batch changes both weights by this share of themselves, less its [own share](Terms::shares).
    pub(crate) noise: ByBatch,
}

/// How K₀ makes up for a sampled mean, whose square is too large by its variance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Correction {
    /// It adds the scatter of the batches' means.
    #[default]
    ByBatches,
    /// It takes this multiple of the scatter about the mean.
    Factor(f64),
}

/// Each list is in the order of its features.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// Those with a weight in K.
    pub(crate) trained: Vec<Term>,
    /// Those with a weight in K₀ alone.
    pub(crate) untrained: Vec<Term>,
    /// Those whose weighted sum is the sampled part of the mean, and whose scatter is a part of K₀.
    pub(crate) of_mean: Vec<Term>,
    /// What the noise of each batch would be for a term that every sample meets alike. There are none
    /// if the noise of the terms is centred already.
    pub(crate) shares: Vec<f64>,
    pub(crate) correction: Correction,
    pub(crate) is_thinned: bool,
}

/// So many samples, in their batches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batching(pub(crate) u64);

impl Batching {
    pub(crate) fn batch(sample: u64) -> u8 {
        (sample % BATCHES as u64) as u8
    }

    /// The noise of a batch that holds this `share` of a weight.
    pub(crate) fn noise(self, share: f64) -> f64 {
        let batches = self.0.min(BATCHES as u64) as f64;
        share * (batches / (batches - 1.0).max(1.0)).sqrt()
    }

    /// See [`Terms::shares`].
    pub(crate) fn shares(self) -> Vec<f64> {
        let count = |batch: u64| self.0.saturating_sub(batch).div_ceil(BATCHES as u64);
        (0..BATCHES as u64).map(|batch| self.noise(count(batch) as f64 / self.0 as f64)).collect()
    }
}

impl Terms {
    /// Checks that a problem has room for so many `terms`, with so many more bytes for `each`.
    pub(crate) fn check_memory(problem: &Problem, terms: u64, each: u64) -> Result<()> {
        let bytes = terms.saturating_mul(2 * size_of::<Term>() as u64 + each);
        Ok(problem.memory().check("the features of this many samples", bytes)?)
    }

    pub(super) fn bytes(&self) -> u64 {
        let of_noise = |noise: &ByBatch| if noise.spilled() { size_of_val(&noise[..]) } else { 0 };
        let all = self.trained.iter().chain(&self.untrained).chain(&self.of_mean);
        all.map(|term| (size_of::<Term>() + of_noise(&term.noise)) as u64).sum()
    }

    /// Whether any weight has noise.
    pub(super) fn is_sampled(&self) -> bool {
        !self.shares.is_empty() || self.trained.iter().any(|term| !term.noise.is_empty())
    }

    /// The share by which each batch changes the weights of a term.
    pub(super) fn deviations(&self, term: &Term) -> [f64; BATCHES] {
        let mut deviations = std::array::from_fn(|batch| -self.shares.get(batch).unwrap_or(&0.0));
        term.noise.iter().for_each(|&(batch, noise)| deviations[usize::from(batch)] += noise);
        deviations
    }

    /// The weights in K₀ of the untrained features, then of those of the mean less that mean, and then
    /// of the mean itself and its deviations. The mean stands for the samples that gave it nothing.
    pub(super) fn untrained_weights(&self) -> Vec<f64> {
        let (factor, of_batches) = match self.correction {
            Correction::ByBatches => (1.0, BATCHES),
            Correction::Factor(factor) => (factor, 0),
        };
        let mut weights = Vec::from_iter(self.untrained.iter().map(|term| term.covariance));
        if !self.of_mean.is_empty() {
            let of_mean = self.of_mean.iter().map(|term| term.covariance);
            let rest = (1.0 - of_mean.clone().sum::<f64>()).max(0.0);
            weights.extend(of_mean.chain([rest]).map(|weight| factor * weight));
            weights.resize(weights.len() + of_batches, 1.0);
        }
        weights
    }

    /// Keeps as many features as the problem allows, by their weights times their `mean_square`.
    pub(crate) fn thin(&mut self, problem: &Problem, mean_square: impl Fn(usize) -> f64) {
        let Some(most) = problem.most_features() else { return };
        let fewer = (most / FOR_THE_COVARIANCE).max(FEWEST_OF_COVARIANCE);
        self.is_thinned = self.trained.len() > most;
        let lists =
            [(&mut self.trained, most), (&mut self.untrained, fewer), (&mut self.of_mean, fewer)];
        for (part, (terms, most)) in lists.into_iter().enumerate() {
            let mut random = stream(problem.request.seed, Purpose::Thinning, part, 0);
            let sizes = terms.iter().map(|term| {
                (if term.ntk > 0.0 { term.ntk } else { term.covariance }, mean_square(term.feature))
            });
            let kept = keep(&Vec::from_iter(sizes), most, &mut random);
            let thinned = kept
                .into_iter()
                .map(|(place, chance)| terms[place].clone().kept(chance, &mut random));
            *terms = thinned.collect();
        }
    }
}

impl Term {
    /// The term as it stands for those that were dropped, if it had this `chance` to be kept.
    ///
    /// Keeping it adds the variance 1 − chance to its weight, of which its own noise shows a part already.
    pub(crate) fn kept(mut self, chance: f64, random: &mut ChaCha8Rng) -> Self {
        let shown: f64 = self.noise.iter().map(|(_, noise)| noise * noise).sum();
        let lacking = (1.0 - chance) * (1.0 - shown);
        if lacking > 0.0 {
            let sign = if random.random() { 1.0 } else { -1.0 };
            self.noise.push((random.random_range(0..BATCHES as u8), sign * lacking.sqrt()));
        }
        Self { ntk: self.ntk / chance, covariance: self.covariance / chance, ..self }
    }
}

/// The places of at `most` so many features in order, each with its chance of having been kept. `sizes`
/// has the weight and the mean square of each.
///
/// This is priority sampling: weights divided by those chances are unbiased, and uncorrelated.
pub(crate) fn keep(
    sizes: &[(f64, f64)],
    most: usize,
    random: &mut ChaCha8Rng,
) -> Vec<(usize, f64)> {
    if sizes.len() <= most {
        return (0..sizes.len()).map(|place| (place, 1.0)).collect();
    }
    let weights: f64 = sizes.iter().map(|(weight, _)| weight).sum();
    let typical = sizes.iter().map(|(weight, square)| weight * square).sum::<f64>() / weights;
    let importance = |place: usize| {
        let (weight, square) = sizes[place];
        weight * if typical > 0.0 { square + EVEN_SHARE * typical } else { 1.0 }
    };
    let priority = |place| (importance(place) / (1.0 - random.random::<f64>()), place);
    let mut ranked = Vec::from_iter((0..sizes.len()).map(priority));
    let (first, &mut (threshold, _), _) =
        ranked.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0));
    first.sort_unstable_by_key(|&(_, place)| place);
    first.iter().map(|&(_, place)| (place, (importance(place) / threshold).min(1.0))).collect()
}
