//! faer's symmetric eigendecomposition, step by step, so that threads cannot change its bits.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::evd::{
    ComputeEigenvectors, self_adjoint_evd_scratch, tridiagonal_self_adjoint_evd,
};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflection_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{Col, Conj, Par};
use rayon::prelude::*;

use crate::{Error, Mat};

/// The eigenvectors that one thread transforms at a time.
const STRIP: usize = 512;

/// The eigenvalues, largest first, and the eigenvectors of a symmetric matrix that is not empty.
///
/// The reduction to tridiagonal form and its solution run on one thread. The way back is
/// independent for each vector, and runs in strips of a fixed width.
pub(crate) fn decompose(mut matrix: Mat<f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    let size = matrix.nrows();
    let block = recommended_block_size::<f64>(size, size);
    let mut reflections = Mat::zeros(block, size - 1);
    let scratch = tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    tridiag_in_place(
        matrix.as_mut(),
        reflections.as_mut(),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    );

    let below = Col::from_fn(size, |i| if i + 1 < size { matrix[(i + 1, i)] } else { 0.0 });
    let (mut ascending, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    tridiagonal_self_adjoint_evd(
        matrix.diagonal(),
        below.as_diagonal(),
        ascending.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;

    vectors.as_mut().subrows_mut(1, size - 1).par_col_chunks_mut(STRIP).for_each(|strip| {
        let scratch = reflection_scratch::<f64>(size - 1, block, strip.ncols());
        reflect(
            matrix.submatrix(1, 0, size - 1, size - 1),
            reflections.as_ref(),
            Conj::No,
            strip,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
        );
    });
    matrix.copy_from(vectors.reverse_cols());
    Ok(((0..size).rev().map(|i| ascending[i]).collect(), matrix))
}
