//! The work and the memory of a solve, as its caller sees them.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::Result;

/// About the operations of a matrix product that one thread does in a second.
const OPERATIONS_A_SECOND: f64 = 2.5e10;

/// The bytes that a solve plans for if nobody tells it.
const DEFAULT_MEMORY: u64 = 4_000_000_000;

/// What a solve takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// Its time, in additions and multiplications at the speed of a matrix product.
    pub operations: f64,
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

/// Both pieces of work, in memory at once.
impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            operations: self.operations + other.operations,
            numbers: self.numbers + other.numbers,
        }
    }
}

/// Whoever grants a solve its memory and follows its progress.
pub trait Supervisor: Send + Sync {
    /// The bytes that a solve may take.
    fn memory(&self) -> u64;

    /// Lets a solve of so many bytes begin, or refuses it.
    fn admit(&self, bytes: u64) -> Result<()>;

    /// Hears how many seconds' worth of the work are `done`. An error ends the solve.
    fn report(&self, done: f64, total: f64) -> Result<()>;
}

/// Counts the operations of a solve for a [`Supervisor`]. Its clones share the count, and the
/// default counts for nobody.
#[derive(Clone, Default)]
pub struct Meter {
    supervisor: Option<Arc<dyn Supervisor>>,
    count: Arc<Mutex<Count>>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    done: f64,
    total: f64,
}

impl Meter {
    /// A meter that reports to this supervisor.
    pub fn new(supervisor: impl Supervisor + 'static) -> Self {
        Self { supervisor: Some(Arc::new(supervisor)), count: Arc::default() }
    }

    /// The numbers that a solve may hold.
    pub fn room(&self) -> f64 {
        let bytes = self.supervisor.as_ref().map_or(DEFAULT_MEMORY, |it| it.memory());
        (bytes / size_of::<f64>() as u64) as f64
    }

    /// Asks for the memory of some work, and announces its length.
    pub fn begin(&self, cost: Cost) -> Result<()> {
        self.supervisor.as_ref().map_or(Ok(()), |it| it.admit(cost.bytes()))?;
        self.expect(cost.operations)
    }

    /// Announces that about so many operations are left.
    pub fn expect(&self, operations: f64) -> Result<()> {
        self.update(|count| count.total = count.done + operations)
    }

    /// Counts operations that are done.
    pub fn add(&self, operations: f64) -> Result<()> {
        self.update(|count| {
            count.done += operations;
            // Work that outlasts its count is not yet at its end.
            count.total = count.total.max(count.done + operations);
        })
    }

    /// Counts the product of a `rows` × `inner` and an `inner` × `columns` matrix.
    pub fn add_product(&self, rows: usize, inner: usize, columns: usize) -> Result<()> {
        self.add(2.0 * rows as f64 * inner as f64 * columns as f64)
    }

    fn update(&self, change: impl FnOnce(&mut Count)) -> Result<()> {
        let Some(supervisor) = &self.supervisor else { return Ok(()) };
        let mut count = self.count.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut count);
        let rate = OPERATIONS_A_SECOND * rayon::current_num_threads() as f64;
        supervisor.report(count.done / rate, count.total / rate)
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meter").finish_non_exhaustive()
    }
}
