//! The matrix of a [`System`](super::System), in which a bias may be far larger than all else.
//!
//! The biases have the last coordinates to themselves, so no entry is the sum of a large and a small
//! term. A Cholesky factor of such a *graded* matrix is as accurate as that of any other. An
//! eigensolver errs by a share of the largest eigenvalue, so the modes of the biases are taken out first.

use super::reflections::Reflections;
use super::{Modes, Result};
use crate::dense::product;
use crate::eigen::decompose;
use crate::spectrum::Eigenbasis;
use crate::{Bias, Mat, MatRef};

/// The biases dominate if their eigenvalue is this many times the norm of the rest.
const DOMINANCE: f64 = 16.0;

/// Each step of the power method then gains that factor, and so many reach the machine precision.
const STEPS: usize = 14;

/// A symmetric matrix M, and the size of the part that is not the bias's.
#[derive(Debug)]
pub struct Graded<'a> {
    /// M.
    pub entries: Mat<f64>,
    /// The trace of the kernel without the bias.
    pub trace: f64,
    /// The bias, and the Frobenius norm of the kernel without it.
    pub(super) bias: Option<(Bias<'a>, f64)>,
}

/// The leading modes of a matrix whose biases dominate it.
#[derive(Debug)]
pub struct BiasModes {
    /// There is one for each output.
    pub modes: Modes,
    /// The norm of the kernel without the bias. The other eigenvalues err by a share of it.
    pub norm: f64,
    reflections: Reflections,
}

impl Graded<'_> {
    /// The Frobenius norm of the kernel without the bias, if there is a bias.
    pub fn norm_without_bias(&self) -> Option<f64> {
        self.bias.map(|(_, norm)| norm)
    }

    /// The modes of the biases, if they dominate.
    pub fn bias_modes(&self) -> Result<Option<BiasModes>> {
        let size = self.entries.nrows();
        let dominates = |&(bias, norm): &(Bias<'_>, f64)| {
            size > bias.outputs() && DOMINANCE * norm < bias.eigenvalue()
        };
        let Some((bias, norm)) = self.bias.filter(dominates) else { return Ok(None) };
        let first = size - bias.outputs();
        let last_axes = Mat::from_fn(size, bias.outputs(), |i, j| f64::from(i == first + j));
        let mut span = last_axes.clone();
        for _ in 0..STEPS {
            span = product(self.entries.as_ref(), span.as_ref())? / bias.eigenvalue();
        }
        let reflections = Reflections::onto_last(span);
        let basis = reflections.undo(last_axes);
        let image = product(self.entries.as_ref(), basis.as_ref())?;
        let (values, within) = decompose(product(basis.transpose(), image.as_ref())?)?;
        let modes = Modes { values, vectors: product(basis.as_ref(), within.as_ref())? };
        Ok(Some(BiasModes { modes, norm, reflections }))
    }

    /// The eigendecomposition, for entries that are off by up to `rounding` times the largest.
    pub fn decompose(self, rounding: f64) -> Result<Eigenbasis> {
        let Some(biases) = self.bias_modes()? else {
            return Eigenbasis::new(self.entries.as_ref(), rounding, 0.0);
        };
        let (size, count) = biases.modes.vectors.shape();
        let rest = Eigenbasis::new(biases.rest(self.entries).as_ref(), rounding, biases.norm)?;
        let mut vectors = Mat::zeros(size, size);
        vectors.get_mut(..size - count, count..).copy_from(&rest.vectors);
        let mut vectors = biases.reflections.undo(vectors);
        vectors.get_mut(.., ..count).copy_from(&biases.modes.vectors);
        let values = [biases.modes.values, rest.values].concat();
        Ok(Eigenbasis { values, vectors, rank: count + rest.rank, scale: rest.scale })
    }
}

impl BiasModes {
    /// These vectors without their parts along the modes.
    pub fn remove_from(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut turned = self.reflections.apply(vectors.to_owned());
        turned.get_mut(self.others().., ..).fill(0.0);
        self.reflections.undo(turned)
    }

    /// A matrix with the other eigenvalues of the one that these modes belong to.
    pub(super) fn rest(&self, entries: Mat<f64>) -> Mat<f64> {
        let mut rest = self.reflections.conjugate(entries);
        rest.truncate(self.others(), self.others());
        rest
    }

    fn others(&self) -> usize {
        self.modes.vectors.nrows() - self.modes.vectors.ncols()
    }
}
