use crate::{Blocks, Kernel, Mat, MatRef, Prior, Result, dense};

/// The features φ(z) of a generalised linear model f(z, θ) = φ(z)·θ.
///
/// Wrap a map of your own in [`Induced`] to train or audit it.
pub trait FeatureMap {
    /// The matrix Φ, with the features of each input in a row.
    ///
    /// # Errors
    /// When the inputs do not suit the map, or Φ would be too large.
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// The parameters θ₀ at which training starts. `None`, the default, stands for zero.
    ///
    /// # Errors
    /// If they would be too many.
    fn initial_parameters(&self) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }
}

/// The kernel φ(x)·φ(y) of a feature map, with the mean φ(z)·θ₀, from the features themselves.
#[derive(Clone, Debug)]
pub struct Induced<M>(pub M);

impl<M: FeatureMap> Kernel for Induced<M> {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let matrix = dense::product(self.0.apply(x)?.as_ref(), self.0.apply(y)?.transpose())?;
        dense::check_finite("the kernel", matrix.as_ref())?;
        Ok(matrix)
    }

    fn prior(&self, train: MatRef<'_, f64>, test: MatRef<'_, f64>) -> Result<Box<dyn Prior>> {
        let (train, test) = (self.0.apply(train)?, self.0.apply(test)?);
        let cross = dense::product(test.as_ref(), train.transpose())?;
        let blocks = Blocks::new(dense::gram(train.as_ref())?, cross)?;
        let Some(start) = self.0.initial_parameters()? else { return Ok(Box::new(blocks)) };
        let start = crate::rows(&start, 1)?;
        let means = [dense::product(train.as_ref(), start)?, dense::product(test.as_ref(), start)?];
        Ok(Box::new(blocks.with_mean(means.each_ref().map(|mean| mean.col_as_slice(0)).concat())?))
    }
}
