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

/// The plans that are worth a try.
pub(super) struct Candidates {
    plans: Vec<Arc<Plan>>,
}

impl Candidates {
    pub(super) fn new(bound: &Arc<Bound>, terms: &Arc<Terms>, strategies: &[Strategy]) -> Self {
        let plans = strategies.iter().flat_map(|&strategy| Plan::all(bound, terms, strategy));
        Self { plans: plans.map(Arc::new).collect() }
    }

    /// The most promising plan of the first strategy.
    pub(super) fn first(&self) -> &Arc<Plan> {
        &self.plans[0]
    }

    /// That of each strategy.
    fn favourites(&self) -> impl Iterator<Item = &Arc<Plan>> {
        self.plans.chunk_by(|a, b| a.strategy == b.strategy).map(|plans| &plans[0])
    }

    /// The cheapest exact tape, if one fits the resources.
    pub(super) fn exact(&self, resources: &Resources) -> Result<Option<(Arc<Plan>, Tape)>, Error> {
        let most = resources.words.unwrap_or(MOST_WORDS);
        let Plan { bound, terms, strategy, .. } = &**self.first();
        let has_use_for_a_head =
            resources.rows_at_once > 1 && *strategy == Strategy::FinishingQubits;
        let with_head = has_use_for_a_head.then(|| Plan::finishing_last(bound, terms)).flatten();
        let found = cheapest(
            self.plans.iter().chain(&with_head.map(Arc::new)),
            most.min(FEW_WORDS),
            resources,
        )?;
        if found.is_some() || most <= FEW_WORDS {
            return Ok(found);
        }
        // The narrower one is likely to set the limit for the other.
        let mut favourites = Vec::from_iter(self.favourites());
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
