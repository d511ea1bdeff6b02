//! One observable at some inputs: what an engine is given, with the settings that the planner reads.

use std::sync::Arc;

use clifford_sim::sliced::Simd;
use ntk_engines::{Cost, Problem, Request};
use qnn_circuit::{Bound, Distribution};
use qntk_kernel::Context;

use crate::{Result, Settings};

/// How the work is done, whatever the model.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) settings: Settings,
    /// Its memory is that of the settings.
    pub(crate) context: Context,
    pub(crate) simd: Simd,
    /// See [`Request::without_paths`].
    pub(crate) without_paths: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub(crate) problem: Problem,
    pub(crate) setup: Setup,
}

impl Task {
    pub(crate) fn new(bound: impl Into<Arc<Bound>>, setup: Setup) -> Result<Self> {
        let bound: Arc<Bound> = bound.into();
        let distributions = setup.settings.distributions(bound.parameter_names())?;
        Self::starting_from(distributions, bound, setup)
    }

    /// The same with these distributions in place of those of the settings.
    pub(crate) fn starting_from(
        distributions: Vec<Distribution>,
        bound: Arc<Bound>,
        setup: Setup,
    ) -> Result<Self> {
        let request = Request {
            seed: setup.settings.seed,
            samples: setup.settings.samples,
            precision: setup.settings.precision.unwrap_or(Settings::DEFAULT_PRECISION),
            words: setup.settings.words,
            needs_guarantee: setup.settings.epsilon.is_some(),
            context: setup.context.clone(),
            simd: setup.simd,
            without_paths: setup.without_paths,
        };
        Ok(Self { problem: Problem::new(bound, distributions, request)?, setup })
    }

    /// The same circuit, after a `change` of the settings.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Settings)) -> Result<Self> {
        let mut setup = self.setup.clone();
        change(&mut setup.settings);
        Self::new(Arc::clone(self.bound()), setup)
    }

    pub(crate) fn bound(&self) -> &Arc<Bound> {
        self.problem.bound()
    }

    /// So many `operations`, and all its memory.
    pub(crate) fn limit(&self, operations: f64) -> Cost {
        Cost { operations, ..Cost::within(self.problem.memory_limit()) }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.setup.settings
    }
}
