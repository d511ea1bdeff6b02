//! One run for all groups of outputs.

use std::any::Any;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Run;
use super::contents::Contents;
use super::growth::Growth;
use crate::engine::{Cost, Engine, choice};
use crate::outputs::Outputs;
use crate::outputs::tally::{Samplers, Tallies};
use crate::{Error, Method};

impl Run {
    /// The groups share a ledger, so one engine takes them all: the first that one of them would
    /// choose and that suits the others.
    pub(crate) fn start_outputs(outputs: &Arc<Outputs>) -> Result<Self, Error> {
        for problem in &outputs.problems {
            let engine = choice::sampler(problem)?;
            if suits_all(engine, outputs) {
                return Self::of_outputs(engine, outputs);
            }
        }
        let cause =
            "no one method samples all these observables, so they cannot share a checkpoint";
        Err(Error::Setting(format!("{cause}; leave out the setting `checkpoint`")))
    }

    /// The runs that the engines of a method would begin.
    pub(super) fn all_of_outputs(
        method: Method,
        outputs: &Arc<Outputs>,
    ) -> impl Iterator<Item = Self> {
        let engines = choice::of_method(method, &outputs.problems[0]);
        engines
            .filter(|&engine| suits_all(engine, outputs))
            .filter_map(|engine| Self::of_outputs(engine, outputs).ok())
    }

    fn of_outputs(engine: &'static dyn Engine, outputs: &Arc<Outputs>) -> Result<Self, Error> {
        let mut whole = Self::by(engine, &outputs.problems[0])?;
        let mut hasher = Sha256::new_with_prefix(whole.contents.fingerprint);
        let (mut samplers, mut tallies) = (vec![whole.sampler], vec![whole.contents.tally]);
        for problem in &outputs.problems[1..] {
            let Self {
                sampler,
                contents: Contents { fingerprint, tally, rare_draw, .. },
                cost,
                ..
            } = Self::by(engine, problem)?;
            hasher.update(fingerprint);
            whole.contents.rare_draw = whole.contents.rare_draw.max(rare_draw);
            samplers.push(sampler);
            whole.cost = Cost {
                operations: whole.cost.operations + cost.operations,
                features: whole.cost.features + cost.features,
                bytes: whole.cost.bytes + cost.bytes,
            };
            tallies.push(tally);
        }
        whole.growth = Growth::new(outputs.setup.context.memory(), whole.cost);
        whole.sampler = Box::new(Samplers { samplers, outputs: Arc::clone(outputs) });
        whole.contents.tally = Box::new(Tallies { grouping: outputs.grouping.clone(), tallies });
        whole.contents.fingerprint = hasher.finalize().into();
        whole.contents.header = outputs.header(engine.method());
        whole.contents.delta = whole.contents.delta.and(Some(outputs.setup.settings.delta));
        Ok(Self { setup: outputs.setup.clone(), outputs: Some(Arc::clone(outputs)), ..whole })
    }

    /// A run for each group, with that group's samples.
    ///
    /// A group that by itself would take another engine gets none, and so gives what it gives in a
    /// plain job. But if all would, the run was begun under other settings, and its engine stays.
    pub(crate) fn into_groups(self) -> Result<Vec<Option<Self>>, Error> {
        let Some(outputs) = &self.outputs else {
            return Ok(vec![Some(self)]);
        };
        let Contents { ledger, tally, .. } = self.contents;
        let whole = (tally as Box<dyn Any>).downcast::<Tallies>();
        let tallies = whole.expect("a run of outputs has a tally for each group").tallies;
        let mut runs = Vec::new();
        for (problem, tally) in outputs.problems.iter().zip(&tallies) {
            runs.push(Self::start(problem).ok().filter(|own| {
                own.engine.method() == self.engine.method() && own.contents.tally.matches(&**tally)
            }));
        }
        if runs.iter().all(Option::is_none) {
            let by_the_same_engine = |problem| Self::by(self.engine, problem).map(Some);
            runs = outputs.problems.iter().map(by_the_same_engine).collect::<Result<_, _>>()?;
        }
        for (run, tally) in runs.iter_mut().zip(tallies) {
            if let Some(run) = run {
                run.hold(ledger.clone(), tally);
            }
        }
        Ok(runs)
    }
}

fn suits_all(engine: &dyn Engine, outputs: &Outputs) -> bool {
    outputs.problems.iter().all(|problem| choice::suits(engine, problem).is_ok())
}
