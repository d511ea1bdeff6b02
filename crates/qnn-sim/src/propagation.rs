//! Values and gradients at any width, by Pauli propagation on a tape.
//!
//! The observable goes backwards through the circuit as a sum of Pauli words. Which words exist does
//! not depend on θ or on the row, so they are found once, and only their coefficients are replayed.
//!
//! 1. The [wiring] joins each run of gates on one qubit into a [map] of [numbers].
//! 2. A [plan] puts those and the other gates into an [order], and hands out the [terms].
//! 3. The [recorder] follows it with the words, and its [writer] makes a [draft]. That becomes a [tape].
//! 4. The [player] gives blocks of rows to a [machine] on each thread, which runs the [kernels].
//!
//! The search for an [exact] tape tries several plans. If none fits, a [sieve] chooses the words of a
//! [truncated] one. Those [grow](growth) until the result is [settling], or [follow](follower) θ.

mod draft;
mod exact;
mod follower;
mod growth;
mod kernels;
mod lanes;
mod machine;
mod map;
mod numbers;
mod order;
mod plan;
mod player;
mod recorder;
mod settling;
mod shared;
mod sieve;
mod tape;
mod terms;
mod truncated;
mod wiring;
mod writer;

use std::sync::{Arc, Mutex, PoisonError};

use exact::Candidates;
use follower::Follower;
pub use plan::Strategy;
use player::Player;
use qnn_circuit::Bound;
use qnn_circuit::bound::StateInFront;

use sieve::{Focus, Ranking};
use tape::Tape;
use truncated::{BYTES_A_WORD_AND_MAP, Truncated};

use crate::{
    Cost, Error, Estimated, Evaluation, Resources, Simulator, Wanted, Weight, WeightedGradient,
};

/// The words of a truncated tape that is not grown to a precision.
const WORKING_WORDS: usize = 4096;

/// The figures of a trained network come from at least this many times the words that trained it.
const AFTER_TRAINING: usize = 4;

/// For each word and map, about the operations of a row's gradient on a truncated tape.
const A_WORD_AND_MAP: f64 = 0.005;

/// Pauli propagation on a tape. It takes every circuit that starts from a product state, with any
/// noise and at any width. It is exact where the words fit, and otherwise truncates.
#[derive(Debug)]
pub struct Propagation {
    player: Arc<Player>,
    tapes: Tapes,
}

#[derive(Debug)]
enum Tapes {
    Exact(Tape),
    /// Each call records a truncated one.
    Fresh,
    Following(Mutex<Follower>),
}

/// What one truncated tape gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TruncatedGradients {
    /// The value and the gradient of each row.
    pub rows: Vec<Evaluation>,
    /// About the sum of the squares of what each dropped word would have added, up to a factor that
    /// depends on the circuit. It is `None` if none was dropped.
    pub dropped: Option<f64>,
    /// The operations that its recording took.
    pub recording: f64,
    /// Those of each row.
    pub a_row: f64,
}

impl Propagation {
    /// Its name, as reports give it.
    pub const NAME: &str = "propagation";

    /// An exact tape of one strategy, if that fits. [`Simulator::new`] takes the better of both.
    ///
    /// # Errors
    /// If the circuit starts from amplitudes.
    pub fn exact(
        bound: &Arc<Bound>,
        strategy: Strategy,
        resources: &Resources,
    ) -> Result<Option<Self>, Error> {
        Self::best_of(&candidates(bound, &[strategy])?, resources)
    }

    /// One that truncates, even if an exact tape would fit.
    ///
    /// # Errors
    /// As [`exact`](Self::exact).
    pub fn truncating(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        Ok(Self::truncating_first(&candidates(bound, &[Strategy::FinishingQubits])?, resources))
    }

    fn best_of(candidates: &Candidates, resources: &Resources) -> Result<Option<Self>, Error> {
        Ok(candidates.exact(resources)?.map(|(plan, tape)| Self {
            player: Arc::new(Player::new(plan, resources.clone())),
            tapes: Tapes::Exact(tape),
        }))
    }

    /// The bonds of cut gates cannot be ranked as letters can, so only the first strategy truncates.
    fn truncating_first(candidates: &Candidates, resources: &Resources) -> Self {
        let player = Player::new(Arc::clone(candidates.first()), resources.clone());
        Self { player: Arc::new(player), tapes: Tapes::Fresh }
    }

    /// The strategy of its tapes.
    pub fn strategy(&self) -> Strategy {
        self.player.plan.strategy
    }

    /// The most qubits and bonds that its words hold at one time.
    pub fn width(&self) -> usize {
        self.player.plan.slots
    }

    /// See [`Accuracy::has_outranked_terms`](crate::Accuracy::has_outranked_terms).
    pub fn has_outranked_terms(&self) -> bool {
        !self.is_exact() && terms::outranked(&self.player.plan.bound) > 0.0
    }

