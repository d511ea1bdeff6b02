//! The search for a tape that drops nothing.
//!
//! How many words a plan holds is found by following it, since a bound from its slots can be far too
//! high. Words multiply from gate to gate, so a hopeless plan passes any limit early. All plans get a
//! small limit first, and each stops once it has taken much longer than the best so far.

use std::sync::Arc;

use qnn_circuit::Bound;
use qntk_kernel::context::{Progress, Stage};

use super::plan::{Plan, Strategy};
use super::recorder::{Limits, record};
use super::tape::Tape;
use super::terms::Terms;
use crate::{Error, Resources};

/// The words of the first try, and the most of the second. Such a tape takes about a second to record.
const FEW_WORDS: usize = 1 << 13;
const MOST_WORDS: usize = 1 << 18;

/// No recording takes more operations than this for each action of its plan, unless it is short.
const AN_ACTION: f64 = 1e5;
const SHORT: f64 = 5e8;

/// A recording that takes this many times the operations of the best one will not give a better tape.
const SLACK: f64 = 2.0;

/// Nor will one that takes this many times those of a gradient by a rival.
const RECORDING_OVER_GRADIENT: f64 = 200.0;

/// Beside a rival whose gradient takes fewer operations than this, no further plans are made.
const WORTH_A_RESERVE: f64 = 1e5;

/// The plans that are worth a try.
pub(super) struct Candidates {
    bound: Arc<Bound>,
    terms: Arc<Terms>,
    plans: Vec<Arc<Plan>>,
    /// Strategies whose plans are made only if none of the others is small.
    reserves: &'static [Strategy],
}

impl Candidates {
    pub(super) fn new(bound: &Arc<Bound>, strategies: &[Strategy]) -> Self {
        let (bound, terms) = (Arc::clone(bound), Arc::new(Terms::of(bound)));
        let none = Self { bound, terms, plans: Vec::new(), reserves: &[] };
        Self { plans: none.plans_of(strategies), ..none }
    }

    /// Those of every strategy.
    pub(super) fn all(bound: &Arc<Bound>) -> Self {
        let usual = Self::new(bound, &[Strategy::FinishingQubits, Strategy::CuttingGates]);
        Self { reserves: &[Strategy::AbsorbingCliffords], ..usual }
    }

    fn plans_of(&self, strategies: &[Strategy]) -> Vec<Arc<Plan>> {
        let plans = strategies.iter().flat_map(|&it| Plan::all(&self.bound, &self.terms, it));
        plans.map(Arc::new).collect()
    }

    /// The most promising plan of the first strategy.
    pub(super) fn first(&self) -> &Arc<Plan> {
        &self.plans[0]
    }

    /// The cheapest exact tape, if one fits the resources.
    pub(super) fn exact(&self, resources: &Resources) -> Result<Option<(Arc<Plan>, Tape)>, Error> {
        let most = resources.words.unwrap_or(MOST_WORDS);
        let has_use_for_a_head = resources.rows_at_once > 1
            && self.plans.iter().any(|plan| plan.strategy == Strategy::FinishingQubits);
        let with_head =
            has_use_for_a_head.then(|| Plan::finishing_last(&self.bound, &self.terms)).flatten();
        let few = most.min(FEW_WORDS);
        let found = cheapest(self.plans.iter().chain(&with_head.map(Arc::new)), few, resources)?;
        if found.is_some() {
            return Ok(found);
        }
        let reserves =
            self.plans_of(if resources.rival < WORTH_A_RESERVE { &[] } else { self.reserves });
        let found = cheapest(reserves.iter(), few, resources)?;
        if found.is_some() || most <= FEW_WORDS {
            return Ok(found);
        }
        let of_each_strategy = [&self.plans, &reserves]
            .into_iter()
            .flat_map(|plans| plans.chunk_by(|a, b| a.strategy == b.strategy));
        let mut favourites = Vec::from_iter(of_each_strategy.map(|plans| &plans[0]));
        // The narrowest is likely to set the limit for the others.
        favourites.sort_by_key(|plan| plan.slots);
        cheapest(favourites.into_iter(), most, resources)
    }
}

fn cheapest<'a>(
    plans: impl Iterator<Item = &'a Arc<Plan>>,
    words: usize,
    resources: &Resources,
) -> Result<Option<(Arc<Plan>, Tape)>, Error> {
    let (context, mut best) = (&resources.context, None::<(Arc<Plan>, Tape)>);
    let tick = || Ok(context.report(Progress::new(Stage::Simulation, 0, 0))?);
    let beside_rival = RECORDING_OVER_GRADIENT.min(resources.gradients) * resources.rival;
    let mut most_operations = beside_rival.min(resources.recording);
    for plan in plans {
        let bytes = context.memory().beside(best.as_ref().map_or(0, |best| best.1.bytes())).left();
        let operations = most_operations.min(SHORT.max(AN_ACTION * plan.actions.len() as f64));
        let Some(recording) = record(plan, None, Limits { words, operations, bytes }, &tick)?
        else {
            continue;
        };
        let (operations, tape) = (recording.operations, Tape::new(recording.draft, plan));
        let a_row = |tape: &Tape| tape.operations_among(resources.rows_at_once);
        let to_beat = best.as_ref().map_or(resources.rival, |best| a_row(&best.1));
        if a_row(&tape) < to_beat && tape.bytes() + tape.working_bytes(plan) <= bytes {
            most_operations = most_operations.min(SLACK * operations);
            best = Some((Arc::clone(plan), tape));
        }
    }
    Ok(best)
}
