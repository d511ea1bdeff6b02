//! The work and the memory of a solve, as its [`Context`] hears of them.

use std::sync::{Arc, Mutex, PoisonError};

use super::Result;
use crate::context::{self, Context, Memory, Progress, Stage};

/// The flops of a matrix product that count as one [operation](context).
const FLOPS_AN_OPERATION: f64 = 250.0;

/// What a solve takes. A sum is both pieces of work, in memory at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::Add)]
pub struct Cost {
    /// Its time, in additions and multiplications at the speed of a matrix product.
    pub flops: f64,
    /// The most numbers that it holds at once.
    pub numbers: f64,
}

impl Cost {
    /// The memory of those numbers.
    pub fn bytes(&self) -> u64 {
        (self.numbers * size_of::<f64>() as f64) as u64
    }

    /// This work, and then the `next` in the same memory.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self { numbers: self.numbers.max(next.numbers), ..self + next }
    }
}

/// Counts the flops of a solve. Its clones share the count. The default plans for 4 GB, refuses
/// nothing and tells nobody.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    owner: Option<Owner>,
    count: Arc<Mutex<Count>>,
}

#[derive(Clone, Debug)]
struct Owner {
    context: Context,
    stage: Stage,
    what: &'static str,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    done: f64,
    total: f64,
}

impl Meter {
    /// A meter for a `stage` of a run. A refusal says `what` takes the memory, as a plural.
    pub fn new(context: &Context, stage: Stage, what: &'static str) -> Self {
        Self { owner: Some(Owner { context: context.clone(), stage, what }), count: Arc::default() }
    }

    /// The numbers that a solve may hold.
    pub fn room(&self) -> f64 {
        let left = self.owner.as_ref().map(|owner| owner.context.memory().left());
        let bytes = left.unwrap_or(Memory::DEFAULT_BYTES);
        (bytes / size_of::<f64>() as u64) as f64
    }

    /// Asks for the memory of some work, and announces its length.
    pub fn begin(&self, cost: Cost) -> Result<()> {
        if let Some(Owner { context, what, .. }) = &self.owner {
            context.memory().check(what, cost.bytes())?;
        }
        self.expect(cost.flops)
    }

    /// Announces that about so many flops are left.
    pub fn expect(&self, flops: f64) -> Result<()> {
        self.update(|count| count.total = count.done + flops)
    }

    /// Counts flops that are done.
    pub fn add(&self, flops: f64) -> Result<()> {
        self.owner.iter().for_each(|owner| owner.context.spend(flops / FLOPS_AN_OPERATION));
        self.update(|count| {
            count.done += flops;
            // Work that outlasts its count is not yet at its end.
            count.total = count.total.max(count.done + flops);
        })
    }

    /// Counts the product of a `rows` × `inner` and an `inner` × `columns` matrix.
    pub fn add_product(&self, rows: usize, inner: usize, columns: usize) -> Result<()> {
        self.add(2.0 * rows as f64 * inner as f64 * columns as f64)
    }

    fn update(&self, change: impl FnOnce(&mut Count)) -> Result<()> {
        let Some(Owner { context, stage, .. }) = &self.owner else { return Ok(()) };
        let mut count = self.count.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut count);
        let [done, total] =
            [count.done, count.total].map(|flops| context::seconds(flops / FLOPS_AN_OPERATION));
        let milliseconds = |seconds: f64| (1e3 * seconds) as u64;
        let mut progress = Progress::new(*stage, milliseconds(done), milliseconds(total));
        progress.expected_seconds = Some(total - done);
        context.report(progress)
    }
}
