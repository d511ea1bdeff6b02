//! faer's symmetric eigendecomposition, step by step, so that threads cannot change its bits.

use faer::diag::{Diag, DiagRef};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::evd::{
    ComputeEigenvectors, self_adjoint_evd_scratch, tridiagonal_self_adjoint_evd,
};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflection_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::temp_mat_scratch;
use faer::{Col, Conj, MatMut, Par};
use rayon::prelude::*;

use crate::{Error, Mat, Result};

/// The eigenvectors that one thread transforms at a time.
const STRIP: usize = 512;

/// The eigenvalues, largest first, and the eigenvectors of a symmetric matrix that is not empty.
///
/// The reduction to tridiagonal form and its solution run on one thread. The way back is
/// independent for each vector, and runs in strips of a fixed width.
pub(crate) fn decompose(mut matrix: Mat<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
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
    let mut vectors = Mat::zeros(size, size);
    let values = tridiagonal(matrix.diagonal(), below.as_diagonal(), Some(vectors.as_mut()))?;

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
    Ok((values, matrix))
}

/// The eigenvalues, largest first, of a symmetric tridiagonal matrix. Any `vectors` are filled with
/// its eigenvectors, in the opposite order.
pub(crate) fn tridiagonal(
    diagonal: DiagRef<'_, f64>,
    below: DiagRef<'_, f64>,
    vectors: Option<MatMut<'_, f64>>,
) -> Result<Vec<f64>> {
    let (size, params) = (diagonal.dim(), Default::default());
    let scratch = match vectors {
        Some(_) => {
            self_adjoint_evd_scratch::<f64>(size, ComputeEigenvectors::Yes, Par::Seq, params)
        }
        None => StackReq::all_of(&[temp_mat_scratch::<f64>(size, 1); 2]),
    };
    let (mut ascending, mut scratch) = (Diag::zeros(size), MemBuffer::new(scratch));
    let (values, stack) = (ascending.as_mut(), MemStack::new(&mut scratch));
    tridiagonal_self_adjoint_evd(diagonal, below, values, vectors, Par::Seq, stack, params)
        .map_err(|_| Error::NoConvergence)?;
    Ok((0..size).rev().map(|i| ascending[i]).collect())
}
