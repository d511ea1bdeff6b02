//! The memory that a job may take, as its steps share it out.

use qnn_circuit::internal::Step;
use qntk_kernel::dense;

use crate::Error;
use crate::problem::Problem;

/// What the program takes before it has read anything: its code, stacks and small buffers.
const PROGRAM: u64 = 12_000_000;

/// A small budget sets aside only one part in this many for the program, as the caller of a
/// library may well count that elsewhere.
const SMALL_SHARE: u64 = 4;

/// The numbers that depend on the input are held by the caller, the bound circuit and an engine.
const COPIES_OF_INPUTS: usize = 3;

/// About the memory of a gate, in the model and in the bound circuit.
const BYTES_A_STEP: usize = 400;

/// The setting `memory`, and how much of it is held by what outlives the step at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    total: u64,
    /// The parts of the job that divide the total evenly, of which this is one.
    shares: u64,
    held: u64,
}

impl Budget {
    /// A budget of so many bytes, of which nothing is held yet.
    pub fn new(total: u64) -> Self {
        Self { total, shares: 1, held: 0 }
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
    /// [`Error::Memory`] if the budget lacks them, and [`Error::Kernel`] if the system does.
    pub fn check(self, what: &'static str, needed: u64) -> Result<(), Error> {
        if needed > self.left() {
            return Err(self.refusal(what, needed, None));
        }
        Ok(dense::check_granted(needed)?)
    }

    /// The error for `what`, which has no room for the bytes that it needs, though fewer
    /// `samples` may.
    pub(crate) fn refusal(self, what: &'static str, needed: u64, samples: Option<u64>) -> Error {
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
    /// [`Error::Setting`] if the threads cannot be started.
    pub fn install<T: Send>(self, each: u64, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        Ok(self.crew(each)?.install(work))
    }

    /// Those threads, for work that comes in parts.
    pub(crate) fn crew(self, each: u64) -> Result<Crew, Error> {
        let threads = self.threads(each);
        if threads == rayon::current_num_threads() {
            return Ok(Crew(None));
        }
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
                Error::Setting(format!(
                    "cannot start threads ({cause}); lower the setting `threads`"
                ))
            })?;
        Ok(Crew(Some(pool)))
    }
}

/// A pool of fewer threads, or else the current one.
#[derive(Debug)]
pub(crate) struct Crew(Option<rayon::ThreadPool>);

impl Crew {
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl Problem {
    /// The memory that is left beside the circuit and its inputs.
    pub(crate) fn budget(&self) -> Budget {
        let bound = &self.bound;
        let angles = bound.steps().iter().filter_map(|step| match step {
            Step::Rotation { angle, .. } => Some(angle),
            _ => step.parameter().map(|(_, scale)| scale),
        });
        let columns = angles.chain((0..bound.qubits()).flat_map(|qubit| bound.bloch(qubit)));
        let numbers: usize = columns.map(|column| size_of_val(column.values())).sum();
        let held = COPIES_OF_INPUTS * numbers + BYTES_A_STEP * bound.steps().len();
        let shares = self.setup.shares;
        Budget { total: shares * self.settings().memory, shares, held: held as u64 }
    }
}

/// A value for the setting `memory` that holds so many `bytes`: two digits, rounded up, and a unit.
pub fn setting_for(bytes: u64) -> String {
    let step = 10u64.pow(bytes.max(10).ilog10() - 1);
    let rounded = bytes.div_ceil(step) as f64 * step as f64;
    let larger = [(1e12, "T"), (1e9, "G"), (1e6, "M")].into_iter().find(|unit| rounded >= unit.0);
    let (unit, name) = larger.unwrap_or((1e3, "k"));
    format!("{}{name}", rounded / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_a_budget_that_fits() {
        for (held, wanted) in [(0, 1_000), (777, 5_000_000), (30_000_000, 23_999_999), (0, 1 << 32)]
        {
            let refusal = Budget::new(1_000).beside(held).check("the tables", wanted);
            let Err(Error::Memory { needed, .. }) = refusal else { panic!("{refusal:?}") };
            let left = |total| Budget::new(total).beside(held).left();
            assert!(left(needed) >= wanted && left(needed - 2) < wanted, "{held}, {wanted}");
        }
        let sizes = [999, 48_000_001, 999_000_000, 4_000_000_001];
        assert_eq!(sizes.map(setting_for), ["1k", "49M", "1G", "4.1G"]);
    }
}
