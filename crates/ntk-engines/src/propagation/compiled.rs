//! A problem made ready for walks, whatever the length of its words.

use std::sync::Arc;

use pauli::packed::LongWord;
use qnn_circuit::Origin;
use rand::rngs::ChaCha8Rng;

use super::mean_observable::MeanObservable;
use super::pilot::{Pilot, Sizes};
use super::plan::{self, Draft, WalkPlan};
use super::program::ScheduledCircuit;
use super::replay::{Replay, Replayer};
use super::rows::Rows;
use super::steering::Blur;
use super::walk::{self, Density, Effort};
use super::walker::Hit;
use crate::gradients::inputs::DistinctInputs;
use crate::gradients::sums::{Sums, triangle};
use crate::{Error, Problem, Purpose, Result, stream};

/// What walks are taken for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Kernel,
    /// The same walks, with their trail.
    Routes,
    Variances,
    Pilot,
}

impl Use {
    /// Its part of the random streams. The numbers are part of what a seed means.
    fn part(self) -> usize {
        match self {
            Self::Kernel | Self::Routes => 0,
            Self::Variances => 1,
            Self::Pilot => 2,
        }
    }
}

#[derive(Debug)]
enum AnyPlan {
    Short(Arc<WalkPlan<u64>>),
    Long(Arc<WalkPlan<LongWord>>),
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
    /// The words in all starts, and the operations of their programs.
    words: usize,
    gates: usize,
}

/// The compiled form, and the pilot of its kernel.
#[derive(Debug)]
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

/// The problem made ready for sampling its kernel. The walks of an anchored one are on its steering rows.
pub(super) fn piloted(problem: &Problem) -> Result<Piloted> {
    let attempt = |problem: &Problem, inputs: DistinctInputs, blur: Blur, side: usize| {
        let ready = CompiledWalks::with_blur(problem, inputs, blur).and_then(|compiled| {
            let pilot = compiled.pilot(triangle(side))?;
            Ok(Attempt::Ready(Arc::new(compiled), pilot))
        });
        match ready {
            Err(Error::SumBudget { gates, words, .. }) => Ok(Attempt::Outgrown { gates, words }),
            ready => ready,
        }
    };
    let attempt = match &problem.anchor {
        Some(anchor) => anchor.compiled.get(|| {
            let (rows, first_witness) = anchor.steering_rows();
            let each = DistinctInputs {
                rows: (0..rows.len()).collect(),
                places: (0..rows.len()).collect(),
            };
            attempt(
                &problem.steering()?,
                each,
                Blur::new(Some(first_witness)),
                anchor.typical_side(),
            )
        }),
        None => problem.compiled(|| {
            let inputs = DistinctInputs::new(&problem.bound);
            let side = inputs.rows.len();
            Sums::check_memory(problem, side)?;
            attempt(problem, inputs, Blur::new(None), side)
        }),
    }?;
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
        Self::with_blur(problem, inputs, Blur::new(None))
    }

    fn with_blur(problem: &Problem, inputs: DistinctInputs, blur: Blur) -> Result<Self> {
        let (circuit, memory) =
            (ScheduledCircuit::new(problem, &inputs.rows, blur)?, problem.memory_limit());
        let mut mean_observable = MeanObservable::new(&circuit)?;
        let (mean, is_centred) =
            (std::mem::take(&mut mean_observable.mean), mean_observable.rest.is_none());
        let drafts = plan::drafts(&circuit, mean_observable);
        let max_degree = plan::max_degree(&circuit, &drafts);
        let words = drafts.iter().map(Draft::words).sum();
        let gates = drafts.iter().map(Draft::operations).sum();
        let plan = match plan::are_short(&drafts) {
            true => AnyPlan::Short(WalkPlan::new(circuit, drafts, memory).into()),
            false => AnyPlan::Long(WalkPlan::new(circuit, drafts, memory).into()),
        };
        Ok(Self { plan, inputs, mean, is_centred, max_degree, words, gates })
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

    /// What repeats its walks on some `rows` of the `joint` problem.
    pub(super) fn replay(&self, joint: &Problem, rows: &[usize]) -> Result<Box<dyn Replay>> {
        Ok(match &self.plan {
            AnyPlan::Short(plan) => Box::new(Replayer::new(plan, joint, rows)?),
            AnyPlan::Long(plan) => Box::new(Replayer::new(plan, joint, rows)?),
        })
    }

    /// The squared norm of all that leaves the mean observable.
    pub(super) fn norm(&self) -> f64 {
        match &self.plan {
            AnyPlan::Short(plan) => plan.norm,
            AnyPlan::Long(plan) => plan.norm,
        }
    }

    /// Whether some start has a [sliced](super::sliced) program.
    pub(super) fn can_slice(&self) -> bool {
        match &self.plan {
            AnyPlan::Short(plan) => plan.can_slice(),
            AnyPlan::Long(plan) => plan.can_slice(),
        }
    }

    /// The size of a sample whose hits are each added to so many `pairs` of inputs.
    pub(super) fn pilot(&self, pairs: usize) -> Result<Pilot> {
        let sizes = Sizes {
            pairs,
            blocks: self.rows().blocks(),
            words: self.words,
            gates: self.gates,
            formulas: self.circuit().formulas.operations(),
            can_slice: self.can_slice(),
        };
        Pilot::new(sizes, &|density, sink| self.sample(density, 0, Use::Pilot, 0, sink))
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
        let random: ChaCha8Rng = stream(seed, Purpose::Walks, purpose.part(), number);
        let wants_trail = matches!(purpose, Use::Routes | Use::Variances);
        match &self.plan {
            AnyPlan::Short(plan) => walk::sample(plan, density, random, wants_trail, sink),
            AnyPlan::Long(plan) => walk::sample(plan, density, random, wants_trail, sink),
        }
    }
}
