use std::ops::ControlFlow;
use std::sync::Arc;

use crate::progress::Monitor;
use crate::{Budget, Error, Progress, Stage};

/// The memory that a step of a job may take, and who hears of its progress. It needs no model.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub(crate) budget: Budget,
    pub(crate) monitor: Monitor,
}

impl Allowance {
    /// Work within this budget, of which nobody hears.
    pub fn new(budget: Budget) -> Self {
        Self { budget, monitor: Monitor::default() }
    }

    /// As [`Estimator::with_progress`](crate::Estimator::with_progress).
    #[must_use]
    pub fn with_progress(
        self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { monitor: Monitor(Some(Arc::new(callback))), ..self }
    }

    /// The same, while the caller holds so many more bytes.
    #[must_use]
    pub fn beside(&self, bytes: u64) -> Self {
        Self { budget: self.budget.beside(bytes), monitor: self.monitor.clone() }
    }

    /// Its memory.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Tells the callback how many seconds' worth of a stage are `done`, by a count of its work.
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    pub fn report_work(&self, stage: Stage, done: f64, total: f64) -> Result<(), Error> {
        self.monitor.report_work(stage, done, total)
    }
}