    /// The gradients from one tape that is recorded at θ, and keeps at most so many `words`.
    ///
    /// # Errors
    /// If θ or a row does not suit the circuit, or hardly any words fit the memory.
    pub fn truncated_gradients(
        &self,
        theta: &[f64],
        rows: &[usize],
        words: usize,
    ) -> Result<TruncatedGradients, Error> {
        let Truncated { tape, dropped, operations, .. } = self.fresh(theta, rows, words)?;
        Ok(TruncatedGradients {
            rows: self.player.gradients(&tape, theta, rows)?,
            dropped,
            recording: operations,
            a_row: tape.operations,
        })
    }

    fn fresh(&self, theta: &[f64], rows: &[usize], words: usize) -> Result<Truncated, Error> {
        let focus = Focus { theta, rows: or_first(rows), ranking: Ranking::FOR_DRAWS, seed: 0 };
        Truncated::new(&self.player, focus, words)
    }

    fn working_words(&self) -> usize {
        self.player.resources.words.unwrap_or(WORKING_WORDS)
    }

    fn with_tape<T>(
        &self,
        theta: &[f64],
        rows: &[usize],
        replay: impl FnOnce(&Tape) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match &self.tapes {
            Tapes::Exact(tape) => replay(tape),
            Tapes::Fresh => replay(&self.fresh(theta, rows, self.working_words())?.tape),
            Tapes::Following(follower) => {
                let truncated = follower
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .tape_at(&self.player, theta)?;
                replay(&truncated.tape)
            }
        }
    }
}

/// Pilots need a row, even where none is asked for.
fn or_first(rows: &[usize]) -> &[usize] {
    if rows.is_empty() { &[0] } else { rows }
}

pub(crate) fn starts_from_a_product(bound: &Bound) -> bool {
    match bound.facts().state {
        StateInFront::Stabilizer | StateInFront::Product(_) => true,
        StateInFront::Amplitudes(_) => false,
    }
}

fn candidates(bound: &Arc<Bound>, strategies: &[Strategy]) -> Result<Candidates, Error> {
    let refusal =
        "propagation cannot start from amplitudes; use the setting `simulator = statevector`";
    match starts_from_a_product(bound) {
        true => Ok(Candidates::new(bound, strategies)),
        false => Err(Error::Unsuited(refusal.into())),
    }
}

impl Simulator for Propagation {
    fn new(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error> {
        let candidates = candidates(bound, &[Strategy::FinishingQubits, Strategy::CuttingGates])?;
        let exact = Self::best_of(&candidates, resources)?;
        Ok(exact.unwrap_or_else(|| Self::truncating_first(&candidates, resources)))
    }

    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn is_exact(&self) -> bool {
        matches!(self.tapes, Tapes::Exact(_))
    }

    fn cost(&self) -> Cost {
        let Player { plan, resources, .. } = &*self.player;
        let (operations, bytes) = match &self.tapes {
            Tapes::Exact(tape) => (tape.operations, tape.bytes() + tape.working_bytes(plan)),
            Tapes::Fresh | Tapes::Following(_) => {
                let size = self.working_words() as f64 * plan.maps.len() as f64;
                // It keeps fewer words where these do not fit.
                let bytes = ((BYTES_A_WORD_AND_MAP * size) as u64)
                    .min(resources.context.memory().left() / 2);
                (A_WORD_AND_MAP * size, bytes)
            }
        };
        Cost { operations, bytes, held: "the Pauli strings of this circuit", fills_threads: false }
    }

    fn gradients(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<Evaluation>, Error> {
        self.with_tape(theta, rows, |tape| self.player.gradients(tape, theta, rows))
    }

    fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        self.with_tape(theta, rows, |tape| self.player.values(tape, theta, rows))
    }

    fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: &Weight<'_>,
    ) -> Result<WeightedGradient, Error> {
        self.with_tape(theta, rows, |tape| self.player.weighted_gradient(tape, theta, rows, weight))
    }

    fn estimate(&self, theta: &[f64], rows: &[usize], wanted: Wanted) -> Result<Estimated, Error> {
        if self.is_exact() || rows.is_empty() {
            return Estimated::exactly(self, theta, rows, wanted);
        }
        let least = match wanted {
            Wanted::ValuesAfterTraining => AFTER_TRAINING.saturating_mul(self.working_words()),
            Wanted::Values | Wanted::Gradients => 0,
        };
        growth::estimate(&self.player, theta, rows, wanted, least)
    }

    fn follower(&self, rows: &[usize]) -> Option<Box<dyn Simulator>> {
        (!self.is_exact()).then(|| {
            let follower = Follower::new(or_first(rows).to_vec(), self.working_words());
            let tapes = Tapes::Following(Mutex::new(follower));
            Box::new(Self { player: Arc::clone(&self.player), tapes }) as _
        })
    }
}
