//! The memory that a job may take, as its steps share it out.

use crate::{Error, Result, dense};

/// What the program takes before it has read anything: its code, stacks and small buffers.
const PROGRAM: u64 = 12_000_000;

/// A small budget sets aside only one part in this many for the program, as the caller of a
/// library may well count that elsewhere.
const SMALL_SHARE: u64 = 4;

/// The bytes that a job may take, and how many of them are held by what outlives the step at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    total: u64,
    /// The parts of the job that divide the total evenly, of which this is one.
    shares: u64,
    held: u64,
}

impl Default for Memory {
    fn default() -> Self {
        Self { total: Self::DEFAULT_BYTES, shares: 1, held: 0 }
    }
}

impl Memory {
    /// What a job may take unless it is told otherwise.
    pub const DEFAULT_BYTES: u64 = 4_000_000_000;

    pub(super) fn with_total(self, total: u64) -> Self {
        Self { total, ..self }
    }

    pub(super) fn divided(self, parts: u64) -> Self {
        let (parts, Self { total, shares, held }) = (parts.max(1), self);
        let shares = shares.saturating_mul(parts);
        Self { total: total - total % shares, shares, held: held / parts }
    }

    /// The bytes of this part of the job, before anything is taken off.
    pub fn limit(self) -> u64 {
        self.total / self.shares
    }

    /// The same budget, while so many more bytes are held.
    #[must_use]
    pub fn beside(self, bytes: u64) -> Self {
        Self { held: self.held.saturating_add(bytes), ..self }
    }

    /// The bytes that a step may take.
    pub fn left(self) -> u64 {
        let program = PROGRAM.min(self.total / SMALL_SHARE);
        ((self.total - program) / self.shares).saturating_sub(self.held)
    }

    /// Checks that `what`, a plural, has room for the bytes that it needs.
    ///
    /// # Errors
    /// [`Error::Memory`] if the budget lacks them, and [`Error::OutOfMemory`] if the system does.
    pub fn check(self, what: &'static str, needed: u64) -> Result<()> {
        if needed > self.left() {
            return Err(self.refusal(what, needed, None));
        }
        dense::check_granted(needed)
    }

    /// The error for `what`, which has no room for the bytes that it needs, though fewer
    /// `samples` may.
    pub fn refusal(self, what: &'static str, needed: u64, samples: Option<u64>) -> Error {
        let data = needed.saturating_add(self.held).saturating_mul(self.shares);
        let needed = data.saturating_add(PROGRAM.min(data.div_ceil(SMALL_SHARE - 1)));
        Error::Memory { what, needed, budget: self.total, samples }
    }

    /// How many threads of the pool can `each` take so many bytes. It is at least one.
    pub fn threads(self, each: u64) -> usize {
        (self.left() / each.max(1)).clamp(1, rayon::current_num_threads() as u64) as usize
    }

    /// Runs `work` on no more [`threads`](Self::threads) than can `each` take so many bytes.
    ///
    /// # Errors
    /// [`Error::Threads`] if they cannot be started.
    pub fn install<T: Send>(self, each: u64, work: impl FnOnce() -> T + Send) -> Result<T> {
        Ok(self.pool(each)?.install(work))
    }

    /// Those threads, for work that comes in parts.
    ///
    /// # Errors
    /// As [`install`](Self::install).
    pub fn pool(self, each: u64) -> Result<Threads> {
        let threads = self.threads(each);
        if threads == rayon::current_num_threads() {
            return Ok(Threads(None));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Threads(Some(pool.map_err(Error::Threads)?)))
    }
}

/// A pool of fewer threads, or else the current one.
#[derive(Debug)]
pub struct Threads(Option<rayon::ThreadPool>);

impl Threads {
    /// Runs `work` on them.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_a_budget_that_fits() {
        for (held, wanted) in [(0, 1_000), (777, 5_000_000), (30_000_000, 23_999_999), (0, 1 << 32)]
        {
            let refusal =
                Memory::default().with_total(1_000).beside(held).check("the tables", wanted);
            let Err(Error::Memory { needed, .. }) = refusal else { panic!("{refusal:?}") };
            let left = |total| Memory::default().with_total(total).beside(held).left();
            assert!(left(needed) >= wanted && left(needed - 2) < wanted, "{held}, {wanted}");
        }
        let sizes = [999, 48_000_001, 999_000_000, 4_000_000_001];
        assert_eq!(sizes.map(Error::memory_setting), ["1k", "49M", "1G", "4.1G"]);
    }
}
