//! Larger and larger tapes at one θ, until the result has its precision or the budget ends.

use qntk_kernel::context::{Progress, Stage};

use super::player::Player;
use super::settling::{self, Level};
use super::sieve::{Focus, Ranking};
use super::truncated::Truncated;
use crate::{Accuracy, Error, Estimated, Evaluation, Wanted};

/// The words of the first tape, and the factor from each to the next.
const FIRST_WORDS: usize = 256;
const GROWTH: usize = 4;

/// A fixed number of words is compared with so many smaller ones.
const SMALLER_TAPES: u32 = 3;

/// A tape takes about this many times the work of the one before it.
const WORK_GROWTH: f64 = 4.5;

/// The operations of all tapes together: about half a minute of one core, but only a few seconds
/// while the results show no sign of settling.
const BUDGET: f64 = 3e9;
const BUDGET_WHILE_UNSETTLED: f64 = 6e8;

/// The tapes are compared on at most this many rows.
const PROBED_ROWS: usize = 64;

/// So many of some rows, evenly spread.
pub(super) fn spread(rows: &[usize], most: usize) -> Vec<usize> {
    let count = rows.len().min(most);
    (0..count).map(|place| rows[place * rows.len() / count]).collect()
}

/// `least` is the fewest words with which it may end, if the memory holds them.
pub(super) fn estimate(
    player: &Player,
    theta: &[f64],
    rows: &[usize],
    wanted: Wanted,
    least: usize,
) -> Result<Estimated, Error> {
    let (resources, has_gradients) = (&player.resources, wanted == Wanted::Gradients);
    let ranking = match wanted {
        Wanted::Values => Ranking::FOR_VALUES,
        Wanted::ValuesAfterTraining => Ranking::AFTER_TRAINING,
        Wanted::Gradients => Ranking::FOR_GRADIENTS,
    };
    let (focus, probed) = (Focus { theta, rows, ranking, seed: 0 }, spread(rows, PROBED_ROWS));
    let replay = |truncated: &Truncated, rows: &[usize]| {
        resources.context.spend(truncated.tape.operations * rows.len() as f64);
        if has_gradients {
            return player.gradients(&truncated.tape, theta, rows);
        }
        let values = player.values(&truncated.tape, theta, rows)?;
        Ok(values.into_iter().map(Evaluation::without_gradient).collect())
    };

    let fixed = resources.words.map(|words| words.max(least));
    let first = fixed.map_or(FIRST_WORDS, |words| (words / GROWTH.pow(SMALLER_TAPES)).max(1));
    let (mut largest, mut levels, mut spent) =
        (Truncated::new(player, focus, first)?, Vec::new(), 0.0);
    let accuracy = loop {
        resources.context.spend(largest.operations);
        let found = replay(&largest, &probed)?;
        let Some(dropped) = largest.dropped else {
            levels.push(Level { dropped: 0.0, found });
            break Accuracy::EXACT;
        };
        levels.push(Level { dropped, found });
        let errors = settling::errors(&levels, player.plan.constant);
        let work = |rows: usize| largest.operations + largest.tape.operations * rows as f64;
        spent += work(probed.len());
        let budget = if errors.of_values.is_some() { BUDGET } else { BUDGET_WHILE_UNSETTLED };
        let left = (budget - spent).min(resources.context.work_left());
        let is_enough = errors.are_within(resources.precision, has_gradients)
            || levels.len() >= settling::LEAST_LEVELS && WORK_GROWTH * work(rows.len()) > left;
        let next = match fixed {
            // The last step makes up for the rounding of the first.
            Some(most) if largest.words * GROWTH * GROWTH > most => {
                Some(most).filter(|&most| most > largest.words)
            }
            None if is_enough && largest.words >= least => None,
            Some(_) | None => Some(largest.words * GROWTH),
        };
        resources.context.report(Progress::new(
            Stage::Simulation,
            spent.min(BUDGET) as u64,
            BUDGET as u64,
        ))?;
        let larger = next.map(|words| Truncated::within_memory(player, focus, words, true));
        match larger.transpose()?.flatten() {
            Some(larger) => largest = larger,
            None => {
                break Accuracy {
                    error: errors.of_values,
                    gradient_error: errors.of_gradients.filter(|_| has_gradients),
                    is_precise: errors.are_within(resources.precision, has_gradients),
                    words: Some(largest.words),
                    width: player.plan.slots,
                };
            }
        }
    };
    let rows = match levels.pop() {
        Some(level) if probed.len() == rows.len() => level.found,
        _ => replay(&largest, rows)?,
    };
    Ok(Estimated { rows, accuracy })
}
