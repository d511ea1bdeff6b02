//! A problem made ready for walks, whatever the length of its words.

use std::sync::Arc;

use pauli::packed::LongWord;
use qnn_circuit::Origin;
use rand::rngs::ChaCha8Rng;

use super::mean_observable::MeanObservable;
use super::pilot::Pilot;
use super::plan::{self, Draft, WalkPlan};
use super::program::ScheduledCircuit;
use super::rows::Rows;
use super::walk::{self, Density, Effort};
use super::walker::Hit;
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::sums::{Sums, triangle};
use crate::{Error, Problem, Purpose, Result, stream};

/// The parts of the random streams of walks.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Kernel = 0,
    Variances = 1,
    Pilot = 2,
}

#[derive(Debug)]
enum AnyPlan {
    Short(WalkPlan<u64>),
    Long(WalkPlan<LongWord>),
}

#[derive(Debug)]
pub(super) struct CompiledWalks {
    plan: AnyPlan,
    pub(super) inputs: DistinctInputs,
    /// The part of the mean that is known exactly, for each distinct input.
    pub(super) mean: Vec<f64>,
    /// Whether that is all of it.
    pub(super) is_centred: bool,
    pub(super) max_degree: f64,
    /// The words in all starts.
    words: usize,
}

/// The compiled form, and the pilot of its kernel.
pub(super) struct Piloted {
    pub(super) compiled: Arc<CompiledWalks>,
    pub(super) pilot: Pilot,
}

/// What came of compiling and piloting. A sum that outgrew its budget took seconds to do so, and
/// is remembered too.
enum Attempt {
    Ready(Arc<CompiledWalks>, Pilot),
    Outgrown { gates: Vec<Origin>, words: usize },
}

/// The problem made ready for sampling its kernel.
pub(super) fn piloted(problem: &Problem) -> Result<Piloted> {
    let attempt = problem.compiled(|| {
        let inputs = DistinctInputs::new(&problem.bound);
        Sums::check_memory(problem, inputs.rows.len())?;
        let ready = CompiledWalks::new(problem, inputs).and_then(|compiled| {
            let pilot = compiled.pilot(triangle(compiled.inputs.rows.len()))?;
            Ok(Attempt::Ready(Arc::new(compiled), pilot))
        });
        match ready {
            Err(Error::SumBudget { gates, words, .. }) => Ok(Attempt::Outgrown { gates, words }),
            ready => ready,
        }
    })?;
    match &*attempt {
        Attempt::Ready(compiled, pilot) => {
            Ok(Piloted { compiled: Arc::clone(compiled), pilot: *pilot })
        }
        Attempt::Outgrown { gates, words } => {
            Err(Error::SumBudget { gates: gates.clone(), words: *words })
        }
    }
}

impl CompiledWalks {
    pub(super) fn new(problem: &Problem, inputs: DistinctInputs) -> Result<Self> {
        let (circuit, memory) =
            (ScheduledCircuit::new(problem, &inputs.rows)?, problem.memory_limit());
        let mut mean_observable = MeanObservable::new(&circuit)?;
        let (mean, is_centred) =
            (std::mem::take(&mut mean_observable.mean), mean_observable.rest.is_none());
        let drafts = plan::drafts(&circuit, mean_observable);
        let max_degree = plan::max_degree(&circuit, &drafts);
        let words = drafts.iter().map(Draft::words).sum();
        let plan = match plan::are_short(&drafts) {
            true => AnyPlan::Short(WalkPlan::new(circuit, drafts, memory)),
            false => AnyPlan::Long(WalkPlan::new(circuit, drafts, memory)),
        };
        Ok(Self { plan, inputs, mean, is_centred, max_degree, words })
    }

    fn circuit(&self) -> &ScheduledCircuit {
        match &self.plan {
            AnyPlan::Short(plan) => &plan.circuit,
            AnyPlan::Long(plan) => &plan.circuit,
        }
    }

    pub(super) fn rows(&self) -> &Rows {
        &self.circuit().rows
    }

    /// The squared norm of all that leaves the mean observable.
    pub(super) fn norm(&self) -> f64 {
        match &self.plan {
            AnyPlan::Short(plan) => plan.norm,
            AnyPlan::Long(plan) => plan.norm,
        }
    }

    /// The size of a sample whose hits are each added to so many `pairs` of inputs.
    pub(super) fn pilot(&self, pairs: usize) -> Result<Pilot> {
        let formulas = self.circuit().formulas.operations();
        Pilot::new(pairs, self.words, formulas, |density, sink| {
            self.sample(density, 0, Use::Pilot, 0, sink)
        })
    }

    /// Takes the sample with this `number`, and calls `sink` with each hit.
    pub(super) fn sample(
        &self,
        density: Density,
        seed: u64,
        purpose: Use,
        number: u64,
        sink: &mut dyn FnMut(Hit<'_>),
    ) -> Result<Effort> {
        let random: ChaCha8Rng = stream(seed, Purpose::Walks, purpose as usize, number);
        let wants_trail = matches!(purpose, Use::Variances);
        match &self.plan {
            AnyPlan::Short(plan) => walk::sample(plan, density, random, wants_trail, sink),
            AnyPlan::Long(plan) => walk::sample(plan, density, random, wants_trail, sink),
        }
    }
}
