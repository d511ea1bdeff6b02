//! One observable at some inputs: what an engine is given, with the settings that the planner reads.

use std::sync::Arc;

use clifford_sim::sliced::Simd;
use ntk_engines::{Cost, Form, Problem, Request, WORK_LIMIT};
use qnn_circuit::{Bound, Distribution};
use qntk_kernel::context::{Progress, Stage};
use qntk_kernel::{Context, Mat};

use crate::anchor::Joint;
use crate::{Draws, Result, Settings};

/// How the work is done, whatever the model.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) settings: Settings,
    /// Its memory is that of the settings.
    pub(crate) context: Context,
    pub(crate) simd: Simd,
    /// See [`Request::without_paths`].
    pub(crate) without_paths: bool,
    /// The training rows of a fit, which alone steer what is drawn.
    pub(crate) anchor: Option<Arc<Mat<f64>>>,
    pub(crate) form: Form,
    /// What each task is to repeat of an earlier estimate, if there are so many tasks.
    pub(crate) draws: Arc<[Draws]>,
    /// The tasks of the job, which share its budget evenly.
    pub(crate) tasks: usize,
}

impl Setup {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            context: Context::default().with_memory(settings.memory),
            settings,
            simd: Simd::detect(),
            without_paths: false,
            anchor: None,
            form: Form::Cheapest,
            draws: Arc::default(),
            tasks: 1,
        }
    }

    fn request(&self) -> Request {
        let Self { settings, .. } = self;
        Request {
            seed: settings.seed,
            samples: settings.samples,
            precision: settings.precision.unwrap_or(Settings::DEFAULT_PRECISION),
            words: settings.words,
            features: settings.max_features,
            form: self.form,
            needs_guarantee: settings.epsilon.is_some(),
            context: self.context.clone(),
            simd: self.simd,
            without_paths: self.without_paths,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub(crate) problem: Problem,
    pub(crate) setup: Setup,
}

impl Task {
    /// A circuit that is bound to the inputs, or to the rows of a `joint` table.
    pub(crate) fn new(
        bound: Bound,
        distributions: Vec<Distribution>,
        setup: Setup,
        joint: Option<&Joint>,
    ) -> Result<Self> {
        let problem = match joint.map(|joint| joint.layout(bound.rows())) {
            Some(layout) => Problem::anchored(bound, layout, distributions, setup.request())?,
            None => Problem::new(bound, distributions, setup.request())?,
        };
        Ok(Self { problem, setup })
    }

    /// The same circuit from these `distributions`, after a `change` of the other settings.
    pub(crate) fn starting_from(
        &self,
        distributions: Vec<Distribution>,
        change: impl FnOnce(&mut Settings),
    ) -> Result<Self> {
        let mut setup = self.setup.clone();
        change(&mut setup.settings);
        Ok(Self { problem: self.problem.with(distributions, setup.request())?, setup })
    }

    /// The same from its own start.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Settings)) -> Result<Self> {
        self.starting_from(self.problem.distributions().to_vec(), change)
    }

    /// Its share of the job's budget.
    pub(crate) fn budget(&self) -> f64 {
        WORK_LIMIT / self.setup.tasks as f64
    }

    /// The `operations` of a try that any task is granted, unless all tasks together would spend
    /// a third of the budget on it.
    pub(crate) fn granted(&self, operations: f64) -> f64 {
        operations.min(self.budget() / 3.0)
    }

    /// Tells the callback that its turn has come, if it is one of several.
    pub(crate) fn announce(&self, stage: Stage) -> Result<()> {
        if self.setup.tasks > 1 {
            self.setup.context.report(Progress::new(stage, 0, 1))?;
        }
        Ok(())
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
