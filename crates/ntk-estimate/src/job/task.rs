//! A model at some inputs, as the problems that the engines are given.

use std::sync::Arc;

use super::pursuit::{BRIEF, Pursuit};
use super::{Finished, finish_each};
use crate::engine::point;
use crate::outputs::Outputs;
use crate::problem::Problem;
use crate::{Error, Estimate, Method, Run, Settings};

pub(crate) enum Task {
    Plain(Box<Problem>),
    Outputs(Arc<Outputs>),
}

impl Task {
    /// One for each group of outputs.
    pub(crate) fn problems(&self) -> &[Problem] {
        match self {
            Self::Plain(problem) => std::slice::from_ref(problem),
            Self::Outputs(outputs) => &outputs.problems,
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        match self {
            Self::Plain(problem) => problem.settings(),
            Self::Outputs(outputs) => &outputs.setup.settings,
        }
    }

    /// The model's estimate, from that of each problem.
    pub(crate) fn join(&self, finished: &[Finished]) -> Estimate {
        match self {
            Self::Plain(_) => finished[0].estimate.clone(),
            Self::Outputs(outputs) => outputs.join(finished),
        }
    }

    /// The model's estimate, which goes on from a run that has `begun`.
    pub(crate) fn estimate(&self, begun: Option<Run>) -> Result<Estimate, Error> {
        match begun {
            Some(run) if self.settings().aim().is_none() => run.finish(),
            begun => Ok(self.join(&finish_each(self.problems(), begun)?)),
        }
    }

    /// One run for all its problems.
    pub(crate) fn start(&self) -> Result<Run, Error> {
        match self {
            Self::Plain(problem) => Run::start(problem),
            Self::Outputs(outputs) => Run::start_outputs(outputs),
        }
    }

    /// The same, but with a precision to aim at, it ends where a pursuit first looks at its samples.
    pub(crate) fn start_to_first_look(&self) -> Result<Run, Error> {
        let mut run = self.start()?;
        if self.settings().aim().is_some() {
            run.begin_within(self.problems())?;
        }
        Ok(run)
    }

    /// That run, unless the estimate has no use for it.
    pub(crate) fn first_run(&self) -> Result<Option<Run>, Error> {
        if self.holds_for_each(point::is_solvable)? {
            return Ok(None);
        }
        let settings = self.settings();
        let (Method::Auto, Some(target)) = (settings.method, settings.aim()) else {
            return self.start_to_first_look().map(Some);
        };
        let needs_no_samples =
            |problem: &Problem| Pursuit::new(problem, target, 0.0).needs_no_samples();
        match self.start_to_first_look() {
            // To find out whether these are needed may take longer than they do.
            Ok(run) if run.operations() <= BRIEF => Ok(Some(run)),
            _ if self.holds_for_each(needs_no_samples)? => Ok(None),
            started => started.map(Some),
        }
    }

    fn holds_for_each(
        &self,
        test: impl Fn(&Problem) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        self.problems().iter().try_fold(true, |holds, problem| Ok(holds && test(problem)?))
    }
}
