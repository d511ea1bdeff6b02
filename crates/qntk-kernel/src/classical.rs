use crate::dense::{check_finite, product, stack};
use crate::setting::{check_not_negative, check_positive};
use crate::{Error, Factored, Kernel, Mat, MatRef, Prior, Result};

/// The linear kernel K(x, y) = x·y + offset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Linear {
    offset: f64,
}

impl Linear {
    /// A linear kernel. A positive offset gives the model an intercept.
    ///
    /// # Errors
    /// [`Error::Setting`] if the offset is negative or not finite.
    pub fn new(offset: f64) -> Result<Self> {
        check_not_negative("offset", offset)?;
        Ok(Self { offset })
    }
}

impl Kernel for Linear {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>> {
        from_inner_products(x, y, |_, _, inner| inner + self.offset)
    }

    fn prior(&self, train: MatRef<'_, f64>, test: MatRef<'_, f64>) -> Result<Box<dyn Prior>> {
        let mut features = stack(train, test)?;
        features.resize_with(features.nrows(), features.ncols() + 1, |_, _| self.offset.sqrt());
        Ok(Box::new(Factored::new(features, train.nrows())?))
    }
}

/// The Gaussian kernel K(x, y) = exp(−γ‖x − y‖²).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rbf {
    gamma: f64,
}

impl Rbf {
    /// A Gaussian kernel.
    ///
    /// # Errors
    /// [`Error::Setting`] unless γ is positive and finite.
    pub fn new(gamma: f64) -> Result<Self> {
        check_positive("gamma", gamma)?;
        Ok(Self { gamma })
    }
}

impl Kernel for Rbf {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_shape("columns of the second inputs", x.ncols(), y.ncols())?;
        check_finite("the inputs", x)?;
        check_finite("the second inputs", y)?;
        // Distances come from inner products, which lose their digits far from the origin.
        let origin = |column| if y.nrows() == 0 { 0.0 } else { y[(0, column)] };
        let centred =
            |z: MatRef<'_, f64>| Mat::from_fn(z.nrows(), z.ncols(), |i, j| z[(i, j)] - origin(j));
        let norms =
            |z: &Mat<f64>| z.row_iter().map(|row| row.squared_norm_l2()).collect::<Vec<_>>();
        let (x, y) = (centred(x), centred(y));
        let (x_norms, y_norms) = (norms(&x), norms(&y));
        from_inner_products(x.as_ref(), y.as_ref(), |i, j, inner| {
            (-self.gamma * (x_norms[i] + y_norms[j] - 2.0 * inner).abs()).exp()
        })
    }
}

fn from_inner_products(
    x: MatRef<'_, f64>,
    y: MatRef<'_, f64>,
    entry: impl Fn(usize, usize, f64) -> f64,
) -> Result<Mat<f64>> {
    Error::check_shape("columns of the second inputs", x.ncols(), y.ncols())?;
    let inner = product(x, y.transpose())?;
    let matrix = Mat::from_fn(x.nrows(), y.nrows(), |i, j| entry(i, j, inner[(i, j)]));
    check_finite("the kernel", matrix.as_ref())?;
    Ok(matrix)
}
