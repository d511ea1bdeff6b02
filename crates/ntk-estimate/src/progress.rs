use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{Error, Method};

/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The method at work. [`Method::Auto`] may try [`Method::Exact`] and then turn to another.
    /// It is `Auto` itself in a stage that no method has a part in.
    pub method: Method,
    /// The samples taken, or the finished parts of other work.
    pub done: u64,
    /// How many there are to do, as far as is known.
    pub total: u64,
    /// With an epsilon, after the first look at the samples: how many it will need.
    pub expected_total: Option<u64>,
    /// Whether the counts are steps of real training, over all its networks, and not samples.
    pub is_training: bool,
    /// What the work is for. The counts start anew in each stage.
    pub stage: Stage,
    /// The seconds that the rest should take, by a count of its operations. It stands in for a
    /// measured rate while one long step is under way, and may be off severalfold.
    pub expected_seconds: Option<f64>,
}

/// A part of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A method estimates the kernel.
    Kernel,
    /// A method estimates the gradient variances.
    Variances,
    /// The matrices are formed from an estimate.
    Matrices,
    /// The trained network is solved for.
    Solve,
    /// A trained model is audited.
    Audit,
    /// Real networks are trained.
    Training,
    /// A front end writes a large result.
    Output,
}

impl Progress {
    /// So many parts are `done` of a stage that no method has a part in.
    #[doc(hidden)]
    pub fn of_stage(stage: Stage, done: u64, total: u64, expected_seconds: Option<f64>) -> Self {
        Self { stage, expected_seconds, ..Self::new(Method::Auto, done, total) }
    }

    /// So many parts are `done` of the kernel's `total`.
    pub(crate) fn new(method: Method, done: u64, total: u64) -> Self {
        Self {
            method,
            done,
            total,
            expected_total: None,
            is_training: false,
            stage: Stage::Kernel,
            expected_seconds: None,
        }
    }
}

type Callback = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// The caller's progress callback, if there is one.
#[derive(Clone, Default)]
pub(crate) struct Monitor(pub(crate) Option<Arc<Callback>>);

impl Monitor {
    pub(crate) fn report(
        &self,
        method: Method,
        done: u64,
        total: u64,
        expected_total: Option<u64>,
    ) -> Result<(), Error> {
        self.send(Progress { expected_total, ..Progress::new(method, done, total) })
    }

    pub(crate) fn report_steps(&self, done: u64, total: u64) -> Result<(), Error> {
        let steps = Progress::new(Method::Statevector, done, total);
        self.send(Progress { is_training: true, stage: Stage::Training, ..steps })
    }

    /// Reports work that is counted in seconds. Its parts are the milliseconds.
    pub(crate) fn report_work(&self, stage: Stage, done: f64, total: f64) -> Result<(), Error> {
        let [parts_done, parts] = [done, total.max(done)].map(|seconds| (1e3 * seconds) as u64);
        self.send(Progress::of_stage(stage, parts_done, parts, Some((total - done).max(0.0))))
    }

    pub(crate) fn send(&self, progress: Progress) -> Result<(), Error> {
        match &self.0 {
            Some(callback) if callback(&progress).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(callback)" } else { "None" })
    }
}
