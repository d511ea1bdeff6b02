//! Values and gradients at any width, by Pauli propagation on a tape.
//!
//! The observable goes backwards through the circuit as a sum of Pauli words. Which words exist does
//! not depend on θ or on the row, so they are found once, and only their coefficients are replayed.
//!
//! 1. The [wiring] joins each run of gates on one qubit into a [map] of [numbers].
//! 2. A [plan] puts those and the other gates into an [order], and an [automaton] hands out the [terms].
//! 3. The [recorder] follows it with the words, and its [writer] makes a [draft]. That becomes a [tape].
//! 4. The [player] gives blocks of rows to a [machine] on each thread, which runs the [kernels].
//!
//! The search for an [exact] tape tries several plans. If none fits, a [sieve] chooses the words of a
//! [truncated] one for each [band] of terms. Those [grow](growth) until the result is [settling], or
//! [follow](follower) θ. A short exact tape also gives [averages] over θ.

mod automaton;
mod averages;
mod band;
mod draft;
mod exact;
mod families;
mod follower;
mod forms;
mod frame;
mod growth;
mod kernels;
mod lanes;
mod machine;
mod map;
mod numbers;
mod order;
mod plan;
mod player;
mod products;
mod recorder;
mod settling;
mod shared;
mod sieve;
mod tape;
mod terms;
mod truncated;
mod wiring;
mod writer;

use std::sync::Arc;

pub use averages::{Averages, DerivativeAverages, PairAverages};
use band::Band;
use exact::Candidates;
pub use follower::Trail;
use plan::Plan;
pub use plan::Strategy;
use qnn_circuit::Bound;
use qnn_circuit::bound::StateInFront;

use truncated::Truncated;

use crate::simulator::{add, add_rows};
use crate::{
    Cost, Error, Estimated, Evaluation, Resources, Simulator, Wanted, Weight, WeightedGradient,
};

/// The figures of a trained network come from at least this many times the words that trained it.
const AFTER_TRAINING: usize = 4;

/// Pauli propagation on a tape. It takes every circuit that starts from a product state, with any
/// noise and at any width. It is exact where the words fit, and otherwise truncates.
#[derive(Debug)]
pub struct Propagation {
    /// They add up to the observable. There is at least one, and no more if it is exact.
    bands: Vec<Band>,
}

/// What truncated tapes of one size give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TruncatedGradients {
    /// The value and the gradient of each row.
    pub rows: Vec<Evaluation>,
    /// About the sum of the squares of what each dropped word would have added, up to a factor that
    /// depends on the circuit. It is `None` if none was dropped.
    pub dropped: Option<f64>,
    /// The operations that their recording took.
    pub recording: f64,
    /// Those of each row.
    pub a_row: f64,
}

impl Propagation {
    /// Its name, as reports give it.
    pub const NAME: &str = "propagation";

    /// An exact tape of one strategy, if that fits. [`Simulator::new`] takes the best of all.
    ///
    /// # Errors
    /// If the circuit starts from amplitudes.
    pub fn exact(
        bound: &Arc<Bound>,
        strategy: Strategy,
        resources: &Resources,
    ) -> Result<Option<Self>, Error> {
        check_start(bound)?;
        Self::best_of(&Candidates::new(bound, &[strategy]), resources)
    }

    /// One that truncates, even if an exact tape would fit.
    ///
    /// # Errors
    /// As [`exact`](Self::exact).
    pub fn truncating(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        check_start(bound)?;
        Ok(Self::truncating_first(&Candidates::new(bound, &[Strategy::FinishingQubits]), resources))
    }

    fn best_of(candidates: &Candidates, resources: &Resources) -> Result<Option<Self>, Error> {
        let band = |(plan, tape)| Band::new(plan, Some(tape), resources);
        Ok(candidates.exact(resources)?.map(|exact| Self { bands: vec![band(exact)] }))
    }

    /// The bonds of cut gates cannot be ranked as letters can, so only the first strategy truncates.
    fn truncating_first(candidates: &Candidates, resources: &Resources) -> Self {
        let (whole, bands) = (candidates.first(), candidates.first().terms.bands());
        let plan =
            |terms| Plan::all(&whole.bound, &Arc::new(terms), whole.strategy).next().map(Arc::new);
        let plans = match bands.len() {
            1 => vec![Arc::clone(whole)],
            _ => {
                bands.into_iter().map(|terms| plan(terms).expect("a strategy has a plan")).collect()
            }
        };
        Self { bands: plans.into_iter().map(|plan| Band::new(plan, None, resources)).collect() }
    }

    /// The strategy of its tapes.
    pub fn strategy(&self) -> Strategy {
        self.bands[0].player.plan.strategy
    }

    /// The most qubits and bonds that its words hold at one time.
    pub fn width(&self) -> usize {
        self.bands.iter().map(|band| band.player.plan.slots).max().unwrap_or(0)
    }

    /// The most qubits that one of its terms acts on.
    pub fn longest_term(&self) -> usize {
        self.bands.iter().map(|band| band.player.plan.terms.longest()).max().unwrap_or(0)
    }

