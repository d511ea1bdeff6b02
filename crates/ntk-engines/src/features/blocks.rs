//! Sums of many matrices, on all threads, in an order that does not depend on their number.

use std::ops::Range;

use qntk_kernel::faer::linalg::matmul::triangular::{BlockStructure, matmul};
use qntk_kernel::faer::{Accum, Par};
use qntk_kernel::{Mat, MatRef, dense};
use rayon::prelude::*;

use crate::Result;

/// The side of a tile.
const SIDE: usize = 1024;

/// Each tile's sum is split into at most this many runs of neighbouring parts.
const RUNS: usize = 8;

/// Some rows and columns of a kernel. On the diagonal only its lower triangle counts.
pub(crate) struct Tile {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
}

impl Tile {
    pub(crate) fn zeros(&self) -> Mat<f64> {
        Mat::zeros(self.rows.len(), self.columns.len())
    }

    pub(crate) fn on_diagonal(&self) -> bool {
        self.rows == self.columns
    }

    /// What is made `of_rows` for its rows and, unless those are the same, for its columns.
    pub(crate) fn sides<T>(&self, of_rows: impl Fn(Range<usize>) -> T) -> (T, Option<T>) {
        (of_rows(self.rows.clone()), (!self.on_diagonal()).then(|| of_rows(self.columns.clone())))
    }

    /// Adds `left`·diag(`weights`)·`right`ᵀ to `sum`.
    pub(crate) fn add(
        &self,
        sum: &mut Mat<f64>,
        left: &Mat<f64>,
        weights: impl Iterator<Item = f64>,
        right: &Mat<f64>,
    ) {
        use BlockStructure::{Rectangular, TriangularLower};
        let mut weighted = Vec::with_capacity(right.nrows() * right.ncols());
        for (column, weight) in weights.enumerate() {
            weighted.extend(right.col_as_slice(column).iter().map(|value| value * weight));
        }
        let part = if self.on_diagonal() { TriangularLower } else { Rectangular };
        let right = MatRef::from_row_major_slice(&weighted, right.ncols(), right.nrows());
        matmul(sum, part, Accum::Add, left, Rectangular, right, Rectangular, 1.0, Par::Seq);
    }
}

/// `N` matrices on these rows and columns, to which `add` adds each of `parts` parts, one tile at
/// a time. They are exactly symmetric if the rows are the columns.
pub(crate) fn sum<const N: usize>(
    rows: Range<usize>,
    columns: Range<usize>,
    parts: usize,
    add: impl Fn(usize, &Tile, &mut [Mat<f64>; N]) + Sync,
) -> Result<[Mat<f64>; N]> {
    dense::check_size(rows.len(), columns.len())?;
    let symmetric = rows == columns;
    let strips = |range: &Range<usize>| dense::strips(range.clone(), SIDE);
    let mut whole = [(); N].map(|()| Mat::zeros(rows.len(), columns.len()));
    for (down, across) in
        strips(&rows).flat_map(|down| strips(&columns).map(move |across| (down.clone(), across)))
    {
        if symmetric && down.start < across.start {
            continue;
        }
        let corner = (down.start - rows.start, across.start - columns.start);
        let tile = Tile { rows: down, columns: across };
        let run = |run: usize| {
            let mut sums = [(); N].map(|()| tile.zeros());
            (parts * run / RUNS..parts * (run + 1) / RUNS)
                .for_each(|part| add(part, &tile, &mut sums));
            sums
        };
        // Only as many runs are held as there are threads to work on them.
        let at_once = rayon::current_num_threads();
        let wave = |first: usize| {
            let runs = (first..RUNS.min(first + at_once)).into_par_iter();
            runs.with_max_len(1).map(run).collect::<Vec<_>>()
        };
        for sums in (0..RUNS).step_by(at_once).flat_map(wave) {
            for (whole, sum) in whole.iter_mut().zip(sums) {
                let mut place = whole.submatrix_mut(corner.0, corner.1, sum.nrows(), sum.ncols());
                place += sum;
            }
        }
        if tile.on_diagonal() {
            let side = tile.rows.len();
            whole.iter_mut().for_each(|whole| {
                dense::mirror(whole.submatrix_mut(corner.0, corner.1, side, side))
            });
        }
    }
    if symmetric {
        whole.iter_mut().for_each(|whole| dense::mirror(whole.as_mut()));
    }
    Ok(whole)
}

/// A number for each row, which `fill` computes for a strip of rows at a time.
pub(crate) fn by_strips(
    rows: Range<usize>,
    fill: impl Fn(Range<usize>, &mut [f64]) + Sync,
) -> Vec<f64> {
    let mut numbers = vec![0.0; rows.len()];
    numbers.par_chunks_mut(SIDE / 2).enumerate().for_each(|(strip, numbers)| {
        let start = rows.start + strip * SIDE / 2;
        fill(start..start + numbers.len(), numbers);
    });
    numbers
}

/// Adds the diagonal of `values`·diag(`weights`)·`values`ᵀ.
pub(crate) fn add_squares(
    diagonal: &mut [f64],
    values: &Mat<f64>,
    weights: impl Iterator<Item = f64>,
) {
    for (column, weight) in weights.enumerate() {
        let sums = diagonal.iter_mut().zip(values.col_as_slice(column));
        sums.for_each(|(sum, value)| *sum += weight * value * value);
    }
}
