//! The rows of each step.

use crate::{Init, Result};

/// Orders of rows draw from the streams with this bit set, which no parameters use.
const ORDER_STREAMS: u64 = 1 << 62;

/// The bits of such a stream's number that count the passes. Those above them count the starts.
const PASS_BITS: u32 = 36;

/// These `rows` in the random order that a start has for one pass over them.
pub(crate) fn shuffled(rows: &[usize], seed: u64, start: usize, pass: usize) -> Result<Vec<usize>> {
    let stream = ORDER_STREAMS | (start as u64) << PASS_BITS | pass as u64;
    let mut keyed =
        Vec::from_iter(Init::Uniform.draw(rows.len(), seed, stream)?.into_iter().zip(rows));
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(keyed.into_iter().map(|(_, &row)| row).collect())
}

/// One pass over the rows follows another, each in a new order, and every step takes the next few. So a
/// batch depends only on the number of its step.
pub(super) struct Batches<'a> {
    rows: &'a [usize],
    size: usize,
    seed: u64,
    start: usize,
    /// The number and the order of the pass that was last needed.
    pass: Option<(usize, Vec<usize>)>,
}

impl<'a> Batches<'a> {
    pub(super) fn new(rows: &'a [usize], size: usize, seed: u64, start: usize) -> Self {
        Self { rows, size, seed, start, pass: None }
    }

    pub(super) fn of_step(&mut self, step: usize) -> Result<Vec<usize>> {
        let row = |place: usize| {
            let number = place / self.rows.len();
            let order = match self.pass.take() {
                Some((known, order)) if known == number => order,
                _ => shuffled(self.rows, self.seed, self.start, number)?,
            };
            Ok(self.pass.insert((number, order)).1[place % self.rows.len()])
        };
        (step * self.size..(step + 1) * self.size).map(row).collect()
    }
}
