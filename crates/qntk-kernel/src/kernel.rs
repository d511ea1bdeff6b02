use crate::{Blocks, Mat, MatRef, Prior, Result};

/// A positive semidefinite kernel. Inputs are the rows of a matrix.
///
/// Only [`matrix`](Self::matrix) is required.
pub trait Kernel {
    /// The matrix K(xᵢ, yⱼ).
    ///
    /// # Errors
    /// When the inputs do not suit the kernel. Wrap errors of your own with
    /// [`Error::kernel`](crate::Error::kernel).
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// The Gram matrix K(xᵢ, xⱼ).
    ///
    /// # Errors
    /// As [`matrix`](Self::matrix).
    fn gram(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.matrix(x, x)
    }

    /// All that training on `train` and predicting on `test` needs.
    ///
    /// The default has mean zero and no covariance. Override it to supply those, or to evaluate
    /// both sets of rows in one pass.
    ///
    /// # Errors
    /// As [`matrix`](Self::matrix).
    fn prior(&self, train: MatRef<'_, f64>, test: MatRef<'_, f64>) -> Result<Box<dyn Prior>> {
        crate::dense::check_size(train.nrows().max(test.nrows()), train.nrows())?;
        Ok(Box::new(Blocks::new(self.gram(train)?, self.matrix(test, train)?)?))
    }
}

macro_rules! forward {
    ($($Pointer:ty),*) => {$(
        impl<K: Kernel + ?Sized> Kernel for $Pointer {
            fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>> {
                (**self).matrix(x, y)
            }

            fn gram(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
                (**self).gram(x)
            }

            fn prior(
                &self,
                train: MatRef<'_, f64>,
                test: MatRef<'_, f64>,
            ) -> Result<Box<dyn Prior>> {
                (**self).prior(train, test)
            }
        }
    )*};
}

forward!(&K, Box<K>, std::sync::Arc<K>);
