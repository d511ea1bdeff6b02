//! ndarray's arrays to matrices, and back.

use ndarray::{Array2, ArrayBase, Data, Ix1, Ix2};

use crate::{Mat, MatRef};

/// Copies an array of any layout, and of any numbers that an `f64` holds, into a matrix. One of a single
/// axis becomes a column.
pub trait ToMat {
    /// The matrix.
    fn to_mat(&self) -> Mat<f64>;
}

impl<S: Data<Elem: Copy + Into<f64>>> ToMat for ArrayBase<S, Ix2> {
    fn to_mat(&self) -> Mat<f64> {
        Mat::from_fn(self.nrows(), self.ncols(), |row, column| self[[row, column]].into())
    }
}

impl<S: Data<Elem: Copy + Into<f64>>> ToMat for ArrayBase<S, Ix1> {
    fn to_mat(&self) -> Mat<f64> {
        Mat::from_fn(self.len(), 1, |row, _| self[row].into())
    }
}

/// Copies a matrix into an array of the standard layout.
pub trait ToArray {
    /// The array.
    fn to_array(&self) -> Array2<f64>;
}

impl ToArray for MatRef<'_, f64> {
    fn to_array(&self) -> Array2<f64> {
        Array2::from_shape_fn(self.shape(), |place| self[place])
    }
}

impl ToArray for Mat<f64> {
    fn to_array(&self) -> Array2<f64> {
        self.as_ref().to_array()
    }
}
