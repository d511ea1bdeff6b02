//! The rows on which the walks of an anchored problem run.
//!
//! A word whose coefficient is zero on all of them is dropped, and hits that are equal on them are
//! merged. Neither may happen by accident, so the last rows are witnesses. Where the data take few
//! values, as bits do, even those would not be enough, and their numbers are moved a little.

use rand::RngExt;

use crate::{Purpose, stream};

/// A number is moved by up to this much either way.
const BLUR: f64 = 0.25;

/// Moves the numbers of the witnesses, if there are any.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blur {
    first_witness: usize,
    /// The number of the next random stream.
    stream: u64,
}

impl Blur {
    /// For rows of which those from the `first_witness` on are witnesses. No seed changes it.
    pub(super) fn new(first_witness: Option<usize>) -> Self {
        Self { first_witness: first_witness.unwrap_or(usize::MAX), stream: 0 }
    }

    /// One for the same rows that moves them otherwise.
    pub(super) fn apart(self) -> Self {
        Self { stream: self.stream + (1 << u32::BITS), ..self }
    }

    /// The `values` of something that depends on the input. If two witnesses agree, they are all moved.
    pub(super) fn apply(&mut self, mut values: Vec<f64>) -> Vec<f64> {
        let witnesses = values.get_mut(self.first_witness..).unwrap_or_default();
        let repeats =
            (1..witnesses.len()).any(|place| witnesses[..place].contains(&witnesses[place]));
        if repeats {
            let mut random = stream(0, Purpose::Witnesses, 1, self.stream);
            self.stream += 1;
            witnesses.iter_mut().for_each(|value| *value += random.random_range(-BLUR..BLUR));
        }
        values
    }
}
