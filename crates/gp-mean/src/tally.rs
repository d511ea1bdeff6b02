//! Leave-one-out errors in closed form, added up over blocks of rows.

use qntk_kernel::dense::{check_size, product};
use qntk_kernel::faer::linalg::solvers::Solve;
use qntk_kernel::{Mat, MatRef};
use rayon::prelude::*;

use crate::Result;

/// The squared errors of the rows so far, for each ridge.
pub(crate) struct Tally {
    pub(crate) ridges: Vec<f64>,
    /// The number of rows that are left out together.
    pub(crate) coupled: usize,
    pub(crate) squares: Vec<f64>,
}

impl Tally {
    /// Adds the rows of some inputs, with M = U diag(weight) Uᵀ. `vectors` are their rows of U, and
    /// `along` is Uᵀ(Y − m). If their `own` residuals are given, M holds the identity as well.
    pub(crate) fn add(
        &mut self,
        vectors: MatRef<'_, f64>,
        along: MatRef<'_, f64>,
        own: Option<MatRef<'_, f64>>,
        weight: impl Fn(usize, f64) -> f64,
    ) -> Result<()> {
        let ((rows, modes), outputs, coupled) = (vectors.shape(), along.ncols(), self.coupled);
        check_size(modes, self.ridges.len() * outputs)?;
        let weights = Mat::from_fn(modes, self.ridges.len(), |j, k| weight(j, self.ridges[k]));
        // Entry (i, k) of number `other` is that of M between row i and that output of its input.
        let beside = |other: usize| {
            let pair = |i: usize, j: usize| vectors[(i, j)] * vectors[(i - i % coupled + other, j)];
            product(Mat::from_fn(rows, modes, pair).as_ref(), weights.as_ref())
        };
        let blocks = (0..coupled).map(beside).collect::<std::result::Result<Vec<_>, _>>()?;
        let weighted = Mat::from_fn(modes, self.ridges.len() * outputs, |j, column| {
            weights[(j, column / outputs)] * along[(j, column % outputs)]
        });
        let (pulls, identity) = (product(vectors, weighted.as_ref())?, f64::from(own.is_some()));
        self.squares.par_iter_mut().enumerate().for_each(|(ridge, squares)| {
            let mut pulls = pulls.subcols(ridge * outputs, outputs).to_owned();
            own.into_iter().for_each(|own| pulls += own);
            for first in (0..rows).step_by(coupled) {
                let entry =
                    |i, j: usize| blocks[j][(first + i, ridge)] + identity * f64::from(i == j);
                let pulls = pulls.subrows(first, coupled);
                *squares += match coupled {
                    1 => pulls.row(0).iter().map(|pull| (pull / entry(0, 0)).powi(2)).sum(),
                    _ => {
                        let block = Mat::from_fn(coupled, coupled, entry);
                        block.partial_piv_lu().solve(pulls).squared_norm_l2()
                    }
                };
            }
        });
        Ok(())
    }
}
