/// Input rows: a faer matrix, as every crate of qntk takes them, or a list of slices.
///
/// The matrix needs the feature `faer`, which the crates that use faer turn on.
pub trait Rows {
    /// The number of rows.
    fn count(&self) -> usize;

    /// The number of entries in a row.
    fn length(&self, row: usize) -> usize;

    /// An entry that exists.
    fn entry(&self, row: usize, column: usize) -> f64;
}

macro_rules! lists {
    ($([$($constants:tt)*] $List:ty),*) => {$(
        impl<R: AsRef<[f64]>, $($constants)*> Rows for $List {
            fn count(&self) -> usize {
                self.len()
            }

            fn length(&self, row: usize) -> usize {
                self[row].as_ref().len()
            }

            fn entry(&self, row: usize, column: usize) -> f64 {
                self[row].as_ref()[column]
            }
        }
    )*};
}

lists!([] [R], [] Vec<R>, [const N: usize] [R; N]);

#[cfg(feature = "faer")]
macro_rules! matrices {
    ($($Matrix:ty),*) => {$(
        impl Rows for $Matrix {
            fn count(&self) -> usize {
                self.nrows()
            }

            fn length(&self, _: usize) -> usize {
                self.ncols()
            }

            fn entry(&self, row: usize, column: usize) -> f64 {
                self[(row, column)]
            }
        }
    )*};
}

#[cfg(feature = "faer")]
matrices!(faer::Mat<f64>, faer::MatRef<'_, f64>);