    /// If it truncates terms of different lengths apart, one simulator for each such band. A sum can
    /// seem settled while all tapes miss one of them, so each must settle by itself.
    pub fn bands(&self) -> Vec<Self> {
        let apart = self.bands.iter().filter(|_| self.bands.len() > 1);
        apart.map(|band| Self { bands: vec![band.truncating()] }).collect()
    }

    /// The gradients from tapes that are recorded at θ, and keep at most so many `words` each.
    ///
    /// The words are chosen by the rows in `focus`, so no result depends on the other `rows`.
    ///
    /// # Errors
    /// If θ or a row does not suit the circuit, or hardly any words fit the memory.
    pub fn truncated_gradients(
        &self,
        theta: &[f64],
        [focus, rows]: [&[usize]; 2],
        words: usize,
    ) -> Result<TruncatedGradients, Error> {
        let mut sum =
            TruncatedGradients { rows: Vec::new(), dropped: None, recording: 0.0, a_row: 0.0 };
        for band in &self.bands {
            let Truncated { tape, dropped, operations, .. } = band.record(theta, focus, words)?;
            sum.rows = add_rows(band.player.gradients(&tape, theta, rows)?, &sum.rows);
            sum.dropped = sum.dropped.into_iter().chain(dropped).reduce(|a, b| a + b);
            sum.recording += operations;
            sum.a_row += tape.operations;
        }
        Ok(sum)
    }
}

pub(crate) fn starts_from_a_product(bound: &Bound) -> bool {
    match bound.facts().state {
        StateInFront::Stabilizer | StateInFront::Product(_) => true,
        StateInFront::Amplitudes(_) => false,
    }
}

fn check_start(bound: &Bound) -> Result<(), Error> {
    let refusal =
        "propagation cannot start from amplitudes; use the setting `simulator = statevector`";
    match starts_from_a_product(bound) {
        true => Ok(()),
        false => Err(Error::Unsuited(refusal.into())),
    }
}

impl Simulator for Propagation {
    fn new(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        check_start(bound)?;
        let candidates = Candidates::all(bound);
        let exact = Self::best_of(&candidates, resources)?;
        Ok(exact.unwrap_or_else(|| Self::truncating_first(&candidates, resources)))
    }

    fn bound(&self) -> &Bound {
        &self.bands[0].player.plan.bound
    }

    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn is_exact(&self) -> bool {
        self.bands.iter().all(Band::is_exact)
    }

    fn cost(&self) -> Cost {
        Cost {
            operations: self.bands.iter().map(Band::operations).sum(),
            bytes: self.bands.iter().map(Band::bytes).sum(),
            held: "the Pauli strings of this circuit",
            fills_threads: false,
        }
    }

    fn gradients(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<Evaluation>, Error> {
        self.bands.iter().try_fold(Vec::new(), |sum, band| {
            Ok(add_rows(band.player.gradients(&*band.tape_at(theta, rows)?, theta, rows)?, &sum))
        })
    }

    fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let mut sum = vec![0.0; rows.len()];
        for band in &self.bands {
            add(&mut sum, &band.player.values(&*band.tape_at(theta, rows)?, theta, rows)?);
        }
        Ok(sum)
    }

    /// A weight needs the whole value, so all bands but the first go forwards twice.
    fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: &Weight<'_>,
    ) -> Result<WeightedGradient, Error> {
        let (first, mut others) = (&self.bands[0], Vec::new());
        let mut of_others = vec![0.0; rows.len()];
        for band in &self.bands[1..] {
            let tape = band.tape_at(theta, rows)?;
            add(&mut of_others, &band.player.values(&tape, theta, rows)?);
            others.push((&band.player, tape));
        }
        let with_others = |place: usize, own| weight(place, own + of_others[place]);
        let WeightedGradient { mut values, mut gradient } = first.player.weighted_gradient(
            &*first.tape_at(theta, rows)?,
            theta,
            rows,
            &with_others,
        )?;
        add(&mut values, &of_others);
        for (player, tape) in others {
            let of_whole = |place: usize, _| weight(place, values[place]);
            add(&mut gradient, &player.weighted_gradient(&tape, theta, rows, &of_whole)?.gradient);
        }
        Ok(WeightedGradient { values, gradient })
    }

    fn estimate(&self, theta: &[f64], rows: &[usize], wanted: Wanted) -> Result<Estimated, Error> {
        if self.is_exact() || rows.is_empty() {
            return Estimated::exactly(self, theta, rows, wanted);
        }
        let least = match wanted {
            Wanted::ValuesAfterTraining => {
                AFTER_TRAINING.saturating_mul(self.bands[0].working_words())
            }
            Wanted::Values | Wanted::Gradients => 0,
        };
        let players = Vec::from_iter(self.bands.iter().map(|band| &*band.player));
        growth::estimate(&players, growth::Task { theta, rows, wanted, least })
    }

    fn follower(&self, rows: &[usize], trail: &Trail) -> Option<Box<dyn Simulator>> {
        let bands = self.bands.iter().enumerate();
        let following = bands.map(|(place, band)| band.following(rows, trail.0.get(place)));
        (!self.is_exact()).then(|| Box::new(Self { bands: following.collect() }) as _)
    }

    fn trail(&self) -> Trail {
        Trail(self.bands.iter().filter_map(Band::standing).collect())
    }
}
