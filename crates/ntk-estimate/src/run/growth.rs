//! Keeps a tally that grows with its samples within the memory.

use ntk_engines::Cost;
use qntk_kernel::context::Memory;

use crate::Result;

/// About the memory of a new feature in a tally, until that has been seen.
const BYTES_A_FEATURE: f64 = 200.0;

/// A tally takes this factor more while its record and the bytes of that are held beside it.
const WHILE_SAVING: f64 = 1.5;

/// The size of a tally after each step. Later samples meet fewer new features, so the last step's
/// growth bounds that of the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    memory: Memory,
    /// The samples and the bytes after the last step.
    samples: u64,
    bytes: u64,
    bytes_a_sample: f64,
    /// What a tally takes at its peak, for each byte that it counts itself.
    overhead: f64,
}

impl Growth {
    /// An empty tally of samples that `each` have this cost.
    pub(super) fn new(memory: Memory, each: Cost) -> Self {
        let bytes_a_sample = BYTES_A_FEATURE * each.features;
        Self {
            memory: memory.beside(each.bytes),
            samples: 0,
            bytes: 0,
            bytes_a_sample,
            overhead: 1.0,
        }
    }

    /// The same for a tally that is saved as it grows.
    pub(super) fn for_saving(self) -> Self {
        Self { overhead: WHILE_SAVING, ..self }
    }

    /// The same for a tally that is saved no more.
    pub(super) fn unsaved(self) -> Self {
        Self { bytes: (self.bytes as f64 / self.overhead) as u64, overhead: 1.0, ..self }
    }

    /// The same for a tally that already holds so many `samples` and `bytes`.
    pub(super) fn resumed(self, samples: u64, bytes: u64) -> Self {
        Self { samples, bytes: (self.overhead * bytes as f64) as u64, ..self }
    }

    /// How many more samples should fit.
    pub(super) fn room(&self) -> u64 {
        match self.bytes_a_sample > 0.0 {
            true => {
                (self.memory.left().saturating_sub(self.bytes) as f64 / self.bytes_a_sample) as u64
            }
            false => u64::MAX,
        }
    }

    /// Takes the size after a step towards a `goal`, and fails if that is over the budget.
    pub(super) fn note(&mut self, samples: u64, bytes: u64, goal: u64) -> Result<()> {
        let bytes = (self.overhead * bytes as f64) as u64;
        let fitting =
            (self.samples > 0 && self.bytes <= self.memory.left()).then_some(self.samples);
        if samples > self.samples {
            let grown = bytes.saturating_sub(self.bytes);
            self.bytes_a_sample = grown as f64 / (samples - self.samples) as f64;
        }
        (self.samples, self.bytes) = (samples, bytes);
        let at_goal = bytes + (self.bytes_a_sample * goal.saturating_sub(samples) as f64) as u64;
        if bytes > self.memory.left() {
            let what = "the different paths of this many samples";
            return Err(self.memory.refusal(what, at_goal, fitting).into());
        }
        // A table doubles when it is full.
        Ok(qntk_kernel::dense::check_granted(bytes)?)
    }
}
