//! The innermost loops of a replay: one batch, forwards or backwards.

use super::lanes::Lanes;
use super::map::{self, Matrix};
use super::tape::{Batch, Operand};

/// Calls a function with the numbers of inputs and outputs of a batch as constants.
macro_rules! by_shape {
    ($batch:expr, $function:ident::<$L:ty>($($argument:expr),*)) => {
        match $batch.shape() {
            (1, 1) => $function::<$L, 1, 1>($($argument),*),
            (1, 2) => $function::<$L, 1, 2>($($argument),*),
            (1, _) => $function::<$L, 1, 3>($($argument),*),
            (2, 1) => $function::<$L, 2, 1>($($argument),*),
            (2, 2) => $function::<$L, 2, 2>($($argument),*),
            (2, _) => $function::<$L, 2, 3>($($argument),*),
            (3, 1) => $function::<$L, 3, 1>($($argument),*),
            (3, 2) => $function::<$L, 3, 2>($($argument),*),
            (3, _) => $function::<$L, 3, 3>($($argument),*),
            _ => $function::<$L, 4, 1>($($argument),*),
        }
    };
}

/// The matrix of a map.
#[derive(Clone, Copy)]
pub(super) enum Entries<'a, L> {
    Shared(&'a Matrix<f64>),
    ByRow(&'a Matrix<L>),
}

/// A batch with its operands and the matrix of its map.
#[derive(Clone, Copy)]
pub(super) struct Work<'a, L> {
    pub(super) batch: Batch,
    pub(super) operands: &'a [Operand],
    pub(super) matrix: Entries<'a, L>,
}

impl<L: Lanes> Work<'_, L> {
    /// Computes the outputs. Unless `kept` is empty, it gets the inputs.
    #[inline(always)]
    pub(super) fn forward(self, values: &mut [L], kept: &mut [L]) {
        by_shape!(self.batch, forward::<L>(self, values, kept));
    }

    /// Computes the adjoints of the inputs from those of the outputs. Unless `kept` is empty, it holds
    /// the inputs, and `by_entry` gets the derivatives by the entries of the matrix.
    #[inline(always)]
    pub(super) fn backward(self, adjoints: &mut [L], kept: &[L], by_entry: &mut Matrix<L>) {
        by_shape!(self.batch, backward::<L>(self, adjoints, kept, by_entry));
    }

    #[inline(always)]
    fn entries<const IN: usize, const OUT: usize>(self) -> [[L; IN]; OUT] {
        let (inputs, outputs) = (list::<IN>(self.batch.inputs), list::<OUT>(self.batch.outputs));
        let mut entries = [[L::ZERO; IN]; OUT];
        for out in 0..OUT {
            for from in 0..IN {
                entries[out][from] = match self.matrix {
                    Entries::Shared(matrix) => L::splat(matrix[outputs[out]][inputs[from]]),
                    Entries::ByRow(matrix) => matrix[outputs[out]][inputs[from]],
                };
            }
        }
        entries
    }
}

#[inline(always)]
fn list<const COUNT: usize>(mask: u8) -> [usize; COUNT] {
    let (mut list, mut letters) = ([0; COUNT], map::letters(mask));
    for letter in &mut list {
        *letter = letters.next().unwrap_or(0);
    }
    list
}

#[inline(always)]
fn forward<L: Lanes, const IN: usize, const OUT: usize>(
    work: Work<'_, L>,
    values: &mut [L],
    kept: &mut [L],
) {
    let (entries, applications) = (work.entries::<IN, OUT>(), work.operands.chunks_exact(IN + OUT));
    if kept.is_empty() {
        for operands in applications {
            apply(&entries, operands, values);
        }
    } else {
        for (operands, kept) in applications.zip(kept.as_chunks_mut().0) {
            *kept = apply(&entries, operands, values);
        }
    }
}

/// Gives the inputs.
#[inline(always)]
fn apply<L: Lanes, const IN: usize, const OUT: usize>(
    entries: &[[L; IN]; OUT],
    operands: &[Operand],
    values: &mut [L],
) -> [L; IN] {
    let mut inputs = [L::ZERO; IN];
    for from in 0..IN {
        inputs[from] = values[operands[from].register()].negated_if(operands[from].0);
    }
    for out in 0..OUT {
        let mut sum = entries[out][0] * inputs[0];
        for from in 1..IN {
            sum = sum + entries[out][from] * inputs[from];
        }
        values[operands[IN + out].register()] = sum;
    }
    inputs
}

#[inline(always)]
fn backward<L: Lanes, const IN: usize, const OUT: usize>(
    work: Work<'_, L>,
    adjoints: &mut [L],
    kept: &[L],
    by_entry: &mut Matrix<L>,
) {
    let (entries, applications) =
        (work.entries::<IN, OUT>(), work.operands.rchunks_exact(IN + OUT));
    if kept.is_empty() {
        for operands in applications {
            apply_transposed(&entries, operands, adjoints);
        }
        return;
    }
    let mut sums = [[L::ZERO; IN]; OUT];
    for (operands, inputs) in applications.zip(kept.rchunks_exact(IN)) {
        let of_outputs = apply_transposed(&entries, operands, adjoints);
        for out in 0..OUT {
            for from in 0..IN {
                sums[out][from] = sums[out][from] + of_outputs[out] * inputs[from];
            }
        }
    }
    let (inputs, outputs) = (list::<IN>(work.batch.inputs), list::<OUT>(work.batch.outputs));
    for out in 0..OUT {
        for from in 0..IN {
            let entry = &mut by_entry[outputs[out]][inputs[from]];
            *entry = *entry + sums[out][from];
        }
    }
}

/// Gives the adjoints of the outputs.
#[inline(always)]
fn apply_transposed<L: Lanes, const IN: usize, const OUT: usize>(
    entries: &[[L; IN]; OUT],
    operands: &[Operand],
    adjoints: &mut [L],
) -> [L; OUT] {
    let mut of_outputs = [L::ZERO; OUT];
    for out in 0..OUT {
        of_outputs[out] = adjoints[operands[IN + out].register()];
    }
    for from in (0..IN).rev() {
        let (operand, mut sum) = (operands[from], entries[0][from] * of_outputs[0]);
        for out in 1..OUT {
            sum = sum + entries[out][from] * of_outputs[out];
        }
        adjoints[operand.register()] =
            adjoints[operand.adjoint_so_far()] + sum.negated_if(operand.0);
    }
    of_outputs
}
