//! Larger and larger tapes at one θ, until the result has its precision or the budget ends.

use qntk_kernel::context::{Progress, Stage};

use super::player::Player;
use super::settling::History;
use super::sieve::{Focus, Ranking};
use super::terms;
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

/// `least` is the fewest words with which it may end, if the memory holds them.
pub(super) fn estimate(
    player: &Player,
    theta: &[f64],
    rows: &[usize],
    wanted: Wanted,
    least: usize,
) -> Result<Estimated, Error> {
    let (Player { plan, resources, .. }, has_gradients) = (player, wanted == Wanted::Gradients);
    let ranking = match wanted {
        Wanted::Values => Ranking::FOR_VALUES,
        Wanted::ValuesAfterTraining => Ranking::AFTER_TRAINING,
        Wanted::Gradients => Ranking::FOR_GRADIENTS,
    };
    let (focus, fixed) =
        (Focus { theta, rows, ranking, seed: 0 }, resources.words.map(|words| words.max(least)));
    // `unseen` is what the changes cannot show. It bounds the error of a value, but not of a gradient.
    let accuracy = |history: &History, words, unseen: f64| {
        let values = history.values(plan.constant).plus(unseen);
        let gradients = Some(history.gradients(values)).filter(|_| has_gradients && unseen == 0.0);
        Accuracy {
            error: values.error,
            gradient_error: gradients.and_then(|gradients| gradients.error),
            is_precise: values.is_within(resources.precision)
                && (!has_gradients
                    || gradients.is_some_and(|it| it.is_within(resources.precision))),
            words: Some(words),
            width: plan.slots,
            has_outranked_terms: unseen > 0.0,
        }
    };

    let first = fixed.map_or(FIRST_WORDS, |words| (words / GROWTH.pow(SMALLER_TAPES)).max(1));
    let (mut current, mut history, mut spent) =
        (Truncated::new(player, focus, first)?, History::default(), 0.0);
    loop {
        let Truncated { tape, words, dropped, operations } = current;
        let found = match has_gradients {
            true => player.gradients(&tape, theta, rows)?,
            false => player
                .values(&tape, theta, rows)?
                .into_iter()
                .map(Evaluation::without_gradient)
                .collect(),
        };
        let work = operations + tape.operations * rows.len() as f64;
        drop(tape);
        resources.context.spend(work);
        spent += work;
        let Some(dropped) = dropped else {
            return Ok(Estimated { rows: found, accuracy: Accuracy::EXACT });
        };
        history.push(dropped, found);

        let Accuracy { error, is_precise, .. } = accuracy(&history, words, 0.0);
        let budget = if error.is_some() { BUDGET } else { BUDGET_WHILE_UNSETTLED };
        let left = (budget - spent).min(resources.context.work_left());
        let is_enough = is_precise || history.is_long_enough() && WORK_GROWTH * work > left;
        let next = match fixed {
            // The last step makes up for the rounding of the first.
            Some(most) if words * GROWTH * GROWTH > most => Some(most).filter(|&most| most > words),
            None if is_enough && words >= least => None,
            Some(_) | None => Some(words * GROWTH),
        };
        resources.context.report(Progress::new(
            Stage::Simulation,
            spent.min(BUDGET) as u64,
            BUDGET as u64,
        ))?;
        let larger = next.map(|words| Truncated::within_memory(player, focus, words, true));
        let Some(larger) = larger.transpose()?.flatten() else {
            let accuracy = accuracy(&history, words, terms::outranked(&plan.bound));
            return Ok(Estimated { rows: history.last, accuracy });
        };
        current = larger;
    }
}
