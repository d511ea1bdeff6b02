//! Shares the budget among the candidates.

use super::entrant::Entrant;
use super::ledger::Ledger;
use super::{Basis, CandidateScore};
use crate::{Result, Warning, WarningKind};

/// More starts are worth their work while they make this share of a comparison's variance. Below it, no number
/// of them would shrink its error by a seventh.
const NOTABLE_SHARE: f64 = 0.25;

/// Scores the `entrants` with at `most` so many starts on each fold, and gives them best first. Those that
/// get no score join the `refused`.
pub(super) fn run<'a>(
    mut entrants: Vec<Entrant<'a>>,
    most: usize,
    ledger: &Ledger,
    refused: &mut Vec<CandidateScore>,
) -> Result<Vec<Entrant<'a>>> {
    // The cheapest go first, and leave what they do not need to the others.
    entrants.sort_by(|a, b| b.a_round().total_cmp(&a.a_round()));
    let mut scored = Vec::new();
    while let Some(mut entrant) = entrants.pop() {
        let to_come = entrants.iter().map(Entrant::a_round).sum::<f64>().min(ledger.left());
        ledger.plan(to_come + entrant.a_round().min(ledger.left()));
        match entrant.begin(ledger.left() / (entrants.len() + 1) as f64) {
            Ok(()) => scored.push(entrant),
            Err(error) => refused.push(CandidateScore::refused(entrant.candidate, error)?),
        }
    }

    let mut has_failed = Vec::new();
    loop {
        scored.sort_by(|a, b| {
            a.losses.mean().total_cmp(&b.losses.mean()).then(a.parameters.cmp(&b.parameters))
        });
        let is_open = |&place: &usize| {
            let entrant = &scored[place];
            entrant.basis == Basis::Trained
                && entrant.losses.starts() < most
                && entrant.a_round() <= ledger.left()
                && !has_failed.contains(&&entrant.candidate.name)
                && would_gain(&scored, place)
        };
        let open = Vec::from_iter((0..scored.len()).filter(is_open));
        let rounds = open.iter().map(|&place| scored[place].a_round()).sum::<f64>();
        ledger.plan(rounds.min(ledger.left()));
        let Some(&next) = open.iter().min_by_key(|&&place| scored[place].losses.starts()) else {
            return Ok(scored);
        };
        let entrant = &mut scored[next];
        match entrant.train() {
            Err(error) if error.is_cancelled() => return Err(error),
            Err(error) => {
                let message = format!("its score leaves out a start that failed: {error}");
                entrant.warnings.push(Warning::new(WarningKind::FigureSkipped, message));
                has_failed.push(&entrant.candidate.name);
            }
            Ok(()) => {}
        }
    }
}

/// Whether more starts of the entrant at this `place` could change who wins.
fn would_gain(ranked: &[Entrant<'_>], place: usize) -> bool {
    let (best, rivals) = (&ranked[0].losses, ranked.len() - 1);
    let opponents = if place == 0 { &ranked[1..] } else { &ranked[place..=place] };
    let mut tied = opponents.iter().map(|it| &it.losses).filter(|it| it.is_tied_with(best, rivals));
    tied.any(|rival| {
        let (own, other) = if place == 0 { (best, rival) } else { (rival, best) };
        own.share_of_starts(other).is_none_or(|share| share > NOTABLE_SHARE)
    })
}
