//! A tape that keeps only so many words, for the parameters around one θ.

use std::sync::Arc;

use qntk_kernel::context::{Progress, Stage};

use super::player::Player;
use super::recorder::{Limits, Recording, record};
use super::sieve::{Focus, Sieve};
use super::tape::Tape;
use crate::Error;

/// Where the memory does not hold this many words, nothing can be done.
const FEWEST_WORDS: usize = 64;

/// For each word and map, about the bytes of a tape while it is recorded.
pub(super) const BYTES_A_WORD_AND_MAP: f64 = 20.0;

#[derive(Debug)]
pub(super) struct Truncated {
    pub(super) tape: Arc<Tape>,
    /// The most words that it was allowed.
    pub(super) words: usize,
    /// The sum of the scores of the words that were dropped, if any were.
    pub(super) dropped: Option<f64>,
    /// See [`Recording::of_pilots`].
    pub(super) of_pilots: f64,
    /// What its recording took.
    pub(super) operations: f64,
}

impl Truncated {
    /// Records with so many `words`, unless that does not fit the memory. The callback hears of a
    /// long recording if it `is_the_job`, and not just a step of another.
    pub(super) fn within_memory(
        player: &Player,
        focus: Focus<'_>,
        words: usize,
        is_the_job: bool,
    ) -> Result<Option<Self>, Error> {
        let (plan, context) = (&*player.plan, &player.resources.context);
        plan.bound.check_point(focus.theta, focus.rows)?;
        let tick = || match is_the_job {
            true => Ok(context.report(Progress::new(Stage::Simulation, 0, 0))?),
            false => Ok(()),
        };
        let limits = Limits { words, operations: f64::INFINITY, bytes: context.memory().left() };
        let Some(recording) = record(plan, Some(Sieve::new(plan, focus)?), limits, &tick)? else {
            return Ok(None);
        };
        let Recording { draft, operations, dropped, of_pilots } = recording;
        let tape = Tape::new(draft, plan);
        let fits = tape.bytes() + tape.working_bytes(plan) <= limits.bytes;
        Ok(fits.then_some(Self { tape: tape.into(), words, dropped, of_pilots, operations }))
    }

    /// Records with so many `words`, or with as many as fit the memory.
    pub(super) fn new(player: &Player, focus: Focus<'_>, mut words: usize) -> Result<Self, Error> {
        loop {
            if let Some(truncated) = Self::within_memory(player, focus, words, false)? {
                return Ok(truncated);
            }
            if words <= FEWEST_WORDS {
                let memory = player.resources.context.memory();
                let needed = BYTES_A_WORD_AND_MAP * (words * player.plan.maps.len()) as f64;
                let needed = (needed as u64).max(2 * memory.left());
                return Err(memory
                    .refusal("the Pauli strings of this circuit", needed, None)
                    .into());
            }
            words /= 2;
        }
    }
}
