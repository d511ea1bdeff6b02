//! Larger and larger tapes at one θ, until the result has its precision or the budget ends.

use qntk_kernel::context::{Progress, Stage};

use super::player::Player;
use super::settling::{History, Judgement};
use super::sieve::{Focus, Ranking};
use super::truncated::Truncated;
use crate::simulator::add_rows;
use crate::{Accuracy, Error, Estimated, Evaluation, Wanted};

/// The words of the first tape, and the factor from each to the next.
const FIRST_WORDS: usize = 256;
const GROWTH: usize = 4;

/// A fixed number of words is compared with so many smaller ones.
const SMALLER_TAPES: u32 = 3;

/// A tape takes about this many times the work of the one before it.
const WORK_GROWTH: f64 = 4.5;

/// The operations of all tapes together: about half a minute of one core, but only a few seconds
/// while the results show no sign of settling, and about one while they are next to nothing. A million
/// words outgrow the caches, and take twice as long as they count.
const BUDGET: f64 = 3e9;
const BUDGET_WHILE_UNSETTLED: f64 = 6e8;
const BUDGET_WHILE_EMPTY: f64 = 1.5e8;

/// A deep circuit gives what a random state would. Tapes that stay below this share of that, and do not
/// settle, have dropped nearly all of it.
const NEXT_TO_NOTHING: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) theta: &'a [f64],
    pub(super) rows: &'a [usize],
    pub(super) wanted: Wanted,
    /// The fewest words with which it may end, if the memory holds them.
    pub(super) least: usize,
}

/// The sum of some bands of terms, of which there is at least one. The next tape is always for the band
/// that errs most.
pub(super) fn estimate(players: &[&Player], task: Task<'_>) -> Result<Estimated, Error> {
    let resources = &players[0].resources;
    let mut bands =
        players.iter().map(|player| Growing::new(player, task)).collect::<Result<Vec<_>, _>>()?;
    let width = players.iter().map(|player| player.plan.slots).max().unwrap_or(0);
    let constant = players.iter().map(|player| player.plan.terms.constant).sum();

    loop {
        let spent: f64 = bands.iter().map(|band| band.spent).sum();
        let progress = Progress::new(Stage::Simulation, spent.min(BUDGET) as u64, BUDGET as u64);
        resources.context.report(progress)?;
        if let Some(band) = bands.iter_mut().find(|band| band.must_grow()) {
            band.grow()?;
            continue;
        }

        let rows = bands
            .iter()
            .skip(1)
            .fold(bands[0].history.last.clone(), |sum, band| add_rows(sum, &band.history.last));
        let Judgement { values, gradients } = Judgement::of_sum(
            &rows,
            constant,
            bands.iter().map(|band| (band.judgement(), band.player.plan.terms.reach())),
        );
        let is_precise = values.is_within(resources.precision)
            && (task.wanted != Wanted::Gradients || gradients.is_within(resources.precision));
        let is_empty = values.error.is_none() && bands.iter().all(Growing::holds_next_to_nothing);
        let budget = match values.error {
            Some(_) => BUDGET,
            None if is_empty => BUDGET_WHILE_EMPTY,
            None => BUDGET_WHILE_UNSETTLED,
        };
        let left = (budget - spent).min(resources.context.work_left());
        let worst = bands.iter_mut().max_by(|a, b| a.doubt().total_cmp(&b.doubt()));
        if let Some(band) = worst.filter(|band| !is_precise && band.can_grow_within(left)) {
            band.grow()?;
            continue;
        }

        let truncated = bands.iter().filter(|band| !band.is_exact);
        let Some(words) = truncated.map(|band| band.words).max() else {
            return Ok(Estimated { rows, accuracy: Accuracy::EXACT });
        };
        // Whoever has fixed the words, or has trained on them, still gets what they give.
        if is_empty && resources.words.is_none() && task.wanted != Wanted::ValuesAfterTraining {
            return Err(Error::OutOfReach { width, words });
        }
        let gradient_error = gradients.error.filter(|_| task.wanted == Wanted::Gradients);
        let accuracy =
            Accuracy { error: values.error, gradient_error, is_precise, words: Some(words), width };
        return Ok(Estimated { rows, accuracy });
    }
}

