use qntk_kernel::{Blocks, Error, Kernel, Mat, MatRef, Prior};

use crate::layer::Layer;
use crate::{Activation, FeatureMap, Weights};

/// The random features φ(Vz) of (5.1), with no bias and no scaling. Training starts from zero.
///
/// The kernel is summed over blocks of neurons, so its memory does not grow with the width.
#[derive(Clone, Debug)]
pub struct RandomFeatures {
    layer: Layer,
}

impl RandomFeatures {
    /// The features of the weights V and the activation φ.
    pub fn new(weights: Weights, activation: Activation) -> Self {
        Self { layer: Layer { weights, function: activation.value } }
    }
}

impl FeatureMap for RandomFeatures {
    fn apply(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        self.layer.outputs(inputs)
    }
}

impl Kernel for RandomFeatures {
    fn matrix(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        self.layer.products(x, y)
    }

    fn gram(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let [gram, _] = self.layer.train_and_cross(x, x.subrows(0, 0))?;
        Ok(gram)
    }

    fn prior(
        &self,
        train: MatRef<'_, f64>,
        test: MatRef<'_, f64>,
    ) -> Result<Box<dyn Prior>, Error> {
        let [train, cross] = self.layer.train_and_cross(train, test)?;
        Ok(Box::new(Blocks::new(train, cross)?))
    }
}
