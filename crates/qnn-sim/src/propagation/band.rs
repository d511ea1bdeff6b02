//! Some [terms](super::terms) of the observable, and where their tapes come from.

use std::sync::{Arc, Mutex, PoisonError};

use super::follower::{Follower, Standing};
use super::plan::Plan;
use super::player::Player;
use super::sieve::{Focus, Ranking};
use super::tape::Tape;
use super::truncated::{BYTES_A_WORD_AND_MAP, Truncated};
use crate::{Error, Resources};

/// The words of a truncated tape that is not grown to a precision.
const WORKING_WORDS: usize = 4096;

/// For each word and map, about the operations of a row's gradient on a truncated tape.
const A_WORD_AND_MAP: f64 = 0.005;

#[derive(Debug)]
pub(super) struct Band {
    pub(super) player: Arc<Player>,
    tapes: Tapes,
}

#[derive(Debug)]
enum Tapes {
    Exact(Arc<Tape>),
    /// Each call records a truncated one.
    Fresh,
    Following(Mutex<Follower>),
}

impl Band {
    /// With the `exact` tape of its plan, or else one that truncates.
    pub(super) fn new(plan: Arc<Plan>, exact: Option<Tape>, resources: &Resources) -> Self {
        let tapes = exact.map_or(Tapes::Fresh, |tape| Tapes::Exact(tape.into()));
        Self { player: Arc::new(Player::new(plan, resources.clone())), tapes }
    }

    /// The same terms on fresh truncated tapes.
    pub(super) fn truncating(&self) -> Self {
        Self { player: Arc::clone(&self.player), tapes: Tapes::Fresh }
    }

    /// The same on truncated tapes that follow one descent on these rows, from where an
    /// earlier follower was `standing`.
    pub(super) fn following(&self, rows: &[usize], standing: Option<&Standing>) -> Self {
        let standing = standing.cloned().unwrap_or_else(|| Standing::new(self.working_words()));
        let follower = Follower::new(or_first(rows).to_vec(), standing);
        Self { tapes: Tapes::Following(Mutex::new(follower)), ..self.truncating() }
    }

    /// Where its follower stands, if it has one.
    pub(super) fn standing(&self) -> Option<Standing> {
        let Tapes::Following(follower) = &self.tapes else { return None };
        Some(follower.lock().unwrap_or_else(PoisonError::into_inner).standing.clone())
    }

    pub(super) fn is_exact(&self) -> bool {
        matches!(self.tapes, Tapes::Exact(_))
    }

    pub(super) fn working_words(&self) -> usize {
        self.player.resources.words.unwrap_or(WORKING_WORDS)
    }

    /// What the gradient of one row takes.
    pub(super) fn operations(&self) -> f64 {
        match &self.tapes {
            Tapes::Exact(tape) => tape.operations_among(self.player.resources.rows_at_once),
            Tapes::Fresh | Tapes::Following(_) => A_WORD_AND_MAP * self.words_and_maps(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        let Player { plan, resources, .. } = &*self.player;
        match &self.tapes {
            Tapes::Exact(tape) => tape.bytes() + tape.working_bytes(plan),
            // It keeps fewer words where these do not fit.
            Tapes::Fresh | Tapes::Following(_) => ((BYTES_A_WORD_AND_MAP * self.words_and_maps())
                as u64)
                .min(resources.context.memory().left() / 2),
        }
    }

    fn words_and_maps(&self) -> f64 {
        self.working_words() as f64 * self.player.plan.maps.len() as f64
    }

    /// A tape that is recorded at θ, and keeps at most so many `words`.
    pub(super) fn record(
        &self,
        theta: &[f64],
        rows: &[usize],
        words: usize,
    ) -> Result<Truncated, Error> {
        let focus = Focus { theta, rows: or_first(rows), ranking: Ranking::FOR_DRAWS, seed: 0 };
        Truncated::new(&self.player, focus, words)
    }

    /// A tape that is good at θ.
    pub(super) fn tape_at(&self, theta: &[f64], rows: &[usize]) -> Result<Arc<Tape>, Error> {
        match &self.tapes {
            Tapes::Exact(tape) => Ok(Arc::clone(tape)),
            Tapes::Fresh => Ok(self.record(theta, rows, self.working_words())?.tape),
            Tapes::Following(follower) => {
                follower.lock().unwrap_or_else(PoisonError::into_inner).tape_at(&self.player, theta)
            }
        }
    }
}

/// Pilots need a row, even where none is asked for.
fn or_first(rows: &[usize]) -> &[usize] {
    if rows.is_empty() { &[0] } else { rows }
}
