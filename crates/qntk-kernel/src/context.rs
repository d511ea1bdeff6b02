//! The resources of a run: its [`Memory`], its counted work, and who hears of its [`Progress`].
//!
//! All work is counted in one unit, the *operation*, which is about ten nanoseconds of one core.
//! Counts come from the sizes of a job and never from a clock, so every machine does the same.

mod memory;
mod progress;
mod work;

use std::ops::ControlFlow;
use std::sync::Arc;

pub use memory::{Memory, Threads};
pub use progress::{Group, Progress, Stage};
use work::Account;
pub use work::{core_seconds, seconds};

use crate::{Error, Result};

type Callback = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// What a job may take, and who may stop it. Clones count their work together, so several jobs
/// can share one budget.
///
/// ```
/// use qntk_kernel::Context;
///
/// let all = Context::default().with_memory(500_000_000).with_work_limit(1e9);
/// let (first, second) = (all.clone(), all.clone().with_work_limit(5e8));
/// first.spend(7e8);
/// assert_eq!(second.work_left(), 3e8);
/// ```
#[derive(Clone, Default, derive_more::Debug)]
pub struct Context {
    memory: Memory,
    work: Arc<Account>,
    group: Option<Group>,
    #[debug(skip)]
    callback: Option<Arc<Callback>>,
}

impl Context {
    /// Sets the bytes that a job may take, in place of 4 GB.
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { memory: self.memory.with_total(bytes), ..self }
    }

    /// Opens a budget of so many operations, whose work also counts against any budget before it.
    ///
    /// Open-ended work, such as the search for a precision, stops where the budget ends. Work that
    /// the caller has fixed, such as a number of samples or a solve, is counted and done whole.
    #[must_use]
    pub fn with_work_limit(self, operations: f64) -> Self {
        Self { work: Arc::new(Account::within(self.work, operations)), ..self }
    }

    /// Calls `callback` about once a second or more, perhaps from several threads. If it breaks,
    /// the work ends with [`Error::Cancelled`].
    #[must_use]
    pub fn with_progress(
        self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { callback: Some(Arc::new(callback)), ..self }
    }

    /// The same, while the caller holds so many more bytes.
    #[must_use]
    pub fn beside(&self, bytes: u64) -> Self {
        Self { memory: self.memory.beside(bytes), ..self.clone() }
    }

    /// The context of one of so many `parts` of a job, which divide the memory evenly.
    #[must_use]
    pub fn divided(&self, parts: u64) -> Self {
        Self { memory: self.memory.divided(parts), ..self.clone() }
    }

    /// The context of the group with this `number`, of so many that are taken in turn. Its reports say so.
    #[must_use]
    pub fn for_group(&self, number: usize, count: usize) -> Self {
        Self { group: (count > 1).then_some(Group { number, count }), ..self.clone() }
    }

    /// Its memory.
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// Counts so many operations as done.
    pub fn spend(&self, operations: f64) {
        self.work.spend(operations);
    }

    /// The operations counted since the last [limit](Self::with_work_limit) was set.
    pub fn work_spent(&self) -> f64 {
        self.work.spent()
    }

    /// The operations that the limits still allow. Without any, they are infinite.
    pub fn work_left(&self) -> f64 {
        self.work.left()
    }

    /// Tells the callback how far the work has come.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if it breaks.
    pub fn report(&self, progress: Progress) -> Result<()> {
        let progress = Progress { group: self.group, ..progress };
        match &self.callback {
            Some(callback) if callback(&progress).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}
