//! The work that a comparison has done and may do. It is counted, so every machine does the same.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use qntk_kernel::context::{Progress, Stage, core_seconds, seconds};

use crate::wording::rough;
use crate::{Context, Error, Result};

/// Work that candidates cannot do without may bring the whole to this multiple of the budget.
const OVERDRAFT: f64 = 10.0;

/// No kernel is held to fewer operations, a few seconds. Below that the quick methods are cut short, and
/// slower ones take over.
pub(super) const LEAST_FOR_A_KERNEL: f64 = 3e8;

pub(super) struct Ledger {
    /// It counts all work, and holds the caller's callback.
    all: Context,
    /// In operations.
    pub(super) budget: f64,
    /// The operations by which the work is expected to have ended.
    planned: Arc<AtomicU64>,
}

impl Ledger {
    /// For a budget of so many seconds of one core.
    pub(super) fn new(context: &Context, budget: f64) -> Self {
        let budget = (budget / core_seconds(1.0)).min(context.work_left());
        let all = context.clone().with_work_limit(f64::INFINITY);
        Self { all, budget, planned: Arc::new(AtomicU64::new(0)) }
    }

    pub(super) fn spent(&self) -> f64 {
        self.all.work_spent()
    }

    pub(super) fn core_seconds(&self) -> f64 {
        core_seconds(self.spent())
    }

    pub(super) fn left(&self) -> f64 {
        (self.budget - self.spent()).max(0.0)
    }

    /// Says that about so many more operations are to come.
    pub(super) fn plan(&self, operations: f64) {
        self.planned.store((self.spent() + operations) as u64, Ordering::Relaxed);
    }

    /// A context whose work is counted here, and is reported as that of the comparison.
    pub(super) fn context(&self) -> Context {
        self.stopping_at(f64::INFINITY)
    }

    /// Does `work` that is forecast to take so many `operations`, unless it passes the overdraft.
    pub(super) fn within_overdraft<T>(
        &self,
        operations: f64,
        work: impl FnOnce(Context) -> Result<T>,
    ) -> Result<T> {
        let most = OVERDRAFT * self.budget;
        let refusal = |how_long: &str, operations: f64| {
            Error::Training(format!(
                "only training can score it, and that takes {how_long} {} seconds of one core; raise \
                 the setting `budget`, or take fewer steps, folds or rows",
                rough(core_seconds(operations))
            ))
        };
        let before = self.spent();
        if before + operations > most {
            return Err(refusal("about", operations));
        }
        let outcome = work(self.stopping_at(most));
        // Threads pass the limit at different moments. The count at the end is the same for all.
        if self.spent() > most { Err(refusal("more than", most - before)) } else { outcome }
    }

    fn stopping_at(&self, most: f64) -> Context {
        let (all, planned) = (self.all.clone(), Arc::clone(&self.planned));
        self.all.clone().with_progress(move |_| {
            let done = all.work_spent();
            let total = planned.load(Ordering::Relaxed).max(done as u64 + 1);
            let mut progress = Progress::new(Stage::Comparison, done as u64, total);
            progress.expected_seconds = Some(seconds(total as f64 - done));
            match all.report(progress) {
                Ok(()) if done <= most => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        })
    }
}
