//! The model that training gives, as solves with one factor of A = K + ridge.

use qntk_kernel::solve::{Cholesky, System, Weighted};
use qntk_kernel::{Mat, MatRef};

use crate::Result;

/// The trained model.
pub(super) struct Model<'m, 'a> {
    pub(super) system: &'m System<'a>,
    pub(super) factor: &'m Cholesky,
    pub(super) ridge: f64,
    /// c = A⁻¹(labels − m).
    pub(super) coefficients: Mat<f64>,
    /// Ψᵀc and the noise δw/w of the weights, if there are features.
    pub(super) parameters: Mat<f64>,
    pub(super) deviations: Mat<f64>,
    /// A⁻¹δm for each batch, if there are features and the mean is sampled.
    pub(super) of_mean: Option<Mat<f64>>,
}

impl<'m, 'a> Model<'m, 'a> {
    /// The model that fits these `residuals`, and what it has learnt on the test rows.
    pub(super) fn new(
        system: &'m System<'a>,
        factor: &'m Cholesky,
        ridge: f64,
        residuals: Mat<f64>,
    ) -> Result<(Self, Mat<f64>)> {
        let learnt = factor.solve(system.enter(residuals.as_ref())?.as_ref())?;
        let reached = system.reach(learnt.as_ref())?;
        let (coefficients, parameters) = match system.feature_side() {
            Some(features) => ((residuals - features.outputs(learnt.as_ref())?) / ridge, learnt),
            None => {
                let coefficients = system.leave(learnt);
                let moments = system.features().map(|all| all.moments(coefficients.as_ref()));
                (coefficients, moments.unwrap_or(Ok(Mat::new()))?)
            }
        };
        let deviations = system.features().map_or(Ok(Mat::new()), Weighted::relative_deviations)?;
        let model =
            Self { system, factor, ridge, coefficients, parameters, deviations, of_mean: None };
        let noise = system.features().map_or(Ok(None), Weighted::mean_deviations)?;
        let of_mean = noise.map(|[train, _]| model.solve(train)).transpose()?;
        Ok((Self { of_mean, ..model }, reached))
    }

    /// A⁻¹ Z.
    pub(super) fn solve(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let solved = self.factor.solve(self.system.enter(vectors)?.as_ref())?;
        Ok(match self.system.feature_side() {
            Some(features) => (vectors - features.outputs(solved.as_ref())?) / self.ridge,
            None => self.system.leave(solved),
        })
    }

    /// A⁻¹ k(Z, query) on the rows, for `queries` as [`System::against`] gives them.
    pub(super) fn influence(&self, queries: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.system.leave(self.factor.solve(queries)?))
    }
}
