//! A truncated tape that follows θ through training.
//!
//! On a frozen tape an optimiser finds the words that were dropped, and reports a loss that no network
//! has. So every evaluation checks how far the angles have moved, and records again if that is far.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::player::Player;
use super::settling::rms;
use super::sieve::{Focus, Ranking, scattered};
use super::tape::Tape;
use super::truncated::Truncated;
use crate::Error;

/// The moves of the angles that one tape may serve, in radians: their rms, and the largest.
const RMS_MOVE: f64 = 0.1;
const LARGEST_MOVE: f64 = 0.4;

/// Once in so many evaluations the rms must be far smaller, lest a slow drift learn what one tape misses.
const STRICT_EVERY: u64 = 10;
const STRICT_RMS_MOVE: f64 = 0.01;

/// Unless the words are fixed, twice as many are tried at this evaluation, and at each that is twice
/// as late. Before that the outputs are often tiny, and no precision is needed to leave them.
const FIRST_CHECK: u64 = 32;
const CHECKED_ROWS: usize = 16;

/// The words stop growing where the gradients of all rows would take more operations than this.
const MOST_A_STEP: f64 = 3e7;
const MOST_WORDS: usize = 1 << 16;

/// All that a [follower](crate::Simulator::follower) remembers of its earlier calls. Another that is
/// made from it goes on with the same bits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail(pub(super) Vec<Standing>);

/// The same for one band of terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Standing {
    words: usize,
    evaluations: u64,
    /// The θ at which its tape was recorded, and the seed of the pilots.
    recorded: Option<(Vec<f64>, u64)>,
}

impl Standing {
    pub(super) fn new(words: usize) -> Self {
        Self { words, evaluations: 0, recorded: None }
    }
}

#[derive(Debug)]
pub(super) struct Follower {
    rows: Vec<usize>,
    pub(super) standing: Standing,
    /// The tape that it stands at, once that has been needed.
    current: Option<Recorded>,
}

#[derive(Debug)]
struct Recorded {
    truncated: Truncated,
    theta: Vec<f64>,
    seed: u64,
    angles: Vec<f64>,
}

impl Follower {
    /// For training on these rows, of which there is at least one.
    pub(super) fn new(rows: Vec<usize>, standing: Standing) -> Self {
        Self { rows, standing, current: None }
    }

    /// A tape that is good at θ.
    pub(super) fn tape_at(&mut self, player: &Player, theta: &[f64]) -> Result<Arc<Tape>, Error> {
        player.plan.bound.check_point(theta, &self.rows)?;
        let Standing { words, evaluations, .. } = self.standing;
        let last = match (self.current.take(), &self.standing.recorded) {
            (None, Some((then, seed))) => Some(self.record(player, then, *seed, words)?),
            (current, _) => current,
        };
        // Pilots that stayed the same would always miss the same words, and the optimiser would find those.
        let record = |words| {
            let recorded = self.record(player, theta, evaluations, words)?;
            player.resources.context.spend(recorded.truncated.operations);
            Ok::<_, Error>(recorded)
        };
        let is_strict = evaluations.is_multiple_of(STRICT_EVERY);
        let rms_move = if is_strict { STRICT_RMS_MOVE } else { RMS_MOVE };
        let now = self.angles(player, theta)?;
        let known = last.filter(|last| {
            last.truncated.dropped.is_none() || is_near(&last.angles, &now, rms_move)
        });
        let mut current = known.map_or_else(|| record(words), Ok)?;

        let evaluations = evaluations + 1;
        let Truncated { tape, dropped, words, .. } = &current.truncated;
        let may_grow = player.resources.words.is_none()
            && dropped.is_some()
            && 2 * words <= MOST_WORDS
            && 2.0 * tape.operations * self.rows.len() as f64 <= MOST_A_STEP;
        if may_grow && evaluations >= FIRST_CHECK && evaluations.is_power_of_two() {
            let checked = (0..self.rows.len().min(CHECKED_ROWS))
                .map(|it| scattered(&self.rows, CHECKED_ROWS, it));
            let (larger, rows) = (record(2 * words)?, Vec::from_iter(checked));
            let (coarse, fine) = (
                player.values(tape, theta, &rows)?,
                player.values(&larger.truncated.tape, theta, &rows)?,
            );
            let change = rms(coarse.iter().zip(&fine).map(|(a, b)| (a - b).powi(2)));
            let size = rms(fine.iter().map(|value| (value - player.plan.terms.constant).powi(2)));
            if change > player.resources.precision * size {
                current = larger;
            }
        }
        let recorded = Some((current.theta.clone(), current.seed));
        self.standing = Standing { words: current.truncated.words, evaluations, recorded };
        Ok(Arc::clone(&self.current.insert(current).truncated.tape))
    }

    fn focus<'a>(&'a self, theta: &'a [f64], seed: u64) -> Focus<'a> {
        Focus { theta, rows: &self.rows, ranking: Ranking::FOR_TRAINING, seed }
    }

    fn record(
        &self,
        player: &Player,
        theta: &[f64],
        seed: u64,
        words: usize,
    ) -> Result<Recorded, Error> {
        let truncated = Truncated::new(player, self.focus(theta, seed), words)?;
        Ok(Recorded { truncated, theta: theta.to_vec(), seed, angles: self.angles(player, theta)? })
    }

    /// The trainable angles on some of its rows.
    fn angles(&self, player: &Player, theta: &[f64]) -> Result<Vec<f64>, Error> {
        let (plan, rows, mut angles) =
            (&player.plan, self.focus(theta, 0).pilot_rows(), Vec::new());
        for each in &plan.numbers.trainable {
            for &row in if each.depends_on_row { &rows[..] } else { &rows[..1] } {
                angles.push(plan.bound.angle(each.step, theta, row)?);
            }
        }
        Ok(angles)
    }
}

fn is_near(then: &[f64], now: &[f64], rms_move: f64) -> bool {
    let moves = || then.iter().zip(now).map(|(then, now)| now - then);
    rms(moves().map(|by| by * by)) <= rms_move && moves().all(|by| by.abs() <= LARGEST_MOVE)
}