/// The tapes of one band so far.
struct Growing<'a> {
    player: &'a Player,
    task: Task<'a>,
    history: History,
    /// The words of the last, and whether it dropped none.
    words: usize,
    is_exact: bool,
    /// What the last gave for its pilots.
    of_pilots: f64,
    /// The words of the next, unless there can be none.
    next: Option<usize>,
    /// The operations of the last, and of all.
    work: f64,
    spent: f64,
}

impl<'a> Growing<'a> {
    fn new(player: &'a Player, task: Task<'a>) -> Result<Self, Error> {
        let history = History::default();
        let mut band = Self {
            player,
            task,
            history,
            words: 0,
            is_exact: false,
            of_pilots: 0.0,
            next: None,
            work: 0.0,
            spent: 0.0,
        };
        let first = band
            .fixed_words()
            .map_or(FIRST_WORDS, |words| (words / GROWTH.pow(SMALLER_TAPES)).max(1));
        band.replay(Truncated::new(player, band.focus(), first)?)?;
        Ok(band)
    }

    fn fixed_words(&self) -> Option<usize> {
        self.player.resources.words.map(|words| words.max(self.task.least))
    }

    fn focus(&self) -> Focus<'a> {
        let ranking = match self.task.wanted {
            Wanted::Values => Ranking::FOR_VALUES,
            Wanted::ValuesAfterTraining => Ranking::AFTER_TRAINING,
            Wanted::Gradients => Ranking::FOR_GRADIENTS,
        };
        Focus { theta: self.task.theta, rows: self.task.rows, ranking, seed: 0 }
    }

    /// Whether it needs another tape, whatever that costs.
    fn must_grow(&self) -> bool {
        let may_end = self.history.is_long_enough() && self.words >= self.task.least;
        self.next.is_some() && (self.fixed_words().is_some() || !may_end)
    }

    fn can_grow_within(&self, operations: f64) -> bool {
        self.next.is_some() && WORK_GROWTH * self.work <= operations
    }

    /// Takes the next tape, if the memory holds it.
    fn grow(&mut self) -> Result<(), Error> {
        let Some(words) = self.next.take() else { return Ok(()) };
        let larger = Truncated::within_memory(self.player, self.focus(), words, true)?;
        larger.map_or(Ok(()), |larger| self.replay(larger))
    }

    fn replay(
        &mut self,
        Truncated { tape, words, dropped, of_pilots, operations }: Truncated,
    ) -> Result<(), Error> {
        let (player, Task { theta, rows, wanted, .. }) = (self.player, self.task);
        let found = match wanted {
            Wanted::Gradients => player.gradients(&tape, theta, rows)?,
            Wanted::Values | Wanted::ValuesAfterTraining => player
                .values(&tape, theta, rows)?
                .into_iter()
                .map(Evaluation::without_gradient)
                .collect(),
        };
        self.history.push(dropped.unwrap_or(0.0), found);
        (self.words, self.is_exact, self.of_pilots) = (words, dropped.is_none(), of_pilots);
        self.next = match self.fixed_words() {
            _ if self.is_exact => None,
            // The last step makes up for the rounding of the first.
            Some(most) if words * GROWTH * GROWTH > most => Some(most).filter(|&most| most > words),
            Some(_) | None => Some(words * GROWTH),
        };
        self.work = operations + tape.operations * rows.len() as f64;
        self.spent += self.work;
        player.resources.context.spend(self.work);
        Ok(())
    }

    fn judgement(&self) -> Judgement {
        match self.is_exact {
            true => Judgement::EXACT,
            false => self.history.judge(self.player.plan.terms.constant),
        }
    }

    /// An output that is zero at θ by some symmetry is not so for the pilots, whose angles are blurred.
    fn holds_next_to_nothing(&self) -> bool {
        let (plan, size) = (&self.player.plan, self.judgement().gradients.size);
        size.max(self.of_pilots) <= NEXT_TO_NOTHING * plan.terms.in_a_random_state(plan.wires)
    }

    /// About its error in what is wanted. The reach of its terms stands in for one that is unknown.
    fn doubt(&self) -> f64 {
        let Judgement { values, gradients } = self.judgement();
        let wanted = if self.task.wanted == Wanted::Gradients { gradients } else { values };
        wanted.error.unwrap_or_else(|| self.player.plan.terms.reach())
    }
}
