//! Householder reflections that turn a few directions into the last coordinates.

use rayon::prelude::*;

use super::entrywise::{add_multiple, dot};
use crate::Mat;

/// An orthogonal matrix R, as a product of reflections.
#[derive(Debug)]
pub(super) struct Reflections {
    /// Their unit normals, in the order in which Rᵀ takes them.
    normals: Vec<Vec<f64>>,
}

impl Reflections {
    /// The R for which Rᵀ takes these independent `directions` into the span of as many last
    /// coordinates. Each ends with a negative entry there if it had a positive one.
    pub(super) fn onto_last(mut directions: Mat<f64>) -> Self {
        let (size, count) = directions.shape();
        let mut normals = Vec::new();
        for column in (0..count).rev() {
            let target = size - count + column;
            let mut normal = directions.col_as_slice(column).to_vec();
            normal[target + 1..].fill(0.0);
            normal[target] += dot(&normal, &normal).sqrt().copysign(normal[target]);
            let length = dot(&normal, &normal).sqrt();
            normal.iter_mut().for_each(|entry| *entry /= length);
            (0..column).for_each(|earlier| reflect(&normal, directions.col_as_slice_mut(earlier)));
            normals.push(normal);
        }
        Self { normals }
    }

    /// Rᵀ Z.
    pub(super) fn apply(&self, vectors: Mat<f64>) -> Mat<f64> {
        reflect_columns(self.normals.iter(), vectors)
    }

    /// R Z.
    pub(super) fn undo(&self, vectors: Mat<f64>) -> Mat<f64> {
        reflect_columns(self.normals.iter().rev(), vectors)
    }

    /// Rᵀ M R for a symmetric M, in its own memory. It is exactly symmetric.
    pub(super) fn conjugate(&self, matrix: Mat<f64>) -> Mat<f64> {
        let mut half = self.apply(matrix);
        for column in 0..half.ncols() {
            for row in 0..column {
                (half[(row, column)], half[(column, row)]) =
                    (half[(column, row)], half[(row, column)]);
            }
        }
        let mut whole = self.apply(half);
        crate::dense::mirror(whole.as_mut());
        whole
    }
}

fn reflect_columns<'n>(
    normals: impl Iterator<Item = &'n Vec<f64>> + Clone + Sync,
    mut vectors: Mat<f64>,
) -> Mat<f64> {
    vectors.par_col_iter_mut().for_each(|column| {
        let column = column.try_as_col_major_mut().expect("a Mat has contiguous columns");
        let column = column.as_slice_mut();
        normals.clone().for_each(|normal| reflect(normal, column));
    });
    vectors
}

fn reflect(normal: &[f64], vector: &mut [f64]) {
    let along = dot(normal, vector);
    add_multiple(vector, -2.0 * along, normal);
}
