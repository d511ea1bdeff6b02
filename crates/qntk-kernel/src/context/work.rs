//! The count of a run's operations.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const SECONDS_AN_OPERATION: f64 = 1e-8;

/// About how long so many `operations` take on the current rayon pool.
pub fn seconds(operations: f64) -> f64 {
    core_seconds(operations) / rayon::current_num_threads() as f64
}

/// The same on one core.
pub fn core_seconds(operations: f64) -> f64 {
    SECONDS_AN_OPERATION * operations
}

/// The operations spent of a budget. They add up as integers, so that their order cannot matter.
#[derive(Debug, Default)]
pub(super) struct Account {
    spent: AtomicU64,
    limit: Option<f64>,
    /// The budget of which this is a part.
    outer: Option<Arc<Account>>,
}

impl Account {
    pub(super) fn within(outer: Arc<Self>, limit: f64) -> Self {
        Self { spent: AtomicU64::new(0), limit: Some(limit), outer: Some(outer) }
    }

    pub(super) fn spend(&self, operations: f64) {
        let add = |spent: u64| spent.saturating_add(operations.ceil() as u64);
        for account in self.with_outer_ones() {
            account.spent.update(Ordering::Relaxed, Ordering::Relaxed, add);
        }
    }

    pub(super) fn spent(&self) -> f64 {
        self.spent.load(Ordering::Relaxed) as f64
    }

    pub(super) fn left(&self) -> f64 {
        let own = |account: &Self| Some((account.limit? - account.spent()).max(0.0));
        self.with_outer_ones().filter_map(own).fold(f64::INFINITY, f64::min)
    }

    fn with_outer_ones(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |account| account.outer.as_deref())
    }
}
